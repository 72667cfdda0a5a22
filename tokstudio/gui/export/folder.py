"""Writing a folder: the verified export, and the other formats."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane, Result
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, add, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Snippet, Tile
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import P
from tokstudio.publish.card import WHY_AUTO_TOKENIZER, load_snippet
from tokstudio.publish.changes import WouldReplace
from tokstudio.publish.formats import FORMATS
from tokstudio.publish.gguf import next_step

if TYPE_CHECKING:
    from tokstudio.workflows.convert import Portability
    from tokstudio.workflows.result import ExportReport, TrainResult

_LAST_FOLDER = "export_folder"


class WriteJob(QWidget, Generic[Result]):
    """Shows the job's progress, and then how it ended. Hidden while there is nothing to show."""

    def __init__(self, studio: Studio, finished: Callable[[Result], object]) -> None:
        super().__init__()
        self.task = studio.task(Lane.FILES, self, finished, self._failed)
        self.task.at_stake = "An export"
        self.banner = Banner()
        self.setLayout(column(ProgressPanel(self.task), self.banner))
        self.task.cancelled.connect(self.hide)
        self.hide()

    def start(self, job: Callable[P, Result], *args: P.args, **kwargs: P.kwargs) -> None:
        self._again: Callable[..., None] = partial(self.start, job, *args, **kwargs)
        self.banner.clear()
        self.show()
        self.task.start(job, *args, **kwargs)

    def forget(self) -> None:
        self.task.drop()
        self.hide()

    def show_done(self, message: str, folder: Path) -> None:
        url = QUrl.fromLocalFile(folder)
        reveal = ("Open folder", lambda: QDesktopServices.openUrl(url))
        self.banner.show_message(message, "success", reveal)

    def _failed(self, error: TokstudioError) -> None:
        if not isinstance(error, WouldReplace):
            self.banner.show_error(error, ("Retry", self._again))
            return
        self.hide()
        question = f"{error.cause}\n\nThose files are replaced or removed. All others stay."
        if dialogs.confirm(self, "Replace the tokenizer in this folder?", question, "Replace"):
            self._again(force=True)


class FolderTile(Tile):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Save to a folder")
        self._settings = studio.settings
        self._result: TrainResult | None = None
        self.path = QLineEdit(self._settings.get(_LAST_FOLDER, ""))
        self.path.setPlaceholderText("A new folder, or your model's")
        self.path.setAccessibleName("Folder")
        self.path.returnPressed.connect(self.export)
        self.button = Button("Export", self.export, kind="primary")
        self.job = WriteJob(studio, self._exported)
        self.job.task.running_changed.connect(self.button.setDisabled)
        self.snippet = Snippet("Load it in Python")
        why = Label(WHY_AUTO_TOKENIZER, "caption", wrap=True)
        self._usage = panel(column(self.snippet, why, spacing=TIGHT))
        self.job.task.started.connect(self._usage.hide)
        place = row((self.path, 1), Button("Browse…", self._browse), self.button)
        add(self.body, place, self.job, self._usage)

    def set_result(self, result: TrainResult) -> None:
        self._result = result
        self.job.forget()
        self._usage.hide()

    def export(self) -> None:
        if (
            self._result
            and not self.job.task.running
            and (self.path.text().strip() or self._browse())
        ):
            self.job.start(lazy.workflows.result.export, self._result, self.path.text().strip())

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


class FormatList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._result: TrainResult | None = None
        self._rows: dict[str, tuple[Label, Button]] = {}
        self.job = WriteJob(studio, self._saved)
        layout = column(spacing=12)
        self.setLayout(layout)
        for name, form in FORMATS.items():
            note = Label(form.description, "caption", wrap=True)
            button = Button("Save…", partial(self._save, name))
            button.setAccessibleName(f"Save {form.title}")
            self._rows[name] = note, button
            add(layout, row((column(Label(form.title, "strong"), note, spacing=1), 1), button))
        add(layout, self.job)

    def set_result(self, result: TrainResult) -> None:
        self._result = result
        self.job.forget()

    def show_portability(self, portability: Portability) -> None:
        for name, problem in portability.format_problems.items():
            note, button = self._rows[name]
            note.setText(problem or FORMATS[name].description)
            button.setEnabled(not problem)

    def _save(self, name: str) -> None:
        folder = dialogs.choose_folder(self, f"A folder of its own for {FORMATS[name].title}")
        if folder is not None and self._result is not None:
            job, result = lazy.workflows.convert.convert, self._result
            self.job.start(job, result, name, folder, sample=result.sample)

    def _saved(self, paths: list[Path]) -> None:
        saved = f"Saved {' and '.join(path.name for path in paths)}. {next_step(paths)}"
        self.job.show_done(saved.rstrip(), paths[0].parent)
