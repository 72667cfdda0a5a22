"""The First rows page: each row beside the text that it came from."""

from __future__ import annotations

from tokstudio.dataset.report import RowPreview
from tokstudio.dataset.settings import DOCUMENT_COLUMN
from tokstudio.display import counted, printable
from tokstudio.errors import TokstudioError
from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.tables import CellTable, one_line
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.jobs.lazy import lazy

_COLUMNS = {
    "Document": f"Its index in the whole corpus. The file calls this {DOCUMENT_COLUMN}.",
    "Source text": "How the document starts. The file does not hold the text.",
    "Tokens": "The length of the row.",
    "input_ids": "The tokens, for the model.",
    "attention_mask": "1 for a token and 0 for padding.",
}
_NAME_WIDTH = 190


class RowsPage(DatasetPage):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job)
        self.rows: list[RowPreview] = []
        self.table = CellTable("First rows", _COLUMNS, wide=(1, 3, 4), numeric=(0, 2), mono=(3, 4))
        self._details = column()
        self._tile = Tile("Row", self._details)
        self.view = StateView(panel(column(self.table, self._tile, STRETCH, spacing=SECTION)))
        self._asked: object = None
        self._task = job.studio.task(Lane.ENGINE, self, self._show, self._fail)
        add(self.body, self.view)
        self.table.selection_changed.connect(self._show_row)

    def refresh(self) -> None:
        job = self.job
        question = (job.entry, job.corpus, job.settings)
        if job.entry is None or question == self._asked:
            return
        self._asked = question
        self.view.show_busy("Making the first rows")
        # They share a worker, and these rows take a moment where measuring may take minutes.
        was_measuring = job.measuring.running
        job.measuring.drop()
        self._task.start(
            lazy.workflows.encode.preview_rows, job.entry.source, job.corpus, job.settings
        )
        if was_measuring:
            job.measure()

    def _show(self, rows: list[RowPreview]) -> None:
        self.rows = rows
        if not rows:
            message = "The corpus does not fill one block. Keep the last block, or shorten blocks."
            self.view.show_empty("No rows", message, icon="table")
            return
        lists = list(_COLUMNS)[-2:]
        self.table.set_rows(
            [(r.document, r.source, f"{r.length:,}", *map(r.values.get, lists)) for r in rows]
        )
        self.table.fit_height(8)
        self.table.selectRow(0)
        self.view.show_content()

    def _show_row(self) -> None:
        for index in self.table.selected_rows():
            shown = self.rows[index]
            self._tile.title.setText(f"Row {index}: {counted(shown.length, 'token')}")
            clear(self._details)
            for name, value in [("Decoded", shown.decoded), *shown.values.items()]:
                heading = Label(printable(name), "muted", wrap=True)
                heading.setFixedWidth(_NAME_WIDTH)
                text = Label(one_line(value), "mono", wrap=True, selectable=True)
                add(self._details, row(column(heading, STRETCH), (text, 1)))

    def _fail(self, error: TokstudioError) -> None:
        self.view.show_failed("The rows could not be made", error, ("Try again", self._retry))

    def _retry(self) -> None:
        self._asked = None
        self.refresh()
