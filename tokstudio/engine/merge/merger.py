"""Chooses merges, by token id, in exactly the order of the textbook algorithm.

Most pairs are far too rare ever to be merged, so only those at or above a floor are followed.
The floor is a guess that leaves a few candidates for each merge still wanted. A wrong guess
costs time and nothing else: when no candidate is left, all pairs are counted afresh.
"""

from __future__ import annotations

import numpy as np

from tokstudio.engine.arrays import AnyInts, Flags
from tokstudio.engine.merge import loop
from tokstudio.engine.merge.cells import GAP, Sequences, lay_out
from tokstudio.engine.merge.pairs import (
    COUNT,
    KEY,
    LENGTH,
    RIGHT_BITS,
    PairCounts,
    Rows,
    enqueue,
    rows_of,
    table_of,
)
from tokstudio.machine import thread_count, thread_pool
from tokstudio.progress import Progress

CANDIDATES_PER_MERGE = 2
#: So few cost little to follow, and spare a small vocabulary a second count.
LEAST_CANDIDATES = 1 << 15
_NO_LIMIT = 2**60


class Merger:
    """Call `advance` until `finished`, and answer each `question` before the next call."""

    def __init__(
        self,
        pieces: Sequences,
        lengths: AnyInts,
        watched: Flags,
        *,
        size: int,
        min_frequency: int,
        max_length: int,
        progress: Progress,
    ) -> None:
        """`lengths` and `watched` describe the tokens so far; a watched one's merges are asked."""
        known = len(lengths)
        size = min(size, known + len(pieces.symbols))
        self._progress, self._least = progress, max(min_frequency, 1)
        self._refused: list[int] = []
        with thread_pool() as workers:
            self._cells, self._ranges = lay_out(pieces, size, workers, progress)
        self._tokens = loop.Tokens(
            np.pad(lengths.astype(np.int64), (1, size - known)),
            np.pad(watched, (1, size - known)),
            np.empty((size + 1, 2), np.int64),
        )
        self._tokens.lengths[GAP] = _NO_LIMIT + 1
        self._state = np.zeros(loop.VERDICT + 1, np.int64)
        self._state[[loop.NEWEST, loop.LAST, loop.LONGEST]] = known, size, max_length or _NO_LIMIT
        # A merge of two tokens in one place adds at most one position to those that it frees.
        self._pool = np.empty(2 * len(self._cells.tokens), np.uint32)
        #: The ids of the pair that waits for `answer`, if one does.
        self.question: tuple[int, int] | None = None
        self.finished = False
        self._count_pairs()

    def advance(self) -> None:
        state = self._state
        stop = loop.run(
            self._cells, self._tokens, self._table, self._heap, self._pool, self._findings, state
        )
        if stop == loop.ASKING:
            key = int(self._heap[0, KEY])
            self.question = (key >> 32) - 1, (key & RIGHT_BITS) - 1
        elif stop == loop.FULL:
            rows = rows_of(self._table)
            self._follow(rows[self._raise_floor(rows[:, COUNT])])
        elif stop == loop.EMPTY and state[loop.FLOOR] > self._least:
            self._count_pairs()
        else:
            self.finished = stop == loop.EMPTY or state[loop.NEWEST] == state[loop.LAST]

    def answer(self, approved: bool) -> None:
        """A refused pair is never merged, and never asked about again."""
        key = int(self._heap[0, KEY])
        self._state[loop.VERDICT] = key if approved else -key
        self.question = None
        if not approved:
            self._refused.append(key)

    def merges_from(self, first: int) -> tuple[list[int], list[int], list[int]]:
        """For each token from id `first` on: its left and right id, and the tokens it saves."""
        rows = self._tokens.origins[first + 1 : self._state[loop.NEWEST] + 1]
        lefts, rights = np.divmod(rows[:, KEY] - (1 << 32 | 1), 1 << 32)
        return lefts.tolist(), rights.tolist(), rows[:, COUNT].tolist()

    def _count_pairs(self) -> None:
        ranges, lengths = self._ranges, self._tokens.lengths
        threads = min(thread_count(), max(1, len(ranges)))
        shares = [
            ranges[len(ranges) * i // threads : len(ranges) * (i + 1) // threads]
            for i in range(threads)
        ]
        with thread_pool() as workers:
            counted = PairCounts(self._cells, shares, workers, self._progress)
            keys = counted.keys
            fits = lengths[keys >> 32] + lengths[keys & RIGHT_BITS] <= self._state[loop.LONGEST]
            counts = counted.counts * (fits & ~np.isin(keys, self._refused))
            if floor := self._state[loop.FLOOR]:
                # What is still above the last floor has had its turn, and occurs only once.
                counts[counts >= floor] = 0
            self._state[loop.FLOOR] = self._least
            rows = counted.list_positions(self._raise_floor(counts), self._pool)
        self._state[loop.POOL_END] = 1 + rows[:, LENGTH].sum()
        self._follow(rows)
        # No later pair has more positions than the pair that its younger token came from.
        most, numbers = rows[:, LENGTH].max(initial=0) + 1, len(lengths) + 1
        self._findings = loop.Findings(
            np.empty(most, np.uint32),
            np.empty((2, most), self._cells.tokens.dtype),
            np.empty((2, numbers), self._cells.tokens.dtype),
            np.zeros((2, numbers, 2), np.int64),
        )

    def _raise_floor(self, counts: AnyInts) -> Flags:
        """Set the floor from the counts of all pairs above it. Returns which are to be kept."""
        state = self._state
        merges = state[loop.LAST] - state[loop.NEWEST]
        wanted = max(CANDIDATES_PER_MERGE * merges, LEAST_CANDIDATES)
        if len(counts) > wanted:
            state[loop.FLOOR] = max(state[loop.FLOOR], np.partition(counts, -wanted)[-wanted])
        kept: Flags = counts >= state[loop.FLOOR]
        return kept

    def _follow(self, rows: Rows) -> None:
        """Start a new table and queue with these pairs."""
        # One merge can make a pair on each side with every token, but no more than it has places.
        at_once = 2 * min(self._state[loop.LAST], rows[:, LENGTH].max(initial=0))
        self._table = table_of(rows, max(len(rows) // 2, int(at_once)))
        capacity = len(self._table.tags) // 2
        self._heap = np.empty((capacity, 2), np.int64)
        enqueue(self._heap, rows)
        self._state[[loop.QUEUED, loop.ROOM]] = len(rows), capacity - len(rows)
