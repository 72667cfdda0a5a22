"""WordLevel looks a piece up; WordPiece takes its longest known start, again and again."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np

from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, utf8
from tokstudio.engine.encode.trie import (
    MISSING,
    ROOT,
    TOKEN,
    Trie,
    child,
    node_of,
    only_tokens,
    token_id,
    token_trie,
    unknown_id,
)
from tokstudio.jit import lean_kernel
from tokstudio.tokenizer.vocabulary import Vocabulary


class _Words:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._trie = token_trie(vocabulary.ids)
        self._unknown = unknown_id(vocabulary)

    def only(self, kept: Flags) -> Self:
        smaller = copy.copy(self)
        smaller._trie = only_tokens(self._trie, kept)
        return smaller


class WordLevelModel(_Words):
    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        ids = np.empty(len(offsets) - 1, np.int32)
        _look_up(self._trie, self._unknown, text, offsets, ids)
        return ids, np.arange(len(offsets), dtype=np.int64)


@lean_kernel
def _look_up(trie: Trie, unknown: int, text: Bytes, offsets: Ints, ids: Ids) -> None:
    for piece in range(len(ids)):
        known = token_id(trie, text, offsets[piece], offsets[piece + 1])
        ids[piece] = unknown if known == MISSING else known


class WordPieceModel(_Words):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        prefix_node = node_of(self._trie, utf8(vocabulary.markers.prefix))
        self._rules = prefix_node, self._unknown, vocabulary.longest_word

    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        ids, bounds = np.empty(len(text), np.int32), np.zeros_like(offsets)
        _cut_words(self._trie, self._rules, text, offsets, ids, bounds)
        return ids, bounds


@lean_kernel
def _cut_words(
    trie: Trie,
    rules: tuple[int, int, int],
    text: Bytes,
    offsets: Ints,
    ids: Ids,
    bounds: Ints,
) -> None:
    prefix_node, unknown, max_chars = rules
    count = 0
    for piece in range(len(offsets) - 1):
        start, last = offsets[piece], offsets[piece + 1]
        chars = 0
        for position in range(start, last):
            chars += text[position] & 0xC0 != 0x80
        node, good = ROOT, chars <= max_chars
        while good and start < last:
            good, position = False, start
            while node != MISSING and position < last:
                node = child(trie, node, text[position])
                position += 1
                if trie[node, TOKEN] != MISSING:
                    good, start, ids[count] = True, position, trie[node, TOKEN]
            count += 1
            node = prefix_node
        if not good:
            ids[bounds[piece]] = unknown
            count = bounds[piece] + 1
        bounds[piece + 1] = count
