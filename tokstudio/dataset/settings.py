"""How documents become rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from tokstudio.errors import TokstudioError
from tokstudio.recipe.options import Options, explained, option
from tokstudio.recipe.problems import Fix

#: The most tokens in a row, also when neither the user nor the tokenizer sets a limit.
LONGEST_ROW = 1 << 24

DOCUMENT_COLUMN = "overflow_to_sample_mapping"
OWN_COLUMNS = ("input_ids", "token_type_ids", "attention_mask", DOCUMENT_COLUMN)

Mode = Literal["chunk", "truncate", "pack"]
Padding = Literal["none", "right", "left"]
Shorten = Literal["longest_first", "only_first", "only_second"]


class DatasetError(TokstudioError):
    """The dataset cannot be made as asked. `fix` changes the settings so that it can."""

    def __init__(self, cause: str, remedy: str, fix: Fix | None = None) -> None:
        super().__init__(cause, remedy)
        self.fix = fix


class OutputExists(DatasetError):
    """The file is there, and only a yes from the user replaces it."""


class EncodeSettings(Options):
    """The defaults lose no token."""

    mode: Mode = option(
        "chunk",
        "Long documents",
        "Chunks keep every token, truncation drops the end, and packing joins all documents.",
        choices={"chunk": "Cut into chunks", "truncate": "Truncate", "pack": "Pack into blocks"},
    )
    max_length: int = option(
        0,
        "Maximum length",
        "The most tokens in a row, special tokens included.",
        ge=0,
        le=LONGEST_ROW,
        zero="The tokenizer's limit",
    )
    stride: int = option(
        0,
        "Stride",
        "How many tokens a chunk repeats from the one before it.",
        ge=0,
        le=LONGEST_ROW,
        zero="No overlap",
    )
    padding: Padding = option(
        "none",
        "Padding",
        "Fills every row to the maximum length. A data collator can pad later, with less waste.",
        choices={"none": "None", "right": "On the right", "left": "On the left"},
    )
    pair_field: str = option(
        "", "Second text", "A column to encode together with the text, as a pair.", advanced=True
    )
    shorten: Shorten = option(
        "longest_first",
        "In a long pair, cut",
        "For questions with passages, cut only the passage, so that each chunk has the question.",
        choices={
            "longest_first": "The longer text",
            "only_first": "The first text",
            "only_second": "The second text",
        },
        advanced=True,
    )
    special_tokens: bool = option(
        True, "Add the template's tokens", "Such as [CLS] and [SEP].", advanced=True
    )
    other_columns: bool = option(
        True,
        "Keep other columns",
        "Labels and the like are repeated for each chunk.",
        advanced=True,
    )
    drop_remainder: bool = option(
        False,
        "Drop the last block if it is short",
        "Then all packed rows have the same length, and a few tokens are lost.",
        advanced=True,
    )

    @classmethod
    def of(cls, options: Mapping[str, object]) -> EncodeSettings:
        with explained():
            return cls.model_validate(options)


def kept_names(names: Sequence[str]) -> list[str]:
    """What the source's columns are called in the file: a name of ours gets a prefix."""
    taken, kept = {*OWN_COLUMNS, *names}, dict[str, None]()
    for name in names:
        if name in OWN_COLUMNS or name in kept:
            while name in taken:
                name = f"source_{name}"
            taken.add(name)
        kept[name] = None
    return list(kept)
