"""Counts characters: those of a text as it is read, and those of its distinct pieces."""

from __future__ import annotations

import sys

import numpy as np

from tokstudio.engine.arrays import AnyInts, Bytes, Ints, blocks, code_point_at
from tokstudio.engine.counts import Counts
from tokstudio.jit import lean_kernel, load_word
from tokstudio.progress import Progress

_BLOCK = 1 << 22
_U = np.uint64
_HIGH_BITS = _U(0x8080808080808080)


def no_characters() -> Ints:
    """A frequency of 0 for each code point."""
    return np.zeros(sys.maxunicode + 1, np.int64)


def by_character(frequencies: Ints) -> dict[str, int]:
    codes = np.flatnonzero(frequencies != 0)
    return dict(zip(map(chr, codes.tolist()), frequencies[codes].tolist(), strict=True))


def piece_characters(counts: Counts, progress: Progress) -> tuple[Ints, Ints]:
    """How many characters each piece has, and how often each code point occurs."""
    lengths, frequencies = np.zeros(len(counts), np.int64), no_characters()
    for first, last in blocks(counts.offsets, _BLOCK):
        progress.check()
        _scan(counts.data, counts.offsets, counts.counts, first, last, lengths, frequencies)
    return lengths, frequencies


@lean_kernel
def _scan(
    data: AnyInts,
    offsets: AnyInts,
    counts: AnyInts,
    first: int,
    last: int,
    lengths: AnyInts,
    frequencies: AnyInts,
) -> None:
    for piece in range(first, last):
        at, length = offsets[piece], 0
        while at < offsets[piece + 1]:
            code, size = code_point_at(data, at)
            frequencies[code] += counts[piece]
            at += size
            length += 1
        lengths[piece] = length


@lean_kernel
def character_count(text: Bytes) -> int:
    count = 0
    for at in range(_U(len(text))):
        count += text[at] & 0xC0 != 0x80
    return count


def piece_lengths(counts: Counts, pieces: Ints) -> Ints:
    """How many characters some of the pieces have. At byte level they need not be whole."""
    lengths = np.empty(len(pieces), np.int64)
    _measure_pieces(counts.data, counts.offsets, pieces, lengths)
    return lengths


@lean_kernel
def _measure_pieces(data: Bytes, offsets: Ints, pieces: Ints, lengths: Ints) -> None:
    for index, piece in enumerate(pieces):
        lengths[index] = character_count(data[offsets[piece] : offsets[piece + 1]])


@lean_kernel
def tally_characters(text: Bytes, weight: int, frequencies: Ints) -> None:
    at = 0
    while at < len(text):
        word = load_word(text, at) if at + 8 <= len(text) else _HIGH_BITS
        if word & _HIGH_BITS == 0:
            for shift in range(0, 64, 8):
                frequencies[word >> _U(shift) & _U(0x7F)] += weight
            at += 8
            continue
        end = min(at + 16, len(text))
        while at < end:
            code, size = code_point_at(text, at)
            frequencies[_U(code)] += weight
            at += size
