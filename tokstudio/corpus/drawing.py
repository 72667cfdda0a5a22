"""Which parts of remote sources a sample fetches, and how much there is to fetch.

A little more than the sample is drawn, in units that can be fetched alone: row groups, runs of
lines, the starts of many shards, or else whole files. The `Selector` then chooses among their
passages. What is drawn depends only on the files, the text's fields, the sample's size, the
held-out share and the seed. Saved recipes depend on every detail here.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash

from tokstudio.corpus.encodings import marked_encoding
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.decoding import chosen_encoding
from tokstudio.corpus.files.decompressing import unpacked_start
from tokstudio.corpus.files.listing import File
from tokstudio.corpus.files.streams import opened
from tokstudio.corpus.files.unpacking import container_of
from tokstudio.corpus.formats.choice import read_file
from tokstudio.corpus.sources import Visit
from tokstudio.display import byte_size
from tokstudio.filetypes import format_of
from tokstudio.hub import fetched

if TYPE_CHECKING:
    from tokstudio.hub.ranges import RemoteFile

Listed = Sequence[tuple[Visit, list[File]]]

#: How much more than the sample is drawn, since the text in a file is only estimated.
_MARGIN = 1.25
#: From this share on, all is fetched, and the sample is that of the same files on disk.
_NEARLY_ALL = 0.75
#: A sample comes from so many files, if their units are small enough.
_PLACES = 32
_RUNS = 64
_LEAST_RUN, _LONGEST_RUN = 4 << 10, 16 << 20
#: A decompressor reads well ahead, which must be little beside what is used.
_LEAST_PACKED = 512 << 10
#: Likewise for the first rows of a large row group, which come in pages.
_LEAST_OF_A_GROUP = 2 << 20
#: The starts of fewer files would not stand for a source, which may be sorted.
_LEAST_STARTS = 8
_FOOTERS_A_FILE = 4
_PROBE_BYTES = 4 << 10
_LONGEST_PROBE = 4 << 20
#: The most text that is read, and files that are tried, to see how much text a source holds.
_PILOT_BYTES = 1_000_000
_PILOT_FILES = 8
_STEP = (5**0.5 - 1) / 2


class Drawn(NamedTuple):
    """What is read of one source."""

    files: list[File]
    #: Of the source's bytes.
    share: float = 1.0


def draw(listed: Listed, text_bytes: float) -> list[Drawn]:
    """About so much text of the remote sources together, the same share of each. 0 is all."""
    drawers = {
        index: _Drawer(visit, files)
        for index, (visit, files) in enumerate(listed)
        if text_bytes and files and all(file.version for file in files)
    }
    total = sum(drawer.text_bytes for drawer in drawers.values())
    share = _MARGIN * text_bytes / max(1, total)
    return [
        drawers[index].draw(share) if index in drawers and share < _NEARLY_ALL else Drawn(files)
        for index, (_, files) in enumerate(listed)
    ]


def _spread_order(count: int, name: str, seed: int) -> list[int]:
    """The numbers below `count`, so ordered that the first few are always far apart."""
    start = np.uint64(xxhash.xxh3_64_intdigest(ascii(name).encode(), seed))
    keys = np.arange(count, dtype=np.uint64) * np.uint64(_STEP * 2**64) + start
    order: list[int] = np.argsort(keys).tolist()
    return order


@dataclass
class _Drawer:
    visit: Visit
    files: list[File]

    @cached_property
    def _order(self) -> list[File]:
        order = _spread_order(len(self.files), "files", self.visit.corpus.seed)
        return [self.files[index] for index in order if self.files[index].size]

    @cached_property
    def text_bytes(self) -> float:
        """An estimate, from the first unit that any draw takes."""
        visit, size = self.visit, sum(file.size for file in self.files)
        for file in self._order[:_PILOT_FILES]:
            part, text = self._part(file, 1, may_stop=True), 0
            pilot = Visit(visit.corpus, visit.source, visit.progress)
            if part.read_size == file.size:
                pilot.glimpse = _PILOT_BYTES
            with (
                opened(part, lambda _: visit.progress.check(), visit.progress) as tracked,
                closing(read_file(tracked, pilot)) as parts,
            ):
                for rows in parts:
                    text += len(rows.batch.data)
                    if pilot.glimpse and text > _PILOT_BYTES:
                        tracked.skimmed = True
                        break
                if text:
                    return size * text / (tracked.consumed if tracked.skimmed else part.read_size)
        return size

    def draw(self, share: float) -> Drawn:
        """The same share of each of some files. What one gives too much, the next give less."""
        sizes = np.cumsum([file.size for file in self._order] or [1])
        wanted = share * int(sizes[-1])
        count = min(len(self._order), max(_PLACES, 1 + int(np.searchsorted(sizes, wanted))))
        each, owed, taken = wanted / int(sizes[count - 1]), 0.0, {}
        for done, file in enumerate(self._order[:count]):
            self.visit.progress.report("Drawing the sample", done, count, "files")
            owed += each * file.size
            if owed > 0:
                taken[file.path] = part = self._part(file, owed, may_stop=count >= _LEAST_STARTS)
                owed -= part.read_size
        files = [taken[file.path] for file in self.files if file.path in taken]
        return Drawn(files, max(1, sum(file.read_size for file in files)) / int(sizes[-1]))

    def _part(self, file: File, size: float, *, may_stop: bool) -> File:
        """The fewest units that hold so many of a file's bytes, or if it `may_stop` its start."""
        from tokstudio.hub.ranges import RemoteFile

        assert file.remote
        kind, corpus = format_of(file.path), self.visit.corpus
        if size >= file.size or not file.remote.has_ranges:
            return file
        if kind == "Parquet" and file.path.lower().endswith(".parquet"):
            return self._groups(file, size, may_stop)
        if corpus.format != "auto":
            kind = {"text": "text", "json": "JSON"}.get(corpus.format, "")
        if kind not in ("text", "JSON") or chosen_encoding(self.visit).startswith("utf-16"):
            return file
        with RemoteFile(file.remote, self.visit.progress) as stream:
            packed, start, ratio = _start_of(stream, file.size)
            if not _is_lines(start, kind) or (packed and not may_stop):
                return file
            if packed:
                size = int(max(size, _LEAST_PACKED))
                part = replace(file, part_size=size, most_unpacked=int(size * ratio))
                return part if size < _NEARLY_ALL * file.size else file
            return self._runs(file, stream, size)

    def _groups(self, file: File, size: float, may_stop: bool) -> File:
        from tokstudio.corpus.formats.columnar import parquet_layout

        layout, groups, taken = parquet_layout(file, self.visit), list[int](), 0
        size = max(size, _FOOTERS_A_FILE * layout.footer if size > 1 else 0)
        for group in _spread_order(len(layout.groups), file.inside, self.visit.corpus.seed):
            if taken >= size:
                return replace(file, part_size=taken, groups=tuple(sorted(groups)))
            start, whole = int(max(size, _LEAST_OF_A_GROUP)), layout.groups[group]
            if may_stop and not groups and 2 * start < whole:
                rows = 1 + layout.rows[group] * start // whole
                return replace(file, part_size=start, groups=(group,), most_rows=rows)
            groups.append(group)
            taken += layout.groups[group]
        return file

    def _runs(self, file: File, stream: RemoteFile, size: float) -> File:
        """The file is cut into equal lengths, and each has the lines that begin in it."""
        length = min(max(self.visit.corpus.drawn_bytes // _RUNS, _LEAST_RUN), _LONGEST_RUN)
        count, ranges, taken = -(-file.size // length), list[tuple[int, int]](), 0
        line_start = partial(_line_start, stream, min(length // 8, _LEAST_PACKED // 8))
        for run in _spread_order(count, file.inside, self.visit.corpus.seed):
            if taken >= size:
                return replace(file, part_size=taken, ranges=tuple(sorted(ranges)))
            limit = min(file.size, (run + 1) * length)
            if (start := line_start(run * length, limit)) < limit:
                ranges.append((start, line_start(limit, file.size)))
                taken += ranges[-1][1] - start
        return file


def _line_start(stream: RemoteFile, step: int, position: int, limit: int) -> int:
    """The first place from `position` on where a line begins, or else `limit`."""
    if not 0 < position < limit:
        return position
    at = stream.seek(position - 1)
    while at < limit:
        data = stream.read(min(step, limit - at))
        if (found := data.find(b"\n")) >= 0:
            return at + found + 1
        at, step = at + len(data), min(2 * step, _LONGEST_PROBE)
    return limit


def _start_of(stream: RemoteFile, size: int) -> tuple[bool, bytes, float]:
    """Whether a file is packed, its first two lines or so, and how much it unpacks to a byte."""
    head = stream.read(_PROBE_BYTES)
    kind = container_of(head)
    if kind in ("zip", "tar"):
        return False, b"", 1
    head += stream.read(_LEAST_PACKED // 4) if kind else b""
    while True:
        start, used = unpacked_start(head, kind) if kind else (head, len(head))
        if start.count(b"\n") > 1 or len(head) >= min(size, _LONGEST_PROBE):
            return bool(kind), start, len(start) / max(1, used)
        head += stream.read(len(head))


def _is_lines(start: bytes, kind: str) -> bool:
    """Whether a file that starts so may be cut after any line."""
    first, _, rest = start.partition(b"\n")
    if not rest or b"\0" in start or marked_encoding(start) not in ("", "utf-8"):
        return False
    try:
        return kind == "text" or isinstance(json.loads(first), dict)
    except (ValueError, RecursionError):
        return False


def bytes_to_fetch(listed: Listed, *, all_columns: bool) -> int:
    """About how much reading these files will fetch. More than the disk can keep is refused."""
    missing = sum(_missing(*each, all_columns) for each in listed if each[0].source.is_remote)
    keeps = any(file.remote and file.remote.version for _, files in listed for file in files)
    if missing and keeps and fetched.is_kept() and missing > (room := fetched.room()):
        raise CorpusError(
            f"The corpus needs about {byte_size(missing)} more to be fetched, and the disk of "
            f"{fetched.fetched_folder()} has room for {byte_size(room)}.",
            f"Take a sample (--sample 1GB), free some space, or set {fetched.SWITCH}=0 to read it "
            "without keeping it.",
        )
    return missing


def _missing(visit: Visit, files: list[File], all_columns: bool) -> int:
    from tokstudio.hub.ranges import kept_of

    def sizes() -> Iterator[float]:
        text_share = None
        for file in files:
            if not (file.remote and file.size) or file.remote.copy:
                continue
            needed: float = file.read_size
            if file.path.lower().endswith(".parquet") and not all_columns:
                from tokstudio.corpus.formats.columnar import parquet_layout

                text_share = text_share or parquet_layout(file, visit).text_share
                needed *= text_share
            kept = kept_of(file.remote)
            rest = needed - (kept.size if kept else 0)
            # It is an estimate, so a file that has been read may seem to lack a little.
            yield rest if rest > needed / 4 else 0

    return round(sum(sizes()))
