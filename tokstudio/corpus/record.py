"""What a corpus held when it was read: the account of each source, and how it is put in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self, get_args

from tokstudio.corpus import limits
from tokstudio.corpus.encodings import ENCODINGS
from tokstudio.display import byte_size, counted
from tokstudio.recipe.corpus import Reading
from tokstudio.recipe.options import Options

Unit = Literal["folder", "file", "sheet", "record", "page", "word"]

BAD = "cannot be read"
_UNITS: tuple[Unit, ...] = get_args(Unit)
_MOST_IN_A_NOTE = 8
#: How the reasons start that nobody is surprised by.
_ROUTINE = ("hidden", "dataset", "a dataset's", "written by", "excluded", "matches no", "part of a")
_MOST_REASONS, _MOST_FOR_A_REASON = 6, 3


class LeftOut(Options):
    """Something of a source that is not read, and why."""

    unit: Unit
    reason: str
    #: The path inside the source, which is empty for the source itself. None stands for all the
    #: others with this reason, once many have been named.
    name: str | None = None
    #: Where in that file, such as "line 5: not valid JSON".
    place: str = ""
    count: int = 1
    size: int = 0

    @property
    def is_file(self) -> bool:
        return self.unit == "file"

    @property
    def is_routine(self) -> bool:
        """Whether it is clutter, or was left out on request."""
        return self.reason.startswith(_ROUTINE)

    def described(self, source: str) -> str:
        if self.name is None:
            return f"{counted(self.count, f'more {self.unit}')} ({self.reason})"
        is_counted = self.unit in ("record", "page", "word") and self.reason != BAD
        several = counted(self.count, self.unit) if is_counted else ""
        return (
            f"{', '.join(filter(None, (self.name or source, self.place, several)))} ({self.reason})"
        )


class _Sums(Options):
    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Amounts(_Sums):
    """A member of an archive is a file. Its bytes are those that its folder or archive lists."""

    files: int = 0
    size: int = 0
    records: int = 0


class Repeats(_Sums):
    """Lines that were read, and left out because they had come before."""

    lines: int = 0
    #: With the blank lines after them.
    size: int = 0
    #: How often the memory for lines was full, and was emptied.
    restarts: int = 0


class Account(_Sums):
    """What was found in a source is what was read and what was left out. It names files."""

    found: Amounts = Amounts()
    read: Amounts = Amounts()
    left_out: tuple[LeftOut, ...] = ()
    #: The files, and the bytes of all files, that a sample of a remote source did not fetch.
    undrawn: Amounts = Amounts()
    #: Of the records that were read, those without text.
    empty_records: int = 0
    #: The first of the files whose encoding was guessed, each with the guess, and their number.
    guessed: tuple[tuple[str, str], ...] = ()
    guessed_files: int = 0
    #: Web pages and transcripts that were read as they are, as source code is.
    with_markup: int = 0
    #: What the files turned out to be, such as "gz" and "CSV".
    formats: tuple[str, ...] = ()
    #: The columns that were read as counts, and those that were not but look like them.
    count_fields: tuple[str, ...] = ()
    offered_counts: tuple[str, ...] = ()
    repeats: Repeats = Repeats()

    @property
    def unread(self) -> Amounts:
        """The sums of `left_out`. A folder or a sheet is left out unopened, and adds nothing."""
        size = sum(item.size for item in self.left_out)
        return Amounts(files=self.count("file"), size=size, records=self.count("record"))

    @property
    def bad_records(self) -> int:
        return sum(item.count for item in self.left_out if item.reason == BAD)

    def count(self, unit: Unit) -> int:
        """How many of these were left out."""
        return sum(item.count for item in self.left_out if item.unit == unit)

    def summary(self, *, complete: bool = True) -> str:
        """One short line without names. A quick look at a large source is not `complete`."""
        markup = f" {_with_markup(self.with_markup)}" if self.with_markup else ""
        missing = [counted(self.count(unit), unit) for unit in _UNITS if self.count(unit)]
        if self.repeats.lines:
            size = byte_size(self.repeats.size)
            missing.append(f"{counted(self.repeats.lines, 'repeated line')} ({size})")
        if not complete:
            rest = f" Left out so far: {_and(missing)}." if missing else ""
            return f"Looked at a part of {_amounts(self.found.replace(records=0))}.{rest}{markup}"
        empty = f", of which {self.empty_records:,} without text" if self.empty_records else ""
        rest = f"Left out {_and(missing)}." if missing else "Nothing was left out."
        if self.undrawn.size:
            spared = f"The sample had no need of the other {byte_size(self.undrawn.size)}."
            rest = f"{spared} {rest}" if missing else spared
        counts = ", using their counts" if self.count_fields else ""
        return f"Read {_amounts(self.read)}{empty}{counts}. {rest}{markup}"

    def details(self, source: str) -> Iterator[str]:
        """A line for each thing that was left out or guessed."""
        for item in sorted(self.left_out, key=lambda item: item.is_routine):
            size = f", {byte_size(item.size)}" if item.size else ""
            yield f"Left out: {item.described(source)}{size}"
        yield from (f"Counts: the column {name!r}" for name in self.count_fields)
        yield from (f"Guessed: {each}" for each in _guesses(source, self))
        if more := self.guessed_files - len(self.guessed):
            yield f"Guessed: the encoding of {counted(more, 'more file')}"


class SourceRecord(Options):
    """What one source held when it was read. `name` is never a path or corpus text."""

    name: str
    size: int
    hash: str
    #: None in a run of format 1. It is never exported.
    account: Account | None = None


class CorpusRecord(Options):
    """What was read, with one entry in `sources` for each source of the recipe."""

    sources: tuple[SourceRecord, ...] = ()
    #: These two are of the text that was used, after a sample and the held-out share.
    documents: int = 0
    text_bytes: int = 0
    skipped_records: int = 0
    #: A share was to be held out, and no passage fell into it.
    nothing_held_out: bool = False

    def summary(self) -> str:
        """The account of all the sources in one line, or "" if there is none."""
        accounts = [account for _, account in self._accounts()]
        return sum(accounts, Account()).summary() if accounts else ""

    def details(self) -> list[str]:
        """Each source's account, with everything that was left out."""
        lines, accounts = [], self._accounts()
        for name, account in accounts:
            # The summary of a lone source is that of the corpus.
            rest = f" {account.summary()}" if len(accounts) > 1 else ""
            lines.append(f"{name}: Found {_amounts(account.found)}.{rest}")
            lines += (f"  {line}" for line in account.details(name))
        return lines

    @property
    def reading(self) -> Reading:
        formats = [source.account.formats if source.account else () for source in self.sources]
        has_counts = any(account.count_fields for _, account in self._accounts())
        return Reading(formats, self.nothing_held_out, has_counts)

    def notes(self) -> list[str]:
        """What the user should know about how the text was read."""
        accounts = self._accounts()
        guesses = [each for name, account in accounts for each in _guesses(name, account)]
        guessed = _first_few(guesses, sum(account.guessed_files for _, account in accounts))
        note = f"Read {guessed}. If that is wrong, choose the encoding."
        notes = (*_count_notes(accounts), _restart_note(accounts), note * bool(guesses))
        return [*self._left_out_notes(), *filter(None, notes)]

    def beside_account(self, notes: Iterable[str]) -> list[str]:
        """The notes that are still worth showing next to the summary and its details."""
        repeated = self._left_out_notes() if self._accounts() else []
        return [note for note in notes if note not in repeated]

    def _left_out_notes(self) -> list[str]:
        bad = self.skipped_records
        skipped = f"Skipped {counted(bad, 'bad record')}." if bad else ""
        return list(filter(None, (left_out_note(self._accounts()), skipped)))

    def _accounts(self) -> list[tuple[str, Account]]:
        return [(each.name, each.account) for each in self.sources if each.account]


def left_out_note(accounts: Iterable[tuple[str, Account]]) -> str:
    """A sentence that names the first few but for bad records, or "" if there are none."""
    items = [(name, item) for name, item in _routine_last(accounts) if item.reason != BAD]
    named = [item.described(name) for name, item in items if item.name is not None]
    unnamed = sum(item.count for _, item in items if item.name is None)
    return f"Left out: {_first_few(named, len(named) + unnamed)}." if named else ""


def left_out_notice(accounts: Sequence[tuple[str, Account]]) -> list[str]:
    """How much is left out, but for records, and a line for each reason. Routine ones come last."""
    reasons: dict[str, list[tuple[str, LeftOut]]] = {}
    for source, item in _routine_last(accounts):
        if item.unit != "record":
            reasons.setdefault(item.reason, []).append((source, item))
    lines = []
    # The line that counts the rest takes the place of a reason.
    shown = _MOST_REASONS - (len(reasons) > _MOST_REASONS)
    for reason, items in list(reasons.items())[:shown]:
        names = [
            _short(item, source, len(accounts) > 1)
            for source, item in items
            if item.name is not None
        ]
        total = len(names) + sum(item.count for _, item in items if item.name is None)
        most = 1 if items[0][1].is_routine and total > _MOST_FOR_A_REASON else _MOST_FOR_A_REASON
        lines.append(f"{reason[:1].upper()}{reason[1:]}: {_first_few(names, total, most)}")
    if more := len(reasons) - len(lines):
        lines.append(f"And {counted(more, 'more reason')}")
    whole = sum((account for _, account in accounts), Account())
    amounts = [
        counted(whole.count(each), each)
        for each in _UNITS
        if each != "record" and whole.count(each)
    ]
    return [_and(amounts), *lines] if lines else []


def _routine_last(accounts: Iterable[tuple[str, Account]]) -> list[tuple[str, LeftOut]]:
    """Clutter must not push a document that cannot be read off a short list."""
    found = [(name, item) for name, each in accounts for item in each.left_out]
    return sorted(found, key=lambda pair: pair[1].is_routine)


def _short(item: LeftOut, source: str, with_source: bool) -> str:
    path = "/".join(filter(None, (source if with_source or not item.name else "", item.name)))
    path = path if len(path) <= 48 else f"{path[:15]}…{path[-32:]}"
    if item.unit in ("page", "word"):
        return f"{counted(item.count, item.unit)} of {path}"
    return f"{path} ({item.place})" if item.place else path


def _count_notes(accounts: Sequence[tuple[str, Account]]) -> Iterator[str]:
    taken = [f"{field!r} of {name}" for name, each in accounts for field in each.count_fields]
    if taken:
        yield (
            f"Read as a frequency list, with the counts in {_first_few(taken, len(taken))}. "
            "To count each row once, set the count field to none."
        )
    offered = [f"{field!r} of {name}" for name, each in accounts for field in each.offered_counts]
    if offered:
        yield (
            f"Each row counts once. If {_first_few(offered, len(offered))} says how often it "
            "occurs, choose that as the count field."
        )


def _restart_note(accounts: Sequence[tuple[str, Account]]) -> str:
    if not (restarts := sum(account.repeats.restarts for _, account in accounts)):
        return ""
    return (
        f"The corpus has more than {limits.DISTINCT_LINES:,} distinct lines, which is all that are "
        f"remembered at once. So a repeated line may count up to {restarts + 1:,} times."
    )


def _guesses(source: str, account: Account) -> list[str]:
    return [f"{name or source} as {ENCODINGS.get(each, each)}" for name, each in account.guessed]


def _with_markup(files: int) -> str:
    return (
        f"Read {counted(files, 'file')} as source code, with the markup. "
        'For the words alone, set "Extract words" (--extract) to always.'
    )


def _amounts(amounts: Amounts) -> str:
    files = f"{counted(amounts.files, 'file')} ({byte_size(amounts.size)})"
    return f"{files} with {counted(amounts.records, 'record')}" if amounts.records else files


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _first_few(names: Sequence[str], total: int, most: int = _MOST_IN_A_NOTE) -> str:
    more = total - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more else "")
