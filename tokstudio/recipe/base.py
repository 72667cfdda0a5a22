"""Starting from an existing tokenizer instead of from nothing."""

from __future__ import annotations

from typing import Literal

from tokstudio.recipe.models import MAX_VOCAB_SIZE
from tokstudio.recipe.options import Options, option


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
    #: Pairs of a reserved token's present text and its new text. The id stays.
    rename: tuple[tuple[str, str], ...] = ()
