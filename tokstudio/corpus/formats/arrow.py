"""Records as Arrow tables: the fast way through a table, with no Python string for each row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from tokstudio.corpus.batch import Batch, Rows, in_order
from tokstudio.corpus.files.scans import Scans
from tokstudio.corpus.formats.fields import SEPARATOR, FieldPath, Fields
from tokstudio.corpus.segments import whole_documents
from tokstudio.corpus.sources import Visit

Item = TypeVar("Item")

_MOST_THREADS = 4


def table_rows(
    table: pa.Table, fields: Fields, visit: Visit, scans: Scans | None = None
) -> Rows | None:
    """The table's documents, or None if one of them needs a closer look.

    With `scans` the text is checked, since Arrow takes a file's word that it is UTF-8.
    """
    try:
        texts = [_batch(_texts(_array(table[path[0]]), path[1:])) for path in fields.paths]
    except (pa.ArrowException, KeyError, TypeError, ValueError):
        return None
    if scans and not all(_is_valid(batch, scans) for batch in texts):
        return None
    return with_columns(texts, table, fields, visit)


def with_columns(texts: list[Batch], table: pa.Table, fields: Fields, visit: Visit) -> Rows:
    """The rows whose texts these are, with the table's other columns if they are wanted."""
    first, *second = texts
    rows = whole_documents(first)
    if not visit.columns:
        return rows
    others = fields.others(table.column_names)
    columns = table.select(others).replace_schema_metadata() if others else None
    return replace(rows, columns=columns, pairs=second[0] if second else None)


def parsed_ahead(
    parse: Callable[[Item], Rows | None], items: Iterable[Item], visit: Visit
) -> Iterator[tuple[Item, Rows | None]]:
    """Each item and what `parse` makes of it, in order, with the next few parsed meanwhile."""

    def paired(item: Item) -> tuple[Item, Rows | None]:
        return item, parse(item)

    # A glimpse tells a file's size from how far it has read, so it must not read ahead.
    if visit.glimpse:
        return map(paired, items)
    return in_order(paired, items, min(_MOST_THREADS, pa.cpu_count()))


def number_types(tables: Iterable[pa.Table]) -> dict[str, pa.DataType]:
    """The columns of cells that hold numbers, and nothing else, in all of these tables."""
    possible: dict[str, list[pa.DataType]] = {}
    filled = set()
    for table in tables:
        for name, cells in zip(table.column_names, table.columns, strict=True):
            kinds = possible.setdefault(name, [pa.int64(), pa.float64()])
            if kinds and len(given := _blank_as_null(cells).drop_null()):
                filled.add(name)
                kinds[:] = [kind for kind in kinds if _keeps_spelling(given, kind)]
    return {name: kinds[0] for name, kinds in possible.items() if kinds and name in filled}


def with_numbers(table: pa.Table, types: dict[str, pa.DataType]) -> pa.Table:
    columns = zip(table.column_names, table.columns, strict=True)
    return pa.table(
        {
            name: _blank_as_null(cells).cast(types[name]) if name in types else cells
            for name, cells in columns
        }
    )


def _blank_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return pc.if_else(pc.equal(text := cells.cast(pa.string()), ""), None, text)


def _keeps_spelling(cells: pa.ChunkedArray, kind: pa.DataType) -> bool:
    """Whether each number is spelled as it would be written back, which `007` is not."""
    import pyarrow.compute as pc

    with suppress(pa.ArrowException):
        numbers = cells.cast(kind)
        same = pc.equal(numbers.cast(pa.string()), pc.replace_substring_regex(cells, r"\.0$", ""))
        return bool(pc.all(pc.and_(same, pc.is_finite(numbers))).as_py())
    return False


def _array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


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
