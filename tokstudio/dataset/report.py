"""A dataset in figures: its lengths, totals and report. The window imports this module."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tokstudio.corpus.record import CorpusRecord
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.windows import Windows
from tokstudio.display import byte_size, counted

if TYPE_CHECKING:
    from tokstudio.engine.arrays import Ints

#: Bars of the histogram for each doubling of the length.
_BINS = 4


@dataclass(frozen=True)
class DatasetTotals:
    documents: int
    #: Of the texts alone, each counted once.
    tokens: int
    #: The documents that do not fit one row, and the tokens that truncation would take from them.
    long_documents: int
    excess_tokens: int
    dropped_tokens: int
    rows: int
    #: Places in the rows that hold a token, and those that padding takes or would take.
    filled: int
    unfilled: int


@dataclass(frozen=True)
class EncodeReport:
    path: Path
    size: int
    totals: DatasetTotals
    #: Empty for a .npy file.
    columns: tuple[str, ...]
    notes: tuple[str, ...]
    corpus: CorpusRecord
    #: The numbered files, if there are such in the place of `path`.
    shards: tuple[Path, ...] = ()

    @property
    def pattern(self) -> Path:
        """`path`, or what matches the shards."""
        if not self.shards:
            return self.path
        return self.path.with_stem(f"{self.path.stem}-*-of-{len(self.shards):05}")

    def summary(self) -> str:
        totals = self.totals
        written = counted(totals.rows, "row") if self.columns else counted(totals.filled, "id")
        lost = totals.dropped_tokens
        files = f"{counted(len(self.shards), 'file')}, " if self.shards else ""
        return (
            f"Wrote {written} to {self.pattern} ({files}{byte_size(self.size)}) from "
            f"{counted(totals.documents, 'document')} with {counted(totals.tokens, 'token')}. "
            + (f"Dropped {counted(lost, 'token')}." if lost else "Nothing was cut off.")
        )


@dataclass(frozen=True)
class RowPreview:
    """The start of one row."""

    document: int
    #: The start of the document, and of its second text.
    source: str
    #: The row's own ids, decoded.
    decoded: str
    length: int
    #: The row's value in each column of the file, as text.
    values: dict[str, str]


@dataclass(frozen=True)
class Lengths:
    """`documents[i]` documents have texts of `tokens[i]` tokens, with a column for each text."""

    tokens: Ints
    documents: Ints

    def histogram(self, specials: int, reach: int) -> tuple[list[float], list[int]]:
        """Lengths that are evenly spaced on a log axis, and the documents nearest to each.

        They span the documents and `reach`. Special tokens count, as they do in a row.
        """
        steps = np.rint(np.log2(np.maximum(self.tokens.sum(axis=1) + specials, 1)) * _BINS)
        marks = (steps.min(), steps.max(), np.log2(reach) * _BINS, np.log2(reach / 16) * _BINS)
        first, last = max(int(min(marks)), 0), int(max(marks))
        counts = np.bincount(steps.astype(int) - first, self.documents, last - first + 1)
        return (2 ** (np.arange(first, last + 1) / _BINS)).tolist(), counts.astype(int).tolist()


class Example(NamedTuple):
    """How one text is cut. `ranges` holds the first and last token of its first chunks."""

    length: int
    width: int
    chunks: int
    ranges: list[tuple[int, int]]


def example(plan: Plan, lengths: Lengths, most: int) -> Example:
    """The longest text with at most `most` chunks; or the shortest that is cut, if none has."""
    windows = Windows(plan, lengths.tokens)
    sizes, widths = windows.lengths.ravel(), windows.widths.ravel()
    counts, steps = windows.counts.ravel(), windows.steps.ravel()
    is_cut = sizes > widths
    is_drawable = is_cut & (counts <= most) & (sizes <= most * widths)
    if is_drawable.any() or not is_cut.any():
        index = np.where(is_drawable | ~is_cut.any(), sizes, -1).argmax()
    else:
        index = np.where(is_cut, sizes, sizes.max() + 1).argmin()
    length, width, chunks, step = (int(each[index]) for each in (sizes, widths, counts, steps))
    starts = range(0, min(chunks, most) * step, step)
    return Example(length, width, chunks, [(s, min(s + width, length) - 1) for s in starts])


class LengthTally:
    """Memory grows with the number of distinct lengths, not of documents."""

    def __init__(self, texts: int) -> None:
        self._texts = texts
        self._documents: Counter[tuple[int, ...]] = Counter()
        self._unfinished = np.zeros(texts, np.int64)

    def add(self, lengths: Ints, closes: bool) -> None:
        """Count whole documents, or one stretch of a long one."""
        if len(lengths) == 1:
            self._unfinished += lengths[0]
            if closes:
                self._documents[tuple(self._unfinished.tolist())] += 1
                self._unfinished[:] = 0
            return
        shape = tuple(lengths.max(axis=0) + 1)
        keys, counts = np.unique(np.ravel_multi_index(tuple(lengths.T), shape), return_counts=True)
        distinct = zip(*(column.tolist() for column in np.unravel_index(keys, shape)), strict=True)
        self._documents.update(dict(zip(distinct, counts.tolist(), strict=True)))

    def absorb(self, other: LengthTally) -> None:
        self._documents.update(other._documents)

    def lengths(self) -> Lengths:
        return Lengths(
            np.array(list(self._documents), np.int64).reshape(-1, self._texts),
            np.array(list(self._documents.values()), np.int64),
        )


def forecast(plan: Plan, lengths: Lengths) -> DatasetTotals:
    """Exactly what writing would give. Raises `DatasetError` where writing would."""

    def total(of_each: Ints) -> int:
        return int(of_each @ lengths.documents)

    documents, sizes = int(lengths.documents.sum()), lengths.tokens.sum(axis=1)
    excess = np.maximum(sizes - plan.room, 0)
    if plan.packs:
        filled = total(sizes + plan.specials)
        dropped = filled % plan.length if plan.settings.drop_remainder else 0
        filled -= dropped
        rows = -(-filled // plan.length)
    else:
        windows = Windows(plan, lengths.tokens)
        rows, dropped = total(windows.rows), 0
        covered = lengths.tokens + (windows.counts - 1) * plan.settings.stride
        if plan.settings.mode == "truncate":
            covered, dropped = windows.widths, total(excess)
        repeats = windows.rows[:, None] // windows.counts
        filled = total((covered * repeats).sum(axis=1)) + rows * plan.specials
    return DatasetTotals(
        documents=documents,
        tokens=total(sizes),
        long_documents=total(np.sign(excess)),
        excess_tokens=total(excess),
        dropped_tokens=dropped,
        rows=rows,
        filled=filled,
        unfilled=rows * plan.length - filled,
    )
