"""The compiled forms of the scans in `scans`, which look at 64 bytes at a time."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from tokstudio.jit import at_least_bits, count_ones, equal_bits, kernel, trailing_zeros


@kernel
def find_line_ends(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The position after each line feed."""
    whole = len(data) - len(data) % 64
    most = 64
    for start in range(0, whole, 64):
        most += count_ones(equal_bits(data, start, 10))
    ends = np.empty(most, np.int64)
    count = 0
    for start in range(0, whole, 64):
        bits = equal_bits(data, start, 10)
        place, count = count, count + count_ones(bits)
        # Writing four at a time, wanted or not, spares a mispredicted branch for each line.
        while True:
            for slot in range(4):
                ends[np.uint64(place + slot)] = start + 1 + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
            place += 4
            if place >= count:
                break
    for position in range(whole, len(data)):
        if data[position] == 10:
            ends[count] = position + 1
            count += 1
    return ends[:count]


@kernel
def count_valid_lines(data: NDArray[np.uint8]) -> int:
    """How many line feeds there are, or -1 if the bytes are not valid UTF-8."""
    whole = max(0, len(data) - 1) // 64 * 64
    # Zeros after the end show up a character that is cut short.
    tail = np.zeros(129, np.uint8)
    for position in range(whole, len(data)):
        tail[position - whole] = data[position]
    lines, faults, owed = _check(data, whole, np.uint64(0))
    more, late_faults, _ = _check(tail, 128, owed)
    return -1 if faults | late_faults else lines + more


@kernel
def _check(data: NDArray[np.uint8], end: int, owed: np.uint64) -> tuple[int, np.uint64, np.uint64]:
    """Line feeds and faults before `end`. `owed` has a bit for each continuation byte now due."""
    lines, faults = 0, np.uint64(0)
    for start in range(0, end, 64):
        lines += count_ones(equal_bits(data, start, 10))
        high = at_least_bits(data, start, 0x80)
        if not high | owed:
            continue
        two = at_least_bits(data, start, 0xC0)
        three = at_least_bits(data, start, 0xE0)
        four = at_least_bits(data, start, 0xF0)
        due = owed | two << np.uint64(1) | three << np.uint64(2) | four << np.uint64(3)
        owed = two >> np.uint64(63) | three >> np.uint64(62) | four >> np.uint64(61)
        faults |= due ^ (high & ~two)
        # The rest are over-long forms, surrogates and values past U+10FFFF.
        faults |= two & ~at_least_bits(data, start, 0xC2) | at_least_bits(data, start, 0xF5)
        next_a0 = at_least_bits(data, start + 1, 0xA0)
        next_90 = at_least_bits(data, start + 1, 0x90)
        faults |= equal_bits(data, start, 0xE0) & ~next_a0 | equal_bits(data, start, 0xED) & next_a0
        faults |= equal_bits(data, start, 0xF0) & ~next_90 | equal_bits(data, start, 0xF4) & next_90
    return lines, faults, owed


def warm_up() -> None:
    data = np.frombuffer(b"a\n", np.uint8)
    find_line_ends(data)
    count_valid_lines(data)
