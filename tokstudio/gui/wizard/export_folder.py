"""The main path of the Export page: a folder, Export, the tick, and the code that loads it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from tokstudio.gui.session import Session
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import TIGHT, add, column, panel, row
from tokstudio.gui.widgets.snippet import Snippet
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.wizard.export_job import WriteJob
from tokstudio.jobs.lazy import lazy
from tokstudio.publish.compatibility import ALL_LIBRARIES, OLDER_LIBRARIES
from tokstudio.publish.snippet import WHY_AUTO_TOKENIZER, load_snippet

if TYPE_CHECKING:
    from tokstudio.workflows.convert import Portability
    from tokstudio.workflows.export import ExportReport
    from tokstudio.workflows.result import TrainResult

_LAST_FOLDER = "export_folder"


class FolderCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__("Save to a folder")
        self._settings = session.settings
        self._result: TrainResult | None = None
        self.path = QLineEdit(self._settings.get(_LAST_FOLDER, ""))
        self.path.setPlaceholderText("A new folder, or your model's")
        self.path.setAccessibleName("Folder")
        self.path.returnPressed.connect(self.export)
        self.button = Button("Export", self.export, kind="primary")
        self.job = WriteJob(session)
        self.job.finished.connect(self._exported)
        self.job.task.running_changed.connect(self.button.setDisabled)
        self.snippet = Snippet("Load it in Python")
        why = Label(WHY_AUTO_TOKENIZER, "caption", wrap=True)
        self._usage = panel(column(self.snippet, why, spacing=TIGHT))
        self.job.task.started.connect(self._usage.hide)
        self._works_in = Label(role="caption", wrap=True)
        self._caveats = Banner()
        place = row((self.path, 1), Button("Browse…", self._browse), self.button)
        add(self.body, column(place, self._works_in), self._caveats, self.job, self._usage)

    def set_result(self, result: TrainResult) -> None:
        self._result = result
        self.job.forget()
        self._usage.hide()

    def show_portability(self, portability: Portability) -> None:
        libraries = OLDER_LIBRARIES if portability.caveats else ALL_LIBRARIES
        self._works_in.setText(f"It gives the same ids in {libraries}.")
        self._caveats.show_message("\n".join(portability.caveats), "warning")

    def export(self) -> None:
        if (
            self._result
            and not self.job.task.running
            and (self.path.text().strip() or self._browse())
        ):
            self.job.start(lazy.workflows.export.export, self._result, self.path.text().strip())

    def _browse(self) -> bool:
        folder = dialogs.choose_folder(self, "Export to", self.path.text())
        if folder is not None:
            self.path.setText(str(folder))
        return folder is not None

    def _exported(self, report: ExportReport) -> None:
        self._settings.set(_LAST_FOLDER, str(report.folder))
        verified = (
            f"Exported and verified: reloaded with AutoTokenizer, it gave the same ids and "
            f"decoded text on {report.verified_texts:,} texts."
        )
        self.job.show_done(" ".join([verified, *report.changes.card_notes()]), report.folder)
        self.snippet.set_text(load_snippet(str(report.folder)))
        self._usage.show()
