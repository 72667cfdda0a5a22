"""Every normalizer that a tokenizer.json can hold."""

from __future__ import annotations

import base64
from string import ascii_lowercase
from typing import Annotated, Literal, get_args

from pydantic import Field

from tokstudio.recipe.options import PatternStep, Step, option


class Nfc(Step):
    """Joins each letter and its accents into one character. The gentlest way to unify text."""

    type: Literal["NFC"] = "NFC"


class Nfd(Step):
    """Takes letters and their accents apart. Put it before StripAccents."""

    type: Literal["NFD"] = "NFD"


class Nfkc(Step):
    """As NFC, and turns variants such as ﬁ, ² and full-width letters into plain ones."""

    type: Literal["NFKC"] = "NFKC"


class Nfkd(Step):
    """As NFD, and turns variants such as ﬁ, ² and full-width letters into plain ones."""

    type: Literal["NFKD"] = "NFKD"


class Lowercase(Step):
    """Makes every letter lower case. Saves entries, but capitals cannot be restored."""

    type: Literal["Lowercase"] = "Lowercase"


class StripAccents(Step):
    """Removes combining marks. In Hindi, Thai and many other scripts these are vowels."""

    type: Literal["StripAccents"] = "StripAccents"


class BertNormalizer(Step):
    """BERT's clean-up: drops control characters, spaces out Chinese, and can lower the case."""

    type: Literal["BertNormalizer"] = "BertNormalizer"
    lowercase: bool = option(True, "Lower case", "Makes every letter lower case.")
    strip_accents: bool = option(
        False, "Strip marks", "Removes accents, and the vowel signs of scripts such as Hindi."
    )
    clean_text: bool = option(
        True,
        "Clean text",
        "Drops invisible characters, even the joiners that Persian and Sinhala need.",
    )
    handle_chinese_chars: bool = option(
        True, "Space out Chinese", "Makes each Chinese character a word of its own."
    )


class Strip(Step):
    """Removes white space from the ends of a text."""

    type: Literal["Strip"] = "Strip"
    strip_left: bool = option(True, "At the start", "Removes leading white space.")
    strip_right: bool = option(True, "At the end", "Removes trailing white space.")


class Replace(PatternStep):
    """Replaces every match of a pattern, for example to mask numbers or unify quotes."""

    type: Literal["Replace"] = "Replace"
    content: str = option("", "Replace with", "Taken letter for letter. Empty removes the match.")


class Prepend(Step):
    """Puts a fixed text in front of every input, as Llama 2 does with ▁."""

    type: Literal["Prepend"] = "Prepend"
    prepend: str = option("▁", "Text", "What goes in front.")


class Nmt(Step):
    """SentencePiece's clean-up: drops control characters and turns odd spaces into plain ones."""

    type: Literal["Nmt"] = "Nmt"


class ByteLevelNormalizer(Step):
    """Turns text into one character per byte before it is cut. Prefer the pre-tokenizer."""

    type: Literal["ByteLevel"] = "ByteLevel"


class Precompiled(Step):
    """Applies a SentencePiece model's character map, to match that model exactly."""

    type: Literal["Precompiled"] = "Precompiled"
    precompiled_charsmap: str = option(
        "",
        "Character map",
        "The base64 value of precompiled_charsmap in that model's tokenizer.json.",
        multiline=True,
    )

    def has_header(self) -> bool:
        """Ask before the library is given the map: it trusts the size that the header states."""
        try:
            data = base64.b64decode(self.precompiled_charsmap, validate=True)
        except ValueError:
            return False
        return 1024 <= int.from_bytes(data[:4], "little") <= len(data) - 4


_AnyNormalizer = (
    Nfc
    | Nfd
    | Nfkc
    | Nfkd
    | Lowercase
    | StripAccents
    | BertNormalizer
    | Strip
    | Replace
    | Prepend
    | Nmt
    | ByteLevelNormalizer
    | Precompiled
)
Normalizer = Annotated[_AnyNormalizer, Field(discriminator="type")]
NORMALIZERS: tuple[type[Step], ...] = get_args(_AnyNormalizer)
#: No single step makes capitals.
CAPITALS = tuple(
    Replace(pattern=letter, regex=False, content=letter.upper()) for letter in ascii_lowercase
)
