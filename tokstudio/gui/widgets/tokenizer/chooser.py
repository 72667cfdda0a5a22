"""Choosing a tokenizer: a run, a folder, a file or a Hub name."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.options_form import ComboBox
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerList, result_entry
from tokstudio.gui.widgets.tokenizer.questions import ask_about
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.base import VocabularyFile
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.vocabularies.questions import Unanswered

_FILES = "Tokenizers and vocabularies (*.json *.model *.spm *.tiktoken *vocab*.txt *merges.txt)"


class OpenButton(Button):
    """Adds a tokenizer to the list. Its owner places `status`, which tells how that goes."""

    opened = Signal(object)

    def __init__(self, studio: Studio) -> None:
        super().__init__("Open…", self.ask, icon="folder")
        self.status = Banner()
        self._tokenizers = TokenizerList.of(studio)
        #: What was last asked for, with its answers if it is a bare vocabulary.
        self.source = VocabularyFile("")
        self._task = studio.task(Lane.FILES, self, self._add, self._fail)
        self._task.cancelled.connect(self.status.clear)
        self._choices = QMenu(self)
        self._choices.addAction("A folder…", self._ask_folder)
        self._choices.addAction("A tokenizer.json or a vocabulary…", self._ask_file)
        self._choices.addAction("A name on the Hub…", self._ask_name)

    def ask(self) -> None:
        self._choices.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def open(self, source: str | Path | VocabularyFile | None) -> None:
        if source:
            self.source = source if isinstance(source, VocabularyFile) else VocabularyFile(source)
            message = f"Opening {self.source.location}"
            self.status.show_message(message, "info", ("Cancel", self._task.cancel))
            self._task.start(lazy.workflows.open.open_tokenizer, source)

    def _fail(self, error: TokstudioError) -> None:
        if isinstance(error, Unanswered):
            self.status.clear()
            ask_about(self, self.source.location, error, self.open)
        else:
            self.status.show_error(error)

    def _ask_folder(self) -> None:
        self.open(dialogs.choose_folder(self, "Open a tokenizer's folder"))

    def _ask_file(self) -> None:
        self.open(dialogs.open_file(self, "Open a tokenizer", _FILES))

    def _ask_name(self) -> None:
        name = QLineEdit(placeholderText="owner/name")
        name.setAccessibleName("Name on the Hub")
        message = "Only its tokenizer files are fetched, and kept for use offline. No code is run."
        dialogs.ask_line(self, "Open from the Hub", message, name, accept="Open", then=self.open)

    def _add(self, tokenizer: Tokenizer) -> None:
        self.status.clear()
        self.opened.emit(self._tokenizers.add(self.source.location, tokenizer))


class TokenizerChooser(QWidget):
    """Until the user chooses, it follows the first on offer: Build's result, if there is one."""

    #: `entry` is another tokenizer, or None. Hand `entry.source` to a job.
    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.entry: TokenizerEntry | None = None
        self.combo = ComboBox()
        self.combo.setAccessibleName("Tokenizer")
        self.combo.setPlaceholderText("Train or open a tokenizer")
        self.open_button = OpenButton(studio)
        self._studio = studio
        self._tokenizers = TokenizerList.of(studio)
        self._entries: list[TokenizerEntry] = []
        self._wanted: TokenizerEntry | None = None
        chooser = row((self.combo, 1), self.open_button)
        self.setLayout(column(chooser, self.open_button.status, spacing=TIGHT))
        self.combo.activated.connect(lambda index: self.select(self._entries[index]))
        self.open_button.opened.connect(self.select)
        self._tokenizers.changed.connect(self._fill)
        studio.result_changed.connect(self._fill)
        self._fill()

    def select(self, entry: TokenizerEntry) -> None:
        self._wanted = entry
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._tokenizers.refresh()

    def _fill(self) -> None:
        result = self._studio.result
        self._entries = [*([result_entry(result)] if result else []), *self._tokenizers.entries()]
        index = self._entries.index(self._wanted) if self._wanted in self._entries else 0
        self.combo.clear()
        self.combo.addItems([entry.name for entry in self._entries])
        self.combo.setCurrentIndex(index)
        before, self.entry = self.entry, self._entries[index] if self._entries else None
        if self.entry != before:
            self.changed.emit()
