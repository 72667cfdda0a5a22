"""The views of one tokenizer that the Preview page and the Lab share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from tokstudio.analysis.finding import Finding, Status
from tokstudio.display import counted, printable
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Jobs, Lane, Task
from tokstudio.gui.widgets.boxes import STRETCH, add, clear, column, divider, panel, row, scrolled
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.text import Badge, Label, Tone
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.coding import DecodePanel, EncodePanel
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry
from tokstudio.gui.widgets.tokenizer.vocabulary import VocabularyPanel
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.open import SavedRun

Makers = Mapping[str, Callable[[Studio], EntryPanel]]

_SHARED: Makers = {"Encode": EncodePanel, "Decode": DecodePanel, "Vocabulary": VocabularyPanel}


def add_tab(tabs: QTabWidget, title: str) -> QVBoxLayout:
    """Each tab scrolls by itself, so that a tall one does not stretch the others."""
    content = column(margins=(0, 12, 2, 0))
    tabs.addTab(scrolled(panel(content)), title)
    return content


class TokenizerTabs(QTabWidget):
    """A panel is made when its tab is first shown."""

    def __init__(self, studio: Studio, first: Makers | None = None) -> None:
        super().__init__()
        self.entry: TokenizerEntry | None = None
        self.panels: dict[str, EntryPanel] = {}
        self.health = HealthPanel(studio.jobs)
        self._studio = studio
        self._makers = {**(first or {}), **_SHARED}
        self._places = {title: add_tab(self, title) for title in self._makers}
        add_tab(self, "Health").addWidget(self.health)
        self.tabBar().setAccessibleName("Views of the tokenizer")
        self.health.summarized.connect(self._title_health)
        self.currentChanged.connect(self._fill_tab)

    def set_entry(self, entry: TokenizerEntry) -> None:
        if entry != self.entry:
            self.entry = entry
            self._fill_tab()
            self.health.set_entry(entry)  # At once: its tab's title is the warning that people see.

    def _fill_tab(self) -> None:
        title = self.tabText(self.currentIndex())
        if self.entry and title in self._makers:
            if title not in self.panels:
                self.panels[title] = self._makers[title](self._studio)
                self._places[title].addWidget(self.panels[title])
            self.panels[title].set_entry(self.entry)

    def _title_health(self, summary: str) -> None:
        self.setTabText(self.count() - 1, f"Health: {summary}" if summary else "Health")


#: Worst first.
_LOOKS: dict[Status, tuple[str, Tone]] = {
    "fail": ("Fails", "danger"),
    "warn": ("Warning", "warning"),
    "pass": ("Passes", "success"),
}


class HealthPanel(EntryPanel):
    #: A few words for the tab's title; empty until there is a report.
    summarized = Signal(str)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.findings: list[Finding] = []
        self._tile = Tile()
        self.view = StateView(scrolled(panel(column(self._tile, STRETCH))))
        self.task = Task(jobs, Lane.FILES, self, self._show, self._fail)
        self.setLayout(column(self.view))

    def load(self, entry: TokenizerEntry) -> None:
        self.findings = []
        self.summarized.emit("")
        self.view.show_busy("Checking the tokenizer")
        if isinstance(entry.source, SavedRun):
            self.task.start(lazy.workflows.queries.runs.check_run, entry.source)
        else:
            self.task.start(lazy.workflows.check.check, entry.source)

    def _show(self, findings: list[Finding]) -> None:
        self.findings = sorted(findings, key=lambda each: list(_LOOKS).index(each.status))
        clear(self._tile.body)
        for index, finding in enumerate(self.findings):
            add(self._tile.body, *[divider() for _ in range(index > 0)], _finding_row(finding))
        self.view.show_content()
        found = Counter(finding.status for finding in findings)
        named: dict[Status, str] = {"fail": "failure", "warn": "warning"}
        parts = [counted(found[status], noun) for status, noun in named.items() if found[status]]
        complete = all(finding.measured for finding in findings)
        self.summarized.emit(", ".join(parts) or ("all pass" if complete else "no corpus tried"))

    def _fail(self, error: TokstudioError) -> None:
        retry = [("Try again", partial(self.load, self.entry))] if self.entry else []
        self.view.show_failed("The check did not finish", error, *retry)


def _finding_row(finding: Finding) -> QWidget:
    words = column(Label(finding.title, "strong"), spacing=3)
    add(words, Label(printable(finding.detail), "muted", wrap=True, selectable=True))
    if finding.status != "pass":
        add(words, Label(printable(finding.example), "mono", wrap=True, selectable=True))
        add(words, Label(printable(finding.remedy), wrap=True, selectable=True))
    line = row((words, 1), spacing=12)
    badge = Badge(*_LOOKS[finding.status]) if finding.measured else Badge("Not measured")
    line.addWidget(badge, 0, Qt.AlignmentFlag.AlignTop)
    return panel(line)
