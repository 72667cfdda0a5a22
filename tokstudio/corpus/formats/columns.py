"""The types of a table's other columns, for `encode`. No type may change how a value is spelled."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Rows
from tokstudio.corpus.formats.json_document import SpelledNumber


@dataclass(frozen=True)
class ColumnTypes:
    """What only the whole corpus can tell about its columns."""

    #: The columns of CSV files and sheets that hold numbers, and nothing else.
    numbers: dict[str, pa.DataType] = field(default_factory=dict)
    #: Those whose values have no type in common, which are kept as they are spelled.
    mixed: frozenset[str] = frozenset()


def column_types(parts: Iterable[Rows]) -> ColumnTypes:
    survey = ColumnSurvey()
    for rows in parts:
        survey.add(rows)
    return survey.types()


@dataclass
class ColumnSurvey:
    #: The numbers that each column of cells can still be, and the type of each other column.
    _possible: dict[str, list[pa.DataType]] = field(default_factory=dict)
    _typed: dict[str, pa.DataType | None] = field(default_factory=dict)

    def add(self, rows: Rows) -> None:
        possible = self._possible
        for name, cells in _named(rows.columns):
            if rows.typing != "cells":
                self._widen(name, None if name in rows.mixed else cells.type)
            elif possible.get(name, True) and len(given := _blank_as_null(cells).drop_null()):
                kinds = possible.get(name, [pa.int64(), pa.float64()])
                possible[name] = [kind for kind in kinds if _keeps_spelling(given, kind)]

    def absorb(self, later: ColumnSurvey) -> None:
        for name, kind in later._typed.items():
            self._widen(name, kind)
        for name, kinds in later._possible.items():
            self._possible[name] = [k for k in self._possible.get(name, kinds) if k in kinds]

    def types(self) -> ColumnTypes:
        typed = dict(self._typed)
        numbers = {name: kinds[0] for name, kinds in self._possible.items() if kinds}
        for name in self._possible.keys() & typed.keys():
            other = typed[name]
            if other is None or common_type(other, numbers.get(name, pa.string())) is None:
                typed[name] = None
                numbers.pop(name, None)
        return ColumnTypes(numbers, frozenset(name for name, kind in typed.items() if kind is None))

    def _widen(self, name: str, found: pa.DataType | None) -> None:
        before = self._typed.get(name, found)
        kind = None if before is None or found is None else common_type(before, found)
        # Keys that go on differing from file to file are data, not fields.
        is_growing = kind != before and kind is not None and _is_wide(kind)
        self._typed[name] = None if is_growing else kind


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """The type that holds the values of both, if there is one."""
    if one == other:
        return one
    with suppress(pa.ArrowException):
        schemas = [pa.schema({"": kind}) for kind in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    return None


def with_numbers(table: pa.Table, types: dict[str, pa.DataType]) -> pa.Table:
    return pa.table(
        {
            name: _blank_as_null(cells).cast(types[name]) if name in types else cells
            for name, cells in _named(table)
        }
    )


def is_all_text(table: pa.Table) -> bool:
    return all(kind in (pa.string(), pa.null()) for kind in table.schema.types)


def typed_column(values: list[Any], before: pa.DataType | None) -> pa.Array | None:
    """The values, in the column's earlier type or a wider one. None if no type suits them all."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError, RecursionError):
        kinds: dict[tuple[str, ...], set[type]] = {}
        filled = _survey(values, (), kinds)
        # Arrow would make 1.0 of a true among fractions.
        if any({bool, float} <= each for each in kinds.values()):
            return None
        if is_sparse(max(len(kinds), _width(before)), len(values), filled):
            return None
        column = pa.array(values)
        if before is None or before == column.type:
            return column
        if (kind := common_type(before, column.type)) is not None:
            return pa.array(values, kind)
    return None


def spelled_column(values: Iterable[object]) -> pa.Array:
    """Each value as text: a string as it is, and any other as JSON."""
    return pa.array(list(map(_as_json, values)), pa.string())


def is_sparse(fields: int, rows: int, filled: int) -> bool:
    """Whether a table of so many fields would be mostly gaps, and large for what it holds."""
    return fields > limits.SPARSE_FIELDS and fields * rows > limits.SPARSENESS * filled


def _survey(
    values: Sequence[Any], path: tuple[str, ...], kinds: dict[tuple[str, ...], set[type]]
) -> int:
    """Note the types that occur at each path, and return how many values there are."""
    found, filled = set(map(type, values)), len(values)
    kinds.setdefault(path, set()).update(found)
    if list in found:
        items = [item for value in values if isinstance(value, list) for item in value]
        filled += _survey(items, path, kinds)
    if dict in found:
        by_key: dict[str, list[Any]] = {}
        for value in values:
            for key, item in value.items() if isinstance(value, dict) else ():
                by_key.setdefault(key, []).append(item)
        filled += sum(_survey(items, (*path, key), kinds) for key, items in by_key.items())
    return filled


def _width(kind: pa.DataType | None) -> int:
    fields = () if kind is None else range(kind.num_fields)
    return sum(1 + _width(kind.field(index).type) for index in fields if kind is not None)


def _is_wide(kind: pa.DataType) -> bool:
    return _width(kind) > limits.SPARSE_FIELDS


def _as_json(value: object) -> bytes | None:
    if value is None:
        return None
    if isinstance(value, SpelledNumber):
        value = value.spelling
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace")


def _named(table: pa.Table | None) -> Iterable[tuple[str, pa.ChunkedArray]]:
    return () if table is None else zip(table.column_names, table.columns, strict=True)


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
