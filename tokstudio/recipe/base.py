"""Starting from an existing tokenizer instead of from nothing."""

from __future__ import annotations

from typing import Literal

from tokstudio.recipe.models import MAX_VOCAB_SIZE, min_frequency_option
from tokstudio.recipe.options import Options, option

#: The settings that a base has of its own, and where a recipe without a base has them. They are
#: kept apart so that a preset's values never replace those of the tokenizer.
OVERRIDES = {
    "min_frequency": "model.min_frequency",
    "max_length": "template.max_length",
    "padding_side": "template.padding_side",
}


class Base(Options):
    """An existing tokenizer, whose pipeline, special tokens and template are kept."""

    tokenizer: str = option("", "Tokenizer", "A folder, a tokenizer.json or a Hub name.")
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
