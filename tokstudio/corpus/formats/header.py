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
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS, Fields, choose_fields, examples_of
from tokstudio.corpus.formats.records import Numbered
from tokstudio.corpus.sources import LeftOut, Visit
from tokstudio.display import counted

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


def find_header(rows: Sequence[Cells], label: str, name: str, visit: Visit) -> Header | None:
    """The header among a table's first rows, or None if the table has no data."""
    if not any(map(_reach, rows)):
        return None
    start = named_row(rows, visit.text_field)
    is_named = start is not None
    start = _first_full_row(rows) if start is None else start
    has_names = is_named or _seems_header(rows[start], rows[start + 1 :], visit.text_field)
    cells = rows[start] if has_names else [""] * len(rows[start])
    names, height = _unique(cells), start + has_names
    records = [dict(zip(names, row, strict=False)) for row in rows[height:]]
    if not any(map(_reach, rows[height:])) and len(rows) < EXAMPLE_RECORDS:
        return None
    if titles := sum(map(bool, map(_reach, rows[:start]))):
        visit.left_out.append(LeftOut(name, f"{counted(titles, 'row')} above the header"))
    examples = examples_of([dict.fromkeys(names), *records])
    fields = choose_fields(examples, label, visit)
    # Words above numbers are surely names. Words above words may be the first of the data.
    if has_names and not is_named and not any(map(_has_number, rows[height : height + 3])):
        option = f'--text-field "column {names.index(fields.text[0]) + 1}"'
        reason = f"{fields.text[0]!r}, taken for a header; {option} reads that row too"
        visit.left_out.append(LeftOut(name, reason))
    return Header(names, fields, height)


def _seems_header(row: Cells, below: Sequence[Cells], text_field: str) -> bool:
    # Only a column without a name goes by its number.
    if numbered := _NUMBERED.fullmatch(text_field.strip()):
        index = int(numbered[1]) - 1
        if index < len(row) and row[index].strip():
            return False
    # A label such as "positive" comes again in its column; a name only in a repeated header.
    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return _are_names(row) and not any(cell.strip() and cell == again for cell, again in pairs)


def _has_number(row: Cells) -> bool:
    return len(row) > 1 and any(_NUMBER.fullmatch(cell.strip()) for cell in row)


def named_row(rows: Sequence[Cells], text_field: str) -> int | None:
    """The row that names the text column, which makes it the header whatever comes before it."""
    wanted = (text_field or "text").strip().casefold()
    found = [
        index
        for index, row in enumerate(rows)
        if any(len(cell) < 1000 and cell.strip().casefold() == wanted for cell in row)
    ]
    if not found or found[0] >= _MOST_TITLE_ROWS:
        return None
    # Further down, "text" may be a value, as in a column of message types.
    surely = text_field or found[0] <= _first_full_row(rows)
    return found[0] if surely or (len(found) == 1 and _are_names(rows[found[0]])) else None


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


def tidied(parts: Iterable[Rows]) -> Iterator[Rows]:
    """Without rows that are empty all across, and with the other cells marked as spelled."""
    for rows in parts:
        if rows.columns is not None:
            rows = replace(rows, spelled=True).select(_filled(rows, rows.columns))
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
