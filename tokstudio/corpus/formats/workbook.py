"""Excel and OpenDocument workbooks. Every visible sheet that has the text column is read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import DamagedError, FieldError
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS
from tokstudio.corpus.formats.header import Cells, find_header, named_row, tidied
from tokstudio.corpus.formats.records import RecordReader
from tokstudio.corpus.formats.workbook_file import check_workbook
from tokstudio.corpus.sources import Visit

_MOST_NOTES = 5


def read_workbook(entry: Entry, visit: Visit) -> Iterator[Rows]:
    with _opened(entry, visit) as book:
        sheets = _sheets_to_read(book, visit)
        faults: dict[str, FieldError] = {}
        for done, sheet in enumerate(sheets, 1):
            try:
                yield from _read_sheet(book, sheet, entry, visit)
            except FieldError as error:
                faults[sheet] = error
            entry.advance_to(done / len(sheets))
    for sheet, fault in faults.items():
        # A sheet of figures may be passed over, but not one that needs a choice.
        if fault.candidates or len(faults) == len(sheets):
            raise fault
        visit.ledger.leave_sheet(_place(sheet), "no text column")


def _place(sheet: str) -> str:
    return f"sheet {sheet!r}"


def _sheets_to_read(book: CalamineWorkbook, visit: Visit) -> list[str]:
    """If some sheets name the text column, the others are taken for notes or totals."""
    reasons = {
        sheet.name: "" if sheet.visible == SheetVisibleEnum.Visible else "hidden"
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }
    sheets = [sheet for sheet, reason in reasons.items() if not reason]
    if len(sheets) > 1:
        heads = {
            sheet: list(islice(_rows(_loaded(book, sheet)), EXAMPLE_RECORDS)) for sheet in sheets
        }
        filled = [sheet for sheet in sheets if heads[sheet]]
        named = [each for each in filled if named_row(heads[each], visit.text_fields) is not None]
        sheets = named or [each for each in filled if not _are_notes(heads[each], heads.values())]
        reasons |= {sheet: "no text column" for sheet in filled if sheet not in sheets}
    for sheet, reason in reasons.items():
        if reason:
            visit.ledger.leave_sheet(_place(sheet), reason)
    return sheets


def _are_notes(rows: list[Cells], sheets: Iterable[list[Cells]]) -> bool:
    """A few lines that have nothing in common with the longest sheet."""
    longest = max(sheets, key=len)
    known = {cell for row in longest for cell in row if cell}
    return len(rows) <= _MOST_NOTES and not any(cell in known for row in rows for cell in row)


def _loaded(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: CalamineSheet) -> Iterator[Cells]:
    """From the first row that has a value."""
    if sheet.start is not None:
        rows = islice(sheet.iter_rows(), sheet.start[0], None)
        for row in rows:
            # A stray cell may have a million empty rows above it.
            yield [""] * len(row) if row.count("") == len(row) else [_text(cell) for cell in row]


def _read_sheet(book: CalamineWorkbook, name: str, entry: Entry, visit: Visit) -> Iterator[Rows]:
    sheet, label = _loaded(book, name), f"{entry.label}, {_place(name)}"
    if sheet.start is None or sheet.end is None:
        return
    above, rows = sheet.start[0], _rows(sheet)
    first = list(islice(rows, EXAMPLE_RECORDS))
    if not (header := find_header(first, label, visit, _place(name))):
        visit.ledger.leave_sheet(_place(name), "no rows below the header")
        return
    visit.ledger.file.held += sheet.end[0] + 1 - above - header.height
    place = f"{label}, row"
    numbered = islice(enumerate(chain(first, rows), above + 1), header.height, None)
    filled = _without_blank(numbered, visit) if len(header.names) > 1 else numbered
    reader = RecordReader(header.fields, place, visit, has_header=True)
    yield from tidied(reader.rows(header.records(filled, place, visit)), visit)


def _without_blank(rows: Iterable[tuple[int, Cells]], visit: Visit) -> Iterator[tuple[int, Cells]]:
    for number, cells in rows:
        if any(cells):
            yield number, cells
        else:
            visit.ledger.file.blank += 1
            visit.progress.check()


def _text(cell: object) -> str:
    """A cell as a CSV export would have it. Excel keeps whole numbers as floats."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _opened(entry: Entry, visit: Visit) -> Iterator[CalamineWorkbook]:
    with entry.on_disk() as path:
        check_workbook(path, entry.label, visit.progress)
        try:
            with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                yield book
        except CalamineError as error:
            raise DamagedError(entry.label, error) from error
