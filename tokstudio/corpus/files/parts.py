"""Views of a stream that leave some of it out, always at the ends of lines."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import IO, Any


class Ranges(io.RawIOBase):
    """Some ranges of a file, read as if they were all of it."""

    def __init__(self, file: io.RawIOBase, ranges: Sequence[tuple[int, int]]) -> None:
        self._file, self._ranges, self._position = file, ranges, 0
        self._starts = list(accumulate((end - start for start, end in ranges), initial=0))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._starts[-1] if size < 0 else min(self._starts[-1], self._position + size)
        parts = []
        while self._position < end:
            index = bisect_right(self._starts, self._position) - 1
            self._file.seek(self._ranges[index][0] + self._position - self._starts[index])
            if not (part := self._file.read(min(end, self._starts[index + 1]) - self._position)):
                break
            parts.append(part)
            self._position += len(part)
        return b"".join(parts)

    def close(self) -> None:
        self._file.close()
        super().close()


class FirstLines(io.RawIOBase):
    """The lines of a stream that begin within so many bytes."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._left = stream, size
        self._is_line_open = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        if self._left > 0:
            data = self._stream.read(min(len(buffer), self._left))
        elif self._is_line_open:
            data = self._stream.readline(len(buffer))
        self._left -= len(data)
        self._is_line_open = bool(data) and not data.endswith(b"\n")
        buffer[: len(data)] = data
        return len(data)
