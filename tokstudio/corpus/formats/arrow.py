"""Records as Arrow tables: the fast way through a table, with no Python string for each row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json

from tokstudio.corpus.batch import Batch, Rows, in_order
from tokstudio.corpus.files.decoding import Block
from tokstudio.corpus.files.scans import Scans, line_ends
from tokstudio.corpus.formats.conversations import SPEECH
from tokstudio.corpus.formats.fields import SEPARATOR, FieldPath, Fields, Speech
from tokstudio.corpus.formats.records import RecordReader, as_rows
from tokstudio.corpus.sources import Visit

#: Gives the table in some whole rows, or None if Python's parser might give another.
Parser = Callable[[bytes], "pa.Table | None"]


def table_rows(
    table: pa.Table, fields: Fields, visit: Visit, scans: Scans | None = None
) -> Rows | None:
    """The table's documents, or None if one of them needs a closer look.

    With `scans` the text is checked, since Arrow takes a file's word that it is UTF-8.
    """
    try:
        texts = [_batch(_joined(table, paths)) for paths in fields.sides]
        counts = fields.count.read_all(table[fields.count.name]) if fields.count else None
    except (pa.ArrowException, KeyError, TypeError, ValueError):
        return None
    if fields.count and counts is None:
        return None
    if scans and not all(_is_valid(batch, scans) for batch in texts):
        return None
    return as_rows(texts, counts, table, fields, visit)


def csv_parser(names: list[str], separator: str, fields: Fields, visit: Visit) -> Parser:
    parsing = pa.csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    converting = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        include_columns=None if visit.columns else fields.columns,
        check_utf8=False,
    )

    def parse(data: bytes) -> pa.Table:
        whole = pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        return pa.csv.read_csv(pa.BufferReader(data), whole, parsing, converting)

    return parse


def json_parser(example: dict[str, Any], reader: RecordReader, visit: Visit) -> Parser:
    """For lines that are shaped like the example, and like what the reader has met so far."""
    paths = reader.fields.paths
    texts = {path[0]: _type(example.get(path[0]), path[1:]) for path in paths}
    if count := reader.fields.count:
        texts[count.name] = pa.int64()
    # Arrow is never left to infer a type: it would take some text for dates.
    options = pa.json.ParseOptions(
        pa.schema(texts | reader.types),
        unexpected_field_behavior="error" if visit.columns else "ignore",
    )

    def parse(data: bytes) -> pa.Table | None:
        whole = pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        table = pa.json.read_json(pa.BufferReader(data), whole, options)
        gaps = (
            _has_gaps(chunk, path[1:], data) for path in paths for chunk in table[path[0]].chunks
        )
        return table if _one_a_line(data, len(table)) and not any(gaps) else None

    return parse


def parsed_ahead(
    parse: Parser, blocks: Iterable[Block], fields: Fields, visit: Visit
) -> Iterator[tuple[Block, Rows | None]]:
    """Each block with its documents, or with None if it is not regular enough for Arrow."""

    def paired(block: Block) -> tuple[Block, Rows | None, int]:
        with suppress(pa.ArrowException, KeyError):
            if block.cells is None and (table := parse(block.data)):
                return block, table_rows(table, fields, visit), len(table)
        return block, None, 0

    # A glimpse tells a file's size from how far it has read, so it must not read ahead.
    results = map(paired, blocks) if visit.glimpse else in_order(paired, blocks)
    for block, rows, count in results:
        visit.ledger.file.held += count if rows else 0
        yield block, rows


def _type(value: Any, path: FieldPath) -> pa.DataType:
    """The type of a value that is shaped like this one, as far as the path goes."""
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


def _has_gaps(values: pa.Array, path: FieldPath, data: bytes) -> bool:
    """Arrow cannot tell a field that is null from one that is missing."""
    if values.null_count:
        return True
    if pa.types.is_list(values.type):
        turns = values.flatten()
        if len(path) != 1 or not pa.types.is_struct(turns.type) or turns.null_count:
            return _has_gaps(turns, path, data)
        # A turn may lack its text, unless it could have it under another key.
        others = (f'"{key}"'.encode() for key in SPEECH if key != path[0])
        return bool(turns.field(path[0]).null_count) and any(key in data for key in others)
    return bool(path) and _has_gaps(values.field(path[0]), path[1:], data)


def _array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def _joined(table: pa.Table, paths: Sequence[FieldPath]) -> pa.Array:
    """What `fields.joined` gives for each row."""
    first, *others = (_texts(_array(table[path[0]]), path[1:]) for path in paths)
    if not others:
        return first
    import pyarrow.compute as pc

    text, separator = first.cast(pa.large_string()), pa.scalar(SEPARATOR, pa.large_string())
    for other in (each.cast(text.type) for each in others):
        between = pc.if_else(pc.or_(pc.equal(text, ""), pc.equal(other, "")), "", separator)
        text = pc.binary_join_element_wise(text, other, between.cast(text.type))
    return text


def _texts(array: pa.Array, path: FieldPath) -> pa.Array:
    """What `fields.text_at` gives for each value."""
    kind = array.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        import pyarrow.compute as pc

        items = _texts(array.flatten(), path).cast(pa.large_string())
        ends = np.append(0, np.cumsum(array.value_lengths().fill_null(0), dtype=np.int64))
        lists = pa.LargeListArray.from_arrays(ends, items)
        return pc.binary_join(lists, pa.scalar(SEPARATOR, pa.large_string()))
    if path and pa.types.is_struct(kind):
        if isinstance(path[0], Speech) and sum(field.name in SPEECH for field in kind) > 1:
            raise TypeError(kind)
        return _texts(array.flatten()[[field.name for field in kind].index(path[0])], path[1:])
    if pa.types.is_dictionary(kind):
        return _texts(array.dictionary_decode(), path)
    if pa.types.is_string_view(kind):
        return _texts(array.cast(pa.large_string()), path)
    if path or not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        raise TypeError(kind)
    return array.fill_null("") if array.null_count else array


def _is_valid(batch: Batch, scans: Scans) -> bool:
    starts = batch.offsets[batch.offsets < len(batch.data)]
    inside_character = batch.data[starts] & 0xC0 == 0x80
    return scans.count_valid_lines(batch.data) >= 0 and not inside_character.any()


def _batch(array: pa.Array) -> Batch:
    """A view of the array's own buffer."""
    _, bounds, data = array.buffers()
    width = np.int64 if pa.types.is_large_string(array.type) else np.int32
    offsets = np.frombuffer(bounds, width, len(array) + 1, array.offset * width().nbytes)
    text = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    text.flags.writeable = False  # So that kernels are compiled for one kind of array only.
    return Batch(text, np.subtract(offsets, offsets[0], dtype=np.int64))
