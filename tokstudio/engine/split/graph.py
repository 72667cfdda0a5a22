"""A pattern as a graph of simple steps, and what the library's Split does with its matches."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tokstudio.engine.split import patterns as tree
from tokstudio.engine.split.charsets import CharSet
from tokstudio.engine.split.patterns import Inexpressible, Pattern

CHAR, CHOICE, AHEAD, BEHIND, BACK, ATOMIC, SAVE, REFERENCE = range(8)
#: These stand where a node would: at the end of a match, where no way leads on, after a character
#: that no match took, and outside any piece.
MATCH, FAIL, UNMATCHED, OUTSIDE = -1, -2, -3, -4
NO_CUT, CUT, CUT_AND_DROP = range(3)

#: Whether to cut between two stretches, given whether each is a match.
_CUTS: dict[str, Callable[[bool, bool], bool]] = {
    "Isolated": lambda before, after: True,
    "Removed": lambda before, after: True,
    "Contiguous": lambda before, after: before != after,
    "MergedWithPrevious": lambda before, after: before or not after,
    "MergedWithNext": lambda before, after: after or not before,
}


class Node(NamedTuple):
    kind: int
    then: int
    #: A set for CHAR and BEHIND, the second way for CHOICE, the body for AHEAD and ATOMIC, a
    #: number of characters for BACK, and a register for SAVE and REFERENCE.
    operand: int
    wanted: bool = True


class Graph:
    def __init__(self, pattern: Pattern, most_nodes: int) -> None:
        self.sets: list[CharSet] = []
        self.nodes: list[Node] = []
        self._most_nodes = most_nodes
        self.entry = self._add(pattern, MATCH)

    def _add(self, pattern: Pattern, then: int) -> int:
        """Make the nodes that match `pattern` and go on to `then`, and return the first."""
        match pattern:
            case tree.Char(members):
                return self._node(CHAR, then, self._set(members))
            case tree.Behind(tree.Char(members), wanted):
                return self._node(BEHIND, then, self._set(members), wanted)
            case tree.Ahead(body, wanted):
                return self._node(AHEAD, then, self._add_apart(body), wanted)
            case tree.Atomic(body):
                return self._node(ATOMIC, then, self._add_apart(body))
            case tree.Back(length):
                return self._node(BACK, then, length)
            case tree.Capture(body, number):
                inside = self._add(body, self._node(SAVE, then, 2 * number + 1))
                return self._node(SAVE, inside, 2 * number)
            case tree.Reference(capture):
                return self._node(REFERENCE, then, 2 * capture.number)
            case tree.Repeat():
                return self._add_repeat(pattern, then)
            case tree.Choice(options):
                rest = self._add(options[-1], then)
                for option in options[-2::-1]:
                    rest = self._node(CHOICE, self._add(option, then), rest)
                return rest
            case tree.Chain(parts):
                for part in reversed(parts):
                    then = self._add(part, then)
        return then

    def _add_apart(self, body: Pattern) -> int:
        """A body that is matched on its own, and never gone back into."""
        known = len(self.nodes)
        first = self._add(body, MATCH)
        if any(node.kind == SAVE for node in self.nodes[known:]):
            raise Inexpressible("a capture that could not be undone")
        return first

    def _add_repeat(self, repeat: tree.Repeat, then: int) -> int:
        if repeat.most != 1 and not tree.lengths(repeat.body)[0]:
            raise Inexpressible("a repeat of something that can be empty")

        def fork(more: int) -> tuple[int, int]:
            return (more, then) if repeat.greedy else (then, more)

        first, copies = then, repeat.least
        if repeat.most is None:
            first = loop = self._node(CHOICE, FAIL, FAIL)
            body = self._add(repeat.body, loop)
            self.nodes[loop] = Node(CHOICE, *fork(body))
            if copies:
                first, copies = body, copies - 1
        else:
            for _ in range(repeat.most - repeat.least):
                first = self._node(CHOICE, *fork(self._add(repeat.body, first)))
        for _ in range(copies):
            first = self._add(repeat.body, first)
        return first

    def _node(self, kind: int, then: int, operand: int, wanted: bool = True) -> int:
        if len(self.nodes) == self._most_nodes:
            raise Inexpressible("too long a pattern")
        self.nodes.append(Node(kind, then, operand, wanted))
        return len(self.nodes) - 1

    def _set(self, members: CharSet) -> int:
        if members not in self.sets:
            self.sets.append(members)
        return self.sets.index(members)


def mark(behavior: str, invert: bool, last: int, first: int) -> int:
    """What happens at a place where no match is under way.

    `last` is the node that took the character before, UNMATCHED or OUTSIDE. `first` is the node
    that takes the next one for a new match, MATCH for an empty match, or FAIL.
    """
    cuts = _CUTS[behavior]
    before, after = (last >= 0) != invert, (first >= 0) != invert
    if last == OUTSIDE:
        cut = True
    elif last >= 0 or first >= 0:
        cut = cuts(before, after)
    else:
        # An empty match is a stretch of its own, unless it directly follows another match.
        cut = first == MATCH and (cuts(before, not before) or cuts(not after, after))
    if not cut:
        return NO_CUT
    return CUT_AND_DROP if after and behavior == "Removed" else CUT
