"""Boxes that hold a text exactly, counted as tokenizers count, and what decoding gives back."""

from __future__ import annotations

import re
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QMimeData, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from tokstudio.analysis.preview import Change
from tokstudio.display import counted, visible
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, column
from tokstudio.gui.widgets.text import fit_lines

#: Laying out more would make typing slow, and a single line of a megabyte takes seconds.
SHOWN_CHARACTERS = 5_000

# Qt turns each of these into a line break. The box shows a marked stand-in for it instead.
_STAND_INS = {"\r": "␍", "\u2029": "¶", "\ufdd0": "⌜", "\ufdd1": "⌟"}
_ORIGINALS = {shown: char for char, shown in _STAND_INS.items()}
_IS_STAND_IN = QTextCharFormat.Property.UserProperty + 1
FIRST_TEXT = "Don't panic: 42 cafés reopened in Tōkyō 🙂"


class ExactTextEdit(QPlainTextEdit):
    """Positions are code points, as offsets are; Qt's own count an emoji twice.

    The end of a long paste is held in `rest`, outside the box.
    """

    edited = Signal()
    #: The character under the mouse, or -1.
    hovered = Signal(int)

    def __init__(self, name: str = "Text", placeholder: str = "") -> None:
        super().__init__(tabChangesFocus=True, placeholderText=placeholder)
        self.rest = ""
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.textChanged.connect(self._changed)

    def text(self) -> str:
        return self.shown_text() + self.rest

    def shown_text(self) -> str:
        return self._exact(self.document().toRawText(), 0)

    def set_text(self, text: str) -> None:
        self.selectAll()
        self._insert(text)

    def drop_rest(self) -> None:
        self.rest = ""
        self.edited.emit()

    def selection(self) -> tuple[int, int]:
        cursor = self.textCursor()
        return self._offset(cursor.selectionStart()), self._offset(cursor.selectionEnd())

    def select(self, start: int, end: int) -> None:
        self.setTextCursor(self._cursor_over(start, end))

    def mark(self, ranges: Iterable[tuple[int, int]]) -> None:
        marks = []
        for start, end in ranges:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = self._cursor_over(start, end)
            mark.format.setBackground(theme.token_color(1))
            mark.format.setFontUnderline(True)
            marks.append(mark)
        self.setExtraSelections(marks)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self._insert(source.text())

    def createMimeDataFromSelection(self) -> QMimeData:
        cursor, data = self.textCursor(), QMimeData()
        data.setText(self._exact(cursor.selectedText(), cursor.selectionStart()))
        return data

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self._insert("\n")  # Qt would type U+2028.
            return
        # Typing over all that is shown replaces the text, and so its hidden end too.
        replacing = self.rest and event.text() and self._all_selected()
        revision = self.document().revision()
        super().keyPressEvent(event)
        if replacing and self.document().revision() != revision:
            self.drop_rest()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = event.position() - self.contentOffset()
        block = self.cursorForPosition(event.position().toPoint()).block()
        point.setY(event.position().y() - self.cursorRect(QTextCursor(block)).top())
        found, layout = -1, block.layout()
        for line in map(layout.lineAt, range(layout.lineCount())):
            if line.naturalTextRect().contains(point):
                position = line.xToCursor(point.x(), line.CursorPosition.CursorOnCharacter)
                found = self._offset(block.position() + position)
        self.hovered.emit(found)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(-1)

    def _changed(self) -> None:
        if self.document().isEmpty():
            self.rest = ""
        self.edited.emit()

    def _all_selected(self) -> bool:
        cursor = self.textCursor()
        return (
            cursor.selectionEnd() - cursor.selectionStart() == self.document().characterCount() - 1
        )

    def _insert(self, text: str) -> None:
        cursor, rest = self.textCursor(), self.rest
        if self._all_selected():
            self.rest = ""
        shown, (start, end) = self.shown_text(), self.selection()
        if len(shown) - (end - start) + len(text) > SHOWN_CHARACTERS:
            whole, room = text + shown[end:], max(SHOWN_CHARACTERS - start, 0)
            cut = whole.rfind(" ", max(room - 100, 1), room)
            text = whole[: cut if cut > 0 else room]
            self.rest = whole[len(text) :] + self.rest
            cursor = self._cursor_over(start, len(shown))
        marked = QTextCharFormat()
        marked.setProperty(_IS_STAND_IN, True)
        cursor.beginEditBlock()
        for part in re.split(f"([{''.join(_STAND_INS)}])", text):
            style = marked if part in _STAND_INS else QTextCharFormat()
            cursor.insertText(_STAND_INS.get(part, part), style)
        cursor.endEditBlock()
        self.setTextCursor(cursor)
        if self.rest != rest:
            self.document().clearUndoRedoStacks()  # Undo would bring back only what is shown.

    def _exact(self, raw: str, position: int) -> str:
        """`raw` is the document's own text from `position` on."""
        parts = re.split(f"([{''.join(_ORIGINALS)}])", raw.replace("\u2029", "\n"))
        cursor = QTextCursor(self.document())
        for index, part in enumerate(parts):
            position += _units(part)
            if part in _ORIGINALS:
                cursor.setPosition(position)
                if cursor.charFormat().hasProperty(_IS_STAND_IN):
                    parts[index] = _ORIGINALS[part]
        return "".join(parts)

    def _offset(self, position: int) -> int:
        units = self.document().toRawText().encode("utf-16-le", "surrogatepass")
        return len(units[: 2 * position].decode("utf-16-le", "ignore"))

    def _cursor_over(self, start: int, end: int) -> QTextCursor:
        raw, cursor = self.document().toRawText(), QTextCursor(self.document())
        cursor.setPosition(_units(raw[:start]))
        cursor.setPosition(_units(raw[:end]), QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class TextInput(QWidget):
    """An exact text box, which says so when it holds more than it shows."""

    def __init__(self, name: str, text: str = "", lines: int = 2) -> None:
        super().__init__()
        self.box = ExactTextEdit(name, f"{name}: type or paste it here")
        self.note = Banner()
        fit_lines(self.box, lines)
        self.setLayout(column(self.box, self.note, spacing=TIGHT))
        self.box.edited.connect(self._note_rest)
        self.box.set_text(text)
        self.box.document().clearUndoRedoStacks()

    def _note_rest(self) -> None:
        rest = counted(len(self.box.rest), "character")
        message = f"Only the start is shown: {rest} follow." if self.box.rest else ""
        if message != self.note.text():
            self.note.show_message(message, "info", ("Drop the rest", self.box.drop_rest))


class DecodedView(QPlainTextEdit):
    """Lost text is struck through and added text underlined, so neither needs its colour."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.changes: list[Change] = []
        self.setAccessibleName("Decoded text")
        self.setUndoRedoEnabled(False)
        theme.changed.connect(self._draw)

    def set_changes(self, changes: Iterable[Change]) -> None:
        self.changes = list(changes)
        self._draw()

    def _draw(self) -> None:
        styles = {"same": QTextCharFormat(), "lost": _tinted("danger"), "added": _tinted("info")}
        styles["lost"].setFontStrikeOut(True)
        styles["added"].setFontUnderline(True)
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for kind, text in self.changes:
            cursor.insertText(text if kind == "same" else visible(text), styles[kind])
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _tinted(tone: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.color(tone))
    style.setBackground(theme.color(f"{tone}_soft"))
    return style
