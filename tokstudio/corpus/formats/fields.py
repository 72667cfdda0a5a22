"""Which field of a table's records holds the text, and how to get the text out of it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tokstudio.corpus.errors import Candidate, FieldError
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
_SPEAKERS = {"role", "from", "speaker"}
_SPEECH = ("content", "value", "text")
_LETTER = re.compile(r"[^\W\d_]")
_MISSING = re.compile(r"|nan|n/?a|null|none|#[\w/!?]+", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
#: Numbers, dates and truth values, which have letters in some spellings.
_FIGURE = re.compile(
    rf"(?=.*\d)([-+\d:.,/ ]|(?<=\d)[tez]|[ap]m|{_MONTH}){{1,40}}+|true|false|-?inf(inity)?",
    re.IGNORECASE,
)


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
    """The fields that the user named, or the one called "text", or the only one with text."""
    texts = [path for path, values in examples.items() if _are_text(values)]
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
    elif only := _find("text", examples) or (texts[0] if len(texts) == 1 else ()):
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


def _are_text(values: list[str]) -> bool:
    """A column of figures with a stray word in it, such as "Total", is not text."""
    given = [value for value in map(str.strip, values) if not _MISSING.fullmatch(value)]
    worded = sum(bool(_LETTER.search(value)) and not _FIGURE.fullmatch(value) for value in given)
    return 2 * worded >= len(given) > 0


def _find(name: str, examples: Examples) -> FieldPath:
    """The field of that name, in any letter case if need be. "messages" finds their content."""
    exact = {".".join(path): path for path in examples}
    loose = {key.strip().casefold(): path for key, path in reversed(exact.items())}
    for key in (name, *(f"{name}.{speech}" for speech in _SPEECH)):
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


def examples_of(records: Iterable[object]) -> Examples:
    examples: dict[FieldPath, list[str]] = {}
    for record in records:
        _collect(record, (), examples)
    # A field that is null in one record may be a group of fields in the next.
    groups = {path[:length] for path in examples for length in range(len(path))}
    return {path: values for path, values in examples.items() if values or path not in groups}


def is_turn(value: object) -> bool:
    """Whether this is one message of a chat."""
    return (
        isinstance(value, dict)
        and not _SPEAKERS.isdisjoint(value)
        and any(key in value for key in _SPEECH)
    )


def _collect(value: object, path: FieldPath, examples: dict[FieldPath, list[str]]) -> None:
    if isinstance(value, list):
        for item in value[:EXAMPLE_RECORDS]:
            if is_turn(item):
                speech = next(key for key in _SPEECH if key in item)
                said = _first_words(item[speech])
                examples.setdefault((*path, speech), []).extend(said)
            elif not isinstance(item, list):
                _collect(item, path, examples)
            elif item and isinstance(item[0], str):
                _collect(item[0], path, examples)
    elif isinstance(value, dict):
        if len(path) < _DEEPEST_FIELD:
            for key, item in value.items():
                _collect(item, (*path, key), examples)
    elif path:
        examples.setdefault(path, []).extend(
            [value[:_EXAMPLE_LENGTH]] if isinstance(value, str) else []
        )


def _first_words(content: object) -> list[str]:
    try:
        return [text_at(content, ())[:_EXAMPLE_LENGTH]]
    except (ValueError, RecursionError):
        return []


def text_at(value: object, path: FieldPath, *, listed: bool = False) -> str:
    """The text of a field. Raises KeyError if it is missing and ValueError if it is not text."""
    for depth, key in enumerate(path):
        if isinstance(value, list):
            return SEPARATOR.join(text_at(item, path[depth:], listed=True) for item in value)
        if value is None and depth:
            return ""
        if not isinstance(value, dict):
            raise KeyError(key)
        # A turn that calls a tool has no content.
        value = value.get(key) if listed else value[key]
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        # The content of a turn may be a list of parts, of which only some are text.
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
