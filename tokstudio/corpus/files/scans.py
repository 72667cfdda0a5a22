"""The two scans that all text goes through. Large files get compiled forms of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.segments import Bytes, Ints
from tokstudio.corpus.sources import Visit

NEWLINE = ord("\n")
#: A job on a smaller file does not wait for Numba to load.
COMPILED_BYTES = 4_000_000


class Scans(NamedTuple):
    line_ends: Callable[[Bytes], Ints]
    count_valid_lines: Callable[[Bytes], int]


def scans_for(entry: Entry, visit: Visit) -> Scans:
    if visit.glimpse or entry.origin.file.size < COMPILED_BYTES:
        return Scans(line_ends, count_valid_lines)
    from tokstudio.corpus.files import scan_kernels

    return Scans(scan_kernels.find_line_ends, scan_kernels.count_valid_lines)


def line_ends(data: Bytes) -> Ints:
    """The position after each line feed."""
    return np.flatnonzero(data == NEWLINE) + 1


def count_valid_lines(data: Bytes) -> int:
    """How many line feeds there are, or -1 if the bytes are not valid UTF-8."""
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError:
        return -1
    return int(np.count_nonzero(data == NEWLINE))
