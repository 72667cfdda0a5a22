"""The candidates that training starts from: the commonest substrings.

Each position of the text holds the number of the longest common substring known to start there.
A substring can be common only if it is common without its last symbol and without its first. So
each pass counts the pairs of neighbouring numbers that the pass before gave out, and numbers the
common pairs in turn. The text is read in order and rewritten in place.

Of each length, only about as many substrings are followed as are wanted of all lengths together.
If that proves too few, the search starts again without this guess, so it never changes the result.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Flags, Ids, Ints, blocks
from tokstudio.engine.unigram.lattice import NONE, Lattice, heirs_of
from tokstudio.engine.unigram.symbols import TASK_SIZE, SymbolText, renumber
from tokstudio.jit import at_least_bits, inlined, lean_kernel, prefetch, trailing_zeros
from tokstudio.progress import Progress

STAGE = "Finding candidates"

#: The columns of a row of pairs: both numbers, how often they occur, and one place where they do.
_KEY, _WEIGHT, _START = range(3)
_LOW_HALF = (1 << 32) - 1
_HASH_FACTOR = 0x5851F42D4C957F2D
#: Pairs are looked up about this many at a time, so that their cache misses overlap.
_GROUP = 128
_U = np.uint64

#: An open-addressed index of the rows, which holds their numbers plus one, and the rows.
_Pairs = tuple[Ids, Ints]


def seed(
    text: SymbolText,
    wanted: int,
    longest: int,
    barred: Sequence[str],
    pool: Executor,
    progress: Progress,
    threads: int = 1,
    guess: bool = True,
    *,
    rarest: int = 2,
    singles: Flags | None = None,
) -> Lattice:
    """Every character, and at most `wanted` longer substrings that occur `rarest` times or more.

    One place in a run of `singles` is never enough.
    """
    letters = len(text.alphabet)
    barred_hashes = _hashes(text, [token for token in barred if len(token) <= longest])
    tasks = list(blocks(text.bounds, TASK_SIZE // 4))
    shares = [_Share(text, tasks[at::threads], progress) for at in range(threads)]
    # The substrings of the present length are numbered from `first` on. A hash comes from the
    # substring alone, and breaks ties. Number 0 is END.
    first, ends = 1, np.arange(1, letters + 1)
    hashes, weights, starts = ends * _HASH_FACTOR, text.frequencies, np.zeros(letters, np.int64)
    prefixes = [np.zeros(letters + 1, np.int32)]
    best, least = np.empty((5, 0), np.int64), rarest
    for length in range(1, longest + 1):
        progress.report(STAGE, length - 1, longest)
        after = first + len(weights)
        useful = ~np.isin(hashes, barred_hashes) & (length > 1)
        if length < longest:
            list(pool.map(partial(_Share.count, first=first, after=after), shares))
            places = [shares[0].absorb(share) for share in shares[1:]]
            pairs = shares[0].rows[: shares[0].size]
            if singles is not None:
                runs = np.searchsorted(text.bounds, pairs[:, _START], "right") - 1
                pairs[singles[runs] & (pairs[:, _WEIGHT] == text.weights[runs]), _WEIGHT] = 0
            longer = pairs[:, _WEIGHT].compress(pairs[:, _WEIGHT] >= least)
            if guess and len(longer) > wanted:
                least = int(np.partition(longer, -wanted)[-wanted])
            common = np.flatnonzero(pairs[:, _WEIGHT] >= least)
            keys, longer = pairs[common, _KEY], pairs[common, _WEIGHT]
            lefts, rights = (keys >> 32) - first, (keys & _LOW_HALF) - first
            # A substring that only ever occurs inside one longer one, like "ecaus", is no use.
            for parts in (lefts, rights):
                useful[parts[weights[parts] == longer]] = False
        chosen = np.flatnonzero(useful & (weights >= least))
        lengths = np.full_like(chosen, length)
        found = weights[chosen], hashes[chosen], first + chosen, lengths, starts[chosen]
        best = np.hstack([best, found])
        if best.shape[1] >= wanted:
            best = best.compress(highest(best[0], best[1], wanted), axis=1)
            # No substring is commoner than its start, so rarer ones need not be followed.
            least = max(least, int(best[0].min()))
        if length == longest:
            break
        followed = np.flatnonzero(longer >= least)
        common, lefts, ends = common[followed], lefts[followed], ends[rights[followed]]
        first, hashes = after, (hashes[lefts] + ends) * _HASH_FACTOR
        weights, starts = longer[followed], pairs[common, _START]
        # Where the pair is rare, the position goes back to the shorter substring.
        outcomes = (pairs[:, _KEY] >> 32).astype(np.int32)
        prefixes.append(outcomes[common])
        outcomes[common] = np.arange(first, first + len(common))
        shares[0].outcomes = outcomes
        for share, rows in zip(shares[1:], places, strict=True):
            share.outcomes = outcomes[rows]
    misjudged = least > rarest and np.count_nonzero(best[0] >= least) < wanted
    uses, hashes, numbers, lengths, starts = best[:, : 0 if misjudged else None]
    kept, shorter = np.zeros(sum(map(len, prefixes)), np.bool_), np.concatenate(prefixes)
    kept[: letters + 1] = kept[numbers] = True
    heirs = heirs_of(kept, shorter)
    # With only the characters kept, their heirs are the symbols that the search started from.
    list(pool.map(partial(_Share.finish, first=first, heirs=heirs - (not misjudged)), shares))
    if misjudged:
        search = text, wanted, longest, barred, pool, progress, threads
        return seed(*search, guess=False, rarest=rarest, singles=singles)
    links = np.full((letters + len(numbers), 2), (NONE, 1), np.int32)
    links[letters:] = np.column_stack([heirs[shorter[numbers]] - 1, lengths])
    starts = np.append(np.zeros(letters, np.int64), starts)
    hashes, uses = np.append(np.arange(letters), hashes), np.append(text.frequencies, uses)
    return Lattice(text, links, starts, hashes, uses)


def highest(values: NDArray[np.number], hashes: Ints, count: int) -> Flags:
    """Marks the `count` highest values. Of equal ones, those with the lowest hashes win."""
    least = np.partition(values, -count)[-count]
    kept: Flags = values > least
    tied = np.flatnonzero(values == least)
    kept[tied[np.argsort(hashes[tied])[: count - kept.sum()]]] = True
    return kept


def _hashes(text: SymbolText, tokens: list[str]) -> Ints:
    hashes = []
    for token in tokens:
        value = 0
        for char in token:
            value = (value + text.alphabet.find(char) + 1) * _HASH_FACTOR % 2**64
        hashes.append(value)
    return np.array(hashes, np.uint64).view(np.int64)


class _Share:
    """One thread's ranges of runs, and the pairs in them.

    Between two passes a counted position names its pair's row, and `outcomes` gives each row's
    number. The next pass puts that in as it goes.
    """

    def __init__(self, text: SymbolText, tasks: list[tuple[int, int]], progress: Progress) -> None:
        self._text, self._tasks, self._progress = text, tasks, progress
        self._slots, self.rows, self.size = np.zeros(2, np.int32), np.empty((0, 3), np.int64), 0
        self.outcomes = np.arange(1, len(text.alphabet) + 1, dtype=np.int32)

    def count(self, first: int, after: int) -> None:
        text, group = self._text, np.empty((_GROUP + 64, 3), np.int64)
        runs = text.symbols.view(np.uint32), text.bounds, text.weights
        # Later passes have few pairs, and a smaller index stays in the cache.
        self._slots = self._slots[: 4 << (self.size + TASK_SIZE // 4).bit_length()]
        self._slots[:] = self.size = 0
        for start, stop in self._tasks:
            self._progress.check()
            pairs = self._with_room(int(text.bounds[stop] - text.bounds[start]))
            numbering = self.outcomes, first, after
            self.size = _count(*runs, start, stop, *numbering, pairs, self.size, group)

    def absorb(self, other: _Share) -> Ints:
        """Add the other's pairs, and return their rows here."""
        rows = other.rows[: other.size]
        for start in range(0, len(rows), TASK_SIZE):
            self._progress.check()
            part = rows[start : start + TASK_SIZE]
            self.size = _add(self._with_room(len(part)), self.size, part)
        return rows[:, _KEY]

    def finish(self, first: int, heirs: Ids) -> None:
        """Put `heirs[number]` in the place of each number."""
        numbers, bounds = np.append(heirs[:first], heirs[self.outcomes]), self._text.bounds
        for start, stop in self._tasks:
            self._progress.check()
            renumber(self._text.symbols[bounds[start] : bounds[stop]], numbers)

    def _with_room(self, more: int) -> _Pairs:
        needed = self.size + more
        if needed > len(self.rows):
            # Room that is not written to costs no memory, but every copy does.
            old, self.rows = self.rows, np.empty((4 * needed, 3), np.int64)
            self.rows[: self.size] = old[: self.size]
        if 2 * needed > len(self._slots):
            self._slots = np.zeros(4 << needed.bit_length(), np.int32)
            _index((self._slots, self.rows), self.size)
        return self._slots, self.rows


@lean_kernel
def _count(
    numbers: NDArray[np.uint32],
    bounds: Ints,
    weights: Ints,
    run: int,
    last_run: int,
    outcomes: Ids,
    first: int,
    after: int,
    pairs: _Pairs,
    size: int,
    group: Ints,
) -> int:
    """Count neighbours that are both numbered `first` or higher, and write `after` plus the pair's
    row in the place of the left one. Returns the new number of rows."""
    stop, members, left, expected = bounds[last_run], 0, 0, -1
    for start in range(bounds[run], stop, 64):
        waiting = at_least_bits(numbers, start, first) & ~_U(0) >> _U(max(start + 64 - stop, 0))
        while waiting:
            at = start + int(np.int64(trailing_zeros(waiting)))
            waiting &= waiting - _U(1)
            right = int(np.int64(outcomes[_U(numbers[_U(at)] - first)]))
            numbers[_U(at)] = right
            while bounds[_U(run + 1)] <= at:
                run += 1
            row = _U(members)
            group[row, _KEY], group[row, _START] = left << 32 | right, at - 1
            group[row, _WEIGHT] = weights[_U(run)]
            members += (at == expected) & (min(left, right) >= first)
            left, expected = right, at + 1
        if members >= _GROUP or start + 64 >= stop:
            size = _add_group(pairs, size, group, 0, members)
            for member in range(_U(members)):
                numbers[_U(group[member, _START])] = after + group[member, _KEY]
            members = 0
    return size


@inlined
def _home(slots: Ids, key: int) -> np.uint64:
    home: np.uint64 = (_U(key) * _U(0x9E3779B97F4A7C15) >> _U(32)) * _U(len(slots)) >> _U(32)
    return home


@inlined
def _add_group(pairs: _Pairs, size: int, new: Ints, start: int, stop: int) -> int:
    """Add these rows of `new`, and replace the key of each by the row that it went to."""
    slots, rows = pairs
    for member in range(_U(start), _U(stop)):
        prefetch(slots, _home(slots, new[member, _KEY]))
    for member in range(_U(start), _U(stop)):
        prefetch(rows, 3 * slots[_home(slots, new[member, _KEY])] - 3)
    for member in range(_U(start), _U(stop)):
        key = new[member, _KEY]
        slot = _home(slots, key)
        row = slots[slot] - 1
        while row >= 0 and rows[_U(row), _KEY] != key:
            slot = (slot + _U(1)) & _U(len(slots) - 1)
            row = slots[slot] - 1
        if row < 0:
            row, size = size, size + 1
            slots[slot] = size
            rows[row, _KEY], rows[row, _WEIGHT], rows[row, _START] = key, 0, new[member, _START]
        rows[_U(row), _WEIGHT] += new[member, _WEIGHT]
        new[member, _KEY] = row
    return size


@lean_kernel
def _add(pairs: _Pairs, size: int, new: Ints) -> int:
    for start in range(0, len(new), _GROUP):
        size = _add_group(pairs, size, new, start, min(start + _GROUP, len(new)))
    return size


@lean_kernel
def _index(pairs: _Pairs, size: int) -> None:
    slots, rows = pairs
    for row in range(size):
        prefetch(slots, _home(slots, rows[min(row + 16, size - 1), _KEY]))
        slot = _home(slots, rows[row, _KEY])
        while slots[slot]:
            slot = (slot + _U(1)) & _U(len(slots) - 1)
        slots[slot] = row + 1
