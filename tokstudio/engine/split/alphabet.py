"""A symbol for every character, found out when the character's page first turns up in a text."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Bytes, Flags
from tokstudio.engine.split.charsets import CharSet
from tokstudio.engine.split.text import PADDING, Buffers, CutText
from tokstudio.jit import at_least_bits, lean_kernel, load_word, trailing_zeros

Symbols = NDArray[np.uint16]

_CODE_POINTS = 0x110000
_PAGE = 32
_U = np.uint64


class Alphabet:
    """`describe` gives the symbols of some characters; 0 is not a symbol. It is never re-entered.

    Asking the library about all of Unicode would take longer than most jobs do.
    """

    def __init__(self, describe: Callable[[str], Sequence[int]], continuation: int) -> None:
        self._describe = describe
        self._of_code = np.zeros(_CODE_POINTS, np.uint16)
        self._of_byte = np.full(256, continuation, np.uint16)
        self._lock = threading.Lock()
        self._learn(list(range(0x80 // _PAGE)))
        self._of_byte[:0x80] = self._of_code[:0x80]

    def symbols(self, text: CutText, buffers: Buffers, spare: int = PADDING) -> Symbols:
        """For each byte its character's symbol, or `continuation` if it is not the first byte."""
        symbols = buffers.array("symbols", text.size + spare, np.uint16)
        missing = np.zeros(_CODE_POINTS // _PAGE, np.bool_)
        while not _look_up(text.data, text.size, self._of_byte, self._of_code, symbols, missing):
            self._learn(np.flatnonzero(missing).tolist())
        return symbols

    def _learn(self, pages: list[int]) -> None:
        with self._lock:
            codes = [
                code
                for page in pages
                if not self._of_code[page * _PAGE]
                for code in range(page * _PAGE, (page + 1) * _PAGE)
            ]
            if codes:
                self._of_code[codes] = self._describe("".join(map(chr, codes)))


def memberships(chars: str, sets: Sequence[CharSet]) -> list[int]:
    """For each character, one bit for each of the sets that it is in."""
    bits = dict.fromkeys(chars, 0)
    for index, members in enumerate(sets):
        for char in members(chars):
            bits[char] |= 1 << index
    return list(bits.values())


@lean_kernel
def _look_up(
    data: Bytes,
    size: int,
    of_byte: Symbols,
    of_code: Symbols,
    symbols: Symbols,
    missing: Flags,
) -> bool:
    """False if some characters have no symbol yet; their pages are then set in `missing`."""
    complete = True
    for base in range(0, size, 64):
        for step in range(64):
            symbols[_U(base + step)] = of_byte[data[_U(base + step)]]
        leads = at_least_bits(data, base, 0xC0)
        if size - base < 64:
            leads &= (_U(1) << _U(size - base)) - _U(1)
        while leads:
            at = _U(base) + trailing_zeros(leads)
            leads &= leads - _U(1)
            word = np.int64(load_word(data, at))
            lead = word & 0xFF
            extra = 1 + (lead >= 0xE0) + (lead >= 0xF0)
            tail = (word << 4 & 0x3F000) | (word >> 10 & 0xFC0) | (word >> 24 & 0x3F)
            code = _U(((lead & (0x3F >> extra)) << 18 | tail) >> (18 - 6 * extra))
            symbols[at] = symbol = of_code[code]
            if not symbol:
                missing[code // _U(_PAGE)] = True
                complete = False
    return complete
