"""Figures about a corpus, from glimpses of its sources, and rules of thumb for its recipe."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import regex

from tokstudio.corpus.survey.facts import Statistics, Suggestion
from tokstudio.corpus.survey.glimpse import Glimpse
from tokstudio.corpus.survey.scripts import script_shares
from tokstudio.display import byte_size, counted
from tokstudio.recipe.presets import DEFAULT_PRESET, PRESETS

_ANALYSED_CHARACTERS = 1_000_000
_SLICE = 2000
_MOST_LENGTH_BARS = 9
_COMMON_LINES = 5
_LONGEST_LINE = 200
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}]|[\p{L}\p{M}--\p{Han}--\p{Hiragana}]+")
#: A size, and the least text that gives its rarest entries enough examples.
_SIZES = {
    500: 0,
    1000: 20_000,
    2000: 100_000,
    4000: 300_000,
    8000: 2_000_000,
    16_000: 10_000_000,
    32_000: 40_000_000,
    50_000: 1_000_000_000,
}
#: Each preset, what nearly every line must look like, and what to say.
_SEQUENCES = (
    ("dna", r"(?i)[ACGTUN-]{12,}", "The lines are nucleotide sequences, which have no words."),
    (
        "smiles",
        r"(?=.*[Cc])(?=.*[=(\[1]|[CNO]+(?:Cl|Br|F)?$)"
        r"(?:\[[^\]]+\]|Cl|Br|[BCNOPSFIbcnops\d()=#+\\/%.:*-])++",
        "The lines are molecules in SMILES, whose atoms should stay whole.",
    ),
    ("protein", r"[A-Z*-]{12,}|[A-Z](?: [A-Z]){11,}", "The lines are amino acid sequences."),
)
_NEARLY_ALL = 0.9
_MAIN_SCRIPT = 0.05
_CODE_LINE = re.compile(r"[;{}(]\s*$|^\s*(def|import|return|#include|if .*:$)\b| = ")
# Real text has many more distinct words than this in the part that is analysed.
_FEW_WORDS = 1000


def describe(glimpses: Sequence[Glimpse]) -> Statistics:
    text_bytes = sum(seen.written_bytes for seen in glimpses)
    text = "\n".join(_thinned(glimpses))
    words = _words(text, glimpses).most_common()
    repeated_lines, common_lines = _repeated_lines(glimpses)
    (scripts, error), counts = script_shares(glimpses), [count for _, count in words]
    ranks = np.unique(np.geomspace(1, len(words), 120).round().astype(int)) if words else ()
    lengths = [length for seen in glimpses for length in seen.lengths]
    return Statistics(
        documents=round(sum(seen.documents for seen in glimpses)),
        text_bytes=round(text_bytes),
        exact=all(seen.complete for seen in glimpses),
        scripts=scripts,
        scripts_error=error,
        duplicates=_duplicates(glimpses),
        repeated_lines=repeated_lines,
        common_lines=common_lines,
        lengths=_histogram(lengths if len(lengths) > 1 else _line_lengths(glimpses)),
        lengths_of="Document" if len(lengths) > 1 else "Line",
        word_counts=tuple((int(rank), counts[rank - 1]) for rank in ranks),
        common_words=tuple(word[:20] for word, _ in words[:8]),
        suggestion=_suggest(text, round(text_bytes), scripts, len(words)),
    )


def _thinned(glimpses: Sequence[Glimpse]) -> list[str]:
    """Slices of what was seen, with each file in proportion to its true size."""
    slices = [
        (text[at : at + _SLICE], scale)
        for seen in glimpses
        for rows, scale in zip(seen.rows, seen.scales, strict=True)
        for text in rows.batch.texts()
        if text.strip()
        for at in range(0, len(text), _SLICE)
    ]
    characters = sum(len(text) * scale for text, scale in slices)
    scales = np.array([scale for _, scale in slices])
    chances = scales * min(_ANALYSED_CHARACTERS / characters, 1 / scales.max())
    taken = np.diff(np.ceil(np.cumsum(chances)), prepend=0) > 0
    return [text for text, _ in compress(slices, taken.tolist())]


def _words(text: str, glimpses: Sequence[Glimpse]) -> Counter[str]:
    """Those of the text, and of frequency lists by their counts."""
    listed: Counter[str] = Counter()
    for batch in (rows.batch for seen in glimpses for rows in seen.rows):
        if batch.counts is not None:
            for row, count in zip(batch.texts(), batch.counts.tolist(), strict=True):
                for word in _WORD.findall(row.lower()):
                    listed[word] += count
    listed |= Counter(_WORD.findall(text.lower()))
    return listed


def _repeated_lines(glimpses: Sequence[Glimpse]) -> tuple[float, tuple[tuple[str, int], ...]]:
    batches = (rows.batch for seen in glimpses for rows in seen.rows if rows.batch.counts is None)
    lines = (line for batch in batches for text in batch.texts() for line in text.split("\n"))
    seen = Counter(filter(str.strip, lines))
    common = [(line[:_LONGEST_LINE], n) for line, n in seen.most_common(_COMMON_LINES) if n > 1]
    return 1 - len(seen) / seen.total() if seen else 0.0, tuple(common)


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


def _suggest(
    text: str, text_bytes: int, scripts: Sequence[tuple[str, float]], distinct_words: int
) -> Suggestion:
    """`text` is a sample of a corpus of `text_bytes`."""
    lines = [line.strip() for line in text.split("\n")[:20_000]]
    lines = [line for line in lines if line and not line.startswith(">")]
    for preset, pattern, reason in _SEQUENCES:
        matching = sum(map(len, filter(re.compile(pattern).fullmatch, lines)))
        if matching > _NEARLY_ALL * sum(map(len, lines)):
            return Suggestion(preset, PRESETS[preset].values["model"]["vocab_size"], reason)
    main = [name for name, share in scripts if share >= _MAIN_SCRIPT]
    size, basis = _size(text_bytes, main, distinct_words)
    return Suggestion(DEFAULT_PRESET, size, f"{_why_bytes(lines, main)} {basis}")


def _why_bytes(lines: list[str], scripts: list[str]) -> str:
    if sum(bool(_CODE_LINE.search(line[:200])) for line in lines) > len(lines) / 5:
        return "Much of this is source code, whose spacing must come back exactly."
    if len(scripts) > 1:
        return (
            f"The text mixes {', '.join(scripts[:-1])} and {scripts[-1]}, and bytes cover them all."
        )
    return "Bytes cover any character that your text happens to lack."


def _size(text_bytes: int, scripts: list[str], distinct_words: int) -> tuple[int, str]:
    size = max(size for size, least in _SIZES.items() if text_bytes >= least)
    if distinct_words < _FEW_WORDS < size:
        return _FEW_WORDS, f"It has only {counted(distinct_words, 'different word')} to learn."
    basis = f"The size suits {byte_size(text_bytes)} of text"
    if len(scripts) > 1 or {"Han", "Hangul"} & set(scripts):
        return 2 * size, f"{basis} with this many different characters."
    return size, f"{basis}, where further entries would be rarely used."
