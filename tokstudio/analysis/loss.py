"""What a tokenizer loses of a text, or cannot tell apart, and how every interface words it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, get_args

from tokstudio.display import percent
from tokstudio.recipe.options import Options

Kind = Literal["unknown", "deleted", "colliding"]
KINDS: tuple[Kind, ...] = get_args(Kind)

#: A larger share of the text than this is a warning.
NOTICEABLE = 0.001
LOST_MEANS = (
    "The share of the text's characters that are unknown, are deleted by the pipeline, or stand in"
    " a word that gets the ids of another. Case and spacing do not count."
)
REMEDIES: dict[Kind, str] = {
    "unknown": "Use a lower minimum frequency, a larger vocabulary if this one is full, a subword"
    " model or byte fallback, or train on this kind of text.",
    "deleted": "Unless that is meant, choose a pipeline or a base tokenizer that keeps them.",
    "colliding": "Unless that is meant, choose a pipeline or a base tokenizer that strips nothing.",
}


class Loss(Options):
    """Each field counts characters of the text, and none is counted twice."""

    characters: int = 0
    #: Under an unknown token, or dropped by a model that has none.
    unknown: int = 0
    #: By the normalizer or the pre-tokenizer.
    deleted: int = 0
    #: In words that get the ids of a commoner word.
    colliding: int = 0
    #: The worst cases of each kind. They are corpus text, so they are never exported.
    examples: Mapping[Kind, str] = {}

    def share_of(self, kind: Kind) -> float:
        characters: int = getattr(self, kind)
        return min(characters / max(self.characters, 1), 1.0)

    @property
    def share(self) -> float:
        return min(sum(map(self.share_of, KINDS)), 1.0)

    @property
    def noticeable(self) -> list[Kind]:
        """The kinds that deserve a warning: at least one, if the whole loss does."""
        least = NOTICEABLE / len(KINDS) if self.share > NOTICEABLE else 1
        return [kind for kind in KINDS if self.share_of(kind) > least]

    def __str__(self) -> str:
        """Such as "3.10% lost (3.00% unknown, 0.10% deleted)"."""
        kinds = [kind for kind in KINDS if self.share_of(kind)]
        if len(kinds) < 2:
            return f"{percent(self.share)} lost ({kinds[0]})" if kinds else "nothing lost"
        parts = ", ".join(f"{percent(self.share_of(kind))} {kind}" for kind in kinds)
        return f"{percent(self.share)} lost ({parts})"

    def detail(self, kind: Kind, text: str) -> str:
        """A sentence without corpus text. `text` names what was measured."""
        fate = {
            "unknown": "is unknown to the tokenizer",
            "deleted": "is deleted by the pipeline",
            "colliding": "is in words that get the ids of another word",
        }[kind]
        return f"{percent(self.share_of(kind))} of the {text} {fate}."

    def warnings(self, text: str) -> list[str]:
        return [
            f"{self.detail(kind, text)} Most of all: {self.examples[kind]}. {REMEDIES[kind]}"
            for kind in self.noticeable
        ]
