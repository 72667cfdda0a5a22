"""A JSON file that is one document, most often a list of records, read a record at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError, TooLongError
from tokstudio.corpus.files.decoding import Block
from tokstudio.corpus.formats.conversations import is_turn
from tokstudio.corpus.formats.records import Numbered
from tokstudio.corpus.sources import Visit

_NOT_SPACE = re.compile(r"[^ \t\n]")
#: A value that fails this near the end of the text so far may only be incomplete.
_LONGEST_TOKEN = 32
#: From how many members on an object is a collection, if they are all alike.
_FEWEST_RECORDS = 5
_FEWEST_TEXTS = 100


class SpelledNumber(float):
    """A number that knows that it was written as 1.10."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def document_records(blocks: Iterator[Block], label: str, visit: Visit) -> Iterator[Numbered]:
    for record in _records(_Scanner(blocks, label, visit)):
        visit.ledger.file.held += 1
        yield record


def _records(scanner: _Scanner) -> Iterator[Numbered]:
    while start := scanner.peek():
        if start == "[":
            yield from _items(scanner)
        else:
            line = scanner.line()
            yield from ((line, as_record(value)) for value in _unwrapped(scanner.value()))


def as_record(value: Any) -> dict[str, Any]:
    """A bare string or list of turns stands for a record with that one field."""
    if isinstance(value, dict):
        return value
    return {"messages" if isinstance(value, list) and any(map(is_turn, value)) else "text": value}


def _items(scanner: _Scanner) -> Iterator[Numbered]:
    scanner.expect("[")
    if scanner.peek() == "]":
        scanner.expect("]")
        return
    while True:
        scanner.peek()
        yield scanner.line(), as_record(scanner.value())
        if scanner.expect(",]") == "]":
            return


def _unwrapped(value: Any, depth: int = 0) -> list[Any]:
    """The records in `{"data": [...]}` or in a table saved by columns; else the value itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    match value:
        case {"columns": list(names), "data": [list(), *_] as rows}:
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    members = list(value.values())
    if all(isinstance(member, dict) and member for member in members):
        if all(key.isdigit() for member in members for key in member):
            keys = dict.fromkeys(key for member in members for key in member)
            return [{name: value[name].get(key) for name in value} for key in keys]
        if len(members) == 1 and depth < 3 and len(inner := _unwrapped(members[0], depth + 1)) > 1:
            return inner
    if _is_by_id(value):
        return members
    lists = [member for member in members if isinstance(member, list) and member]
    tables = [items for items in lists if isinstance(items[0], dict) and not is_turn(items[0])]
    # Several tables with the same fields are parts of one, such as "train" and "test".
    if len({frozenset(items[0]) for items in tables}) == 1 and "text" not in map(str.lower, value):
        return [record for items in tables for record in items]
    by_columns = len(lists) == len(members) and len(set(map(len, lists))) == 1
    if by_columns and not any(is_turn(items[0]) for items in lists):
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    return [value]


def _is_by_id(value: dict[str, Any]) -> bool:
    """Whether the keys name records or texts, and not the fields of one record."""
    members = value.values()
    if all(isinstance(member, dict) for member in members):
        is_many = len(value) >= _FEWEST_RECORDS and len(set(map(frozenset, members))) == 1
    elif all(isinstance(member, str) for member in members):
        is_many = len(value) >= _FEWEST_TEXTS and "text" not in map(str.lower, value)
    else:
        return False
    return is_many or all(key.isdigit() for key in value)


class _Scanner:
    """Takes one value after another from text that arrives in blocks."""

    def __init__(self, blocks: Iterator[Block], label: str, visit: Visit) -> None:
        self._blocks = blocks
        self._sums = visit.ledger.file
        self._label = label
        self._decode = json.JSONDecoder(
            parse_float=SpelledNumber if visit.mixed else float
        ).raw_decode
        self._text = ""
        self._position = 0
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    def peek(self) -> str:
        """Move to the next character that is not a space, and return it; "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._extend():
                return ""
        self._position = found.start()
        return found[0]

    def expect(self, characters: str) -> str:
        found = self.peek()
        if not found or found not in characters:
            wanted = " or ".join(map(repr, characters))
            raise self._broken(f"Expecting {wanted}" if found else "The file ends early")
        self._position += 1
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = self._decode(self._text, self._position)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._text) - _LONGEST_TOKEN
                if (near_end or error.msg.startswith("Unterminated")) and self._extend():
                    continue
                self._position = error.pos
                raise self._broken(error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise self._broken("Nested too deeply") from None
            except ValueError:
                raise self._broken("A number has too many digits") from None
            cut_short = isinstance(value, int | float) and end > len(self._text) - _LONGEST_TOKEN
            if not (cut_short and self._extend()):
                self._position = end
                return value

    def _extend(self) -> bool:
        """Double the unread text at least, so that a long value is not parsed over and over."""
        unread = len(self._text) - self._position
        if unread > limits.RECORD_BYTES:
            raise TooLongError(f"{self._label}, line {self.line():,}")
        more, size = [], 0
        for block in self._blocks:
            more.append(block.data.decode())
            size += len(block.data)
            if size > min(unread, limits.RECORD_BYTES - unread):
                break
        self._sums.parsed += size
        if size:
            self.line()
            self._text = "".join([self._text[self._position :], *more])
            self._position = self._counted = 0
        return bool(size)

    def _broken(self, fault: str) -> CorpusError:
        return CorpusError(
            f"{self._label}, line {self.line():,}: not valid JSON ({fault}).",
            "Correct it, leave the file out, or read it as plain text (--format text).",
        )
