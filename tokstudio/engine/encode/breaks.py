"""Cuts long pieces where no BPE merge can reach across, so that their parts can be looked up.

Llama 2 and its kin have no pre-tokenizer, so a whole document is one piece that never comes again.
But two characters that stand together in no token are never merged, whatever is around them.
"""

from __future__ import annotations

import re

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Flags, Ints, char_end
from tokstudio.engine.split.text import PADDING, Buffers, CutText, Operation
from tokstudio.engine.table import first_words, mix
from tokstudio.jit import inlined, lean_kernel
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.vocabulary import Vocabulary

#: Pairs of characters are kept by their hash. Two that share one only cost a cut.
_HASH_BITS = 20
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
_U = np.uint64


def can_break(vocabulary: Vocabulary) -> bool:
    """Each character must be spelled alike wherever it stands, and its bytes never be merged."""
    return (
        vocabulary.is_bpe
        and vocabulary.byte_fallback
        and not (any(vocabulary.markers) or vocabulary.whole_first)
        and set(filter(_BYTE_TOKEN.search, vocabulary.tokens)) == set(BYTE_TOKENS)
    )


class Breaks(Operation):
    def __init__(self, vocabulary: Vocabulary) -> None:
        tokens = Batch.of(vocabulary.tokens)
        self._joined = np.zeros(1 << _HASH_BITS, np.bool_)
        _note_pairs(np.pad(tokens.data, (0, PADDING)), tokens.offsets, self._joined)

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts, ends = buffers.bounds(self, text.size + 1)
        count = _cut(self._joined, text.data, text.starts, text.ends, starts, ends)
        return text.with_pieces(starts[:count], ends[:count])


@inlined
def _pair_at(data: Bytes, first: int, second: int) -> np.uint64:
    pair, _ = first_words(data, first, char_end(data, second) - first)
    return mix(pair, _U(0)) >> _U(64 - _HASH_BITS)


@lean_kernel
def _note_pairs(data: Bytes, offsets: Ints, joined: Flags) -> None:
    for token in range(len(offsets) - 1):
        first, second = offsets[token], char_end(data, offsets[token])
        while second < offsets[token + 1]:
            joined[_pair_at(data, first, second)] = True
            first, second = second, char_end(data, second)


@lean_kernel
def _cut(joined: Flags, data: Bytes, starts: Ints, ends: Ints, cuts: Ints, new_ends: Ints) -> int:
    count = _U(0)
    for piece in range(len(starts)):
        first, second = starts[piece], char_end(data, starts[piece])
        cuts[count] = first
        while second < ends[piece]:
            new_ends[count] = cuts[count + _U(1)] = second
            count += _U(not joined[_pair_at(data, first, second)])
            first, second = second, char_end(data, second)
        new_ends[count] = ends[piece]
        count += _U(1)
    return int(np.int64(count))
