"""The other formats, each with a button, or with the reason why this tokenizer cannot take it."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from tokstudio.gui.session import Session
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.layout import add, column, row
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.wizard.export_job import WriteJob
from tokstudio.jobs.lazy import lazy
from tokstudio.publish.formats import FORMATS

if TYPE_CHECKING:
    from tokstudio.workflows.convert import Portability
    from tokstudio.workflows.result import TrainResult


class FormatList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._result: TrainResult | None = None
        self._rows: dict[str, tuple[Label, Button]] = {}
        self.job = WriteJob(session)
        self.job.finished.connect(self._saved)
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
            self.job.start(job, result.bundle, name, folder, sample=result.sample)

    def _saved(self, paths: list[Path]) -> None:
        self.job.show_done(f"Saved {' and '.join(path.name for path in paths)}.", paths[0].parent)
