"""A quick look at a corpus of any size: some text from all over each source."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.files.listing import File, list_files
from tokstudio.corpus.files.streams import Tracked, opened
from tokstudio.corpus.formats.choice import read_file
from tokstudio.corpus.sources import Visit
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

Item = TypeVar("Item")

_MOST_FILES = 2000
_LEAST_BYTES_A_FILE = 250_000
_LINES_BUDGET = 1_000_000
_LONGEST_LINE = 400


@dataclass
class Glimpse:
    """Some of a source's text, and what it suggests about the whole."""

    visit: Visit
    files: list[File]
    rows: list[Rows] = field(default_factory=list)
    #: The sizes in bytes of the documents that were seen.
    lengths: list[int] = field(default_factory=list)
    documents: float = 0
    text_bytes: float = 0
    #: True if all the text was seen, so that the figures are exact.
    complete: bool = True

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def texts(self) -> Iterator[str]:
        return (text for rows in self.rows for text in rows.batch.texts())


def glimpse(corpus: Corpus, source: Source, budget: int, progress: Progress = SILENT) -> Glimpse:
    """About `budget` bytes of a source, or all of it if it is not much larger than that."""
    visit = Visit(corpus, source, progress, glimpse=2 * budget)
    seen = Glimpse(visit, list_files(visit))
    files = seen.files
    if seen.size > 2 * budget or len(files) > _MOST_FILES:
        typical = sum(min(file.size, _LEAST_BYTES_A_FILE) for file in files) / len(files)
        files = spread(files, min(_MOST_FILES, 1 + int(budget / max(1, typical))))
        share = budget / max(1, sum(file.size for file in files))
        visit.glimpse = max(_LEAST_BYTES_A_FILE, int(share * max(file.size for file in files)))
    for file in files:
        _glimpse_file(file, seen)
    if len(files) < len(seen.files):
        seen.complete = False
        seen.documents *= len(seen.files) / len(files)
        seen.text_bytes *= seen.size / max(1, sum(file.size for file in files))
    return seen


def _glimpse_file(file: File, seen: Glimpse) -> None:
    visit, taken = seen.visit, 0
    lengths: list[int] = []
    with _skimmed(file, visit) as tracked, closing(read_file(tracked, visit)) as parts:
        for rows in parts:
            seen.rows.append(rows)
            _add_lengths(rows, lengths)
            taken += len(rows.batch.data)
            if taken > 2 * visit.glimpse:
                tracked.skimmed = True
                break
    scale = file.size / max(1, tracked.consumed) if tracked.skimmed else 1
    one_document = len(lengths) == 1
    seen.lengths += [round(taken * scale)] if one_document else filter(None, lengths)
    seen.documents += 1 if one_document else scale * sum(map(bool, lengths))
    seen.text_bytes += taken * scale
    seen.complete = seen.complete and not tracked.skimmed


@contextmanager
def _skimmed(file: File, visit: Visit) -> Iterator[Tracked]:
    with opened(file, lambda _: visit.progress.check()) as tracked:
        try:
            yield tracked
        except RecordError:
            if tracked.skimmed:
                # Lines were jumped over, so only reading up to the fault can say where it is.
                tracked.rewind()
                deque(read_file(tracked, replace(visit, glimpse=0)), maxlen=0)
            raise


def _add_lengths(rows: Rows, lengths: list[int]) -> None:
    sizes = np.diff(rows.batch.offsets)
    carried, *started = np.bincount(np.cumsum(~rows.continues), sizes, 1).astype(int).tolist()
    if carried:
        lengths[-1] += carried
    lengths += started


def sample_lines(corpus: Corpus, count: int, *, progress: Progress = SILENT) -> list[str]:
    """Up to `count` different lines from across the corpus, cut to a length that fits a preview."""
    sources = spread(corpus.sources, count)
    budget = max(_LINES_BUDGET, count * _LONGEST_LINE) // max(1, len(sources))
    each = [spread(_lines(glimpse(corpus, source, budget, progress)), count) for source in sources]
    in_turn = (lines[index] for index in range(count) for lines in each if index < len(lines))
    chosen = list(dict.fromkeys(in_turn))
    return spread(chosen, count)


def _lines(seen: Glimpse) -> list[str]:
    lines = (line[:_LONGEST_LINE] for text in seen.texts() for line in text.split("\n"))
    return [line for line in dict.fromkeys(lines) if line.strip()]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items at even distances, from the first on."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]
