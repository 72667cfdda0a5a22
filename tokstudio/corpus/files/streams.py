"""Open files that are hashed, measured and watched for changes while they are read."""

from __future__ import annotations

import codecs
import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import xxhash

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import File, unreadable
from tokstudio.corpus.files.parts import Ranges
from tokstudio.corpus.sources import readable_path
from tokstudio.display import byte_size
from tokstudio.filetypes import ALONE, Neighbours
from tokstudio.progress import SILENT, Progress

if TYPE_CHECKING:
    from tokstudio.hub.ranges import RemoteFile

BLOCK_BYTES = 1 << 21
_NEAR_BYTES = 1 << 15
#: For a quick look at a remote file.
_SMALL_BLOCK_BYTES = 1 << 18
_PARQUET = b"PAR1\x15"
#: What may come before the first character, in UTF-8 or UTF-16.
_PADDING = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"


class Tracked(io.RawIOBase):
    """A file that hashes what is read from it in order, and tells `on_read` how much that is."""

    def __init__(
        self, file: File, on_read: Callable[[int], None], progress: Progress = SILENT
    ) -> None:
        self.file = file
        self.label = readable_path(file.path) + " (the part that is read)" * bool(file.part_size)
        #: How many bytes there are to read, and the most that one block should hold.
        self.length = file.part_size if file.ranges else file.size
        self.block_limit = sys.maxsize
        #: The bytes that blocks are taken from, if only a span of them is wanted.
        self.span = file.span if file.span and not file.span.groups else None
        #: The whole of a remote file, for a format that finds its own way in it.
        self.fetcher: RemoteFile | None = None
        #: How many of the file's bytes have been read.
        self.consumed = 0
        #: True if a glimpse jumped over parts of the file.
        self.skimmed = False
        self._unpacked = [0] * (limits.CONTAINER_DEPTH + 1)
        self._on_read = on_read
        self._hasher = xxhash.xxh3_128()
        self._hashed = self._position = 0
        if file.remote:
            from tokstudio.hub.ranges import RemoteFile

            self.fetcher = RemoteFile(file.remote, progress)
        raw: Any = self.fetcher or (
            io.FileIO(file.path) if file.content is None else io.BytesIO(file.content)
        )
        self._raw: IO[bytes] = cast(IO[bytes], Ranges(raw, file.ranges)) if file.ranges else raw

    def head(self, *, is_quick: bool) -> bytes:
        """The first block. A remote file begins to fetch what will be wanted after it."""
        if fetcher := self.fetcher:
            if self.file.path.lower().endswith(".parquet"):
                if (mark := self.read(len(_PARQUET))) == _PARQUET:
                    return mark
                self.rewind()
            fetcher.least = _SMALL_BLOCK_BYTES // 4
            if is_quick or self.file.most_unpacked:
                self.block_limit = _SMALL_BLOCK_BYTES
            if self.span:
                fetcher.expect([(0, BLOCK_BYTES + _NEAR_BYTES), self.span[:2]])
            elif self.file.ranges or not is_quick:
                fetcher.expect(self.file.ranges or [(0, self.file.read_size)])
        return self.read_block(BLOCK_BYTES)

    def expect(self, spans: Iterable[tuple[int, int]]) -> None:
        """Say what will be read next, if that is not simply what follows."""
        if self.fetcher and not self.file.ranges:
            self.fetcher.expect(spans)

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
        size = min(size, self.block_limit)
        if self._position + size < self.length:
            self._raw.seek(self._position + size)
            size += self._raw.read(min(size, _NEAR_BYTES)).find(b"\n") + 1
            self._raw.seek(self._position)
        return self.read(min(size, self.span.stop - self._position) if self.span else size)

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
        size = min(size, self.file.read_size - self.consumed)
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
        if self._hashed < self.length and not self.file.version:
            self.expect([(self._hashed, self.length)])
            self.seek(self._hashed)
            while self._next(BLOCK_BYTES):
                self._on_read(0)
        self.advance(self.file.size)
        return self.file.version.encode() or self._hasher.digest()

    def changed(self) -> bool:
        if self.fetcher:
            return self.fetcher.has_changed()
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
        left = max(0, self.length - self._position)
        data = self._raw.read(left if size < 0 else min(size, left)) if left else b""
        if self._position <= self._hashed < self._position + len(data) and not self.file.version:
            self._hasher.update(memoryview(data)[self._hashed - self._position :])
            self._hashed = self._position + len(data)
        self._position += len(data)
        return data


@contextmanager
def opened(
    file: File, on_read: Callable[[int], None], progress: Progress = SILENT
) -> Iterator[Tracked]:
    """Open a listed file, and raise an error at the end if it is no longer what was listed."""
    try:
        with Tracked(file, on_read, progress) as tracked:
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
        block, span = self.head, self.origin.span
        if span and span.start:
            self.origin.seek(span.start)
            block = self.read(BLOCK_BYTES)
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
        if self.is_file and not self.origin.fetcher:
            yield self.origin.file.path
            return
        with tempfile.TemporaryDirectory(prefix="tokstudio-") as folder:
            path = Path(folder, "member")
            with path.open("wb") as copy:
                copy.writelines(self.blocks())
            yield str(path)

    def advance_to(self, share: float) -> None:
        """Account for a library that has read this share of the entry by its path."""
        done = int(share * self.origin.file.read_size) if self.is_file else self.origin.consumed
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
