"""A source's text as it will be read, and the list from which to choose any of its files."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QAbstractListModel, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QTableView, QWidget

from tokstudio.corpus.survey.facts import Contents, SourceFacts
from tokstudio.display import counted, printable
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.theme import icon, theme
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import GAP, TIGHT, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.tables import ROOT, Index, one_line, style_table
from tokstudio.gui.widgets.text import ElidedLabel, Label, describe, tooltip
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.corpus import Corpus, Source

_Role = Qt.ItemDataRole
#: In lines of text: for a list of files, and for a lone file.
_HEIGHT, _LONE_HEIGHT = 14, 10
#: So many files are tried for the first one with text.
_MOST_TRIED = 20


class FileBrowser(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.files = FileList()
        self.text = _Documents()
        self.notice = Banner()
        self.title, self.extent = ElidedLabel(role="caption"), Label(role="caption")
        self._rest = Button("List the rest", self._list_rest, kind="quiet")
        self._shown: tuple[Corpus, Source, str] | None = None
        self._known: dict[str, str] = {}
        #: The file to show once it is listed, and the archive whose list was cut short.
        self._wanted = self._unfinished = ""
        self._asked, self._tries = "", 0
        self._task = studio.task(Lane.FILES, self, self._receive, self._failed)
        self._listing = studio.task(Lane.FILES, self, self._receive_source, self._failed)
        self._left = panel(column((self.files, 1), self._rest, spacing=TIGHT))
        heading = row((self.title, 1), self.extent)
        right = column(heading, self.notice, (self.text, 1), spacing=GAP // 4)
        self.setLayout(row((self._left, 2), (right, 3), spacing=12))
        self.files.chosen.connect(self._chosen)
        self._rest.hide()
        self._show_list(False)

    def show_source(self, corpus: Corpus, source: Source, facts: SourceFacts | None) -> None:
        """Nothing is read until the survey has given `facts`, since it may have to download."""
        source = source.replace(weight=1)
        shown = (corpus.replace(sources=[source]), source, facts.stamp) if facts else None
        left_out = facts.account.left_out if facts else ()
        self._known = {each.name: each.reason for each in left_out if each.name and each.is_file}
        if shown == self._shown:
            self.files.mark(self._known)
            return
        is_same = shown and self._shown and self._shown[1].identity == source.identity
        self._shown, self._wanted = shown, self.files.current if is_same else ""
        self._task.drop()
        self._listing.drop()
        if not is_same:
            self.files.reset()
            self._show_list(bool(facts and facts.account.found.files > 1))
            self._show("", Contents())
            self.extent.setText("Reading…")
        if shown:
            self._listing.start(lazy.corpus.survey.browsing.look_into, *shown[:2], stamp=shown[2])

    def _receive_source(self, found: Contents) -> None:
        self._task.drop()
        self._asked, self._tries = "", _MOST_TRIED
        self._rest.hide()
        self.files.set_files({})
        self._show_list(bool(found.files))
        self._receive(found)

    def _chosen(self, name: str) -> None:
        self._wanted, self._tries = "", 0
        self._open(name)

    def _open(self, name: str, *, patient: bool = False) -> None:
        assert self._shown
        corpus, source, stamp = self._shown
        self._asked = name
        self.extent.setText("Reading…")
        job = lazy.corpus.survey.browsing.look_into
        self._task.start(job, corpus, source, name, stamp=stamp, patient=patient)

    def _list_rest(self) -> None:
        self._wanted = self.files.current
        self._open(self._unfinished, patient=True)

    def _receive(self, found: Contents) -> None:
        name, following = self._asked, ""
        if found.files:
            self.files.add_files(name, found.files)
            self.files.mark(self._known)
            self._unfinished = name
            self._rest.setVisible(not found.is_whole)
            following = self.files.leading_to(self._wanted) or self.files.first_read(name)
            found = Contents()
        elif found.left_out:
            self.files.mark({name: found.left_out})
            if self._tries and name != self._wanted:
                self._tries -= 1
                following = self.files.first_read("")
        if following:
            self.files.select(following)
            self._open(following)
        else:
            self._show(name, found)

    def _failed(self, error: TokstudioError) -> None:
        self._show(self.files.current, Contents(fault=error.cause))

    def _show(self, name: str, found: Contents) -> None:
        self.title.setText(f"{one_line(name) or 'The text'}, as it will be read")
        self.title.setToolTip(tooltip(one_line(name)))
        self.text.show_documents(found.documents)
        count = counted(len(found.documents), "document")
        start = "The start" if len(found.documents) == 1 else f"The first {count}"
        self.extent.setText((count if found.is_whole else start) if found.documents else "")
        if found.left_out:
            self.title.setText(one_line(name))
            self.notice.show_message(f"Left out: {printable(found.left_out)}.", "warning")
        else:
            # A lone file's fault is the source's, which is shown with its remedies.
            self.notice.show_message(printable(found.fault) if name else "", "danger")

    def _show_list(self, is_shown: bool) -> None:
        self._left.setVisible(is_shown)
        lines = _HEIGHT if is_shown else _LONE_HEIGHT
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing())


class _Documents(QPlainTextEdit):
    """Every other document has another background, to show where one ends."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._documents: Sequence[str] = ()
        self.setAccessibleName("The text as it will be read")
        self.setAcceptDrops(False)
        self.setUndoRedoEnabled(False)
        theme.changed.connect(self._draw)

    def show_documents(self, documents: Sequence[str]) -> None:
        if documents != self._documents:
            self._documents = documents
            self._draw()

    def _draw(self) -> None:
        self.clear()
        plain, shaded, cursor = QTextBlockFormat(), QTextBlockFormat(), QTextCursor(self.document())
        shaded.setBackground(theme.color("surface"))
        cursor.beginEditBlock()
        for index, text in enumerate(self._documents):
            if index:
                cursor.insertBlock(shaded if index % 2 else plain)
            cursor.insertText(printable(text.removesuffix("\n").expandtabs(4)))
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


class _Names(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        #: Every file, with the reason if it is left out, and those that the search leaves.
        self.reasons: dict[str, str] = {}
        self.rows: list[str] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        name = self.rows[index.row()]
        reason = self.reasons.get(name)
        match role:
            case _Role.DisplayRole:
                return one_line(name)
            case _Role.ToolTipRole | _Role.AccessibleTextRole:
                text = one_line(f"{name} (left out: {reason})" if reason else name)
                return tooltip(text) if role == _Role.ToolTipRole else text
            case _Role.DecorationRole:
                return icon("warning", "warning") if reason else icon("file", "muted")
            case _Role.ForegroundRole if reason:
                return theme.color("muted")
        return None


class FileList(QWidget):
    #: The user chose this file, or a search did.
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.current = ""
        self.search = QLineEdit(placeholderText="Find a file")
        self.only_left_out = QCheckBox("Only those left out")
        self.count = ElidedLabel(role="caption")
        # A list view lays out every row, and a table only those in sight.
        self.table = QTableView()
        self._names = _Names()
        self._folded: list[str] = []
        self.table.setModel(self._names)
        style_table(self.table, "Files")
        self.table.horizontalHeader().hide()
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        describe(self.search, "Find a file", "Any parts of its path, with spaces between them.")
        describe(self.only_left_out, "Only those left out")
        below = row((self.count, 1), self.only_left_out)
        self.setLayout(column(self.search, (self.table, 1), below, spacing=TIGHT))
        self.search.textChanged.connect(self._searched)
        self.only_left_out.toggled.connect(self._searched)
        self.table.selectionModel().selectionChanged.connect(self._selected)

    def reset(self) -> None:
        self.current = ""
        with QSignalBlocker(self):
            self.set_files({})
            self.search.clear()
            self.only_left_out.setChecked(False)

    def set_files(self, reasons: dict[str, str]) -> None:
        self._names.reasons, self._folded = reasons, []
        self._filter()

    def add_files(self, archive: str, reasons: dict[str, str]) -> None:
        """Members take the place of their archive."""
        before = self._names.reasons
        if archive in before:
            pairs = list(before.items())
            at = list(before).index(archive)
            self.set_files(dict(pairs[:at]) | reasons | dict(pairs[at + 1 :]))
        else:
            self.set_files(before | reasons)

    def mark(self, reasons: Mapping[str, str]) -> None:
        """Some files turn out to be left out only when they are opened."""
        known = self._names.reasons
        if new := {name: why for name, why in reasons.items() if known.get(name, why) != why}:
            known |= new
            self._filter()

    def leading_to(self, name: str) -> str:
        """That file if it is listed, or else the archive that holds it, or else ""."""
        while name and name not in self._names.reasons:
            name = name.rpartition("/")[0]
        return name

    def first_read(self, archive: str) -> str:
        """Of those in sight, the first that is not left out, or failing that the first."""
        rows = [name for name in self._names.rows if name.startswith(archive)]
        read = next((name for name in rows if not self._names.reasons[name]), "")
        return read or next((name for name in rows[:1] if name != self.current), "")

    def select(self, name: str) -> None:
        self.current = name
        if name in self._names.rows:
            self.table.selectRow(self._names.rows.index(name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrow keys move through the list while the search has the focus."""
        step = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if step and self.search.hasFocus():
            self.table.selectRow(self.table.currentIndex().row() + step)
        else:
            super().keyPressEvent(event)

    def _searched(self) -> None:
        self._filter()
        if not self.table.selectionModel().hasSelection():
            self.table.selectRow(0)

    def _filter(self) -> None:
        reasons, words = self._names.reasons, _folded(self.search.text()).split()
        rows = list(reasons)
        if words:
            self._folded = self._folded or _folded("\0".join(rows)).split("\0")
            places: Sequence[int] = range(len(self._folded) if rows else 0)
            for word in words:
                places = [place for place in places if word in self._folded[place]]
            rows = [rows[place] for place in places]
        if self.only_left_out.isChecked():
            rows = [name for name in rows if reasons[name]]
        self._names.beginResetModel()
        self._names.rows = rows
        self._names.endResetModel()
        self.select(self.current)
        total = counted(len(reasons), "file")
        self.count.setText(total if len(rows) == len(reasons) else f"{len(rows):,} of {total}")
        self.only_left_out.setVisible(self.only_left_out.isChecked() or any(reasons.values()))

    def _selected(self) -> None:
        for index in self.table.selectionModel().selectedIndexes():
            if (name := self._names.rows[index.row()]) != self.current:
                self.current = name
                self.chosen.emit(name)


def _folded(text: str) -> str:
    """macOS stores a letter and its accent apart, and a keyboard types them as one."""
    return unicodedata.normalize("NFC", text).casefold()
