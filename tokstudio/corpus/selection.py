"""Seeded choices among segments: the held-out share, a sample, and fractional weights.

A choice depends only on the seed and on a segment's place in the decoded text, so it is the same
however the text was saved. Choices are spread evenly, which keeps small shares close to their size.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import xxhash
from numpy.typing import NDArray

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.segments import cut_long
from tokstudio.recipe.corpus import Corpus

Part = Literal["train", "held_out"]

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
    #: How many documents have had text chosen from them.
    documents_used: int = 0
    _seen: int = 0
    _document_kept: bool = False

    def segments(self, rows: Rows, weight: float) -> Iterator[Rows]:
        """The chosen text, weighted. The fraction of a weight is one more count for some of it.

        Where a choice is made, each run of chosen passages is a text of its own.
        """
        whole, fraction = divmod(weight if self.part == "train" else 1, 1)
        if self._keeps_all() and not fraction:
            self.documents_used += rows.documents
            yield Rows(replace(rows.batch, weight=int(whole)), rows.continues)
            return
        passages = cut_long(Rows.apart(rows.batch), PASSAGE_BYTES, above=LONG_BYTES)
        numbers = self._number(len(passages.batch))
        counts = self._kept(numbers) * (int(whole) + (self._draw("weight", numbers) < fraction))
        self._tally(np.cumsum(~rows.continues)[np.cumsum(~passages.continues) - 1], counts > 0)
        # Passages that share their fate are joined again.
        starts = ~passages.continues | (np.diff(counts, prepend=-1) != 0)
        joined = replace(rows.batch, offsets=passages.batch.offsets[np.append(starts, True)])
        for count in np.unique(counts[counts > 0]).tolist():
            yield Rows.apart(replace(joined.select(counts[starts] == count), weight=count))

    def documents(self, rows: Rows) -> Rows:
        """The chosen documents, each whole and once."""
        if self._keeps_all():
            self.documents_used += rows.documents
            return rows
        kept = self._kept(self._number(rows.documents))
        self.documents_used += int(np.count_nonzero(kept))
        chosen = rows.select(kept, self._document_kept)
        self._document_kept = bool(kept[-1]) if len(kept) else self._document_kept
        return chosen

    def _tally(self, documents: NDArray[np.int64], kept: NDArray[np.bool_]) -> None:
        """`documents` numbers each passage's document; 0 is the one that began earlier."""
        used = np.zeros(documents[-1] + 1, bool)
        used[0] = self._document_kept
        used[documents[kept]] = True
        self.documents_used += int(np.count_nonzero(used)) - self._document_kept
        self._document_kept = bool(used[-1])

    def _keeps_all(self) -> bool:
        return self.part == "train" and not self.corpus.held_out and self.sample >= 1

    def _number(self, count: int) -> NDArray[np.uint64]:
        self._seen += count
        return np.arange(self._seen - count, self._seen, dtype=np.uint64)

    def _kept(self, numbers: NDArray[np.uint64]) -> NDArray[np.bool_]:
        held_out = self._draw("held_out", numbers) < self.corpus.held_out
        in_part = held_out if self.part == "held_out" else ~held_out
        return in_part & (self._draw("sample", numbers) < self.sample)

    def _draw(self, purpose: str, numbers: NDArray[np.uint64]) -> NDArray[np.float64]:
        """A value in [0, 1) for each number. Integers wrap around exactly, on every machine."""
        start = np.uint64(xxhash.xxh3_64_intdigest(purpose.encode(), self.corpus.seed))
        wrapped = numbers * np.uint64(_STEPS[purpose] * 2**64) + start
        return (wrapped >> np.uint64(11)).astype(np.float64) / 2**53
