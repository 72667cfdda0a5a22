"""The reader, for one portion of a corpus, in a process that may be on another machine.

A portion is a run of whole files, or one span of a large file. Whoever hands portions out joins
their `Findings` in order, and makes the checks that only the whole corpus allows.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.division import Division, divide
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import File
from tokstudio.corpus.files.streams import opened
from tokstudio.corpus.reader import Reader, with_types
from tokstudio.corpus.selection import Selector, in_passages
from tokstudio.corpus.sources import Visit
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress

if TYPE_CHECKING:
    from tokstudio.corpus.formats.columns import ColumnSurvey, ColumnTypes

#: A copy can have the size and the date of its original, but not its number and time of change.
Stamp = tuple[int, int, int, int]


class OutOfReach(Exception):
    """This process cannot open a source's file, or has another file under that name."""

    def __init__(self, source: int) -> None:
        super().__init__(source)
        self.source = source


@dataclass(frozen=True)
class Portion:
    #: Its place among the portions of a pass.
    number: int
    #: By source, in order.
    files: dict[int, list[File]]
    #: Of each file on a disk, as the process that made the portion sees it.
    stamps: dict[str, Stamp | None]
    #: Set to choose text as if it had been shown all that comes before.
    selector: Selector
    first_document: int = 0
    types: ColumnTypes | None = None

    @classmethod
    def of(cls, number: int, files: dict[int, list[File]], selector: Selector) -> Portion:
        files = {source: list(map(_for_others, listed)) for source, listed in files.items()}
        paths = (file.path for listed in files.values() for file in listed if _is_on_disk(file))
        return cls(number, files, {path: _stamp(path) for path in paths}, selector)

    @property
    def size(self) -> int:
        files = (file for listed in self.files.values() for file in listed)
        return sum(f.span.stop - f.span.start if f.span else f.read_size for f in files)

    def require_same_files(self) -> None:
        """A remote file is compared with its listing whenever it is read."""
        for source, files in self.files.items():
            if not all(map(self._is_same, filter(_is_on_disk, files))):
                raise OutOfReach(source)

    def within_reach(self, progress: Progress) -> set[int]:
        """The sources whose first file this process can read, and knows to be the one meant."""
        return {source for source, files in self.files.items() if self._opens(files[0], progress)}

    def _is_same(self, file: File) -> bool:
        stamp = _stamp(file.path)
        return (
            stamp is not None and stamp == self.stamps[file.path] and os.access(file.path, os.R_OK)
        )

    def _opens(self, file: File, progress: Progress) -> bool:
        if not file.remote:
            return not _is_on_disk(file) or self._is_same(file)
        try:
            with opened(file, lambda _: None, progress) as tracked:
                tracked.read(1)
        except TokstudioError:
            return False
        return bool(file.remote.version)


def _is_on_disk(file: File) -> bool:
    return file.content is None and not file.remote


def _for_others(file: File) -> File:
    return (
        replace(file, path=str(Path(file.path).absolute())) if _is_on_disk(file) else file.unkept()
    )


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (pathlib is slow for 100,000 files)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


@dataclass
class Findings:
    """What one pass over a portion found, besides its text."""

    number: int
    #: The file, if the portion is a span of it.
    divided: File | None = None
    #: By source: the pass over it, the hash of each whole file, and the text that counts stood for.
    visits: dict[int, Visit] = field(default_factory=dict)
    digests: dict[int, dict[str, bytes]] = field(default_factory=dict)
    counted_bytes: dict[int, float] = field(default_factory=dict)
    matched: set[str] = field(default_factory=set)
    #: Of the text that was chosen.
    documents: int = 0
    text_bytes: int = 0
    has_held_out: bool = False

    @property
    def is_last(self) -> bool:
        """Whether the portion is the last span of its file."""
        file = self.divided
        return bool(file and file.span and file.span.is_last)


@dataclass
class Measure:
    """What later portions must know of this one. Each counter is by source."""

    text_bytes: Counter[int] = field(default_factory=Counter)
    passages: Counter[int] = field(default_factory=Counter)
    #: Those of frequency lists.
    counted_passages: Counter[int] = field(default_factory=Counter)
    documents: int = 0
    columns: ColumnSurvey | None = None


class PortionReader(Reader):
    """For one pass, after which `found` is complete."""

    def __init__(self, portion: Portion, progress: Progress) -> None:
        super().__init__(portion.selector.corpus, part=portion.selector.part, progress=progress)
        self.portion, self.progress = portion, progress
        self._first_document = portion.first_document
        first = next(iter(portion.files.values()))[0]
        self.found = Findings(portion.number, first if first.span else None)

    def divide(self, grain: int, wanted: dict[str, Any]) -> Division:
        """The portion must be one file. `wanted` are settings of `Visit`."""
        ((source, (file,)),) = self.portion.files.items()
        visit = Visit(self._corpus, self._corpus.sources[source], self._progress, **wanted)
        return divide(file, visit, grain)

    def hash_files(self) -> Iterator[None]:
        for source, files in self.portion.files.items():
            yield from self._through(source, files, lambda _: ())

    def measure(self, wanted: dict[str, Any], *, selects: bool, typed: bool) -> Iterator[Measure]:
        """Without `wanted` the text is that of `segments`, and else that of `rows`."""
        measure = Measure()
        if typed:
            from tokstudio.corpus.formats.columns import ColumnSurvey

            measure.columns = ColumnSurvey()
        for rows in self._read("", **wanted) if wanted else self._running_text(""):
            batch = replace(rows.batch, counts=None) if wanted else rows.batch
            measure.text_bytes[batch.source] += batch.text_bytes
            measure.documents += rows.documents
            if selects:
                passages = int(np.count_nonzero(np.diff(in_passages(batch).batch.offsets)))
                measure.passages[batch.source] += passages
                measure.counted_passages[batch.source] += passages * (batch.counts is not None)
            if measure.columns:
                measure.columns.add(rows)
        yield measure

    def _selector(self, *, counts: bool = True) -> Selector:
        return copy(self.portion.selector)

    def _read(self, stage: str, **wanted: Any) -> Iterator[Rows]:
        try:
            yield from self._rows(self.portion.files, wanted)
        except CorpusError:
            file = self.found.divided
            if file and file.span and not (file.span.line or file.span.groups):
                # Only reading from the start tells the number of the line that is at fault.
                start = file.span._replace(start=0, line=1)
                files = {source: [replace(file, span=start)] for source in self.portion.files}
                for _ in self._rows(files, wanted):
                    pass
            raise
        self.found.counted_bytes, self.found.matched = self._occurrences.sizes, self._matched

    def _typed(self, wanted: dict[str, Any]) -> Iterator[Rows]:
        types = self.portion.types
        assert types
        return with_types(self._read("", mixed=types.mixed, **wanted), types)

    def _check_pairs(self, pair_field: str) -> None:
        pass

    def _identify(self, index: int, digests: dict[str, bytes]) -> None:
        self.found.digests[index] = digests

    def _close(self, index: int, visit: Visit) -> None:
        self.found.visits[index] = replace(visit, progress=SILENT)

    def _finish(self, selector: Selector) -> None:
        self.found.documents, self.found.text_bytes = self._documents, self._text_bytes
        self.found.has_held_out = selector.has_held_out
