"""Grows a vocabulary by merging: spells the new tokens, reports progress and knows when to stop."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from tokstudio.engine.arrays import AnyInts, Ints
from tokstudio.engine.counts import Counts
from tokstudio.engine.merge.cells import Sequences
from tokstudio.engine.merge.merger import Merger
from tokstudio.engine.messages import STOPPED, Live, shortfall
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.spelling import WordMarkers
from tokstudio.tokenizer.vocabulary import Learned

STAGE = "Learning tokens"
_NEWEST_SHOWN = 24


@dataclass(frozen=True)
class Rules:
    """Which merges may be made."""

    markers: WordMarkers = WordMarkers()  # noqa: RUF009 (it is immutable)
    min_frequency: int = 0
    #: Whether one occurrence is never enough, whatever its weight.
    bars_singles: bool = False
    #: The most characters in a token, without its prefix and suffix; 0 for no limit.
    max_length: int = 0
    #: What no new token may spell. It must hold every known token that merging could spell again.
    taken: Collection[str] = ()
    #: A further test of each new token's spelling.
    allowed: Callable[[str], bool] | None = None


@dataclass(frozen=True)
class Start:
    """The vocabulary to grow, and what it makes of the corpus."""

    vocabulary: Learned
    pieces: Sequences
    text_bytes: int
    #: How many tokens the text comes to.
    token_count: int


def grow(start: Start, size: int, rules: Rules, progress: Progress) -> Learned:
    """Add tokens until there are `size`, no pair is left, or the user asks to stop."""
    growth = _Growth(start, rules)
    known = len(growth.tokens)
    if known >= size:
        return growth.result("")
    progress.report(STAGE, known, size, "tokens", growth.live)
    bare = list(map(rules.markers.bare, growth.tokens))
    merger = Merger(
        start.pieces,
        np.array([len(text) for text in bare], np.int64),
        np.array(_watched(bare, rules), np.bool_),
        size=size,
        min_frequency=rules.min_frequency,
        max_length=rules.max_length,
        progress=progress,
    )
    while not merger.finished and not progress.keep_requested():
        merger.advance()
        growth.add(*merger.merges_from(len(growth.tokens)))
        if merger.question:
            merger.answer(growth.approve(*merger.question))
        progress.report(STAGE, len(growth.tokens), size, "tokens", growth.live)
    cause = _exhausted(rules) if merger.finished else STOPPED
    return growth.result(shortfall(len(growth.tokens), size, cause))


def _watched(bare: Sequence[str], rules: Rules) -> list[bool]:
    """Which tokens could become part of one that `approve` refuses.

    Two different merges never spell the same text, so a new token can only clash with a taken one,
    or through text that looks like a prefix or a suffix. Each needs a telltale first character.
    """
    if rules.allowed:
        return [True] * len(bare)
    telltales = {text[:1] for text in (*rules.markers, *map(rules.markers.bare, rules.taken))}
    return [not telltales.isdisjoint(text) for text in bare]


def _exhausted(rules: Rules) -> str:
    limits = [
        f"occurs at least {rules.min_frequency:,} times" * (rules.min_frequency > 1),
        f"fits the limit of {rules.max_length:,} on a token's length" * (rules.max_length > 0),
    ]
    if any(limits):
        return f"no other pair of tokens {' and '.join(filter(None, limits))}"
    return "the corpus has no more pairs of tokens to join, so more would need more text"


class _Growth:
    """The vocabulary so far."""

    def __init__(self, start: Start, rules: Rules) -> None:
        self.tokens = list(start.vocabulary.tokens)
        self._start, self._rules, self._taken = start, rules, set(rules.taken)
        self._merges = list(start.vocabulary.merges)
        #: How many tokens the text comes to at first, and after each merge.
        self._token_counts = [start.token_count]

    def add(self, lefts: list[int], rights: list[int], savings: list[int]) -> None:
        tokens, token_of, join = self.tokens, self.tokens.__getitem__, self._rules.markers.join
        for left, right in zip(lefts, rights, strict=True):
            tokens.append(join(tokens[left], tokens[right]))
        self._merges += zip(map(token_of, lefts), map(token_of, rights), strict=True)
        self._token_counts += accumulate(savings, operator.sub, initial=self._token_counts.pop())

    def approve(self, left: int, right: int) -> bool:
        rules, first, second = self._rules, self.tokens[left], self.tokens[right]
        token, (prefix, suffix) = rules.markers.join(first, second), rules.markers
        # A decoder would take such text for a real prefix or suffix, and drop it.
        mimics = (token.startswith(prefix) and not first.startswith(prefix)) or (
            suffix and token.count(suffix) > second.count(suffix)
        )
        if mimics or token in self._taken or (rules.allowed and not rules.allowed(token)):
            return False
        self._taken.add(token)
        return True

    def live(self) -> Live:
        first = max(len(self._start.vocabulary.tokens), len(self.tokens) - _NEWEST_SHOWN)
        return Live(len(self.tokens), self.tokens[first:], self._curve())

    def result(self, shortfall: str) -> Learned:
        return Learned(self.tokens, self._merges, shortfall=shortfall, curve=self._curve())

    def _curve(self) -> list[tuple[int, float]]:
        start, first = self._start, len(self._start.vocabulary.tokens)
        return [point for point in start.vocabulary.curve if point[0] < first] + [
            (size, start.text_bytes / self._token_counts[size - first])
            for size in _round_sizes(first, len(self.tokens))
            if start.token_count
        ]


def _round_sizes(size: int, last: int) -> Iterator[int]:
    """Both ends, and between them each size with two significant digits, such as 8,200."""
    while size < last:
        yield size
        step = 10 ** max(len(str(size)) - 2, 0)
        size = (size // step + 1) * step
    yield last


def resume(
    counts: Counts,
    ids: AnyInts,
    id_offsets: Ints,
    base: Learned,
    size: int,
    rules: Rules,
    progress: Progress = SILENT,
) -> Learned:
    """`base` with new tokens and merges after its own, up to `size` entries in all.

    `ids` and `id_offsets` are the pieces of `counts` as `base` encodes them, with -1 for a token
    that must never merge, such as the unknown token. No new token spells an old one.
    """
    unchanged = np.tile(np.append(np.arange(len(base.tokens)), -1), (4, 1))
    lengths = np.diff(id_offsets)
    singles = counts.singles if rules.bars_singles else None
    pieces = Sequences(ids, id_offsets, lengths, counts.counts, unchanged, singles=singles)
    token_count = int(lengths @ counts.counts) + sum(counts.added.values())
    rules = replace(rules, taken=base.tokens)
    return grow(Start(base, pieces, counts.text_bytes, token_count), size, rules, progress)
