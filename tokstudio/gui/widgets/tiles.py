"""Tiles: a titled group of controls, a figure, a choice among a few options, and code to copy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QPushButton, QSizePolicy, QWidget

from tokstudio.gui.theme import IconView, mono_font
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, TIGHT, Item, add, column, grid, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label


class Tile(QFrame):
    """A group of items. `actions` sit at the right of the title; `body` takes more items."""

    def __init__(
        self, title: str = "", *items: Item, hint: str = "", actions: Sequence[QWidget] = ()
    ) -> None:
        super().__init__()
        self.setProperty("role", "tile")
        self.body = column(spacing=12, margins=(SECTION, 14, SECTION, SECTION))
        self.setLayout(self.body)
        if title:
            self.title = Label(title, "heading", wrap=True)
            words = column(self.title, spacing=2)
            if hint:
                words.addWidget(Label(hint, "muted", wrap=True))
            add(self.body, row((words, 1), *actions))
        add(self.body, *items)


class Stat(QWidget):
    """A large figure over its name. Put several in a row."""

    def __init__(self, name: str, value: str = "–") -> None:
        super().__init__()
        self.value = Label(value, "figure")
        self.name = Label(name, "caption")
        self.setLayout(column(self.value, self.name, spacing=0))

    def set_value(self, value: str) -> None:
        self.value.setText(value)


class LayoutButton(QPushButton):
    """A checkable button that shows a layout of labels in place of a text."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setCheckable(True)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def minimumSizeHint(self) -> QSize:
        return QWidget.minimumSizeHint(self)


class Alternative(NamedTuple):
    value: str
    title: str
    description: str = ""


class ChoiceTiles(QWidget):
    """One of a few options, each with a sentence on when to pick it."""

    #: The user picked this value. `set_value` does not emit it.
    chosen = Signal(str)

    def __init__(self, choices: Iterable[Alternative], columns: int = 3) -> None:
        super().__init__()
        self.buttons = {choice.value: _ChoiceTile(choice) for choice in choices}
        self.setLayout(grid(self.buttons.values(), columns))
        for value, tile in self.buttons.items():
            tile.clicked.connect(partial(self._clicked, value))

    @property
    def value(self) -> str | None:
        return next((value for value, tile in self.buttons.items() if tile.isChecked()), None)

    def set_value(self, value: str | None) -> None:
        """Mark that tile, or none if no tile has the value."""
        for its_value, tile in self.buttons.items():
            tile.setChecked(its_value == value)

    def _clicked(self, value: str, *_: object) -> None:
        self.set_value(value)
        self.chosen.emit(value)


class _ChoiceTile(LayoutButton):
    def __init__(self, choice: Alternative) -> None:
        super().__init__("choice")
        self.setAccessibleName(choice.title)
        self.setAccessibleDescription(choice.description)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        tick = IconView("success", "accent_text", 16)
        title = row((Label(choice.title, "strong", wrap=True), 1), tick, spacing=2)
        layout = column(title, spacing=2, margins=(12, 9, 10, 10))
        if choice.description:
            add(layout, Label(choice.description, "caption", wrap=True), STRETCH)
        self.setLayout(layout)
        tick.hide()
        self.toggled.connect(tick.setVisible)


_MOST_LINES = 14


class Snippet(QWidget):
    """Read-only text under a title, as tall as its lines, with a Copy button."""

    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self._text = ""
        self._view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._view.setFont(mono_font())
        self._view.setAccessibleName(title)
        self._view.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.copy = Button("Copy", self._copy, kind="quiet", icon="copy")
        heading = row((Label(title, "strong"), 1), self.copy)
        self.setLayout(column(heading, self._view, spacing=TIGHT))
        self.set_text(text)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str) -> None:
        self._text = text
        self._view.setPlainText(text.rstrip("\n"))
        lines = min(self._view.blockCount(), _MOST_LINES)
        self._view.setFixedHeight(lines * (self._view.fontMetrics().lineSpacing() + 1) + 34)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._text)
        self.copy.set_text("Copied")
        QTimer.singleShot(1500, self, lambda: self.copy.set_text("Copy"))
