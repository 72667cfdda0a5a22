"""Leaves out each line that has come before, by a table of the lines' 64-bit hashes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.files.scan_kernels import find_line_ends
from tokstudio.corpus.ledger import Ledger
from tokstudio.corpus.segments import SEGMENT_BYTES, Bytes, Ints
from tokstudio.jit import inlined, lean_kernel, load_word, prefetch, store_word

Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]

_U = np.uint64
#: In place of a hash: a line of white space, and a part of a line that a segment's end cuts.
_BLANK, _CUT = _U(0), _U(1)
_FIRST_SLOTS = 1 << 12
#: A slot is fetched this many lines before it is needed.
_AHEAD = 16


class SeenLines:
    """For one pass over a corpus, which it must be shown in order.

    A blank line shares the fate of the line before it, or they would pile up where text was.
    """

    def __init__(self) -> None:
        self._slots: Hashes = np.zeros(_FIRST_SLOTS, np.uint64)
        #: How many lines the table holds, and whether the last line was kept.
        self._state = np.array([0, 1], np.int64)
        self._line_is_open = False

    def unseen(self, rows: Rows, ledger: Ledger) -> Rows:
        """The rows without repeated lines, and without the documents that had no others."""
        batch = rows.batch
        if batch.counts is not None or not len(batch.data):
            return rows
        data, sizes = batch.data.view(), np.diff(batch.offsets)
        data.flags.writeable = False  # So that kernels are compiled for one kind of array only.
        # A segment of this size may go on in the next batch.
        may_go_on = sizes >= SEGMENT_BYTES
        is_open = may_go_on & (data[batch.offsets[1:] - 1] != ord("\n"))
        was_open = rows.continues & np.append(self._line_is_open, is_open[:-1])
        self._line_is_open = bool(is_open[-1])

        breaks = find_line_ends(data)
        ends, firsts = np.empty(len(breaks) + len(batch), np.int64), np.zeros_like(batch.offsets)
        hashes = np.empty(len(ends), np.uint64)
        lines = _hash_lines(data, batch.offsets, breaks, ends, hashes, firsts)
        ends, hashes = ends[:lines], hashes[:lines]
        hashes[firsts[:-1][was_open]] = hashes[firsts[1:][is_open] - 1] = _CUT
        kept = self._first_times(hashes, ledger)
        if kept.all():
            return rows

        text, places = np.empty(len(data) + 8, np.uint8), np.zeros(lines + 1, np.int64)
        _copy_kept(data, batch.offsets[0], ends, kept, text, places)
        repeats = int(np.count_nonzero(hashes[~kept]))
        ledger.leave_repeats(repeats, int(sizes.sum() - places[-1]))
        rows = replace(rows, batch=replace(batch, data=text[: places[-1]], offsets=places[firsts]))
        emptied = (sizes > 0) & (np.diff(rows.batch.offsets) == 0)
        if (gone := emptied & rows.continues).any():
            rows = replace(rows, batch=rows.batch.select(~gone), continues=rows.continues[~gone])
        stays = ~emptied | may_go_on
        return rows if stays.all() else rows.select(stays[~gone][~rows.continues])

    def _first_times(self, hashes: Hashes, ledger: Ledger) -> Flags:
        kept, done = np.empty(len(hashes), np.bool_), 0
        while True:
            room = min(len(self._slots) * 3 // 4, limits.DISTINCT_LINES)
            done = _look_up(self._slots, room, self._state, hashes, kept, done)
            if done == len(hashes):
                return kept
            if room == limits.DISTINCT_LINES:
                self._slots.fill(0)
                self._state[0] = 0
                ledger.forget_lines()
            else:
                old, self._slots = self._slots, np.zeros(2 * len(self._slots), np.uint64)
                _move(old, self._slots)


@lean_kernel
def _hash_lines(
    data: Bytes, offsets: Ints, breaks: Ints, ends: Ints, hashes: Hashes, firsts: Ints
) -> int:
    """Note each line's end and hash, and each segment's first line. Returns the lines' number."""
    lines = following = 0
    for segment in range(len(offsets) - 1):
        start, stop = offsets[segment], offsets[segment + 1]
        while start < stop:
            while following < len(breaks) and breaks[following] <= start:
                following += 1
            end = min(breaks[following], stop) if following < len(breaks) else stop
            ends[lines], hashes[lines] = end, _hash(data, start, end - (data[end - 1] == 10))
            start, lines = end, lines + 1
        firsts[segment + 1] = lines
    return lines


@inlined
def _hash(data: Bytes, start: int, end: int) -> np.uint64:
    at = start
    while at < end and data[_U(at)] <= 32:
        at += 1
    if at == end:
        return _BLANK
    hashed, last = _U(end - start), _U(0)
    for at in range(start, end - 8, 8):
        hashed = _absorbed(hashed, load_word(data, at))
    if end - start >= 8:
        last = load_word(data, end - 8)
    else:
        for at in range(start, end):
            last = last << _U(8) | _U(data[_U(at)])
    return max(_absorbed(_absorbed(hashed, last), _U(end - start)), _CUT + _U(1))


@inlined
def _absorbed(hashed: np.uint64, word: np.uint64) -> np.uint64:
    word *= _U(0x9E3779B97F4A7C15)
    hashed = (hashed ^ (word ^ word >> _U(32)) * _U(0xC2B2AE3D27D4EB4F)) * _U(0xD6E8FEB86659FD93)
    return hashed ^ hashed >> _U(29)


@inlined
def _slot(slots: Hashes, hashed: np.uint64) -> np.uint64:
    """Where the hash is, or else where it belongs."""
    mask = _U(len(slots) - 1)
    slot = hashed & mask
    while slots[slot] and slots[slot] != hashed:
        slot = (slot + _U(1)) & mask
    return slot


@lean_kernel
def _look_up(slots: Hashes, room: int, state: Ints, hashes: Hashes, kept: Flags, done: int) -> int:
    """Goes on from line `done`, and returns the first line for which there is no room."""
    for line in range(done, len(hashes)):
        prefetch(slots, hashes[min(line + _AHEAD, len(hashes) - 1)] & _U(len(slots) - 1))
        hashed = hashes[line]
        if hashed == _CUT:
            state[1] = 1
        elif hashed != _BLANK:
            slot = _slot(slots, hashed)
            is_new = slots[slot] == 0
            if is_new and state[0] == room:
                return line
            slots[slot], state[0], state[1] = hashed, state[0] + is_new, is_new
        kept[line] = state[1]
    return len(hashes)


@lean_kernel
def _move(old: Hashes, slots: Hashes) -> None:
    for hashed in old:
        if hashed:
            slots[_slot(slots, hashed)] = hashed


@lean_kernel
def _copy_kept(data: Bytes, start: int, ends: Ints, kept: Flags, text: Bytes, places: Ints) -> None:
    """`places` gets where each line ends in `text`, which has a word to spare."""
    size = 0
    for line in range(len(ends)):
        end = ends[line]
        if kept[line]:
            if end + 8 <= len(data):
                for at in range(start, end, 8):
                    store_word(text, size + at - start, load_word(data, at))
            else:
                for at in range(start, end):
                    text[size + at - start] = data[at]
            size += end - start
        start, places[line + 1] = end, size


def warm_up() -> None:
    lines = Batch.of(f"{number // 2}\n" for number in range(2 * _FIRST_SLOTS))
    SeenLines().unseen(Rows.apart(lines), Ledger())
