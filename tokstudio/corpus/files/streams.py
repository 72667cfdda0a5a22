"""Open files that are hashed, measured and watched for changes while they are read."""

from __future__ import annotations

import codecs
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import xxhash

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import File, unreadable
from tokstudio.corpus.sources import readable_path
from tokstudio.display import byte_size
from tokstudio.filetypes import ALONE, Neighbours

BLOCK_BYTES = 1 << 21
_NEAR_BYTES = 1 << 15
#: What may come before the first character, in UTF-8 or UTF-16.
_PADDING = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"


class Tracked(io.RawIOBase):
    """A file that hashes what is read from it in order, and tells `on_read` how much that is."""

    def __init__(self, file: File, on_read: Callable[[int], None]) -> None:
        self.file = file
        self.label = readable_path(file.path)
        #: How many of the file's bytes have been read.
        self.consumed = 0
        #: True if a glimpse jumped over parts of the file.
        self.skimmed = False
        self._unpacked = [0] * (limits.CONTAINER_DEPTH + 1)
        self._on_read = on_read
        self._hasher = xxhash.xxh3_128()
        self._hashed = self._position = 0
        self._raw = io.FileIO(file.path) if file.content is None else io.BytesIO(file.content)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = self._raw.seek(offset, whence)
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = self._next(size)
        self.advance(len(data))
        return data

    def read_block(self, size: int) -> bytes:
        """About `size` bytes. Ending on a line end, if one is near, saves copying them later."""
        if self._position + size < self.file.size:
            self._raw.seek(self._position + size)
            size += self._raw.read(min(size, _NEAR_BYTES)).find(b"\n") + 1
            self._raw.seek(self._position)
        return self.read(size)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def rewind(self) -> None:
        """Start again, for a library that wants the bytes that told the format."""
        self.seek(0)
        self.advance(-self.consumed)

    def advance(self, size: int) -> None:
        """Count bytes as read. A library that reads the file by its path is accounted for so."""
        size = min(size, self.file.size - self.consumed)
        self.consumed += size
        self._on_read(size)

    def unpacked(self, size: int, depth: int) -> None:
        """Count bytes that came out of a decompressor, and refuse a decompression bomb."""
        self._unpacked[depth] += size
        self._on_read(0)
        if self._unpacked[depth] > limits.unpacked_bytes(self.consumed):
            raise CorpusError(
                f"{self.label} unpacks to more than {byte_size(limits.EXPANSION_FLOOR)} and more"
                f" than {limits.EXPANSION_RATIO} times its size, which real text does not.",
                "If you trust it, unpack it yourself and add the result.",
            )

    def digest(self) -> bytes:
        """The hash of the whole file. What has not been read in order is read now."""
        if self._hashed < self.file.size:
            self.seek(self._hashed)
            while self._next(BLOCK_BYTES):
                self._on_read(0)
        self.advance(self.file.size)
        return self._hasher.digest()

    def changed(self) -> bool:
        if self.file.content is not None:
            return False
        status = os.stat(self.file.path)  # noqa: PTH116 (pathlib is slow for 100,000 files)
        return (status.st_size, status.st_mtime_ns) != (self.file.size, self.file.modified)

    def close(self) -> None:
        if hasattr(self, "_raw"):
            self._raw.close()
        super().close()

    def _next(self, size: int) -> bytes:
        # A file that grows is read to its listed size only, and then reported as changed.
        left = max(0, self.file.size - self._position)
        data = self._raw.read(left if size < 0 else min(size, left)) if left else b""
        if self._position <= self._hashed < self._position + len(data):
            self._hasher.update(memoryview(data)[self._hashed - self._position :])
            self._hashed = self._position + len(data)
        self._position += len(data)
        return data


@contextmanager
def opened(file: File, on_read: Callable[[int], None]) -> Iterator[Tracked]:
    """Open a listed file, and raise an error at the end if it is no longer what was listed."""
    try:
        with Tracked(file, on_read) as tracked:
            try:
                yield tracked
            except CorpusError:
                if not tracked.changed():
                    raise
            if tracked.changed():
                raise _unstable(file, "changed")
    except FileNotFoundError as error:
        raise _unstable(file, "was moved or deleted") from error
    except OSError as error:
        raise unreadable(file.path, error) from error


def _unstable(file: File, event: str) -> CorpusError:
    return CorpusError(
        f"{readable_path(file.path)} {event} while the corpus was being read.",
        "Wait until nothing else is using it, or work on a copy, and start again.",
    )


@dataclass(frozen=True, slots=True)
class Entry:
    """Bytes to be read: a file, a member of an archive, or what a compressed file unpacks to."""

    #: The name whose extension tells the format, in lower case.
    name: str
    #: What messages call it.
    label: str
    #: The first block, which has been taken from `read` already.
    head: bytes
    read: Callable[[int], bytes]
    origin: Tracked
    #: The bytes that its folder or archive lists for it.
    size: int
    neighbours: Neighbours = ALONE
    #: The path inside the source's folder or archive, and how many containers hold the entry.
    inside: str = ""
    depth: int = 0

    @property
    def is_file(self) -> bool:
        return not self.depth

    @property
    def first_byte(self) -> bytes:
        return self.head.lstrip(_PADDING)[:1]

    def blocks(self) -> Iterator[bytes]:
        block = self.head
        while block:
            yield block
            block = self.read(BLOCK_BYTES)

    def stream(self) -> IO[bytes]:
        """All of the entry's bytes, to be read once and in order."""
        if self.is_file:
            self.origin.rewind()
            return cast(IO[bytes], self.origin)
        return io.BufferedReader(_BlockStream(self.blocks()))

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        """A path to the entry, for formats that are read out of order. It may be a passing copy."""
        if self.is_file:
            yield self.origin.file.path
            return
        with tempfile.TemporaryDirectory(prefix="tokstudio-") as folder:
            path = Path(folder, "member")
            with path.open("wb") as copy:
                copy.writelines(self.blocks())
            yield str(path)

    def advance_to(self, share: float) -> None:
        """Account for a library that has read this share of the entry by its path."""
        done = int(share * self.origin.file.size) if self.is_file else self.origin.consumed
        self.origin.advance(done - self.origin.consumed)


class _BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._block.readinto(buffer)):
            self._block = io.BytesIO(next(self._blocks, b""))
            size = self._block.readinto(buffer)
        return size
