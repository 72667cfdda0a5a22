"""Cuts added tokens out of the text, by the library's rules."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from tokstudio.engine.arrays import Bytes, Ints
from tokstudio.engine.split import charsets
from tokstudio.engine.split.alphabet import Alphabet, Symbols, memberships
from tokstudio.engine.split.text import Buffers, CutText, Operation
from tokstudio.jit import equal_bits, inlined, lean_kernel, trailing_zeros
from tokstudio.tokenizer.pipeline import AddedToken

_OPTIONS = ("single_word", "lstrip", "rstrip")
_SINGLE_WORD, _LSTRIP, _RSTRIP = 1, 2, 4
_WORD, _SPACE, _KNOWN, _CONTINUATION = 1, 2, 4, 8
_U = np.uint64

#: For each node of the tokens' trie, in breadth-first order: the byte that leads to it, its first
#: child (its children end where the next node's start), and the token that ends there or -1.
_Trie = tuple[Bytes, Ints, Ints]


class AddedTokens(Operation):
    """`tokens` maps the text to look for to its token."""

    def __init__(self, tokens: Mapping[str, AddedToken]) -> None:
        self._trie = _trie([text.encode() for text in tokens])
        self._ids = np.array([token.id for token in tokens.values()], np.int32)
        self._options = np.array(
            [
                sum(getattr(token, name) << bit for bit, name in enumerate(_OPTIONS))
                for token in tokens.values()
            ],
            np.uint8,
        )
        self._alphabet = Alphabet(_describe, _CONTINUATION)

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        found = buffers.array("added", 4 * text.size, np.int64)
        count = _find(text.data, text.starts, text.ends, self._trie, found)
        if not count:
            return text
        matches = found[: 4 * count].reshape(count, 4)
        fussy = self._options[matches[:, 3]].any()
        kinds = self._alphabet.symbols(text, buffers) if fussy else np.empty(0, np.uint16)
        starts, ends = np.empty((2, len(text.starts) + count), np.int64)
        pieces = _cut_out(text.starts, text.ends, matches, self._options, kinds, starts, ends)
        _, places, _, tokens = matches[matches[:, 3] >= 0].T
        order = np.searchsorted(text.anchors, places, side="right")
        anchors = np.insert(text.anchors, order, places)
        labels = np.insert(text.labels, order, self._ids[tokens])
        return CutText(text.data, starts[:pieces], ends[:pieces], anchors, labels, text.source)


def _describe(chars: str) -> list[int]:
    return [bits | _KNOWN for bits in memberships(chars, [charsets.WORD, charsets.SPACE])]


def _trie(tokens: list[bytes]) -> _Trie:
    prefixes = {token[:length] for token in tokens for length in range(len(token) + 1)}
    nodes = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
    node_of = {prefix: node for node, prefix in enumerate(nodes)}
    parents = [node_of[prefix[:-1]] for prefix in nodes[1:]]
    token_at = np.full(len(nodes), -1, np.int64)
    token_at[[node_of[token] for token in tokens]] = np.arange(len(tokens))
    children = 1 + np.searchsorted(parents, np.arange(len(nodes) + 1))
    return np.array([0, *(prefix[-1] for prefix in nodes[1:])], np.uint8), children, token_at


@lean_kernel
def _find(data: Bytes, starts: Ints, ends: Ints, trie: _Trie, found: Ints) -> int:
    """Lists the leftmost longest matches, each as piece, start, end and token, and counts them."""
    labels, children, _ = trie
    count = piece = free = 0
    size = ends[-1]
    for base in range(0, size, 64):
        candidates = _U(0)
        for child in range(children[0], children[1]):
            candidates |= equal_bits(data, base, labels[_U(child)])
        while candidates:
            start = base + int(np.int64(trailing_zeros(candidates)))
            candidates &= candidates - _U(1)
            # Most candidates fail at once, and then their piece need not be looked for.
            if start < free or _longest(data, start, size, trie)[1] < 0:
                continue
            while ends[piece] <= start:
                piece += 1
            end, token = _longest(data, start, ends[piece], trie)
            if token >= 0 and start >= starts[piece]:
                found[4 * count], found[4 * count + 1] = piece, start
                found[4 * count + 2], found[4 * count + 3] = end, token
                count, free = count + 1, end
    return count


@inlined
def _longest(data: Bytes, start: int, limit: int, trie: _Trie) -> tuple[int, int]:
    labels, children, token_at = trie
    node, end, token = 0, start, -1
    for at in range(start, limit):
        child, last = children[node], children[node + 1]
        while child < last and labels[child] != data[at]:
            child += 1
        if child == last:
            break
        node = child
        if token_at[node] >= 0:
            end, token = at + 1, token_at[node]
    return end, token


@lean_kernel
def _cut_out(
    starts: Ints,
    ends: Ints,
    matches: Ints,
    options: Bytes,
    kinds: Symbols,
    new_starts: Ints,
    new_ends: Ints,
) -> int:
    """Lists and counts the pieces around the matches. A match that does not count gets token -1."""
    count = match = 0
    for piece in range(len(starts)):
        first, last = starts[piece], ends[piece]
        free = first
        while match < len(matches) and matches[match, 0] == piece:
            start, end = matches[match, 1], matches[match, 2]
            option = options[matches[match, 3]]
            match += 1
            if option & _SINGLE_WORD and (
                (start > first and kinds[_previous(kinds, start)] & _WORD)
                or (end < last and kinds[end] & _WORD)
            ):
                matches[match - 1, 3] = -1
                continue
            while option & _LSTRIP and start > free and kinds[_previous(kinds, start)] & _SPACE:
                start = _previous(kinds, start)
            while option & _RSTRIP and end < last and kinds[end] & (_SPACE | _CONTINUATION):
                end += 1
            if option & _LSTRIP and end <= free:  # The token before has stripped all of this one.
                matches[match - 1, 3] = -1
                continue
            new_starts[count], new_ends[count] = free, start
            count += free < start
            free = end
        new_starts[count], new_ends[count] = free, last
        count += free < last
    return count


@inlined
def _previous(kinds: Symbols, at: int) -> int:
    at -= 1
    while kinds[at] == _CONTINUATION:
        at -= 1
    return at
