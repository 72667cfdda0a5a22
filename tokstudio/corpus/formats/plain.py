"""Plain text and source code: one document a file, a paragraph, a line or a sequence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.files.decoding import Block, text_blocks
from tokstudio.corpus.files.scans import NEWLINE, line_ends, scans_for
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.segments import Bytes, Ints, segmented
from tokstudio.corpus.sources import Visit

_NO_ENDS: Ints = np.empty(0, np.int64)
Chunks = Iterator[tuple[Bytes, Ints]]


def read_plain(entry: Entry, visit: Visit) -> Iterator[Rows]:
    blocks = arrays(text_blocks(entry, visit, spread=True))
    match visit.corpus.documents:
        case "file":
            return segmented((data, _NO_ENDS) for data in blocks)
        case "line":
            find = scans_for(entry, visit).line_ends
            return segmented((data, find(data)) for data in blocks)
        case "paragraph":
            return segmented(_paragraphs(blocks))
        case "sequence":
            return segmented(bare_lines(blocks))


def arrays(blocks: Iterable[Block]) -> Iterator[Bytes]:
    return (np.frombuffer(block.data, np.uint8) for block in blocks if block.data)


def bare_lines(blocks: Iterable[Bytes]) -> Chunks:
    """Each line that is not empty as a document, without its line end."""
    open_line = False
    for data in blocks:
        ends = line_ends(data)
        ends -= np.arange(1, len(ends) + 1)
        yield data[data != NEWLINE], ends[np.diff(ends, prepend=-1 if open_line else 0) > 0]
        open_line = data[-1] != NEWLINE if len(data) else open_line


def _paragraphs(blocks: Iterable[Bytes]) -> Chunks:
    """A paragraph ends where text follows an empty line, so no character is lost."""
    before: Bytes = np.zeros(2, np.uint8)
    for data in blocks:
        is_break = np.concatenate((before, data)) == NEWLINE
        yield data, np.flatnonzero(is_break[:-2] & is_break[1:-1] & ~is_break[2:])
        before = np.concatenate((before, data[-2:]))[-2:]
