"""The window's list of tokenizers, and jobs about its entries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Jobs, Lane, OnFailure, Result, Task
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import Failed, Finished, Outcome, P
from tokstudio.progress import Update
from tokstudio.recipe.corpus import Corpus
from tokstudio.runs.format import DamagedRun, Run
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.open import Handle, NotHeld, SavedRun
from tokstudio.workflows.result import TrainResult

Reference = SavedRun | Handle


@dataclass(frozen=True)
class TokenizerEntry:
    """A tokenizer that the user can look at. Two are equal if they have the same source."""

    source: SavedRun | TrainResult | Tokenizer
    name: str = field(default="", compare=False)
    #: The folder or Hub name that it came from, if any.
    location: str = field(default="", compare=False)
    #: What it was trained on, where that is known.
    corpus: Corpus | None = field(default=None, compare=False)

    @property
    def subject(self) -> SavedRun | TrainResult | Tokenizer | str:
        """For jobs that ask what it was trained on, which an exported folder's recipe says."""
        return self.loadable if self.loadable and Path(self.loadable).exists() else self.source

    @property
    def loadable(self) -> str:
        """The location, if it alone gives this tokenizer, as it does not for a bare vocabulary."""
        is_converted = isinstance(self.source, Tokenizer) and self.source.converted_from
        return "" if is_converted else self.location

    def reference(self, *, whole: bool) -> SavedRun | Handle:
        if isinstance(self.source, SavedRun):
            return self.source
        tokenizer = self.source.trained if isinstance(self.source, TrainResult) else self.source
        return Handle(hash(tokenizer), tokenizer if whole else None)


class _Question(NamedTuple):
    entries: Sequence[TokenizerEntry]
    send: Callable[[list[Reference]], None]


class TokenizerTask(Task[Result]):
    """For short jobs whose first argument is a tokenizer, or a list of them.

    A newer question about the same tokenizer waits for the running one, because stopping that
    would throw away the loading. Only the newest is answered, unless `every_answer` is set.
    """

    def __init__(
        self,
        jobs: Jobs,
        parent: QObject,
        finished: Callable[[Result], object] | None = None,
        failed: OnFailure | None = None,
        *,
        lane: Lane = Lane.PREVIEW,
        every_answer: bool = False,
    ) -> None:
        super().__init__(jobs, lane, parent, finished, failed)
        self._every_answer = every_answer
        self._newest = self._sent = _Question([], lambda _: None)

    def ask(
        self,
        job: Callable[Concatenate[Reference, P], Result],
        entry: TokenizerEntry,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        self.in_turn([entry], lambda sent: self.start(job, sent[0], *args, **kwargs))

    def in_turn(
        self, entries: Sequence[TokenizerEntry], send: Callable[[list[Reference]], None]
    ) -> None:
        """For any other job: `send` starts it, given what to pass for each of `entries`."""
        self._newest = _Question(entries, send)
        if not (self.running and entries == self._sent.entries):
            self._send(whole=False)

    def receive(self, message: Update | Outcome) -> None:
        if isinstance(message, Failed) and isinstance(message.error, NotHeld):
            self._send(whole=True)
        elif isinstance(message, Finished | Failed) and self._sent is not self._newest:
            if self._every_answer:
                super().receive(message)
            self._send(whole=False)
        else:
            super().receive(message)

    def _send(self, *, whole: bool) -> None:
        self._sent = self._newest
        self._sent.send([entry.reference(whole=whole) for entry in self._sent.entries])


class EntryPanel(QWidget):
    """A view of one tokenizer."""

    entry: TokenizerEntry | None = None

    def set_entry(self, entry: TokenizerEntry) -> None:
        if entry != self.entry:
            self.entry = entry
            self.load(entry)

    def load(self, entry: TokenizerEntry) -> None:
        raise NotImplementedError


def run_entry(run: Run) -> TokenizerEntry:
    return TokenizerEntry(SavedRun(run.id), run.name, corpus=run.record.recipe.corpus)


def result_entry(result: TrainResult) -> TokenizerEntry:
    return TokenizerEntry(result, "The tokenizer in Build", corpus=result.record.recipe.corpus)


class TokenizerList(QObject):
    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        #: None until the store has been read.
        self.runs: list[Run | DamagedRun] | None = None
        self._opened: dict[str, TokenizerEntry] = {}
        self.listing = studio.task(Lane.FILES, self, self._set_runs)
        studio.training.finished.connect(self.refresh)

    @staticmethod
    def of(studio: Studio) -> TokenizerList:
        """The one that all of a studio's screens share."""
        return studio.findChild(TokenizerList) or TokenizerList(studio)

    def refresh(self) -> None:
        """Read the store again: another window or a command may have changed it."""
        self.listing.start(lazy.runs.store.list_runs)

    def whole_runs(self) -> list[Run]:
        return [run for run in self.runs or () if isinstance(run, Run)]

    def entries(self) -> list[TokenizerEntry]:
        return [*self._opened.values(), *map(run_entry, self.whole_runs())]

    def add(self, location: str, tokenizer: Tokenizer) -> TokenizerEntry:
        self._opened[location] = entry = TokenizerEntry(tokenizer, tokenizer.name, location)
        self.changed.emit()
        return entry

    def _set_runs(self, runs: list[Run | DamagedRun]) -> None:
        if runs != self.runs:
            self.runs = runs
            self.changed.emit()
