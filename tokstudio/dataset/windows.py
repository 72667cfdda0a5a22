"""Where documents are cut, from their lengths alone. It follows the library's truncation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tokstudio.dataset.plan import Plan, stride_error
from tokstudio.dataset.settings import DatasetError
from tokstudio.display import counted
from tokstudio.recipe.problems import Fix

if TYPE_CHECKING:
    from tokstudio.engine.arrays import Ints


class Windows:
    """`lengths`, `widths` and `counts` have a row for each document and a column for each text."""

    def __init__(self, plan: Plan, lengths: Ints) -> None:
        self._plan = plan
        self.lengths = lengths
        #: The most tokens of each text in one row.
        self.widths = _widths(plan, lengths)
        is_cut = lengths > self.widths
        if is_cut.any():
            _check_stride(plan, int(self.widths[is_cut].min()))
        self.steps = np.maximum(self.widths - plan.settings.stride, 1)
        #: How many windows each text has.
        self.counts = np.ones_like(lengths)
        if plan.settings.mode == "chunk":
            self.counts -= (self.widths - lengths) // self.steps
        #: Each document's rows. A pair gives every combination of its texts' windows.
        self.rows: Ints = self.counts.prod(axis=1)

    def spans(self, documents: Ints, places: Ints) -> tuple[Ints, Ints]:
        """The start and the size of each text in row `places[i]` of document `documents[i]`."""
        numbers = places[:, None] if self._plan.texts == 1 else self._combine(documents, places)
        starts = numbers * self.steps[documents]
        return starts, np.minimum(self.widths[documents], self.lengths[documents] - starts)

    def _combine(self, documents: Ints, places: Ints) -> Ints:
        """The library's order: the leading text's first window opens and closes the list."""
        order = [slot.text for slot in self._plan.slots if slot.text is not None]
        leading, trailing = self.counts[documents][:, order].T
        past = places - (leading - 1) * trailing
        in_middle = (places > 0) & (past <= 0)
        first = np.where(in_middle, (places - 1) // trailing + 1, 0)
        second = np.where(in_middle, (places - 1) % trailing, np.maximum(past, 0))
        return np.stack([first, second], axis=1)[:, order]


def _widths(plan: Plan, lengths: Ints) -> Ints:
    room = plan.room
    if plan.texts == 1:
        return np.minimum(lengths, room)
    if plan.settings.shorten == "longest_first":
        # The shorter text gets up to half, and the first counts as shorter in a tie.
        short = np.minimum(lengths.min(axis=1), room // 2)[:, None]
        is_short = lengths.argmin(axis=1)[:, None] == np.arange(2)
        return lengths.clip(max=np.where(is_short, short, room - short))
    kept = 1 if plan.settings.shorten == "only_first" else 0
    stuck = (lengths[:, kept] >= room) & (lengths.sum(axis=1) > room)
    if stuck.any():
        size = counted(int(lengths[stuck, kept].max()), "token")
        raise DatasetError(
            f"The {('first', 'second')[kept]} text of a pair has {size} and is not to be cut, "
            f"which leaves no room for the other in a row of {plan.length:,}.",
            "Raise the maximum length, or cut the longer text (longest_first).",
            Fix("Cut the longer text", {"shorten": "longest_first"}),
        )
    widths = lengths.copy()
    widths[:, 1 - kept] = np.minimum(lengths[:, 1 - kept], room - lengths[:, kept])
    return widths


def _check_stride(plan: Plan, narrowest: int) -> None:
    # Where the library would panic.
    if plan.settings.stride >= narrowest:
        reason = f"one pair leaves {counted(narrowest, 'token')} for the text that is cut"
        raise stride_error(plan.settings.stride, reason, narrowest - 1)
