"""What exporting and converting share: a job that writes a folder, and asks before replacing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.layout import column
from tokstudio.gui.widgets.progress_panel import ProgressPanel
from tokstudio.jobs.messages import P
from tokstudio.publish.errors import WouldReplace


class WriteJob(QWidget):
    """Shows the job's progress, and then how it ended. Hidden while there is nothing to show."""

    finished = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.task = session.task(Lane.FILES, self)
        self.banner = Banner()
        self.setLayout(column(ProgressPanel(self.task), self.banner))
        self.task.finished.connect(self.finished)
        self.task.failed.connect(self._failed)
        self.task.cancelled.connect(self.hide)
        self.hide()

    def start(self, job: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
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
