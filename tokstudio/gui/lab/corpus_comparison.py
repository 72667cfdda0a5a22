"""Measuring the chosen tokenizers on a corpus."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from tokstudio.analysis.figures import Measurement
from tokstudio.gui.lab.figures_view import FiguresView
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.line import CorpusLine
from tokstudio.gui.widgets.editors import ComboBox
from tokstudio.gui.widgets.layout import STRETCH, column, panel, row
from tokstudio.gui.widgets.progress_panel import ProgressPanel
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokenizer.task import Pick
from tokstudio.jobs.lazy import lazy

_ADVICE = (
    "For a fair figure, choose files that were not trained on, or train with a share set aside "
    "(Sweep does that)."
)


class CorpusComparison(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._picks: list[Pick] = []
        self.corpus = CorpusLine(session)
        self.part = ComboBox()
        self.part.addItem("The share set aside", "held_out")
        self.part.addItem("The rest", "train")
        self.part.setAccessibleName("Part of the text")
        self.part.setMinimumWidth(180)
        self.measure = Button("Measure", self._measure, kind="primary", icon="play")
        self.figures = FiguresView()
        self.view = StateView(panel(column(self.figures, STRETCH)))
        self.task = session.task(Lane.ENGINE, self)
        line = row(Label("Text", "muted"), (self.corpus, 1), self.part, self.measure)
        self.setLayout(column(line, ProgressPanel(self.task), (self.view, 1)))
        self.corpus.changed.connect(self._forget)
        self.part.activated.connect(self._forget)
        self.task.finished.connect(self._show)
        self.task.failed.connect(lambda error: self.view.show_failed("Not measured", error))
        self._forget()

    def set_picks(self, picks: list[Pick]) -> None:
        trained_on = next((pick.corpus for pick in picks if pick.corpus), None)
        self.corpus.suggest(trained_on or self._session.recipe.corpus)
        before, self._picks = self._picks, picks
        if picks != before:
            self._forget()

    def _forget(self) -> None:
        """Figures never stay beside a choice that they are not for."""
        self.task.drop()
        corpus = self.corpus.corpus
        self.part.setVisible(corpus.held_out > 0)
        self.measure.setEnabled(bool(corpus.sources))
        title = "Ready to measure" if corpus.sources else "Choose text to measure on"
        self.view.show_empty(title, "" if corpus.held_out else _ADVICE, icon="chart")

    def _measure(self) -> None:
        corpus = self.corpus.corpus
        self.task.start(
            lazy.workflows.compare.compare,
            [pick.subject for pick in self._picks],
            corpus,
            names=[pick.name for pick in self._picks],
            part=self.part.currentData() if corpus.held_out else None,
        )

    def _show(self, measurements: list[Measurement]) -> None:
        self.figures.show_figures(measurements)
        self.view.show_content()
