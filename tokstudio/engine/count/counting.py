"""Counts the pieces of a stream of batches, on all cores."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Ints, blocks
from tokstudio.engine.characters import (
    by_character,
    character_count,
    no_characters,
    piece_characters,
    tally_characters,
)
from tokstudio.engine.count.memory import MemoryGuard
from tokstudio.engine.count.recent import RecentPieces, Tally
from tokstudio.engine.counts import Counts
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.engine.split.text import SEGMENT, CutText
from tokstudio.engine.table import PieceTable
from tokstudio.machine import thread_count, thread_pool
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.pipeline import Pipeline


def count(
    batches: Iterable[Batch],
    pipeline: Pipeline,
    *,
    threads: int | None = None,
    guard: MemoryGuard | None = None,
    progress: Progress = SILENT,
    interrupted: threading.Event | None = None,
) -> Counts:
    """The pipeline's added tokens are cut out first, and counted apart.

    Ctrl+C sets `interrupted`, by which a source of batches that is slow can learn to stop.
    """
    splitter = Splitter(pipeline)
    running = RunningCounts(splitter, progress, guard)
    count_into(running, batches, threads or thread_count(), progress, interrupted)
    return running.finish()


def count_into(
    running: RunningCounts,
    batches: Iterable[Batch],
    threads: int,
    progress: Progress,
    interrupted: threading.Event | None = None,
) -> None:
    source, stop = _Shared(iter(batches)), threading.Event()

    def work() -> None:
        recents: dict[int, RecentPieces] = {}
        alphabet = no_characters() if running.splitter.may_delete else None
        for batch in source:
            # A tally must be of one weight. A source has two, if its weight has a fraction.
            recent = recents.pop(batch.weight, None) or RecentPieces()
            recents[batch.weight] = recent
            for weight in list(recents)[:-2]:
                running.add(recents.pop(weight).remaining(), weight=weight)
            for block in parts(batch):
                progress.check()
                if stop.is_set():
                    return
                if block.counts is not None:
                    running.add_counted(block)
                    continue
                if alphabet is not None:
                    tally_characters(_bytes_of(block), block.weight, alphabet)
                text = running.splitter.run(running.early_operations, block, segments=False)
                running.add_block(block, text.labels, recent.count(text, block.weight))
        for weight, recent in recents.items():
            running.add(recent.remaining(), weight=weight)
        if alphabet is not None:
            running.add_alphabet(by_character(alphabet))

    with thread_pool(threads) as pool:
        try:
            workers = [pool.submit(work) for _ in range(threads)]
            wait(workers, return_when=FIRST_EXCEPTION)
        except KeyboardInterrupt:
            if interrupted:
                interrupted.set()
            raise
        finally:
            stop.set()
    for worker in workers:
        worker.result()


class _Shared(Iterator[Batch]):
    """Lets each thread read its own next batch, which is then in that core's cache."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._batches = batches
        self._lock = threading.Lock()

    def __next__(self) -> Batch:
        with self._lock:
            return next(self._batches)


#: Text is worked on in blocks of about this size, so that every pass finds it in the cache.
BLOCK_BYTES = 320 << 10
_MOST_LEFT = 64


class RunningCounts:
    """Safe on several threads at once.

    It counts what `early_operations` give. The later ones only respell pieces, so they are run
    at the end, once for each distinct piece.
    """

    def __init__(
        self, splitter: Splitter, progress: Progress, guard: MemoryGuard | None = None
    ) -> None:
        self.splitter = splitter
        operations = splitter.operations
        early = len(operations)
        while early and operations[early - 1].respells:
            early -= 1
        self.early_operations, self._late_operations = operations[:early], operations[early:]
        self._progress = progress
        self._table = PieceTable()
        self._added: Counter[int] = Counter()
        self._alphabet: Counter[str] = Counter()
        self._text_bytes = self._characters = self.read_bytes = 0
        self._guard = guard or MemoryGuard()
        #: By piece, the weight of any one occurrence: if the count equals it, there is no other.
        self._weights = np.zeros(0, np.int64)
        self._left: list[tuple[Tally, int | Ints]] = []
        self._table_lock, self._sums_lock = threading.Lock(), threading.Lock()

    def add(self, *tallies: Tally, weight: int | Ints = 1) -> None:
        """`weight` is that of one occurrence, for all pieces or for each.

        If the table is in use, a copy is left for the next caller: waiting would idle a core.
        """
        if not self._table_lock.acquire(blocking=len(self._left) >= _MOST_LEFT):
            self._left += [
                ((a.copy(), b.copy(), c.copy(), d.copy()), weight) for a, b, c, d in tallies
            ]
            return
        try:
            for tally in tallies:
                self._enter(tally, weight)
            while self._left:
                self._enter(*self._left.pop())
            self._guard.check(len(self._table), self._table.piece_bytes, self.read_bytes)
        finally:
            self._table_lock.release()

    def _enter(self, tally: Tally, weight: int | Ints) -> None:
        numbers = self._table.add(*tally)
        if np.any(weight > 1):
            if len(self._weights) < len(self._table):
                self._weights = np.pad(self._weights, (0, len(self._table)))
            self._weights[numbers] = weight

    def add_block(self, block: Batch, labels: NDArray[np.int32], tallies: list[Tally]) -> None:
        """`labels` are those of the block's anchors, among them the ids of its added tokens."""
        size = int(block.offsets[-1] - block.offsets[0])
        found = Counter(labels[labels != SEGMENT].tolist())
        added = {token: times * block.weight for token, times in found.items()}
        characters = character_count(_bytes_of(block))
        self._note(size, size * block.weight, characters * block.weight, added)
        self.add(*tallies, weight=block.weight)

    def add_counted(self, block: Batch) -> None:
        """Rows of a frequency list. They stand within running text, and so have no edges."""
        assert block.counts is not None
        times, size = block.counts * block.weight, block.text_bytes
        operations = [each for each in self.early_operations if not each.at_edges]
        text = self.splitter.run(operations, block)
        is_piece, bounds = text.order()
        each = np.repeat(times, np.diff(bounds))
        added: Counter[int] = Counter()
        tokens = text.labels[text.labels != SEGMENT]
        for token, found in zip(tokens.tolist(), each[~is_piece].tolist(), strict=True):
            added[token] += found
        rows = Counts(_bytes_of(block).copy(), block.offsets - block.offsets[0], times)
        lengths, alphabet = piece_characters(rows, self._progress)
        if self.splitter.may_delete:
            self.add_alphabet(by_character(alphabet))
        self._note(size, size * block.weight, int(lengths @ times), added)
        self.add((text.data, text.starts, text.ends, each[is_piece]), weight=block.weight)

    def add_counts(self, counts: Counts, read_bytes: int) -> None:
        """Join what other running counts for the same pipeline hold `so_far`."""
        self._note(read_bytes, counts.text_bytes, counts.characters, counts.added)
        self.add_alphabet(counts.alphabet)
        tally = counts.data, counts.offsets[:-1], counts.offsets[1:], counts.counts
        self.add(tally, weight=_single_weights(counts, slice(None)))

    def add_alphabet(self, frequencies: Mapping[str, int]) -> None:
        with self._sums_lock:
            self._alphabet.update(frequencies)

    def _note(
        self, read_bytes: int, text_bytes: int, characters: int, added: Mapping[int, int]
    ) -> None:
        with self._sums_lock:
            self.read_bytes += read_bytes
            self._text_bytes += text_bytes
            self._characters += characters
            self._added.update(added)

    def so_far(self) -> Counts:
        """The counts before the late operations, once no other thread is adding."""
        self.add()
        added = dict(sorted(self._added.items()))
        counts = Counts(
            *self._table.contents(),
            self.splitter.byte_level,
            self._text_bytes,
            added,
            self._characters,
            dict(sorted(self._alphabet.items())),
        )
        weights = self._weights[: len(counts)]
        singles = np.zeros(len(counts), np.bool_)
        singles[: len(weights)] = (weights > 1) & (weights == counts.counts[: len(weights)])
        return replace(counts, singles=singles) if singles.any() else counts

    def finish(self) -> Counts:
        counts = self.so_far()
        self._table, self._weights = PieceTable(), np.zeros(0, np.int64)
        if not self._late_operations or not len(counts):
            return counts
        if len(self._late_operations) == 1 and self._late_operations[0].keeps_apart(counts.data):
            return self._respell(counts)
        for text, part in self._late(counts, segments=True):
            left = part.start + np.flatnonzero(np.diff(text.order()[1]))
            tally = text.data, text.starts, text.ends, counts.counts[left]
            self.add(tally, weight=_single_weights(counts, left))
        return self.so_far()

    def _respell(self, counts: Counts) -> Counts:
        """The late operations, when no two pieces can become one. The results leave no gaps."""
        data, offsets = bytearray(), np.zeros_like(counts.offsets)
        for text, part in self._late(counts, segments=False):
            offsets[1:][part] = text.ends + len(data)
            data += text.data[: text.size].data
        return replace(counts, data=np.frombuffer(data, np.uint8), offsets=offsets)

    def _late(self, counts: Counts, *, segments: bool) -> Iterator[tuple[CutText, slice]]:
        for first, last in blocks(counts.offsets, BLOCK_BYTES):
            self._progress.check()
            block = Batch(counts.data, counts.offsets[first : last + 1])
            yield (
                self.splitter.run(self._late_operations, block, segments=segments),
                slice(first, last),
            )


def _bytes_of(batch: Batch) -> NDArray[np.uint8]:
    text = batch.data[batch.offsets[0] : batch.offsets[-1]]
    text.flags.writeable = False  # Some batches are, and each kind of array is compiled anew.
    return text


def _single_weights(counts: Counts, chosen: slice | Ints) -> int | Ints:
    """The weights of the chosen pieces that occur once. Those of the others make no difference."""
    return 1 if counts.singles is None else counts.counts[chosen] * counts.singles[chosen]


def parts(batch: Batch) -> Iterator[Batch]:
    for first, last in blocks(batch.offsets, BLOCK_BYTES):
        counts = None if batch.counts is None else batch.counts[first:last]
        yield replace(batch, offsets=batch.offsets[first : last + 1], counts=counts)
