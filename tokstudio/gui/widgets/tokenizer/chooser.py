"""Choosing a tokenizer: a run, a folder, a file or a Hub name."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.editors import ComboBox
from tokstudio.gui.widgets.layout import TIGHT, column, row
from tokstudio.gui.widgets.tokenizer.library import Library, result_pick
from tokstudio.gui.widgets.tokenizer.task import Pick
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.bundle import Bundle


class OpenButton(Button):
    """Adds a tokenizer to the library. Its owner places `status`, which tells how that goes."""

    opened = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__("Open…", self.ask, icon="folder")
        self.status = Banner()
        self._library = Library.of(session)
        self._location = ""
        self._task = session.task(Lane.FILES, self)
        self._task.finished.connect(self._add)
        self._task.failed.connect(self.status.show_error)
        self._task.cancelled.connect(self.status.clear)
        self._choices = QMenu(self)
        self._choices.addAction("A folder…", self._ask_folder)
        self._choices.addAction("A tokenizer.json…", self._ask_file)
        self._choices.addAction("A name on the Hub…", self._ask_name)

    def ask(self) -> None:
        self._choices.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def open(self, location: str | Path | None) -> None:
        if location:
            self._location = str(location)
            self.status.show_message(f"Opening {location}", "info", ("Cancel", self._task.cancel))
            self._task.start(lazy.workflows.open.open_tokenizer, location)

    def _ask_folder(self) -> None:
        self.open(dialogs.choose_folder(self, "Open a tokenizer's folder"))

    def _ask_file(self) -> None:
        self.open(dialogs.open_file(self, "Open a tokenizer", "Tokenizers (*.json)"))

    def _ask_name(self) -> None:
        name = QLineEdit(placeholderText="owner/name")
        name.setAccessibleName("Name on the Hub")
        message = "Only its tokenizer files are fetched, and kept for use offline. No code is run."
        dialogs.ask_line(self, "Open from the Hub", message, name, accept="Open", then=self.open)

    def _add(self, bundle: Bundle) -> None:
        self.status.clear()
        self.opened.emit(self._library.add(self._location, bundle))


class TokenizerChooser(QWidget):
    """Until the user chooses, it follows the first on offer: Build's result, if there is one."""

    #: `pick` is another tokenizer, or None. Hand `pick.source` to a job.
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pick: Pick | None = None
        self.combo = ComboBox()
        self.combo.setAccessibleName("Tokenizer")
        self.combo.setPlaceholderText("Train or open a tokenizer")
        self.open_button = OpenButton(session)
        self._session = session
        self._library = Library.of(session)
        self._picks: list[Pick] = []
        self._wanted: Pick | None = None
        chooser = row((self.combo, 1), self.open_button)
        self.setLayout(column(chooser, self.open_button.status, spacing=TIGHT))
        self.combo.activated.connect(lambda index: self.select(self._picks[index]))
        self.open_button.opened.connect(self.select)
        self._library.changed.connect(self._fill)
        session.result_changed.connect(self._fill)
        self._fill()

    def select(self, pick: Pick) -> None:
        self._wanted = pick
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._library.refresh()

    def _fill(self) -> None:
        result = self._session.result
        self._picks = [*([result_pick(result)] if result else []), *self._library.picks()]
        index = self._picks.index(self._wanted) if self._wanted in self._picks else 0
        self.combo.clear()
        self.combo.addItems([pick.name for pick in self._picks])
        self.combo.setCurrentIndex(index)
        before, self.pick = self.pick, self._picks[index] if self._picks else None
        if self.pick != before:
            self.changed.emit()
