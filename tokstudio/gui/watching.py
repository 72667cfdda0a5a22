"""Noticing that the text of a survey or of a result has changed on disk."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from tokstudio.gui.tasks import Jobs, Lane, Task
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.corpus import Corpus

if TYPE_CHECKING:
    from tokstudio.analysis.record import Record
    from tokstudio.workflows.queries.changes import Looks

#: Between two looks: so many times as long as the last one took, within these seconds.
_REST, _LEAST_REST, _MOST_REST = 20, 1, 60


class _Rounds(QTimer):
    """Looks again and again, since a system's own watches miss network disks."""

    def __init__(self, parent: QObject, look: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True)
        self.timeout.connect(look)
        # Files are mostly edited in another program, from which the user now comes back.
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._hurry)

    def rest(self, took: float = _MOST_REST) -> None:
        self.start(round(1000 * min(max(_REST * took, _LEAST_REST), _MOST_REST)))

    def _hurry(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive and self.isActive():
            self.start(0)


class SurveyWatch(QObject):
    """Watches the files of a survey while `page` is in sight."""

    changed = Signal()

    def __init__(self, jobs: Jobs, page: QWidget) -> None:
        super().__init__(page)
        self._page, self._corpus, self._stamps = page, Corpus(), list[str]()
        self._began, self._has_looked = 0.0, False
        self._rounds = _Rounds(self, self._look)
        self._task = Task(jobs, Lane.WATCH, self, self._receive, lambda _: self._rounds.rest())

    def watch(self, corpus: Corpus, stamps: list[str]) -> None:
        self._task.drop()
        self._rounds.stop()
        self._corpus, self._stamps = corpus, stamps
        if any(source.kind == "path" for source in corpus.sources):
            self._rounds.rest(0)

    def _look(self) -> None:
        if self._page.isVisible():
            self._began = time.monotonic()
            self._task.start(lazy.workflows.queries.changes.local_stamps, self._corpus)
        else:
            self._rounds.rest(0)

    def _receive(self, stamps: list[str]) -> None:
        if stamps == self._stamps:
            # The first answer also waits for the worker to start.
            self._rounds.rest(time.monotonic() - self._began if self._has_looked else 0)
        else:
            self.changed.emit()
        self._has_looked = True


class CorpusWatch(QObject):
    """Watches the text that a result was trained on."""

    #: `changed_sources` is no longer what it was.
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        #: The names of the sources that differ from what was read.
        self.changed_sources: list[str] = []
        self._record: Record | None = None
        self._looks: Looks = {}
        self._began = 0.0
        self._rounds = _Rounds(self, self._look)
        self._task = Task(jobs, Lane.WATCH, self, self._receive, lambda _: self._rounds.rest())

    def watch(self, record: Record | None) -> None:
        self._task.drop()
        self._rounds.stop()
        is_local = record and any(each.kind == "path" for each in record.recipe.corpus.sources)
        self._record, self._looks, self.changed_sources = record if is_local else None, {}, []
        self._look()

    def _look(self) -> None:
        if self._record and not self._task.running:
            self._began = time.monotonic()
            job = lazy.workflows.queries.changes.look_for_changes
            self._task.start(job, self._record.recipe.corpus, self._record.corpus, self._looks)

    def _receive(self, looks: Looks) -> None:
        assert self._record is not None
        # A look that had to read the text says nothing about how long the next will take.
        self._rounds.rest(time.monotonic() - self._began if looks == self._looks else 0)
        self._looks, read = looks, self._record.corpus.sources
        names = [read[index].name for index, (_, changed) in looks.items() if changed]
        if names != self.changed_sources:
            self.changed_sources = names
            self.changed.emit()
