"""A quick look at a corpus of any size: some text from all over each source."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.drawing import draw
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.files.listing import File, list_files
from tokstudio.corpus.files.streams import Tracked, opened
from tokstudio.corpus.formats.choice import read_file, read_parts
from tokstudio.corpus.formats.documents import Document, extracted
from tokstudio.corpus.segments import Ints
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import TRANSCRIPTS, document_format
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

Item = TypeVar("Item")

_MOST_FILES = 2000
_MOST_MEMBERS = 5000
_LEAST_BYTES_A_FILE = 250_000
#: Each remote file costs requests, and often a footer and a page.
_MOST_REMOTE_FILES = 32
_LEAST_BYTES_A_REMOTE_FILE = 1_000_000
#: What a glimpse of a remote source may fetch, and how many times as large a sample must be.
_REMOTE_BYTES = 8_000_000
_SAMPLE_TO_GLIMPSE = 8
#: A file that is jumped through is seen in about so many places.
_PLACES = 32
_LINES_BUDGET = 1_000_000
_LONGEST_LINE = 400
_WORDS_A_LINE = 12


@dataclass
class Glimpse:
    """Some of a source's text, and what it suggests about the whole."""

    visit: Visit
    files: list[File]
    rows: list[Rows] = field(default_factory=list)
    #: For each of `rows`, how many times as much of the source it stands for.
    scales: list[float] = field(default_factory=list)
    #: From how many separate places the text was taken, at the least.
    places: int = _PLACES
    #: The bytes of text in the files of which only the start was seen.
    from_starts: float = 0
    #: The sizes in bytes of the documents that were seen.
    lengths: list[int] = field(default_factory=list)
    documents: float = 0
    text_bytes: float = 0
    #: True if all the text was seen, so that the figures are exact.
    complete: bool = True

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def written_bytes(self) -> float:
        """`text_bytes`, with the rows of a frequency list as often as they occur, after a space."""
        size = self.text_bytes
        for rows, scale in zip(self.rows, self.scales, strict=True):
            if (counts := rows.batch.counts) is not None:
                sizes = np.diff(rows.batch.offsets)
                size += scale * float((sizes + 1.0) @ counts - sizes.sum())
        return size

    def running_texts(self) -> Iterator[str]:
        """`texts`, but of a frequency list, lines of as many words, drawn by their counts."""
        for batch in (rows.batch for rows in self.rows):
            texts = batch.texts()
            if batch.counts is not None and batch.counts.any():
                chances = batch.counts / batch.counts.sum(dtype=np.float64)
                lines = (1 + len(texts) // _WORDS_A_LINE, _WORDS_A_LINE)
                drawn = np.random.default_rng(0).choice(len(texts), lines, p=chances).tolist()
                texts = [" ".join(texts[at] for at in line) for line in drawn]
            yield from texts

    def texts(self) -> Iterator[str]:
        return (text for rows in self.rows for text in rows.batch.texts())


def glimpse(
    corpus: Corpus,
    source: Source,
    budget: int,
    progress: Progress = SILENT,
    *,
    describes: bool = False,
) -> Glimpse:
    """About `budget` bytes of a source, or all of it if it is not much larger than that.

    Unless it `describes` the source, it fetches little beside what a small sample does anyway.
    """
    visit = Visit(corpus, source, progress, glimpse=2 * budget, offers_fields=describes)
    seen = Glimpse(visit, files := list_files(visit))
    affordable = corpus.drawn_bytes / _SAMPLE_TO_GLIMPSE / max(1, len(corpus.sources))
    if not describes and 0 < affordable < _REMOTE_BYTES:
        files, _ = draw([(visit, files)], min(budget, affordable))[0]
    sizes = np.array([file.read_size for file in files], float)
    chances, taken = np.ones(len(sizes)), np.arange(len(sizes))
    most = _MOST_REMOTE_FILES if source.is_remote else _MOST_FILES
    if sizes.sum() > 2 * budget or len(sizes) > most:
        least = _LEAST_BYTES_A_REMOTE_FILE if source.is_remote else _LEAST_BYTES_A_FILE
        chances, taken = _some_files(sizes, budget, least, most)
        share = budget / max(1, sizes[taken].sum())
        visit.glimpse = max(_LEAST_BYTES_A_FILE, int(share * sizes[taken].max()))
        if source.is_remote:
            visit.glimpse = min(visit.glimpse, _LEAST_BYTES_A_REMOTE_FILE // 2)
    # Scaled so that the files taken add up to the true size and the true number of files.
    stands_for = 1 / chances[taken]
    bytes_scales = stands_for * max(1, seen.size) / max(1, float(stands_for @ sizes[taken]))
    file_scales = stands_for * len(seen.files) / max(1, stands_for.sum())
    _extract_ahead([files[index] for index in taken], visit)
    for index, bytes_scale, file_scale in zip(taken, bytes_scales, file_scales, strict=True):
        _glimpse_file(files[index], seen, float(bytes_scale), float(file_scale))
    if sizes[taken].sum() < seen.size or len(taken) < len(seen.files):
        seen.complete, seen.places = False, min(seen.places, len(taken))
    return seen


def _some_files(
    sizes: NDArray[np.float64], budget: int, least: int, most: int
) -> tuple[NDArray[np.float64], Ints]:
    """Each file's chance, and those taken. Half go by size, so that no large one is missed."""
    shares = 1 / len(sizes) + sizes / max(1, sizes.sum())
    shares /= shares.sum()
    typical = float(shares @ np.minimum(sizes, least))
    count = min(most, 1 + int(budget / max(1, typical)))
    if count >= len(sizes):
        return np.ones(len(sizes)), np.arange(len(sizes))
    hits = np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)
    return np.minimum(1, count * shares), np.unique(hits)


def _extract_ahead(files: Iterable[File], visit: Visit) -> None:
    """Extract the documents on all cores, so that looking at each finds its text in the store."""
    apart = Visit(visit.corpus, visit.source, visit.progress, glimpse=visit.glimpse)

    def documents() -> Iterator[Rows | Document]:
        for file in files:
            if document_format(file.path) not in ("", *TRANSCRIPTS):
                with _skimmed(file, apart) as tracked, closing(read_parts(tracked, apart)) as parts:
                    yield from (part for part in islice(parts, 1) if isinstance(part, Document))

    deque(extracted(documents(), apart), maxlen=0)


def _glimpse_file(file: File, seen: Glimpse, bytes_scale: float, file_scale: float) -> None:
    visit, taken, from_start = seen.visit, 0, False
    lengths: list[int] = []
    found, passed = visit.ledger.found - file.size, visit.ledger.passed
    with _skimmed(file, visit) as tracked, closing(read_file(tracked, visit)) as parts:
        for count, rows in enumerate(parts):
            seen.rows.append(rows)
            _add_lengths(rows, lengths)
            taken += len(rows.batch.data)
            if taken > 2 * visit.glimpse or count == _MOST_MEMBERS:
                from_start, tracked.skimmed = not tracked.skimmed, True
                break
    scale = file.read_size / max(1, tracked.consumed) if tracked.skimmed else 1
    if tracked.skimmed and (members := visit.ledger.passed - passed) > taken / 2:
        # Much of a zip file of small members is their list, which was read whole and is exact.
        scale = max(scale, (visit.ledger.found - found) / members)
    one_document = len(lengths) == 1
    seen.lengths += [round(taken * scale)] if one_document else filter(None, lengths)
    seen.documents += file_scale if one_document else bytes_scale * scale * sum(map(bool, lengths))
    scale *= bytes_scale
    seen.scales += [scale] * (len(seen.rows) - len(seen.scales))
    seen.text_bytes += taken * scale
    seen.from_starts += taken * scale * from_start
    seen.complete = seen.complete and not tracked.skimmed


@contextmanager
def _skimmed(file: File, visit: Visit) -> Iterator[Tracked]:
    with opened(file, lambda _: visit.progress.check(), visit.progress) as tracked:
        try:
            yield tracked
        except RecordError as error:
            if tracked.skimmed and not file.remote:
                # Lines were jumped over, so only reading up to the fault can say where it is.
                tracked.rewind()
                deque(read_file(tracked, replace(visit, glimpse=0)), maxlen=0)
            elif tracked.skimmed:
                raise RecordError(f"A line of {tracked.label}", error.fault) from None
            raise


def _add_lengths(rows: Rows, lengths: list[int]) -> None:
    sizes = np.diff(rows.batch.offsets)
    carried, *started = np.bincount(np.cumsum(~rows.continues), sizes, 1).astype(int).tolist()
    if carried:
        lengths[-1] += carried
    lengths += started


def sample_lines(corpus: Corpus, count: int, *, progress: Progress = SILENT) -> list[str]:
    """Up to `count` different lines from across the corpus, cut to a length that fits a preview.

    They may be held-out text. For a figure on the training text, take `training_lines`.
    """
    sources = spread(corpus.sources, count)
    budget = max(_LINES_BUDGET, count * _LONGEST_LINE) // max(1, len(sources))
    seen = (glimpse(corpus, source, budget, progress) for source in sources)
    return lines_in_turn((each.texts() for each in seen), count)


def lines_in_turn(sources: Iterable[Iterable[str]], count: int) -> list[str]:
    """Up to `count` different lines from across the texts, with an equal say for each source."""
    each = [spread(_lines(texts), count) for texts in sources]
    in_turn = (lines[index] for index in range(count) for lines in each if index < len(lines))
    chosen = list(dict.fromkeys(in_turn))
    return spread(chosen, count)


def _lines(texts: Iterable[str]) -> list[str]:
    lines = (line[:_LONGEST_LINE] for text in texts for line in text.split("\n"))
    return [line for line in dict.fromkeys(lines) if line.strip()]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items at even distances, from the first on."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]
