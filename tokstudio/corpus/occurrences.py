"""What the rows of a frequency list stand for: so many occurrences within running text."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
import regex

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.segments import Ints
from tokstudio.corpus.sources import source_name
from tokstudio.recipe.corpus import Corpus

#: What follows no space: punctuation that closes, a mark, and scripts that are written without.
_JOINED = regex.compile(
    r"[\s\p{M}\p{Pe}\p{Pf}.,;:!?%…।॥،؛؟\u3000-\u303f\uff00-\uffef"
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)


@dataclass
class Occurrences:
    """For one pass over a corpus, whose counts it keeps within the limit."""

    corpus: Corpus
    #: By source, the bytes of text that its counts have stood for so far.
    sizes: dict[int, float] = field(default_factory=dict)
    _weighted_bytes: float = 0

    def of(self, rows: Rows) -> Rows:
        """The rows, with the space that a counted word follows in running text."""
        batch, counts = rows.batch, rows.batch.counts
        if counts is None:
            return rows
        if self.corpus.documents != "sequence":
            batch = _spaced(rows)
        self.add(batch.source, float(np.diff(batch.offsets).astype(np.float64) @ counts))
        return replace(rows, batch=batch)

    def add(self, index: int, size: float) -> None:
        source = self.corpus.sources[index]
        self.sizes[index] = self.sizes.get(index, 0) + size
        self._weighted_bytes += size * math.ceil(source.weight)
        if self._weighted_bytes > limits.COUNTED_BYTES:
            weight = f" and its weight of {source.weight:g}" if source.weight > 1 else ""
            raise CorpusError(
                f"With the counts of {source_name(source)}{weight}, the corpus stands for more "
                f"than {limits.COUNTED_BYTES:,} bytes of text, which 64 bits cannot safely add up.",
                f"Divide the counts by 1,000 or more{', or lower the weight' * bool(weight)}.",
            )


def _spaced(rows: Rows) -> Batch:
    batch = rows.batch
    opens = np.flatnonzero((np.diff(batch.offsets) > 0) & ~rows.continues)
    if not len(opens):
        return batch
    starts = batch.offsets[opens]
    # Each distinct first character is looked up once, as its bytes filled up with zeros.
    heads = batch.data.take(starts[:, None] + np.arange(4), mode="clip")
    heads[np.arange(4) > np.digitize(heads[:, :1], (0xC0, 0xE0, 0xF0))] = 0
    distinct, kinds = np.unique(heads.view(np.uint32).ravel(), return_inverse=True)
    follows = np.array([not _JOINED.match(each.tobytes().decode()) for each in distinct])[kinds]
    added = np.zeros(len(batch.offsets), np.int64)
    added[opens[follows] + 1] = 1
    data = np.insert(batch.data, starts[follows], ord(" "))
    return replace(batch, data=data, offsets=batch.offsets + np.cumsum(added))


def bare_starts(batch: Batch, starts: Ints) -> Ints:
    """These places in a batch, moved past the spaces that counted words were given."""
    return starts if batch.counts is None else starts + (batch.data[starts] == ord(" "))
