"""The one rule for choosing text: the held-out share, a sample, and fractional weights.

The unit is a passage: a segment, or about 5 KB of a long one. Passages are numbered through the
corpus, and a choice depends only on the seed and that number, so it is the same however the text
was saved and whoever asks. Choices are spread evenly, which keeps small shares close to their size.
Saved recipes depend on every detail here.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch, Rows, joined_rows
from tokstudio.corpus.segments import Ints, cut_long
from tokstudio.recipe.corpus import Corpus

Part = Literal["train", "held_out"]
Flags = NDArray[np.bool_]

#: Long segments are chosen from in passages, so that a share of one file comes from all over it.
#: Every number up to 10 divides the size.
PASSAGE_BYTES = 5_040
LONG_BYTES = 4 * PASSAGE_BYTES
# Multiples of these irrational numbers fill [0, 1) evenly and independently of each other.
_STEPS = {"held_out": (5**0.5 - 1) / 2, "sample": 2**0.5 - 1, "weight": 3**0.5 - 1}


@dataclass
class Selector:
    """Chooses from the text of a corpus, which it must be shown once and in order."""

    corpus: Corpus
    part: Part
    #: The share of the part that is in the sample.
    sample: float = 1.0
    #: The number of the next passage. Given this, a selector can start at any segment.
    position: int = 0
    #: The share of each source that was drawn beforehand, where that is not all of it.
    drawn: Sequence[float] = ()
    #: How many documents have had text chosen from them.
    documents_used: int = 0
    has_held_out: bool = False
    _document_kept: bool = False
    #: For a document that goes on in the next batch: its row, and whether its last passage is in.
    _open_row: Rows | None = None
    _passage_kept: bool = False

    def segments(self, rows: Rows, weight: float) -> Iterator[Rows]:
        """The chosen text, weighted. The fraction of a weight is one more count for some of it.

        Where a choice is made, each run of chosen passages is a text of its own.
        """
        whole, fraction = divmod(weight if self.part == "train" else 1, 1)
        if self._keeps_all(rows.batch.source) and not fraction and rows.batch.counts is None:
            self.documents_used += rows.documents
            yield Rows(replace(rows.batch, weight=int(whole)), rows.continues)
            return
        passages = self._passages(rows)
        if rows.batch.counts is not None:
            yield from self._occurrences(passages, int(whole), fraction)
            return
        weights = int(whole) + (self._draw("weight", passages.numbers) < fraction)
        counts = self._kept(passages.numbers, rows) * weights
        self._tally(passages.documents, counts > 0)
        joined, firsts = passages.joined(counts)
        for count in np.unique(counts[counts > 0]).tolist():
            yield Rows.apart(replace(joined.select(counts[firsts] == count), weight=count))

    def documents(self, rows: Rows) -> Rows:
        """The same text as `segments` at weight 1, with its rows. These must have `indices`.

        Each run of chosen passages is a document, with the index, columns and pair of its whole.
        """
        if self._keeps_all(rows.batch.source):
            self.documents_used += rows.documents
            return rows
        assert rows.indices is not None
        passages = self._passages(rows)
        kept, empty = self._kept(passages.numbers, rows), passages.empty
        # An empty document has no text to hold out, and no number: its index draws the sample.
        sampled = self._draw("sample", rows.indices[passages.documents[empty] - 1]) < self._sample(
            rows.batch.source
        )
        kept[empty] = sampled & (self.part == "train")
        self._tally(passages.documents, kept)
        goes_on = np.diff(passages.documents, prepend=0) == 0
        goes_on &= np.append(self._passage_kept, kept[:-1])
        self._passage_kept = bool(kept[-1])
        joined, firsts = passages.joined(kept)
        chosen = firsts[kept[firsts]]
        owners = passages.documents[chosen[~goes_on[chosen]]]
        text = joined.select(kept[firsts])
        return replace(self._rows_of(owners, rows), batch=text, continues=goes_on[chosen])

    def pass_over(self, source: int, passages: int, counted: int, weight: float) -> None:
        """Move on as if shown so many passages of a source, `counted` of them with counts."""
        has_fraction = self.part == "train" and weight % 1
        self.position += counted if self._keeps_all(source) and not has_fraction else passages

    def _occurrences(self, passages: _Passages, weight: int, fraction: float) -> Iterator[Rows]:
        """Of a frequency list, each share takes its part of every row's count."""
        batch, numbers = passages.text, passages.numbers
        assert batch.counts is not None

        def share(purpose: str, counts: Ints, size: float) -> Ints:
            if size >= 1:
                return counts
            rounded = np.ceil(counts * size - self._draw(purpose, numbers)).astype(np.int64)
            return np.minimum(rounded, counts)

        held_out = share("held_out", batch.counts, self.corpus.held_out)
        self.has_held_out |= bool(held_out.any())
        counts = held_out if self.part == "held_out" else batch.counts - held_out
        counts = share("sample", counts, self._sample(batch.source))
        heavier = share("weight", counts, fraction)
        self._tally(passages.documents, (counts if weight else heavier) > 0)
        for times, chosen in ((weight, counts - heavier), (weight + 1, heavier)):
            if times and chosen.any():
                yield Rows.apart(replace(batch, weight=times, counts=chosen).select(chosen > 0))

    def _rows_of(self, documents: Ints, rows: Rows) -> Rows:
        """What goes with each of these documents, which are numbered as in `_Passages`."""
        if rows.continues[0]:
            assert self._open_row is not None
            rows = joined_rows([self._open_row, rows.heads(np.arange(rows.documents))])
        else:
            documents = documents - 1
        self._open_row = rows.heads(np.array([rows.documents - 1]))
        return rows.heads(documents)

    def _passages(self, rows: Rows) -> _Passages:
        cut = in_passages(rows.batch)
        filled = np.diff(cut.batch.offsets) > 0
        numbers = self.position + np.cumsum(filled) - 1
        self.position += int(np.count_nonzero(filled))
        documents = np.cumsum(~rows.continues)[np.cumsum(~cut.continues) - 1]
        return _Passages(cut.batch, ~cut.continues, ~filled, numbers, documents)

    def _tally(self, documents: Ints, kept: Flags) -> None:
        used = np.zeros(documents[-1] + 1, bool)
        used[0] = self._document_kept
        used[documents[kept]] = True
        self.documents_used += int(np.count_nonzero(used)) - self._document_kept
        self._document_kept = bool(used[-1])

    def _sample(self, source: int) -> float:
        return self.sample / (self.drawn[source] if self.drawn else 1)

    def _keeps_all(self, source: int) -> bool:
        return self.part == "train" and not self.corpus.held_out and self._sample(source) >= 1

    def _kept(self, numbers: Ints, rows: Rows) -> Flags:
        held_out = self._draw("held_out", numbers) < self.corpus.held_out
        self.has_held_out |= bool(held_out.any())
        in_part = held_out if self.part == "held_out" else ~held_out
        return in_part & (self._draw("sample", numbers) < self._sample(rows.batch.source))

    def _draw(self, purpose: str, numbers: Ints) -> NDArray[np.float64]:
        """A value in [0, 1) for each number. Integers wrap around exactly, on every machine."""
        start = np.uint64(xxhash.xxh3_64_intdigest(purpose.encode(), self.corpus.seed))
        wrapped = numbers.view(np.uint64) * np.uint64(_STEPS[purpose] * 2**64) + start
        return (wrapped >> np.uint64(11)).astype(np.float64) / 2**53


def in_passages(batch: Batch) -> Rows:
    return cut_long(Rows.apart(batch), PASSAGE_BYTES, above=LONG_BYTES)


class _Passages(NamedTuple):
    """A batch as the units of choice, with an entry for each in every array."""

    text: Batch
    starts_segment: Flags
    empty: Flags
    #: Its place in the corpus, among the passages that are not empty.
    numbers: Ints
    #: Its document in the batch, from 1; 0 is one that began earlier.
    documents: Ints

    def joined(self, fates: Ints | Flags) -> tuple[Batch, Ints]:
        """The runs of a segment's passages that share their fate, and each run's first passage."""
        starts = self.starts_segment | np.append(True, fates[1:] != fates[:-1])
        offsets = self.text.offsets[np.append(starts, True)]
        return replace(self.text, offsets=offsets), np.flatnonzero(starts)
