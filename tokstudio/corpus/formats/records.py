"""Records as Python values: the slow way through a table, which can say what is wrong and where."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import CorpusError, RecordError
from tokstudio.corpus.files.streams import BLOCK_BYTES
from tokstudio.corpus.formats.fields import FieldPath, Fields, joined, text_at
from tokstudio.corpus.segments import Ints, whole_documents
from tokstudio.corpus.sources import Visit

if TYPE_CHECKING:
    import pyarrow as pa

#: A record, after the number of its line or row.
Numbered = tuple[int, dict[str, Any]]

_MOST_RECORDS = 20_000


class RecordReader:
    """Takes the text out of one table's records. `place` is like "a.csv, line"."""

    def __init__(self, fields: Fields, place: str, visit: Visit, *, has_header: bool) -> None:
        self.fields = fields
        self._has_header = has_header
        self._place = place
        self._visit = visit
        #: The type that each other column has had so far.
        self.types: dict[str, pa.DataType] = {}
        self._mixed: set[str] = set()

    def rows(self, records: Iterable[Numbered]) -> Iterator[Rows]:
        kept: list[dict[str, Any]] = []
        texts: list[list[bytes]] = []
        counts: list[int] = []
        size, sides, count = 0, self.fields.sides, self.fields.count
        for number, record in records:
            try:
                found = [self._joined(record, paths, number) for paths in sides]
                if count:
                    cell, has_text = record.get(count.name), bool(found[0].strip())
                    counts.append(count.read(cell, self._place, number) if has_text else 0)
            except RecordError as error:
                self._visit.reject(error)
                continue
            texts.append(found)
            kept += [record] * self._visit.columns
            size += len(found[0])
            if size >= BLOCK_BYTES or len(texts) == _MOST_RECORDS:
                yield self._packed(texts, counts, kept)
                kept, texts, counts, size = [], [], [], 0
        if texts:
            yield self._packed(texts, counts, kept)

    def _joined(self, record: dict[str, Any], paths: tuple[FieldPath, ...], number: int) -> bytes:
        if len(paths) == 1:
            return self._text(record, paths[0], number)
        return joined(self._text(record, path, number) for path in paths)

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

    def _packed(
        self, texts: list[list[bytes]], counts: list[int], records: list[dict[str, Any]]
    ) -> Rows:
        batches = list(map(Batch.of_bytes, zip(*texts, strict=True)))
        table = self._columns(records) if self._visit.columns else None
        rows = as_rows(batches, np.array(counts, np.int64), table, self.fields, self._visit)
        return replace(rows, mixed=frozenset(self._mixed))

    def _columns(self, records: list[dict[str, Any]]) -> pa.Table | None:
        import pyarrow as pa

        from tokstudio.corpus.formats.columns import is_sparse, spelled_column, typed_column

        names = dict.fromkeys([*self.types, *(name for record in records for name in record)])
        if not self._has_header and is_sparse(len(names), len(records), sum(map(len, records))):
            raise CorpusError(
                f"{self._visit.ledger.file.label} has {len(names):,} different fields, of which"
                " each record has few, so they cannot be the columns of a table.",
                "Leave the other columns out (--no-other-columns), or put them inside one field.",
            )
        columns = {}
        for name in self.fields.others(names):
            values = [record.get(name) for record in records]
            is_text = name in self._visit.mixed
            column = None if is_text else typed_column(values, self.types.get(name))
            if column is None:
                column = spelled_column(values)
                self._mixed.add(name)
            columns[name] = column
        self.types = {name: column.type for name, column in columns.items()}
        return pa.table(columns) if columns else None


def as_rows(
    texts: list[Batch], counts: Ints | None, table: pa.Table | None, fields: Fields, visit: Visit
) -> Rows:
    """The rows whose texts these are, with the table's other columns if they are wanted."""
    first, *second = texts
    first = replace(first, counts=counts) if fields.count else first
    rows = replace(whole_documents(first), pairs=second[0] if second else None)
    if visit.columns and table is not None and (others := fields.others(table.column_names)):
        return replace(rows, columns=table.select(others).replace_schema_metadata())
    return rows
