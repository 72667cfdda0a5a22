"""The scanner: it cuts pieces at the matches of any pattern, by table look-ups alone."""

from __future__ import annotations

import numpy as np

from tokstudio.engine.arrays import Ints
from tokstudio.engine.split.alphabet import Alphabet, Symbols, memberships
from tokstudio.engine.split.automaton import CONTINUATION, FIRST_CLASS, GAP, Automaton
from tokstudio.engine.split.patterns import Pattern
from tokstudio.engine.split.text import PADDING, Buffers, CutText, Operation
from tokstudio.jit import at_least_bits, count_ones, lean_kernel, trailing_zeros

# Each look-up waits for the one before, so a tile of text is run as several lanes side by side.
# A lane is not a power of two long, or all lanes would compete for the same cache sets.
_LANES = 16
_LANE = 1056
_TILE = _LANES * _LANE
_U = np.uint64


class Scanner(Operation):
    """Does what the library's Split does. May raise `Inexpressible`, also on a later text."""

    def __init__(self, pattern: Pattern, behavior: str = "Isolated", invert: bool = False) -> None:
        self._automaton = Automaton(pattern, behavior, invert)
        self._classes: list[int] = []
        self._alphabet = Alphabet(self._describe, 2 * CONTINUATION)

    @classmethod
    def matches(cls, pattern: Pattern) -> Scanner:
        """A scanner that keeps the matches and nothing else."""
        return cls(pattern, "Removed", invert=True)

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        size = (text.size // _TILE + 1) * _TILE
        symbols = self._alphabet.symbols(text, buffers, size - text.size + PADDING)
        # Read after the symbols were, the tables know them all, whatever other threads learn.
        tables = self._tables
        _mark_pieces(symbols, text.starts, text.ends, size)
        futures = buffers.array("futures", size + 1, np.uint16)
        _run_pass(tables.backward, symbols[:size], futures[1:], futures, -1)
        states = symbols[1:]
        _run_pass(tables.forward, futures[:size], symbols, states, 1)
        cuts = buffers.array((self, "cuts"), size + PADDING, np.int64)
        count, drops = _list_cuts(states, text.size, tables.first_cut, tables.first_drop, cuts)
        # The end of the text always counts as a drop.
        if drops == 1:
            return text.with_pieces(cuts[: count - 1], cuts[1:count])
        ends = buffers.array((self, "ends"), count, np.int64)
        count = _keep(states, tables.first_drop, cuts[:count], ends)
        return text.with_pieces(cuts[:count], ends[:count])

    def _describe(self, chars: str) -> list[int]:
        found = memberships(chars, self._automaton.sets)
        classes = list(dict.fromkeys([*self._classes, *found]))
        if classes != self._classes:
            self._tables = self._automaton.tables(classes)
            self._classes = classes
        symbol_of = {sets: 2 * index for index, sets in enumerate(classes, FIRST_CLASS)}
        return [symbol_of[sets] for sets in found]


@lean_kernel
def _mark_pieces(symbols: Symbols, starts: Ints, ends: Ints, size: int) -> None:
    end = 0
    for piece in range(len(starts)):
        while end < starts[piece]:
            symbols[_U(end)] = 2 * GAP
            end += 1
        symbols[_U(end)] |= 1
        end = ends[piece]
    for at in range(end, size):
        symbols[_U(at)] = 2 * GAP


@lean_kernel
def _run_pass(table: Symbols, inputs: Symbols, before: Symbols, after: Symbols, step: int) -> None:
    """`before` and `after` are views of the states, one item apart in the direction of `step`.

    Every lane starts from a guess, and is then redone until it agrees with the lane before.
    """
    known = 0
    for tile in range(0, len(inputs), _TILE):
        first = tile if step > 0 else len(inputs) - 1 - tile
        lowest = min(first, first + step * (_TILE - _LANE))
        for lane in range(_LANES):
            before[_U(lowest + lane * _LANE)] = known
        for done in range(_LANE):
            for lane in range(_LANES):
                at = _U(lowest + step * done + lane * _LANE)
                after[at] = table[_U(before[at]) + _U(inputs[at])]
        for lane in range(1, _LANES):
            for done in range(_LANE):
                at = _U(first + step * (lane * _LANE + done))
                state = table[_U(before[at]) + _U(inputs[at])]
                if state == after[at]:
                    break
                after[at] = state
        known = after[_U(first + step * (_TILE - 1))]


@lean_kernel
def _list_cuts(
    states: Symbols, size: int, first_cut: int, first_drop: int, cuts: Ints
) -> tuple[int, int]:
    """Returns how many cuts there are, and at how many of them something is dropped."""
    count = drops = 0
    for base in range(0, size + 1, 64):
        drops += count_ones(at_least_bits(states, base, first_drop))
        bits = at_least_bits(states, base, first_cut)
        at = count
        count += count_ones(bits)
        # Writing a few too many is cheaper than a loop whose length cannot be predicted.
        while bits:
            for _ in range(12):
                cuts[_U(at)] = base + np.int64(trailing_zeros(bits))
                bits &= bits - _U(1)
                at += 1
    return count, drops


@lean_kernel
def _keep(states: Symbols, first_drop: int, cuts: Ints, ends: Ints) -> int:
    """Moves the starts of the pieces that stay to the front of `cuts`, and counts them."""
    count = 0
    for index in range(len(cuts) - 1):
        start = cuts[index]
        ends[_U(count)] = cuts[index + 1]
        cuts[_U(count)] = start
        count += states[_U(start)] < first_drop
    return count
