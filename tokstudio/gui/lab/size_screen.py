"""Choosing a vocabulary size from one BPE run, and taking it without training again."""

from __future__ import annotations

from tokstudio.analysis.sizing import why_not_resizable
from tokstudio.gui.lab.screen import Screen
from tokstudio.gui.lab.size_study import SizeStudy
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.editors import ComboBox
from tokstudio.gui.widgets.layout import add, column, panel, row, scrolled
from tokstudio.gui.widgets.progress_panel import ProgressPanel
from tokstudio.gui.widgets.states import StateView
from tokstudio.jobs.lazy import lazy
from tokstudio.runs.run import Run
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.shelf import SavedRun

_ADVICE = (
    "Train a BPE tokenizer at the largest size that you would consider, without superwords or "
    "whole words. Every smaller size is inside it."
)


class SizeScreen(Screen):
    purpose = "A BPE vocabulary holds every smaller one. Drag the marker to try a size."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs: list[Run] = []
        self.runs = ComboBox()
        self.runs.setAccessibleName("Run")
        self.take_size = Button("Take this size", self._take, kind="primary")
        self.message = Banner()
        self.study = SizeStudy(session)
        self.task = session.task(Lane.ENGINE, self)
        top = row((self.runs, 1), self.take_size)
        content = column(top, self.message, ProgressPanel(self.task), (scrolled(self.study), 1))
        self.view = StateView(panel(content))
        add(self.body, (self.view, 1))
        self.runs.activated.connect(lambda index: self.study.set_run(self._runs[index]))
        self.library.changed.connect(self.refresh)
        self.task.running_changed.connect(self.take_size.setDisabled)
        self.task.finished.connect(self._taken)
        self.task.failed.connect(self.message.show_error)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._runs = [run for run in self.library.whole_runs() if not why_not_resizable(run.record)]
        if self.library.runs is None:
            self.view.show_busy("Reading the runs")
        elif not self._runs:
            build = ("Build a tokenizer", self.go_to_build)
            self.view.show_empty("No BPE run yet", _ADVICE, build, icon="chart")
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
            job = lazy.workflows.sizing.take_size
            self.task.start(job, SavedRun(self.study.run.id), self.study.chosen_size)

    def _taken(self, result: TrainResult) -> None:
        self.library.refresh()
        message = f"Saved a run of {result.record.vocab_size:,} tokens."
        self.message.show_message(
            message, "success", ("Open in Build", lambda: self.open_in_build(result))
        )
