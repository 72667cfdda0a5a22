"""Figures and users' text, made readable the same way in every interface."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

_MARKS = {" ": "·", "\t": "⇥", "\n": "↵"}
_HIDDEN = {"Cc", "Cf", "Cs", "Zl", "Zp", "Zs"}
_KINDS = {"N": "Digits", "P": "Punctuation", "S": "Symbols", "Z": "Space", "C": "Control"}
_SCRIPT_NAMES = {
    "CJK": "Han",
    "IDEOGRAPHIC": "Han",
    "KATAKANA-HIRAGANA": "Katakana",
    "MODIFIER": "Other",
}


def visible(text: str) -> str:
    """The text with spaces, line ends and control characters shown. For display only."""
    return "".join(_MARKS.get(char) or _escaped(char) for char in text)


def printable(text: str) -> str:
    """The text with nothing in it that a terminal would obey. Spaces and line ends stay."""
    return "".join(char if char in " \n" else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    return char.encode("unicode_escape").decode() if unicodedata.category(char) in _HIDDEN else char


@cache
def script_of(char: str) -> str:
    """The writing system of a letter, or else what kind of character this is."""
    if kind := _KINDS.get(unicodedata.category(char)[0]):
        return kind
    # Python has no script property, but a letter's name starts with its script.
    first = unicodedata.name(unicodedata.normalize("NFKC", char).lstrip()[0], "Other").split()[0]
    return _SCRIPT_NAMES.get(first, first.capitalize())


def byte_size(size: float) -> str:
    """`byte_size(460_000)` is "460 KB"."""
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def counted(number: int, noun: str, plural: str = "") -> str:
    """`counted(1400, "token")` is "1,400 tokens"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Rounding never hides that something was lost: only 0 is "0%" and only 1 is "100%"."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.01%" if share < 0.0001 else ">99.99%" if share > 0.9999 else f"{share:.2%}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_inert, row) for row in rows)
    return output.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def without_secrets(text: str) -> str:
    """Text without the queries and passwords of the addresses in it."""
    return re.sub(r"://[^\s/]*@", "://", re.sub(r"\?[^\s'\"]+", "", text))
