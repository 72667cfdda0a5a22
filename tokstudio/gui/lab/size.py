"""The page for choosing a size: what each size of one BPE run gains, wastes and costs."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from tokstudio.analysis.loss import LOST_MEANS
from tokstudio.analysis.preview import Preview
from tokstudio.analysis.sizing import RARE_BELOW, Curve, knee, value_at, why_not_resizable
from tokstudio.display import counted, percent
from tokstudio.gui.lab.page import LabPage
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import MARGIN, STRETCH, add, column, panel, row, scrolled
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.options_form import ComboBox, SpinBox
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.states import ProgressPanel, StateView
from tokstudio.gui.widgets.text import Label, describe
from tokstudio.gui.widgets.tiles import Stat, Tile
from tokstudio.gui.widgets.tokenizer.entries import TokenizerTask, run_entry
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.runs.format import Run
from tokstudio.workflows.open import SavedRun
from tokstudio.workflows.result import TrainResult

_ADVICE = (
    "Train a BPE tokenizer at the largest size that you would consider, without superwords or "
    "whole words. Every smaller size is inside it."
)
_RARE = f"Merged tokens seen fewer than {RARE_BELOW} times, whose embeddings a model barely learns."


class SizePage(LabPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._runs: list[Run] = []
        self.runs = ComboBox()
        self.runs.setAccessibleName("Run")
        self.take_size = Button("Take this size", self._take, kind="primary")
        self.message = Banner()
        self.study = SizeStudy(studio)
        self.task = studio.task(Lane.ENGINE, self, self._taken, self.message.show_error)
        self.task.at_stake = "A change of size"
        top = row((self.runs, 1), self.take_size)
        content = column(top, self.message, ProgressPanel(self.task), (scrolled(self.study), 1))
        self.view = StateView(panel(content))
        add(self.body, (self.view, 1))
        self.runs.activated.connect(lambda index: self.study.set_run(self._runs[index]))
        self.tokenizers.changed.connect(self.refresh)
        self.task.running_changed.connect(self.take_size.setDisabled)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._runs = [
            run for run in self.tokenizers.whole_runs() if not why_not_resizable(run.record)
        ]
        if self.tokenizers.runs is None:
            self.view.show_busy("Reading the runs")
        elif not self._runs:
            self.view.show_empty("No BPE run yet", _ADVICE, self.to_build, icon="chart")
        else:
            self._list_runs()
            self.view.show_content()

    def _list_runs(self) -> None:
        ids, shown = [run.id for run in self._runs], self.study.run
        self.runs.clear()
        self.runs.addItems([run.name for run in self._runs])
        if shown and shown.id in ids:
            self.runs.setCurrentIndex(ids.index(shown.id))
        else:
            self.study.set_run(self._runs[0])

    def _take(self) -> None:
        if self.study.run:
            self.message.clear()
            job = lazy.workflows.queries.sizing.take_size
            self.task.start(
                job,
                SavedRun(self.study.run.id),
                self.study.chosen_size,
                cache=self.studio.caches_counts,
            )

    def _taken(self, result: TrainResult) -> None:
        self.tokenizers.refresh()
        message = f"Saved a run of {result.record.vocab_size:,} tokens."
        self.message.show_message(
            message, "success", ("Open in Build", lambda: self.open_in_build(result))
        )


class SizeStudy(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.run: Run | None = None
        self._studio = studio
        self._curve: Curve = ()
        self._rare: Curve = ()
        self.vocab_size = _spin(
            "Vocabulary size", "Type a size, or drag the marker in a plot.", 500
        )
        self.model_width = _spin("Model width", "The length of one embedding vector.", 128)
        self.model_width.setRange(1, 65_536)
        self.model_width.setValue(768)
        self.suggestion = Button("", self._take_knee, kind="quiet", icon="sparkle")
        self.lost = Stat("Text lost")
        describe(self.lost, "Text lost", f"{LOST_MEANS} It is the same at every size.")
        self.stats = {
            name: Stat(name) for name in ("Bytes per token", "Rare tokens", "Embedding parameters")
        }
        describe(self.stats["Rare tokens"], "Rare tokens", _RARE)
        self.compression = Plot("On the training text", "Vocabulary size", "Bytes per token")
        self.rare = Plot(
            f"Seen under {RARE_BELOW} times", "Vocabulary size", "% of entries, on training text"
        )
        self.message = Banner()
        self.input = TextInput("Text", FIRST_TEXT, lines=1)
        self.tokens = TokenView(3)
        self.count = Label(role="muted")
        self._previewing = TokenizerTask(
            studio.jobs, self, self._show_preview, self.message.show_error, every_answer=True
        )
        self._counting = studio.task(Lane.ENGINE, self, self._show_rare)
        self._arrange()
        self._connect()

    def _arrange(self) -> None:
        size = column(Label("Vocabulary size", "caption"), self.vocab_size, spacing=2)
        width = column(Label("Model width", "caption"), self.model_width, spacing=2)
        self.setLayout(
            column(
                row(size, self.lost, *self.stats.values(), STRETCH, width, spacing=MARGIN),
                row(self.suggestion, STRETCH),
                self.message,
                (row((Tile("", self.compression), 1), (Tile("", self.rare), 1)), 1),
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
        text = run.record.measured_on
        self.compression.set_series([Series(text.capitalize(), sizes, ratios)], marks=marks)
        self.compression.title.setText(f"On the {text}")
        self.lost.set_value(percent(run.record.loss.share) if run.record.loss else "–")
        self.suggestion.set_text(f"Suggested: {knee(self._curve):,}, where the gain flattens")
        self.vocab_size.setRange(sizes[0], sizes[-1])
        self._take_knee()
        self._show_rare(())
        self._ask_preview()
        job = lazy.workflows.queries.sizing.rare_shares
        self._counting.start(job, SavedRun(run.id), cache=self._studio.caches_counts)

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
            job, text = lazy.workflows.queries.runs.preview_at, self.input.box.shown_text()
            task, run, size = self._previewing, SavedRun(self.run.id), self.chosen_size
            task.in_turn([run_entry(self.run)], lambda _: task.start(job, run, size, text))

    def _show_preview(self, preview: Preview) -> None:
        self.tokens.set_spans(preview.spans)
        self.count.setText(counted(len(preview.ids), "token"))


def _spin(name: str, help_text: str, step: int) -> SpinBox:
    spin = SpinBox()
    describe(spin, name, help_text)
    spin.setSingleStep(step)
    spin.setMinimumWidth(110)
    return spin
