"""From an open file to the entries in it, through compression and archives."""

from __future__ import annotations

import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import CorpusError, DamagedError, NotTextError
from tokstudio.corpus.files.listing import reason_to_leave_out
from tokstudio.corpus.files.streams import BLOCK_BYTES, Entry, Tracked
from tokstudio.corpus.sources import LeftOut, Visit, readable_path
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.filetypes import format_of, is_code_project, without_compression

_CONTAINER = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.DOTALL,
)
#: Zip files that are not archives of text.
_OFFICE = (".docx", ".pptx", ".odt", ".odp", ".epub", ".pages", ".numbers")
#: Gives the documents of an entry that is not a container.
ReadEntry = Callable[[Entry, Visit], Iterator[Rows]]


def read_entries(tracked: Tracked, visit: Visit, read_entry: ReadEntry) -> Generator[Rows]:
    file, read = tracked.file, tracked.read_block
    entry = Entry(
        file.path.lower(),
        tracked.label,
        read(BLOCK_BYTES),
        read,
        tracked,
        file.among_code,
        file.inside,
    )
    return _read(entry, visit, read_entry)


def _read(entry: Entry, visit: Visit, read_entry: ReadEntry) -> Generator[Rows]:
    """An entry's documents. What is not text is an error if the user named it, else left out."""
    found = _CONTAINER.match(entry.head)
    try:
        if entry.name.endswith(_OFFICE) and found:
            raise NotTextError(entry.label, "an office document")
        if not found or (found["zip"] and format_of(entry.name) == "Excel"):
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
        visit.left_out.append(LeftOut(readable_path(entry.inside), error.kind))


def _members(entry: Entry, kind: str, visit: Visit) -> Iterator[Entry]:
    visit.formats[kind] = None
    if kind == "zip":
        return _zip_members(entry, visit)
    return _tar_members(entry, visit) if kind == "tar" else _decompressed(entry, kind)


def _decompressed(entry: Entry, kind: Any) -> Iterator[Entry]:
    from xopen import xopen

    with _intact(entry.label), xopen(entry.stream(), "rb", threads=0, format=kind) as stream:
        yield _inner(entry, stream)


def _zip_members(entry: Entry, visit: Visit) -> Iterator[Entry]:
    with ExitStack() as stack, _intact(entry.label):
        if entry.is_file:
            stream = entry.stream()
        else:
            stream = stack.enter_context(Path(stack.enter_context(entry.on_disk())).open("rb"))
        archive = stack.enter_context(zipfile.ZipFile(stream))
        members = [member for member in archive.infolist() if not member.is_dir()]
        names = [member.filename for member in members]
        among_code, siblings = is_code_project(names), set(map(os.path.basename, names))
        # The order is that of the same files in a folder.
        for member in sorted(members, key=lambda member: os.path.split(member.filename)):
            if not _wanted(entry, member.filename, siblings, visit):
                continue
            if member.flag_bits & 1:
                raise CorpusError(
                    f"{entry.label} needs a password.", "Unpack it and add the result."
                )
            with archive.open(member) as stream:
                yield _inner(entry, stream, member.filename, among_code)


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
    with _intact(entry.label), tarfile.open(None, "r|", stream, tarinfo=_StrictHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if member.name.endswith("dataset_info.json"):
                siblings.add("dataset_info.json")
            if member.isdir() or not _wanted(entry, member.name, siblings, visit):
                continue
            if member.isfile() and (content := archive.extractfile(member)):
                yield _inner(entry, content, member.name)
            else:
                visit.left_out.append(LeftOut(_inside(entry, member.name), "a link"))
        # A compressed archive's checksum comes after its last member.
        while stream.read(BLOCK_BYTES):
            pass


def _inside(archive: Entry, member: str) -> str:
    return readable_path(f"{archive.inside}/{member}" if archive.inside else member)


def _wanted(archive: Entry, member: str, siblings: set[str], visit: Visit) -> bool:
    inside = _inside(archive, member)
    if reason := reason_to_leave_out(inside, visit.corpus, siblings):
        visit.left_out.append(LeftOut(inside, reason))
    return not reason


def _inner(outer: Entry, stream: IO[bytes], member: str = "", among_code: bool = False) -> Entry:
    """The entry for a member of an archive, or for all that a compressed file holds."""

    def read(size: int) -> bytes:
        with _intact(outer.label):
            data = stream.read(size)
        outer.origin.unpacked(len(data), outer.depth)
        return data

    return Entry(
        member.lower() or without_compression(outer.name),
        f"{outer.label}/{readable_path(member)}" if member else outer.label,
        read(BLOCK_BYTES),
        read,
        outer.origin,
        among_code or outer.among_code,
        _inside(outer, member) if member else outer.inside,
        outer.depth + 1,
    )


@contextmanager
def _intact(label: str) -> Iterator[None]:
    try:
        yield
    except (TokstudioError, Cancelled, MemoryError):
        raise
    except NotImplementedError as error:
        raise CorpusError(f"{label}: {error}.", "Unpack it and add the result.") from error
    # Each decompressor has exceptions of its own, with no base in common.
    except Exception as error:
        raise DamagedError(label, error) from error
