"""A table of distinct pieces, with a number and a count for each."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from tokstudio.engine.arrays import Bytes, Ints, Words
from tokstudio.jit import inlined, lean_kernel, load_word, prefetch, store_word

_U = np.uint64
# An entry is a count, then a number above a length, then the bytes in two or more words.
_HEADER = 2
_LOW_HALF = _U(0xFFFFFFFF)
# A slot is 0, or some bits of the hash above the place of an entry.
_PLACE = _U((1 << 40) - 1)
# Pieces are looked up a group at a time, so that the group's cache misses overlap.
_GROUP = 64
_AMPLE_WORDS = 1 << 25
#: Row `n` keeps the first `n` bytes of two words.
_MASKS = np.frombuffer(b"".join((b"\xff" * n).ljust(16, b"\0") for n in range(17)), np.uint64)


class Pieces(Protocol):
    """Piece `i` is `data[starts[i] : ends[i]]`."""

    @property
    def data(self) -> Bytes: ...
    @property
    def starts(self) -> Ints: ...
    @property
    def ends(self) -> Ints: ...


class PieceTable:
    """Numbers distinct pieces 0, 1, 2... in the order they are first seen. For one thread."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << 12, np.uint64)
        self._entries = np.empty(1 << 14, np.uint64)
        #: The pieces, the words in use (place 0 would look like an empty slot), and the bytes.
        self._totals = np.array([0, 1, 0], np.int64)
        self._hashes = np.empty(_GROUP, np.uint64)
        #: The number and place of a recent entry, to list the newest without walking past all.
        self._bookmark = (0, 1)

    def __len__(self) -> int:
        return int(self._totals[0])

    @property
    def piece_bytes(self) -> int:
        """The total length of the distinct pieces."""
        return int(self._totals[2])

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + 8 * int(self._totals[1])

    def number(self, pieces: Pieces) -> Ints:
        """Each piece's number. Added tokens have no bytes, so they share the empty piece's."""
        self._bookmark = (len(self), int(self._totals[1]))
        return self.add(pieces.data, pieces.starts, pieces.ends, np.ones(1, np.int64))

    def add(self, data: Bytes, starts: Ints, ends: Ints, counts: Ints) -> Ints:
        """Add a count for each piece, or one count for all, and return the pieces' numbers."""
        # Kernels read two words from a piece's start, and whole words up to its end.
        read = max(starts.max(initial=0) + 16, ends.max(initial=0) + 8)
        if len(data) < read or not data.flags.writeable:
            data = np.concatenate([data, np.zeros(16, np.uint8)])
        numbers = np.empty(len(starts), np.int64)
        done = 0
        while True:
            table = (self._slots, self._entries, self._totals, self._hashes)
            done = _add(table, data, starts, ends, counts, numbers, done)
            if done == len(starts):
                return numbers
            self._grow(int(ends[done] - starts[done]))

    def pieces(self, first: int = 0) -> tuple[Bytes, Ints]:
        """The bytes and offsets of the pieces numbered `first` and up."""
        return self.contents(first)[:2]

    def contents(self, first: int = 0) -> tuple[Bytes, Ints, Ints]:
        """The same as `pieces`, with the counts."""
        number, place = self._bookmark if first >= self._bookmark[0] else (0, 1)
        data = np.empty(min(self.piece_bytes, 8 * (int(self._totals[1]) - place)) + 8, np.uint8)
        offsets = np.zeros(len(self) - first + 1, np.int64)
        counts = np.empty(len(self) - first, np.int64)
        _list(self._entries, place, first - number, data, offsets, counts)
        return data[: offsets[-1]], offsets, counts

    def _grow(self, length: int) -> None:
        used = int(self._totals[1])
        if (needed := used + _HEADER + 2 + length // 8) >= len(self._entries):
            # Room that is not written to costs no memory, but every copy does.
            room = needed + min(7 * needed, max(needed // 2, _AMPLE_WORDS))
            old, self._entries = self._entries, np.empty(room, np.uint64)
            self._entries[:used] = old[:used]
        if 3 * len(self) >= 2 * len(self._slots):
            self._slots = np.zeros(len(self._slots) * (2 if len(self) >> 20 else 4), np.uint64)
            _index(self._slots, self._entries, self._entries.view(np.uint8), used, self._hashes)


@inlined
def first_words(data: Bytes, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """Up to 16 bytes as two words, filled up with zeros."""
    row = _U(2 * min(length, 16))
    return load_word(data, start) & _MASKS[row], load_word(data, start + 8) & _MASKS[row + _U(1)]


@inlined
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """A hash of two words, whose high bits are the good ones."""
    mixed = first * _U(0x9E3779B97F4A7C15)
    hashed: np.uint64 = (mixed ^ (mixed >> _U(32)) ^ second) * _U(0xD6E8FEB86659FD93)
    return hashed


@inlined
def _word(data: Bytes, start: int, length: int, index: int) -> np.uint64:
    mask = _MASKS[_U(2 * min(length - 8 * index, 8))]
    word: np.uint64 = load_word(data, start + 8 * index) & mask
    return word


@inlined
def _size(length: int) -> int:
    """The words that hold a piece's bytes."""
    return max(2, (length + 7) >> 3)


@inlined
def _length(entries: Words, place: int) -> int:
    return int(np.int64(entries[_U(place + 1)] & _LOW_HALF))


@inlined
def _place(slot: np.uint64) -> int:
    return int(np.int64(slot & _PLACE))


@inlined
def _hash(data: Bytes, start: int, length: int) -> np.uint64:
    first, second = first_words(data, start, length)
    hashed = mix(first + _U(length), second)
    for index in range(2, _size(length)):
        hashed = mix(hashed, _word(data, start, length, index))
    hashed = mix(hashed, _U(0))
    return hashed ^ (hashed >> _U(32))


@inlined
def _holds(entries: Words, place: int, data: Bytes, start: int, length: int) -> bool:
    first, second = first_words(data, start, length)
    differs = (entries[_U(place + 1)] & _LOW_HALF) ^ _U(length)
    if differs | (entries[_U(place + 2)] ^ first) | (entries[_U(place + 3)] ^ second):
        return False
    for index in range(2, _size(length)):
        differs |= entries[_U(place + _HEADER + index)] ^ _word(data, start, length, index)
    return not differs


@lean_kernel
def _add(
    table: tuple[Words, Words, Ints, Words],
    data: Bytes,
    starts: Ints,
    ends: Ints,
    counts: Ints,
    numbers: Ints,
    done: int,
) -> int:
    """Goes on from piece `done`, and returns the first piece for which there is no room."""
    slots, entries, totals, hashes = table
    mask, stride = _U(len(slots) - 1), len(counts) > 1
    for group in range(done, len(starts), _GROUP):
        members = min(_GROUP, len(starts) - group)
        for member in range(members):
            start = starts[_U(group + member)]
            hashes[member] = _hash(data, start, ends[_U(group + member)] - start)
            prefetch(slots, hashes[member] & mask)
        for member in range(members):
            place = slots[hashes[member] & mask] & _PLACE
            prefetch(entries, place)
            prefetch(entries, place + _U(3))
        for member in range(members):
            piece = _U(group + member)
            start, length = starts[piece], ends[piece] - starts[piece]
            slot, tag = hashes[member] & mask, hashes[member] & ~_PLACE
            place = _place(slots[slot])
            while place and not (
                slots[slot] & ~_PLACE == tag and _holds(entries, place, data, start, length)
            ):
                slot = (slot + _U(1)) & mask
                place = _place(slots[slot])
            if not place:
                place = totals[1]
                crowded = 3 * totals[0] >= 2 * len(slots)
                if crowded or place + _HEADER + _size(length) > len(entries):
                    return group + member
                slots[slot] = tag | _U(place)
                _append(entries, totals, data, start, length)
            entries[_U(place)] += _U(counts[piece * _U(stride)])
            numbers[piece] = entries[_U(place + 1)] >> _U(32)
    return len(starts)


@inlined
def _append(entries: Words, totals: Ints, data: Bytes, start: int, length: int) -> None:
    place = totals[1]
    entries[place], entries[place + 1] = 0, totals[0] << 32 | length
    entries[place + 2], entries[place + 3] = first_words(data, start, length)
    for index in range(2, _size(length)):
        entries[place + _HEADER + index] = _word(data, start, length, index)
    totals[0] += 1
    totals[1] += _HEADER + _size(length)
    totals[2] += length


@lean_kernel
def _index(slots: Words, entries: Words, entry_bytes: Bytes, used: int, hashes: Words) -> None:
    """Gives every entry a slot."""
    mask, place = _U(len(slots) - 1), 1
    while place < used:
        ahead, members = place, 0
        while ahead < used and members < _GROUP:
            length = _length(entries, ahead)
            hashes[members] = _hash(entry_bytes, 8 * (ahead + _HEADER), length)
            prefetch(slots, hashes[members] & mask)
            ahead, members = ahead + _HEADER + _size(length), members + 1
        for member in range(members):
            slot = hashes[member] & mask
            while slots[slot]:
                slot = (slot + _U(1)) & mask
            slots[slot] = hashes[member] & ~_PLACE | _U(place)
            place += _HEADER + _size(_length(entries, place))


@lean_kernel
def _list(
    entries: Words, place: int, skipped: int, data: Bytes, offsets: Ints, counts: Ints
) -> None:
    for piece in range(-skipped, len(counts)):
        length = _length(entries, place)
        if piece >= 0:
            for done in range(0, length, 8):
                store_word(data, offsets[piece] + done, entries[place + _HEADER + done // 8])
            offsets[piece + 1], counts[piece] = offsets[piece] + length, entries[place]
        place += _HEADER + _size(length)
