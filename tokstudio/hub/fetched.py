"""The folder of what has been fetched: for each version of a file, a file for each range."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from bisect import bisect_right, insort
from contextlib import suppress
from pathlib import Path

from tokstudio.files import WriteError, app_folder

#: So much of the disk is always left free.
RESERVE = 500_000_000
SWITCH = "TOKSTUDIO_KEEP_FETCHED"
Span = tuple[int, int]


def fetched_folder() -> Path:
    return app_folder("cache") / "fetched"


def is_kept() -> bool:
    return os.environ.get(SWITCH) != "0"


def room() -> int:
    """How many more bytes could be kept."""
    folder = fetched_folder().absolute()
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return max(0, shutil.disk_usage(existing).free - RESERVE)


def fetched_size() -> int:
    return sum(Kept(folder).size for folder in fetched_folder().glob("*"))


def clear_fetched() -> int:
    """Remove it all, and return how many bytes that was."""
    size = fetched_size()
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(fetched_folder())
    except OSError as error:
        raise WriteError(fetched_folder(), error) from error
    return size


class Kept:
    """The ranges of one file that are on disk. Other processes may add to them or clear them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        found = []
        with suppress(OSError):
            for path in folder.iterdir():
                named = re.fullmatch(r"(\d+)-(\d+)", path.name)
                # After a power cut, a file may be shorter than its name says.
                if named and path.stat().st_size == int(named[2]) - int(named[1]):
                    found.append((int(named[1]), int(named[2])))
        #: In order, and none inside another.
        self._spans: list[Span] = []
        for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
            if not self._spans or end > self._spans[-1][1]:
                self._spans.append((start, end))

    @property
    def size(self) -> int:
        ends = [0, *(end for _, end in self._spans)]
        return sum(
            end - max(start, at) for (start, end), at in zip(self._spans, ends, strict=False)
        )

    def gap(self, start: int, end: int) -> Span:
        """The first run of these bytes that is missing. It is empty if none is."""
        while start < end and (span := self._holding(start)):
            start = span[1]
        after = bisect_right(self._spans, start, key=lambda span: span[0])
        return min(start, end), min([end, *(span[0] for span in self._spans[after : after + 1])])

    def read(self, start: int, size: int) -> bytes:
        """Up to `size` bytes, or none if the first is not here."""
        if not (span := self._holding(start)):
            return b""
        with suppress(OSError), self._path(span).open("rb") as file:
            file.seek(start - span[0])
            if data := file.read(size):
                return data
        self._spans.remove(span)
        return b""

    def add(self, start: int, data: bytes) -> None:
        """A full or read-only disk must not cost the user the job."""
        span, passing = (start, start + len(data)), self._folder / f"{uuid.uuid4().hex}.partial"
        if self._holding(start):
            return
        try:
            if len(data) < room():
                # This is the corpus itself, which other users of the machine should not see.
                self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._folder.mkdir(0o700, exist_ok=True)
                passing.write_bytes(data)
                passing.replace(self._path(span))
                insort(self._spans, span)
        except OSError:
            with suppress(OSError):
                passing.unlink()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _holding(self, position: int) -> Span | None:
        index = bisect_right(self._spans, position, key=lambda span: span[0]) - 1
        return self._spans[index] if index >= 0 and position < self._spans[index][1] else None

    def _path(self, span: Span) -> Path:
        return self._folder / f"{span[0]}-{span[1]}"
