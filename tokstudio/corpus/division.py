"""Where a large file can be divided, so that its spans together read exactly as the whole does.

The reader itself says what the file is. What it could read differently after a fresh start, such
as a packed file, a CSV file or a frequency list, is not divided.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tokstudio.corpus import segments
from tokstudio.corpus.encodings import ENCODINGS
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.decoding import text_blocks
from tokstudio.corpus.files.listing import File, Span
from tokstudio.corpus.files.streams import Tracked, opened
from tokstudio.corpus.files.unpacking import entry_of
from tokstudio.corpus.formats.choice import read_parts
from tokstudio.corpus.sources import Visit

#: After a line feed, these decode as they do at a file's start.
_RESTARTING = {name for name in ENCODINGS if not name.startswith(("utf-16", "utf-32"))}
_RESTARTING |= {"ascii", "iso8859-1", "iso8859-15"}
#: Each ends where a document starts, before or after decoding.
_LINE = re.compile(rb"\n")
_PARAGRAPH = re.compile(rb"\n\r?\n(?=[^\r\n])")
_PROBE_BYTES = 1 << 16
#: More than the rule for segments looks back from a cut.
_CONTEXT_BYTES = 8


class Mark(NamedTuple):
    """A place where one span ends and the next begins."""

    #: The first of the file's bytes that the next span needs, and the end of what the last needs.
    start: int
    stop: int
    #: If those differ, they bound a block that both read. It is shared out after so much text.
    shared: int = 0
    #: The number of the line at `start`, or 0 if that is not known.
    line: int = 0
    #: For Parquet, how many row groups come before. The bytes then only weigh the spans.
    groups: int = 0


@dataclass
class Division:
    marks: list[Mark] = field(default_factory=list)
    #: What the format learned at the file's start.
    layout: object = None
    #: The number of row groups.
    groups: int = 0
    #: Whether no more marks will follow.
    is_complete: bool = False
    #: The file's hash, which cannot be put together from its spans'. It comes last.
    digest: bytes = b""

    def span(self, file: File, first: Mark | None, last: Mark | None) -> Span:
        """None stands for the file's start or end."""
        is_last = last is None
        first = first or Mark(0, 0, line=1)
        last = last or Mark(file.read_size, file.read_size, groups=self.groups)
        groups = slice(first.groups, last.groups) if self.groups else None
        bounds = first.start, last.stop, first.shared, last.shared
        return Span(*bounds, first.line, groups, self.layout, is_last)


def divide(file: File, visit: Visit, grain: int) -> Division:
    """Marks about `grain` bytes apart, or none. Those so far are reported as partial results."""
    division, progress = Division(), visit.progress
    is_cut = file.ranges or file.most_unpacked or file.most_rows
    if is_cut or (file.remote and not file.remote.has_ranges):
        return division
    with opened(file, lambda _: progress.check(), progress) as tracked:
        # Reading it in earnest says what is wrong with it, and says so in its turn.
        with suppress(CorpusError):
            for mark in _marks(tracked, visit, division, grain):
                last = division.marks[-1].start if division.marks else 0
                if last + grain <= mark.start < file.read_size:
                    division.marks.append(mark)
                    progress.report("Dividing", partial=lambda: division)
        if division.marks:
            division.is_complete = True
            progress.report("Hashing", partial=lambda: division)
            division.digest = tracked.digest()
    return division


def _marks(tracked: Tracked, visit: Visit, division: Division, grain: int) -> Iterator[Mark]:
    with closing(read_parts(tracked, visit)) as parts:
        if next(parts, None) is None or visit.ledger.account().count_fields:
            return
    formats, unit = list(visit.formats), visit.corpus.documents
    division.layout = visit.ledger.file.layout
    if formats == ["Parquet"]:
        yield from _between_groups(tracked.file, visit, division)
        return
    if formats == ["JSON"] and division.layout:
        unit = "line"
    elif formats != ["text"] or (unit == "file" and visit.columns):  # A row needs all of it.
        return
    (encoding,) = visit.encodings
    # The first span must hold all that the format was told from.
    settled, pattern = tracked.tell(), _PARAGRAPH if unit == "paragraph" else _LINE
    if encoding == "utf-8" and unit != "file" and not visit.corpus.skip_bad:
        yield from _probed(tracked, pattern, settled, grain)
    elif encoding in _RESTARTING:
        find = _Cuts().last_in if unit == "file" else partial(_first_start, pattern)
        yield from (mark for mark in _scanned(tracked, visit, find) if mark.start >= settled)


def _between_groups(file: File, visit: Visit, division: Division) -> Iterator[Mark]:
    from tokstudio.corpus.formats.columnar import parquet_layout

    sizes = parquet_layout(file, visit).groups
    sizes = [sizes[group] for group in file.groups] or sizes
    division.groups = len(sizes)
    for groups, start in enumerate(accumulate(sizes[:-1]), 1):
        yield Mark(start, start, groups=groups)


def _probed(tracked: Tracked, pattern: re.Pattern[bytes], at: int, grain: int) -> Iterator[Mark]:
    """Without reading what lies between, so the lines' numbers are not known."""
    tracked.expect([])
    at = max(at, grain)
    while at < tracked.length:
        tracked.seek(at)
        if found := pattern.search(tracked.read(_PROBE_BYTES)):
            yield Mark(at + found.end(), at + found.end())
        at += grain + found.end() if found else _PROBE_BYTES


def _scanned(tracked: Tracked, visit: Visit, find: Callable[[bytes], int | None]) -> Iterator[Mark]:
    """At the very blocks that reading the whole would give. `find` sees the text of each."""
    tracked.rewind()
    entry, sums = entry_of(tracked, visit), visit.ledger.file
    ends_line = entry.head.endswith(b"\n")

    def read(size: int) -> bytes:
        nonlocal ends_line
        data = entry.read(size)
        ends_line = data.endswith(b"\n")
        return data

    start, starts_line, bad_lines = 0, True, sums.left_out
    for block in text_blocks(replace(entry, read=read), visit):
        stop, place = tracked.tell(), find(block.data)
        # A bad line in a block that two spans read would be counted twice.
        if starts_line and place is not None and sums.left_out == bad_lines:
            if not place:
                yield Mark(start, start, line=block.line)
            elif ends_line:
                yield Mark(start, stop, place, block.line)
        start, starts_line, bad_lines = stop, ends_line, sums.left_out


def _first_start(pattern: re.Pattern[bytes], text: bytes) -> int | None:
    if pattern is _LINE:
        return 0
    found = pattern.search(text)
    return found.end() if found else None


class _Cuts:
    """Follows the segments of one long document, where each cut depends on the one before."""

    def __init__(self) -> None:
        #: The last cut, counted from the start of the coming text, and the text just before that.
        self._cut, self._before = 0, b""

    def last_in(self, text: bytes) -> int | None:
        size = segments.SEGMENT_BYTES
        before = self._before if self._cut + size < _CONTEXT_BYTES else b""
        data = np.frombuffer(before + text, np.uint8)
        found = list(segments.cuts(data, self._cut + len(before), len(data), size))
        cut = found[-1] - len(before) if found else self._cut
        reach = segments.longest(size) - size + _CONTEXT_BYTES
        self._cut, self._before = cut - len(text), (self._before + text[-reach:])[-reach:]
        return cut if found and cut >= 0 else None
