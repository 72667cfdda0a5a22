"""What is noted of a text as it streams past: its words, samples, and the cuts of long documents.

A cut can halve a word or bring a prefix of its own. Its effect is local, and can be taken back: it
is the difference between the text around it as one piece and as two.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.occurrences import bare_starts
from tokstudio.engine.arrays import Bytes, Ints
from tokstudio.jit import kernel

LONGEST_LINE = 1000


class Reservoir:
    """A uniform, repeatable sample: the texts that drew the lowest numbers, within two limits."""

    def __init__(self, most: int, most_bytes: int, longest: int | None = None) -> None:
        self._most, self._most_bytes, self._longest = most, most_bytes, longest
        self._random = np.random.default_rng(0)
        self._drawn: list[tuple[float, bytes, int]] = []
        self._bar = 1.0
        self.seen = 0

    def offer(self, data: Bytes, starts: Ints, ends: Ints) -> None:
        draws = self._random.random(len(starts))
        below = np.flatnonzero(draws < self._bar)
        for index in below[np.argsort(draws[below])[: self._most + 1]]:
            text = data[starts[index] : ends[index]][: self._longest]
            self._drawn.append((float(draws[index]), text.tobytes(), self.seen + int(index)))
        self.seen += len(draws)
        self._drawn.sort()
        sizes = np.cumsum([len(text) for _, text, _ in self._drawn])
        keep = max(1, min(self._most, int(np.searchsorted(sizes, self._most_bytes, "right"))))
        if keep < len(self._drawn):
            self._bar = self._drawn[keep][0]
            del self._drawn[keep:]

    def texts(self) -> list[str]:
        return [text.decode(errors="ignore") for _, text, _ in self._drawn]

    def numbers(self) -> list[int]:
        """For each of `texts`, how many were offered before it."""
        return [number for *_, number in self._drawn]


class Census:
    """Of one source. With many sources, each gets a smaller sample."""

    def __init__(self, sources: int) -> None:
        self.words = 0
        self.lines = Reservoir(max(1000 // sources, 50), 1 << 20, LONGEST_LINE)
        self.documents = Reservoir(max(2000 // sources, 50), (2 << 20) // sources)
        #: The bytes that follow the first segment of each long document, by its number.
        self._rests: Counter[int] = Counter()

    def watch(self, segments: Iterable[Rows]) -> Iterator[Rows]:
        for rows in segments:
            batch, opens = rows.batch, ~rows.continues
            self.words += _words(batch)
            bounds = line_bounds(batch)
            self.lines.offer(batch.data, bare_starts(batch, bounds[:-1]), bounds[1:])
            numbers = self.documents.seen + np.cumsum(opens) - 1
            for index in np.flatnonzero(rows.continues):
                self._rests[int(numbers[index])] += int(
                    batch.offsets[index + 1] - batch.offsets[index]
                )
            self.documents.offer(batch.data, batch.offsets[:-1][opens], batch.offsets[1:][opens])
            yield rows

    def rests(self) -> list[int]:
        """For each sampled document, the bytes of it that the sample lacks."""
        return [self._rests[number] for number in self.documents.numbers()]

    def mend(self, cuts: Cuts) -> None:
        joined, parted = map(_words, cuts)
        self.words += joined - parted


def line_bounds(batch: Batch) -> NDArray[np.int64]:
    """Where lines start and end. A line keeps its line end, and never spans two segments."""
    first, last = batch.offsets[0], batch.offsets[-1]
    starts = np.empty(last - first + 1, np.bool_)
    np.equal(batch.data[first:last], ord("\n"), out=starts[1:])
    starts[batch.offsets - first] = True
    bounds: NDArray[np.int64] = np.flatnonzero(starts) + first
    return bounds


def _words(batch: Batch) -> int:
    counts = np.ones(len(batch), np.int64) if batch.counts is None else batch.counts
    return int(_count_words(batch.data, batch.offsets) @ counts)


@kernel
def _count_words(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> Ints:
    """For each segment."""
    found = np.empty(len(offsets) - 1, np.int64)
    for segment in range(len(offsets) - 1):
        text = data[offsets[segment] : offsets[segment + 1]]
        after_space, words = True, 0
        for position in range(len(text)):
            byte = text[position]
            space = (byte == 32) | ((byte >= 9) & (byte <= 13))
            words += after_space & (not space)
            after_space = space
        found[segment] = words
    return found


#: Every number up to 10 divides this, so the k-mers of a sequence stay in step.
_REACH = 2520
_HELD = 256


class Cuts(NamedTuple):
    """The text around some cuts: whole, and as its two sides."""

    joined: Batch
    parted: Batch


def batches_and_cuts(segments: Iterable[Rows], mend: Callable[[Cuts], None]) -> Iterator[Batch]:
    """The segments' batches. `mend` is shown each cut by the time the last has been taken."""
    sides: list[tuple[str, str]] = []
    last = ""
    for rows in segments:
        for index in np.flatnonzero(rows.continues).tolist():
            before = _edge(rows.batch, index - 1, end=True) if index else last
            sides.append((before, _edge(rows.batch, index, end=False)))
        last = _edge(rows.batch, len(rows.batch) - 1, end=True)
        if len(sides) >= _HELD:
            mend(_cuts(sides))
            sides = []
        yield rows.batch
    if sides:
        mend(_cuts(sides))


def _edge(batch: Batch, index: int, *, end: bool) -> str:
    segment = batch.data[batch.offsets[index] : batch.offsets[index + 1]]
    return (segment[-_REACH:] if end else segment[:_REACH]).tobytes().decode(errors="ignore")


def _cuts(sides: list[tuple[str, str]]) -> Cuts:
    return Cuts(Batch.of(map("".join, sides)), Batch.of(side for pair in sides for side in pair))
