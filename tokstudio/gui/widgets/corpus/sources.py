"""The list of a corpus's sources."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from tokstudio.corpus.errors import FieldError
from tokstudio.corpus.sources import source_name
from tokstudio.corpus.survey.facts import SourceFacts
from tokstudio.display import byte_size, counted, printable
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.icons import icon
from tokstudio.gui.widgets.tables import RIGHT, fit_rows, style_table
from tokstudio.gui.widgets.text import tooltip
from tokstudio.recipe.corpus import Source

_HEADINGS = ("Source", "Holds", "Size", "Share")
_ICONS = {"path": "file", "hub": "cloud", "text": "paste", "sample": "sparkle"}
_MOST_ROWS_SHOWN = 6


class SourceTable(QTableWidget):
    remove_requested = Signal()

    def __init__(self) -> None:
        super().__init__(0, len(_HEADINGS))
        self._shown: tuple[Sequence[Source], Sequence[SourceFacts | None]] = ((), ())
        self.setHorizontalHeaderLabels(_HEADINGS)
        style_table(self, "Sources")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        for index in (0, 1):
            header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        for index in (2, 3):
            header.resizeSection(index, self.fontMetrics().horizontalAdvance("999 bytes") + 24)
            if item := self.horizontalHeaderItem(index):
                item.setTextAlignment(RIGHT)
        theme.changed.connect(self._draw)

    def show_sources(self, sources: Sequence[Source], facts: Sequence[SourceFacts | None]) -> None:
        """A source's facts are None until it has been looked at."""
        self._shown = (sources, facts)
        with QSignalBlocker(self):
            self.setRowCount(len(sources))
        self._draw()
        fit_rows(self, _MOST_ROWS_SHOWN)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_requested.emit()
        else:
            super().keyPressEvent(event)

    def _draw(self) -> None:
        pairs = list(zip(*self._shown, strict=True))
        amounts = [source.weight * facts.text_bytes if facts else 0 for source, facts in pairs]
        total = sum(amounts)
        for index, (source, facts) in enumerate(pairs):
            texts = (
                printable(source_name(source)),
                _holds(facts),
                byte_size(facts.size) if facts and facts.files else "",
                _percent(amounts[index] / total) if amounts[index] else "",
            )
            name, holds, *figures = items = list(map(QTableWidgetItem, texts))
            name.setIcon(icon(_icon(source, facts), "muted"))
            name.setToolTip(tooltip(source.location if source.kind == "path" else ""))
            holds.setForeground(theme.color("danger" if facts and facts.error else "muted"))
            for item in figures:
                item.setTextAlignment(RIGHT)
            for place, item in enumerate(items):
                self.setItem(index, place, item)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _icon(source: Source, facts: SourceFacts | None) -> str:
    if facts and facts.error:
        return "warning"
    is_folder = source.kind == "path" and facts and facts.files > 1
    return "folder" if is_folder else _ICONS[source.kind]


def _holds(facts: SourceFacts | None) -> str:
    if facts is None:
        return "Looking…"
    if facts.error:
        needs_field = isinstance(facts.error, FieldError) and facts.candidates
        return "Choose its text field" if needs_field else "Cannot be used"
    parts = [counted(facts.files, "file")] * (facts.files > 1) + [", ".join(facts.formats)]
    text = " · ".join(parts + [f"{facts.left_out_count:,} left out"] * bool(facts.left_out))
    return text[:1].upper() + text[1:]
