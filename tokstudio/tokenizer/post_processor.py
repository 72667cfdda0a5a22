"""What a tokenizer puts around a text or a pair: its template, of whatever kind."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tokstudio.errors import TokstudioError
from tokstudio.tokenizer.backend import BackendError, Json, backend_errors, backend_of, flatten

# Two words for each text of a pair, with ids that no special token has.
_WORDS = {word: 2**32 - 1 - index for index, word in enumerate(["a", "b", "a2", "b2"])}
_TEXT_OF = {_WORDS["a"]: 0, _WORDS["b"]: 1}


class Slot(NamedTuple):
    """One place in a row: text 0 or 1 of the document, or else the special token `token`."""

    text: int | None
    token: int
    type_id: int = 0
    #: The library types a text's later chunks by its place in the pair, not by the template.
    later_type_id: int = 0


class _Place(NamedTuple):
    """Where a post-processor writes one token's text, and its id."""

    texts: list[Any]
    text_at: int
    ids: list[Any]
    id_at: int


@dataclass(frozen=True)
class PostProcessor:
    json: Json | None = None

    @property
    def steps(self) -> list[Json]:
        return flatten(self.json)

    @property
    def tokens(self) -> list[tuple[str, int]]:
        """The tokens that it names, with the ids that it gives them."""
        return [(each.texts[each.text_at], each.ids[each.id_at]) for each in self._places()]

    @property
    def has_type_ids(self) -> bool:
        """True if it gives any type id but 0, so that a model needs `token_type_ids`."""
        return any(step["type"] == "BertProcessing" for step in self.steps) or any(
            piece["type_id"] for part in self._parts() for piece in part.values()
        )

    @property
    def keeps_texts_in_order(self) -> bool:
        """Whether each template holds $A once, and for a pair $B once after it."""
        return all(
            [part["Sequence"]["id"] for part in step[key] if "Sequence" in part] == texts
            for step in self._templates()
            for key, texts in (("single", ["A"]), ("pair", ["A", "B"]))
        )

    def renamed(self, names: Mapping[str, str]) -> PostProcessor:
        changed = copy.deepcopy(self)
        for texts, at, _, _ in changed._places():
            texts[at] = names.get(texts[at], texts[at])
        for part in changed._parts():
            if special := part.get("SpecialToken"):
                special["id"] = names.get(special["id"], special["id"])
        for step in changed._templates():
            entries = {names.get(name, name): each for name, each in step["special_tokens"].items()}
            step["special_tokens"] = {name: each | {"id": name} for name, each in entries.items()}
        return changed

    def renumbered(self, ids: Mapping[str, int]) -> PostProcessor:
        changed = copy.deepcopy(self)
        for place in changed._places():
            if (token := place.texts[place.text_at]) not in ids:
                raise TokstudioError(
                    f"The template adds {token!r}, which is not in the vocabulary.",
                    "Correct the post-processor in tokenizer.json.",
                )
            place.ids[place.id_at] = ids[token]
        return changed

    def slots(self, *, pair: bool, special_tokens: bool = True) -> tuple[Slot, ...]:
        """A row's places; none if the template is broken or repeats a text.

        The library is watched as it frames one-word texts, which serves every kind of step.
        """
        texts, longer = ("a", "b" if pair else None), ("a a2", "b b2" if pair else None)
        try:
            with backend_errors():
                backend = backend_of(
                    model={"type": "WordLevel", "vocab": _WORDS, "unk_token": "a"},
                    pre_tokenizer={"type": "WhitespaceSplit"},
                    post_processor=self.json,
                )
                first = backend.encode(*texts, add_special_tokens=special_tokens)
                if sorted(_TEXT_OF[i] for i in first.ids if i in _TEXT_OF) != [0, 1][: 1 + pair]:
                    return ()
                backend.enable_truncation(len(first.ids))
                rows = backend.encode(*longer, add_special_tokens=special_tokens).overflowing
        except BackendError:
            return ()
        later = next((row for row in rows if _TEXT_OF.keys().isdisjoint(row.ids)), first)
        return tuple(
            Slot(_TEXT_OF.get(token), 0 if token in _TEXT_OF else token, *type_ids)
            for token, *type_ids in zip(first.ids, first.type_ids, later.type_ids, strict=True)
        )

    def _templates(self) -> list[Json]:
        return [step for step in self.steps if step["type"] == "TemplateProcessing"]

    def _parts(self) -> list[Json]:
        return [part for step in self._templates() for part in step["single"] + step["pair"]]

    def _places(self) -> Iterator[_Place]:
        for step in self.steps:
            for entry in step.get("special_tokens", {}).values():
                texts, ids = entry["tokens"], entry["ids"]
                yield from (_Place(texts, at, ids, at) for at in range(min(len(texts), len(ids))))
            # BERT's and RoBERTa's own steps hold pairs of a text and an id.
            yield from (_Place(step[key], 0, step[key], 1) for key in ("cls", "sep") if key in step)
