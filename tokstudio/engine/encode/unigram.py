"""Unigram: the cut of a piece whose scores have the highest sum."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, char_end
from tokstudio.engine.encode.trie import (
    MISSING,
    ROOT,
    TOKEN,
    Trie,
    child,
    fallback_ids,
    only_tokens,
    spell_bytes,
    token_id,
    token_trie,
    unknown_id,
)
from tokstudio.jit import inlined, lean_kernel
from tokstudio.tokenizer.vocabulary import Vocabulary

Scores = NDArray[np.float64]

#: How far below the rarest token the library scores an unknown character.
_UNKNOWN_PENALTY = 10.0
#: Scores are held within this, so that no sum is infinite and every character is reached.
_LARGEST_SCORE = 1e290
_U = np.uint64


@dataclass(frozen=True)
class UnigramModel:
    trie: Trie
    #: By id, and minus infinity for an id that was dropped.
    scores: Scores
    fallback: Ids
    unknown: int

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> UnigramModel:
        scores = np.array(vocabulary.scores, np.float64).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        trie = token_trie(vocabulary.ids)
        return cls(trie, scores, fallback_ids(vocabulary), unknown_id(vocabulary))

    def only(self, kept: Flags) -> UnigramModel:
        scores = np.where(kept[: len(self.scores)], self.scores, -np.inf)
        return replace(self, trie=only_tokens(self.trie, kept), scores=scores)

    @cached_property
    def _tables(self) -> tuple[Trie, Scores, Ids, int, float]:
        by_node = np.append(self.scores, -np.inf)[self.trie[:, TOKEN]]
        penalty = self.scores.min(initial=np.inf, where=self.scores > -np.inf) - _UNKNOWN_PENALTY
        return self.trie, by_node, self.fallback, self.unknown, penalty

    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        ids, bounds = np.empty(len(text), np.int32), np.zeros_like(offsets)
        cells = int(np.diff(offsets).max(initial=0)) + 1
        best, steps = np.empty(cells), np.empty((cells, 3), np.int32)
        _cut_pieces(self._tables, text, offsets, ids, bounds, best, steps)
        return ids, bounds


@inlined
def _find_path(
    trie: Trie,
    scores: Scores,
    unknown: int,
    penalty: float,
    piece: Bytes,
    best: Scores,
    steps: Ids,
) -> None:
    """Viterbi. `steps[end]` gets the start and the id of the last token of the best cut so far.

    `scores` are by node. One that is no token scores minus infinity, which spares a branch.
    """
    best[0] = 0
    for at in range(1, len(piece) + 1):
        best[at] = -np.inf
    start = 0
    while start < len(piece):
        next_char, known_char = _U(char_end(piece, start)), False
        end, so_far = _U(start), best[_U(start)]
        node = child(trie, ROOT, piece[end])
        while node != MISSING:
            end += _U(1)
            token, score = trie[_U(node), TOKEN], scores[_U(node)] + so_far
            known_char |= (end == next_char) & (token != MISSING)
            # The loser is written to row 0, which is never read.
            winner = end * _U(score > best[end])
            best[end], steps[winner, 0], steps[winner, 1] = max(best[end], score), start, token
            node = child(trie, node, piece[end]) if end < _U(len(piece)) else MISSING
        score = penalty + so_far
        if not known_char and score > best[next_char]:
            best[next_char], steps[next_char, 0], steps[next_char, 1] = score, start, unknown
        start = np.int64(next_char)  # type: ignore[assignment]


@lean_kernel
def _cut_pieces(
    tables: tuple[Trie, Scores, Ids, int, float],
    text: Bytes,
    offsets: Ints,
    ids: Ids,
    bounds: Ints,
    best: Scores,
    steps: Ids,
) -> None:
    trie, scores, fallback, unknown, penalty = tables
    count = 0
    for index in range(len(offsets) - 1):
        piece = text[offsets[index] : offsets[index + 1]]
        _find_path(trie, scores, unknown, penalty, piece, best, steps)
        # Turn the path round, joining unknown tokens: `steps[start, 2]` becomes the token's end.
        end = len(piece)
        while end > 0:
            start = steps[end, 0]
            while steps[end, 1] == unknown and start > 0 and steps[start, 1] == unknown:
                start = steps[start, 0]
            steps[start, 2] = end
            end = start
        start = 0
        while start < len(piece):
            end = steps[start, 2]
            token, spelled = steps[end, 1], MISSING
            if token == unknown:
                token = token_id(trie, piece, start, end)
            if token == MISSING:
                token, spelled = unknown, spell_bytes(fallback, piece, start, end, ids, count)
            if spelled == MISSING:
                ids[count] = token
                count += 1
            else:
                count = spelled
            start = end
        bounds[index + 1] = count
