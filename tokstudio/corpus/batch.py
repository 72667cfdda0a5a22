"""The form in which text travels from the reader to the engine, and how it is passed along."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokstudio.machine import thread_count, thread_pool

if TYPE_CHECKING:
    import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_ENOUGH_BYTES = 1_000_000
_ENOUGH_PARTS = 4096


@dataclass(frozen=True)
class Batch:
    """Many segments in one buffer. A segment is a document, or about 1 MB of a long one."""

    #: Valid UTF-8. It may be read-only.
    data: NDArray[np.uint8]
    #: Segment `i` is `data[offsets[i] : offsets[i + 1]]`.
    offsets: NDArray[np.int64]
    #: The index of the corpus source that the text is from.
    source: int = 0
    #: How many times each segment counts.
    weight: int = 1
    #: In a frequency list, how often each segment occurs. Unlike a weight, that is of the text.
    counts: NDArray[np.int64] | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> Batch:
        return cls.of_bytes([text.encode() for text in texts])

    @classmethod
    def of_bytes(cls, encoded: Sequence[bytes | memoryview]) -> Batch:
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def text_bytes(self) -> int:
        """The size of the text, with each segment as often as it occurs."""
        if self.counts is None:
            return int(self.offsets[-1] - self.offsets[0])
        return int(np.diff(self.offsets) @ self.counts)

    def texts(self) -> list[str]:
        view, bounds = self.data.data, self.offsets.tolist()
        return [str(view[start:end], "utf-8") for start, end in itertools.pairwise(bounds)]

    def select(self, keep: NDArray[np.bool_]) -> Batch:
        """The segments for which `keep` is true."""
        if keep.all():
            return self
        lengths = np.diff(self.offsets)
        data = self.data[self.offsets[0] : self.offsets[-1]]
        if lengths[~keep].any():
            data = data[np.repeat(keep, lengths)]
        counts = None if self.counts is None else self.counts[keep]
        return Batch(data, np.append(0, np.cumsum(lengths[keep])), self.source, self.weight, counts)

    def take(self, segments: NDArray[np.int64]) -> Batch:
        """The segments with these indices, which may repeat."""
        view, bounds = self.data.data, self.offsets.tolist()
        return Batch.of_bytes([view[bounds[at] : bounds[at + 1]] for at in segments.tolist()])


@dataclass(frozen=True)
class Rows:
    """A batch, with what it takes to put its segments together into the user's documents."""

    batch: Batch
    #: For each segment: is it the next part of the one before, which may be in the last batch?
    continues: NDArray[np.bool_]
    #: The source's other columns, with one row for each document that starts in this batch.
    columns: pa.Table | None = None
    #: The second text of each document that starts in this batch, whole.
    pairs: Batch | None = None
    #: The index in the whole corpus of each document that starts in this batch.
    indices: NDArray[np.int64] | None = None
    #: Where the types of `columns` come from: a schema, the JSON values so far, or nowhere, as
    #: the cells of a CSV file or a sheet are all text.
    typing: Literal["schema", "values", "cells"] = "schema"
    #: The columns whose JSON values have no type in common, and were made text.
    mixed: frozenset[str] = frozenset()

    @classmethod
    def apart(cls, batch: Batch) -> Rows:
        """Each segment as a document of its own."""
        return cls(batch, np.zeros(len(batch), bool))

    @property
    def documents(self) -> int:
        """How many documents start in this batch."""
        return len(self.continues) - int(np.count_nonzero(self.continues))

    def select(self, documents: NDArray[np.bool_]) -> Rows:
        """The documents for which this is true. One that began earlier stays."""
        segments = np.append(True, documents)[np.cumsum(~self.continues)]
        return Rows(
            self.batch.select(segments),
            self.continues[segments],
            None if self.columns is None else self.columns.filter(documents),
            None if self.pairs is None else self.pairs.select(documents),
            None if self.indices is None else self.indices[documents],
            self.typing,
            self.mixed,
        )

    def heads(self, documents: NDArray[np.int64]) -> Rows:
        """These documents without their text, each as often as it is named."""
        count = len(documents)
        return Rows(
            Batch(np.empty(0, np.uint8), np.zeros(count + 1, np.int64), self.batch.source),
            np.zeros(count, bool),
            None if self.columns is None else without_views(self.columns).take(documents),
            None if self.pairs is None else self.pairs.take(documents),
            None if self.indices is None else self.indices[documents],
            self.typing,
            self.mixed,
        )


def without_views(columns: pa.Table) -> pa.Table:
    """Arrow cannot pick rows from the string views that Polars writes."""
    import pyarrow as pa

    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    for index, field in enumerate(columns.schema):
        if pa.types.is_string_view(field.type) or pa.types.is_binary_view(field.type):
            columns = columns.set_column(index, field.name, columns[index].cast(plain[field.type]))
    return columns


def gathered(parts: Iterable[Rows]) -> Iterator[Rows]:
    """The same rows, with those of many small files joined. Large parts are not copied."""
    waiting: list[Rows] = []
    size = 0
    for rows in parts:
        if not len(rows.batch):
            continue
        large = len(rows.batch.data) >= _ENOUGH_BYTES // 2
        if waiting and (large or not _same_columns(rows, waiting[0])):
            yield joined_rows(waiting)
            waiting, size = [], 0
        waiting.append(rows)
        size += len(rows.batch.data)
        if large or size >= _ENOUGH_BYTES or len(waiting) == _ENOUGH_PARTS:
            yield joined_rows(waiting)
            waiting, size = [], 0
    if waiting:
        yield joined_rows(waiting)


def _same_columns(one: Rows, other: Rows) -> bool:
    if (one.batch.counts is None) != (other.batch.counts is None):
        return False
    if one.columns is None or other.columns is None:
        return one.columns is other.columns
    return one.typing == other.typing and bool(one.columns.schema == other.columns.schema)


def joined_rows(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    columns = None
    if parts[0].columns is not None:
        import pyarrow as pa

        columns = pa.concat_tables([rows.columns for rows in parts])
    pairs = [rows.pairs for rows in parts if rows.pairs is not None]
    indices = [rows.indices for rows in parts if rows.indices is not None]
    return Rows(
        _joined_batches([rows.batch for rows in parts]),
        np.concatenate([rows.continues for rows in parts]),
        columns,
        _joined_batches(pairs) if pairs else None,
        np.concatenate(indices) if indices else None,
        parts[0].typing,
        frozenset().union(*(rows.mixed for rows in parts)),
    )


def _joined_batches(batches: list[Batch]) -> Batch:
    starts = np.cumsum([0, *(len(batch.data) for batch in batches[:-1])])
    ends = np.concatenate([batch.offsets[1:] for batch in batches])
    ends += np.repeat(starts, [len(batch) for batch in batches])
    data = np.concatenate([batch.data for batch in batches])
    counts = [batch.counts for batch in batches if batch.counts is not None]
    return Batch(data, np.append(0, ends), counts=np.concatenate(counts) if counts else None)


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Generator[Result, None, None]:
    """As `Executor.map`, which would take all the items at once. Closing it stops the threads."""
    threads = threads or thread_count()
    pool = thread_pool(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        # After an error the collector may close this on one of those threads, which cannot join.
        with suppress(RuntimeError):
            pool.shutdown(cancel_futures=True)
