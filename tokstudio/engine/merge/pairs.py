"""Pairs of neighbouring tokens: a hash table, a queue of the commonest, and counting them all."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import AnyInts, Bytes
from tokstudio.engine.merge.cells import BLOCK_BITS, Cells, Int
from tokstudio.jit import inlined, lean_kernel, prefetch
from tokstudio.progress import Progress

#: The columns of a pair's row. The key is `left << 32 | right`, so that keys sort as ties are
#: broken. START and LENGTH give the pair's slice of the pool of positions.
KEY, COUNT, START, LENGTH = range(4)
RIGHT_BITS = 0xFFFF_FFFF

Rows = NDArray[np.int64]


class PairTable(NamedTuple):
    #: A few bits of each slot's hash, or 0 if it is free. Most look-ups are for pairs too rare to
    #: be kept, and end in this small array.
    tags: Bytes
    rows: Rows


def table_of(rows: Rows, room: int) -> PairTable:
    """A table of `rows` that is at most half full once `room` more are added."""
    slots = 1 << (2 * (len(rows) + room)).bit_length()
    table = PairTable(np.zeros(slots, np.uint8), np.empty((slots, 4), np.int64))
    _add_all(table, rows)
    return table


def rows_of(table: PairTable) -> Rows:
    return table.rows.take(np.flatnonzero(table.tags != 0), axis=0)


@inlined
def _hash(key: Int) -> Int:
    return np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(24))


@inlined
def home(table: PairTable, key: Int) -> Int:
    """The slot where the search for a key starts."""
    return _hash(key) & (len(table.tags) - 1)


@inlined
def _tag(key: Int) -> Int:
    return _hash(key) >> 32 | 1


@inlined
def find(table: PairTable, key: Int) -> Int:
    """The slot that holds `key`, or else the free slot where it belongs."""
    slot, tag = np.uint64(home(table, key)), _tag(key)
    while table.tags[slot] and (table.tags[slot] != tag or table.rows[slot, KEY] != key):
        slot = np.uint64((np.int64(slot) + 1) & (len(table.tags) - 1))
    return slot


@inlined
def put(table: PairTable, slot: Int, key: Int, count: int, start: int, length: int) -> None:
    table.tags[slot] = _tag(key)
    table.rows[slot, KEY] = key
    table.rows[slot, COUNT] = count
    table.rows[slot, START] = start
    table.rows[slot, LENGTH] = length


@lean_kernel
def _add_all(table: PairTable, rows: Rows) -> None:
    for i in range(len(rows)):
        prefetch(table.rows, 4 * home(table, rows[min(i + 8, len(rows) - 1), KEY]))
        key = rows[i, KEY]
        put(table, find(table, key), key, rows[i, COUNT], rows[i, START], rows[i, LENGTH])


# The queue is a binary heap of (KEY, COUNT) rows. A count in it may be out of date, but is never
# too low: a pair arises with the younger of its tokens, and only grows rarer from then on.


@inlined
def _precedes(heap: Rows, at: int, key: int, count: int) -> Int:
    row = np.uint64(at)
    return (heap[row, COUNT] > count) | ((heap[row, COUNT] == count) & (heap[row, KEY] < key))


@inlined
def push(heap: Rows, size: int, key: int, count: int) -> None:
    """Add a pair to a heap of `size` rows."""
    at = size
    while at and not _precedes(heap, (at - 1) >> 1, key, count):
        heap[at, KEY], heap[at, COUNT] = heap[(at - 1) >> 1, KEY], heap[(at - 1) >> 1, COUNT]
        at = (at - 1) >> 1
    heap[at, KEY], heap[at, COUNT] = key, count


@inlined
def replace_top(heap: Rows, size: int, key: int, count: int) -> None:
    # The newcomer nearly always belongs near the bottom, so go there first and climb back.
    at = 0
    while 2 * at + 1 < size:
        child, other = 2 * at + 1, min(2 * at + 2, size - 1)
        child += _precedes(heap, other, heap[child, KEY], heap[child, COUNT])
        heap[at, KEY], heap[at, COUNT] = heap[child, KEY], heap[child, COUNT]
        at = child
    push(heap, at, key, count)


@lean_kernel
def enqueue(heap: Rows, rows: Rows) -> None:
    """Fill an empty heap."""
    for i in range(len(rows)):
        push(heap, i, rows[i, KEY], rows[i, COUNT])


#: The place in the pool that takes the positions of pairs that are not kept.
DISCARD = 0
#: How many slots of a table one call of a kernel handles, between two looks at Cancel.
_SLOTS_PER_TASK = 1 << 18


class PairCounts:
    """Every pair's key and count, from one table for each thread's share of the cells.

    Pairs with a gap are among them: counting those is quicker than a branch around them.
    """

    def __init__(
        self,
        cells: Cells,
        shares: list[list[tuple[int, int]]],
        workers: Executor,
        progress: Progress,
    ) -> None:
        self._cells, self._shares = cells, shares
        self._workers, self._progress = workers, progress
        # Before the first merge no step through the cells has to wait for a token's width.
        self._merged = bool(cells.widths.max() > 1)
        self._tables = list(workers.map(self._count, shares))
        self.keys, self.counts = map(np.concatenate, zip(*self._totals(), strict=True))

    def list_positions(self, chosen: AnyInts, pool: AnyInts) -> Rows:
        """Write the positions of the `chosen` pairs to the pool, in order. Returns their rows."""
        keys = self.keys[chosen]
        shared = np.zeros((len(self._tables), len(keys)), np.int64)
        for table, lengths in zip(self._tables, shared, strict=True):
            self._progress.check()
            _read_lengths(table, keys, lengths)
        self._tables.clear()
        lengths = shared.sum(axis=0)
        starts = np.cumsum(lengths) - lengths + DISCARD + 1

        def write(ranges: list[tuple[int, int]], cursors: AnyInts) -> None:
            table = table_of(np.column_stack([keys, lengths, cursors, lengths]), len(keys))
            for start, end in ranges:
                self._progress.check()
                _list(self._cells, start, end, self._merged, table, pool)

        list(self._workers.map(write, self._shares, starts + np.cumsum(shared, axis=0) - shared))
        return np.column_stack([keys, self.counts[chosen], starts, lengths])

    def _count(self, ranges: list[tuple[int, int]]) -> PairTable:
        room = 1 << 14
        table = table_of(np.empty((0, 4), np.int64), room)
        for at, end in ranges:
            while at < end:
                self._progress.check()
                if not room:
                    rows = rows_of(table)
                    table = table_of(rows, 0)
                    room = len(table.tags) * 3 // 4 - len(rows)
                at, room = _count(self._cells, at, end, self._merged, table, room)
        return table

    def _totals(self) -> Iterator[tuple[AnyInts, AnyInts]]:
        """Keys and counts. The first table that has a pair takes over the later ones' counts."""
        for index, table in enumerate(self._tables):
            for first in range(0, len(table.tags), _SLOTS_PER_TASK):
                self._progress.check()
                slots = first + np.flatnonzero(table.tags[first : first + _SLOTS_PER_TASK] != 0)
                slots = slots[table.rows[slots, COUNT] > 0]
                keys, counts = table.rows[slots, KEY], table.rows[slots, COUNT]
                for later in self._tables[index + 1 :]:
                    _take_counts(later, keys, counts)
                yield keys, counts


@lean_kernel
def _count(
    cells: Cells, at: int, end: int, merged: bool, table: PairTable, room: int
) -> tuple[int, int]:
    """Count the pairs from the token at `at` on, until `end` or until `room` new ones are found."""
    tokens = cells.tokens
    while at < end and room:
        left, right = np.int64(tokens[np.uint64(at - 1)]), np.int64(tokens[np.uint64(at)])
        slot = find(table, left << 32 | right)
        if not table.tags[slot]:
            put(table, slot, left << 32 | right, 0, 0, 0)
            room -= 1
        table.rows[slot, COUNT] += cells.weights[np.uint64(at >> BLOCK_BITS)]
        table.rows[slot, LENGTH] += 1
        at += cells.widths[right] if merged else 1
    return at, room


@lean_kernel
def _list(cells: Cells, at: int, end: int, merged: bool, table: PairTable, pool: AnyInts) -> None:
    """A pair's position is the first cell of its right token."""
    tokens = cells.tokens
    while at < end:
        left, right = np.int64(tokens[np.uint64(at - 1)]), np.int64(tokens[np.uint64(at)])
        slot = find(table, left << 32 | right)
        if table.tags[slot]:
            pool[np.uint64(table.rows[slot, START])] = at
            table.rows[slot, START] += 1
        at += cells.widths[right] if merged else 1


@lean_kernel
def _take_counts(table: PairTable, keys: AnyInts, counts: AnyInts) -> None:
    for i in range(len(keys)):
        slot = find(table, keys[i])
        if table.tags[slot]:
            counts[i] += table.rows[slot, COUNT]
            table.rows[slot, COUNT] = 0


@lean_kernel
def _read_lengths(table: PairTable, keys: AnyInts, lengths: AnyInts) -> None:
    for i in range(len(keys)):
        slot = find(table, keys[i])
        if table.tags[slot]:
            lengths[i] = table.rows[slot, LENGTH]
