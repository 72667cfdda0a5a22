"""The Special tokens page, with its table of each token's id, text and roles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QTableView,
)

from tokstudio.display import printable
from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import icon, mono_font, theme
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import STRETCH, add, divider, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.tables import (
    ROOT,
    Index,
    end_editing,
    fit_rows,
    on_delete,
    selected_rows,
    style_table,
)
from tokstudio.gui.widgets.text import Label, describe, tooltip
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.wizard.forms import Inheritable, RecipeForm
from tokstudio.gui.wizard.whole_words import WholeWordsPanel
from tokstudio.gui.workspace import Page
from tokstudio.recipe.assembly.assemble import document_end
from tokstudio.recipe.assembly.derived import special_tokens
from tokstudio.recipe.chat.template import assuming, end_of_turn
from tokstudio.recipe.template import PARSED_MARKERS, SpecialToken, assigned
from tokstudio.tokenizer.roles import ROLES, Role, usual_role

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
        self._ends = Label(role="caption", wrap=True)
        tile = Tile(
            "Tokens and their roles",
            # Above the table, which would push it away as it grows.
            RecipeForm(studio, "", ["marker_sets"], wide=["marker_sets"]),
            self.table,
            self._ends,
            ProblemList("special_tokens"),
            row((self.new, 1), Button("Add tokens", self._add, icon="add")),
            divider(),
            RecipeForm(studio, "", ["spare_slots"]),
            hint="A role tells transformers what a token is for. Decoding keeps plain tokens.",
            actions=[self._up, self._down, self._remove],
        )
        inheritable = Inheritable(studio, "special tokens", tile)
        add(self.body, inheritable, WholeWordsPanel(studio), STRETCH)

    @property
    def tokens(self) -> list[SpecialToken]:
        return list(self.studio.recipe.special_tokens)

    def refresh(self) -> None:
        if self.model.is_stale:
            end_editing(self.table, keep=False)
        self.model.refresh()
        fit_rows(self.table, _MOST_ROWS, 2)
        turn, document = end_of_turn(self.studio.recipe), document_end(self.studio.recipe)
        also = f" {printable(document)} still goes between documents." if document else ""
        self._ends.setText(f"ChatML makes {turn} the eos token, so generation stops there.{also}")
        self._ends.setVisible(bool(turn))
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
        """The selected token's place among the user's own, if it is one of them."""
        return next((self.model.places[row] for row in selected_rows(self.table)), None)

    def _enable(self) -> None:
        index = self._selected()
        self._up.setEnabled(bool(index))
        self._down.setEnabled(index is not None and index < len(self.tokens) - 1)
        self._remove.setEnabled(index is not None)

    def _add(self) -> None:
        end_editing(self.table, keep=True)
        tokens = self.tokens
        for text in self.new.text().split():
            if all(token.text != text for token in tokens):
                tokens.append(named(text, tokens))
        self.new.clear()
        self.new.setFocus()
        self._store(tokens, len(tokens) - 1)

    def _move(self, by: int) -> None:
        end_editing(self.table, keep=True)
        if (index := self._selected()) is not None:
            tokens = self.tokens
            tokens.insert(index + by, tokens.pop(index))
            self._store(tokens, index + by)

    def _remove_selected(self) -> None:
        end_editing(self.table, keep=True)
        if (index := self._selected()) is not None:
            tokens = self.tokens
            del tokens[index]
            self._store(tokens, min(index, len(tokens) - 1))

    def _store(self, tokens: list[SpecialToken], selected: int) -> None:
        self.studio.update({"special_tokens": tokens})
        self.model.refresh()
        if selected in self.model.places:
            self.table.setCurrentIndex(self.model.index(self.model.places.index(selected), TEXT))


ID, TEXT, FIRST_ROLE = 0, 1, 2
PLAIN = FIRST_ROLE + len(ROLES)
_PLAIN_HELP = "Survives skip_special_tokens=True, so that a server's parser sees it."
ROLE_HELP: dict[Role, str] = {
    "unk": "Stands for text that the vocabulary cannot spell.",
    "pad": "Fills the shorter texts of a batch.",
    "bos": "Begins a text.",
    "eos": "Ends a text.",
    "cls": "Begins an input to a BERT-style encoder.",
    "sep": "Ends each text of an input to a BERT-style encoder.",
    "mask": "Hides a token that the model learns to guess.",
}

Data = Qt.ItemDataRole
_CHECKABLE = Qt.ItemFlag.ItemIsUserCheckable


def named(text: str, others: list[SpecialToken]) -> SpecialToken:
    """A new token, with the role that its name suggests if no other token has that."""
    role = usual_role(text)
    free = role is not None and not any(role in token.roles for token in others)
    roles = (role,) if role and free else ()
    return SpecialToken(text=text, roles=roles, plain=text in PARSED_MARKERS)


@dataclass(frozen=True)
class _Row:
    ids: str
    token: SpecialToken
    #: Why the token is there, if it is not one of the user's.
    origin: str = ""
    fault: str = ""
    #: Its place among the user's tokens.
    place: int | None = None


class SpecialTokenModel(QAbstractTableModel):
    """The user's tokens, which can be edited, and then those that follow from the recipe."""

    def __init__(self, studio: Studio, parent: QObject) -> None:
        super().__init__(parent)
        self._studio = studio
        self._rows: list[_Row] = []
        self._tokens: list[SpecialToken] = []

    @property
    def is_stale(self) -> bool:
        """Whether something other than this table has changed the user's tokens."""
        return self._tokens != list(self._studio.recipe.special_tokens)

    @property
    def places(self) -> list[int | None]:
        return [row.place for row in self._rows]

    def refresh(self) -> None:
        rows = self._current_rows()
        # Not a reset, which would lose the keyboard's place in the table.
        before, changed = len(self._rows), rows != self._rows
        if len(rows) > before:
            self.beginInsertRows(ROOT, before, len(rows) - 1)
            self._rows = rows
            self.endInsertRows()
        elif len(rows) < before:
            self.beginRemoveRows(ROOT, len(rows), before - 1)
            self._rows = rows
            self.endRemoveRows()
        self._rows, self._tokens = rows, list(self._studio.recipe.special_tokens)
        if changed and rows:
            last = self.index(len(rows) - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)

    def _current_rows(self) -> list[_Row]:
        recipe = self._studio.recipe
        with assuming(self._studio.chat_trial):
            tokens = special_tokens(recipe)
        own = [token.text for token in recipe.special_tokens]
        faults = {
            problem.field.split(".")[1]: problem.message
            for problem in self._studio.problems
            if problem.blocks and problem.field.startswith("special_tokens.")
        }
        first_spare = len(tokens) - recipe.spare_slots
        rows = []
        for i, token in enumerate(tokens[:first_spare]):
            if token.text in own:
                # A text may be listed twice, and a marker stays in its own place.
                place = i if own[i : i + 1] == [token.text] else own.index(token.text)
                rows.append(_Row(str(i), token, fault=faults.get(str(place), ""), place=place))
            else:
                rows.append(_Row(str(i), token, "added for you"))
        if recipe.spare_slots == 1:
            rows.append(_Row(str(first_spare), tokens[-1], "spare slot"))
        elif recipe.spare_slots:
            rows.append(_Row(f"{first_spare}–{len(tokens) - 1}", tokens[first_spare], "and so on"))
        return rows

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else PLAIN + 1

    def headerData(self, section: int, side: Qt.Orientation, role: int = Data.DisplayRole) -> Any:
        if side == Qt.Orientation.Horizontal and role == Data.DisplayRole:
            return ("Id", "Token", *ROLES, "plain")[section]
        if side == Qt.Orientation.Horizontal and role == Data.ToolTipRole and section >= FIRST_ROLE:
            return _PLAIN_HELP if section == PLAIN else ROLE_HELP[ROLES[section - FIRST_ROLE]]
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        if not index.isValid() or self._rows[index.row()].origin or index.column() == ID:
            return flags
        if index.column() == FIRST_ROLE + ROLES.index("eos") and end_of_turn(self._studio.recipe):
            return flags
        editable = index.column() == TEXT
        return flags | (Qt.ItemFlag.ItemIsEditable if editable else _CHECKABLE)

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        row, column = self._rows[index.row()], index.column()
        if role == Data.ForegroundRole and (row.origin or column == ID):
            return theme.color("muted")
        if column == ID:
            return row.ids if role == Data.DisplayRole else None
        if column == TEXT:
            return _text_data(row, role)
        return _tick_data(row, column, role, bool(self.flags(index) & _CHECKABLE))

    def setData(self, index: Index, value: Any, role: int = Data.EditRole) -> bool:
        tokens, row = list(self._tokens), self._rows[index.row()].place
        if self.is_stale or row is None:
            return False
        if index.column() == TEXT:
            token = tokens[row]
            tokens[row] = token.replace(text=value) if token.roles else named(value, tokens)
        elif index.column() == PLAIN:
            tokens[row] = tokens[row].replace(plain=Qt.CheckState(value) == Qt.CheckState.Checked)
        else:
            # A role belongs to one token, so ticking it here takes it from any other.
            its_role = ROLES[index.column() - FIRST_ROLE]
            ticked = Qt.CheckState(value) == Qt.CheckState.Checked
            tokens = [assigned(t, its_role, ticked and i == row) for i, t in enumerate(tokens)]
        self._tokens = tokens
        self._studio.update({"special_tokens": tokens})
        self.refresh()  # The recipe may have refused them.
        return True


def _text_data(row: _Row, role: int) -> object:
    match role:
        case Data.DisplayRole:
            return printable(row.token.text) + (f"  ({row.origin})" if row.origin else "")
        case Data.EditRole:
            return row.token.text
        case Data.FontRole:
            return mono_font()
        case Data.DecorationRole if row.fault:
            return icon("danger", "danger")
        case Data.ToolTipRole:
            return tooltip(row.fault or ("" if row.origin else "Double-click to change the text."))
    return None


def _tick_data(row: _Row, column: int, role: int, is_open: bool) -> object:
    its_role = None if column == PLAIN else ROLES[column - FIRST_ROLE]
    has_it = its_role in row.token.roles if its_role else row.token.plain
    match role:
        case Data.CheckStateRole if has_it or is_open:
            return Qt.CheckState.Checked if has_it else Qt.CheckState.Unchecked
        case Data.AccessibleTextRole:
            return f"{row.token.text} as {its_role or 'plain'}"
        case Data.ToolTipRole:
            return ROLE_HELP[its_role] if its_role else _PLAIN_HELP
    return None
