"""Records as Python values: the slow way through a table, which can say what is wrong and where."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import RecordError
from tokstudio.corpus.files.streams import BLOCK_BYTES
from tokstudio.corpus.formats.fields import FieldPath, Fields, text_at
from tokstudio.corpus.segments import whole_documents
from tokstudio.corpus.sources import Visit

if TYPE_CHECKING:
    import pyarrow as pa

#: A record, after the number of its line or row.
Numbered = tuple[int, dict[str, Any]]

_MOST_RECORDS = 20_000


class RecordReader:
    """Takes the text out of one table's records. `place` is like "a.csv, line"."""

    def __init__(self, fields: Fields, place: str, visit: Visit) -> None:
        self.fields = fields
        self._place = place
        self._visit = visit
        #: The type that each other column has had so far.
        self.types: dict[str, pa.DataType] = {}

    def rows(self, records: Iterable[Numbered]) -> Iterator[Rows]:
        kept: list[dict[str, Any]] = []
        texts: list[list[bytes]] = []
        size = 0
        for number, record in records:
            try:
                found = [self._text(record, path, number) for path in self.fields.paths]
            except RecordError as error:
                self._visit.reject(error)
                continue
            texts.append(found)
            kept += [record] * self._visit.columns
            size += len(found[0])
            if size >= BLOCK_BYTES or len(texts) == _MOST_RECORDS:
                yield self._packed(texts, kept)
                kept, texts, size = [], [], 0
        if texts:
            yield self._packed(texts, kept)

    def _text(self, record: dict[str, Any], path: FieldPath, number: int) -> bytes:
        try:
            return text_at(record, path).encode()
        except KeyError:
            fault = "is missing"
        except UnicodeError:
            fault = "is not valid Unicode"
        except (ValueError, RecursionError):
            fault = "is not text"
        raise RecordError(f"{self._place} {number:,}", f"the field {'.'.join(path)!r} {fault}")

    def _packed(self, texts: list[list[bytes]], records: list[dict[str, Any]]) -> Rows:
        batches = list(map(Batch.of_bytes, zip(*texts, strict=True)))
        table = self._columns(records) if self._visit.columns else None
        return as_rows(batches, table, self.fields, self._visit)

    def _columns(self, records: list[dict[str, Any]]) -> pa.Table | None:
        import pyarrow as pa

        names = dict.fromkeys([*self.types, *(name for record in records for name in record)])
        columns = {
            name: _column([record.get(name) for record in records], self.types.get(name))
            for name in self.fields.others(names)
        }
        self.types = {name: column.type for name, column in columns.items()}
        return pa.table(columns) if columns else None


def as_rows(texts: list[Batch], table: pa.Table | None, fields: Fields, visit: Visit) -> Rows:
    """The rows whose texts these are, with the table's other columns if they are wanted."""
    first, *second = texts
    rows = replace(whole_documents(first), pairs=second[0] if second else None)
    if visit.columns and table is not None and (others := fields.others(table.column_names)):
        return replace(rows, columns=table.select(others).replace_schema_metadata())
    return rows


def _column(values: list[Any], before: pa.DataType | None) -> pa.Array:
    """The values, in the column's earlier type if that loses nothing. Mixed ones become JSON."""
    import pyarrow as pa

    try:
        column = pa.array(values)
        if before is None or before == column.type:
            return column
        schemas = [pa.schema({"": kind}) for kind in (before, column.type)]
        return pa.array(values, pa.unify_schemas(schemas, promote_options="permissive")[0].type)
    except (pa.ArrowException, OverflowError, UnicodeError, RecursionError):
        return pa.array(list(map(_as_json, values)), pa.string())


def _as_json(value: object) -> bytes | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace")
