"""Starting from an existing tokenizer instead of from nothing."""

from __future__ import annotations

import os
from typing import Any, Literal

from tokstudio.files import StrPath
from tokstudio.recipe.models import MAX_VOCAB_SIZE, min_frequency_option
from tokstudio.recipe.options import Options, explained, option
from tokstudio.recipe.template import TEMPLATE_TITLES

#: The settings that a base has of its own, and where a recipe without a base has them. They are
#: kept apart so that a preset's values never replace those of the tokenizer.
OVERRIDES = {
    "min_frequency": "model.min_frequency",
    "max_length": "template.max_length",
    "padding_side": "template.padding_side",
}


class Answers(Options):
    """What a vocabulary without a tokenizer.json does not say about its tokenizer."""

    casing: Literal["", "keep", "lower"] = option(
        "",
        "Casing",
        "Lower case is for an uncased model. With BERT's split, it also strips accents.",
        choices={"": "Not chosen", "keep": "Keep the case", "lower": "Lower case"},
    )
    split: str = option("", "Split", "A split's name, or a regular expression for the pieces.")
    special: tuple[str, ...] = option(
        (), "Special tokens", "Any that the file lacks or does not mark, each as TEXT or TEXT=ID."
    )

    template: Literal["", "none", "bert", "roberta", "bos", "eos", "bos_eos"] = option(
        "",
        "Template",
        "The special tokens that go around every text.",
        choices={"": "As the files have it", **TEMPLATE_TITLES},
    )

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(Answers.model_fields), exclude_defaults=True)


class VocabularyFile(Answers):
    """A vocabulary's file, folder or Hub name with its answers, to give in a tokenizer's place."""

    location: str

    def __init__(self, location: StrPath, **answers: Any) -> None:
        with explained():
            super().__init__(**answers | {"location": os.fspath(location)})


def naming(source: str | VocabularyFile) -> dict[str, Any]:
    """The fields of a `Base` that starts from `source`."""
    file = VocabularyFile(source) if isinstance(source, str) else source
    return {"tokenizer": file.location} | file.model_dump(exclude={"location"})


class Base(Answers):
    """An existing tokenizer, whose pipeline, special tokens and template are kept."""

    tokenizer: str = option("", "Tokenizer", "A folder, a tokenizer's file or a Hub name.")
    action: Literal["extend", "shrink", "retrain"] = option(
        "extend",
        "What to do",
        "Only extending keeps every id, so that a trained model goes on working.",
        choices={
            "extend": "Extend it with new tokens",
            "shrink": "Shrink it",
            "retrain": "Same pipeline, new vocabulary",
        },
    )
    add: int = option(
        8000, "Tokens to add", "Learned from your corpus.", ge=0, le=MAX_VOCAB_SIZE, zero="None"
    )
    min_frequency: int = min_frequency_option(2, advanced=True)
    max_length: int = option(
        0,
        "Maximum length",
        "The most tokens that your model takes.",
        ge=0,
        le=100_000_000,
        zero="As it is",
        advanced=True,
    )
    padding_side: Literal["keep", "right", "left"] = option(
        "keep",
        "Padding side",
        "Right for training and encoders; left for generating in batches.",
        choices={"keep": "As it is", "right": "Right", "left": "Left"},
        advanced=True,
    )
    #: Pairs of a reserved token's present text and its new text. The id stays.
    rename: tuple[tuple[str, str], ...] = ()

    @property
    def source(self) -> str | VocabularyFile:
        """What to open."""
        return VocabularyFile(self.tokenizer, **self.given()) if self.given() else self.tokenizer
