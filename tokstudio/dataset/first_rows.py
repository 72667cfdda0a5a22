"""The first rows of a dataset, as a table shows them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from tokstudio.dataset.documents import Stretch
from tokstudio.dataset.parquet import as_table
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.report import RowPreview
from tokstudio.dataset.rows import make_rows
from tokstudio.dataset.settings import DOCUMENT_COLUMN
from tokstudio.tokenizer.backend import Backend

ROWS = 50
#: Of a long row, this many values are shown from each end.
_ENDS = 24
_CHARS = 400


def first_rows(plan: Plan, stretches: Iterable[Stretch], tokenizer: Backend) -> list[RowPreview]:
    opened: list[Stretch] = []

    def remembered() -> Iterator[Stretch]:
        for stretch in stretches:
            opened.extend([stretch] * stretch.opens)
            yield stretch

    tables = map(as_table, make_rows(plan, remembered()))
    rows = (table.slice(index, 1) for table in tables for index in range(len(table)))
    return [_shown(row, opened, tokenizer) for row in itertools.islice(rows, ROWS)]


def _shown(row: pa.Table, opened: list[Stretch], tokenizer: Backend) -> RowPreview:
    document = row[DOCUMENT_COLUMN][0].as_py()
    ids, mask = (row[name][0].values.to_numpy() for name in ("input_ids", "attention_mask"))
    decoded = tokenizer.decode(ids[mask == 1][:_CHARS].tolist(), skip_special_tokens=False)
    return RowPreview(
        document,
        _source(next(s for s in reversed(opened) if s.indices[0] <= document), document),
        decoded[:_CHARS] + "…" * (max(len(decoded), int(mask.sum())) > _CHARS),
        len(ids),
        {name: _cell(row[name][0]) for name in row.column_names},
    )


def _source(stretch: Stretch, document: int) -> str:
    index = np.searchsorted(stretch.indices, document)
    texts = (text.data[text.offsets[index] : text.offsets[index + 1]] for text in stretch.texts)
    return " ‖ ".join(text[:_CHARS].tobytes().decode(errors="ignore") for text in texts)


def _cell(value: pa.Scalar) -> str:
    if not value.is_valid:
        return ""
    if not pa.types.is_list(value.type) or len(value) <= 2 * _ENDS:
        return str(value.as_py())[:_CHARS]
    first, last = (str(part.to_pylist()) for part in (value.values[:_ENDS], value.values[-_ENDS:]))
    return f"{first[:-1][:_CHARS]}, …, {last[1:][-_CHARS:]}"
