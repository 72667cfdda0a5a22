"""Buttons, and a section that folds away."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPushButton, QWidget

from tokstudio.gui.theme import icon, theme
from tokstudio.gui.widgets.boxes import GAP, STRETCH, Item, column, panel, restyle, row
from tokstudio.gui.widgets.text import literal, tooltip

Kind = Literal["normal", "primary", "quiet", "icon", "disclosure", "workspace"]
_ICON_COLORS = {"primary": "on_accent", "quiet": "accent_text"}


class Button(QPushButton):
    """A screen has at most one "primary" button. An "icon" button shows its text as a tooltip."""

    def __init__(
        self,
        text: str,
        on_click: Callable[[], object] | None = None,
        *,
        kind: Kind = "normal",
        icon: str = "",
    ) -> None:
        super().__init__()
        self._kind = kind
        self._icon = icon
        self._on_click = on_click
        self.setProperty("role", kind)
        self.setAutoDefault(False)
        # The focus ring is for the keyboard; a click leaves the focus where the user is typing.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_text(text)
        self._tint()
        theme.changed.connect(self._tint)
        self.clicked.connect(self._run)

    def set_text(self, text: str) -> None:
        self.setAccessibleName(text)
        if self._kind == "icon":
            self.setToolTip(tooltip(text))
        else:
            # Qt has no setting for the gap between an icon and its text.
            self.setText((" " if self._icon else "") + literal(text))

    def set_icon(self, icon: str) -> None:
        self._icon = icon
        self._tint()

    def set_kind(self, kind: Kind) -> None:
        if kind != self._kind:
            self._kind = kind
            restyle(self, role=kind)
            self._tint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()  # Qt does this only inside dialogs.
        else:
            super().keyPressEvent(event)

    def _tint(self) -> None:
        if self._icon:
            self.setIcon(icon(self._icon, _ICON_COLORS.get(self._kind, "muted")))

    def _run(self) -> None:
        if self._on_click:
            self._on_click()


class Disclosure(QWidget):
    """Items under a heading such as "Advanced", hidden until it is clicked."""

    def __init__(self, title: str, *items: Item) -> None:
        super().__init__()
        self.toggle = Button(title, kind="disclosure", icon="right")
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._show)
        self.body = column(*items, spacing=12)
        self._content = panel(self.body)
        self.setLayout(column(row(self.toggle, STRETCH), self._content, spacing=GAP))
        self._content.hide()

    def set_open(self, is_open: bool) -> None:
        self.toggle.setChecked(is_open)

    def _show(self, is_open: bool) -> None:
        self.toggle.set_icon("down" if is_open else "right")
        self._content.setVisible(is_open)
