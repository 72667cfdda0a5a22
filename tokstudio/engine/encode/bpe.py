"""BPE: spell a piece in characters, then apply the best merge until none is left."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tokstudio.engine.arrays import Bytes, Ids, Ints, char_end, utf8
from tokstudio.engine.encode.merging import merge, rank_table
from tokstudio.engine.encode.trie import (
    MISSING,
    ROOT,
    TOKEN,
    Trie,
    fallback_ids,
    node_of,
    spell_bytes,
    token_id,
    token_trie,
    walk,
)
from tokstudio.jit import lean_kernel
from tokstudio.recipe.byte_alphabet import BYTE_CHARS
from tokstudio.recipe.steps import Spec

#: The unknown id of a model that names no unknown token: such characters vanish.
_DROPPED = -2


class _Spelling(NamedTuple):
    trie: Trie
    fallback: Ids
    prefix: Bytes
    suffix: Bytes
    prefix_node: int
    unknown: int
    fuse_unknown: bool
    whole_first: bool


class BpeModel:
    def __init__(self, model: Spec) -> None:
        vocab: dict[str, int] = model["vocab"]
        prefix = model.get("continuing_subword_prefix") or ""
        suffix = model.get("end_of_word_suffix") or ""
        whole_first = bool(model.get("ignore_merges"))
        longest = len(prefix) + 1 + len(suffix)
        trie = token_trie(
            vocab if whole_first else {t: i for t, i in vocab.items() if len(t) <= longest}
        )
        unknown = model.get("unk_token")
        self._spelling = _Spelling(
            trie,
            fallback_ids(vocab, bool(model.get("byte_fallback"))),
            utf8(prefix),
            utf8(suffix),
            node_of(trie, utf8(prefix)),
            _DROPPED if unknown is None else vocab.get(unknown, MISSING),
            bool(model.get("fuse_unk")),
            whole_first,
        )
        self._byte_ids = np.array([vocab.get(char, MISSING) for char in BYTE_CHARS], np.int32)
        #: True if raw bytes need no spelling, since each is one token wherever it stands.
        self.takes_bytes = not (prefix or suffix or whole_first or MISSING in self._byte_ids)
        merges = merge_pairs(model)
        self._ranks = rank_table(np.array([vocab[a] << 32 | vocab[b] for a, b in merges], np.int64))
        self._merged = np.array([vocab[a + b[len(prefix) :]] for a, b in merges], np.int32)

    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        # Byte fallback spells the prefix and the suffix too.
        spelling = self._spelling
        room = len(text) * (1 + len(spelling.prefix)) + len(offsets) * len(spelling.suffix)
        ids, bounds = np.empty(room, np.int32), np.zeros_like(offsets)
        _spell_pieces(spelling, text, offsets, ids, bounds)
        merge(self._ranks, self._merged, ids, bounds)
        return ids, bounds

    def encode_bytes(self, data: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        ids, bounds = self._byte_ids.take(data), offsets.copy()
        merge(self._ranks, self._merged, ids, bounds)
        return ids[: bounds[-1]].copy(), bounds


def merge_pairs(model: Spec) -> list[list[str]]:
    """The merges as pairs. Older files spell each as one string with a space in it."""
    return [
        pair.split(" ") if isinstance(pair, str) else pair
        for pair in model["merges"]
        if not (isinstance(pair, str) and pair.startswith("#version"))
    ]


@lean_kernel
def _spell_pieces(how: _Spelling, text: Bytes, offsets: Ints, ids: Ids, bounds: Ints) -> None:
    trie, fallback, prefix, suffix, prefix_node, unknown, fuse_unknown, whole_first = how
    count = 0
    for piece in range(len(offsets) - 1):
        first, last = offsets[piece], offsets[piece + 1]
        start = first
        whole = token_id(trie, text, first, last) if whole_first else MISSING
        if whole != MISSING:
            ids[count] = whole
            count += 1
            start = last
        # As in the library, an unknown token waits for the next known character, so that byte
        # tokens can overtake it.
        waiting = False
        while start < last:
            end = char_end(text, start)
            prefixed = len(prefix) if start > first else 0
            suffixed = len(suffix) if end == last else 0
            node = walk(trie, prefix_node if prefixed else ROOT, text, start, end)
            known = trie[walk(trie, node, suffix, 0, suffixed), TOKEN]
            if known != MISSING:
                ids[count] = unknown
                count += waiting
                ids[count] = known
                count += 1
                waiting = False
            else:
                spelled = spell_bytes(fallback, prefix, 0, prefixed, ids, count)
                spelled = spell_bytes(fallback, text, start, end, ids, spelled)
                spelled = spell_bytes(fallback, suffix, 0, suffixed, ids, spelled)
                if spelled != MISSING:
                    count = spelled
                elif unknown != _DROPPED:
                    ids[count] = unknown
                    count += waiting and not fuse_unknown
                    waiting = True
            start = end
        if waiting:
            ids[count] = unknown
            count += 1
        bounds[piece + 1] = count
