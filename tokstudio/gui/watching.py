"""Noticing that the text which a result was trained on has changed on disk."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from tokstudio.gui.tasks import Jobs, Lane, Task
from tokstudio.jobs.lazy import lazy

if TYPE_CHECKING:
    from tokstudio.analysis.record import Record
    from tokstudio.workflows.queries.changes import Looks

#: Between two looks: so many times as long as the last one took, within these seconds.
_REST, _LEAST_REST, _MOST_REST = 20, 1, 60


class CorpusWatch(QObject):
    """It asks a worker again and again, since a system's own watches miss network disks."""

    #: `changed_sources` is no longer what it was.
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        #: The names of the sources that differ from what was read.
        self.changed_sources: list[str] = []
        self._record: Record | None = None
        self._looks: Looks = {}
        self._began = 0.0
        self._task = Task(jobs, Lane.WATCH, self, self._receive, lambda _: self._rest())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        # Files are mostly edited in another program, from which the user now comes back.
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._look_if_active)

    def watch(self, record: Record | None) -> None:
        self._task.drop()
        self._timer.stop()
        is_local = record and any(each.kind == "path" for each in record.recipe.corpus.sources)
        self._record, self._looks, self.changed_sources = record if is_local else None, {}, []
        self._look()

    def _look_if_active(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self._look()

    def _look(self) -> None:
        if self._record and not self._task.running:
            self._began = time.monotonic()
            job = lazy.workflows.queries.changes.look_for_changes
            self._task.start(job, self._record.recipe.corpus, self._record.corpus, self._looks)

    def _receive(self, looks: Looks) -> None:
        assert self._record is not None
        # A look that had to read the text says nothing about how long the next will take.
        self._rest(time.monotonic() - self._began if looks == self._looks else 0)
        self._looks, read = looks, self._record.corpus.sources
        names = [read[index].name for index, (_, changed) in looks.items() if changed]
        if names != self.changed_sources:
            self.changed_sources = names
            self.changed.emit()

    def _rest(self, took: float = _MOST_REST) -> None:
        self._timer.start(round(1000 * min(max(_REST * took, _LEAST_REST), _MOST_REST)))
