"""Jobs about a tokenizer, which send it to the worker only if the worker does not have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tokstudio.gui.tasks import Jobs, Lane, Task
from tokstudio.jobs.messages import Failed, Finished, Outcome, P
from tokstudio.progress import Update
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.corpus import Corpus
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.shelf import Kept, NotKept, SavedRun


@dataclass(frozen=True)
class Pick:
    """A tokenizer that the user can look at. Two are equal if they have the same source."""

    source: SavedRun | TrainResult | Bundle
    name: str = field(default="", compare=False)
    #: The folder or Hub name that it came from, if any.
    location: str = field(default="", compare=False)
    #: What it was trained on, where that is known.
    corpus: Corpus | None = field(default=None, compare=False)

    @property
    def subject(self) -> SavedRun | TrainResult | Bundle | str:
        """For jobs that ask what it was trained on, which an exported folder's recipe says."""
        return self.location if self.location and Path(self.location).exists() else self.source

    def reference(self, *, whole: bool) -> SavedRun | Kept:
        if isinstance(self.source, SavedRun):
            return self.source
        bundle = self.source.bundle if isinstance(self.source, TrainResult) else self.source
        return Kept(hash(bundle), bundle if whole else None)


Reference = SavedRun | Kept


class _Question(NamedTuple):
    picks: Sequence[Pick]
    send: Callable[[list[Reference]], None]


class TokenizerTask(Task):
    """For short jobs whose first argument is a tokenizer, or a list of them.

    A newer question about the same tokenizer waits for the running one, because stopping that
    would throw away the loading. Only the newest is answered, unless `every_answer` is set.
    """

    def __init__(
        self, jobs: Jobs, parent: QObject, lane: Lane = Lane.PREVIEW, *, every_answer: bool = False
    ) -> None:
        super().__init__(jobs, lane, parent)
        self._every_answer = every_answer
        self._newest = self._sent = _Question([], lambda _: None)

    def ask(
        self,
        job: Callable[Concatenate[Reference, P], object],
        pick: Pick,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        self.in_turn([pick], lambda sent: self.start(job, sent[0], *args, **kwargs))

    def in_turn(self, picks: Sequence[Pick], send: Callable[[list[Reference]], None]) -> None:
        """For any other job: `send` starts it, given what to pass for each of `picks`."""
        self._newest = _Question(picks, send)
        if not (self.running and picks == self._sent.picks):
            self._send(whole=False)

    def receive(self, message: Update | Outcome) -> None:
        if isinstance(message, Failed) and isinstance(message.error, NotKept):
            self._send(whole=True)
        elif isinstance(message, Finished | Failed) and self._sent is not self._newest:
            if self._every_answer:
                super().receive(message)
            self._send(whole=False)
        else:
            super().receive(message)

    def _send(self, *, whole: bool) -> None:
        self._sent = self._newest
        self._sent.send([pick.reference(whole=whole) for pick in self._sent.picks])


class PickPanel(QWidget):
    """A view of one tokenizer."""

    pick: Pick | None = None

    def set_pick(self, pick: Pick) -> None:
        if pick != self.pick:
            self.pick = pick
            self.load(pick)

    def load(self, pick: Pick) -> None:
        raise NotImplementedError
