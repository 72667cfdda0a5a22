"""What making a word a single token does to the other words of a text."""

from __future__ import annotations

import re
import string
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tokstudio.display import counted
from tokstudio.tokenizer.tokenizer import Tokenizer

_MOST_EXAMPLES = 8
_MOST_NOTES = 10
_LONGEST_OTHER = 60


@dataclass(frozen=True)
class Recut:
    """A word's readable tokens, as it stands after a space, before and after."""

    word: str
    before: tuple[str, ...]
    after: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.word} ({' '.join(self.before)} becomes {' '.join(self.after)})"


@dataclass(frozen=True)
class WordEffect:
    itself: Recut
    #: How many other words are now cut differently, and the commonest of them.
    changed: int
    examples: tuple[Recut, ...]


def word_effects(
    before: Tokenizer,
    after: Tokenizer,
    brought: Mapping[str, Collection[str]],
    lines: Sequence[str],
) -> list[WordEffect]:
    """`brought` holds each listed word's new tokens. The other words are those of `lines`."""
    owners = {token: word for word, tokens in brought.items() for token in tokens}
    listed = {word.casefold() for word in brought}
    others = [word for word in _words(lines, brought) if word.casefold() not in listed]
    changes: defaultdict[str, list[Recut]] = defaultdict(list)
    for other, tokens in zip(others, _tokens(after, others), strict=True):
        for word in {owners[token] for token in tokens if token in owners}:
            change = _change(before, after, other)
            if change.before != change.after:
                changes[word].append(change)
    return [
        WordEffect(
            _change(before, after, word), len(changes[word]), tuple(changes[word][:_MOST_EXAMPLES])
        )
        for word in brought
    ]


def effect_notes(effects: Sequence[WordEffect], lines: int) -> list[str]:
    sample = f"in {counted(lines, 'sampled line')}"
    changing = sorted((each for each in effects if each.changed), key=lambda each: -each.changed)
    notes = [
        f"The whole word {each.itself.word} changes {counted(each.changed, 'other word')} "
        f"{sample}: {'; '.join(map(str, each.examples[:3]))}."
        for each in changing[:_MOST_NOTES]
    ]
    if rest := len(changing) - len(notes):
        notes.append(f"Other words are also changed by {counted(rest, 'more whole word')}.")
    if lines and effects and not changing:
        notes.append(f"The whole words change no other word {sample}.")
    return notes


def _words(lines: Sequence[str], listed: Collection[str]) -> list[str]:
    """Commonest first. A listed phrase can only change a longer phrase, so those count too."""
    text = "\n".join(lines)
    found = text.split()
    if phrases := "|".join(re.escape(word) for word in listed if " " in word):
        found += re.findall(rf"(?:{phrases})\S+", text)
    bare = Counter(word if word in listed else _bare(word, listed) for word in found)
    return [word for word, _ in bare.most_common() if 0 < len(word) <= _LONGEST_OTHER]


def _bare(word: str, listed: Collection[str]) -> str:
    """Without the punctuation around it, but "C++," is the listed "C++"."""
    trimmed = word.strip("\"'(),.:;?![]")
    return trimmed if trimmed in listed else word.strip(string.punctuation)


def _tokens(tokenizer: Tokenizer, words: list[str]) -> list[list[str]]:
    """Each word's tokens after another word, since pipelines differ on a leading space."""
    texts = ["a", *(f"a {word}" for word in words)]
    first, *encodings = tokenizer.backend.encode_batch_fast(texts, add_special_tokens=False)
    start = first.ids
    runs = (each.ids for each in encodings)
    own = (ids[len(start) :] if ids[: len(start)] == start else ids for ids in runs)
    return [[tokenizer.tokens[token_id] for token_id in ids] for ids in own]


def _change(before: Tokenizer, after: Tokenizer, word: str) -> Recut:
    old, new = (
        tuple(map(tokenizer.spelling.readable, _tokens(tokenizer, [word])[0]))
        for tokenizer in (before, after)
    )
    return Recut(word, old, new)
