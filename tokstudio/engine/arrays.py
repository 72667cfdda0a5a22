"""The types of arrays, runs of items in one array, and UTF-8.

Run `i` of an array with offsets is `items[offsets[i] : offsets[i + 1]]`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokstudio.jit import inlined, lean_kernel

Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]
#: For kernels that are compiled for several widths.
AnyInts = NDArray[Any]


def offsets_of(lengths: ArrayLike) -> Ints:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def runs_of(lists: Sequence[Sequence[int]]) -> tuple[Ids, Ints]:
    offsets = offsets_of([len(ids) for ids in lists])
    return np.fromiter(itertools.chain.from_iterable(lists), np.int32, offsets[-1]), offsets


def join_runs(parts: Sequence[tuple[Ids, Ints]]) -> tuple[Ids, Ints]:
    if len(parts) <= 1:
        return parts[0] if parts else runs_of([])
    lengths = np.concatenate([np.diff(offsets) for _, offsets in parts])
    return np.concatenate([ids for ids, _ in parts]), offsets_of(lengths)


def blocks(offsets: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of runs that hold at most `size` items each, or one run that is longer."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + size, "right")) - 1)
        yield first, last
        first = last


def gather(source: Ids, starts: Ints, sizes: Ints) -> Ids:
    """The runs `source[starts[i] : starts[i] + sizes[i]]`, one after another."""
    ids = np.empty(sizes.sum(), np.int32)
    _copy_runs(source, starts, sizes, ids)
    return ids


@lean_kernel
def _copy_runs(source: Ids, starts: Ints, sizes: Ints, ids: Ids) -> None:
    count = np.uint64(0)
    for run in range(len(starts)):
        start, size = np.uint64(starts[run]), np.uint64(sizes[run])
        for index in range(size):
            ids[count + index] = source[start + index]
        count += size


def utf8(text: str | None) -> Bytes:
    return np.frombuffer(bytearray(text or "", "utf-8"), np.uint8)


@inlined
def char_end(text: Bytes, start: int) -> int:
    lead = text[start]
    return start + 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)  # type: ignore[no-any-return]


@inlined
def code_point_at(data: Bytes, at: int) -> tuple[Any, Any]:
    """The character that starts at `data[at]`, and its length in bytes. The text must be valid."""
    code = np.int64(data[np.uint64(at)])
    size: Any = 1
    if code >= 0x80:
        size = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> size
        for following in range(at + 1, at + size):
            code = code << 6 | data[np.uint64(following)] & 0x3F
    return code, size
