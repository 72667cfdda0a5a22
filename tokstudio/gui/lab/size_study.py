"""One BPE run at every smaller size: what a size gains, wastes and costs."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from tokstudio.analysis.figures import percent
from tokstudio.analysis.preview import Preview
from tokstudio.analysis.sizing import RARE_BELOW, Curve, knee, value_at
from tokstudio.display import counted
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.cards import Card, Stat
from tokstudio.gui.widgets.editors import SpinBox
from tokstudio.gui.widgets.layout import MARGIN, STRETCH, column, row
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.text import Label, describe
from tokstudio.gui.widgets.tokenizer.library import run_pick
from tokstudio.gui.widgets.tokenizer.task import TokenizerTask
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.runs.run import Run
from tokstudio.workflows.shelf import SavedRun

_RARE = f"Merged tokens seen fewer than {RARE_BELOW} times, whose embeddings a model barely learns."


class SizeStudy(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.run: Run | None = None
        self._curve: Curve = ()
        self._rare: Curve = ()
        self.vocab_size = _spin(
            "Vocabulary size", "Type a size, or drag the marker in a plot.", 500
        )
        self.model_width = _spin("Model width", "The length of one embedding vector.", 128)
        self.model_width.setRange(1, 65_536)
        self.model_width.setValue(768)
        self.suggestion = Button("", self._take_knee, kind="quiet", icon="sparkle")
        self.stats = {
            name: Stat(name) for name in ("Bytes per token", "Rare tokens", "Embedding parameters")
        }
        describe(self.stats["Rare tokens"], "Rare tokens", _RARE)
        self.compression = Plot("On training text", "Vocabulary size", "Bytes per token")
        self.rare = Plot(
            f"Seen under {RARE_BELOW} times", "Vocabulary size", "% of entries, on training text"
        )
        self.message = Banner()
        self.input = TextInput("Text", FIRST_TEXT, lines=1)
        self.tokens = TokenView(3)
        self.count = Label(role="muted")
        self._previewing = TokenizerTask(session.jobs, self, every_answer=True)
        self._counting = session.task(Lane.ENGINE, self)
        self._arrange()
        self._connect()

    def _arrange(self) -> None:
        size = column(Label("Vocabulary size", "caption"), self.vocab_size, spacing=2)
        width = column(Label("Model width", "caption"), self.model_width, spacing=2)
        self.setLayout(
            column(
                row(size, *self.stats.values(), STRETCH, width, spacing=MARGIN),
                row(self.suggestion, STRETCH),
                self.message,
                (row((Card("", self.compression), 1), (Card("", self.rare), 1)), 1),
                row((self.input, 1), self.count),
                self.tokens,
            )
        )

    def _connect(self) -> None:
        self.vocab_size.valueChanged.connect(self._show_size)
        self.vocab_size.valueChanged.connect(self._ask_preview)
        self.model_width.valueChanged.connect(self._show_size)
        self.input.box.edited.connect(self._ask_preview)
        for plot in (self.compression, self.rare):
            plot.dragged.connect(lambda size: self.vocab_size.setValue(round(size, -1)))
        self._previewing.finished.connect(self._show_preview)
        self._previewing.failed.connect(self.message.show_error)
        self._counting.finished.connect(self._show_rare)
        self._counting.failed.connect(
            lambda error: self.message.show_message(
                f"Rare tokens need the corpus. {error.cause}", "warning"
            )
        )

    @property
    def chosen_size(self) -> int:
        return int(self.vocab_size.value())

    def set_run(self, run: Run) -> None:
        self.run, self._curve = run, run.record.curve
        self.message.clear()
        sizes, ratios = zip(*self._curve, strict=True)
        marks = [(knee(self._curve), "Knee")]
        self.compression.set_series([Series("Training text", sizes, ratios)], marks=marks)
        self.suggestion.set_text(f"Suggested: {knee(self._curve):,}, where the gain flattens")
        self.vocab_size.setRange(sizes[0], sizes[-1])
        self._take_knee()
        self._show_rare(())
        self._ask_preview()
        self._counting.start(lazy.workflows.sizing.rare_shares, SavedRun(run.id))

    def _take_knee(self) -> None:
        self.vocab_size.setValue(knee(self._curve))

    def _show_rare(self, curve: Curve) -> None:
        self._rare = curve
        sizes, shares = [size for size, _ in curve], [100 * share for _, share in curve]
        self.rare.set_series([Series("Training text", sizes, shares, color=1)])
        self._show_size()

    def _show_size(self) -> None:
        if not self._curve:
            return
        size = self.chosen_size
        rare = percent(value_at(self._rare, size)) if self._rare else "–"
        self.stats["Bytes per token"].set_value(f"{value_at(self._curve, size):.2f}")
        self.stats["Rare tokens"].set_value(rare)
        self.stats["Embedding parameters"].set_value(
            f"{size * self.model_width.value() / 1e6:,.2f} M"
        )
        for plot in (self.compression, self.rare):
            plot.set_handle(size)

    def _ask_preview(self) -> None:
        if self.run:
            job, text = lazy.workflows.resize.preview_at, self.input.box.shown_text()
            task, run, size = self._previewing, SavedRun(self.run.id), self.chosen_size
            task.in_turn([run_pick(self.run)], lambda _: task.start(job, run, size, text))

    def _show_preview(self, preview: Preview) -> None:
        self.tokens.set_spans(preview.spans)
        self.count.setText(counted(len(preview.ids), "token"))


def _spin(name: str, help_text: str, step: int) -> SpinBox:
    spin = SpinBox()
    describe(spin, name, help_text)
    spin.setSingleStep(step)
    spin.setMinimumWidth(110)
    return spin
