"""The compiled merge loop. `merger.Merger` owns its arrays and deals with each way it stops."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tokstudio.engine.arrays import AnyInts, Flags
from tokstudio.engine.merge.cells import BLOCK_BITS, TASK_SIZE, Cells, Int
from tokstudio.engine.merge.pairs import (
    COUNT,
    DISCARD,
    KEY,
    LENGTH,
    RIGHT_BITS,
    START,
    PairTable,
    Rows,
    find,
    home,
    push,
    put,
    replace_top,
)
from tokstudio.jit import inlined, lean_kernel, prefetch, trailing_zeros

#: Why the loop stopped: it is time to report, the queue is empty, the table is full, or the
#: commonest pair needs a verdict.
PAUSED, EMPTY, FULL, ASKING = range(4)
#: The entries of `state`: the newest token, the last one wanted, the least count that is kept, the
#: longest token, rows in the heap, room in the table, the end of the pool, and the latest verdict
#: (the key of an approved pair, or minus the key of a refused one).
NEWEST, LAST, FLOOR, LONGEST, QUEUED, ROOM, POOL_END, VERDICT = range(8)

_LEFT, _RIGHT = range(2)
_WEIGHT, _PLACES = range(2)
_BATCH = 64


class Tokens(NamedTuple):
    """By token number."""

    #: In characters. A gap counts as longer than any limit, so that it never merges.
    lengths: AnyInts
    #: Whether a merge with this token needs a verdict.
    watched: Flags
    #: The key of the pair that made the token, and how many tokens that saved in the corpus.
    origins: Rows


class Findings(NamedTuple):
    """What one merge finds. All but `places` have a half for each side of the new token."""

    places: AnyInts
    #: The token beside each place.
    neighbours: AnyInts
    #: The distinct neighbours.
    seen: AnyInts
    #: By neighbour: its weight and its number of places. All zero between merges.
    tallies: AnyInts


@lean_kernel
def run(
    cells: Cells,
    tokens: Tokens,
    table: PairTable,
    heap: Rows,
    pool: AnyInts,
    findings: Findings,
    state: AnyInts,
) -> int:
    """Merge the commonest pair, again and again, for a few milliseconds at most."""
    work = 0
    while state[NEWEST] < state[LAST] and work < TASK_SIZE:
        if not state[QUEUED]:
            return EMPTY
        work += 16
        key = heap[0, KEY]
        slot = find(table, key)
        count = 0 if key == -state[VERDICT] else table.rows[slot, COUNT]
        if len(cells.singles) and count == heap[0, COUNT] and _is_single(cells, pool, table, slot):
            count = 0
        if count != heap[0, COUNT]:
            if count < state[FLOOR]:
                table.rows[slot, COUNT] = 0
                state[QUEUED] -= 1
                key, count = heap[state[QUEUED], KEY], heap[state[QUEUED], COUNT]
            replace_top(heap, state[QUEUED], key, count)
            continue

        left, right, new = key >> 32, key & RIGHT_BITS, state[NEWEST] + 1
        start, length = table.rows[slot, START], table.rows[slot, LENGTH]
        watched = tokens.watched[left] | tokens.watched[right]
        if watched and key != state[VERDICT]:
            return ASKING
        if 2 * min(length, new) > state[ROOM]:
            return FULL
        state[NEWEST] = new
        cells.widths[new] = cells.widths[left] + cells.widths[right]
        tokens.lengths[new] = tokens.lengths[left] + tokens.lengths[right]
        tokens.watched[new] = watched
        found, saved, lefts, rights = _join(cells, pool, start, length, left, right, new, findings)
        tokens.origins[new, KEY], tokens.origins[new, COUNT] = key, saved
        work += length

        # The right side goes first: in `abab` the second merge takes away a pair (ab, a) that
        # the first has made. New lists of positions reuse the merged pair's slice of the pool.
        free = start
        for side in range(_RIGHT, _LEFT - 1, -1):
            old, distinct = (right, rights) if side else (left, lefts)
            free = _recount(
                tokens, table, heap, findings, state, side, old, distinct, free, start + length
            )
            step = np.int64(cells.widths[old])
            _relist(pool, findings, side, found, distinct, step if side else -step)
        table.rows[slot, COUNT] = 0
    return PAUSED


@inlined
def _is_single(cells: Cells, pool: AnyInts, table: PairTable, slot: int) -> bool:
    """Whether a pair's whole count stems from one place, in a piece that occurs once."""
    key, start = table.rows[slot, KEY], table.rows[slot, START]
    single = False
    for i in range(start, start + table.rows[slot, LENGTH]):
        at = np.int64(pool[i])
        if cells.tokens[at - 1] == key >> 32 and cells.tokens[at] == key & RIGHT_BITS:
            block = at >> BLOCK_BITS
            single = cells.singles[block] & (cells.weights[block] == table.rows[slot, COUNT])
            break
    return single


@inlined
def _join(
    cells: Cells,
    pool: AnyInts,
    start: int,
    length: int,
    left: int,
    right: int,
    new: int,
    findings: Findings,
) -> tuple[Int, Int, Int, Int]:
    """Write the new token wherever the pair still stands, and tally its neighbours.

    Returns the number of places, their weight, and the distinct neighbours on each side.
    """
    tokens, one = cells.tokens, np.uint64(1)
    before, after = np.uint64(cells.widths[left]), np.uint64(cells.widths[right])
    found = saved = lefts = rights = np.int64(0)
    for batch in range(start, start + length, _BATCH):
        standing, first = _sift(tokens, pool, batch, start + length, left, right), found
        while standing:
            at = np.uint64(pool[np.uint64(batch) + trailing_zeros(standing)])
            standing &= standing - one
            if left == right and tokens[at - one] != left:  # In `aaa` one merge spoils the next.
                continue
            place = np.uint64(found)
            findings.places[place] = at
            findings.neighbours[_LEFT, place] = tokens[at - before - one]
            findings.neighbours[_RIGHT, place] = tokens[at + after]
            tokens[at - before] = tokens[at] = tokens[at + after - one] = new
            prefetch(cells.weights, at >> np.uint64(BLOCK_BITS))
            found += 1
        for i in range(first, found):
            place = np.uint64(i)
            weight = cells.weights[np.uint64(findings.places[place] >> BLOCK_BITS)]
            lefts = _tally(findings, _LEFT, findings.neighbours[_LEFT, place], weight, lefts)
            rights = _tally(findings, _RIGHT, findings.neighbours[_RIGHT, place], weight, rights)
            saved += weight
    return found, saved, lefts, rights


@inlined
def _sift(tokens: AnyInts, pool: AnyInts, batch: int, end: int, left: int, right: int) -> np.uint64:
    """A bit for each position of a batch that other merges have not spoilt.

    The loop has no branch, so the processor waits for many cells at once.
    """
    standing = np.uint64(0)
    for i in range(batch, min(batch + _BATCH, end)):
        prefetch(tokens, pool[np.uint64(min(i + _BATCH, end - 1))])
        at = np.uint64(pool[np.uint64(i)])
        stands = (tokens[at - np.uint64(1)] == left) & (tokens[at] == right)
        standing |= np.uint64(stands) << np.uint64(i - batch)
    return standing


@inlined
def _tally(findings: Findings, side: int, token: int, weight: int, distinct: Int) -> Int:
    """Count one neighbour. Returns the number of distinct ones so far."""
    earlier = findings.tallies[side, token, _PLACES]
    findings.tallies[side, token, _PLACES] = earlier + 1
    findings.tallies[side, token, _WEIGHT] += weight
    findings.seen[side, np.uint64(distinct)] = token
    return distinct + (earlier == 0)


@inlined
def _key(side: int, token: Int, neighbour: Int) -> Int:
    return token << 32 | neighbour if side == _RIGHT else neighbour << 32 | token


@inlined
def _recount(
    tokens: Tokens,
    table: PairTable,
    heap: Rows,
    findings: Findings,
    state: AnyInts,
    side: int,
    old: int,
    distinct: int,
    free: int,
    free_end: int,
) -> int:
    """Move each neighbour's weight from its pair with `old` to its pair with the new token.

    Each neighbour's number of places becomes the start of its list. Returns `free`, moved on.
    """
    new, seen, tallies = state[NEWEST], findings.seen, findings.tallies
    for i in range(distinct):
        prefetch(table.rows, 4 * home(table, _key(side, old, np.int64(seen[side, i]))))
    for i in range(distinct):
        token = np.int64(seen[side, i])
        weight, places = tallies[side, token, _WEIGHT], tallies[side, token, _PLACES]
        slot = find(table, _key(side, old, token))
        if table.tags[slot]:
            table.rows[slot, COUNT] -= weight
        start = DISCARD
        if weight >= state[FLOOR] and tokens.lengths[token] + tokens.lengths[new] <= state[LONGEST]:
            if free + places <= free_end:
                start, free = free, free + places
            else:
                start = state[POOL_END]
                state[POOL_END] += places
            key = _key(side, new, token)
            put(table, find(table, key), key, weight, start, places)
            push(heap, state[QUEUED], key, weight)
            state[QUEUED] += 1
            state[ROOM] -= 1
        tallies[side, token, _PLACES] = start
    return free


@inlined
def _relist(
    pool: AnyInts, findings: Findings, side: int, found: int, distinct: int, step: Int
) -> None:
    """List the positions of the new pairs on one side, and clear that side's tallies."""
    tallies = findings.tallies
    for i in range(found):
        token = findings.neighbours[side, i]
        cursor = tallies[side, token, _PLACES]
        pool[np.uint64(cursor)] = findings.places[i] + step
        tallies[side, token, _PLACES] = cursor + (cursor != DISCARD)
    for i in range(distinct):
        token = findings.seen[side, i]
        tallies[side, token, _WEIGHT] = tallies[side, token, _PLACES] = 0
