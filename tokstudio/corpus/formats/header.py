"""Where the header of a sheet or CSV file is, and how its rows become records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import CorpusError, RecordError
from tokstudio.corpus.formats.counts import bare_list_start, list_header
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS, Fields, choose_fields, examples_of
from tokstudio.corpus.formats.records import Numbered
from tokstudio.corpus.sources import Visit

if TYPE_CHECKING:
    import pyarrow as pa

Cells = Sequence[str]

_MOST_TITLE_ROWS = 30
_LONGEST_NAME = 50
# A number, a sentence's end, or many words.
_DATA = re.compile(r"[-+]?[\d.,]+|.*\s.*[.!]|.*[。！]|(\S+\s+){6}.*", re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_NUMBERED = re.compile(r"column ([1-9]\d{0,4})", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str]
    fields: Fields
    #: How many rows come before the data.
    height: int

    def records(
        self, rows: Iterable[tuple[int, Cells | None]], place: str, visit: Visit
    ) -> Iterator[Numbered]:
        width = len(self.names)
        for number, cells in rows:
            if cells is None:
                fault = "a quoted cell is not closed properly"
                visit.reject(RecordError(f"{place} {number:,}", fault))
            elif len(cells) <= width or not any(cells[width:]):
                yield number, dict(zip(self.names, cells, strict=False))
            else:
                fault = f"the row has {len(cells)} cells and the header {width}"
                remedy = "Put quotes around cells that hold the separator"
                visit.reject(RecordError(f"{place} {number:,}", fault, remedy))


def find_header(rows: Sequence[Cells], label: str, visit: Visit, place: str = "") -> Header | None:
    """The header among a table's first rows, or None if the table has no data.

    Rows that it leaves out are entered in the ledger as found. `place` names a sheet.
    """
    if not any(map(_reach, rows)) and len(rows) < EXAMPLE_RECORDS:
        return None
    if not any(map(_reach, rows)):
        raise CorpusError(
            f"{label} starts with {len(rows):,} empty rows or more.",
            "Delete them, and add it again.",
        )
    # Among the words of a frequency list may be "text", or the name of their own column.
    start = bare_list_start(rows, visit)
    is_bare = start is not None
    start = named_row(rows, visit.text_fields) if start is None else start
    start = list_header(rows[:_MOST_TITLE_ROWS], visit) if start is None else start
    is_named = start is not None and not is_bare
    start = _first_full_row(rows) if start is None else start
    has_names = is_named or (
        not is_bare and _seems_header(rows[start], rows[start + 1 :], visit.text_fields)
    )
    cells = rows[start] if has_names else [""] * len(rows[start])
    names, height = _unique(cells), start + has_names
    records = [dict(zip(names, row, strict=False)) for row in rows[height:]]
    if not any(map(_reach, rows[height:])) and len(rows) < EXAMPLE_RECORDS:
        return None
    fields = choose_fields(examples_of([dict.fromkeys(names), *records], visit), label, visit)
    left_out = {"above the header": sum(map(bool, map(_reach, rows[:start])))}
    # Words above numbers are surely names. Words above words may be the first of the data.
    if has_names and not is_named and not any(map(_has_number, rows[height : height + 3])):
        column = fields.text[0][0]
        option = f'--text-field "column {names.index(column) + 1}"'
        left_out[f"{column!r}, taken for a header; {option} reads that row too"] = 1
    for reason, count in left_out.items():
        if count:
            visit.ledger.file.held += count
            visit.ledger.leave_records(reason, count, place)
    return Header(names, fields, height)


def _seems_header(row: Cells, below: Sequence[Cells], text_fields: Sequence[str]) -> bool:
    # Only a column without a name goes by its number.
    for numbered in filter(None, (_NUMBERED.fullmatch(name.strip()) for name in text_fields)):
        index = int(numbered[1]) - 1
        if index < len(row) and row[index].strip():
            return False
    # A label such as "positive" comes again in its column; a name only in a repeated header.
    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return _are_names(row) and not any(cell.strip() and cell == again for cell, again in pairs)


def _has_number(row: Cells) -> bool:
    return len(row) > 1 and any(_NUMBER.fullmatch(cell.strip()) for cell in row)


def named_row(rows: Sequence[Cells], text_fields: Sequence[str]) -> int | None:
    """The row that names the text columns, if that is the header."""
    wanted = {name.strip().casefold() for name in text_fields or ["text"]}
    found = [
        index
        for index, row in enumerate(rows)
        if wanted <= {cell.strip().casefold() for cell in row if len(cell) < 1000}
    ]
    if not found or found[0] >= _MOST_TITLE_ROWS:
        return None
    start = found[0]
    if start <= _first_full_row(rows):
        return start
    # Below a row that could be the header, the name may be a value, as "text" is among kinds of
    # message. A header comes again only whole.
    if any(rows[index] != rows[start] for index in found) or not _are_names(rows[start]):
        return None
    return start if wanted != {"text"} or _starts_a_table(rows, start) else None


def _starts_a_table(rows: Sequence[Cells], start: int) -> bool:
    """Whether a row stands over numbers, or comes after a gap that the rows below do not have."""
    below = rows[start + 1 : start + 4]
    after_gap = not _reach(rows[start - 1]) and any(map(_reach, below[:1]))
    filled = [row for row in below if _reach(row)]
    columns = zip(rows[start], *filled, strict=False) if filled else ()
    return after_gap or any(
        name.strip() and all(_NUMBER.fullmatch(cell.strip()) for cell in cells)
        for name, *cells in columns
    )


def _first_full_row(rows: Sequence[Cells]) -> int:
    """A title is shorter than the table below it."""
    reaches = list(map(_reach, rows))
    counts = Counter(filter(None, reaches))
    usual = max(counts, key=lambda reach: (counts[reach], reach > 1, -reach))
    return next(index for index, reach in enumerate(reaches) if reach >= usual)


def _reach(row: Cells) -> int:
    """How many cells a row has up to its last filled one."""
    return next((index + 1 for index in reversed(range(len(row))) if row[index].strip()), 0)


def _are_names(row: Cells) -> bool:
    return not any(len(cell) > _LONGEST_NAME or _DATA.fullmatch(cell.strip()) for cell in row)


def _unique(cells: Cells) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name = f"{name} {number}"
        names[name] = None
    return list(names)


def tidied(parts: Iterable[Rows], visit: Visit) -> Iterator[Rows]:
    """Without rows that are empty all across, and with the other cells marked as spelled."""
    for rows in parts:
        if rows.columns is not None:
            filled = _filled(rows, rows.columns)
            visit.ledger.file.blank += int(np.count_nonzero(~filled))
            rows = replace(rows, typing="cells").select(filled)
        if rows.documents:
            yield rows


def _filled(rows: Rows, columns: pa.Table) -> NDArray[np.bool_]:
    import pyarrow.compute as pc

    filled = np.diff(rows.batch.offsets)[~rows.continues] > 0
    if rows.pairs is not None:
        filled |= np.diff(rows.pairs.offsets) > 0
    for cells in () if filled.all() else columns.columns:
        filled |= pc.not_equal(cells.cast("string"), "").fill_null(False).to_numpy()
    return filled
