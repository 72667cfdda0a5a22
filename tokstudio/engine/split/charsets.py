"""Sets of characters. The library says what is in them, so its Unicode version is ours."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

import regex
from tokenizers import Regex, normalizers, pre_tokenizers

#: Given some characters, returns those that are in the set.
CharSet = Callable[[str], Iterable[str]]

_JOINS_A_GRAPHEME = regex.compile(
    r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]|[\p{M}\p{Cn}\p{Cf}]"
)
_JOINS_A_LETTER = regex.compile(r"[\p{M}\p{Cn}\p{GCB=V}\p{GCB=T}]")


def anything(chars: str) -> str:
    return chars


@cache
def one_of(members: str) -> CharSet:
    return lambda chars: [char for char in set(members) if char in chars]


@cache
def matched_by(atom: str) -> CharSet:
    """The characters that a regular expression for one character, such as `[^\\s,]`, matches."""
    keep: CharSet = normalizers.Replace(Regex(f"(?:(?!{atom})(?m:.))+"), "").normalize_str
    return keep


def changed_by(normalizer: normalizers.Normalizer) -> CharSet:
    return lambda chars: {char for char in chars if normalizer.normalize_str(char) != char}


def combining_under(normalizer: normalizers.Normalizer) -> CharSet:
    """All that a Unicode normal form may join to, or move past, the character before.

    A character that is removed lets its neighbours meet, so it counts too.
    """
    return lambda chars: {
        char
        for char in chars
        if _JOINS_A_LETTER.match(unicodedata.normalize("NFKD", char))
        or not normalizer.normalize_str(char)
    }


def grapheme_joiners(chars: str) -> set[str]:
    """Between two characters that are not in this set, a grapheme always ends."""
    return set(_JOINS_A_GRAPHEME.findall(chars))


def _between_letters(cutter: pre_tokenizers.PreTokenizer, cut_off: bool, kept: bool) -> CharSet:
    """The characters that a pre-tokenizer treats in this way between two letters."""

    def members(chars: str) -> set[str]:
        pieces = cutter.pre_tokenize_str(f"x{'x'.join(chars)}x")
        starts, ends = map(set, zip(*(place for _, place in pieces), strict=True))
        return {
            char
            for at, char in zip(range(1, 2 * len(chars), 2), chars, strict=True)
            if (at in ends, at in starts or at not in ends) == (cut_off, kept)
        }

    return members


def _words(cutter: pre_tokenizers.PreTokenizer) -> CharSet:
    return _between_letters(cutter, cut_off=False, kept=True)


def _isolated(cutter: pre_tokenizers.PreTokenizer) -> CharSet:
    return _between_letters(cutter, cut_off=True, kept=True)


def _dropped(cutter: pre_tokenizers.PreTokenizer) -> CharSet:
    return _between_letters(cutter, cut_off=True, kept=False)


# The built-in steps do not use the engine that runs users' patterns, and disagree with it.
WORD = _words(pre_tokenizers.Whitespace())
SYMBOL = _isolated(pre_tokenizers.Whitespace())
SPACE = _dropped(pre_tokenizers.WhitespaceSplit())
DIGIT = _isolated(pre_tokenizers.Digits())
PUNCTUATION = _isolated(pre_tokenizers.Punctuation())
BERT_WORD = _words(pre_tokenizers.BertPreTokenizer())
