"""A vocabulary as a table: its rows, its sizes, and searching it."""

from __future__ import annotations

import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tokstudio.analysis.figures import Provenance
from tokstudio.display import script_of
from tokstudio.errors import TokstudioError
from tokstudio.tokenizer.spelling import Spelling
from tokstudio.tokenizer.tokenizer import Tokenizer

Column = Literal["id", "token", "raw", "length", "script", "frequency"]
SearchMode = Literal["text", "regex", "id"]

REGEX_SECONDS = 2.0


@dataclass(frozen=True)
class Sizes:
    """Three numbers that are easily taken for one another."""

    #: `tokenizer.vocab_size`: the model's own entries.
    vocab_size: int
    #: `len(tokenizer)`: those and the added tokens.
    length: int
    #: The highest id and one, which is more than `length` where the ids have holes.
    embedding_rows: int

    @property
    def resize_line(self) -> str:
        """What to run on a model made for `vocab_size` entries; empty if that is enough."""
        if self.embedding_rows == self.vocab_size:
            return ""
        rows = "len(tokenizer)" if self.embedding_rows == self.length else self.embedding_rows
        return f"model.resize_token_embeddings({rows})"


@dataclass(frozen=True)
class VocabularyTable:
    """Cells are worked out when asked for, so a table of any size is quick to send and show."""

    tokens: Sequence[str] = field(repr=False)
    spelling: Spelling
    sizes: Sizes
    #: How many learned tokens there are of each length, in characters.
    lengths: dict[int, int]

    def cell(self, token_id: int, column: Column) -> int | str:
        token = self.tokens[token_id]
        match column:
            case "token":
                return self.spelling.readable(token)
            case "raw":
                return token
            case "length":
                return len(self.spelling.text_of(token))
            case "script":
                return script(self.spelling.text_of(token), token in self.spelling.added)
        return token_id


@dataclass(frozen=True)
class Usage:
    #: How often each id occurs in a corpus.
    frequencies: array[int] = field(repr=False)
    text: Provenance


@dataclass(frozen=True)
class Query:
    text: str = ""
    mode: SearchMode = "text"
    #: Only the tokens that the corpus never used.
    unused: bool = False
    order: Column = "id"
    descending: bool = False


def table_of(tokenizer: Tokenizer) -> VocabularyTable:
    sizes = Sizes(len(tokenizer.vocabulary), tokenizer.size, len(tokenizer.tokens))
    return VocabularyTable(tokenizer.tokens, tokenizer.spelling, sizes, token_lengths(tokenizer))


def token_lengths(tokenizer: Tokenizer) -> dict[int, int]:
    added = tokenizer.spelling.added
    pairs = zip(tokenizer.tokens, tokenizer.texts, strict=True)
    lengths = Counter(len(text) for token, text in pairs if token and token not in added)
    return dict(sorted(lengths.items()))


def script(text: str, added: bool = False) -> str:
    """The writing system of a token's first letter, or else what kind of characters it has."""
    if added:
        return "Added"
    if "\ufffd" in text:
        return "Bytes"
    bare = text.strip()
    return script_of(next(filter(str.isalpha, bare), bare[:1] or " "))


def search(
    tokenizer: Tokenizer, query: Query, frequencies: Sequence[int] | None = None
) -> array[int]:
    """The ids that match, in the order asked for."""
    ids = _matching(tokenizer, query)
    if query.unused and frequencies is not None:
        ids = [each for each in ids if not frequencies[each]]
    tokens, texts, added = tokenizer.tokens, tokenizer.texts, tokenizer.spelling.added
    keys: dict[Column, Callable[[int], Any] | None] = {
        "id": None,
        "token": tokenizer.folded_texts.__getitem__,
        "raw": tokens.__getitem__,
        "length": lambda each: len(texts[each]),
        "script": lambda each: script(texts[each], tokens[each] in added),
        "frequency": None if frequencies is None else frequencies.__getitem__,
    }
    present = filter(tokens.__getitem__, ids)
    return array("i", sorted(present, key=keys[query.order], reverse=query.descending))


def _matching(tokenizer: Tokenizer, query: Query) -> Iterable[int]:
    if not query.text:
        return range(len(tokenizer.tokens))
    if query.mode == "id":
        return _id_ranges(query.text, len(tokenizer.tokens))
    if query.mode == "regex":
        return _regex_matches(query.text, tokenizer.texts)
    # People type a token as text, as the table shows it, or as the file spells it.
    typed, folded = query.text, query.text.casefold()
    shown = folded.replace("·", " ")
    rows = enumerate(zip(tokenizer.folded_texts, tokenizer.tokens, strict=True))
    return [
        each for each, (text, token) in rows if shown in text or folded in text or typed in token
    ]


def _id_ranges(typed: str, size: int) -> list[int]:
    ids: set[int] = set()
    for word in typed.replace(",", " ").split():
        first, dash, last = word.partition("-")
        try:
            ids.update(range(size)[int(first) : (int(last or size) if dash else int(first)) + 1])
        except ValueError:
            raise TokstudioError(
                f"{word[:20]!r} is not an id.", "Type ids or ranges, such as: 7 100-120"
            ) from None
    return sorted(ids)


def _regex_matches(pattern: str, texts: Sequence[str]) -> list[int]:
    import regex  # Slow to import, and the window needs this module only for `VocabularyTable`.

    deadline = time.monotonic() + REGEX_SECONDS
    try:
        find = regex.compile(pattern).search
        return [
            each
            for each, text in enumerate(texts)
            if find(text, timeout=max(deadline - time.monotonic(), 1e-6))
        ]
    except (regex.error, RecursionError) as error:
        raise TokstudioError(f"The pattern is not valid: {error}.") from None
    except TimeoutError:
        raise TokstudioError("The pattern takes too long.", "Avoid nested repeats.") from None
