"""Vocabulary entries that look like e-mail addresses, keys or whole lines learned from a corpus."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Sequence
from itertools import compress, count, pairwise

import regex

from tokstudio.tokenizer.tokenizer import Tokenizer

# Letter case is ignored because the normalizer may have lowered it.
_KNOWN_SHAPES = re.compile(
    r"[a-z0-9]@[a-z0-9-]{1,63}\.[a-z]{2}"
    r"|\b(?:akia|asia)(?=[a-z]{0,15}[0-9])[a-z0-9]{16}\b"
    r"|\b(?:hf|gh[pousr]|npm)_[a-z0-9]{20}"
    r"|\b(?:sk-|[sr]k_live_|glpat-|github_pat_|xox[abprs]-)[\w-]{16}"
    r"|\baiza[\w-]{30}",
    re.IGNORECASE | re.ASCII,
)
_SHORTEST_KEY = 19
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")

#: A line is long at this many Latin letters, or at fewer if it has several words. The longest
#: entries of SentencePiece vocabularies, of 16 Chinese characters, stay just below.
_LONG_LINE, _LONG_PHRASE = 50, 32
_SHORTEST = 17
#: How many more Latin letters than one a letter of these scripts is worth.
_DENSER = (
    (regex.compile(r"[\p{Han}\p{Hiragana}\p{Hangul}]"), 2),
    (regex.compile(r"[\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"), 0.75),
)
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")

_MIXED = re.compile(r"[A-Z0-9](?<=[A-Za-z0-9].)")
#: How every AWS key id starts.
_AWS_START = re.compile(r"(?<![A-Za-z0-9])AKIA")
_SHORT_RUN = re.compile(r"[A-Za-z0-9]{5,}")
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_WORD = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})[A-Za-z][a-z]{2,}")
#: The parts of a key occur equally often, so they are learned within this many ids of each other.
_NEAR = 2000
#: So many different runs of three characters, in such parts, make a key.
_KEY_TRIGRAMS = 10


def secret_like(tokenizer: Tokenizer) -> list[str]:
    """The text of each such entry, longest first: the others are often steps towards it."""
    # No spelling is shorter than its text, so most tokens need not be turned into text.
    long = (token for token in tokenizer.tokens if len(token) >= _SHORTEST or "@" in token)
    text_of = tokenizer.spelling.text_of
    whole = [text for text in map(text_of, long) if looks_secret(text) or is_long_line(text)]
    parts = map(text_of, key_parts(tokenizer.tokens))
    found = dict.fromkeys(text.strip() for text in (*whole, *parts))
    return sorted(found, key=len, reverse=True)


def is_long_line(text: str) -> bool:
    if len(text) < _SHORTEST or len(set(text)) < 12:  # Rules, indents and DNA have fewer.
        return False
    length = len(_LETTER.findall(text)) + sum(len(each.findall(text)) * n for each, n in _DENSER)
    return length >= (_LONG_PHRASE if len(text.split()) >= 4 else _LONG_LINE)


def key_parts(tokens: Sequence[str]) -> list[str]:
    """Entries that are too short to be a key, but lie together and add up to one.

    A pipeline that cuts at digits, or a limit on a token's length, leaves a key in such parts.
    """
    found: dict[int, str] = {}
    near: list[int] = []
    #: Each run of three characters in the parts that are near, by when it was last seen.
    seen: OrderedDict[str, int] = OrderedDict()
    for at in compress(count(), map(_MIXED.search, tokens)):
        if _AWS_START.search(tokens[at]):
            found[at] = tokens[at]
        runs = filter(_is_no_name, _SHORT_RUN.findall(tokens[at]))
        if not (own := {run[i : i + 3] for run in runs for i in range(len(run) - 2)}):
            continue
        near.append(at)
        for trigram in own:
            seen[trigram] = at
            seen.move_to_end(trigram)
        while next(iter(seen.values())) < at - _NEAR:
            seen.popitem(last=False)
        if len(seen) >= _KEY_TRIGRAMS:
            found.update((each, tokens[each]) for each in near if each >= at - _NEAR)
            near.clear()
    return list(found.values())


def _is_no_name(run: str) -> bool:
    """Names such as `getElementById` or `UTF8Decoder` are mostly words. A key seldom has one."""
    segments = _SEGMENT.findall(run)
    in_words = sum(map(len, filter(_WORD.fullmatch, segments)))
    return len(segments) >= 3 and len(run) - in_words >= max(5, 0.55 * len(run))


def looks_secret(text: str) -> bool:
    return bool(_KNOWN_SHAPES.search(text)) or any(map(_looks_random, _LONG_RUN.findall(text)))


def _looks_random(run: str) -> bool:
    """Keys switch between capitals, small letters and digits far more often than names do."""
    kinds = [(char.isdigit(), char.isupper()) for char in run]
    switches = sum(left != right for left, right in pairwise(kinds))
    # A capital that starts a word of a camelCase name is no sign of randomness.
    switches -= 2 * len(re.findall(r"[A-Z](?=[a-z]{0,2}[aeiouy])[a-z]{3,}", run))
    return len(set(run)) >= 10 and switches >= 0.25 * len(run)
