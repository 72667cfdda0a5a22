"""A vocabulary as a trie of its tokens' UTF-8, in which a step is one look-up.

It is a double array: a node's child for a byte is the row `base + byte`, if that row names the
node as its parent.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints
from tokstudio.jit import inlined, lean_kernel
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.vocabulary import Vocabulary

#: A row for each node. The last is never used, so MISSING serves as a node without a token.
Trie = NDArray[np.int32]

#: The id or the node of what is not there.
MISSING = -1
ROOT = 0
_BASE, TOKEN, _PARENT = range(3)
_BYTES = 256
#: Gaps this far behind the last row in use are given up, which keeps building linear.
_REACH = 1024
_U = np.uint64
#: Each token's next byte plus one, or 0 at its end; room to sort in; and a place for each key.
_Scratch = tuple[Ints, Ints, Ints]


def token_trie(vocab: Mapping[str, int]) -> Trie:
    tokens, ids = Batch.of(vocab), np.fromiter(vocab.values(), np.int32, len(vocab))
    stack = np.empty((len(ids) + 1, 4), np.int64)
    order = np.flatnonzero(np.diff(tokens.offsets))
    scratch = np.empty_like(order), np.empty_like(order), np.empty(_BYTES + 2, np.int64)
    rows, used = len(tokens.data) + _REACH, 0
    while not used:
        trie = np.full((rows, 3), MISSING, np.int32)
        used = _build(trie, tokens.data.copy(), tokens.offsets, ids, stack, order, scratch)
        rows *= 2
    return trie[: used + _BYTES + 1].copy()


@inlined
def child(trie: Trie, node: int, byte: int) -> int:
    """`node` must not be MISSING."""
    row = np.int64(trie[_U(node), _BASE]) + byte
    return row if trie[_U(row), _PARENT] == node else MISSING  # type: ignore[return-value]


@inlined
def walk(trie: Trie, node: int, text: Bytes, start: int, end: int) -> int:
    """The node reached from `node` by `text[start:end]`."""
    for position in range(start, end):
        if node == MISSING:
            break
        node = child(trie, node, text[_U(position)])
    return node


@inlined
def token_id(trie: Trie, text: Bytes, start: int, end: int) -> int:
    return trie[walk(trie, ROOT, text, start, end), TOKEN]  # type: ignore[no-any-return]


@lean_kernel
def node_of(trie: Trie, prefix: Bytes) -> int:
    return walk(trie, ROOT, prefix, 0, len(prefix))


@inlined
def _fits(trie: Trie, base: int, stack: Ints, first: int, end: int) -> bool:
    while first < end and trie[base + stack[first, 0], _PARENT] == MISSING:
        first += 1
    return first == end


@inlined
def _sort(order: Ints, first: int, end: int, scratch: _Scratch) -> None:
    """Sort a range of `order` with its keys: by insertion if it is short, else by counting."""
    keys, spare, places = scratch
    if end - first < 40:
        for at in range(first + 1, end):
            key, token = keys[at], order[at]
            while at > first and keys[at - 1] > key:
                keys[at], order[at] = keys[at - 1], order[at - 1]
                at -= 1
            keys[at], order[at] = key, token
        return
    for key in range(len(places)):
        places[key] = 0
    for at in range(first, end):
        places[keys[at] + 1] += 1
        spare[at] = order[at] << 9 | keys[at]
    for key in range(1, len(places)):
        places[key] += places[key - 1]
    for at in range(first, end):
        key = spare[at] & 511
        keys[first + places[key]], order[first + places[key]] = key, spare[at] >> 9
        places[key] += 1


@lean_kernel
def _build(
    trie: Trie, text: Bytes, offsets: Ints, ids: Ids, stack: Ints, order: Ints, scratch: _Scratch
) -> int:
    """Returns the rows in use, or 0 if there are too few.

    `stack` holds nodes to do: the node, its depth, and the range of `order` that is below it.
    """
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = ROOT, 0, 0, len(order)
    keys = scratch[0]
    height, free, used = 1, _BYTES, _BYTES
    while height:
        if used + 2 * _BYTES >= len(trie):
            return 0
        height -= 1
        node, depth = stack[height, 0], stack[height, 1]
        first, end = stack[height, 2], stack[height, 3]
        for at in range(first, end):
            start = offsets[order[at]] + depth
            keys[at] = text[start] + 1 if start < offsets[order[at] + 1] else 0
        _sort(order, first, end, scratch)
        if first < end and not keys[first]:
            trie[node, TOKEN] = ids[order[first]]
            first += 1
        # Until a base is found, the children stand on the stack under their bytes.
        eldest = height
        for token in range(first, end):
            byte = keys[token] - 1
            if height == eldest or byte != stack[height - 1, 0]:
                stack[height, 0], stack[height, 1], stack[height, 2] = byte, depth + 1, token
                height += 1
            stack[height - 1, 3] = token + 1
        while trie[free, _PARENT] != MISSING or free < used - _REACH:
            free += 1
        base = free - stack[eldest, 0] if height > eldest else 0
        while not _fits(trie, base, stack, eldest, height):
            base += 1
        trie[node, _BASE] = base
        for index in range(eldest, height):
            stack[index, 0] += base
            trie[stack[index, 0], _PARENT] = node
            used = max(used, stack[index, 0] + 1)
    return used


def only_tokens(trie: Trie, kept: Flags) -> Trie:
    """A copy that has lost the tokens whose ids are not kept."""
    trie = trie.copy()
    trie[~kept[trie[:, TOKEN]], TOKEN] = MISSING
    return trie


def unknown_id(vocabulary: Vocabulary) -> int:
    return MISSING if vocabulary.unknown_id is None else vocabulary.unknown_id


def fallback_ids(vocabulary: Vocabulary) -> Ids:
    """The id of each byte's token under byte fallback."""
    ids = vocabulary.ids if vocabulary.byte_fallback else {}
    return np.array([ids.get(token, MISSING) for token in BYTE_TOKENS], np.int32)


@inlined
def spell_bytes(fallback: Ids, text: Bytes, start: int, end: int, ids: Ids, count: int) -> int:
    """Append the byte tokens of `text[start:end]`. The new count, or MISSING if one is absent."""
    for position in range(start, end):
        if count == MISSING or fallback[text[position]] == MISSING:
            return MISSING
        ids[count] = fallback[text[position]]
        count += 1
    return count
