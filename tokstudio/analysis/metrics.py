"""A tokenizer's figures on a corpus, from its distinct pieces times their counts."""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np

from tokstudio.analysis.census import Census, Cuts
from tokstudio.analysis.changes import Changes, colliding_words
from tokstudio.analysis.figures import RENYI_ALPHA, Figures, Measurement, Provenance
from tokstudio.analysis.loss import KINDS, Loss
from tokstudio.analysis.measure import Text, measure
from tokstudio.analysis.provenance import combined
from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Ints
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.progress import Progress
from tokstudio.tokenizer.tokenizer import Tokenizer

_PLOTTED_RANKS = 400


def renyi_efficiency(frequencies: Ints) -> float:
    """Rényi entropy over the most that so many token types could have. 0 for fewer than two."""
    seen = frequencies[frequencies > 0]
    if len(seen) < 2:
        return 0.0
    entropy = np.log(np.sum((seen / seen.sum()) ** RENYI_ALPHA)) / (1 - RENYI_ALPHA)
    return float(entropy / np.log(len(seen)))


@dataclass
class _Sums:
    """What adds up over sources."""

    text_bytes: int = 0
    words: int = 0
    characters: int = 0
    unknown: int = 0
    deleted: int = 0
    colliding: int = 0
    lines: int = 0
    sampled_lines: int = 0
    #: Estimated from the sample.
    changed_lines: float = 0


class Meter:
    """Measures one tokenizer, source by source, holding the frequencies of only one at a time."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._bulk = BulkEncoder(tokenizer.steady)
        self._frequencies = np.zeros(len(tokenizer.tokens), np.int64)
        #: What the cuts of the current source have taken from each frequency.
        self._owed = np.zeros_like(self._frequencies)
        self._changes: list[Changes] = []
        self._sums: list[_Sums] = []
        self._sources: dict[int, Figures] = {}
        self._document_tokens: defaultdict[int, float] = defaultdict(float)
        self._sampled_documents = 0

    def mend(self, cuts: Cuts) -> None:
        np.add.at(self._owed, self._bulk.encode(cuts.joined)[0], 1)
        np.add.at(self._owed, self._bulk.encode(cuts.parted)[0], -1)

    def add(self, source: int, text: Text, census: Census, progress: Progress) -> None:
        measured = measure(self.tokenizer, text, progress)
        frequencies, loss = measured.frequencies + self._owed, measured.loss
        self._owed.fill(0)
        lines = census.lines.texts()
        sums = _Sums(
            measured.text_bytes,
            census.words,
            loss.characters,
            loss.unknown,
            loss.deleted,
            loss.colliding,
            census.lines.seen,
            len(lines),
            self._changed(lines) * census.lines.seen / max(len(lines), 1),
        )
        self._frequencies += frequencies
        self._changes.append(measured.changes)
        self._sums.append(sums)
        self._sources[source] = self._figures(frequencies, sums)
        progress.check()
        self._add_documents(census, measured.bytes_per_token)

    def measurement(
        self, name: str, sources: list[tuple[str, Provenance]], text: Text
    ) -> Measurement:
        """`sources` says what each source of the corpus is called, and what it is to us.

        `text` is all of them, since a word may collide with one of another source.
        """
        each = [
            replace(figures, source=sources[index][0], text=sources[index][1])
            for index, figures in self._sources.items()
        ]
        sums = _Sums(*map(sum, zip(*map(astuple, self._sums), strict=True)))
        if len(self._changes) > 1:
            sums.colliding = colliding_words(self.tokenizer, text, Changes.joined(self._changes))[0]
        overall = self._figures(self._frequencies, sums)
        return Measurement(
            name,
            self.tokenizer.size,
            replace(overall, source="All text", text=combined(figures.text for figures in each)),
            each,
            rank_frequencies=_rank_frequencies(self._frequencies),
            token_lengths=self._token_lengths(),
            document_tokens=_cumulative(self._document_tokens),
            sampled_documents=self._sampled_documents,
        )

    def _figures(self, frequencies: Ints, sums: _Sums) -> Figures:
        tokens = int(frequencies.sum())
        loss = Loss(**{name: getattr(sums, name) for name in ("characters", *KINDS)})
        return Figures(
            source="",
            text="unknown",
            text_bytes=sums.text_bytes,
            words=sums.words,
            tokens=tokens,
            bytes_per_token=_ratio(sums.text_bytes, tokens),
            tokens_per_word=_ratio(tokens, sums.words),
            lost_rate=loss.share,
            unknown_rate=loss.share_of("unknown"),
            deleted_rate=loss.share_of("deleted"),
            colliding_rate=loss.share_of("colliding"),
            round_trip_rate=1 - _ratio(sums.changed_lines, sums.lines),
            lines=sums.lines,
            sampled_lines=sums.sampled_lines,
            vocabulary_used=_ratio(int(np.count_nonzero(frequencies)), self.tokenizer.size),
            renyi_efficiency=renyi_efficiency(frequencies),
        )

    def _changed(self, lines: list[str]) -> int:
        ids, bounds = self._bulk.encode(Batch.of(lines))
        encoded = (ids[start:end].tolist() for start, end in itertools.pairwise(bounds))
        return sum(map(operator.ne, map(self.tokenizer.decode, encoded), lines))

    def _add_documents(self, census: Census, bytes_per_token: float) -> None:
        """Past its first segment, a long document is taken to be like the rest of its source."""
        sample = census.documents.texts()
        self._sampled_documents += len(sample)
        first = np.diff(self._bulk.encode(Batch.of(sample))[1]).tolist()
        for tokens, rest in zip(first, census.rests(), strict=True):
            whole = tokens + round(_ratio(rest, bytes_per_token))
            self._document_tokens[whole] += census.documents.seen / len(sample)

    def _token_lengths(self) -> dict[int, float]:
        used = np.flatnonzero(self._frequencies)
        lengths = [
            len(self.tokenizer.spelling.text_of(self.tokenizer.tokens[each]))
            for each in used.tolist()
        ]
        found = np.bincount(np.array(lengths, np.int64), self._frequencies[used])
        return {int(length): float(found[length] / found.sum()) for length in np.flatnonzero(found)}


def _rank_frequencies(frequencies: Ints) -> dict[int, int]:
    ranked = np.sort(frequencies[frequencies > 0])[::-1]
    ranks = np.geomspace(1, len(ranked), _PLOTTED_RANKS).round().tolist() if len(ranked) else []
    return {rank: int(ranked[rank - 1]) for rank in map(int, ranks)}


def _cumulative(weights: Mapping[int, float]) -> dict[int, float]:
    keys = sorted(weights)
    sums = list(itertools.accumulate(weights[key] for key in keys))
    return {key: so_far / sums[-1] for key, so_far in zip(keys, sums, strict=True)}


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
