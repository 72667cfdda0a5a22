"""Every way to cut the text into candidates, in four bytes a symbol.

A position names only the longest candidate that starts there, and a candidate names its longest
prefix that is a candidate too. That chain lists all the matches, so no pass searches a trie.
"""

from __future__ import annotations

import itertools
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, blocks, gather, offsets_of
from tokstudio.engine.unigram.symbols import TASK_SIZE, SymbolText, renumber
from tokstudio.jit import inlined, kernel, lean_kernel, least_sum, prefetch
from tokstudio.progress import Progress

NONE = -1
#: The columns of `Lattice.links`.
SHORTER, LENGTH = range(2)
_COST = 2
#: Each step of a cut waits for the one before, so this many stretches of text take turns.
_LANES = 5
_U = np.uint64

#: Each candidate's negative log probability, in whole units, so that sums are exact.
Costs = NDArray[np.int32]
#: Row `candidate + 1` has the costs of that candidate's chain by length, with 0 for no candidate.
Menus = NDArray[np.uint16]


@dataclass
class Lattice:
    """Candidates are numbered shortest first, starting with the characters of the alphabet."""

    #: Its symbols now name the longest candidate that starts at each position; NONE ends a run.
    text: SymbolText
    #: For each candidate: the next in its chain and its length; a position where it occurs;
    #: a number made from its text; and how often the best cut of the text uses it.
    links: Ids
    starts: Ints
    hashes: Ints
    uses: Ints

    def __len__(self) -> int:
        return len(self.links)

    def tokens(self) -> list[str]:
        alphabet, lengths = self.text.alphabet, self.links[len(self.text.alphabet) :, LENGTH]
        found = gather(self.text.symbols, self.starts[len(alphabet) :], lengths.astype(np.int64))
        initials = heirs_of(self.links[:, LENGTH] == 1, self.links[:, SHORTER])
        spelled = "".join([alphabet[letter] for letter in initials[found].tolist()])
        bounds = itertools.pairwise(offsets_of(lengths).tolist())
        return [*alphabet, *(spelled[start:end] for start, end in bounds)]

    def count_uses(self, costs: Costs, pool: Executor, progress: Progress) -> None:
        """Cut every piece in its cheapest way, as encoding will, and count the candidates."""
        bounds, width = self.text.bounds, -(-self.links[:, LENGTH].max(initial=1) // 16) * 16
        menus = np.zeros((len(self) + 1, width), np.uint16)
        _fill_menus(self.links, costs, menus)

        def count_some(task: tuple[int, int]) -> Ints:
            runs = bounds[task[0] : task[1] + 1] - bounds[task[0]]
            longest = self.text.symbols[bounds[task[0]] : bounds[task[1]]]
            lanes = runs[np.searchsorted(runs, np.arange(_LANES + 1) * len(longest) // _LANES)]
            lengths, uses = np.empty(len(longest), np.uint8), np.zeros(len(self), np.int64)
            _cut(longest, menus, lanes, np.empty(len(longest) + width, np.int32), lengths)
            _count_uses(longest, self.links, lengths, runs, self.text.weights[task[0] :], uses)
            return uses

        self.uses = np.zeros(len(self), np.int64)
        for uses in pool.map(count_some, blocks(bounds, max(TASK_SIZE, len(self)))):
            progress.check()
            self.uses += uses

    def savings(self, costs: Costs, pool: Executor) -> Ints:
        """How much cheaper each candidate is than the best other cut of it; 0 for a character."""
        table, savings = np.column_stack([self.links, costs]), np.zeros(len(self), np.int64)
        step, longest = TASK_SIZE // 64, self.links[:, LENGTH].max(initial=0)

        def some(first: int) -> None:
            starts, cheapest = self.starts[: first + step], np.empty(longest + 1, np.int64)
            _savings(self.text.symbols, table, starts, first, cheapest, savings)

        list(pool.map(some, range(len(self.text.alphabet), len(self), step)))
        return savings

    def keep(self, kept: Flags, pool: Executor, progress: Progress) -> None:
        """Drop the other candidates. Every character must be among those kept."""
        numbers = np.append(heirs_of(kept, self.links[:, SHORTER]), np.int32(NONE))
        used = self.text.symbols[: self.text.bounds[-1]]
        parts = np.split(used, range(TASK_SIZE, len(used), TASK_SIZE))
        for _ in pool.map(renumber, parts, itertools.repeat(numbers)):
            progress.check()
        rows = np.flatnonzero(kept)
        self.links, self.starts = self.links.take(rows, axis=0), self.starts[rows]
        self.hashes, self.uses = self.hashes[rows], self.uses[rows]
        self.links[:, SHORTER] = numbers[self.links[:, SHORTER]]


@kernel
def heirs_of(kept: Flags, prefixes: Ids) -> Ids:
    """For each string, which of the kept ones is its longest prefix. Prefixes must come first."""
    heirs, count = np.empty(len(kept), np.int32), 0
    for at in range(len(kept)):
        heirs[at] = count if kept[at] else heirs[prefixes[at]]
        count += kept[at]
    return heirs


@lean_kernel
def _fill_menus(links: Ids, costs: Costs, menus: Menus) -> None:
    menus[0, 0] = 1
    for candidate in range(len(links)):
        shorter = links[candidate, SHORTER]
        if shorter != NONE:
            for length in range(links[shorter, LENGTH]):
                menus[candidate + 1, length] = menus[shorter + 1, length]
        menus[candidate + 1, links[candidate, LENGTH] - 1] = costs[candidate]


@lean_kernel
def _cut(longest: Ids, menus: Menus, lanes: Ints, cheapest: Ids, lengths: Bytes) -> None:
    """Going backwards, note the length of the best token at each place; on a tie, the shortest.

    `cheapest` holds the cost from each place on. It may overflow, as only differences count.
    """
    # With the usual width as a constant, the compiler unrolls the lanes.
    if menus.shape[1] == 16:
        _cut_lanes(longest, menus, 16, lanes, cheapest, lengths)
    else:
        _cut_lanes(longest, menus, menus.shape[1], lanes, cheapest, lengths)


@inlined
def _cut_lanes(
    longest: Ids, menus: Menus, width: int, lanes: Ints, cheapest: Ids, lengths: Bytes
) -> None:
    steps = 0
    for lane in range(_LANES):
        steps = max(steps, lanes[lane + 1] - lanes[lane])
    for step in range(1, steps + 1):
        for lane in range(_LANES):
            at = lanes[lane + 1] - step
            if at < lanes[lane]:
                continue
            prefetch(menus, (longest[_U(max(at - 8, 0))] + 1) * width)
            menu, rest = (longest[_U(at)] + 1) * width, cheapest[_U(at + 1)]
            best, length = least_sum(menus, menu, cheapest, at + 1, rest)
            for skipped in range(16, width, 16):
                cost, further = least_sum(menus, menu + skipped, cheapest, at + 1 + skipped, rest)
                if cost < best:
                    best, length = cost, skipped + further
            cheapest[_U(at)], lengths[_U(at)] = rest + best, length + 1


@lean_kernel
def _count_uses(
    longest: Ids, links: Ids, lengths: Bytes, bounds: Ints, weights: Ints, uses: Ints
) -> None:
    for run in range(len(bounds) - 1):
        at, end = bounds[run], bounds[run + 1] - 1
        while at < end:
            candidate, length = _U(longest[_U(at)]), lengths[_U(at)]
            while links[candidate, LENGTH] != length:
                candidate = _U(links[candidate, SHORTER])
            uses[candidate] += weights[run]
            at += length


@lean_kernel
def _savings(
    longest: Ids,
    table: Ids,
    starts: Ints,
    first: int,
    cheapest: Ints,
    savings: Ints,
) -> None:
    for whole in range(first, len(starts)):
        prefetch(longest, starts[min(whole + 8, len(starts) - 1)])
        size = table[whole, LENGTH]
        cheapest[size] = 0
        for at in range(size - 1, -1, -1):
            best, part = 1 << 62, longest[starts[whole] + at]
            while part != NONE:
                end = at + table[part, LENGTH]
                if end <= size and part != whole:
                    best = min(best, table[part, _COST] + cheapest[end])
                part = table[part, SHORTER]
            cheapest[at] = best
        savings[whole] = cheapest[0] - table[whole, _COST]
