"""The distinct pieces as one array of symbols, which every step of Unigram training walks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, blocks, code_point_at
from tokstudio.engine.counts import Counts
from tokstudio.errors import TokstudioError
from tokstudio.jit import lean_kernel
from tokstudio.progress import Progress
from tokstudio.tokenizer.spelling import BYTE_CHARS

#: The symbol after every run. The alphabet's first character is symbol 1.
END = 0
#: A longer piece is cut into runs of this length, so that no step needs more scratch space.
LONGEST_RUN = 1 << 16
#: About how many symbols one call of a kernel handles, between two looks at Cancel.
TASK_SIZE = 1 << 19

_MOST_SYMBOLS = 2**31 - 1
_CODE_POINTS = 0x110000
_PADDING = 64


@dataclass(frozen=True)
class SymbolText:
    #: Kernels read whole vectors, so spare items follow the last run.
    symbols: Ids
    #: Run `i` is `symbols[bounds[i] : bounds[i + 1]]`, its END included.
    bounds: Ints
    #: How often each run occurs.
    weights: Ints
    #: The characters in code point order, as the vocabulary spells them, and their counts.
    alphabet: str
    frequencies: Ints


def read_symbols(counts: Counts, required: Iterable[str], progress: Progress) -> SymbolText:
    """The pieces as symbols. The alphabet holds `required` too; at byte level, all 256 bytes."""
    most_runs = len(counts) + len(counts.data) // LONGEST_RUN
    if len(counts.data) + most_runs > _MOST_SYMBOLS:
        raise TokstudioError(
            "The distinct pieces of this corpus exceed 2 GB, which is the limit for Unigram.",
            "Train on a sample of the corpus.",
        )
    symbols = np.empty(len(counts.data) + most_runs + _PADDING, np.int32)
    bounds, weights = np.zeros(most_runs + 1, np.int64), np.empty(most_runs, np.int64)
    frequencies = np.zeros(_CODE_POINTS + 1, np.int64)
    byte_chars = np.array([ord(char) for char in BYTE_CHARS if counts.byte_level], np.int64)
    data, runs = np.require(counts.data, requirements=["C", "W"]), 0
    for first, last in blocks(counts.offsets, TASK_SIZE):
        progress.check()
        pieces = counts.offsets[first : last + 1].copy(), counts.counts[first:last].copy()
        runs = _decode(data, *pieces, byte_chars, symbols, bounds, weights, runs, frequencies)

    present = frequencies > 0
    present[[ord(char) + 1 for char in (BYTE_CHARS if counts.byte_level else required)]] = True
    symbols = symbols[: bounds[runs] + _PADDING]
    renumber(symbols[: bounds[runs]], np.cumsum(present, dtype=np.int32))
    alphabet = "".join(map(chr, np.flatnonzero(present) - 1))
    return SymbolText(symbols, bounds[: runs + 1], weights[:runs], alphabet, frequencies[present])


def single_runs(counts: Counts, text: SymbolText) -> Flags | None:
    """`counts.singles`, for each run of the text that was read from them."""
    if counts.singles is None:
        return None
    lengths = np.diff(counts.offsets)
    if not counts.byte_level:
        is_first = counts.data & 0xC0 != 0x80
        lengths = np.add.reduceat(is_first, counts.offsets[:-1], dtype=np.int64)
    return np.repeat(counts.singles, -(-lengths // LONGEST_RUN))


@lean_kernel
def renumber(items: Ids, numbers: Ids) -> None:
    for at in range(len(items)):
        items[at] = numbers[items[at]]


@lean_kernel
def _decode(
    data: Bytes,
    offsets: Ints,
    counts: Ints,
    byte_chars: Ints,
    symbols: Ids,
    bounds: Ints,
    weights: Ints,
    runs: int,
    frequencies: Ints,
) -> int:
    """Append each piece's code points, plus one to leave room for END. Returns the run count."""
    out = bounds[runs]
    for piece in range(len(counts)):
        at, end = offsets[piece], offsets[piece + 1]
        while at < end:
            if len(byte_chars):
                code, size = byte_chars[data[at]], 1
            else:
                code, size = code_point_at(data, at)
            symbols[out] = code + 1
            frequencies[code + 1] += counts[piece]
            at += size
            out += 1
            if at == end or out - bounds[runs] == LONGEST_RUN:
                symbols[out] = END
                out += 1
                weights[runs] = counts[piece]
                runs += 1
                bounds[runs] = out
    return runs
