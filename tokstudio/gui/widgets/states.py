"""What a screen shows while it has nothing to show: empty, failed, or a job's progress."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from tokstudio.display import byte_size, duration
from tokstudio.errors import TokstudioError
from tokstudio.gui.tasks import Lane, Task
from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.banner import Action
from tokstudio.gui.widgets.boxes import MARGIN, SECTION, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import ElidedLabel, Label
from tokstudio.progress import Update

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


_STEPS = 1000
# A rate measured over fewer seconds than this is mostly noise.
_SETTLED = 0.25
_LONG_SILENCE = 2.5


class Pace:
    """The speed of a job's present stage, from its reports."""

    def __init__(self) -> None:
        self._first = self._last = (0.0, Update(""))

    def note(self, update: Update, now: float) -> None:
        previous = self._last[1]
        self._last = (now, update)
        if update.stage != previous.stage or update.done < previous.done:
            self._first = self._last

    def facts(self) -> list[str]:
        """How much is done, the throughput and the time left, as far as they are known."""
        (began, first), (now, last) = self._first, self._last
        if not last.done:
            return []
        share = _amount(last.done, "bytes" if last.unit == "bytes" else "")
        whole = _amount(last.total or last.done, last.unit)
        facts = [f"{share} of {whole}" if last.total else whole]
        if now - began >= _SETTLED and last.done > first.done:
            rate = (last.done - first.done) / (now - began)
            if last.unit:
                facts.append(f"{_amount(rate, last.unit)}/s")
            if last.total > last.done:
                facts.append(f"about {duration((last.total - last.done) / rate)} left")
        return facts


def _amount(number: float, unit: str) -> str:
    return byte_size(number) if unit == "bytes" else f"{number:,.0f} {unit}".rstrip()


class ProgressPanel(QFrame):
    """Follows a task, and is visible only while that runs. `actions` sit beside Cancel."""

    def __init__(self, task: Task[Any], actions: Sequence[QWidget] = ()) -> None:
        super().__init__()
        self.setProperty("role", "tile")
        self.stage = ElidedLabel(role="heading")
        self.facts = ElidedLabel(role="muted")
        self.elapsed = Label(role="muted")
        self.cancel = Button("Cancel", task.cancel)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._pace = Pace()
        self._began = self._heard = 0.0
        self._compiles = task.lane is Lane.ENGINE
        self._clock = QTimer(self, interval=100)
        self._clock.timeout.connect(self._tick)
        top = row((self.stage, 1), *actions, self.cancel)
        figures = row((self.facts, 1), self.elapsed)
        self.setLayout(column(top, self._bar, figures, spacing=10, margins=SECTION))
        self.hide()
        task.running_changed.connect(self._set_running)
        task.updated.connect(self._show_update)

    def _set_running(self, running: bool) -> None:
        self.setVisible(running)
        if not running:
            self._clock.stop()
            return
        self._began = time.monotonic()
        self._show_update(Update("Getting ready"))
        self._clock.start()
        self._tick()

    def _show_update(self, update: Update) -> None:
        self._heard = time.monotonic()
        self._pace.note(update, self._heard)
        self.stage.setText(update.stage)
        self.facts.setText("  ·  ".join(self._pace.facts()))
        self._bar.setMaximum(_STEPS if update.total else 0)
        if update.total:
            self._bar.setValue(round(_STEPS * min(update.done / update.total, 1)))

    def _tick(self) -> None:
        self.elapsed.setText(f"{duration(time.monotonic() - self._began)} elapsed")
        if self._compiles and time.monotonic() - self._heard > _LONG_SILENCE:
            self.facts.setText(
                "Still working. A first run also compiles the engine, which takes a while."
            )
