"""What was read and left out: one line, and the details on request."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tokstudio.corpus.record import CorpusRecord
from tokstudio.display import printable
from tokstudio.gui.widgets.boxes import TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label, fit_lines

_MOST_LINES = 7


class AccountLine(QWidget):
    """Hidden while it has no account."""

    def __init__(self) -> None:
        super().__init__()
        self.summary = Label(role="muted", wrap=True, selectable=True)
        self.toggle = Button("Details", kind="disclosure", icon="right")
        self.toggle.setCheckable(True)
        self.toggle.setAccessibleDescription("Lists what was read and left out.")
        self.toggle.toggled.connect(self._unfold)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("What was read and left out")
        self.details.setAcceptDrops(False)
        self.setLayout(column(row((self.summary, 1), self.toggle), self.details, spacing=TIGHT))
        self.details.hide()
        self.hide()

    def show_record(self, record: CorpusRecord | None) -> None:
        record = record or CorpusRecord()
        details = record.details()
        # The one line of a lone source would only repeat the summary.
        self.show_account(record.summary(), details if len(details) > 1 else ())

    def show_account(self, summary: str, details: Sequence[str]) -> None:
        self.summary.setText(summary)
        if (text := "\n".join(map(printable, details))) != self.details.toPlainText():
            self.details.setPlainText(text)
            fit_lines(self.details, min(len(details) + 1, _MOST_LINES))
        self.toggle.setVisible(bool(details))
        self.toggle.setChecked(self.toggle.isChecked() and bool(details))
        self.setVisible(bool(summary))

    def _unfold(self, is_open: bool) -> None:
        self.toggle.set_icon("down" if is_open else "right")
        self.details.setVisible(is_open)
