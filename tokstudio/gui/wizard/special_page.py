"""The Special tokens page."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QTableView,
)

from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import STRETCH, add, divider, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.tables import fit_rows, on_delete, selected_rows, style_table
from tokstudio.gui.widgets.text import describe
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.wizard.forms import Inheritable, RecipeForm
from tokstudio.gui.wizard.special_table import ID, TEXT, SpecialTokenModel, named
from tokstudio.gui.wizard.whole_words import WholeWordsPanel
from tokstudio.gui.workspace import Page
from tokstudio.recipe.special_tokens import SpecialToken

_MOST_ROWS = 10


class SpecialTokensPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.model = SpecialTokenModel(studio, self)
        self.table = self._table()
        self.new = QLineEdit(placeholderText="[MASK] <|tool|>")
        self.new.setFont(mono_font())
        describe(self.new, "New tokens", "One token, or several with spaces between them.")
        self.new.returnPressed.connect(self._add)
        self._up = Button("Move token up", partial(self._move, -1), kind="icon", icon="up")
        self._down = Button("Move token down", partial(self._move, 1), kind="icon", icon="down")
        self._remove = Button("Remove token", self._remove_selected, kind="icon", icon="trash")
        tile = Tile(
            "Tokens and their roles",
            self.table,
            ProblemList("special_tokens"),
            row((self.new, 1), Button("Add tokens", self._add, icon="add")),
            divider(),
            RecipeForm(studio, "", ["spare_slots"]),
            hint="A role tells transformers what a token is for. One token may have several.",
            actions=[self._up, self._down, self._remove],
        )
        inheritable = Inheritable(studio, "special tokens", tile)
        add(self.body, inheritable, WholeWordsPanel(studio), STRETCH)

    @property
    def tokens(self) -> list[SpecialToken]:
        return list(self.studio.recipe.special_tokens)

    def refresh(self) -> None:
        self.model.refresh()
        fit_rows(self.table, _MOST_ROWS, 2)
        self._enable()

    def _table(self) -> QTableView:
        table = QTableView()
        table.setModel(self.model)
        style_table(table, "Special tokens")
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.selectionModel().selectionChanged.connect(self._enable)
        header = table.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("mask") + 22)
        header.setSectionResizeMode(ID, QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(TEXT, QHeaderView.ResizeMode.Stretch)
        on_delete(table, self._remove_selected)
        return table

    def _selected(self) -> int | None:
        """The row of the selected token, if it is one of the user's own."""
        return next((row for row in selected_rows(self.table) if row < len(self.tokens)), None)

    def _enable(self) -> None:
        index = self._selected()
        self._up.setEnabled(bool(index))
        self._down.setEnabled(index is not None and index < len(self.tokens) - 1)
        self._remove.setEnabled(index is not None)

    def _add(self) -> None:
        tokens = self.tokens
        for text in self.new.text().split():
            if all(token.text != text for token in tokens):
                tokens.append(named(text, tokens))
        self.new.clear()
        self.new.setFocus()
        self._store(tokens, len(tokens) - 1)

    def _finish_editing(self) -> None:
        """Buttons take no focus, and a late edit would land on whichever token is in its row."""
        if editor := self.table.indexWidget(self.table.currentIndex()):
            self.table.commitData(editor)
            self.table.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)

    def _move(self, by: int) -> None:
        self._finish_editing()
        if (index := self._selected()) is not None:
            tokens = self.tokens
            tokens.insert(index + by, tokens.pop(index))
            self._store(tokens, index + by)

    def _remove_selected(self) -> None:
        self._finish_editing()
        if (index := self._selected()) is not None:
            tokens = self.tokens
            del tokens[index]
            self._store(tokens, min(index, len(tokens) - 1))

    def _store(self, tokens: list[SpecialToken], selected: int) -> None:
        self.studio.update({"special_tokens": tokens})
        self.table.setCurrentIndex(self.model.index(selected, TEXT))
