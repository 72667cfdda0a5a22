"""The results of measuring tokenizers on a corpus, and how every interface words them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tokstudio.analysis.loss import LOST_MEANS
from tokstudio.corpus.record import CorpusRecord
from tokstudio.display import percent

#: What a text is to a tokenizer. "mixed" may hold some of each; "unknown" is when we cannot tell.
Provenance = Literal["training", "held-out", "mixed", "unknown"]

TEXT_NAMES: dict[Provenance, str] = {
    "training": "Training text",
    "held-out": "Held-out text",
    "mixed": "May hold training text",
    "unknown": "Unknown whether trained on",
}
RENYI_ALPHA = 2.5

#: The heading of each column of `Figures.cells`, and what it means.
COLUMNS = {
    "Text": "Whether the tokenizer was trained on this text. Training text flatters it.",
    "Lost": LOST_MEANS,
    "Tokens": "Without template tokens, padding or truncation.",
    "Bytes/token": "Higher makes texts shorter, unless it comes from losing text.",
    "Tokens/word": "A word is whatever stands between ASCII whitespace.",
    "Round trip": "The share of sampled lines that decode to exactly what was encoded.",
    "Used": "The share of the vocabulary that occurs at least once.",
    "Rényi": f"How evenly the tokens that occur are used (alpha {RENYI_ALPHA}); 1 is even.",
}


@dataclass(frozen=True)
class Figures:
    """One tokenizer on one source, or on them all. Only the round trip is from a sample."""

    source: str
    text: Provenance
    text_bytes: int
    words: int
    tokens: int
    bytes_per_token: float
    tokens_per_word: float
    #: Shares of the text's characters, as `Loss` defines them.
    lost_rate: float
    unknown_rate: float
    deleted_rate: float
    colliding_rate: float
    round_trip_rate: float
    lines: int
    sampled_lines: int
    vocabulary_used: float
    renyi_efficiency: float

    @property
    def lossy(self) -> bool:
        return self.lost_rate > 0 or self.round_trip_rate < 1

    def cells(self) -> list[str]:
        return [
            self.text,
            percent(self.lost_rate),
            f"{self.tokens:,}",
            f"{self.bytes_per_token:.3f}" + (" (lossy)" if self.lossy else ""),
            f"{self.tokens_per_word:.3f}",
            percent(self.round_trip_rate),
            percent(self.vocabulary_used),
            f"{self.renyi_efficiency:.3f}",
        ]


@dataclass(frozen=True)
class Measurement:
    """One tokenizer of a comparison."""

    name: str
    vocab_size: int
    overall: Figures
    sources: list[Figures]
    #: The fewest tokens among two or more, of those that lose nothing.
    best: bool = False
    #: Occurrences of the token at each rank, for a spread of ranks.
    rank_frequencies: dict[int, int] = field(default_factory=dict, repr=False)
    #: The share of the text's tokens that have each length, in characters.
    token_lengths: dict[int, float] = field(default_factory=dict, repr=False)
    #: The estimated share of documents that have at most so many tokens.
    document_tokens: dict[int, float] = field(default_factory=dict, repr=False)
    sampled_documents: int = 0
    #: On how the corpus was read, such as what was left out.
    notes: list[str] = field(default_factory=list)
    corpus: CorpusRecord = field(default_factory=CorpusRecord, repr=False)

    def as_json(self) -> dict[str, Any]:
        overall = asdict(self.overall)
        del overall["source"]
        return {
            "name": self.name,
            "vocab_size": self.vocab_size,
            **overall,
            "lossy": self.overall.lossy,
            "best": self.best,
            "notes": self.notes,
            "sources": [asdict(each) | {"lossy": each.lossy} for each in self.sources],
        }


def groups(measurements: Sequence[Measurement]) -> list[Sequence[Figures]]:
    """Every tokenizer's figures on all the text, then on each source if there are several."""
    by_source = list(zip(*(each.sources for each in measurements), strict=True))
    return [[each.overall for each in measurements], *(by_source if by_source[1:] else [])]


def conclusions(measurements: Sequence[Measurement]) -> list[str]:
    """What a reader must know before drawing one."""
    first = measurements[0].overall
    texts = {each.overall.text for each in measurements}
    best = [each.name for each in measurements if each.best]
    lines = [f"Fewest tokens without loss: {', '.join(best)}."] if best else []
    if lossy := [each.name for each in measurements if each.overall.lossy]:
        lines.append(f"Lossy, and so not ranked: {', '.join(lossy)}. Lost text costs no tokens.")
    if texts & {"training", "mixed"}:
        lines.append("Training text flatters a tokenizer: hold some text out for a fair figure.")
    if "unknown" in texts:
        lines.append("Text is 'unknown' where there is no record of what a tokenizer learned from.")
    if first.sampled_lines < first.lines:
        lines.append(
            f"The round trip is from a sample of {first.sampled_lines:,} of {first.lines:,} lines. "
            "The other columns are exact."
        )
    return lines + measurements[0].notes
