"""The Length page: how long the documents are, and what becomes of those that are too long."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tokstudio.dataset.plan import Plan
from tokstudio.dataset.report import DatasetTotals
from tokstudio.dataset.settings import LONGEST_ROW
from tokstudio.display import counted, percent
from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, add, column, panel, row
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.states import ProgressPanel, StateView
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Stat, Tile

if TYPE_CHECKING:
    from tokstudio.dataset.report import Lengths

_MOST_BARS = 5
#: A drag this near to a power of two lands on it.
_MOST_SNAP = 0.06
#: A series colour that the handle stands out against.
_BAR_COLOR = 4
_FIGURES = {
    "long": "too long for one row",
    "cut": "tokens truncation would drop",
    "rows": "rows in the dataset",
    "padding": "padding would waste",
}
_PITCH, _BAR, _RADIUS, _NAME_WIDTH = 26, 18, 3, 84
_CENTRED = Qt.AlignmentFlag.AlignVCenter


class LengthPage(DatasetPage):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job)
        self.plot = Plot("Tokens per document", "Tokens", "Documents", log_x=True)
        self.stats = {key: Stat(name) for key, name in _FIGURES.items()}
        names = [name for name in type(job.settings).model_fields if name != "pair_field"]
        self.form = OptionsForm(job.settings, names)
        self.bars = ChunkBars()
        self._plotted: tuple[Lengths | None, int] = (None, 0)
        self._reach = 0.0
        self._stopped = Banner()
        self._caption = Label(role="muted", wrap=True)
        self._example = Tile("One document", self._caption, self.bars)
        self._hint = Label(role="caption")
        figures = row(*((stat, 1) for stat in self.stats.values()), spacing=SECTION)
        self.plot.setFixedHeight(220)
        self.view = StateView(panel(column(self.plot, self._hint, figures)))
        tiles = (Tile("", self.view), Tile("", self.form), self._example)
        progress = ProgressPanel(job.measuring)
        add(self.body, self._stopped, progress, *tiles, STRETCH)
        self.plot.dragged.connect(lambda x: job.update({"max_length": snapped(x)}))
        self.form.changed.connect(lambda name, value: job.update({name: value}))

    def refresh(self) -> None:
        job, settings = self.job, self.job.settings
        self.form.set_options(settings)
        self.form.fields["stride"].setVisible(settings.mode == "chunk")
        self.form.fields["shorten"].setVisible(bool(settings.pair_field))
        self.form.fields["drop_remainder"].setVisible(settings.mode == "pack")
        self.form.fields["other_columns"].setVisible(settings.mode != "pack")
        self._show_state()
        self._show_example(job.plan, job.lengths)
        if job.lengths:
            self._show_lengths(job.lengths)
            self._show_totals(job.plan, job.totals)

    def _show_state(self) -> None:
        job, again = self.job, ("Measure", self.job.measure)
        is_stopped = not (job.is_measured or job.measuring.running)
        partial = "These figures are for the documents that were read before you stopped."
        self._stopped.show_message(partial if is_stopped and job.lengths else "", "warning", again)
        if job.failure:
            self.view.show_failed("The corpus was not measured", job.failure, again)
        elif job.lengths:
            self.view.show_content()
        elif is_stopped:
            message = "Measure the corpus to see what each maximum length would cost."
            self.view.show_empty("No lengths yet", message, again, icon="chart")
        else:
            self.view.show_busy("Counting each document's tokens")

    def _show_lengths(self, lengths: Lengths) -> None:
        job = self.job
        limit = job.settings.max_length or (job.frame and job.frame.max_length) or 0
        specials = job.plan.specials if job.plan else self._plotted[1]
        # The axis stays as it is during a drag, which would otherwise chase its own end.
        is_same = self._plotted[0] is lengths and self._plotted[1] == specials
        if not is_same or limit > 2 * self._reach:
            sizes, documents = lengths.histogram(specials, reach=max(2 * limit, 16))
            self._plotted, self._reach = (lengths, specials), sizes[-1]
            self.plot.set_series([Series("", sizes, documents, "bars", _BAR_COLOR)])
        self.plot.set_handle(limit or self._reach)
        stated = f"The maximum length is {limit:,}" if limit else "There is no maximum length"
        self._hint.setText(f"{stated}. Drag the line to set it.")

    def _show_totals(self, plan: Plan | None, totals: DatasetTotals | None) -> None:
        for key, (value, name) in _figures(plan, totals).items():
            self.stats[key].set_value(value)
            self.stats[key].name.setText(name)

    def _show_example(self, plan: Plan | None, lengths: Lengths | None) -> None:
        self._example.setVisible(bool(plan and lengths and not plan.packs))
        if plan is None or lengths is None or plan.packs:
            return
        from tokstudio.dataset.report import example

        cut = example(plan, lengths, _MOST_BARS)
        subject = (
            f"{'A text' if plan.texts == 2 else 'A document'} of {counted(cut.length, 'token')}"
        )
        self.bars.show_chunks(cut.ranges if cut.length else [])
        if cut.length <= cut.width:
            self._caption.setText(f"Every document fits one row. {subject} is the longest.")
        elif plan.settings.mode == "truncate":
            self._caption.setText(f"{subject} loses {cut.length - cut.width:,}.")
            self.bars.show_truncation(cut.width, cut.length)
        else:
            stride = plan.settings.stride
            first = f", of which these are the first {_MOST_BARS}" * (cut.chunks > _MOST_BARS)
            repeats = f" Each repeats {counted(stride, 'token')} (hatched)." * bool(stride)
            self._caption.setText(f"{subject} gives {cut.chunks:,} chunks{first}.{repeats}")


def snapped(x: float) -> int:
    """A length near `x` that someone might type: a power of two, or else a round number."""
    x = min(max(x, 1), LONGEST_ROW)
    power = round(math.log2(x))
    if abs(x / 2**power - 1) < _MOST_SNAP:
        return 1 << power
    step = 1 << max(power - 4, 0)
    return round(x / step) * step


def _figures(plan: Plan | None, totals: DatasetTotals | None) -> dict[str, tuple[str, str]]:
    """Each figure and the words under it."""
    if plan is None or totals is None:
        return {key: ("–", name) for key, name in _FIGURES.items()}
    long = _share(totals.long_documents, totals.documents)
    excess = _share(totals.excess_tokens, totals.tokens)
    waste = _share(totals.unfilled, totals.filled + totals.unfilled) if plan.is_limited else "–"
    cut = "tokens are dropped" if plan.settings.mode == "truncate" else _FIGURES["cut"]
    return {
        "long": (f"{totals.long_documents:,}", f"{_FIGURES['long']} ({long})"),
        "cut": (f"{totals.excess_tokens:,}", f"{cut} ({excess})"),
        "rows": (f"{totals.rows:,}", _FIGURES["rows"]),
        "padding": (waste, "is padding" if plan.pads else _FIGURES["padding"]),
    }


def _share(part: int, whole: int) -> str:
    return percent(part / whole if whole else 0)


class ChunkBars(QWidget):
    """Hatching marks what a chunk repeats, and what truncation drops."""

    def __init__(self) -> None:
        super().__init__()
        #: Each bar's name, first token and last token.
        self.bars: list[tuple[str, int, int]] = []
        self._dropped = False
        self.setAccessibleName("Chunks of one document")
        theme.changed.connect(self.update)

    def show_chunks(self, ranges: Sequence[tuple[int, int]]) -> None:
        self._show([(f"Chunk {n}", *each) for n, each in enumerate(ranges, 1)], dropped=False)

    def show_truncation(self, kept: int, length: int) -> None:
        self._show([("Kept", 0, kept - 1), ("Dropped", kept, length - 1)], dropped=True)

    def _show(self, bars: list[tuple[str, int, int]], *, dropped: bool) -> None:
        self.bars, self._dropped = bars, dropped
        self.setAccessibleDescription("; ".join(f"{bar[0]}: {_range(*bar[1:])}" for bar in bars))
        self.setFixedHeight(_PITCH * len(bars))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        ranges_width = self.fontMetrics().horizontalAdvance(_range(*[self.bars[-1][2]] * 2)) + 16
        scale = (self.width() - _NAME_WIDTH - ranges_width) / (self.bars[-1][2] + 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            pairs = itertools.pairwise([("", 0, -1), *self.bars])
            for index, ((_, _, reached), (name, first, last)) in enumerate(pairs):
                line = QRectF(0, index * _PITCH + (_PITCH - _BAR) / 2, self.width(), _BAR)
                painter.setPen(theme.color("muted"))
                painter.drawText(line, _CENTRED, name)
                painter.setPen(theme.color("text"))
                painter.drawText(line, _CENTRED | Qt.AlignmentFlag.AlignRight, _range(first, last))
                track = line.adjusted(_NAME_WIDTH, 0, -ranges_width, 0)
                bar = QRectF(track.x() + first * scale, track.y(), (last + 1 - first) * scale, _BAR)
                is_lost = self._dropped and index > 0
                hatched = bar.width() if is_lost else max(reached + 1 - first, 0) * scale
                _draw_bar(painter, track, bar, hatched, "danger" if is_lost else "accent")


def _draw_bar(painter: QPainter, track: QRectF, bar: QRectF, hatched: float, color: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("sunken"))
    painter.drawRoundedRect(track, _RADIUS, _RADIUS)
    painter.setBrush(theme.color(color))
    painter.drawRoundedRect(bar, _RADIUS, _RADIUS)
    if hatched:
        repeated = QRectF(bar.x(), bar.y(), hatched, bar.height())
        painter.setPen(theme.color(color))
        for brush in (
            QBrush(theme.color(f"{color}_soft")),
            QBrush(theme.color(color), Qt.BrushStyle.BDiagPattern),
        ):
            painter.setBrush(brush)
            painter.drawRoundedRect(repeated.adjusted(0.5, 0.5, 0, -0.5), _RADIUS, _RADIUS)


def _range(first: int, last: int) -> str:
    return f"{first}–{last}"
