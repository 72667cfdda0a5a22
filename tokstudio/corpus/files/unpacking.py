"""From an open file to the entries in it, through compression and archives."""

from __future__ import annotations

import io
import os
import re
import stat
import struct
import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError, DamagedError, NotTextError
from tokstudio.corpus.files.decompressing import decompressed
from tokstudio.corpus.files.listing import File, page_part, reason_to_leave_out
from tokstudio.corpus.files.parts import FirstLines
from tokstudio.corpus.files.streams import BLOCK_BYTES, Entry, Tracked, opened
from tokstudio.corpus.patterns import Patterns
from tokstudio.corpus.sources import Visit, readable_path
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.filetypes import (
    ALONE,
    DatasetLayout,
    Neighbours,
    clutter,
    concerns_pages,
    document_format,
    format_of,
    without_compression,
)

_CONTAINER = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.DOTALL,
)
#: The end of a zip file, with its number of members.
_END_RECORD = struct.Struct("<4s6xH10x")
#: Zip files that are not archives of text.
_OFFICE = (".docx", ".pptx", ".odt", ".odp", ".epub", ".pages", ".numbers")
#: So much of a tar file is looked through for the names in it, which it does not list.
_TAR_NAMES = 5000
_TAR_BYTES = 50_000_000
Part = TypeVar("Part")
#: Gives the content of an entry that is not a container.
ReadEntry = Callable[[Entry, Visit], Iterator[Part]]


def read_entries(tracked: Tracked, visit: Visit, read_entry: ReadEntry[Part]) -> Generator[Part]:
    return _read(entry_of(tracked, visit), visit, read_entry)


def entry_of(tracked: Tracked, visit: Visit) -> Entry:
    file, read = tracked.file, tracked.read_block
    return Entry(
        file.path.lower(),
        tracked.label,
        tracked.head(is_quick=visit.is_quick),
        read,
        tracked,
        file.read_size,
        file.neighbours,
        readable_path(file.inside),
    )


def container_of(head: bytes) -> str:
    """The kind of archive or compression that starts so, or ""."""
    found = _CONTAINER.match(head)
    return str(found.lastgroup) if found else ""


def may_be_archive(file: File) -> bool:
    """Whether the file may have members, whose names only reading it would tell."""
    if file.content is not None or format_of(file.path):
        return False
    with opened(file, lambda _: None) as tracked:
        return bool(_CONTAINER.match(tracked.read(tarfile.BLOCKSIZE)))


def _read(entry: Entry, visit: Visit, read_entry: ReadEntry[Part]) -> Generator[Part]:
    """An entry's documents. What is not text is an error if the user named it, else left out."""
    found = _CONTAINER.match(entry.head)
    try:
        is_office = found and entry.name.endswith(_OFFICE)
        if is_office and not document_format(entry.name):
            raise NotTextError(entry.label, "an office document")
        if not found or is_office or (found["zip"] and format_of(entry.name) == "Excel"):
            yield from read_entry(entry, visit)
            return
        if entry.depth >= limits.CONTAINER_DEPTH:
            raise CorpusError(
                f"{entry.label} is packed more than {limits.CONTAINER_DEPTH} levels deep.",
                "Unpack the outer archive and add the result.",
            )
        for member in _members(entry, str(found.lastgroup), visit):
            yield from _read(member, visit, read_entry)
    except NotTextError as error:
        if not entry.inside:
            raise
        visit.ledger.leave_file(entry.inside, error.kind, entry.size)


def _members(entry: Entry, kind: str, visit: Visit) -> Iterator[Entry]:
    visit.formats[kind] = None
    if kind not in ("zip", "tar"):
        return _decompressed(entry, kind)
    visit.ledger.unpack(entry.size)
    return _zip_members(entry, visit) if kind == "zip" else _tar_members(entry, visit)


def _decompressed(entry: Entry, kind: str) -> Iterator[Entry]:
    with intact(entry.label), decompressed(entry.stream(), kind) as stream:
        most = entry.origin.file.most_unpacked
        yield _inner(
            entry, io.BufferedReader(FirstLines(stream, most)) if most else stream, entry.size
        )


def _zip_members(entry: Entry, visit: Visit) -> Iterator[Entry]:
    with ExitStack() as stack, intact(entry.label):
        if entry.is_file:
            stream = entry.stream()
        else:
            stream = stack.enter_context(Path(stack.enter_context(entry.on_disk())).open("rb"))
        archive = stack.enter_context(zipfile.ZipFile(stream))
        _require_whole_directory(archive, stream)
        # Some Windows programs write backslashes, which zipfile understands only there.
        for member in () if visit.corpus.raw_datasets else archive.infolist():
            member.filename = member.filename.replace("\\", "/")
        members = [member for member in archive.infolist() if not member.is_dir()]
        visit.ledger.find(sum(member.file_size for member in members), len(members))
        names = [member.filename for member in members]
        neighbours, siblings = _neighbours(entry, names, visit), set(map(os.path.basename, names))
        neighbours = neighbours._replace(json_is_code=Neighbours.of(names).json_is_code)
        layout = DatasetLayout(names, raw=visit.corpus.raw_datasets)
        # The order is that of the same files in a folder.
        for member in sorted(members, key=lambda member: os.path.split(member.filename)):
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            why_not = "a link" if is_link else page_part(member.filename, neighbours, visit)
            why_not = why_not or layout.reason_to_leave_out(member.filename)
            if not _wanted(entry, member.filename, member.file_size, why_not, siblings, visit):
                continue
            if member.flag_bits & 1:
                raise CorpusError(
                    f"{entry.label} needs a password.", "Unpack it and add the result."
                )
            with archive.open(member) as stream:
                yield _inner(entry, stream, member.file_size, member.filename, neighbours)


def _require_whole_directory(archive: zipfile.ZipFile, stream: IO[bytes]) -> None:
    """WORKAROUND: zipfile neither counts the members nor minds what comes before the first."""
    members = archive.infolist()
    stream.seek(-_END_RECORD.size - len(archive.comment), os.SEEK_END)
    mark, stated = _END_RECORD.unpack(stream.read(_END_RECORD.size))
    if mark == b"PK\5\6" and stated not in (len(members) % 0x10000, 0xFFFF):
        raise zipfile.BadZipFile(
            f"it says that it has {stated:,} members, and lists {len(members):,}"
        )
    if min((member.header_offset for member in members), default=0):
        raise zipfile.BadZipFile("it starts with members that it does not list")


class _StrictHeader(tarfile.TarInfo):
    """WORKAROUND: tarfile takes a header that is missing or damaged for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error


def _tar_members(entry: Entry, visit: Visit) -> Iterator[Entry]:
    stream, siblings = entry.stream(), set()
    neighbours, layout = ALONE, _TarLayout(entry, visit)
    with (
        closing(layout),
        intact(entry.label),
        tarfile.open(None, "r|", stream, tarinfo=_StrictHeader) as archive,
    ):
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if member.name.endswith("dataset_info.json"):
                siblings.add("dataset_info.json")
            if member.isdir():
                continue
            visit.ledger.find(member.size)
            if neighbours is ALONE and concerns_pages(member.name):
                found = _neighbours(entry, list(_names(entry, visit)), visit)
                neighbours = found._replace(json_is_code=False)
            why_not = page_part(member.name, neighbours, visit) if member.isfile() else "a link"
            why_not = why_not or layout.reason_to_leave_out(member.name)
            wanted = _wanted(entry, member.name, member.size, why_not, siblings, visit)
            if wanted and (content := archive.extractfile(member)):
                yield _inner(entry, content, member.size, member.name, neighbours)
        # A compressed archive's checksum comes after its last member, and nothing else may.
        while rest := archive.fileobj.read(BLOCK_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("there is more after the mark of its end")


class _TarLayout(DatasetLayout):
    """Learns the paths as they pass, and looks ahead once for each kind of doubt."""

    def __init__(self, tar: Entry, visit: Visit) -> None:
        super().__init__(raw=visit.corpus.raw_datasets)
        self._progress = visit.progress
        self._first, self._all = _names(tar, visit), _names(tar, visit, whole=True)

    def reason_to_leave_out(self, path: str) -> str:
        self.add(path)
        ahead: Iterator[str] = self._first if self.may_be_set_aside(path) else iter(())
        ahead = self._all if self.may_be_other_split(path) else ahead
        while not (reason := super().reason_to_leave_out(path)) and (name := next(ahead, "")):
            self._progress.check()
            self.add(name)
        return reason

    def close(self) -> None:
        self._first.close()
        self._all.close()


def _names(tar: Entry, visit: Visit, *, whole: bool = False) -> Generator[str]:
    """From a second look at its file. There are none for a tar file inside another archive."""
    file = tar.origin.file
    if tar.inside != readable_path(file.inside) or (file.remote and visit.is_quick):
        return
    # Reading it in earnest says what is wrong with it.
    with suppress(DamagedError), intact(tar.label), ExitStack() as stack:
        stream: IO[bytes] = io.BufferedReader(
            stack.enter_context(Tracked(file, lambda _: None, visit.progress)), BLOCK_BYTES
        )
        if tar.depth and (packed := _CONTAINER.match(stream.read(tarfile.BLOCKSIZE))):
            stream.seek(0)
            stream = stack.enter_context(decompressed(stream, packed.lastgroup))
        archive = stack.enter_context(tarfile.open(None, "r|", stream))
        for member in islice(archive, None if whole else _TAR_NAMES):
            yield from [member.name] * member.isfile()
            if not whole and member.offset_data + member.size > _TAR_BYTES:
                break


def _neighbours(archive: Entry, names: list[str], visit: Visit) -> Neighbours:
    """Of the members that the patterns leave, as in a folder."""
    patterns = Patterns(visit.corpus, visit.source)
    return Neighbours.of(
        [
            name
            for name in names
            if not (clutter(name, ()) or patterns.reason_to_leave_out(_inside(archive, name)))
        ]
    )


def _inside(archive: Entry, member: str) -> str:
    return readable_path(f"{archive.inside}/{member}" if archive.inside else member)


def _wanted(
    archive: Entry, member: str, size: int, why_not: str, siblings: set[str], visit: Visit
) -> bool:
    inside = _inside(archive, member)
    if reason := reason_to_leave_out(inside, visit, siblings) or why_not:
        visit.ledger.leave_file(inside, reason, size)
    return not reason and (visit.opens is None or visit.opens(inside))


def _inner(
    outer: Entry, stream: IO[bytes], size: int, member: str = "", neighbours: Neighbours = ALONE
) -> Entry:
    """The entry for a member of an archive, or for all that a compressed file holds."""

    def read(size: int) -> bytes:
        with intact(outer.label):
            data = stream.read(min(size, outer.origin.block_limit))
        outer.origin.unpacked(len(data), outer.depth)
        return data

    json_is_code = neighbours.json_is_code or outer.neighbours.json_is_code
    return Entry(
        member.lower() or without_compression(outer.name),
        f"{outer.label}/{readable_path(member)}" if member else outer.label,
        read(BLOCK_BYTES),
        read,
        outer.origin,
        size,
        (neighbours if member else outer.neighbours)._replace(json_is_code=json_is_code),
        _inside(outer, member) if member else outer.inside,
        outer.depth + 1,
    )


@contextmanager
def intact(label: str) -> Iterator[None]:
    """Whatever a library for archives or compression raises inside this means damage."""
    try:
        yield
    except (TokstudioError, Cancelled, MemoryError):
        raise
    except NotImplementedError as error:
        raise CorpusError(f"{label}: {error}.", "Unpack it and add the result.") from error
    # Each decompressor has exceptions of its own, with no base in common.
    except Exception as error:
        raise DamagedError(label, error) from error
