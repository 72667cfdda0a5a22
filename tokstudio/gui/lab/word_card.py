"""Why a word that looks the same has different ids."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from tokstudio.analysis.word import CONTEXTS, MAX_WORD_LENGTH, WordReport
from tokstudio.gui.lab.merge_tree_view import MergeTreeView
from tokstudio.gui.tasks import Jobs
from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.cell_table import CellTable
from tokstudio.gui.widgets.layout import GAP, SECTION, STRETCH, add, column, panel, row, scrolled
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokenizer.task import Pick, TokenizerTask
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy

_HINT = "A leading space, a capital or a place inside a word makes another token."
_COLUMNS = {
    "Look-alike": "Tokens that differ only in spaces, case or markers.",
    "Id": "",
    "Differs by": "",
}


def named_rows(rows: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setHorizontalSpacing(SECTION)
    form.setVerticalSpacing(GAP)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, widget in rows.items():
        form.addRow(Label(name, "muted"), widget)
    return form


class WordCard(Card):
    def __init__(self, jobs: Jobs) -> None:
        word = QLineEdit("token", maxLength=MAX_WORD_LENGTH, placeholderText="A word")
        super().__init__("Same look, different ids", hint=_HINT, actions=[word])
        self.word = word
        word.setAccessibleName("Word")
        word.setFont(mono_font())
        word.setFixedWidth(180)
        self._pick: Pick | None = None
        self.error = Banner()
        self.contexts = {name: TokenView(3, name=name) for name in CONTEXTS}
        for view in self.contexts.values():
            view.show_ids(True)
        self.look_alikes = CellTable("Look-alikes", _COLUMNS, wide=[2], numeric=[1], mono=[0])
        self.tree = MergeTreeView()
        self._tree_area = scrolled(self.tree)
        self._tree_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        title = Label("Merges, numbered in the order in which they were learned", "muted")
        self._merges = panel(column(title, self._tree_area))
        places, alike = named_rows({**self.contexts}), column(self.look_alikes, STRETCH)
        add(self.body, self.error, row((places, 1), (alike, 1)), self._merges)
        self.task = TokenizerTask(jobs, self)
        self.task.finished.connect(self._show)
        self.task.failed.connect(self.error.show_error)
        word.textEdited.connect(self.explain)

    def set_pick(self, pick: Pick) -> None:
        self._pick = pick
        self.explain(self.word.text())

    def explain(self, word: str, token_id: int | None = None) -> None:
        if word != self.word.text():
            self.word.setText(word)
        if self._pick:
            self.task.ask(lazy.workflows.inspect.word, self._pick, word, token_id)

    def _show(self, report: WordReport) -> None:
        self.error.clear()
        for name, spans in report.contexts.items():
            self.contexts[name].set_spans(spans)
        rows = [
            (each.label, each.id, each.difference or "(this token)") for each in report.look_alikes
        ]
        self.look_alikes.set_rows(rows)
        self.look_alikes.fit_height(5)
        self._merges.setVisible(bool(report.trees))
        self.tree.set_trees(report.trees or [])
        scroll_bar = self._tree_area.horizontalScrollBar().sizeHint().height()
        self._tree_area.setFixedHeight(self.tree.minimumHeight() + scroll_bar)
