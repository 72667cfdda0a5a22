"""JSON Lines, and the choice between that and one JSON document."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import from_json

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.files.decoding import LARGE_BYTES, Block, opening, record_blocks, text_blocks
from tokstudio.corpus.files.scans import line_ends
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS, FieldPath, choose_fields, examples_of
from tokstudio.corpus.formats.json_document import as_record, document_records
from tokstudio.corpus.formats.records import Numbered, RecordReader
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import without_compression

if TYPE_CHECKING:
    import pyarrow as pa


def read_json(entry: Entry, visit: Visit) -> Iterator[Rows]:
    named_lines = without_compression(entry.name).endswith((".jsonl", ".ndjson"))
    rest = text_blocks(entry, visit, spread=named_lines and entry.head.startswith(b'{"'))
    if entry.first_byte == b"[":  # A list may be one line of any length.
        start = opening(rest, lines=0)
    else:
        start = opening(record_blocks(rest, entry.label))
    blocks = chain([start], rest)
    if _is_lines(start.data, named_lines):
        return _read_lines(record_blocks(blocks, entry.label), entry.label, visit)
    return _read_records(document_records(blocks, entry.label), entry.label, visit)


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


def _reader(first: list[Numbered], label: str, visit: Visit) -> RecordReader:
    fields = choose_fields(examples_of(record for _, record in first), label, visit)
    return RecordReader(fields, f"{label}, line", visit)


def _read_lines(blocks: Iterator[Block], label: str, visit: Visit) -> Iterator[Rows]:
    # Bad lines among the examples are dealt with in their turn, when the block is read.
    lenient = replace(visit, corpus=visit.corpus.replace(skip_bad=True))
    for block in blocks:
        if first := list(islice(_records(block, label, lenient), EXAMPLE_RECORDS)):
            break
        list(_records(block, label, visit))
    else:
        return
    reader = _reader(first, label, visit)
    # A small file is done without Arrow, and the first block tells the other columns' types.
    if visit.columns or len(block.data) < LARGE_BYTES // 8:
        yield from reader.rows(_records(block, label, visit))
        if not (following := next(blocks, None)):
            return
        block = following
    for each, rows in _through_arrow(chain([block], blocks), first, reader, visit):
        yield from [rows] if rows else reader.rows(_records(each, label, visit))


def _records(block: Block, label: str, visit: Visit) -> Iterator[Numbered]:
    for number, line in enumerate(io.BytesIO(block.data), block.line):
        if line.isspace():
            continue
        try:
            # Files that were joined end to end have byte order marks in the middle.
            yield number, as_record(from_json(line.removeprefix(b"\xef\xbb\xbf").rstrip()))
        except ValueError as error:
            detail = str(error).replace("line 1 ", "").replace("recursion limit", "nesting limit")
            visit.reject(RecordError(f"{label}, line {number:,}", f"not valid JSON ({detail})"))


def _through_arrow(
    blocks: Iterable[Block], first: list[Numbered], reader: RecordReader, visit: Visit
) -> Iterator[tuple[Block, Rows | None]]:
    """Each block with its documents, or with None if it holds anything that was not expected."""
    import pyarrow as pa
    import pyarrow.json

    from tokstudio.corpus.formats.arrow import parsed_ahead, table_rows

    texts = {path[0]: _type(first[0][1].get(path[0]), path[1:]) for path in reader.fields.paths}
    # Arrow is never left to infer a type: it would take some text for dates.
    options = pa.json.ParseOptions(
        pa.schema(texts | reader.types),
        unexpected_field_behavior="error" if visit.columns else "ignore",
    )

    def parse(block: Block) -> Rows | None:
        whole = pa.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1)
        try:
            table = pa.json.read_json(pa.BufferReader(block.data), whole, options)
        except pa.ArrowException:
            return None
        paths = reader.fields.paths
        if not _one_a_line(block.data, len(table)) or any(
            _has_gaps(chunk, path[1:]) for path in paths for chunk in table[path[0]].chunks
        ):
            return None
        return table_rows(table, reader.fields, visit)

    return parsed_ahead(parse, blocks, visit)


def _type(value: Any, path: FieldPath) -> pa.DataType:
    """The type of a value that is shaped like this one, as far as the path goes."""
    import pyarrow as pa

    if isinstance(value, list):
        return pa.list_(_type(value[0] if value else None, path))
    if not path:
        return pa.string()
    inner = value.get(path[0]) if isinstance(value, dict) else None
    return pa.struct({path[0]: _type(inner, path[1:])})


def _one_a_line(data: bytes, objects: int) -> bool:
    """Arrow pays no heed to lines. In valid JSON, only whole objects can meet as `}` and `{`."""
    text = np.frombuffer(data, np.uint8)
    ends = np.append(line_ends(text) - 1, len(text))
    starts = np.append(0, ends[:-1] + 1)
    filled = starts < ends
    braced = (text[starts[filled]] == ord("{")) & (text[ends[filled] - 1] == ord("}"))
    return 0 < objects == len(braced) and bool(braced.all())


def _has_gaps(values: pa.Array, path: FieldPath) -> bool:
    """Arrow cannot tell a field that is null from one that is missing. A turn may lack its text."""
    import pyarrow as pa

    if values.null_count:
        return True
    if pa.types.is_list(values.type):
        turns = values.flatten()
        is_chat = len(path) == 1 and pa.types.is_struct(turns.type)
        return bool(turns.null_count) if is_chat else _has_gaps(turns, path)
    return bool(path) and _has_gaps(values.field(path[0]), path[1:])
