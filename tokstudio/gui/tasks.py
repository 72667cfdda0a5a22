"""The window's way to run jobs: a Qt thread drives each lane's worker process."""

from __future__ import annotations

import enum
import queue
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from tokstudio.errors import TokstudioError
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import Failed, Fault, Finished, Job, Outcome, P, Request, Stopped
from tokstudio.jobs.worker import Control, Worker
from tokstudio.progress import Update

Result = TypeVar("Result")
OnFailure = Callable[[TokstudioError], object]

WARM_UP = lazy.workflows.queries.warm_up.warm_up
# Nobody waits to see a superseded job stop, and a new process would take longer than most.
_SUPERSEDED_GRACE = 3.0


class Lane(enum.Enum):
    """Jobs in one lane run in turn; lanes do not wait for each other."""

    #: Answers to keystrokes. Nothing that compiles, downloads or reads a corpus.
    PREVIEW = enum.auto()
    #: Files and the network: sampling a corpus, opening, exporting, pushing.
    FILES = enum.auto()
    #: Whatever uses the compiled engine: training, comparing, encoding.
    ENGINE = enum.auto()
    #: What nobody waits for, and may take long: looking whether a corpus has changed.
    WATCH = enum.auto()


AWAITED = (Lane.PREVIEW, Lane.FILES, Lane.ENGINE)


@dataclass(eq=False)
class _Ticket:
    request: Request
    #: None once the task has lost interest. Only the window's thread uses it.
    task: Task[Any] | None
    control: Control = field(default_factory=Control)
    begun: bool = False


class _LaneThread(QThread):
    delivered = Signal(object, object)

    def __init__(self, warm_up: Job | None) -> None:
        super().__init__()
        self.worker = Worker(warm_up)
        self.tickets: queue.SimpleQueue[_Ticket | None] = queue.SimpleQueue()

    def run(self) -> None:
        while not self.isInterruptionRequested():
            with suppress(OSError):  # The next job tries again, and reports it.
                self.worker.start()
            if ticket := self.tickets.get():
                ticket.begun = True
                deliver = partial(self.delivered.emit, ticket)
                deliver(self.worker.run(ticket.request, ticket.control, deliver))
        self.worker.close()


class Jobs(QObject):
    """The lanes. Each starts its thread and process when first needed."""

    #: A job hit a bug; carries the `Fault`.
    faulted = Signal(object)

    def __init__(self, warm_up: Job | None = WARM_UP) -> None:
        super().__init__()
        self._warm_up = warm_up
        #: How many threads each job from now on may use, if not one for each core.
        self.threads: int | None = None
        self._threads: dict[Lane, _LaneThread] = {}
        self._open: dict[_Ticket, Lane] = {}
        self._closed = False

    def busy(self, lane: Lane | None = None) -> bool:
        return any(each in ((lane,) if lane else AWAITED) for each in self._open.values())

    def at_stake(self) -> list[str]:
        """The unfinished jobs that the user would miss."""
        tasks = [ticket.task for ticket in self._open if ticket.task]
        return list(dict.fromkeys(task.at_stake for task in tasks if task.at_stake))

    def pid(self, lane: Lane) -> int | None:
        return self._threads[lane].worker.pid if lane in self._threads else None

    def start(self, lane: Lane) -> None:
        """Start a lane ahead of its first job."""
        if lane not in self._threads and not self._closed:
            thread = _LaneThread(self._warm_up if lane is Lane.ENGINE else None)
            thread.delivered.connect(self._deliver)
            thread.start()
            self._threads[lane] = thread

    def submit(self, lane: Lane, ticket: _Ticket) -> None:
        if not self._closed:
            self.start(lane)
            self._open[ticket] = lane
            self._threads[lane].tickets.put(ticket)

    def abandon(self) -> None:
        """Cancel every job, and tell nobody."""
        for ticket in self._open:
            ticket.task = None
            ticket.control.cancel()

    def close(self) -> None:
        """Stop every job, thread and process, and wait until they have gone."""
        self._closed = True
        self.abandon()
        for thread in self._threads.values():
            thread.requestInterruption()
            thread.tickets.put(None)
        for thread in self._threads.values():
            thread.wait()

    def _deliver(self, ticket: _Ticket, message: Update | Outcome) -> None:
        if not isinstance(message, Update):
            del self._open[ticket]
        if ticket.task is not None:
            ticket.task.receive(message)
        if isinstance(message, Failed) and isinstance(message.error, Fault):
            self.faulted.emit(message.error)


class Task(QObject, Generic[Result]):
    """One kind of job that a screen runs again and again. The newest request wins.

    After `started` comes exactly one of `finished`, `failed` and `cancelled`, unless a newer
    request has taken its place. All signals arrive on the window's thread. What is given
    as `finished` sets the type that each job must return.
    """

    started = Signal()
    updated = Signal(object)
    finished = Signal(object)
    failed = Signal(object)
    cancelled = Signal()
    running_changed = Signal(bool)

    def __init__(
        self,
        jobs: Jobs,
        lane: Lane,
        parent: QObject,
        finished: Callable[[Result], object] | None = None,
        failed: OnFailure | None = None,
    ) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.lane = lane
        #: The job's name, such as "A training", if the window should ask before closing on it.
        self.at_stake = ""
        # A list, so that it can be emptied after Qt has destroyed this object.
        self._current: list[_Ticket] = []
        self.destroyed.connect(partial(_release, self._current))
        if finished:
            self.finished.connect(finished)
        if failed:
            self.failed.connect(failed)

    @property
    def running(self) -> bool:
        return bool(self._current)

    def start(self, job: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call `job` in the worker, with `progress=` if it takes that. Name it through `lazy`."""
        queued = self._jobs.busy(self.lane) and not self.running
        _release(self._current)
        ticket = _Ticket(Request(job, args, kwargs, self._jobs.threads), self)
        self._current.append(ticket)
        self._jobs.submit(self.lane, ticket)
        self.running_changed.emit(True)
        self.started.emit()
        if queued:
            self.updated.emit(Update("Waiting for another job"))

    def cancel(self) -> None:
        for ticket in self._current[:]:
            ticket.control.cancel()
            if not ticket.begun:
                self.receive(Stopped())

    def drop(self) -> None:
        """Forget the running job, whose answer is no longer wanted. No outcome is signalled."""
        if self.running:
            _release(self._current)
            self.running_changed.emit(False)

    def keep(self) -> None:
        """Ask the job to finish now with what it has."""
        for ticket in self._current:
            ticket.control.keep()

    def receive(self, message: Update | Outcome) -> None:
        if isinstance(message, Update):
            self.updated.emit(message)
            return
        self.drop()
        match message:
            case Finished(value):
                self.finished.emit(value)
            case Failed(error):
                self.failed.emit(error)
            case Stopped():
                self.cancelled.emit()


def _release(tickets: list[_Ticket], *_: object) -> None:
    while tickets:
        ticket = tickets.pop()
        ticket.task = None
        ticket.control.cancel(_SUPERSEDED_GRACE)
