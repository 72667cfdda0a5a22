"""The one rule by which a long document is cut into segments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch, Rows

#: Every number up to 12 divides this, so that cutting a sequence does not shift its k-mers.
SEGMENT_BYTES = 997_920

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]

# Unicode's white space beyond ASCII, by length, because a look-behind has a fixed width.
_SPACE_2 = rb"\xc2[\x85\xa0]"
_SPACE_3 = rb"(?:\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)"
_AFTER_TEXT = rb"(?<![\0- ].)(?<!%b.)(?<!%b.)" % (_SPACE_2, _SPACE_3)
# Some splits join a slash to the line end before it.
_BEFORE_TEXT = rb"(?=[^\0- /])(?!%b|%b)" % (_SPACE_2, _SPACE_3)
#: Where to cut, best first: a pattern for one byte, and whether that byte stays on the left.
#: The first two are places where the usual pre-tokenizers cut anyway.
_PLACES = (
    (re.compile(b"\n" + _AFTER_TEXT + _BEFORE_TEXT, re.DOTALL), 1),
    (re.compile(b" " + _AFTER_TEXT + _BEFORE_TEXT, re.DOTALL), 0),
    (re.compile(b"\n(?=[^\n])"), 1),
    (re.compile(rb"[^\x80-\xbf]"), 0),
)


def cuts(data: Bytes, start: int, end: int, size: int) -> Iterator[int]:
    """Where to cut `data[start:end]` into parts of `size` bytes, or up to 5% more.

    A cut depends only on the text since the last one, so not on how the text arrives.
    """
    view, most = data.data, longest(size)
    while end - start > most:
        for pattern, shift in _PLACES:
            if found := pattern.search(view, start + size, start + most):
                start = found.start() + shift
                yield start
                break


def cut_long(rows: Rows, size: int = SEGMENT_BYTES, *, above: int = 0) -> Rows:
    """The same text, with each segment that is too long cut by the rule."""
    batch, offsets = rows.batch, rows.batch.offsets
    above = above or longest(size)
    if offsets[-1] - offsets[0] <= above:
        return rows
    found = [
        (index + 1, cut)
        for index in np.flatnonzero(np.diff(offsets) > above).tolist()
        for cut in cuts(batch.data, int(offsets[index]), int(offsets[index + 1]), size)
    ]
    if not found:
        return rows
    places, positions = np.array(found).T
    if batch.counts is not None:
        batch = replace(batch, counts=np.insert(batch.counts, places, batch.counts[places - 1]))
    return replace(
        rows,
        batch=replace(batch, offsets=np.insert(offsets, places, positions)),
        continues=np.insert(rows.continues, places, True),
    )


def whole_documents(batch: Batch) -> Rows:
    return cut_long(Rows.apart(batch))


def segmented(chunks: Iterable[tuple[Bytes, Ints]]) -> Iterator[Rows]:
    """Turn a stream of text into segments. Each chunk comes with the ends of documents in it."""
    rest: Bytes = np.empty(0, np.uint8)
    inside = False  # Has a segment of the document that `rest` belongs to been handed on?
    for data, ends in chunks:
        if len(rest):
            data, ends = np.concatenate((rest, data)), ends + len(rest)
        if not len(ends) and len(data) <= longest(SEGMENT_BYTES):
            rest = data
            continue
        # The last segment is the start of a document that has not ended yet, and may be empty.
        offsets = np.concatenate(([0], ends, [len(data)]))
        continues = np.zeros(len(ends) + 1, bool)
        continues[0] = inside
        rows = cut_long(Rows(Batch(data, offsets), continues))
        done = rows.batch.offsets[-2]
        rest, inside = data[done:], bool(rows.continues[-1])
        yield Rows(Batch(data[:done], rows.batch.offsets[:-1]), rows.continues[:-1])
    if len(rest):
        yield Rows(Batch(rest, np.array([0, len(rest)], np.int64)), np.array([inside]))


def longest(size: int) -> int:
    return size + size // 20
