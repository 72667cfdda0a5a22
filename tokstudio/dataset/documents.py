"""A corpus's documents in order: as ids, encoded on all cores, or as text for scripts."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch, Rows, in_order
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.selection import Part
from tokstudio.dataset.settings import kept_names
from tokstudio.engine.arrays import Ids, Ints, blocks, offsets_of
from tokstudio.engine.encode.bulk import BulkEncoder, part_of
from tokstudio.engine.encode.seams import LongDocument, Segment, encode_segment
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike

if TYPE_CHECKING:
    import pyarrow as pa

#: Bytes of text in one thread's task. The library is slower, and needs far more memory a byte.
_TASK_BYTES = {True: 1 << 20, False: 1 << 18}


@dataclass(frozen=True)
class Stretch:
    """Whole documents, or one part of a long one."""

    #: The documents' first texts and, for pairs, their second texts.
    texts: tuple[Batch, ...]
    indices: Ints
    columns: pa.Table | None
    opens: bool = True
    closes: bool = True
    #: The part before this one.
    before: bytes = b""
    #: The ids and offsets of each of `texts`. A part's ids may lag behind its text.
    runs: tuple[tuple[Ids, Ints], ...] = ()

    def lengths(self) -> Ints:
        """A row for each document and a column for each text."""
        return np.stack([np.diff(offsets) for _, offsets in self.runs], axis=1)

    def with_ids(self, *texts: Ids) -> Stretch:
        """For a stretch of one document."""
        return replace(self, runs=tuple((ids, offsets_of([len(ids)])) for ids in texts))


def encoded(
    encoder: BulkEncoder, source: Iterable[Rows], progress: Progress
) -> Generator[Stretch, None, None]:
    """Close the generator to stop its threads."""
    stretches = _stretches(source, _TASK_BYTES[encoder.compiled])
    document = LongDocument(encoder)
    with closing(in_order(partial(_encode, encoder), stretches)) as results:
        for stretch, segment in results:
            progress.check()
            if segment is None:
                yield stretch
                continue
            ids = document.add(segment)
            if stretch.closes:
                ids, document = np.concatenate([ids, document.finish()]), LongDocument(encoder)
            yield stretch.with_ids(ids, *(second for second, _ in stretch.runs))


def _encode(encoder: BulkEncoder, stretch: Stretch) -> tuple[Stretch, Segment | None]:
    if stretch.opens and stretch.closes:
        return replace(stretch, runs=tuple(map(encoder.encode, stretch.texts))), None
    first, *others = stretch.texts
    segment = encode_segment(encoder, stretch.before, first.data.tobytes())
    return replace(stretch, runs=tuple(map(encoder.encode, others))), segment


def _stretches(source: Iterable[Rows], size: int) -> Iterator[Stretch]:
    last: Stretch | None = None
    for rows, following in itertools.pairwise(itertools.chain(source, [None])):
        assert rows is not None
        goes_on = np.append(rows.continues[1:], following is not None and following.continues[0])
        documents = np.cumsum(~rows.continues) - 1
        for first, end in _ranges(rows, rows.continues | goes_on, size):
            text, closes = part_of(rows.batch, first, end), not goes_on[end - 1]
            if last is not None and rows.continues[first]:
                texts = (text, *(Batch.of([""]) for _ in last.texts[1:]))
                before = last.texts[0].data.tobytes()
                last = replace(last, texts=texts, opens=False, closes=closes, before=before)
            else:
                last = _opening(rows, text, int(documents[first]), closes)
            yield last


def _ranges(rows: Rows, is_part: NDArray[np.bool_], size: int) -> Iterator[tuple[int, int]]:
    """Ranges of segments, in which each part of a long document stands alone."""
    parts = np.flatnonzero(is_part).tolist()
    cuts = {0, *parts, *(part + 1 for part in parts)}
    cuts.update(end for _, end in blocks(rows.batch.offsets, size))
    return itertools.pairwise(sorted(cuts))


def _opening(rows: Rows, text: Batch, first: int, closes: bool) -> Stretch:
    assert rows.indices is not None
    end = first + len(text)
    return Stretch(
        (text,) if rows.pairs is None else (text, part_of(rows.pairs, first, end)),
        rows.indices[first:end],
        None if rows.columns is None else rows.columns.slice(first, len(text)),
        closes=closes,
    )


class Document(NamedTuple):
    #: Its index in the whole corpus. The chosen runs of one long document share it.
    number: int
    text: str
    pair: str | None
    #: The source's other columns, under the names that `encode` gives them.
    columns: dict[str, Any]


def read_documents(
    corpus: CorpusLike, *, pair_field: str = "", part: Part = "train"
) -> Iterator[Document]:
    """The documents that `encode` reads, or with `part="held_out"` those that it leaves.

    Each is held whole, however long it is.
    """
    head, parts = None, list[str]()
    for rows in Reader(Corpus.of(corpus), part=part).rows(pair_field=pair_field):
        assert rows.indices is not None
        pairs = [None] * rows.documents if rows.pairs is None else rows.pairs.texts()
        columns: list[dict[str, Any]] = [{} for _ in pairs]
        if rows.columns is not None and rows.columns.num_columns:
            columns = rows.columns.rename_columns(kept_names(rows.columns.column_names)).to_pylist()
        heads = zip(rows.indices.tolist(), pairs, columns, strict=True)
        for text, continues in zip(rows.batch.texts(), rows.continues, strict=True):
            if not continues:
                if head is not None:
                    yield Document(head[0], "".join(parts), *head[1:])
                head, parts = next(heads), []
            parts.append(text)
    if head is not None:
        yield Document(head[0], "".join(parts), *head[1:])
