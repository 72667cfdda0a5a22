"""The list of steps beside the wizard: each one's choice and state, and a way to jump to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets import icons
from tokstudio.gui.widgets.text import describe
from tokstudio.gui.wizard.steps import PLACES, WizardPlace
from tokstudio.gui.workspace import Sidebar
from tokstudio.recipe.problems import Problem

Status = Literal["open", "done", "inherited", "out of date", "problem"]

# A status's icon, that icon's colour, and the colour of the disc behind it.
_MARKS = {
    "done": ("check", "success", "success_soft"),
    "inherited": ("lock", "muted", "hover"),
    "out of date": ("refresh", "warning", "warning_soft"),
    "problem": ("warning", "danger", "danger_soft"),
}


class Rail(Sidebar):
    def __init__(self, studio: Studio) -> None:
        marks = {place.key: _Mark(number) for number, place in enumerate(PLACES, 1)}
        super().__init__(PLACES, marks)
        self.marks = marks
        self._studio = studio
        self._current = ""
        self._visited: set[str] = set()

    def set_current(self, key: str) -> None:
        super().set_current(key)
        if key != self._current:
            self._visited.add(self._current)
        self._current = key

    def refresh(self, problems: Sequence[Problem]) -> None:
        """Bring every step's mark and summary up to date."""
        for place in PLACES:
            blocked = any(problem.blocks and place.owns(problem) for problem in problems)
            status = self._status(place, blocked)
            summary = "Inherited" if status == "inherited" else place.summary(self._studio)
            self.marks[place.key].set_status(status, place.key == self._current)
            self.captions[place.key].setText(summary)
            told = summary if status in ("open", "done") else f"{summary} ({status})"
            describe(self.buttons[place.key], place.title, told)

    def _status(self, place: WizardPlace, blocked: bool) -> Status:
        studio = self._studio
        if place.key == "corpus":
            if not studio.recipe.corpus.sources:  # No fault until the user has gone past it.
                return "open" if self._current == place.key else "problem"
            return "problem" if blocked or studio.sample_error else "done"
        if blocked:
            return "problem"
        if place.inherited and studio.recipe.base:
            return "inherited"
        if place.key == "train" and studio.result:
            return "out of date" if studio.out_of_date else "done"
        if place.key in ("train", "preview", "export"):
            return "open"
        return "done" if studio.result or place.key in self._visited else "open"


class _Mark(QWidget):
    """A disc with the step's number, or with a sign for its status."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.setFixedSize(24, 24)
        self._number = number
        self._is_current = False
        self.status: Status = "open"

    def set_status(self, status: Status, is_current: bool) -> None:
        self.status, self._is_current = status, is_current
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        icon, ink, disc = _MARKS.get(self.status, ("", "muted", "hover"))
        if self._is_current and self.status in ("open", "done"):
            icon, ink, disc = "", "on_accent", "accent"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(disc))
            painter.drawEllipse(self.rect())
            if icon:
                icons.renderer(icon, ink).render(painter, self.rect().adjusted(5, 5, -5, -5))
                return
            font = painter.font()
            font.setBold(True)
            font.setPixelSize(12)
            painter.setFont(font)
            painter.setPen(theme.color(ink))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, str(self._number))
