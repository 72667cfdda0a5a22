"""Which field of a table's records holds the text, and how to get the text out of it."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tokstudio.corpus.errors import Candidate, FieldError
from tokstudio.corpus.formats.conversations import (
    SPEECH,
    USUAL_FIELDS,
    messages,
    speech_key,
    spelled_turns,
)
from tokstudio.corpus.formats.counts import CountColumn, choose_counts
from tokstudio.corpus.sources import Visit
from tokstudio.display import printable

#: The keys that lead to a field. Lists on the way are passed through.
FieldPath = tuple[str, ...]
#: Each field of the first records, with its values that are strings.
Examples = Mapping[FieldPath, list[str]]

EXAMPLE_RECORDS = 300
#: What stands between the turns of a chat, or the items of any other list, in one document.
SEPARATOR = "\n"
_DEEPEST_FIELD = 8
_MOST_LISTED = 20
_EXAMPLE_LENGTH = 200
_LETTER = re.compile(r"[^\W\d_]")
_MISSING = re.compile(r"|nan|n/?a|null|none|#[\w/!?]+", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
#: Numbers, dates and truth values, which have letters in some spellings.
_FIGURE = re.compile(
    rf"(?=.*\d)([-+\d:.,/ ]|(?<=\d)[tez]|[ap]m|{_MONTH}){{1,40}}+|true|false|-?inf(inity)?",
    re.IGNORECASE,
)


class Speech(str):
    """The last key of a path that leads to a conversation, whose messages give the text."""

    __slots__ = ()


@dataclass(frozen=True)
class Fields:
    """Where the text is, and the second text if pairs are wanted."""

    #: The texts of several fields are joined into one document.
    text: tuple[FieldPath, ...]
    pair: FieldPath | None = None
    #: In a frequency list, how often each text occurs.
    count: CountColumn | None = None

    @property
    def sides(self) -> list[tuple[FieldPath, ...]]:
        """The fields of the first text and, if there is one, of the second."""
        return [self.text] if self.pair is None else [self.text, (self.pair,)]

    @property
    def paths(self) -> list[FieldPath]:
        return [path for side in self.sides for path in side]

    @property
    def columns(self) -> list[str]:
        count = [self.count.name] if self.count else []
        return list(dict.fromkeys([*(path[0] for path in self.paths), *count]))

    def others(self, columns: Iterable[str]) -> list[str]:
        paths = set(self.paths)
        return [name for name in columns if (name,) not in paths]


def joined(texts: Iterable[bytes]) -> bytes:
    """The document that a record's fields make. An empty one adds no line."""
    return SEPARATOR.encode().join(filter(None, texts))


def choose_fields(examples: Examples, label: str, visit: Visit) -> Fields:
    """The fields that the user named, the one called "text", a chat, or the only text."""
    texts = _with_text(examples)
    chats = [path for path in texts if _is_usual_chat(path)]
    candidates = tuple(
        Candidate(".".join(path), max(examples[path][:5], key=len)) for path in texts
    )
    visit.candidates = visit.candidates or candidates

    def named(name: str, option: str) -> FieldPath:
        if found := _find(name, examples):
            return found
        raise _asking(f"{label} has no field {name!r}.", option, candidates)

    if visit.text_fields:
        text = tuple(dict.fromkeys(named(name, "--text-field") for name in visit.text_fields))
    elif only := _find("text", examples) or _only(chats) or _only(texts):
        text = (only,)
    else:
        fault = "several fields that hold text" if texts else "no field that holds text"
        raise _asking(f"{label} has {fault}.", "--text-field (repeat it for several)", candidates)
    visit.fields.update(dict.fromkeys(map(".".join, text)))
    pair = named(visit.pair_field, "--pair-field") if visit.pair_field else None
    return Fields(text, pair, _count_column(examples, text, label, visit))


def _count_column(
    examples: Examples, text: tuple[FieldPath, ...], label: str, visit: Visit
) -> CountColumn | None:
    columns = {path[0]: values for path, values in examples.items() if len(path) == 1}
    figures = {
        name: values
        for name, values in columns.items()
        if (name,) not in text and not _are_text(values)
    }
    words = examples[text[0]] if len(text) == 1 else []
    return choose_counts(figures, words, list(columns), label, visit)


def _with_text(examples: Examples) -> list[FieldPath]:
    """A conversation is one field, without the names of its speakers and of their tools."""
    texts = [
        path
        for path, values in examples.items()
        if _are_text(values) or (values and _is_usual_chat(path))
    ]
    chats = {path[:-1]: path for path in reversed(texts) if isinstance(path[-1], Speech)}
    return [
        path
        for path in texts
        if all(chats.get(path[:length], path) == path for length in range(1, len(path)))
    ]


def _is_usual_chat(path: FieldPath) -> bool:
    return len(path) > 1 and isinstance(path[-1], Speech) and path[-2].lower() in USUAL_FIELDS


def _only(paths: list[FieldPath]) -> FieldPath:
    return paths[0] if len(paths) == 1 else ()


def _are_text(values: list[str]) -> bool:
    """A column of figures with a stray word in it, such as "Total", is not text."""
    given = [value for value in map(str.strip, values) if not _MISSING.fullmatch(value)]
    worded = sum(bool(_LETTER.search(value)) and not _FIGURE.fullmatch(value) for value in given)
    return 2 * worded >= len(given) > 0


def _find(name: str, examples: Examples) -> FieldPath:
    """The field of that name, in any letter case if need be. "messages" finds their content."""
    exact = {".".join(path): path for path in examples}
    loose = {key.strip().casefold(): path for key, path in reversed(exact.items())}
    for key in (name, *(f"{name}.{speech}" for speech in SPEECH)):
        if found := exact.get(key) or loose.get(key.strip().casefold()):
            return found
    return ()


def _asking(cause: str, option: str, candidates: tuple[Candidate, ...]) -> FieldError:
    if not candidates:
        return FieldError(cause, "Leave it out, or read it as plain text (--format text).", ())
    listed = "".join(
        f"\n  {printable(item.name)}: {printable(' '.join(item.example.split())[:60])}"
        for item in candidates[:_MOST_LISTED]
    )
    return FieldError(cause, f"Choose one with {option}:{listed}", candidates)


def examples_of(records: Iterable[object], visit: Visit) -> Examples:
    found = _Collector(str if visit.corpus.raw_datasets else Speech)
    for record in records:
        found.add(record, ())
    for path, chats in found.spelled.items():
        # A column of other text may hold such JSON here and there.
        if len(chats) == found.strings[path]:
            found.examples[path] = []
            for turns in chats:
                found.add(turns, path)
    examples = found.examples
    # A field that is null in one record may be a group of fields in the next.
    groups = {path[:length] for path in examples for length in range(len(path))}
    return {path: values for path, values in examples.items() if values or path not in groups}


class _Collector:
    def __init__(self, speech: type[str]) -> None:
        self.examples: dict[FieldPath, list[str]] = {}
        #: For each field, the conversations that are strings of JSON, and the number of strings.
        self.spelled: dict[FieldPath, list[object]] = {}
        self.strings: Counter[FieldPath] = Counter()
        self._speech = speech

    def add(self, value: object, path: FieldPath, *, listed: bool = False) -> None:
        if isinstance(value, list):
            for item in value[:EXAMPLE_RECORDS]:
                if key := speech_key(item):
                    said = (self._speech(key),)
                    self.examples.setdefault(path + said, []).extend(_first_words([item], said))
                elif not isinstance(item, list):
                    self.add(item, path, listed=True)
                elif item and isinstance(item[0], str):
                    self.add(item[0], path, listed=True)
        elif isinstance(value, dict):
            if len(path) < _DEEPEST_FIELD:
                for key, item in value.items():
                    self.add(item, (*path, key))
        elif path:
            values = self.examples.setdefault(path, [])
            if isinstance(value, str):
                values.append(value[:_EXAMPLE_LENGTH])
                self.strings[path] += value not in ("", "[]")
                if self._speech is Speech and not listed and (turns := spelled_turns(value)):
                    self.spelled.setdefault(path, []).append(turns)


def _first_words(turns: object, path: FieldPath) -> list[str]:
    try:
        return [text_at(turns, path)[:_EXAMPLE_LENGTH]]
    except (ValueError, RecursionError):
        return []


def text_at(value: object, path: FieldPath, *, listed: bool = False) -> str:
    """The text of a field. Raises KeyError if it is missing and ValueError if it is not text."""
    for depth, key in enumerate(path):
        if isinstance(key, Speech):
            return SEPARATOR.join([message.text for message in messages(value)])
        if isinstance(value, list):
            return SEPARATOR.join(text_at(item, path[depth:], listed=True) for item in value)
        if value is None and depth:
            return ""
        if not isinstance(value, dict):
            raise KeyError(key)
        # The items of a list need not all have the same keys.
        value = value.get(key) if listed else value[key]
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        # Of a list of parts, only some are text.
        parts = (item.get("text") if isinstance(item, dict) else item for item in value)
        return SEPARATOR.join(text_at(part, ()) for part in parts)
    if isinstance(value, dict):
        raise ValueError("it holds further fields")
    if isinstance(value, bytes):
        return value.decode()
    # pandas has NaN for an empty cell, and Python's json writes it out.
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)
