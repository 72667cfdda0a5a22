"""The views of one tokenizer that the Preview page and the Lab share."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QTabWidget, QVBoxLayout

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import column, panel, scrolled
from tokstudio.gui.widgets.tokenizer.coding import DecodePanel, EncodePanel
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry
from tokstudio.gui.widgets.tokenizer.health import HealthPanel
from tokstudio.gui.widgets.tokenizer.vocabulary import VocabularyPanel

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
