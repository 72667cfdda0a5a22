"""Unexpected errors: each is logged, and shown with details to copy."""

from __future__ import annotations

import logging
import platform
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal, qVersion
from PySide6.QtWidgets import QWidget

from tokstudio import __version__
from tokstudio.errors import TokstudioError
from tokstudio.files import app_folder
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.tiles import Snippet
from tokstudio.jobs.messages import Fault

log = logging.getLogger("tokstudio")


def log_file() -> Path:
    return app_folder("log") / "tokstudio.log"


def _start_log() -> None:
    """Log to a file of limited size, or to standard error if that cannot be written."""
    from logging.handlers import RotatingFileHandler

    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), "a", 1_000_000, 1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)


class FaultReporter(QObject):
    """`report` may be called on any thread."""

    _reported = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.dialog: Dialog | None = None
        self._window = window
        self._reported.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def catch_everything(self) -> None:
        _start_log()
        sys.excepthook = lambda kind, error, trace: self.report(error)
        threading.excepthook = lambda caught: self.report(caught.exc_value or Exception())

    def report(self, error: BaseException) -> None:
        if not isinstance(error, TokstudioError):
            error = Fault(error, "".join(traceback.format_exception(error)))
        log.error("%s", error.details if isinstance(error, Fault) else error)
        self._reported.emit(error)

    def _show(self, error: TokstudioError) -> None:
        if self.dialog is not None:  # A fault in painting would otherwise open dialogs for ever.
            return
        items = []
        if isinstance(error, Fault):
            versions = (
                f"tokstudio {__version__}, Python {platform.python_version()}, "
                f"Qt {qVersion()}, {platform.platform()}"
            )
            items.append(Snippet("Details", f"{versions}\nLog: {log_file()}\n\n{error.details}"))
        self.dialog = Dialog(
            self._window, "Something went wrong", str(error), *items, tone="danger"
        )
        self.dialog.finished.connect(self._closed)
        self.dialog.show_once()

    def _closed(self) -> None:
        self.dialog = None
