"""Rows, columns and scrolling, with the product's spacing."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

#: Pixels: within a control's group, between controls, between tiles, and around a page.
TIGHT, GAP, SECTION, MARGIN = 4, 8, 16, 24
SIDEBAR = 208
_SCROLL_BAR = 12
#: An item that takes up the spare room.
STRETCH = None

#: A pair gives an item its stretch factor.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margins = int | tuple[int, int, int, int]


def column(*items: Item, spacing: int = GAP, margins: Margins = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def row(*items: Item, spacing: int = GAP, margins: Margins = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def grid(widgets: Iterable[QWidget], columns: int, spacing: int = GAP) -> QGridLayout:
    """Row by row, in columns of one width."""
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, *divmod(index, columns))
    for index in range(columns):
        layout.setColumnStretch(index, 1)
    return layout


def _fill(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    add(layout, *items)


def add(layout: QBoxLayout, *items: Item) -> None:
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
            # Qt would show a late arrival only on the next turn of the event loop.
            explicit = part.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)
            if (parent := part.parentWidget()) and parent.isVisible() and not explicit:
                part.show()


def clear(layout: QLayout) -> None:
    """Remove and delete everything in a layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def panel(layout: QLayout, role: str = "") -> QFrame:
    """A layout as a widget. The roles "tile", "well", "drop", "bar" and "sidebar" have a look."""
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def divider() -> QFrame:
    return panel(row(), "divider")


def scrolled(content: QWidget, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QScrollArea:
    """The content at the full width, with a scroll bar when it is too tall.

    A right margin that is wide enough holds the bar, so that its coming and going moves nothing.
    """
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    left, top, right, bottom = margins
    if right >= _SCROLL_BAR:
        right -= _SCROLL_BAR
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = area.verticalScrollBar()
        bar.setEnabled(False)  # The style sheet draws nothing for a disabled bar.
        bar.rangeChanged.connect(lambda _, overflow: bar.setEnabled(overflow > 0))
    content.setObjectName("scrolled")
    content.setContentsMargins(left, top, right, bottom)
    area.setWidget(content)
    return area


def restyle(widget: QWidget, **properties: object) -> None:
    """Set properties that the style sheet selects by."""
    if all(widget.property(name) == value for name, value in properties.items()):
        return
    for name, value in properties.items():
        widget.setProperty(name, value)
    if not widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        return
    widget.style().unpolish(widget)
    widget.style().polish(widget)
    widget.update()
