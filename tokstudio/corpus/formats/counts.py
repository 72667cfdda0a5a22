"""Frequency lists: which column of a table holds counts, and what number each of its cells is."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import BadCountError, CountColumnError
from tokstudio.corpus.segments import Ints
from tokstudio.corpus.sources import Visit
from tokstudio.recipe.corpus import NO_COUNTS

if TYPE_CHECKING:
    import pyarrow as pa

_NAMES = ("count", "frequency", "freq")
#: The names that a table without a header gives to the two columns of a list.
_BARE = ("column 1", "column 2")
_WORD = re.compile(r"[^\s，。！？、]{1,60}|\S")
_TOTAL = re.compile(
    r"(?i)\W*((grand |sub)?totale?|sum(a|me)?|somme|gesamt\w*|toplam|итого|всего|合[计計])\W*"
)
_NUMBER = re.compile(
    r"""\+?(?P<whole> \d{1,30}
                    | (?!0) \d{1,3} (?P<group>[,.\s'’٬]) (?:\d{2,3}(?P=group)){0,9} \d{3})
        (?: (?P<point>[.,٫]) (?P<fraction>\d{1,30}) )? (?P<power>[eE][-+]?\d{1,2})?""",
    re.VERBOSE,
)
#: A thousand and more, or a number with three decimals.
_DOUBTFUL = re.compile(r"\+?(?!0)\d{1,3}([.,])\d{3}")


class CountColumn:
    """Reads one table's counts. Whether `1.200` is 1,200 is told from the rest of the column."""

    def __init__(self, name: str) -> None:
        self.name = name
        #: For a dot and a comma: what it has been seen to be, and its first doubtful cell.
        self._groups: set[str] = set()
        self._points: set[str] = set()
        self._doubts: dict[str, tuple[str, str]] = {}
        self._has_small = self._has_kept_zero = False

    def read(self, value: object, place: str, number: int) -> int:
        """The count in a cell. `place` is like "a.csv, line"."""
        if isinstance(value, str) and len(value) < 19 and value.isdecimal():
            self._has_small |= len(value) < 4
            return int(value)
        place = f"{place} {number:,}"
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        text = "" if is_missing else str(value).strip()
        count = self._number(text.lstrip("-−"), place, is_spelled=isinstance(value, str))
        remedy = "Correct it"
        if not text:
            fault = "is empty"
        elif count is None:
            fault = "is not a number"
        elif count and text[0] in "-−":
            fault = "is negative"
        elif count >= 2**63:
            fault = "does not fit in 64 bits"
        elif count != int(count):
            fault, remedy = "is not a whole number", "Multiply the column and round it"
        else:
            return int(count)
        cell = f" {text[:40]!r}" if text else ""
        raise BadCountError(place, f"the count{cell} in {self.name!r} {fault}", remedy)

    def read_all(self, cells: pa.ChunkedArray) -> Ints | None:
        """None unless every cell is a plain whole number. Safe on several threads."""
        import pyarrow as pa
        import pyarrow.compute as pc

        is_number = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
        if cells.null_count or not (is_number or pc.all(pc.ascii_is_decimal(cells)).as_py()):
            return None
        counts: Ints = cells.cast(pa.int64()).to_numpy()
        if (counts < 1000).any():
            self._has_small = True
        return None if (counts < 0).any() else counts

    def require_certain(self) -> None:
        """Once all cells are read. Beside 87, a sheet would not show 1.2 as 1.200."""
        for sign, (place, text) in self._doubts.items():
            is_likely = self._has_small and (sign == "," or self._has_kept_zero)
            if sign in self._points or not (sign in self._groups or is_likely):
                raise CountColumnError(
                    f"{place}: the count {text!r} in {self.name!r} is ambiguous. It may be "
                    f"{text.replace(sign, '')}, or have three decimals.",
                    "Save the column as whole numbers without separators",
                )

    def _number(self, text: str, place: str, *, is_spelled: bool) -> Decimal | None:
        if is_spelled and (doubt := _DOUBTFUL.fullmatch(text)) and doubt[1] not in self._points:
            self._doubts.setdefault(doubt[1], (place, text))
            self._has_kept_zero |= text.endswith("0")
            return Decimal(text.replace(doubt[1], ""))
        found = _NUMBER.fullmatch(text)
        if not found or (found["group"] and found["group"] == found["point"]):
            return None
        self._groups.add(found["group"])
        if is_spelled and not found["power"]:
            self._points.add(found["point"])
            self._has_small |= len(text) < 4 and not found["point"]
        whole = re.sub(r"\D", "", found["whole"])
        return Decimal(f"{whole}.{found['fraction'] or 0}{found['power'] or ''}")


def choose_counts(
    figures: Mapping[str, list[str]],
    words: Sequence[str],
    columns: Sequence[str],
    label: str,
    visit: Visit,
) -> CountColumn | None:
    """The column that the user named, or the one that makes the table a frequency list.

    `figures` are the `columns` that hold no text, with their first cells if those are strings.
    `words` are the first texts.
    """
    figures = {name: cells for name, cells in figures.items() if _may_count(cells)}
    visit.count_candidates.update(dict.fromkeys(figures))
    wanted = visit.count_field
    if wanted == NO_COUNTS:
        return None
    is_list = _are_words(words)
    is_bare = (
        tuple(columns[:2]) == _BARE
        and len(figures) == 1
        and is_list
        and _are_tallies(figures.get(_BARE[1], ()))
    )
    usual = next((name for each in _NAMES if (name := _find(each, figures))), "")
    name = _find(wanted, columns) if wanted else usual * is_list
    name = name or _BARE[1] * is_bare
    if name:
        visit.ledger.take_counts(name)
        visit.ledger.file.checks.append((column := CountColumn(name)).require_certain)
        return column
    if wanted:
        others = f"Choose one of {', '.join(map(repr, list(figures)[:20]))}" if figures else ""
        raise CountColumnError(
            f"{label} has no field {wanted!r} to take counts from.", others or "Correct the name"
        )
    likely = (name for name, cells in figures.items() if is_list and _are_tallies(cells))
    if offered := usual or next(likely, ""):
        visit.ledger.offer_counts(offered)
    return None


def may_name_counts(name: str, visit: Visit) -> bool:
    return any(_find(each, [name]) for each in (*_NAMES, visit.count_field))


def _find(name: str, columns: Iterable[str]) -> str:
    alike = [each for each in columns if each.strip().casefold() == name.strip().casefold()]
    return name if name in alike else next(iter(alike), "")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _may_count(cells: Sequence[str]) -> bool:
    return not cells or any(map(is_number, cells))


def _nearly_all(some: int, total: int) -> bool:
    """Real lists have the odd phrase, and a word twice for two parts of speech."""
    return some > 0 and total - some <= max(total // 10, total > 4)


def _are_words(texts: Sequence[str]) -> bool:
    texts = [text for text in map(str.strip, texts) if text]
    return _nearly_all(len(set(filter(_WORD.fullmatch, texts))), len(texts))


def _are_tallies(cells: Sequence[str]) -> bool:
    """Without a name, numbers may also be ids in their order, labels of 0 and 1, or scores."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    whole = [cell for cell in cells if is_number(cell) and not re.search(r"^0[.,]\d*[1-9]", cell)]
    if not _nearly_all(len(whole), len(cells)) or set(whole) <= {"0", "1"}:
        return False
    first = int(whole[0]) if whole[0].isdecimal() else 0
    return len(whole) < 2 or whole != [str(first + at) for at in range(len(whole))]


def list_header(rows: Sequence[Sequence[str]], visit: Visit) -> int | None:
    """The row that names the column of counts, and has such numbers below it."""
    if visit.count_field == NO_COUNTS:
        return None
    names = {visit.count_field.strip().casefold()} if visit.count_field else set(_NAMES)
    for index, row in enumerate(rows):
        if any(map(is_number, row)):
            break
        below = rows[index + 1 : index + 4]
        for name, cell in (pair for other in below for pair in zip(row, other, strict=False)):
            if len(row) > 1 and name.strip().casefold() in names and is_number(cell):
                return index
    return None


def bare_list_start(rows: Sequence[Sequence[str]], visit: Visit) -> int | None:
    """The first of rows that are each a text and its count, and have at most a title above."""
    filled = {at: cells for at, row in enumerate(rows) if (cells := _trimmed(row))}
    pairs = {at: cells for at, cells in filled.items() if len(cells) == 2}
    if visit.count_field == NO_COUNTS or not pairs:
        return None
    start = next(iter(pairs))
    titles = [cells for at, cells in filled.items() if at < start]
    texts, cells = zip(*pairs.values(), strict=True)
    is_list = (
        all(len(title) == 1 for title in titles)
        and len(titles) < len(pairs)
        and _nearly_all(len(pairs), len(filled) - len(titles))
        and is_number(cells[0])
        and 2 * sum(map(is_number, texts)) <= len(texts)
        and (visit.count_field == _BARE[1] or (_are_words(texts) and _are_tallies(cells)))
    )
    return start if is_list else None


def _trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)]


def is_list_in_text(start: str, most_lines: int, visit: Visit) -> bool:
    """Whether a text file starts as a frequency list whose cells are set apart by tabs."""
    lines = re.split(r"\r\n?|\n", start, maxsplit=most_lines)[:most_lines]
    rows = [[cell.strip('"') or cell for cell in line.split("\t")] for line in lines]
    if (header := list_header(rows, visit)) is None:
        # The first line may be a header in other words, whose counts are then offered.
        return any(bare_list_start(each, visit) is not None for each in (rows, rows[1:]))
    body = [row for row in rows[header + 1 :] if _trimmed(row)]
    full = [row for row in body if len(row) == len(rows[header])]
    texts = (cells for cells in zip(*full, strict=True) if not all(map(is_number, cells)))
    return _nearly_all(len(full), len(body)) and bool(
        visit.count_field or any(map(_are_words, texts))
    )


def without_totals(parts: Iterable[Rows], visit: Visit) -> Iterator[Rows]:
    """A row called "Total" whose count is the sum of those above it is no word."""
    above = 0.0
    for rows in parts:
        if (counts := rows.batch.counts) is not None:
            data, offsets = rows.batch.data, rows.batch.offsets
            sums = above + np.cumsum(counts, dtype=np.float64)
            above, kept = float(sums[-1]) if len(sums) else above, np.ones(len(counts), bool)
            for at in np.flatnonzero((counts > 0) & (sums == 2.0 * counts)).tolist():
                if _TOTAL.fullmatch(Batch(data, offsets[at : at + 2]).texts()[0]):
                    visit.ledger.leave_records("the total of the counts")
                    kept[at], above = False, above - float(sums[at])
            rows = rows if kept.all() else rows.select(kept[~rows.continues])
        yield rows
