"""CSV and TSV. Every cell is text, so `NA`, `null` and `007` stay as they are."""

from __future__ import annotations

import codecs
import csv
import io
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING

import numpy as np

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import CorpusError, TooLongError
from tokstudio.corpus.files.decoding import (
    LARGE_BYTES,
    Block,
    Lines,
    joined,
    opening,
    record_blocks,
    text_blocks,
)
from tokstudio.corpus.files.scans import line_ends
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS
from tokstudio.corpus.formats.header import Cells, find_header, named_row, tidied
from tokstudio.corpus.formats.quoting import with_literal_quotes
from tokstudio.corpus.formats.records import RecordReader
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import without_compression

if TYPE_CHECKING:
    from _csv import Reader as CsvReader

#: The separator of a table with one column, in which commas are part of the text.
_NONE = "\x1f"
_SEPARATORS = ("\t", ";", ",", "|", "; ", ", ")
_QUOTE = ord('"')
_SNIFFED_ROWS = 60

#: The csv module's limit on a cell is the whole program's, so it is raised only while in use.
_limit_lock = threading.Lock()


def read_delimited(entry: Entry, visit: Visit) -> Iterator[Rows]:
    return tidied(_read(entry, visit), visit)


def _read(entry: Entry, visit: Visit) -> Iterator[Rows]:
    blocks = record_blocks(text_blocks(entry, visit), entry.label)
    start = opening(blocks)
    separator = _separator(start.data, visit.text_fields, entry.label)
    rows, ends = _first_rows(start.data, separator, EXAMPLE_RECORDS)
    sums = visit.ledger.file
    if not (header := find_header(rows, entry.label, visit)):
        sums.parsed += ends[-1] if ends else 0
        return
    body = start.after(ends[header.height - 1]) if header.height else start
    head = start.data[: len(start.data) - len(body.data)]
    sums.parsed += len(head)
    place, width = f"{entry.label}, line", len(header.names)
    whole = _whole_rows(chain([body], blocks), separator, width, place)
    is_tsv = separator == _NONE and without_compression(entry.name).endswith(".tsv")
    # A header in quotes shows that the file quotes.
    if (is_tsv or separator == "\t") and b'"' not in head.rstrip().rpartition(b"\n")[2]:
        whole = with_literal_quotes(
            whole,
            lambda block: _parse(block, separator, width)[0],
            separator,
            width,
            look_ahead=not visit.glimpse,
        )
    parsed: Iterable[tuple[Block, Rows | None]] = zip(whole, repeat(None))
    if len(start.data) >= LARGE_BYTES:
        from tokstudio.corpus.formats.arrow import csv_parser, parsed_ahead

        parse = csv_parser(header.names, separator[0], header.fields, visit)
        parsed = parsed_ahead(parse, whole, header.fields, visit)
    reader = RecordReader(header.fields, place, visit, has_header=True)
    for block, found in parsed:
        sums.parsed += len(block.data)
        if found:
            yield found
        else:
            cells = block.cells or _parse(block, separator, width)[0]
            sums.held += len(cells)
            yield from reader.rows(header.records(cells, place, visit))


@contextmanager
def _long_cells() -> Iterator[None]:
    with _limit_lock:
        before = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _csv(stream: io.BytesIO, separator: str, *, strict: bool) -> CsvReader:
    """A separator is one character, and then a space if the file has spaces between its cells."""
    lines, padded = map(bytes.decode, stream), len(separator) > 1
    return csv.reader(lines, delimiter=separator[0], skipinitialspace=padded, strict=strict)


@_long_cells()
def _first_rows(data: bytes, separator: str, count: int) -> tuple[list[Cells], list[int]]:
    """The first rows, read leniently, and where each ends."""
    stream, rows, ends = io.BytesIO(data), list[Cells](), list[int]()
    for row in islice(_csv(stream, separator, strict=False), count):
        start = ends[-1] if ends else 0
        # A quote that is a word, as in a frequency list, must not swallow the rows below it.
        first, *more = islice(io.BytesIO(data[start : stream.tell()]), 2)
        width = len(rows[-1]) if rows else first.count(b"\t") + 1
        if more and width > 1 and _are_tab_rows(first + more[0], separator, width):
            row = first[:-1].decode().split(separator)
            stream.seek(start + len(first))
        rows.append(row)
        ends.append(stream.tell())
    return rows, ends


def _separator(data: bytes, text_fields: Sequence[str], label: str) -> str:
    tried = {each: _first_rows(data, each, _SNIFFED_ROWS)[0] for each in _SEPARATORS}
    if any(len(rows[0]) > limits.COLUMNS for rows in tried.values() if rows):
        raise CorpusError(
            f"{label} has more than {limits.COLUMNS:,} columns.",
            "If it is not a table, read it as plain text (--format text).",
        )
    best = _likeliest(tried, text_fields)
    seconds = [row[1] for row in tried.get(best, []) if len(row) > 1 and row[1]]
    padded = [cell.startswith(" ") for cell in seconds]
    return f"{best} " if padded and padded[0] and 2 * sum(padded) > len(padded) else best


def _likeliest(tried: dict[str, list[Cells]], text_fields: Sequence[str]) -> str:
    """The one that sets the text column's name apart, or else the one that gives even rows."""
    named = {
        each: len(rows[index])
        for each, rows in tried.items()
        if (index := named_row(rows, text_fields)) is not None
    }
    if named:
        best = max(named, key=named.__getitem__)
        return best if named[best] > 1 else _NONE
    evenness = {each: _evenness(rows) for each, rows in tried.items()}
    best = max(evenness, key=evenness.__getitem__)
    return best if evenness[best] >= 0.5 else _NONE


def _evenness(rows: list[Cells]) -> float:
    """The share of rows that have the usual number of cells; 0 if that is one."""
    widths = Counter(len(row) for row in rows if row)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    return widths[usual] / widths.total() if usual > 1 else 0


@_long_cells()
def _parse(block: Block, separator: str, width: int, *, more: bool = False) -> tuple[Lines, int]:
    """The rows, without empty lines, and where they end. With `more`, a quote may close later."""
    data, found = block.data, Lines()
    stream, line, start = io.BytesIO(data), block.line, 0
    while start < len(data):
        rows = _csv(stream, separator, strict=True)
        first = line
        try:
            for row in rows:
                spans_lines = first + rows.line_num > line + 1
                if spans_lines and _are_tab_rows(data[start : stream.tell()], separator, width):
                    raise csv.Error
                if len(row) > 1 or (row and (width == 1 or row[0].strip())):
                    found.append((line, row))
                line, start = first + rows.line_num, stream.tell()
        except csv.Error:
            if more and stream.tell() == len(data):
                break
            # Only this line is given up, because the quote may have swallowed good rows.
            stream.seek(start)
            text = stream.readline().decode().removesuffix("\n")
            literal = text.split(separator)
            # Many files quote nothing, so a cell such as `"No," she said` is what it seems.
            is_row = len(literal) == width and (separator == "\t" or text.count('"') % 2 == 0)
            found.append((line, literal if is_row else None))
            line, start = line + 1, stream.tell()
    return found, start


def _are_tab_rows(data: bytes, separator: str, width: int) -> bool:
    """Whether each line is a full row, so that the quotes which seem to join them are text."""
    return separator == "\t" and all(
        line.count(b"\t") == width - 1 and not line.startswith(b"\t") for line in io.BytesIO(data)
    )


def _whole_rows(blocks: Iterable[Block], separator: str, width: int, place: str) -> Iterator[Block]:
    """Blocks that end between two rows. Those whose quotes are not all regular come parsed."""
    waiting: list[Block] = []
    for block in blocks:
        waiting.append(block)
        size = sum(len(part.data) for part in waiting)
        # A row that spans many blocks is searched again only when it has doubled.
        if len(waiting) > 1 and size < min(2 * len(waiting[0].data), limits.RECORD_BYTES):
            continue
        whole, cells = joined(waiting), None
        if (end := _regular_end(whole.data, separator, width)) is None:
            cells, end = _parse(whole, separator, width, more=True)
        rest = whole.after(end)
        if end:
            yield Block(whole.data[:end], whole.line, whole.lines - rest.lines, cells)
        elif size > limits.RECORD_BYTES:
            raise TooLongError(f"{place} {whole.line:,}")
        waiting = [rest] if rest.data else []
    if waiting:
        whole = joined(waiting)
        yield replace(whole, cells=_parse(whole, separator, width)[0])


def _regular_end(data: bytes, separator: str, width: int) -> int | None:
    """Where the last whole row ends, if the text is such that every reader of CSV agrees on it."""
    if len(separator) > 1 or data.startswith(codecs.BOM_UTF8):
        return None
    if b'"' not in data:
        return len(data)
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == _QUOTE)
    # An opening quote follows a cell's edge and a closing one comes before one. A doubled quote
    # counts as closing and opening again.
    is_edge = np.zeros(256, bool)
    is_edge[[ord(separator), ord("\n"), _QUOTE]] = True
    if not is_edge[text.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip")].all():
        return None
    tabs = np.flatnonzero(text == ord("\t")) if separator == "\t" else quotes[:0]
    if (np.searchsorted(quotes, tabs) % 2).any():
        # Quotes that lead on to a full row may be text: see `_are_tab_rows`.
        starts = line_ends(text[:-1])
        counts = np.diff(np.searchsorted(tabs, starts), append=len(tabs))
        full = starts[(counts == width - 1) & (text[starts] != ord("\t"))]
        for start in full[np.searchsorted(quotes, full) % 2 == 1].tolist():
            if _are_tab_rows(data[data.rfind(b"\n", 0, start - 1) + 1 : start], separator, width):
                return None
    end = len(data)
    while (open_quotes := int(np.searchsorted(quotes, end))) % 2:
        end = data.rfind(b"\n", 0, quotes[open_quotes - 1]) + 1
    return end
