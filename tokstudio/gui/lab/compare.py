"""The Compare page: several tokenizers on one text, or measured on a corpus."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTabWidget, QWidget

from tokstudio.analysis.figures import Measurement
from tokstudio.display import counted
from tokstudio.gui.lab.figures import FiguresView
from tokstudio.gui.lab.page import LabPage
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Jobs, Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import GAP, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import CorpusLine
from tokstudio.gui.widgets.options_form import ComboBox
from tokstudio.gui.widgets.states import ProgressPanel, StateView
from tokstudio.gui.widgets.text import Badge, ElidedLabel, Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.chooser import OpenButton
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokenizer.tabs import add_tab
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.open import CAPACITY
from tokstudio.workflows.queries.inspect import Side

_MOST_ROWS = 4
_State = Qt.CheckState
_HINT = "A bar marks a token that another tokenizer cuts differently. Templates are left out."
_FAIR_FIGURE = (
    "For a fair figure, choose files that were not trained on, or train with a share set aside "
    "(Sweep does that)."
)


class ComparePage(LabPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._offered: list[TokenizerEntry] = []
        #: None until the user ticks any; the newest two are compared until then.
        self._wanted: list[TokenizerEntry] | None = None
        self._shown: list[tuple[TokenizerEntry, str]] | None = None
        self.choices = QListWidget()
        self.choices.setAccessibleName("Tokenizers to compare")
        self.choices.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.open_button = OpenButton(studio)
        self.text = SideBySide(studio.jobs)
        self.corpus = CorpusComparison(studio)
        self.tabs = QTabWidget()
        add_tab(self.tabs, "One text").addWidget(self.text)
        add_tab(self.tabs, "A corpus").addWidget(self.corpus)
        self.view = StateView(self.tabs)
        choosing = row((self.choices, 1), column(self.open_button, STRETCH))
        self.body.setSpacing(GAP)
        add(self.body, choosing, self.open_button.status, (self.view, 1))
        self.choices.itemChanged.connect(self._ticked)
        self.open_button.opened.connect(lambda entry: self.take([*self.entries(), entry]))
        self.tokenizers.changed.connect(self._fill)
        self._fill()

    def entries(self) -> list[TokenizerEntry]:
        wanted = self._offered[:2] if self._wanted is None else self._wanted
        return [entry for entry in self._offered if entry in wanted]

    def take(self, entries: Sequence[TokenizerEntry]) -> None:
        self._wanted = list(entries)
        self._fill()

    def refresh(self) -> None:
        entries = self.entries()
        if not entries:
            message = "Tick runs above, or open tokenizers from a folder, a file or the Hub."
            self.view.show_empty("Nothing to compare yet", message, icon="compare")
        elif self.isVisible():
            self.view.show_content()
            self.corpus.set_entries(entries)
            if (named := [(entry, entry.name) for entry in entries]) != self._shown:
                self._shown = named
                self.text.set_entries(entries)

    def _fill(self) -> None:
        self._offered = self.tokenizers.entries()
        ticked = self.entries()
        self.choices.clear()
        for entry in self._offered:
            item = QListWidgetItem(entry.name)
            item.setCheckState(_State.Checked if entry in ticked else _State.Unchecked)
            self.choices.addItem(item)
        rows = min(self.choices.count(), _MOST_ROWS)
        self.choices.setFixedHeight(max(rows * self.choices.sizeHintForRow(0) + 4, 32))
        self.refresh()

    def _ticked(self) -> None:
        self._wanted = [
            entry
            for index, entry in enumerate(self._offered)
            if self.choices.item(index).checkState() == _State.Checked
        ]
        self.refresh()


class _SideTile(Tile):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tokens = TokenView(4, name=name)
        self.count = Label(role="muted")
        self.lossy = Badge("Does not decode to the text", "warning")
        self.body.setSpacing(6)
        add(self.body, row((ElidedLabel(name, "strong"), 1), self.lossy, self.count), self.tokens)
        self.lossy.hide()

    def show_side(self, side: Side) -> None:
        self.tokens.set_spans(side.spans, side.differing)
        self.count.setText(counted(side.tokens, "token"))
        self.lossy.setVisible(not side.exact)


class SideBySide(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.rows: list[_SideTile] = []
        self._entries: list[TokenizerEntry] = []
        self._left_out = 0
        self.input = TextInput("Text", FIRST_TEXT)
        self.message = Banner()
        self._tiles = column()
        self.task = TokenizerTask(jobs, self, self._show, self.message.show_error)
        hint = Label(_HINT, "caption", wrap=True)
        self.setLayout(column(self.input, hint, self.message, self._tiles, STRETCH))
        self.input.box.edited.connect(self._ask)

    def set_entries(self, entries: list[TokenizerEntry]) -> None:
        """More than the worker keeps loaded would be parsed again on every keystroke."""
        self._left_out = len(entries[CAPACITY:])
        self._entries = entries[:CAPACITY]
        clear(self._tiles)
        self.rows = [_SideTile(entry.name) for entry in self._entries]
        add(self._tiles, *self.rows)
        self._ask()

    def _ask(self) -> None:
        job, text = lazy.workflows.queries.inspect.side_by_side, self.input.box.shown_text()
        self.task.in_turn(self._entries, lambda sent: self.task.start(job, sent, text))

    def _show(self, sides: list[Side]) -> None:
        self.message.show_message(f"The first {CAPACITY} are shown." if self._left_out else "")
        for each, side in zip(self.rows, sides, strict=True):
            each.show_side(side)


class CorpusComparison(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._entries: list[TokenizerEntry] = []
        self.corpus = CorpusLine(studio)
        self.part = ComboBox()
        self.part.addItem("The share set aside", "held_out")
        self.part.addItem("The rest", "train")
        self.part.setAccessibleName("Part of the text")
        self.part.setMinimumWidth(180)
        self.measure = Button("Measure", self._measure, kind="primary", icon="play")
        self.figures = FiguresView()
        self.view = StateView(panel(column(self.figures, STRETCH)))
        self.task = studio.task(Lane.ENGINE, self, self._show)
        self.task.at_stake = "A comparison"
        line = row(Label("Text", "muted"), (self.corpus, 1), self.part, self.measure)
        self.setLayout(column(line, ProgressPanel(self.task), (self.view, 1)))
        self.corpus.changed.connect(self._forget)
        self.part.activated.connect(self._forget)
        self.task.failed.connect(lambda error: self.view.show_failed("Not measured", error))
        self._forget()

    def set_entries(self, entries: list[TokenizerEntry]) -> None:
        trained_on = next((entry.corpus for entry in entries if entry.corpus), None)
        self.corpus.suggest(trained_on or self._studio.recipe.corpus)
        before, self._entries = self._entries, entries
        if entries != before:
            self._forget()

    def _forget(self) -> None:
        """Figures never stay beside a choice that they are not for."""
        self.task.drop()
        corpus = self.corpus.corpus
        self.part.setVisible(corpus.held_out > 0)
        self.measure.setEnabled(bool(corpus.sources))
        title = "Ready to measure" if corpus.sources else "Choose text to measure on"
        self.view.show_empty(title, "" if corpus.held_out else _FAIR_FIGURE, icon="chart")

    def _measure(self) -> None:
        corpus = self.corpus.corpus
        self.task.start(
            lazy.workflows.compare.compare,
            [entry.subject for entry in self._entries],
            corpus,
            names=[entry.name for entry in self._entries],
            part=self.part.currentData() if corpus.held_out else None,
        )

    def _show(self, measurements: list[Measurement]) -> None:
        self.figures.show_figures(measurements)
        self.view.show_content()
