"""Code or details to copy."""

from __future__ import annotations

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.boxes import TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label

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
