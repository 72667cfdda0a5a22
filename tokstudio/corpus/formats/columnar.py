"""Parquet and Arrow files, which include what `datasets` saves."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.ipc

from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import DamagedError, RecordError
from tokstudio.corpus.files.listing import File
from tokstudio.corpus.files.scans import scans_for
from tokstudio.corpus.files.streams import BLOCK_BYTES, Entry, opened
from tokstudio.corpus.formats.arrow import table_rows
from tokstudio.corpus.formats.counts import may_name_counts
from tokstudio.corpus.formats.fields import (
    EXAMPLE_RECORDS,
    Examples,
    FieldPath,
    Fields,
    choose_fields,
    examples_of,
    joined,
    text_at,
)
from tokstudio.corpus.formats.records import as_rows
from tokstudio.corpus.sources import Visit
from tokstudio.machine import thread_count

_MOST_ROWS = 16_384
_GLIMPSED_GROUPS = 16
_PAGE_BYTES = 1 << 20
_REMOTE_BUFFER_BYTES = 1 << 16


class ParquetLayout(NamedTuple):
    #: The stored bytes of the footer, and of each row group.
    footer: int
    groups: list[int]
    rows: list[int]
    #: Of those bytes, the share that is in the columns that the text may come from.
    text_share: float


def parquet_layout(listed: File, visit: Visit) -> ParquetLayout:
    """From the footer alone."""
    with opened(listed, lambda _: None, visit.progress) as tracked:
        entry = Entry(listed.path, tracked.label, b"", tracked.read, tracked, listed.size)
        with _opened(entry) as source:
            file = _parquet_file(source, entry, visit)
            groups = range(file.num_row_groups)
            sizes = [sum(end - start for start, end in _chunks(file, [g], None)) for g in groups]
            text = _chunks(file, groups, _columns_to_examine(file.schema_arrow, visit))
            share = sum(end - start for start, end in text) / max(1, sum(sizes))
            rows = [file.metadata.row_group(group).num_rows for group in groups]
            return ParquetLayout(file.metadata.serialized_size, sizes, rows, share)


def read_parquet(entry: Entry, visit: Visit) -> Iterator[Rows]:
    origin = entry.origin
    with _opened(entry) as source:
        file, sums = _parquet_file(source, entry, visit), visit.ledger.file
        rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        sums.require("rows", file.metadata.num_rows, sum(rows))
        groups = list(origin.file.groups or range(len(rows)))
        held = sum(rows[group] for group in groups)
        total = sums.held = min(held, origin.file.most_rows or held)
        if not total:
            return
        # Arrow's threads must not call into Python, where a remote file is read.
        batches = partial(file.iter_batches, use_threads=thread_count() > 1 and not origin.fetcher)
        size, schema = min(EXAMPLE_RECORDS, _rows_a_batch(file)), file.schema_arrow
        examined = _columns_to_examine(schema, visit) if origin.fetcher else _textual(schema, visit)
        leading = [next(group for group in groups if rows[group])] if origin.fetcher else groups
        if (first := next(batches(size, leading, examined), None)) is None:
            return
        fields = choose_fields(_examples(first, schema, visit), entry.label, visit)
        columns = None if visit.columns else fields.columns
        before = done = 0
        if (span := origin.file.span) and span.groups:
            before = sum(rows[group] for group in groups[: span.groups.start])
            groups = groups[span.groups]
            sums.held = sum(rows[group] for group in groups)
        if origin.fetcher and entry.is_file and not visit.is_quick:
            chunks = _chunks(file, groups, columns)
            origin.expect((start, start + (end - start) * total // held) for start, end in chunks)
        for batch in _parquet_batches(
            file, partial(batches, columns=columns), groups, entry, visit
        ):
            batch = batch.slice(0, total - done) if total < held else batch
            entry.advance_to((done + len(batch)) / total)
            yield _batch_rows(batch, before + done, fields, entry, visit)
            if (done := done + len(batch)) == total < held:
                return


def _parquet_file(source: pa.NativeFile, entry: Entry, visit: Visit) -> Any:
    import pyarrow.parquet as pq

    metadata, buffer = None, BLOCK_BYTES // 2
    if entry.is_file and entry.origin.fetcher:
        # Arrow would take the last 64 KB, however short the footer.
        size, stops = source.size(), visit.is_quick or entry.origin.file.most_rows
        buffer = _REMOTE_BUFFER_BYTES if stops else buffer
        end = source.read_at(8, max(0, size - 8))
        length = min(size, 8 + int.from_bytes(end[:4], "little") * end.endswith(b"PAR1"))
        metadata = pq.read_metadata(pa.BufferReader(source.read_at(length, size - length)))
    # Without these settings a whole row group is held at once, and it may be the whole file.
    return pq.ParquetFile(
        source,
        metadata=metadata,
        pre_buffer=False,
        buffer_size=buffer,
        page_checksum_verification=True,
    )


def _columns_to_examine(schema: pa.Schema, visit: Visit) -> list[str]:
    """To choose the fields. Where their names settle that, no other column need be fetched."""
    textual, named = _textual(schema, visit), [*(visit.text_fields or ["text"]), visit.pair_field]
    wanted = {name if name in textual else name.partition(".")[0] for name in named if name}
    is_settled = wanted <= set(textual) and not visit.offers_fields
    return [
        name for name in textual if name in wanted or may_name_counts(name, visit) or not is_settled
    ]


def _chunks(
    file: Any, groups: Iterable[int], columns: list[str] | None
) -> Iterator[tuple[int, int]]:
    """Where these columns of these row groups lie in the file."""
    paths = (file.schema.column(index).path for index in range(file.metadata.num_columns))
    starts = tuple(f"{name}." for name in columns or ())
    leaves = [
        at for at, path in enumerate(paths) if columns is None or f"{path}.".startswith(starts)
    ]
    for group in map(file.metadata.row_group, groups):
        for chunk in map(group.column, leaves):
            start = min(
                filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)), default=0
            )
            yield start, start + chunk.total_compressed_size


def _parquet_batches(
    file: Any, batches: Callable[..., Any], groups: list[int], entry: Entry, visit: Visit
) -> Iterable[pa.RecordBatch]:
    size, origin = _rows_a_batch(file), entry.origin
    if origin.fetcher and (visit.is_quick or origin.file.most_rows):
        size = max(1, size // 8)
    unpacked = _unpacked_size(file) * len(groups) // file.num_row_groups
    if not 0 < visit.glimpse < unpacked // 2 or len(groups) == 1 or not entry.is_file:
        return batches(size, groups)  # type: ignore[no-any-return]
    origin.skimmed, count = True, _GLIMPSED_GROUPS
    if remote := origin.file.remote:
        # Each group costs at least a page.
        page = min(_PAGE_BYTES, 1 + remote.size // file.num_row_groups)
        count = max(1, min(count, visit.glimpse // page)) if remote.has_ranges else 1
    chosen = np.unique(np.linspace(0, len(groups) - 1, count, dtype=int)).tolist()
    size = max(1, _rows_a_batch(file) * visit.glimpse // BLOCK_BYTES // len(chosen))
    firsts = (next(batches(size, [groups[index]]), None) for index in chosen)
    return (batch for batch in firsts if batch is not None)


def _unpacked_size(file: Any) -> int:
    groups = range(file.metadata.num_row_groups)
    return sum(file.metadata.row_group(group).total_byte_size for group in groups)


def _rows_a_batch(file: Any) -> int:
    rows: int = file.metadata.num_rows
    return max(1, min(_MOST_ROWS, rows * BLOCK_BYTES // max(1, _unpacked_size(file))))


def read_arrow(entry: Entry, visit: Visit) -> Iterator[Rows]:
    with _opened(entry) as source:
        if entry.head.startswith(b"ARROW1"):
            file = pa.ipc.open_file(source)
            count = file.num_record_batches
            batches = ((file.get_batch(index), index + 1, count) for index in range(count))
        else:
            batches = ((each, source.tell(), source.size()) for each in _streams(source))
        fields, done = None, 0
        for batch, position, end in batches:
            # Unlike Parquet's, these buffers are used as they are, so they must be sound.
            batch.validate(full=True)
            entry.advance_to(position / end)
            visit.ledger.file.held += len(batch)
            if not len(batch):
                continue
            fields = fields or choose_fields(
                _examples(batch, batch.schema, visit), entry.label, visit
            )
            step = max(1, len(batch) * BLOCK_BYTES // max(1, batch.get_total_buffer_size()))
            for start in range(0, len(batch), step):
                part = batch.slice(start, step)
                yield _batch_rows(part, done + start, fields, entry, visit)
            done += len(batch)


def _streams(source: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    """Arrow stops at the end of the first stream, and the file may go on."""
    while source.tell() < source.size():
        yield from pa.ipc.open_stream(source)


@contextmanager
def _opened(entry: Entry) -> Iterator[pa.NativeFile]:
    with ExitStack() as stack:
        if entry.is_file and entry.origin.fetcher:
            entry.origin.fetcher.seek(0)
            source = pa.PythonFile(entry.origin.fetcher, "r")
        else:
            # Arrow takes a name that is not UTF-8 only as bytes.
            path = os.fsencode(stack.enter_context(entry.on_disk()))
            source = stack.enter_context(pa.OSFile(path))
        try:
            yield source
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DamagedError(entry.label, error) from error


def _textual(schema: pa.Schema, visit: Visit) -> list[str]:
    return [field.name for field in schema if _holds_text(field.type, visit)]


def _holds_text(kind: pa.DataType, visit: Visit) -> bool:
    if pa.types.is_dictionary(kind):
        return _holds_text(kind.value_type, visit)
    if isinstance(kind, pa.JsonType):
        return not visit.corpus.raw_datasets
    inner = (kind.field(index).type for index in range(kind.num_fields))
    return str(kind) in ("string", "large_string", "string_view") or any(
        _holds_text(each, visit) for each in inner
    )


def _examples(batch: pa.RecordBatch, schema: pa.Schema, visit: Visit) -> Examples:
    textual = _textual(batch.schema, visit)
    head = batch.select(textual).slice(0, EXAMPLE_RECORDS)
    records = [dict.fromkeys(schema.names)]
    for index in range(len(head)):
        with suppress(UnicodeError):
            records.append({name: _value(head[name], index, visit) for name in textual})
    return examples_of(records, visit)


def _batch_rows(
    batch: pa.RecordBatch, before: int, fields: Fields, entry: Entry, visit: Visit
) -> Rows:
    """The documents of a batch that comes after `before` rows."""
    table = pa.Table.from_batches([batch])
    if rows := table_rows(table, fields, visit, scans_for(entry, visit)):
        return rows
    # The text is of an unusual type, or some of it is bad, so each row is looked at by itself.
    kept, texts, counts = [], [], []
    for index in range(len(batch)):
        try:
            found = [
                joined(_cell(batch, index, path, visit) for path in side) for side in fields.sides
            ]
            if count := fields.count:
                cell = batch[count.name][index].as_py()
                place, has_text = f"{entry.label}, row", bool(found[0].strip())
                counts.append(count.read(cell, place, before + index + 1) if has_text else 0)
            texts.append(found)
            kept.append(index)
        except RecordError as error:
            visit.reject(error)
        except (KeyError, ValueError) as error:
            fault = "not valid UTF-8" if isinstance(error, UnicodeError) else "not text"
            fault = "missing" if isinstance(error, KeyError) else fault
            place = f"{entry.label}, row {before + index + 1:,}"
            names = " or ".join(repr(".".join(path)) for path in fields.paths)
            visit.reject(RecordError(place, f"the field {names} is {fault}"))
    batches = [Batch.of_bytes([row[side] for row in texts]) for side in range(len(fields.sides))]
    table = table.take(np.array(kept, np.int64))
    return as_rows(batches, np.array(counts, np.int64), table, fields, visit)


def _cell(batch: pa.RecordBatch, index: int, path: FieldPath, visit: Visit) -> bytes:
    return text_at({path[0]: _value(batch[path[0]], index, visit)}, path).encode()


def _value(column: pa.Array, index: int, visit: Visit) -> Any:
    value = column[index].as_py()
    return value if visit.corpus.raw_datasets else _decoded(value, column.type)


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """The value as it would be in a JSON file. Arrow gives JSON as a string and a map as pairs."""
    if value is None:
        return None
    if isinstance(kind, pa.JsonType):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    if pa.types.is_map(kind):
        # A key that a map lacks is like a field that is null.
        items = ((str(key), _decoded(item, kind.item_type)) for key, item in value)
        return defaultdict(lambda: None, items)
    if pa.types.is_struct(kind):
        return {field.name: _decoded(value[field.name], field.type) for field in kind}
    if isinstance(value, list) and kind.num_fields == 1:
        return [_decoded(item, kind.value_type) for item in value]
    return value
