"""The tokenizers that the window can offer: saved runs, and any that the user has opened."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.tokenizer.task import Pick
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.bundle import Bundle
from tokstudio.runs.run import DamagedRun, Run
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.shelf import SavedRun


def run_pick(run: Run) -> Pick:
    return Pick(SavedRun(run.id), run.name, corpus=run.record.recipe.corpus)


def result_pick(result: TrainResult) -> Pick:
    return Pick(result, "The tokenizer in Build", corpus=result.record.recipe.corpus)


class Library(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: None until the store has been read.
        self.runs: list[Run | DamagedRun] | None = None
        self._opened: dict[str, Pick] = {}
        self.listing = session.task(Lane.FILES, self)
        self.listing.finished.connect(self._set_runs)
        session.training.finished.connect(self.refresh)

    @staticmethod
    def of(session: Session) -> Library:
        """The one that all of a session's screens share."""
        return session.findChild(Library) or Library(session)

    def refresh(self) -> None:
        """Read the store again: another window or a command may have changed it."""
        self.listing.start(lazy.runs.store.list_runs)

    def whole_runs(self) -> list[Run]:
        return [run for run in self.runs or () if isinstance(run, Run)]

    def picks(self) -> list[Pick]:
        return [*self._opened.values(), *map(run_pick, self.whole_runs())]

    def add(self, location: str, bundle: Bundle) -> Pick:
        self._opened[location] = pick = Pick(bundle, bundle.name, location)
        self.changed.emit()
        return pick

    def _set_runs(self, runs: list[Run | DamagedRun]) -> None:
        if runs != self.runs:
            self.runs = runs
            self.changed.emit()
