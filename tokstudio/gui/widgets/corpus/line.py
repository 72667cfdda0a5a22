"""One line that names the text to measure on, with a way to choose other text."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokstudio.corpus.sources import source_name
from tokstudio.gui.session import Session
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import CorpusPicker
from tokstudio.gui.widgets.layout import row, scrolled
from tokstudio.gui.widgets.text import ElidedLabel
from tokstudio.recipe.corpus import Corpus


def corpus_name(corpus: Corpus) -> str:
    return ", ".join(map(source_name, corpus.sources)) or "No text yet"


class CorpusLine(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.corpus = Corpus()
        #: Whether the user chose the text, so that no suggestion replaces it.
        self.chosen = False
        self._session = session
        self._name = ElidedLabel(corpus_name(self.corpus), "strong")
        self.setLayout(row((self._name, 1), Button("Choose text…", self._ask, kind="quiet")))

    def suggest(self, corpus: Corpus) -> None:
        if not self.chosen:
            self._set(corpus)

    def choose(self, corpus: Corpus) -> None:
        self.chosen = True
        self._set(corpus)

    def _set(self, corpus: Corpus) -> None:
        if corpus != self.corpus:
            self.corpus = corpus
            self._name.setText(corpus_name(corpus))
            self.changed.emit()

    def _ask(self) -> None:
        picker = CorpusPicker(self._session)
        picker.set_corpus(self.corpus)
        message = "For a fair figure, add files that were not trained on."
        dialog = dialogs.Dialog(
            self,
            "Text to measure on",
            message,
            (scrolled(picker), 1),
            accept="Use",
            reject="Cancel",
        )
        dialog.resize(760, 600)
        dialog.accepted.connect(lambda: self.choose(picker.corpus))
        dialog.show_once()
