"""All distinct pieces in one flat array, which merging rewrites in place.

A token covers one cell for each of the symbols that it was made from, and its number stands in
the first and the last of them. So both neighbours of any token are one step away, and a merge
never walks or shifts a piece, however long. A token's number is its id plus one.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import AnyInts, Flags, Ints, blocks, code_point_at
from tokstudio.errors import TokstudioError
from tokstudio.jit import lean_kernel, prefetch
from tokstudio.progress import Progress

#: Kernels mix integers of every width. Unsigned indices spare Numba's test for negative ones.
Int: TypeAlias = Any

#: The cell between two pieces, and in place of a symbol that never merges.
GAP = 0
#: All pieces in a block of 2**BLOCK_BITS cells have the same count.
BLOCK_BITS = 6
#: About how many cells one call of a kernel handles, between two looks at Cancel.
TASK_SIZE = 1 << 20

_MOST_CELLS = 2**32 - 1


@dataclass(frozen=True)
class Sequences:
    """Pieces as runs of symbols: piece `i` is `symbols[offsets[i] : offsets[i + 1]]`."""

    symbols: AnyInts
    offsets: Ints
    #: How many symbols each piece has: fewer than its offsets span if `utf8` is set.
    lengths: Ints
    counts: Ints
    #: `ids[place, symbol]` is a symbol's token id, or -1 if it never merges. `place` is 1 after
    #: a piece's first symbol, plus 2 for its last.
    ids: AnyInts
    #: Whether `symbols` holds UTF-8, whose code points are the real symbols.
    utf8: bool = False
    #: The pieces that occur once, if no count may let a pair in them pass for a repeated one.
    singles: Flags | None = None


class Cells(NamedTuple):
    tokens: AnyInts
    #: For each block, how often its pieces occur.
    weights: Ints
    #: For each block, whether its pieces are `singles`. Empty if there are none.
    singles: Flags
    #: For each token, how many cells it covers.
    widths: NDArray[np.uint32]


def lay_out(
    pieces: Sequences, size: int, workers: Executor, progress: Progress
) -> tuple[Cells, list[tuple[int, int]]]:
    """The cells for a vocabulary of `size`, and ranges of whole pieces that cover them."""
    # Equal counts go side by side. Sorting 16 bits takes linear time, and few counts need more.
    kinds = pieces.counts if pieces.singles is None else 2 * pieces.counts + pieces.singles
    order = np.argsort(np.minimum(kinds, 0xFFFF).astype(np.uint16), kind="stable")
    heavy = order[len(order) - np.count_nonzero(kinds >= 0xFFFF) :]
    heavy[:] = heavy[np.argsort(kinds[heavy], kind="stable")]
    starts = np.empty(len(order) + 1, np.int64)
    total = _place(order, pieces.lengths, kinds, starts)
    if total > _MOST_CELLS:
        raise TokstudioError(
            "The distinct pieces of this corpus hold more than four billion symbols.",
            "Train on a sample of the corpus.",
        )
    block_count, singles = (total >> BLOCK_BITS) + 1, np.zeros(0, np.bool_)
    if pieces.singles is not None:
        block_ends = np.arange(1, block_count + 1) << BLOCK_BITS
        singles = pieces.singles[order[np.searchsorted(starts[:-1], block_ends) - 1]]
    cells = Cells(
        np.zeros(total, np.uint16 if size <= 0xFFFF else np.uint32),
        np.zeros(block_count, np.int64),
        singles,
        np.ones(size + 1, np.uint32),
    )
    numbers = (pieces.ids + 1).astype(np.uint32)

    def fill(task: tuple[int, int]) -> tuple[int, int]:
        progress.check()
        first, last = task
        chosen, at = order[first:last], starts[first:last]
        _fill(
            pieces.symbols, pieces.utf8, pieces.offsets, pieces.counts, numbers, chosen, at, cells
        )
        return int(starts[first]), int(starts[last])

    return cells, list(workers.map(fill, blocks(starts, TASK_SIZE)))


@lean_kernel
def _place(order: AnyInts, lengths: AnyInts, counts: AnyInts, starts: AnyInts) -> int:
    """Give each piece its first cell, opening a new block wherever the count changes."""
    at, count = 1, 0
    for rank in range(len(order)):
        piece = order[rank]
        if counts[piece] != count:
            count = counts[piece]
            at = ((at >> BLOCK_BITS) + 1) << BLOCK_BITS
        starts[rank] = at
        at += lengths[piece] + 1
    starts[len(order)] = at
    return at


@lean_kernel
def _fill(
    symbols: AnyInts,
    utf8: bool,
    offsets: AnyInts,
    counts: AnyInts,
    numbers: AnyInts,
    chosen: AnyInts,
    starts: AnyInts,
    cells: Cells,
) -> None:
    for rank in range(len(chosen)):
        prefetch(symbols, offsets[chosen[min(rank + 8, len(chosen) - 1)]])
        piece, cell = chosen[rank], starts[rank]
        at, end = offsets[piece], offsets[piece + 1]
        while at < end:
            symbol, size = code_point_at(symbols, at) if utf8 else (np.int64(symbols[at]), 1)
            at += size
            place = (cell > starts[rank]) + 2 * (at == end)
            cells.tokens[np.uint64(cell)] = numbers[place, symbol]
            cell += 1
        for block in range(starts[rank] >> BLOCK_BITS, (cell >> BLOCK_BITS) + 1):
            cells.weights[block] = counts[piece]
