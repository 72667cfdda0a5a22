"""What a screen shows while it has nothing to show: empty, busy or failed."""

from __future__ import annotations

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.widgets.banner import Action
from tokstudio.gui.widgets.boxes import MARGIN, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.icons import IconView
from tokstudio.gui.widgets.text import Label

State = Literal["content", "empty", "busy", "failed"]


class StateView(QWidget):
    """Shows `content`, or in its place a message that says what to do next."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.state: State = "content"
        self.buttons: list[Button] = []
        self.title = Label(role="heading", wrap=True)
        self.message = Label(role="muted", wrap=True, selectable=True)
        self._content = content
        self._icon = IconView("info", size=36)
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._bar.setFixedWidth(160)
        self._bar.setAccessibleName("Working")
        self._actions = row(margins=(0, 8, 0, 0))
        for label in (self.title, self.message):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = column(
            row(STRETCH, self._icon, self._bar, STRETCH), self.title, self.message, self._actions
        )
        centred = row(STRETCH, (words, 4), STRETCH)
        self._notice = panel(column(STRETCH, centred, STRETCH, margins=MARGIN))
        self.setLayout(column(content, self._notice, spacing=0))
        self._notice.hide()

    def show_content(self) -> None:
        self.state = "content"
        self._notice.hide()
        self._content.show()

    def show_empty(self, title: str, message: str, *actions: Action, icon: str = "info") -> None:
        self._icon.set_icon(icon, "accent_text")
        self._show("empty", title, message, actions)

    def show_busy(self, title: str, message: str = "", *actions: Action) -> None:
        self._show("busy", title, message, actions)

    def show_failed(self, title: str, error: TokstudioError, *actions: Action) -> None:
        self._icon.set_icon("danger", "danger")
        self._show("failed", title, str(error), actions)

    def _show(self, state: State, title: str, message: str, actions: tuple[Action, ...]) -> None:
        self.state = state
        self.title.setText(title)
        self.message.setText(message)
        self._icon.setVisible(state != "busy")
        self._bar.setVisible(state == "busy")
        clear(self._actions)
        self.buttons = [Button(*action) for action in actions]
        if self.buttons and state == "empty":
            self.buttons[0].set_kind("primary")
        add(self._actions, STRETCH, *self.buttons, STRETCH)
        self._content.hide()
        self._notice.show()
