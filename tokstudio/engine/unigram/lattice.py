"""Every way to cut the text into candidates, in four bytes a symbol.

A position names only the longest candidate that starts there, and a candidate names its longest
prefix that is a candidate too. That chain lists all the matches, so no pass searches a trie.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Flags, Ints, blocks
from tokstudio.engine.unigram.symbols import LONGEST_RUN, TASK_SIZE, SymbolText
from tokstudio.jit import lean_kernel
from tokstudio.progress import Progress

NONE = -1
#: The columns of `Lattice.links`.
SHORTER, LENGTH = range(2)
_COST = 2

#: Each candidate's negative log probability, in whole units, so that sums are exact.
Costs = NDArray[np.int32]


@dataclass
class Lattice:
    """Candidates are numbered shortest first, starting with the characters of the alphabet."""

    text: SymbolText
    #: For each position, the longest candidate that starts there; NONE at the end of a run.
    longest: NDArray[np.int32]
    #: For each candidate: the next in its chain and its length; a position where it occurs;
    #: a number made from its text; and how often the best cut of the text uses it.
    links: NDArray[np.int32]
    starts: Ints
    hashes: Ints
    uses: Ints

    def __len__(self) -> int:
        return len(self.links)

    def tokens(self) -> list[str]:
        letters = len(self.text.alphabet)
        places = self.starts[letters:].tolist(), self.links[letters:, LENGTH].tolist()
        return [*self.text.alphabet, *map(self.text.spell, *places)]

    def count_uses(self, costs: Costs, pool: Executor, progress: Progress) -> None:
        """Cut every piece in its cheapest way, as encoding will, and count the candidates."""
        table, text = np.column_stack([self.links, costs]), self.text

        def count_some(task: tuple[int, int]) -> Ints:
            uses, cheapest = np.zeros(len(table), np.int64), np.empty(LONGEST_RUN + 1, np.int64)
            _count_uses(self.longest, table, text.bounds, text.weights, *task, cheapest, uses)
            return uses

        self.uses = np.zeros(len(table), np.int64)
        for uses in pool.map(count_some, blocks(text.bounds, max(TASK_SIZE, len(table)))):
            progress.check()
            self.uses += uses

    def savings(self, costs: Costs) -> Ints:
        """How much cheaper each candidate is than the best other cut of it; 0 for a character."""
        table, savings = np.column_stack([self.links, costs]), np.zeros(len(self), np.int64)
        cheapest = np.empty(self.links[:, LENGTH].max(initial=0) + 1, np.int64)
        _savings(self.longest, table, self.starts, len(self.text.alphabet), cheapest, savings)
        return savings

    def keep(self, kept: Flags, pool: Executor, progress: Progress) -> None:
        """Drop the other candidates. Every character must be among those kept."""
        heirs = np.where(kept, np.arange(len(self)), self.links[:, SHORTER])
        while not kept[heirs].all():
            heirs = heirs[heirs]
        numbers = np.append(np.cumsum(kept)[heirs] - 1, NONE).astype(np.int32)

        def renumber(start: int) -> None:
            part = self.longest[start : start + TASK_SIZE]
            part[:] = numbers.take(part)

        for _ in pool.map(renumber, range(0, len(self.longest), TASK_SIZE)):
            progress.check()
        self.links, self.starts = self.links[kept], self.starts[kept]
        self.hashes, self.uses = self.hashes[kept], self.uses[kept]
        self.links[:, SHORTER] = numbers[self.links[:, SHORTER]]


@lean_kernel
def _count_uses(
    longest: NDArray[np.int32],
    table: NDArray[np.int32],
    bounds: Ints,
    weights: Ints,
    first: int,
    last: int,
    cheapest: Ints,
    uses: Ints,
) -> None:
    # `cheapest[i]` holds the cost of the run from `i` on, above the candidate that it starts with.
    bits = 32
    for run in range(first, last):
        start, size = bounds[run], bounds[run + 1] - bounds[run] - 1
        cheapest[size] = 0
        for at in range(size - 1, -1, -1):
            best, candidate = 1 << 62, np.int64(longest[start + at])
            while candidate != NONE:
                rest = cheapest[np.uint64(at + table[np.uint64(candidate), LENGTH])] >> bits
                best = min(best, (table[np.uint64(candidate), _COST] + rest) << bits | candidate)
                candidate = np.int64(table[np.uint64(candidate), SHORTER])
            cheapest[at] = best
        at = 0
        while at < size:
            candidate = cheapest[at] & (1 << bits) - 1
            uses[candidate] += weights[run]
            at += table[candidate, LENGTH]


@lean_kernel
def _savings(
    longest: NDArray[np.int32],
    table: NDArray[np.int32],
    starts: Ints,
    letters: int,
    cheapest: Ints,
    savings: Ints,
) -> None:
    for whole in range(letters, len(table)):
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
