"""Every pre-tokenizer that a tokenizer.json can hold."""

from __future__ import annotations

from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from tokstudio.recipe.options import PatternStep, Step, option

Behavior = Literal["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def _behavior() -> Any:
    return option(
        "Isolated",
        "Each match is",
        "What happens to the text that was matched.",
        choices={
            "Isolated": "A piece of its own",
            "Removed": "Removed",
            "MergedWithPrevious": "Joined to the piece before",
            "MergedWithNext": "Joined to the piece after",
            "Contiguous": "One piece with the matches beside it",
        },
    )


class ByteLevel(Step):
    """Works on bytes, so that any text can be encoded and decoded exactly. It comes last."""

    type: Literal["ByteLevel"] = "ByteLevel"
    use_regex: bool = option(
        True, "Cut as GPT-2 does", "Turn this off when an earlier step already cuts the text."
    )
    add_prefix_space: bool = option(
        False, "Add a leading space", "Treats a text's first word as if a space came before it."
    )

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"trim_offsets": True}


class Split(PatternStep):
    """Cuts at every match of a pattern. Pick it to write your own rule."""

    type: Literal["Split"] = "Split"
    behavior: Behavior = _behavior()
    invert: bool = option(False, "Invert", "Treats the text between the matches as the matches.")


class Whitespace(Step):
    """Cuts into runs of word characters and runs of punctuation, and drops the spaces."""

    type: Literal["Whitespace"] = "Whitespace"


class WhitespaceSplit(Step):
    """Cuts at white space and drops it. Punctuation stays with its word."""

    type: Literal["WhitespaceSplit"] = "WhitespaceSplit"


class BertPreTokenizer(Step):
    """Drops the spaces and makes each punctuation mark a piece, as BERT does."""

    type: Literal["BertPreTokenizer"] = "BertPreTokenizer"


class Metaspace(Step):
    """Keeps each space as a visible marker at the start of a word, as SentencePiece does."""

    type: Literal["Metaspace"] = "Metaspace"
    replacement: str = option("▁", "Marker", "The one character that stands for a space.")
    prepend_scheme: Literal["never", "first", "always"] = option(
        "never",
        "Leading marker",
        "With a leading marker, a text that starts with a space cannot be told from one without.",
        choices={
            "never": "Never",
            "first": "At the start of the text",
            "always": "Also after special tokens",
        },
    )
    split: bool = option(True, "Cut at each marker", "Turn this off to let tokens span words.")


class Digits(Step):
    """Separates digits from the text around them, which helps with arithmetic."""

    type: Literal["Digits"] = "Digits"
    individual_digits: bool = option(True, "One digit a piece", "Cuts between digits too.")


class Punctuation(Step):
    """Cuts at each punctuation mark."""

    type: Literal["Punctuation"] = "Punctuation"
    behavior: Behavior = _behavior()


class CharDelimiterSplit(Step):
    """Cuts at one character and drops it. Pick it for fields or tags."""

    type: Literal["CharDelimiterSplit"] = "CharDelimiterSplit"
    delimiter: str = option(" ", "Delimiter", "The one character to cut at.")


class FixedLength(Step):
    """Cuts into pieces of one length, such as the k-mers of DNA."""

    type: Literal["FixedLength"] = "FixedLength"
    length: int = option(6, "Length", "Characters in each piece.", ge=1, le=100_000)


class UnicodeScripts(Step):
    """Cuts where the script changes, as between Latin and Chinese."""

    type: Literal["UnicodeScripts"] = "UnicodeScripts"


_AnyPreTokenizer = (
    ByteLevel
    | Split
    | Whitespace
    | WhitespaceSplit
    | BertPreTokenizer
    | Metaspace
    | Digits
    | Punctuation
    | CharDelimiterSplit
    | FixedLength
    | UnicodeScripts
)
PreTokenizer = Annotated[_AnyPreTokenizer, Field(discriminator="type")]
PRE_TOKENIZERS: tuple[type[Step], ...] = get_args(_AnyPreTokenizer)
