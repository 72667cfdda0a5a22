"""JSON Lines, and the choice between that and one JSON document."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from pydantic_core import from_json

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.files.decoding import LARGE_BYTES, Block, opening, record_blocks, text_blocks
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS, Fields, choose_fields, examples_of
from tokstudio.corpus.formats.json_document import SpelledNumber, as_record, document_records
from tokstudio.corpus.formats.records import Numbered, RecordReader
from tokstudio.corpus.ledger import Ledger
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import without_compression


def read_json(entry: Entry, visit: Visit) -> Iterator[Rows]:
    if visit.columns and not visit.keeps_columns:
        visit = replace(visit, columns=False)
    return (replace(rows, typing="values") for rows in _read(entry, visit))


def _read(entry: Entry, visit: Visit) -> Iterator[Rows]:
    named_lines = without_compression(entry.name).endswith((".jsonl", ".ndjson"))
    rest = text_blocks(entry, visit, spread=named_lines and entry.head.startswith(b'{"'))
    if (span := entry.origin.span) and span.start:
        return _read_lines(record_blocks(rest, entry.label), entry.label, visit, span.layout)
    if entry.first_byte == b"[":  # A list may be one line of any length.
        start = opening(rest, lines=0)
    else:
        start = opening(record_blocks(rest, entry.label))
    blocks = chain([start], rest)
    if _is_lines(start.data, named_lines):
        return _read_lines(record_blocks(blocks, entry.label), entry.label, visit)
    return _read_records(document_records(blocks, entry.label, visit), entry.label, visit)


def _is_lines(start: bytes, named_lines: bool) -> bool:
    """Files of either kind are saved under either extension, so the first lines decide."""
    lines = list(islice(filter(None, map(bytes.strip, io.BytesIO(start))), 2))
    if not lines or lines[0] in (b"{", b"[") or (len(lines) == 1 and lines[0].startswith(b"[")):
        return False
    try:
        return named_lines or (len(lines) == 2 and from_json(lines[0]) is not None)
    except ValueError:
        return False


def _read_records(records: Iterator[Numbered], label: str, visit: Visit) -> Iterator[Rows]:
    if first := list(islice(records, EXAMPLE_RECORDS)):
        yield from _reader(first, label, visit).rows(chain(first, records))


def _reader(
    first: list[Numbered], label: str, visit: Visit, fields: Fields | None = None
) -> RecordReader:
    fields = fields or choose_fields(
        examples_of((record for _, record in first), visit), label, visit
    )
    return RecordReader(fields, f"{label}, line", visit, has_header=False)


def _read_lines(
    blocks: Iterator[Block], label: str, visit: Visit, fields: Fields | None = None
) -> Iterator[Rows]:
    # Bad lines among the examples are dealt with in their turn, when the block is read.
    lenient = replace(visit, corpus=visit.corpus.replace(skip_bad=True), ledger=Ledger())
    for block in blocks:
        if first := list(islice(_records(block, label, lenient), EXAMPLE_RECORDS)):
            break
        list(_records(block, label, visit))
    else:
        return
    reader = _reader(first, label, visit, fields)
    visit.ledger.file.layout = reader.fields
    # A small file is done without Arrow, and the first block tells the other columns' types.
    if visit.columns or len(block.data) < LARGE_BYTES // 8:
        yield from reader.rows(_records(block, label, visit))
        if not (following := next(blocks, None)):
            return
        block = following
    from tokstudio.corpus.formats.arrow import json_parser, parsed_ahead

    parse = json_parser(first[0][1], reader, visit)
    for each, rows in parsed_ahead(parse, chain([block], blocks), reader.fields, visit):
        if rows:
            visit.ledger.file.parsed += len(each.data)
            yield rows
        else:
            yield from reader.rows(_records(each, label, visit))


def _records(block: Block, label: str, visit: Visit) -> Iterator[Numbered]:
    sums = visit.ledger.file
    for number, line in enumerate(io.BytesIO(block.data), block.line):
        sums.parsed += len(line)
        if line.isspace():
            continue
        sums.held += 1
        # Files that were joined end to end have byte order marks in the middle.
        text = line.removeprefix(b"\xef\xbb\xbf").rstrip()
        try:
            value = from_json(text)
            if visit.mixed:
                value = json.loads(text, parse_float=SpelledNumber)
            yield number, as_record(value)
        except ValueError as error:
            detail = str(error).replace("line 1 ", "").replace("recursion limit", "nesting limit")
            visit.reject(RecordError(f"{label}, line {number:,}", f"not valid JSON ({detail})"))
