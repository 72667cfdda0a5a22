"""Counts short pieces in a table that fits the processor's cache, in front of the full table."""

from __future__ import annotations

import numpy as np

from tokstudio.engine.arrays import Bytes, Ints, Words
from tokstudio.engine.split.text import Buffers
from tokstudio.engine.table import Pieces, first_words, mix
from tokstudio.jit import inlined, lean_kernel, prefetch

#: The arguments of `PieceTable.add`.
Tally = tuple[Bytes, Ints, Ints, Ints]

_SLOT_BITS = 16
_U = np.uint64
#: A row holds up to 15 bytes and their length in two words, and then a count.
_LONGEST = 15
_ROW = 3
#: The slots of this many pieces are fetched together, before the first is looked at.
_GROUP = 128


class RecentPieces:
    """Each piece has one slot, and pushes out whatever else it finds there. For one thread."""

    def __init__(self) -> None:
        self._slots = np.zeros(_ROW << _SLOT_BITS, np.uint64)
        self._keys = np.empty(_ROW * _GROUP, np.uint64)
        self._buffers = Buffers()

    def count(self, pieces: Pieces, weight: int) -> list[Tally]:
        """Returns what was pushed out and what is too long, valid until the next call."""
        room = len(pieces.starts) + 1
        rows = self._buffers.array("rows", _ROW * room, np.uint64)
        long = self._buffers.array("long", room, np.int64)
        data, starts, ends = pieces.data, pieces.starts, pieces.ends
        words, longs = _count(self._slots, self._keys, data, starts, ends, weight, rows, long)
        long = long[:longs]
        text = data[: ends[long].max(initial=0) + 16]
        return [_tally(rows[:words]), (text, starts[long], ends[long], np.full(1, weight))]

    def remaining(self) -> Tally:
        rows = self._slots.reshape(-1, _ROW)
        return _tally(rows[rows[:, 1] != 0].ravel())


def _tally(rows: Words) -> Tally:
    data, starts = rows.view(np.uint8), np.arange(0, rows.nbytes, 8 * _ROW)
    return data, starts, starts + data[_LONGEST :: 8 * _ROW], rows[2::_ROW].astype(np.int64)


@lean_kernel
def _count(
    slots: Words,
    keys: Words,
    data: Bytes,
    starts: Ints,
    ends: Ints,
    weight: int,
    rows: Words,
    long: Ints,
) -> tuple[int, int]:
    """Returns the words written to `rows` and the pieces listed in `long`."""
    words = longs = 0
    for group in range(0, len(starts), _GROUP):
        keyed = _U(0)
        for piece in range(_U(group), _U(min(group + _GROUP, len(starts)))):
            length = ends[piece] - starts[piece]
            if length > _LONGEST:
                long[_U(longs)] = piece
                longs += 1
                continue
            first, second = first_words(data, starts[piece], length)
            second |= _U(length) << _U(56)
            slot = (mix(first, second) >> _U(64 - _SLOT_BITS)) * _U(_ROW)
            prefetch(slots, slot + _U(1))
            _put(keys, keyed, first, second, slot)
            keyed += _U(_ROW)
        for key in range(keyed // _U(_ROW)):
            first, second, slot = _get(keys, _U(key) * _U(_ROW))
            old_first, old_second, count = _get(slots, slot)
            if (old_first ^ first) | (old_second ^ second):
                _put(rows, _U(words), old_first, old_second, count)
                words += _ROW * (old_second != 0)
                _put(slots, slot, first, second, _U(weight))
            else:
                slots[slot + _U(2)] = count + _U(weight)
    return words, longs


@inlined
def _get(rows: Words, at: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    return rows[at], rows[at + _U(1)], rows[at + _U(2)]


@inlined
def _put(rows: Words, at: np.uint64, first: np.uint64, second: np.uint64, third: np.uint64) -> None:
    rows[at], rows[at + _U(1)], rows[at + _U(2)] = first, second, third
