"""The base of every wizard page, panel and workspace."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import SECTION, column


class Page(QWidget):
    """Made when it is first visited. Put widgets in `body`, and show the studio in `refresh`."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio = studio
        self.body = column(spacing=SECTION)
        self.setLayout(self.body)
        studio.changed.connect(self._refresh_if_visible)

    def refresh(self) -> None:
        """Called when the page appears, and on every change of the studio while it is visible."""

    def receive(self, subject: object) -> None:
        """A workspace is handed what `Studio.workspace_requested` was emitted with."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()
