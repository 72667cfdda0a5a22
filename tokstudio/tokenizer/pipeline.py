"""All that happens to a text before the model sees it: added tokens, normalizing and cutting."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from tokstudio.tokenizer.backend import Backend, Json, as_rewritten, backend_of, flatten, sequence

#: What ByteLevel cuts with, unless it is told not to.
GPT2_SPLIT = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200C\u200D"
#: The pieces of Whitespace, as a pattern that JavaScript reads alike. It matches all but spaces.
WORDS_SPLIT = rf"[{_WORD}]+|[^{_WORD}\s]+"

_DELETING = {
    "BertNormalizer",
    "StripAccents",
    "Nmt",
    "Precompiled",
    "CharDelimiterSplit",
    "UnicodeScripts",
}


def _keeps_words(step: Json) -> bool:
    return step.get("pattern") == {"Regex": WORDS_SPLIT} and step["invert"]


class AddedToken(NamedTuple):
    """A token that is cut out of a text before the model sees it."""

    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True

    @classmethod
    def parse(cls, entry: Json) -> AddedToken:
        flags = (bool(entry.get(name)) for name in cls._fields[2:])
        return cls(int(entry["id"]), str(entry["content"]), *flags)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Two are equal if they cut alike and give their added tokens the same ids."""

    normalizer: Json | None = None
    pre_tokenizer: Json | None = None
    added: tuple[AddedToken, ...] = ()

    @classmethod
    def parse(cls, values: Json) -> Pipeline:
        """From a tokenizer.json of any age, which need not have a model."""
        steps = {key: values.get(key) for key in ("normalizer", "pre_tokenizer")}
        steps = as_rewritten(**steps)
        added = map(AddedToken.parse, values.get("added_tokens") or ())
        return cls(steps["normalizer"], steps["pre_tokenizer"], tuple(added))

    @classmethod
    def of(
        cls,
        normalizers: Sequence[Json] = (),
        pre_tokenizers: Sequence[Json] = (),
        added: Sequence[AddedToken] = (),
    ) -> Pipeline:
        normalizer = sequence(list(normalizers), "normalizers")
        return cls(normalizer, sequence(list(pre_tokenizers), "pretokenizers"), tuple(added))

    def json(self) -> Json:
        return {
            "added_tokens": [token._asdict() for token in self.added],
            "normalizer": self.normalizer,
            "pre_tokenizer": self.pre_tokenizer,
        }

    @cached_property
    def _key(self) -> str:
        return json.dumps(self.json(), sort_keys=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.normalizer, self.pre_tokenizer, self.added)

    @property
    def normalizers(self) -> list[Json]:
        return flatten(self.normalizer)

    @property
    def pre_tokenizers(self) -> list[Json]:
        return flatten(self.pre_tokenizer)

    @property
    def step_types(self) -> list[str]:
        """Of the normalizers, and then of the pre-tokenizers."""
        return [step["type"] for step in self.normalizers + self.pre_tokenizers]

    def with_pre_tokenizer(self, step: Json) -> Pipeline:
        """With one more step at the end."""
        return replace(self, pre_tokenizer=sequence([*self.pre_tokenizers, step], "pretokenizers"))

    @property
    def byte_level(self) -> bool:
        """Whether the model sees one character for each byte."""
        return "ByteLevel" in self.step_types

    @property
    def may_delete(self) -> bool:
        """False if all steps only cut, drop spaces, change case or form, or put text for text."""
        return any(
            step["type"] in _DELETING
            or (step.get("behavior") == "Removed" and not _keeps_words(step))
            or (step["type"] == "Replace" and not step["content"].strip())
            for step in self.normalizers + self.pre_tokenizers
        )

    @property
    def decomposes(self) -> bool:
        """Whether letters are taken apart, as they also are to strip their marks."""
        return any(
            step["type"] in ("NFD", "NFKD")
            or step.get("lowercase" if step.get("strip_accents") is None else "strip_accents")
            for step in self.normalizers
        )

    @property
    def space_marker(self) -> str:
        """What stands for a space in the pieces and is decoded as one, such as "▁"; or nothing."""
        return next((text for text, is_marker in self._for_spaces() if is_marker), "")

    @property
    def space_characters(self) -> str:
        """All that is written for a space, marker or not. An alphabet cannot do without them."""
        return "".join(dict.fromkeys("".join(text for text, _ in self._for_spaces())))

    def _for_spaces(self) -> list[tuple[str, bool]]:
        written = []
        for step in self.normalizers + self.pre_tokenizers:
            if step["type"] == "Metaspace":
                written.append((step["replacement"], True))
            elif step["type"] == "Replace" and " " in step["pattern"].values():
                # Any other replacement, such as "_", is the user's change to the text.
                written.append((step["content"], step["content"] == "▁"))
        return written

    @property
    def prefix_space(self) -> bool | None:
        """Whether ByteLevel adds a space in front; None unless it is the only pre-tokenizer."""
        return (self.pre_tokenizer or {}).get("add_prefix_space")

    @cached_property
    def backend(self) -> Backend:
        """The steps as the library runs them, without the added tokens."""
        return backend_of(normalizer=self.normalizer, pre_tokenizer=self.pre_tokenizer)

    def normalize(self, text: str) -> str:
        normalizer = self.backend.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    def cut(self, text: str) -> list[str]:
        """The pieces that the model is given for a text without added tokens."""
        text, pre_tokenizer = self.normalize(text), self.backend.pre_tokenizer
        if pre_tokenizer is None or not text:
            return [text] if text else []
        return [piece for piece, _ in pre_tokenizer.pre_tokenize_str(text)]
