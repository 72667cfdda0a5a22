"""Figures about a corpus, from glimpses of its sources."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from tokstudio.corpus.survey.facts import Statistics
from tokstudio.corpus.survey.glimpse import Glimpse, spread
from tokstudio.corpus.survey.suggestion import suggest
from tokstudio.display import script_of

_ANALYSED_CHARACTERS = 1_000_000
_SLICE = 2000
_MOST_LENGTH_BARS = 9
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}]|[\p{L}\p{M}--\p{Han}--\p{Hiragana}]+")


def describe(glimpses: Sequence[Glimpse]) -> Statistics:
    text_bytes = sum(seen.text_bytes for seen in glimpses)
    segments = [[text for text in seen.texts() if text.strip()] for seen in glimpses]
    # Each source gives text in proportion to its size, not to what was seen of it.
    budget = min(_ANALYSED_CHARACTERS, text_bytes)
    pieces = [
        piece
        for seen, texts in zip(glimpses, segments, strict=True)
        for piece in _thinned(texts, budget * seen.text_bytes / text_bytes)
    ]
    text = "\n".join(pieces)
    words = Counter(_WORD.findall(text.lower())).most_common()
    scripts, counts = _scripts(text), [count for _, count in words]
    ranks = np.unique(np.geomspace(1, len(words), 120).round().astype(int)) if words else ()
    lengths = [length for seen in glimpses for length in seen.lengths]
    return Statistics(
        documents=round(sum(seen.documents for seen in glimpses)),
        text_bytes=round(text_bytes),
        exact=all(seen.complete for seen in glimpses),
        scripts=scripts,
        duplicates=_duplicates(glimpses),
        lengths=_histogram(lengths if len(lengths) > 1 else _line_lengths(glimpses)),
        lengths_of="Document" if len(lengths) > 1 else "Line",
        word_counts=tuple((int(rank), counts[rank - 1]) for rank in ranks),
        common_words=tuple(word[:20] for word, _ in words[:8]),
        suggestion=suggest(text, round(text_bytes), scripts, len(words)),
    )


def _thinned(texts: list[str], characters: float) -> list[str]:
    """About that many characters, from all over the texts."""
    slices = [text[at : at + _SLICE] for text in texts for at in range(0, len(text), _SLICE)]
    return spread(slices, 1 + int(len(slices) * characters / max(1, sum(map(len, slices)))))


def _scripts(text: str) -> tuple[tuple[str, float], ...]:
    counts: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            counts[script_of(character)] += count
    return tuple((name, count / counts.total()) for name, count in counts.most_common())


def _duplicates(glimpses: Sequence[Glimpse]) -> float:
    """A long document is known by its first segment. Blank lines are not counted."""
    starts = [
        text
        for seen in glimpses
        for rows in seen.rows
        for text, continues in zip(rows.batch.texts(), rows.continues.tolist(), strict=True)
        if not continues and text.strip()
    ]
    return 1 - len(set(starts)) / len(starts) if starts else 0.0


def _line_lengths(glimpses: Sequence[Glimpse]) -> list[int]:
    texts = (text for seen in glimpses for text in seen.texts())
    return [len(line) for text in texts for line in text.encode().splitlines() if line]


def _histogram(lengths: list[int]) -> tuple[tuple[int, int], ...]:
    """Counts in ranges that end at 1, 2, 5, 10 and so on, or at powers of ten if that is many."""
    for steps in ((1, 2, 5), (1, 3), (1,)):
        edges = [step * 10**power for power in range(16) for step in steps]
        counts = np.bincount(np.searchsorted(edges, lengths))
        first = int(np.flatnonzero(counts)[0])
        if len(counts) - first <= _MOST_LENGTH_BARS:
            break
    return tuple(zip(edges[first:], counts[first:].tolist(), strict=False))
