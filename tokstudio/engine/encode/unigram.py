"""Unigram: the cut of a piece whose scores have the highest sum."""

from __future__ import annotations

import json

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tokstudio.engine.arrays import Bytes, Ids, Ints, char_end
from tokstudio.engine.encode.trie import (
    MISSING,
    ROOT,
    TOKEN,
    Trie,
    child,
    fallback_ids,
    spell_bytes,
    token_id,
    token_trie,
)
from tokstudio.jit import inlined, lean_kernel
from tokstudio.recipe.steps import Spec

Scores = NDArray[np.float64]

#: How far below the rarest token the library scores an unknown character.
_UNKNOWN_PENALTY = 10.0
#: Scores are held within this, so that no sum is infinite and every character is reached.
_LARGEST_SCORE = 1e290
_U = np.uint64


class UnigramModel:
    def __init__(self, model: Spec) -> None:
        # The library reads some scores one bit off, and that bit settles near ties.
        as_read = json.loads(Tokenizer.from_str(json.dumps({"model": model})).to_str())
        entries = as_read["model"]["vocab"]
        vocab = {token: index for index, (token, _) in enumerate(entries)}
        scores = np.array([score for _, score in entries], np.float64)
        scores, trie = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), token_trie(vocab)
        unknown = model.get("unk_id")
        self._tables = (
            trie,
            np.append(scores, -np.inf)[trie[:, TOKEN]],
            fallback_ids(vocab, bool(model.get("byte_fallback"))),
            MISSING if unknown is None else unknown,
            scores.min(initial=np.inf) - _UNKNOWN_PENALTY,
        )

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
