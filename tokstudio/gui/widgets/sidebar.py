"""A workspace's list of screens."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from tokstudio.gui.widgets.boxes import SIDEBAR, STRETCH, column, panel, row, scrolled
from tokstudio.gui.widgets.icons import IconView
from tokstudio.gui.widgets.text import ElidedLabel
from tokstudio.gui.widgets.tiles import LayoutButton


class Sidebar(QFrame):
    """`entries` gives each key's title, caption, and icon by name or as a widget."""

    chosen = Signal(str)

    def __init__(self, entries: Mapping[str, tuple[str, str, str | QWidget]]) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(SIDEBAR)
        self.captions: dict[str, ElidedLabel] = {}
        self.buttons = {key: self._button(key, *entry) for key, entry in entries.items()}
        buttons = column(*self.buttons.values(), STRETCH, spacing=2, margins=(10, 14, 10, 10))
        self.setLayout(column(scrolled(panel(buttons))))

    def set_current(self, key: str) -> None:
        for its_key, button in self.buttons.items():
            button.setChecked(its_key == key)

    def _button(self, key: str, title: str, caption: str, icon: str | QWidget) -> LayoutButton:
        self.captions[key] = ElidedLabel(caption, "caption")
        words = column(ElidedLabel(title, "strong"), self.captions[key], spacing=0)
        button = LayoutButton("step")
        sign = IconView(icon, size=20) if isinstance(icon, str) else icon
        button.setLayout(row(sign, (words, 1), spacing=11, margins=(11, 7, 8, 7)))
        button.setAccessibleName(title)
        button.clicked.connect(partial(self._clicked, key))
        return button

    def _clicked(self, key: str, *_: object) -> None:
        self.chosen.emit(key)
