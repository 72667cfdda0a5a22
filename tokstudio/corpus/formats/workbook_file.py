"""What must hold of a workbook's zip file before calamine is given it.

Calamine checks no checksum, and makes room for every cell between a sheet's corners.
"""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.streams import BLOCK_BYTES
from tokstudio.corpus.files.unpacking import intact
from tokstudio.display import byte_size, counted
from tokstudio.progress import Progress

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d{1,12})["'][^>]*+(?<!/)>\s*<\w"""
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)")
_REPEATED = re.compile(rb"""-repeated=["'](\d{1,12})""")


class _Span(NamedTuple):
    """A sheet's last row and column with a value, and how many values it spells out."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    def widened(self, rows: int, columns: int, filled: int) -> _Span:
        return _Span(max(self.rows, rows), max(self.columns, columns), self.filled + filled)


def check_workbook(path: str, label: str, progress: Progress) -> None:
    if not zipfile.is_zipfile(path):
        return
    with intact(label), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        allowed = max(limits.EXPANSION_FLOOR, limits.EXPANSION_RATIO * Path(path).stat().st_size)
        if size > min(allowed, limits.WORKBOOK_BYTES):
            raise CorpusError(
                f"{label} unpacks to {byte_size(size)}, which is more than a workbook may.",
                "Save its sheets as CSV files, which can be of any size.",
            )
        for member in archive.infolist():
            # zipfile compares the checksum when it reaches a member's end.
            with archive.open(member) as stream:
                spans = _ods_spans if member.filename == "content.xml" else _xlsx_spans
                for span in spans(_whole_tags(stream, progress)):
                    _require_dense(span, label)


def _whole_tags(stream: IO[bytes], progress: Progress) -> Iterator[bytes]:
    """Blocks of whole tags, each with the first letter of the next, which shows an empty cell."""
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        progress.check()
        cut = block.rfind(b"<", 0, -1)
        yield rest + (block if cut < 0 else block[: cut + 2])
        rest = b"" if cut < 0 else block[cut:]
    yield rest


def _xlsx_spans(blocks: Iterator[bytes]) -> Iterator[_Span]:
    span = _Span()
    for block in blocks:
        if cells := _FILLED_CELL.findall(block):
            letters, numbers = map(set, zip(*cells, strict=True))
            span = span.widened(max(map(int, numbers)), max(map(_column, letters)), len(cells))
    yield span


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _ods_spans(blocks: Iterator[bytes]) -> Iterator[_Span]:
    span, row, column = _Span(), 0, 0
    for tag, attributes in chain.from_iterable(map(_ODS_TAG.findall, blocks)):
        times = int(found[1]) if (found := _REPEATED.search(attributes)) else 1
        if tag == b"table":
            yield span
            span, row = _Span(), 0
        elif tag == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in attributes:
                span = span.widened(row, column, 1)
    yield span


def _require_dense(span: _Span, label: str) -> None:
    if span.rows * span.columns > max(limits.SHEET_CELLS_FLOOR, limits.SPARSENESS * span.filled):
        raise CorpusError(
            f"A sheet of {label} has only {counted(span.filled, 'value')}, but they reach to row"
            f" {span.rows:,} and column {span.columns:,}.",
            "Delete the stray cells outside its table (Ctrl+End goes to the last), or save the"
            " table as a CSV file.",
        )
