"""Encoded documents to rows: chunks, truncated documents or packed blocks."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tokstudio.dataset.documents import Stretch
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.windows import Windows
from tokstudio.engine.arrays import Ids, Ints, gather, offsets_of

if TYPE_CHECKING:
    import pyarrow as pa

#: About how many ids are laid out at once. Padding and a large stride multiply a stretch's ids.
_BLOCK = 1 << 19


@dataclass(frozen=True)
class RowBlock:
    offsets: Ints
    #: By column name, the values of all rows in one array.
    lists: dict[str, NDArray[np.integer]]
    #: Each row's document, by its index in the corpus.
    documents: Ints
    #: The source's other columns, with one entry for each row.
    columns: pa.Table | None = None

    def rows(self, first: int, end: int) -> RowBlock:
        start, stop = self.offsets[first], self.offsets[end]
        return RowBlock(
            self.offsets[first : end + 1] - start,
            {name: values[start:stop] for name, values in self.lists.items()},
            self.documents[first:end],
            None if self.columns is None else self.columns.slice(first, end - first),
        )


@dataclass(frozen=True)
class Ending:
    """How many ids some documents are packed into, the last of them, and each one's document."""

    count: int
    ids: Ids
    documents: Ints

    @classmethod
    def none(cls) -> Ending:
        return cls(0, np.empty(0, np.int32), np.empty(0, np.int64))

    def then(self, later: Ending, most: int) -> Ending:
        ids, documents = np.append(self.ids, later.ids), np.append(self.documents, later.documents)
        first = max(0, len(ids) - most)
        return Ending(self.count + later.count, ids[first:], documents[first:])


def make_rows(plan: Plan, stretches: Iterable[Stretch]) -> Iterator[RowBlock]:
    if plan.packs:
        return packed(plan, stretches, Ending.none())
    return _chunked(plan, _rejoined(stretches) if plan.texts == 2 else stretches)


def framed(plan: Plan, stretch: Stretch) -> tuple[Ids, Ints]:
    """The documents with their special tokens and separators, as packing joins them."""
    ids, offsets = stretch.runs[0]
    starts, sizes, source = _lay_out(plan, [ids], offsets[:-1, None], stretch.lengths())
    place = next(index for index, slot in enumerate(plan.slots) if slot.text is not None)
    sizes[:, :place] *= stretch.opens
    sizes[:, place + 1 :] *= stretch.closes
    return gather(source, starts.ravel(), sizes.ravel()), offsets_of(sizes.sum(axis=1))


def _rejoined(stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    """Where a pair is cut depends on the full length of both texts."""
    parts: list[Stretch] = []
    for stretch in stretches:
        if stretch.opens and stretch.closes:
            yield stretch
            continue
        parts.append(stretch)
        if stretch.closes:
            texts = [np.concatenate([part.runs[text][0] for part in parts]) for text in (0, 1)]
            yield Stretch((), stretch.indices, stretch.columns).with_ids(*texts)
            parts = []


def _chunked(plan: Plan, stretches: Iterable[Stretch]) -> Iterator[RowBlock]:
    """A long document's rows are made as its parts arrive. Only its last window is held."""
    held: Ids = np.empty(0, np.int32)
    truncates, has_rows = plan.settings.mode == "truncate", False
    for stretch in stretches:
        if stretch.opens:
            has_rows = False
        elif truncates and has_rows:
            continue
        else:
            stretch = stretch.with_ids(np.concatenate([held, stretch.runs[0][0]]))
        windows = Windows(plan, stretch.lengths())
        counts = windows.rows
        if not stretch.closes and not (truncates and windows.lengths[0, 0] >= plan.room):
            counts = counts - 1
            held = stretch.runs[0][0][counts[0] * windows.steps[0, 0] :]
        yield from _blocks(plan, stretch, windows, counts, has_rows)
        has_rows = has_rows or bool(counts[0])


def _blocks(
    plan: Plan, stretch: Stretch, windows: Windows, counts: Ints, resumed: bool
) -> Iterator[RowBlock]:
    firsts = offsets_of(counts)
    costs = 1 + (plan.length if plan.pads else windows.widths.sum(axis=1) + plan.specials)
    if stretch.columns is not None:
        costs += stretch.columns.nbytes // (4 * len(counts))
    spent = offsets_of(counts * costs)
    cuts = np.interp(np.arange(0, spent[-1], _BLOCK), spent, firsts).astype(np.int64)
    for first, end in itertools.pairwise(sorted({*cuts.tolist(), int(firsts[-1])})):
        rows = np.arange(first, end)
        documents = np.searchsorted(firsts, rows, "right") - 1
        starts, sizes = windows.spans(documents, rows - firsts[documents])
        is_later = (starts > 0) | resumed
        starts += np.stack([offsets[documents] for _, offsets in stretch.runs], axis=1)
        starts, sizes, source = _lay_out(plan, [ids for ids, _ in stretch.runs], starts, sizes)
        yield RowBlock(
            *_lists(plan, source, starts, sizes, _type_ids(plan, is_later)),
            stretch.indices[documents],
            None if stretch.columns is None else stretch.columns.take(documents),
        )


def _lay_out(plan: Plan, texts: list[Ids], starts: Ints, sizes: Ints) -> tuple[Ints, Ints, Ids]:
    """From spans of the texts to spans of one array, with a column for each slot."""
    bases = offsets_of([len(ids) for ids in texts])
    all_starts = np.tile(bases[-1] + np.arange(len(plan.slots)), (len(starts), 1))
    all_sizes = np.ones_like(all_starts)
    for index, slot in enumerate(plan.slots):
        if slot.text is not None:
            all_starts[:, index] = bases[slot.text] + starts[:, slot.text]
            all_sizes[:, index] = sizes[:, slot.text]
    tokens = np.array([slot.token for slot in plan.slots], np.int32)
    return all_starts, all_sizes, np.concatenate([*texts, tokens])


def _type_ids(plan: Plan, is_later: NDArray[np.bool_]) -> NDArray[np.int32] | None:
    if not plan.has_type_ids:
        return None
    columns = [
        np.where(is_later[:, slot.text or 0], slot.later_type_id, slot.type_id)
        for slot in plan.slots
    ]
    return np.stack(columns, axis=1).astype(np.int32)


def _lists(
    plan: Plan, source: Ids, starts: Ints, sizes: Ints, type_ids: Ids | None = None
) -> tuple[Ints, dict[str, NDArray[np.integer]]]:
    ids = gather(source, starts.ravel(), sizes.ravel())
    lists: dict[str, NDArray[np.integer]] = {"input_ids": ids}
    if type_ids is not None:
        narrow = max(max(s.type_id, s.later_type_id) for s in plan.slots) < 128
        lists["token_type_ids"] = np.repeat(
            type_ids.astype(np.int8 if narrow else np.int32).ravel(), sizes.ravel()
        )
    lists["attention_mask"] = np.ones(len(ids), np.int8)
    lengths = sizes.sum(axis=1)
    if not plan.pads or plan.pad is None:
        return offsets_of(lengths), lists
    is_token = np.arange(plan.length) < lengths[:, None]
    is_token = (is_token[:, ::-1] if plan.settings.padding == "left" else is_token).ravel()
    for name, values in lists.items():
        lists[name] = np.full(
            len(is_token), plan.pad[1] if name == "input_ids" else 0, values.dtype
        )
        lists[name][is_token] = values
    return np.arange(len(lengths) + 1) * plan.length, lists


def ending_of(plan: Plan, stretches: Iterable[Stretch]) -> Ending:
    """With as many ids as a block can need."""
    ending = Ending.none()
    for stretch in stretches:
        ids, offsets = framed(plan, stretch)
        last = np.arange(max(0, len(ids) - plan.length), len(ids))
        documents = stretch.indices[np.searchsorted(offsets, last, "right") - 1]
        ending = ending.then(Ending(len(ids), ids[last], documents), plan.length)
    return ending


def packed(
    plan: Plan, stretches: Iterable[Stretch], before: Ending, is_last: bool = True
) -> Iterator[RowBlock]:
    """A block's document is the one that its first id is from. `before` is the unfilled block."""
    rest, owner = before.ids, before.documents[:1]
    for stretch in stretches:
        ids, offsets = framed(plan, stretch)
        starts = np.arange(-len(rest) % plan.length, len(ids), plan.length)
        owners = np.append(owner, stretch.indices[np.searchsorted(offsets, starts, "right") - 1])
        ids = np.concatenate([rest, ids])
        full = len(ids) // plan.length
        rest, owner = ids[full * plan.length :], owners[full:]
        if full:
            yield _packed_block(plan, ids, owners[:full], plan.length)
    if is_last and len(rest) and not plan.settings.drop_remainder:
        yield _packed_block(plan, rest, owner, len(rest))


def _packed_block(plan: Plan, ids: Ids, documents: Ints, size: int) -> RowBlock:
    starts = np.arange(len(documents))[:, None] * size
    return RowBlock(*_lists(plan, ids, starts, np.full_like(starts, size)), documents)
