"""The four kinds of model and their options."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from tokstudio.recipe.options import Options, option

MAX_VOCAB_SIZE = 5_000_000

_BYTE_FALLBACK = "Spell a character that training never saw as its bytes, so that nothing is lost."


def min_frequency_option(default: int, *, advanced: bool = False) -> Any:
    return option(
        default,
        "Minimum frequency",
        "Learn only what occurs at least this often. Below 2, a private line can become a token.",
        ge=0,
        le=1_000_000_000,
        zero="No minimum",
        advanced=advanced,
    )


class _Model(Options):
    vocab_size: int = option(
        32_000,
        "Vocabulary size",
        "Entries in all, special tokens included. More make texts shorter and the model larger.",
        ge=1,
        le=MAX_VOCAB_SIZE,
    )
    min_frequency: int = min_frequency_option(0)
    count_singles_once: bool = option(
        False,
        "Count single occurrences once",
        "What occurs only once stays below the minimum, however much its source weighs.",
        advanced=True,
    )

    @property
    def bars_singles(self) -> bool:
        return self.count_singles_once and self.min_frequency > 1


class _Merged(_Model):
    max_token_length: int = option(
        0,
        "Longest token",
        "The most characters in a token (bytes, at byte level).",
        ge=0,
        le=10_000,
        zero="No limit",
        advanced=True,
    )
    limit_alphabet: int = option(
        0,
        "Alphabet limit",
        "Keep only this many of the commonest characters. Helps with a small size on CJK text.",
        ge=0,
        le=1_000_000,
        zero="No limit",
        advanced=True,
    )


class Bpe(_Merged):
    """Joins the commonest neighbours, again and again. Most language models use it."""

    type: Literal["BPE"] = "BPE"
    byte_fallback: bool = option(False, "Byte fallback", _BYTE_FALLBACK)
    end_of_word_suffix: str = option(
        "",
        "End-of-word suffix",
        "Marks a word's last token, so that decoding can put dropped spaces back.",
        advanced=True,
    )
    continuing_subword_prefix: str = option(
        "",
        "Continuation prefix",
        "Marks each token that continues a word, as ## does in BERT.",
        advanced=True,
    )
    dropout: float = option(
        0.0,
        "Dropout",
        "Skips this share of merges at random on every encoding, as noise for model training.",
        ge=0,
        le=1,
        zero="Off",
        advanced=True,
    )
    ignore_merges: bool = option(
        False,
        "Look whole pieces up first",
        "A piece that is in the vocabulary becomes that token without merging, as in Llama 3.",
        advanced=True,
    )
    superword_share: float = option(
        0.0,
        "Superword share",
        "The share of the vocabulary, learned last, whose tokens may span several words.",
        ge=0,
        le=0.9,
        zero="Off",
        advanced=True,
    )
    superword_max_words: int = option(
        4, "Words in a superword", "The most words in one token.", ge=2, le=16, advanced=True
    )
    superword_split: Literal["superbpe", "lines"] = option(
        "superbpe",
        "Superword split",
        "Where the finished tokenizer cuts text. llama.cpp knows only SuperBPE's way.",
        advanced=True,
        choices={"superbpe": "At numbers, as SuperBPE", "lines": "At numbers and line ends"},
    )


class WordPiece(_Merged):
    """Takes the longest known start of each word, then goes on. BERT-style encoders use it."""

    type: Literal["WordPiece"] = "WordPiece"
    continuing_subword_prefix: str = option(
        "##", "Continuation prefix", "Marks each token that continues a word.", advanced=True
    )
    max_input_chars_per_word: int = option(
        100,
        "Longest word",
        "A word with more characters than this becomes the unknown token.",
        ge=1,
        le=100_000,
        advanced=True,
    )


class WordLevel(_Model):
    """One token for each common word; every other word is unknown. Pick it for a word list."""

    type: Literal["WordLevel"] = "WordLevel"
    keep_characters: bool = option(
        False,
        "Keep rare characters",
        "The minimum frequency does not apply to a word of one character, such as 漢 or §.",
        advanced=True,
    )


class Unigram(_Model):
    """Picks the likeliest way to cut each word. T5 and many multilingual models use it."""

    type: Literal["Unigram"] = "Unigram"
    byte_fallback: bool = option(False, "Byte fallback", _BYTE_FALLBACK)
    max_piece_length: int = option(
        16, "Longest token", "The most characters in a token.", ge=1, le=128, advanced=True
    )
    shrinking_factor: float = option(
        0.75,
        "Shrinking factor",
        "The share of candidates that each round keeps. Higher is slower and a little better.",
        ge=0.1,
        le=0.95,
        advanced=True,
    )
    n_sub_iterations: int = option(
        1,
        "Estimates per round",
        "How often probabilities are estimated before each pruning.",
        ge=1,
        le=10,
        advanced=True,
    )


Model = Annotated[Bpe | WordPiece | WordLevel | Unigram, Field(discriminator="type")]
MODELS: dict[str, type[Model]] = {
    "BPE": Bpe,
    "WordPiece": WordPiece,
    "WordLevel": WordLevel,
    "Unigram": Unigram,
}


def as_kind(model: Model, kind: str) -> Model:
    """A model of that kind, with the options that mean the same in all. A prefix, say, does not."""
    shared = model.model_dump(include=set(_Model.model_fields))
    return model if model.type == kind else MODELS[kind](**shared)
