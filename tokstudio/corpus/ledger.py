"""The running account of one pass over a source, and the checks that its sums agree.

What is found is counted where a container states it, and what is read where it comes out. So a
format that loses something gives an error, whatever the cause.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tokstudio.corpus.errors import CorpusError, UnaccountedError
from tokstudio.corpus.record import Account, Amounts, LeftOut, Repeats, Unit, left_out_note
from tokstudio.display import counted

#: For each reason. Further ones are only counted, so that an account stays small.
MOST_NAMED = 100
_LINE = re.compile(r"line (\d[\d,]*)")


@dataclass
class FileSums:
    """The figures of the file that is being read."""

    #: The path inside the source, and what messages call the file.
    inside: str = ""
    label: str = ""
    #: The records that the file says it has, or that its parser has found.
    held: int = 0
    #: The documents that came out, and how many of them have no text.
    documents: int = 0
    empty: int = 0
    #: Rows that are empty all across, which give no document.
    blank: int = 0
    left_out: int = 0
    #: Bytes of text that were decoded, and that the format has dealt with.
    decoded: int = 0
    parsed: int = 0
    #: Plain text has none, but for its lines that are bad.
    has_records: bool = False
    #: What the format has learned at the file's start, if it can go on from any line with that.
    layout: object = None
    #: What can be told only once the whole file has been read. Each raises an error or passes.
    checks: list[Callable[[], None]] = field(default_factory=list)

    def require(self, what: str, held: int, accounted: int) -> None:
        if held != accounted:
            raise UnaccountedError(self.label, what, held, accounted)


@dataclass
class Ledger:
    file: FileSums = field(default_factory=FileSums)
    #: The bytes of the files that have been read or left out so far.
    passed: int = 0
    _found: Counter[str] = field(default_factory=Counter)
    _read: Counter[str] = field(default_factory=Counter)
    _empty: int = 0
    _with_markup: int = 0
    _named: dict[tuple[Unit, str], list[LeftOut]] = field(default_factory=dict)
    _others: Counter[tuple[Unit, str]] = field(default_factory=Counter)
    _others_size: Counter[tuple[Unit, str]] = field(default_factory=Counter)
    _guessed: list[tuple[str, str]] = field(default_factory=list)
    _count_fields: dict[str, None] = field(default_factory=dict)
    _offered_counts: dict[str, None] = field(default_factory=dict)
    _repeats: Repeats = field(default_factory=Repeats)

    @property
    def found(self) -> int:
        """The bytes of the files that have been found so far."""
        return self._found["size"]

    def find(self, size: int, files: int = 1) -> None:
        """Count files that a folder or an archive lists. Each must be read or left out."""
        self._found["files"] += files
        self._found["size"] += size

    def unpack(self, size: int) -> None:
        """A file turns out to be an archive, whose members are found in its place."""
        self.find(-size, -1)

    def leave_folder(self, inside: str, reason: str) -> None:
        self._leave("folder", reason, f"{inside}/")

    def leave_file(self, inside: str, reason: str, size: int) -> None:
        self._leave("file", reason, inside, size=size)

    def leave_sheet(self, place: str, reason: str) -> None:
        self._leave("sheet", reason, self.file.inside, place)

    def leave_records(self, reason: str, count: int = 1, place: str = "") -> None:
        """Of the file that is being read."""
        self.file.left_out += count
        self._leave("record", reason, self.file.inside, place, count)

    def leave_parts(self, unit: Unit, reason: str, count: int) -> None:
        """Pages or words of the document that is being read."""
        self._leave(unit, reason, self.file.inside, count=count)

    def keep_markup(self) -> None:
        self._with_markup += 1

    def guess(self, encoding: str) -> None:
        self._guessed.append((self.file.inside, encoding))

    def take_counts(self, column: str) -> None:
        self._count_fields[column] = None

    def offer_counts(self, column: str) -> None:
        self._offered_counts[column] = None

    def leave_repeats(self, lines: int, size: int) -> None:
        self._repeats += Repeats(lines=lines, size=size)

    def forget_lines(self) -> None:
        self._repeats += Repeats(restarts=1)

    def close_file(self, size: int) -> None:
        """Count the file as read."""
        file = self.file
        if size and not (file.documents or file.left_out):
            self.leave_file(file.inside, "no text in it", size)
            return
        self._read["files"] += 1
        self._read["size"] += size
        self.passed += size
        self._found["records"] += file.held
        if file.has_records:
            self._read["records"] += file.documents + file.blank
            self._empty += file.empty + file.blank

    def absorb(self, later: Ledger, *, same_file: bool = False) -> None:
        """Go on with what was read next, elsewhere: more files, or the open file's next span."""
        for items in later._named.values():
            for item in items:
                self._leave(
                    item.unit, item.reason, item.name or "", item.place, item.count, item.size
                )
        self._others.update(later._others)
        self._others_size.update(later._others_size)
        if same_file:
            for name in ("held", "documents", "empty", "blank", "left_out"):
                setattr(self.file, name, getattr(self.file, name) + getattr(later.file, name))
            return
        self.file = later.file
        self._found.update(later._found)
        self._read.update(later._read)
        self._empty += later._empty
        self._with_markup += later._with_markup
        self._guessed += later._guessed
        self._count_fields |= later._count_fields
        self._offered_counts |= later._offered_counts
        self._repeats += later._repeats

    def account(self) -> Account:
        others = (
            LeftOut(unit=unit, reason=why, count=count, size=self._others_size[unit, why])
            for (unit, why), count in self._others.items()
        )
        return Account(
            found=Amounts(**self._found),
            read=Amounts(**self._read),
            left_out=(*(item for items in self._named.values() for item in items), *others),
            empty_records=self._empty,
            with_markup=self._with_markup,
            guessed=tuple(self._guessed[:MOST_NAMED]),
            guessed_files=len(self._guessed),
            count_fields=tuple(self._count_fields)[:MOST_NAMED],
            offered_counts=tuple(self._offered_counts)[:MOST_NAMED],
            repeats=self._repeats,
        )

    def _leave(
        self, unit: Unit, reason: str, name: str, place: str = "", count: int = 1, size: int = 0
    ) -> None:
        self.passed += size
        named = self._named.setdefault((unit, reason), [])
        # Decoding runs ahead of parsing, by more with more threads, so bad lines come out of order.
        at = len(named)
        while at and named[at - 1].name == name and 0 < _line(place) < _line(named[at - 1].place):
            at -= 1
        if at < MOST_NAMED:
            item = LeftOut(unit=unit, reason=reason, name=name, place=place, count=count, size=size)
            named.insert(at, item)
            if len(named) <= MOST_NAMED:
                return
            count, size = named[-1].count, named.pop().size
        self._others[unit, reason] += count
        self._others_size[unit, reason] += size


def _line(place: str) -> int:
    found = _LINE.match(place)
    return int(found[1].replace(",", "")) if found else 0


def require_balance(account: Account, source: str) -> None:
    """Raise an error unless all that was found was read or left out."""
    accounted = account.read + account.unread + account.undrawn
    for name, found in account.found:
        if found != getattr(accounted, name):
            what = "bytes" if name == "size" else name
            raise UnaccountedError(source, what, found, getattr(accounted, name))


def no_text(source: str, account: Account) -> CorpusError:
    bad, empty = account.bad_records, account.empty_records
    reasons = [
        f"Skipped {counted(bad, 'bad record')}." if bad else "",
        f"The text is empty in {counted(empty, 'record')}." if empty else "",
        left_out_note([(source, account)]),
    ]
    return CorpusError(
        f"There is no text in {source}. {' '.join(filter(None, reasons)) or 'It is empty.'}",
        "Remove that source, or add one that holds text in its place.",
    )
