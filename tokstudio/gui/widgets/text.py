"""Labels and tooltips. Qt takes "<s>" for HTML, so text is always set as plain text."""

from __future__ import annotations

import html
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QSizePolicy, QWidget

from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.boxes import restyle

Role = Literal["title", "heading", "figure", "strong", "body", "muted", "caption", "mono", "badge"]
Tone = Literal["info", "success", "warning", "danger"]


class Label(QLabel):
    """Plain text in one of the type scale's roles."""

    def __init__(
        self, text: str = "", role: Role = "body", *, wrap: bool = False, selectable: bool = False
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)
        if role == "mono":
            self.setFont(mono_font())
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(1)  # One long word must not widen the window.
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class ElidedLabel(Label):
    """One line that ends in … when it has no room, such as a path."""

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, int(self.alignment()), text)


class Badge(Label):
    """A word or two in a coloured pill; grey without a tone."""

    def __init__(self, text: str = "", tone: Tone | None = None) -> None:
        super().__init__(text, "badge")
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def set_badge(self, text: str, tone: Tone | None = None) -> None:
        self.setText(text)
        restyle(self, tone=tone)


def fit_lines(box: QPlainTextEdit, lines: int) -> None:
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 22)
    box.setTabStopDistance(box.fontMetrics().horizontalAdvance(" " * 8))


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps and shows it letter for letter."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def literal(text: str) -> str:
    """Text for a button, menu or tab, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


def describe(widget: QWidget, name: str, help_text: str = "") -> None:
    """Name a control for screen readers, and explain it on hover."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(help_text)
    widget.setToolTip(tooltip(help_text))
