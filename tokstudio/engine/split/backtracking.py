"""For the patterns that no tables can match: backreferences, long lookbehinds and the like."""

from __future__ import annotations

import numpy as np

from tokstudio.engine.arrays import Bytes, Flags, Ints
from tokstudio.engine.split.alphabet import Alphabet, Symbols, memberships
from tokstudio.engine.split.graph import (
    AHEAD,
    BACK,
    BEHIND,
    CHAR,
    CHOICE,
    CUT,
    FAIL,
    MATCH,
    NO_CUT,
    OUTSIDE,
    REFERENCE,
    SAVE,
    UNMATCHED,
    Graph,
    mark,
)
from tokstudio.engine.split.patterns import Inexpressible, Pattern
from tokstudio.engine.split.text import Buffers, CutText, Operation
from tokstudio.jit import inlined, lean_kernel

_MOST_NODES = 100_000
#: Past this many steps for each byte, the library takes over: it has shortcuts that we lack.
_STEPS_PER_BYTE = 300
_CONTINUATION, _FIRST_CLASS = 1, 2
#: Groups 1 to 9 have a register for each end. Register 0 holds the steps that are left.
_REGISTERS, _STEPS = 20, 0
_U = np.uint64

#: The nodes, the first of them, and for each symbol whether it is in each set.
_Program = tuple[Ints, int, Flags]
#: The text, its symbols, the stack and the registers.
_Memory = tuple[Bytes, Symbols, Ints, Ints]


class Backtracker(Operation):
    """Does what the library's Split does, in the way it does. May raise `Inexpressible`."""

    def __init__(self, pattern: Pattern, behavior: str, invert: bool) -> None:
        self._graph = Graph(pattern, _MOST_NODES)
        self._nodes = np.array(self._graph.nodes, np.int64).reshape(-1, 4)
        lasts, firsts = (OUTSIDE, UNMATCHED, 0), (FAIL, MATCH, 0)
        self._marks = np.array([[mark(behavior, invert, a, b) for b in firsts] for a in lasts])
        self._classes: dict[int, int] = {}
        self._alphabet = Alphabet(self._describe, _CONTINUATION)

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        symbols = self._alphabet.symbols(text, buffers)
        room = text.size + _MOST_NODES
        stack = buffers.array("stack", 3 * room, np.int64)
        registers = np.full(_REGISTERS, -1, np.int64)
        registers[_STEPS] = _STEPS_PER_BYTE * room
        starts, ends = buffers.bounds(self, text.size)
        program = (self._nodes, self._graph.entry, self._members)
        memory = (text.data, symbols, stack, registers)
        count = _cut(program, memory, self._marks, text.starts, text.ends, starts, ends)
        if count < 0:
            raise Inexpressible("too much backtracking")
        return text.with_pieces(starts[:count], ends[:count])

    def _describe(self, chars: str) -> list[int]:
        classes, sets = self._classes, self._graph.sets
        symbols = [
            classes.setdefault(bits, _FIRST_CLASS + len(classes))
            for bits in memberships(chars, sets)
        ]
        rows = [0] * _FIRST_CLASS + list(classes)
        self._members = np.array(
            [[bits >> at & 1 for at in range(len(sets))] for bits in rows], bool
        )
        return symbols


@lean_kernel
def _cut(
    program: _Program,
    memory: _Memory,
    marks: Ints,
    starts: Ints,
    ends: Ints,
    new_starts: Ints,
    new_ends: Ints,
) -> int:
    """Lists and counts the pieces, or returns -1 if the steps or the stack run out."""
    _, symbols, _, registers = memory
    count = 0
    for piece in range(len(starts)):
        at, end, last, kept = starts[piece], ends[piece], 0, False
        while at < end:
            stop = _match(program, memory, starts[piece], end, at)
            if registers[_STEPS] < 0:
                return -1
            action = marks[last, (stop >= at) + (stop > at)]
            if action != NO_CUT:
                kept = action == CUT
                new_starts[count] = at
                count += kept
            last = 1 + (stop > at)
            at = max(stop, _next(symbols, at, end))
            if kept:
                new_ends[count - 1] = at
    return count


@inlined
def _match(program: _Program, memory: _Memory, start: int, end: int, at: int) -> int:
    """Where the first match from `at` ends, or -1.

    A stack entry is a node, the place where it was met, and what undoing it must restore: a
    register's value, or the entry of the enclosing lookaround or atomic group.
    """
    nodes, node, members = program
    data, symbols, stack, registers = memory
    top, enclosing, steps = 0, -1, registers[_STEPS]
    while node >= 0 or (enclosing >= 0 if node == MATCH else top > 0):
        steps -= 1
        if steps < 0 or top + 3 > len(stack):
            registers[_STEPS] = -1
            return -1
        if node < 0:
            matched = node == MATCH
            top = enclosing if matched else top - 3
            row, place, saved = nodes[_U(stack[top])], stack[top + 1], stack[top + 2]
            node = FAIL
            if row[0] == CHOICE:
                node, at = row[2], place
            elif row[0] == SAVE:
                registers[row[2]] = saved
            else:
                enclosing = saved
                if matched == row[3]:
                    node = row[1]
                    at = place if row[0] == AHEAD else at
            continue
        row = nodes[_U(node)]
        kind, operand = row[0], row[2]
        if kind == CHAR:
            taken = at < end and members[symbols[_U(at)], _U(operand)]
            node = row[1] if taken else FAIL
            at = _next(symbols, at, end)
        elif kind == BEHIND:
            found = at > start and members[symbols[_back(symbols, start, at, 1)], operand]
            node = row[1] if found == row[3] else FAIL
        elif kind == BACK:
            at = _back(symbols, start, at, operand)
            node = row[1] if at >= 0 else FAIL
        elif kind == REFERENCE:
            first, last = registers[operand], registers[operand + 1]
            steps -= abs(last - first) // 16
            at = _again(data, first, last, at, end)
            node = row[1] if at >= 0 else FAIL
        else:
            stack[_U(top)], stack[_U(top + 1)] = node, at
            node = row[1]
            if kind == SAVE:
                stack[top + 2], registers[operand] = registers[operand], at
            elif kind != CHOICE:
                stack[top + 2], enclosing, node = enclosing, top, operand
            top += 3
    if node == MATCH:
        registers[1:] = -1
    registers[_STEPS] = steps
    return at if node == MATCH else -1


@inlined
def _next(symbols: Symbols, at: int, end: int) -> int:
    at += 1
    while at < end and symbols[_U(at)] == _CONTINUATION:
        at += 1
    return at


@inlined
def _back(symbols: Symbols, start: int, at: int, chars: int) -> int:
    while chars and at > start:
        at -= 1
        chars -= symbols[_U(at)] != _CONTINUATION
    return -1 if chars else at


@inlined
def _again(data: Bytes, first: int, last: int, at: int, end: int) -> int:
    """Where a repeat of `data[first:last]` from `at` ends, or -1."""
    if last < 0 or at + last - first > end:
        return -1
    for done in range(last - first):
        if data[_U(first + done)] != data[_U(at + done)]:
            return -1
    return at + last - first
