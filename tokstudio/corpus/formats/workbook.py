"""Excel and OpenDocument workbooks. Every visible sheet that has the text column is read."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import CorpusError, DamagedError, FieldError
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS
from tokstudio.corpus.formats.header import Cells, find_header, named_row, tidied
from tokstudio.corpus.formats.records import RecordReader
from tokstudio.corpus.sources import LeftOut, Visit
from tokstudio.display import byte_size

_MOST_NOTES = 5


def read_workbook(entry: Entry, visit: Visit) -> Iterator[Rows]:
    with _opened(entry) as book:
        sheets = _sheets_to_read(book, entry, visit)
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
        visit.left_out.append(LeftOut(_named(entry.short_name, sheet), "no text column"))


def _named(file: str, sheet: str) -> str:
    return f"{file}, sheet {sheet!r}"


def _sheets_to_read(book: CalamineWorkbook, entry: Entry, visit: Visit) -> list[str]:
    """If some sheets name the text column, the others are taken for notes or totals."""
    reasons = {
        sheet.name: "" if sheet.visible == SheetVisibleEnum.Visible else "hidden"
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }
    sheets = [sheet for sheet, reason in reasons.items() if not reason]
    if len(sheets) > 1:
        heads = {sheet: list(islice(_rows(book, sheet), EXAMPLE_RECORDS)) for sheet in sheets}
        filled = [sheet for sheet in sheets if heads[sheet]]
        named = [each for each in filled if named_row(heads[each], visit.text_field) is not None]
        sheets = named or [each for each in filled if not _are_notes(heads[each], heads.values())]
        reasons |= {sheet: "no text column" for sheet in filled if sheet not in sheets}
    visit.left_out += [
        LeftOut(_named(entry.short_name, sheet), why) for sheet, why in reasons.items() if why
    ]
    return sheets


def _are_notes(rows: list[Cells], sheets: Iterable[list[Cells]]) -> bool:
    """A few lines that have nothing in common with the longest sheet."""
    longest = max(sheets, key=len)
    known = {cell for row in longest for cell in row if cell}
    return len(rows) <= _MOST_NOTES and not any(cell in known for row in rows for cell in row)


def _rows(book: CalamineWorkbook, name: str) -> Iterator[Cells]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is not None:
        yield from ([_text(cell) for cell in row] for row in sheet.iter_rows())


def _read_sheet(book: CalamineWorkbook, sheet: str, entry: Entry, visit: Visit) -> Iterator[Rows]:
    rows, label = _rows(book, sheet), _named(entry.label, sheet)
    first = list(islice(rows, EXAMPLE_RECORDS))
    if header := find_header(first, label, _named(entry.short_name, sheet), visit):
        place = f"{label}, row"
        numbered = islice(enumerate(chain(first, rows), 1), header.height, None)
        records = header.records(numbered, place, visit)
        yield from tidied(RecordReader(header.fields, place, visit).rows(records))


def _text(cell: object) -> str:
    """A cell as a CSV export would have it. Excel keeps whole numbers as floats."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _opened(entry: Entry) -> Iterator[CalamineWorkbook]:
    with entry.on_disk() as path:
        try:
            _check_size(path, entry.label)
            with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                yield book
        except (CalamineError, zipfile.BadZipFile) as error:
            raise DamagedError(entry.label, error) from error


def _check_size(path: str, label: str) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    allowed = max(limits.EXPANSION_FLOOR, limits.EXPANSION_RATIO * Path(path).stat().st_size)
    if size > min(allowed, limits.WORKBOOK_BYTES):
        raise CorpusError(
            f"{label} unpacks to {byte_size(size)}, which is more than a workbook may.",
            "Save its sheets as CSV files, which can be of any size.",
        )
