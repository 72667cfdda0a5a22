"""Formats that are not tables: plain text and source code; FASTA, FASTQ and SMILES."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.decoding import Block, record_blocks, text_blocks
from tokstudio.corpus.files.scans import NEWLINE, line_ends, scans_for
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.segments import Bytes, Ints, segmented
from tokstudio.corpus.sources import Visit
from tokstudio.recipe.corpus import DocumentUnit

_NO_ENDS: Ints = np.empty(0, np.int64)
_HEADER, _COMMENT = ord(">"), ord(";")
_TITLE = re.compile(rb"^>(.*)", re.MULTILINE)
_SMILES_HEADING = re.compile(rb"(?i)\s*(\w*smiles\w*|smi)\s*")
_MOLECULE = re.compile(rb"(?:\[[^\]]+\]|Cl|Br|[BCNOPSFIbcnops\d()=#+\\/%.:*-])+")
_NAMES = re.compile(rb"\n[ \t]+|[ \t].*")
Chunks = Iterator[tuple[Bytes, Ints]]


def read_plain(entry: Entry, visit: Visit) -> Iterator[Rows]:
    texts = (block.data for block in text_blocks(entry, visit, spread=True))
    return text_rows(texts, visit.corpus.documents, scans_for(entry, visit).line_ends)


def text_rows(
    texts: Iterable[bytes], unit: DocumentUnit, find_lines: Callable[[Bytes], Ints] = line_ends
) -> Iterator[Rows]:
    """The documents of one file's text, which comes in blocks."""
    blocks = (np.frombuffer(text, np.uint8) for text in texts if text)
    match unit:
        case "file":
            return segmented((data, _NO_ENDS) for data in blocks)
        case "line":
            return segmented((data, find_lines(data)) for data in blocks)
        case "paragraph":
            return segmented(_paragraphs(blocks))
        case "sequence":
            return segmented(_bare_lines(blocks))


def _arrays(blocks: Iterable[Block]) -> Iterator[Bytes]:
    return (np.frombuffer(block.data, np.uint8) for block in blocks if block.data)


def _bare_lines(blocks: Iterable[Bytes]) -> Chunks:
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


def read_fasta(entry: Entry, visit: Visit) -> Iterator[Rows]:
    blocks = text_blocks(entry, visit, spread=True)
    if not visit.columns:
        return segmented(_sequences(blocks))
    titles: deque[str] = deque()
    return _titled(segmented(_sequences(_noting(blocks, titles))), titles)


def _sequences(blocks: Iterable[Block]) -> Chunks:
    """The letters of each record. A header ends the record before it."""
    first = NEWLINE  # The first byte of the line that the last block left open, if it did.
    started = False
    for data in _arrays(blocks):
        ends = line_ends(data)
        starts = np.append(0, ends[ends < len(data)])
        kinds = data[starts]
        headers = starts[kinds == _HEADER]
        if first != NEWLINE:
            kinds[0], headers = first, headers[headers > 0]
        is_letters = (kinds != _HEADER) & (kinds != _COMMENT)
        keep = np.repeat(is_letters, np.diff(starts, append=len(data))) & (data > ord(" "))
        # Few bytes are dropped, so counting those is quicker than counting those that are kept.
        cuts = headers - np.searchsorted(np.flatnonzero(~keep), headers)
        letters = data[keep]
        yield letters, cuts[1:] if not started and len(cuts) and not cuts[0] else cuts
        started = started or bool(len(cuts) or len(letters))
        first = NEWLINE if data[-1] == NEWLINE else kinds[-1]


def _noting(blocks: Iterable[Block], titles: deque[str]) -> Iterator[Block]:
    first = True
    for block in blocks:
        if first and not re.match(rb"(?:\s*;.*\n)*\s*>", block.data):
            titles.append("")
        first = False
        titles.extend(title.decode().strip() for title in _TITLE.findall(block.data))
        yield block


def _titled(parts: Iterable[Rows], titles: deque[str]) -> Iterator[Rows]:
    import pyarrow as pa

    for rows in parts:
        column = [titles.popleft() if titles else "" for _ in range(rows.documents)]
        yield replace(rows, columns=pa.table({"header": pa.array(column, pa.string())}))


def read_smiles(entry: Entry, visit: Visit) -> Iterator[Rows]:
    blocks = record_blocks(text_blocks(entry, visit, spread=True), entry.label)
    return segmented(_bare_lines(_arrays(_molecules(blocks))))


def _molecules(blocks: Iterable[Block]) -> Iterator[Block]:
    """The first column, or the one that a header names. No molecule starts with #."""
    others = None
    for block in blocks:
        data = block.data
        if b"#" in data[:1] or b"\n#" in data:
            data = re.sub(rb"(?m)^#.*", b"", data)
        if others is None and data.strip():
            first, _, rest = data.lstrip().partition(b"\n")
            mark = next((mark for mark in (b"\t", b",", b";") if mark in first), None)
            named = [bool(_SMILES_HEADING.fullmatch(name)) for name in first.split(mark)]
            # Without a header, a name such as "smiles_1" may follow the first molecule.
            if any(named) and not _MOLECULE.fullmatch(first.split(mark)[0]):
                others, data = _other_columns(named.index(True), mark), rest
            else:
                others = _NAMES
        yield replace(block, data=others.sub(b"\n", b"\n" + data) if others else b"")


def _other_columns(column: int, mark: bytes | None) -> re.Pattern[bytes]:
    """Matches the start of a line up to a column, and the rest of the line after it."""
    cell = rb"[^%s\n]*%s *" % (mark, mark) if mark else rb"[ \t]*\S+[ \t]+"
    return re.compile(rb"\n(?:%s){%d}[ \t]*|[ \t,;].*" % (cell, column))


def read_fastq(entry: Entry, visit: Visit) -> Iterator[Rows]:
    blocks = record_blocks(text_blocks(entry, visit), entry.label)
    return segmented(_bare_lines(_arrays(_reads(blocks, entry.label))))


def _reads(blocks: Iterable[Block], label: str) -> Iterator[Block]:
    """The second line of every four."""
    for block in blocks:
        lines, first = block.data.splitlines(keepends=True), (1 - block.line) % 4
        for index in range(first, len(lines), 4):
            if not lines[index].startswith((b"@", b"\n")):
                raise CorpusError(
                    f"{label}, line {block.line + index:,}: a FASTQ record must start with @ here.",
                    "Save it with four lines to a record, or as FASTA.",
                )
        yield replace(block, data=b"".join(lines[(first + 1) % 4 :: 4]))
