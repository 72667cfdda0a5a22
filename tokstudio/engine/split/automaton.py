"""Compiles a pattern into two tables, which find every match in two passes without branches.

The first pass runs backwards. Its state at a character is the set of atoms that can take that
character and go on to a match. The second runs forwards: knowing which ways lead to a match, it
follows the one that a backtracking engine would find first, and never has to go back. So time
is linear for every pattern, and a lookahead of any length costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.split.graph import (
    AHEAD,
    BEHIND,
    CHAR,
    CHOICE,
    CUT,
    CUT_AND_DROP,
    FAIL,
    MATCH,
    NO_CUT,
    OUTSIDE,
    UNMATCHED,
    Graph,
    mark,
)
from tokstudio.engine.split.patterns import Inexpressible, Pattern

State = TypeVar("State", bound=Hashable)

#: A symbol is twice a byte's class, plus one if a piece starts there. These classes come first.
UNKNOWN, CONTINUATION, GAP = range(3)
FIRST_CLASS = 3

_MOST_NODES = 400
_MOST_ENTRIES = 1 << 16


@dataclass(frozen=True)
class Tables:
    """In both passes the next state is `table[state + input]`, starting from state 0."""

    #: Its input is a symbol. Its states are multiples of the row length.
    backward: NDArray[np.uint16]
    #: Its input is the backward pass's state.
    forward: NDArray[np.uint16]
    #: A forward state from this one on means a cut before the byte...
    first_cut: int
    #: ...and from this one on, that the piece which starts there is dropped.
    first_drop: int


class _Future(NamedTuple):
    """The backward state at a byte."""

    #: One bit for each CHAR node that takes this character and goes on to a match.
    live: int = 0
    #: The sets that the character is in, of those that a lookbehind asks about.
    sets: int = 0
    starts_piece: bool = False
    kind: int = GAP


class _Past(NamedTuple):
    """The forward state after a byte."""

    mark: int = NO_CUT
    #: The CHAR node that took the character, or UNMATCHED, or OUTSIDE of any piece.
    node: int = OUTSIDE
    sets: int = 0


class Automaton:
    """A pattern, and what the library's Split would do with its matches."""

    def __init__(self, pattern: Pattern, behavior: str, invert: bool) -> None:
        graph = Graph(pattern, _MOST_NODES)
        if any(node.kind not in (CHAR, CHOICE, AHEAD, BEHIND) for node in graph.nodes):
            raise Inexpressible("a step that needs to remember the text")
        self.sets, self._nodes, self._entry = graph.sets, graph.nodes, graph.entry
        self._mark = partial(mark, behavior, invert)
        self._asked_behind = sum({1 << node.operand for node in graph.nodes if node.kind == BEHIND})
        self._ways: dict[tuple[int, int, int], int] = {}

    def tables(self, classes: Sequence[int]) -> Tables:
        """`classes` has, for each class from `FIRST_CLASS` on, a bit for each set it is in."""
        symbols = 2 * (FIRST_CLASS + len(classes))
        backward = _explore(
            _Future(), lambda later: self._earlier(later, classes), _MOST_ENTRIES // symbols
        )
        futures = list(backward)
        forward = _explore(
            _Past(),
            lambda past: [self._step(past, future) for future in futures],
            _MOST_ENTRIES // len(futures),
        )
        pasts = sorted(forward)
        row = max(symbols, len(pasts))
        future_at = {future: index * row for index, future in enumerate(futures)}
        past_at = {past: index for index, past in enumerate(pasts)}
        tables = np.zeros((2, len(futures), row), np.uint16)
        tables[0, :, :symbols] = [[future_at[to] for to in backward[at]] for at in futures]
        tables[1].T[: len(pasts)] = [[past_at[to] for to in forward[at]] for at in pasts]
        below = [sum(past.mark < least for past in pasts) for least in (CUT, CUT_AND_DROP)]
        return Tables(tables[0].ravel(), tables[1].ravel(), *below)

    def _way(self, start: int, live: int, behind: int) -> int:
        """Where the first successful way from a node goes: a CHAR node, MATCH or FAIL."""
        if start == MATCH:
            return MATCH
        if (way := self._ways.get((start, live, behind))) is not None:
            return way
        kind, then, operand, wanted = self._nodes[start]
        if kind == CHAR:
            return start if live >> start & 1 else FAIL
        way = self._way(then, live, behind)
        if kind == CHOICE:
            way = self._way(operand, live, behind) if way == FAIL else way
        else:
            found = (
                self._way(operand, live, behind) != FAIL if kind == AHEAD else behind >> operand & 1
            )
            way = way if bool(found) == wanted else FAIL
        self._ways[start, live, behind] = way
        return way

    def _earlier(self, later: _Future, classes: Sequence[int]) -> list[_Future]:
        """The backward state at the byte before, for each symbol that it may have."""
        live = 0 if later.starts_piece else later.live
        row = [_Future()] * (2 * FIRST_CLASS)
        row[2 * CONTINUATION] = _Future(live, kind=CONTINUATION)
        chars = [(at, node) for at, node in enumerate(self._nodes) if node.kind == CHAR]
        for sets in classes:
            behind = sets & self._asked_behind
            takers = sum(
                1 << at
                for at, node in chars
                if sets >> node.operand & 1 and self._way(node.then, live, behind) != FAIL
            )
            row += [_Future(takers, behind, starts, FIRST_CLASS) for starts in (False, True)]
        return row

    def _step(self, past: _Past, future: _Future) -> _Past:
        if future.kind == CONTINUATION:
            return _Past(NO_CUT, past.node, past.sets)
        if future.kind == GAP:
            return _Past(NO_CUT if past.node == OUTSIDE else CUT_AND_DROP)
        last, behind = (OUTSIDE, 0) if future.starts_piece else (past.node, past.sets)
        if last >= 0 and (node := self._way(self._nodes[last].then, future.live, behind)) >= 0:
            return _Past(NO_CUT, node, future.sets)
        node = self._way(self._entry, future.live, behind)
        return _Past(self._mark(last, node), node if node >= 0 else UNMATCHED, future.sets)


def _explore(
    start: State, successors: Callable[[State], list[State]], most: int
) -> dict[State, list[State]]:
    """Every state that can be reached, `start` first, with its successors."""
    rows: dict[State, list[State]] = {}
    waiting = [start]
    while waiting:
        if (state := waiting.pop()) not in rows:
            if len(rows) == most:
                raise Inexpressible("too many states")
            rows[state] = successors(state)
            waiting += dict.fromkeys(rows[state])
    return rows
