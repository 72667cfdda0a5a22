"""The Lab's frame: a list of its screens, each made on the first visit."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QStackedWidget

from tokstudio.gui.lab.compare import ComparePage
from tokstudio.gui.lab.inspect import InspectPage
from tokstudio.gui.lab.runs import RunsPage
from tokstudio.gui.lab.screen import LabPage, Visit
from tokstudio.gui.lab.size import SizePage
from tokstudio.gui.lab.sweep import SweepPage
from tokstudio.gui.page import Page
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import MARGIN, SECTION, add, column, panel, row
from tokstudio.gui.widgets.sidebar import Sidebar
from tokstudio.gui.widgets.text import page_heading
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerList


class _Entry(NamedTuple):
    title: str
    caption: str
    icon: str
    make: Callable[[Studio], LabPage]


_SCREENS = {
    "runs": _Entry("Runs", "Every training, saved", "table", RunsPage),
    "inspect": _Entry("Inspect", "Why text splits so", "search", InspectPage),
    "compare": _Entry("Compare", "On a text or a corpus", "compare", ComparePage),
    "size": _Entry("Choose a size", "From one BPE run", "chart", SizePage),
    "sweep": _Entry("Sweep", "Train several variants", "play", SweepPage),
}


class LabWorkspace(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._screens: dict[str, LabPage] = {}
        self._stack = QStackedWidget()
        self._sidebar = Sidebar({key: entry[:3] for key, entry in _SCREENS.items()})
        self._sidebar.chosen.connect(self.show_screen)
        add(self.body, row(self._sidebar, (self._stack, 1), spacing=0))
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._look_again)
        self.show_screen("runs")

    def show_screen(self, key: str) -> LabPage:
        if key not in self._screens:
            entry = _SCREENS[key]
            screen = self._screens[key] = entry.make(self.studio)
            heading = page_heading(entry.title, screen.purpose)
            content = column(screen, margins=(MARGIN, 0, MARGIN, SECTION))
            self._stack.addWidget(panel(column(heading, (content, 1), spacing=0)))
        self._sidebar.set_current(key)
        self._stack.setCurrentIndex(list(self._screens).index(key))
        return self._screens[key]

    def receive(self, subject: object) -> None:
        """A `Visit`, or a tokenizer to inspect."""
        visit = Visit("inspect", [subject]) if isinstance(subject, TokenizerEntry) else subject
        if isinstance(visit, Visit):
            self.show_screen(visit.screen).take(visit.entries)

    def _look_again(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive and self.isVisible():
            TokenizerList.of(self.studio).refresh()
