"""The ways to add text to a corpus: buttons, their dialogs, and dropping."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.boxes import GAP, MARGIN, SECTION, STRETCH, column, restyle, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label
from tokstudio.recipe.corpus import SAMPLE_NAME, Source

_FORMATS = (
    "Plain text, Word and ODT files, PDFs, e-books, web pages, subtitles, CoNLL-U, source code,"
    " JSON, CSV, Excel, Parquet, Arrow or FASTA, packed or not. Your text stays on this computer."
)


class SourceChooser(QObject):
    """Asks the user for sources, and takes what is dropped on the widgets that it watches."""

    #: A list of sources, which is never empty, and the size of a sample to take, or 0.
    chosen = Signal(list, object)
    #: Whether something that could be added is being dragged over a watched widget.
    hovering = Signal(bool)

    def __init__(self, parent: QWidget, studio: Studio) -> None:
        super().__init__(parent)
        self._parent, self._studio = parent, studio

    def buttons(self) -> list[Button]:
        return [
            Button("Add files", self._files, icon="file"),
            Button("Add folder", self._folder, icon="folder"),
            Button("Paste text", self._paste, icon="paste"),
            Button("Hub dataset", lambda: self._remote(hub=True), icon="cloud"),
            Button("Address", lambda: self._remote(hub=False), icon="link"),
        ]

    def sample(self) -> None:
        self._offer([Source(kind="sample", location=SAMPLE_NAME)])

    def watch(self, widget: QWidget) -> None:
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hovering.emit(False)
        if not isinstance(event, QDropEvent) or not (sources := _dropped(event.mimeData())):
            return False
        # Accepting a move would make the program that it came from delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        is_drop = event.type() == QEvent.Type.Drop
        self.hovering.emit(not is_drop)
        if is_drop:
            self._offer(sources)
        return True

    def _offer(self, sources: list[Source]) -> None:
        if sources:
            self.chosen.emit(sources, 0)

    def _files(self) -> None:
        self._offer(_paths(dialogs.open_files(self._parent, "Add files")))

    def _folder(self) -> None:
        if folder := dialogs.choose_folder(self._parent, "Add a folder"):
            self._offer(_paths([folder]))

    def _paste(self) -> None:
        # It brings the tokenizers library, which the first page does not wait for.
        from tokstudio.gui.widgets.tokens.text_input import TextInput

        text = TextInput("Text", lines=12)
        message = "The text is kept in the recipe, so use a file for anything long."
        dialog = dialogs.Dialog(
            self._parent, "Paste text", message, text, accept="Add", reject="Cancel"
        )
        dialog.accept_button.setEnabled(False)
        text.box.edited.connect(
            lambda: dialog.accept_button.setEnabled(bool(text.box.text().strip()))
        )
        dialog.accepted.connect(lambda: self._offer([_pasted(text.box.text())]))
        dialog.show_once()
        text.box.setFocus()

    def _remote(self, *, hub: bool) -> None:
        from tokstudio.gui.widgets.corpus.remote import RemoteDialog

        dialog = RemoteDialog(self._parent, self._studio, hub=hub)
        dialog.chosen.connect(self.chosen)
        dialog.show_once()


def _paths(paths: Iterable[Path]) -> list[Source]:
    return [Source(location=str(path)) for path in paths]


def _pasted(text: str) -> Source:
    return Source(kind="text", location=text.encode(errors="replace").decode())


def _dropped(data: QMimeData) -> list[Source]:
    if data.hasUrls():
        return _paths(Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile())
    return [_pasted(data.text())] if data.text().strip() else []


class DropZone(QFrame):
    """What an empty corpus looks like."""

    def __init__(self, chooser: SourceChooser, *, roomy: bool) -> None:
        super().__init__()
        self.setProperty("role", "drop")
        title, formats = (
            Label("Drop files or folders here", "heading"),
            Label(_FORMATS, "muted", wrap=True),
        )
        for label in (title, formats):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sample = Button("Try a sample", chooser.sample, kind="quiet", icon="sparkle")
        icon = IconView("upload", "accent_text", 40 if roomy else 28)
        words = column(row(STRETCH, icon, STRETCH), title, formats, spacing=GAP)
        padding = 5 * MARGIN if roomy else SECTION
        self.setLayout(
            column(
                STRETCH,
                words,
                row(STRETCH, *chooser.buttons(), STRETCH),
                row(STRETCH, Label("No text at hand?", "muted"), sample, STRETCH, spacing=2),
                STRETCH,
                spacing=SECTION,
                margins=(SECTION, padding, SECTION, padding),
            )
        )
        chooser.hovering.connect(self._highlight)

    def _highlight(self, active: bool) -> None:
        restyle(self, active=active)
