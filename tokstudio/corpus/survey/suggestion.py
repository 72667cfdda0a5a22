"""A preset and a vocabulary size for a corpus. These are rules of thumb, each with its reason."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tokstudio.corpus.survey.facts import Suggestion
from tokstudio.display import byte_size, counted
from tokstudio.recipe.presets import DEFAULT_PRESET, PRESETS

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
    ("protein", r"[A-Z*-]{12,}", "The lines are amino acid sequences."),
)
_NEARLY_ALL = 0.9
_MAIN_SCRIPT = 0.05
_CODE_LINE = re.compile(r"[;{}(]\s*$|^\s*(def|import|return|#include|if .*:$)\b| = ")
# Real text has many more distinct words than this in the part that is analysed.
_FEW_WORDS = 1000


def suggest(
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
