"""Rows to a Parquet file that `datasets.load_dataset("parquet", ...)` opens."""

from __future__ import annotations

import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tokstudio.corpus.batch import in_order, without_views
from tokstudio.corpus.files.outputs import PARQUET_MARK
from tokstudio.corpus.formats.columns import common_type, is_sparse
from tokstudio.dataset.rows import RowBlock
from tokstudio.dataset.settings import DOCUMENT_COLUMN, DatasetError, kept_names
from tokstudio.progress import Progress
from tokstudio.recipe.problems import Fix

#: Readers hold one row group in memory.
_GROUP_BYTES = 8_000_000
_NO_COLUMNS = Fix("Leave them out", {"other_columns": False})


def storable(columns: pa.Table) -> pa.Table:
    """The source's columns in types that Arrow can repeat and Parquet can hold."""
    for index, field in enumerate(columns.schema):
        if "struct<>" in str(field.type):
            column = pa.array(map(_without_empty_objects, columns[index].to_pylist()))
            columns = columns.set_column(index, field.name, column)
    return without_views(columns)


def _without_empty_objects(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_empty_objects(item) for key, item in value.items()} or None
    return list(map(_without_empty_objects, value)) if isinstance(value, list) else value


def as_table(block: RowBlock) -> pa.Table:
    offsets = pa.array(block.offsets.astype(np.int32))
    table = {name: pa.ListArray.from_arrays(offsets, flat) for name, flat in block.lists.items()}
    table[DOCUMENT_COLUMN] = pa.array(block.documents)
    if block.columns is not None:
        table |= zip(kept_names(block.columns.column_names), block.columns.columns, strict=True)
    return pa.table(table)


def write_parquet(blocks: Iterable[RowBlock], file: BinaryIO, progress: Progress) -> pa.Schema:
    """Write all the rows, and return their schema.

    A file has one schema, and a later source may bring a new column or a wider type. Then the rows
    so far are set aside, and in the end all the parts are joined under the last schema.
    """
    parts, schema = list[BinaryIO](), pa.schema([])
    groups = itertools.groupby(_widening(map(as_table, blocks)), attrgetter("schema"))
    with ExitStack() as nameless:

        def new_part() -> BinaryIO:
            parts.append(nameless.enter_context(tempfile.TemporaryFile(dir=Path(file.name).parent)))
            return parts[-1]

        try:
            for number, (schema, group) in enumerate(groups):
                if number == 1:
                    file.seek(0)
                    shutil.copyfileobj(file, new_part())
                    file.seek(0)
                    file.truncate()
                _write(group, schema, new_part() if number else file)
        except pa.ArrowNotImplementedError as error:
            raise DatasetError(
                f"One of the source's columns cannot be written to Parquet: {error}.",
                "Leave the other columns out.",
                _NO_COLUMNS,
            ) from error
        if parts:
            _write((_conformed(table, schema) for table in _read(parts, progress)), schema, file)
    return schema


def rewrite_parquet(path: Path, file: BinaryIO, schema: pa.Schema, progress: Progress) -> None:
    """The same rows under a wider schema."""
    with path.open("rb") as old:
        _write((_conformed(table, schema) for table in _read([old], progress)), schema, file)


def widest(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """The schema that one file would get for rows of all these."""
    *_, last = _widening(schema.empty_table() for schema, _ in itertools.groupby(schemas))
    return last.schema


def _write(tables: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    # For ids, dictionaries and statistics cost more time than they save space or help a query.
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    others = [name for name in flat if name != DOCUMENT_COLUMN]
    with pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=others, write_statistics=flat
    ) as writer:
        # On a thread of its own, so that reading and laying out rows go on meanwhile.
        list(in_order(writer.write_table, _row_groups(tables), 1))
        writer.add_key_value_metadata(PARQUET_MARK)


def _row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for table in tables:
        waiting.append(table)
        size += table.nbytes
        if size >= _GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _read(parts: list[BinaryIO], progress: Progress) -> Iterator[pa.Table]:
    for done, part in enumerate(parts):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                share = group / file.num_row_groups
                progress.report("Joining the sources' columns", done + share, len(parts))
                yield file.read_row_group(group)
        part.close()


def _widening(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Each table under a schema that holds it and all before it."""
    types: dict[str, pa.DataType] = {}
    widest = 0
    for table in tables:
        for field in table.schema:
            common = common_type(types.get(field.name, field.type), field.type)
            types[field.name] = pa.string() if common is None else common
        widest = max(widest, table.num_columns)
        if is_sparse(len(types), 1, widest):
            raise DatasetError(
                f"The files have over {len(types) - 1:,} different columns, of which each has few.",
                "Leave the other columns out (--no-other-columns).",
                _NO_COLUMNS,
            )
        yield _conformed(table, pa.schema(types))


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema == schema:
        return table
    columns, given = [], dict(zip(table.column_names, table.columns, strict=True))
    for field in schema:
        column = given[field.name] if field.name in given else pa.nulls(len(table))
        try:
            if field.type == pa.string() and pa.types.is_floating(column.type):
                # Arrow would write 2.0 as "2".
                column = pa.array(column.to_numpy().astype(str), mask=column.is_null().to_numpy())
            columns.append(column.cast(field.type))
        except pa.ArrowException as error:
            raise DatasetError(
                f"The column {field.name!r} holds {column.type} in some rows and another type in "
                "others, and one file cannot hold both.",
                "Encode the sources one at a time, or leave the other columns out.",
                _NO_COLUMNS,
            ) from error
    return pa.Table.from_arrays(columns, schema=schema)
