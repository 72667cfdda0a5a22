"""A remote file that can be read like a local one. Only what is asked for is fetched, and once."""

from __future__ import annotations

import io
import os
import tempfile
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tokstudio.hub.errors import Busy
from tokstudio.hub.fetched import Kept, Span, fetched_folder, is_kept
from tokstudio.hub.stores import Remote
from tokstudio.hub.waiting import AT_LENGTH, awaited, begin, patiently
from tokstudio.progress import SILENT, Progress

#: The most bytes in one request, and how many requests are under way at once.
PIECE_BYTES = 8 << 20
_AT_ONCE = 4
#: A line that breaks is asked for less at a time, down to this.
_LEAST_PIECE = 16 << 10


def kept_of(remote: Remote) -> Kept | None:
    """None if what is fetched of this file is not kept."""
    keeps = remote.keeps and remote.version and is_kept()
    return Kept(fetched_folder() / remote.version) if keeps else None


class RemoteFile(io.RawIOBase):
    """`read` gives all that is asked for, up to the end. It waits out a busy server."""

    def __init__(self, remote: Remote, progress: Progress = SILENT) -> None:
        self._remote, self._progress = remote, progress
        self._position, self._piece, self._has_fetched = 0, PIECE_BYTES, False
        #: The fewest bytes to fetch at a place that was not expected.
        self.least = 0
        self._expected: list[Span] = []
        self._ahead: dict[Span, Future[bytes]] = {}
        #: The last pieces, each with its start. Columns are read by turns, so one would not do.
        self._recent: deque[tuple[int, bytes]] = deque(maxlen=2 * _AT_ONCE)
        self._stack = ExitStack()
        self._copy: IO[bytes] | None = None
        self._stream: IO[bytes] | None = None
        self._kept = kept_of(remote)
        if remote.copy and Path(remote.copy).is_file():
            self._copy = self._stack.enter_context(Path(remote.copy).open("rb"))  # noqa: SIM115
        elif not (self._kept or remote.has_ranges):
            # Without ranges, each step back would fetch the file again.
            folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="tokstudio-"))
            self._kept = Kept(Path(folder, "file"))

    def expect(self, spans: Iterable[Span]) -> None:
        """Say what will be read, so that it is fetched ahead and in large pieces."""
        self._expected = []
        for start, end in sorted(spans):
            if self._expected and start <= self._expected[-1][1]:
                start, end = self._expected[-1][0], max(end, self._expected.pop()[1])
            self._expected.append((start, min(end, self._remote.size)))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._remote.size)[whence]
        if position < 0:
            raise OSError("That is before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        end = self._remote.size if size < 0 else min(self._remote.size, self._position + size)
        parts = []
        while self._position < end:
            if part := self._at_hand(self._position, end - self._position):
                parts.append(part)
                self._position += len(part)
            else:
                self._get(self._position, end)
        return b"".join(parts)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def has_changed(self) -> bool:
        """Whether the pieces may have come from two versions of the file. Then none is kept."""
        has_changed = self._has_fetched and self._remote.has_changed(self._progress)
        if has_changed and self._kept:
            self._kept.discard()
            self._kept = None
        return has_changed

    def close(self) -> None:
        for (start, _), outcome in self._ahead.items():
            if self._kept and outcome.done() and not outcome.exception():
                self._kept.add(start, outcome.result())
        self._ahead.clear()
        self._recent.clear()
        self._drop_stream()
        self._stack.close()
        super().close()

    def _at_hand(self, position: int, size: int) -> bytes:
        if self._copy:
            self._copy.seek(position)
            return self._copy.read(size)
        for start, data in self._recent:
            if start <= position < start + len(data):
                return data[position - start : position - start + size]
        return self._kept.read(position, size) if self._kept else b""

    def _get(self, start: int, end: int) -> None:
        """Fetch a piece that holds the byte at `start`, or that leads up to it."""
        end = min(max(end, start + self.least), self._remote.size)
        get = self._ranged if self._remote.has_ranges else self._streamed
        piece = patiently(partial(get, start, end), self._progress, AT_LENGTH)
        self._has_fetched = True
        self._recent.append(piece)
        if self._kept:
            self._kept.add(*piece)

    def _ranged(self, start: int, end: int) -> tuple[int, bytes]:
        span = next((each for each in self._ahead if each[0] <= start < each[1]), None)
        for each in islice(self._pieces(*(span or (start, end))), _AT_ONCE):
            is_free = not any(each[0] < last and first < each[1] for first, last in self._ahead)
            if span is None:
                # It must not run into a piece that is on its way.
                starts = (first for first, _ in self._ahead if first > start)
                each = span = start, min([each[1], *starts])
            elif not is_free or len(self._ahead) >= 2 * _AT_ONCE:
                continue
            self._ahead[each] = begin(partial(self._remote.fetch, *each))
        assert span
        try:
            return span[0], awaited(self._ahead.pop(span), self._progress)
        except Busy as busy:
            if busy.is_broken:
                self._piece = max(_LEAST_PIECE, (span[1] - span[0]) // 4)
            # The others were asked for at the same bad moment.
            self._ahead = {
                each: outcome
                for each, outcome in self._ahead.items()
                if outcome.done() and not outcome.exception()
            }
            raise

    def _pieces(self, start: int, end: int) -> Iterator[Span]:
        """What is missing of these bytes, and of the expected ones if these are among them."""
        index = bisect_right(self._expected, start, key=lambda span: span[0]) - 1
        spans = [(start, end)]
        if index >= 0 and start < self._expected[index][1]:
            spans = [(start, self._expected[index][1]), *self._expected[index + 1 :][:_AT_ONCE]]
        for start, end in spans:
            while start < end:
                first, last = self._kept.gap(start, end) if self._kept else (start, end)
                start = min(last, first + self._piece)
                if first < start:
                    yield first, start

    def _streamed(self, start: int, end: int) -> tuple[int, bytes]:
        def next_piece() -> tuple[int, bytes]:
            with self._remote.explained():
                if self._stream is None or self._stream.tell() > start:
                    self._drop_stream()
                    self._stream = self._remote.stream()
                at, parts = self._stream.tell(), []
                last = min(max(end, at + _LEAST_PIECE), at + PIECE_BYTES, self._remote.size)
                while (done := self._stream.tell()) < last:
                    parts.append(self._stream.read(last - done))
                    if not parts[-1]:
                        raise self._remote.changed_error()
                return at, b"".join(parts)

        try:
            # Passing over what is here already is part of one try, or the tries would never end.
            while True:
                at, data = awaited(begin(next_piece), self._progress)
                if at + len(data) > start:
                    return at, data
                if self._kept:
                    self._kept.add(at, data)
        except Busy:
            self._drop_stream()
            raise

    def _drop_stream(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None
