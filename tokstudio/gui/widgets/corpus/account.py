"""What was read and left out: one line, the details on request, and a notice."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tokstudio.corpus.record import Account, CorpusRecord, left_out_notice
from tokstudio.display import printable
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.tables import one_line
from tokstudio.gui.widgets.text import Label, Tone, fit_lines

_MOST_LINES = 7


class LeftOutNotice(Banner):
    """Names what is left out of any source, by reason. Hidden while nothing is."""

    def __init__(self, show_files: Callable[[], object]) -> None:
        super().__init__()
        self._show_files = show_files

    def show_accounts(self, accounts: Sequence[tuple[str, Account]], *, complete: bool) -> None:
        amounts, *lines = left_out_notice(accounts) or [""]
        if not lines:
            self.clear()
            return
        rest = "" if complete else " Only a part was looked at, so training may leave out more."
        text = "\n".join(
            [f"{amounts} will not be read.{rest}", *(f"•  {one_line(line)}" for line in lines)]
        )
        items = [item for _, each in accounts for item in each.left_out if item.unit != "record"]
        tone: Tone = "info" if all(item.is_routine for item in items) else "warning"
        are_listed = any(item.unit in ("file", "folder") and item.name for item in items)
        if text != self.text():
            self.show_message(text, tone, *[("Show them", self._show_files)] * are_listed)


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
