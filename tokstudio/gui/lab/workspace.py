"""The Lab workspace: its pages, which may be visited in any order."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from tokstudio.gui.lab.compare import ComparePage
from tokstudio.gui.lab.inspect import InspectPage
from tokstudio.gui.lab.runs import RunsPage
from tokstudio.gui.lab.size import SizePage
from tokstudio.gui.lab.sweep import SweepPage
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.tokenizer.entries import TokenizerList
from tokstudio.gui.workspace import Place, Sidebar, Workspace

_PLACES = (
    Place(
        "runs",
        "Runs",
        "Every training is kept here with its recipe, its figures and its tokenizer.",
        RunsPage,
        "Every training, saved",
        "table",
    ),
    Place(
        "inspect",
        "Inspect",
        "See what a tokenizer does to a text, and why. It may be yours or anyone's.",
        InspectPage,
        "Why text splits so",
        "search",
    ),
    Place(
        "compare",
        "Compare",
        "Tick tokenizers, then see them on one text or measure them on a corpus.",
        ComparePage,
        "On a text or a corpus",
        "compare",
    ),
    Place(
        "size",
        "Choose a size",
        "A BPE vocabulary holds every smaller one. Drag the marker to try a size.",
        SizePage,
        "From one BPE run",
        "chart",
    ),
    Place(
        "sweep",
        "Sweep",
        "Train variants of the recipe in Build. Those that split text alike share one count.",
        SweepPage,
        "Train several variants",
        "play",
    ),
)


class LabWorkspace(Workspace):
    def __init__(self, studio: Studio) -> None:
        super().__init__(Sidebar(_PLACES), studio, scrolls=False)
        self._tokenizers = TokenizerList.of(studio)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._look_again)
        self.show_page("runs")

    def _look_again(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive and self.isVisible():
            self._tokenizers.refresh()
