"""A running job: its stage, how far it is, how fast it goes, and Cancel."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from tokstudio.display import byte_size, duration
from tokstudio.gui.tasks import Lane, Task
from tokstudio.gui.widgets.boxes import SECTION, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import ElidedLabel, Label
from tokstudio.progress import Update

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
