"""Runs functions on a Dask cluster, with progress, Cancel, and errors in the order of the work.

The scheduler imports this module too, and no other of ours but the small ones named here.
"""

from __future__ import annotations

import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.machine import using_threads
from tokstudio.progress import Progress, Update
from tokstudio.version import VERSION

Result = TypeVar("Result")

CONNECT_SECONDS = 5.0
NO_WORKER_SECONDS = 60.0
_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 0.5
#: About how many reports of progress all tasks together send in a second.
_REPORTS = 20
_TOPIC = "tokstudio"
_INSTALL = 'pip install ".[cluster]" in tokstudio\'s source folder'


@dataclass(eq=False)
class Task(Generic[Result]):
    """Its result stays on the workers until it is asked for. If it is lost, Dask makes it again."""

    future: Any
    #: The bytes of the corpus that it stands for, and how many of them it has read.
    size: int = 0
    done: float = 0
    #: The last result so far that it has reported.
    partial: Any = None

    @property
    def has_succeeded(self) -> bool:
        return bool(self.future.status == "finished")


class Cluster:
    def __init__(self, client: Any, address: str, progress: Progress) -> None:
        self._client, self._progress = client, progress
        self._explained = partial(_explained, address)
        self._running: dict[str, Task[Any]] = {}
        self._news = threading.Event()
        self._stage, self._done, self._total = "", 0.0, 0
        #: The threads of each worker, by its address.
        self.workers: dict[str, int] = {}
        self._shunned: set[str] = set()
        self._staffed_at, self._counted_at = time.monotonic(), -_CENSUS_SECONDS
        with self._explained():
            client.subscribe_topic(_TOPIC, self._hear)
        self._count_workers()

    @property
    def threads(self) -> int:
        return max(1, sum(self.workers.values()))

    def begin(self, stage: str, total: int = 0) -> None:
        """The sizes of the tasks from now on add up to `total`."""
        self._stage, self._done, self._total = stage, 0, total

    def rename(self, stage: str) -> None:
        self._stage = stage

    def submit(
        self,
        job: Callable[..., Result],
        *inputs: Task[Any],
        size: int = 0,
        near: str = "",
    ) -> Task[Result]:
        """Start `job(*results of inputs, progress)`, if possible on the worker `near`."""
        call = _Call(pickle.dumps(job), _versions(), self.threads / _REPORTS)
        with self._explained():
            future = self._client.submit(
                _run,
                call,
                *(task.future for task in inputs),
                pure=False,
                workers=[near] if near else list(self.workers) if self._shunned else None,
                allow_other_workers=bool(near),
            )
        task = self._running[future.key] = Task[Result](future, size)
        future.add_done_callback(lambda _: self._news.set())
        return task

    def ask_each(self, question: Callable[[Progress], Result]) -> dict[str, Result]:
        """The answers, by the address of the worker that gave them."""
        self.wait(lambda: True)
        tasks = [self.submit(partial(_signed, question), near=worker) for worker in self.workers]
        return dict(map(self.result, tasks))

    def shun(self, workers: Iterable[str]) -> None:
        """Give these no more work."""
        self._shunned.update(workers)
        self.workers = {at: count for at, count in self.workers.items() if at not in self._shunned}

    def wait(self, until: Callable[[], object]) -> None:
        """Of several tasks that fail, the error of the first to be submitted is raised."""
        while True:
            self._news.clear()
            for key in [key for key, task in self._running.items() if task.has_succeeded]:
                self._done += self._running.pop(key).size
            ended = [task.future for task in self._running.values() if task.future.done()]
            if ended and ended[0] is next(iter(self._running.values())).future:
                with self._explained():
                    ended[0].result()
            self._count_workers()
            self._report()
            if not ended and self.workers and until():
                return
            self._news.wait(_POLL_SECONDS)

    def wait_for_room(self) -> None:
        """Until a thread is free. Dask would queue a task behind one of any length."""
        self.wait(lambda: len(self._running) < self.threads)

    def result(self, task: Task[Result]) -> Result:
        self.wait(lambda: task.has_succeeded)
        with self._explained():
            result: Result = task.future.result()
        return result

    def abandon(self) -> None:
        """Stop all that is under way."""
        with self._explained():
            self._client.cancel([task.future for task in self._running.values()])
        self._running = {}

    def own_progress(self) -> Progress:
        """For a share of the stage that this process does itself."""
        share = Task[None](None)

        def listen(update: Update) -> None:
            self._done += update.done - share.done
            share.done = update.done
            self._report()

        return self._progress.listened(listen)

    def _hear(self, event: tuple[float, Sequence[Any]]) -> None:
        key, done, so_far = event[1]
        if task := self._running.get(key):
            task.done = min(done, task.size)
            if so_far:
                task.partial = pickle.loads(so_far)
                self._news.set()

    def _report(self) -> None:
        if not self.workers:
            self._progress.report("Waiting for a worker")
        elif self._stage:
            done = self._done + sum(task.done for task in self._running.values())
            self._progress.report(self._stage, min(done, self._total), self._total, "bytes")

    def _count_workers(self) -> None:
        self._progress.check()
        now = time.monotonic()
        if self.workers and now - self._counted_at < _CENSUS_SECONDS:
            return
        with self._explained():
            self.workers, self._counted_at = self._client.nthreads(), now
        self.shun(())
        if self.workers:
            self._staffed_at = now
        elif now - self._staffed_at > NO_WORKER_SECONDS:
            raise TokstudioError(
                f"The cluster has had no worker for {NO_WORKER_SECONDS:.0f} seconds.",
                f'Start one with "dask worker {self._client.scheduler.address}", or go without '
                "the cluster.",
            )


class _Call:
    """Not a tuple or a dataclass, because Dask would search those for tasks.

    The job is unpickled only by a worker, and only once its version is known to be right.
    """

    def __init__(self, job: bytes, versions: str, quiet_seconds: float) -> None:
        self.job, self.versions, self.quiet_seconds = job, versions, quiet_seconds


def _run(call: _Call, *inputs: object) -> object:
    """Runs on a worker. Dask runs a task on each of its threads, so a task has just one."""
    import distributed

    if call.versions != _versions():
        raise TokstudioError(
            f"A worker runs {_versions()}, but this machine runs {call.versions}.",
            "Install the same versions everywhere: others may cut the text differently.",
        )
    worker = distributed.get_worker()
    key, sent_at = worker.get_current_task(), time.monotonic()
    state = worker.state.tasks[key]

    def send(update: Update) -> None:
        nonlocal sent_at
        if update.partial is not None or time.monotonic() - sent_at > call.quiet_seconds:
            sent_at = time.monotonic()
            so_far = b"" if update.partial is None else pickle.dumps(update.partial)
            worker.log_event(_TOPIC, (key, update.done, so_far))

    # Dask cannot stop a task that runs. It only marks it.
    progress = Progress(send, cancelled=lambda: state.state == "cancelled")
    try:
        with using_threads(1):
            return pickle.loads(call.job)(*inputs, progress)
    except Cancelled:
        raise distributed.Reschedule from None


def _signed(question: Callable[[Progress], Result], progress: Progress) -> tuple[str, Result]:
    import distributed

    return distributed.get_worker().address, question(progress)


@cache
def _versions() -> str:
    return f"tokstudio {VERSION} with tokenizers {version('tokenizers')}"


@contextmanager
def connected(address: str, progress: Progress) -> Iterator[Cluster]:
    try:
        import dask.config
        import distributed
    except ImportError as error:
        raise TokstudioError(
            "A cluster needs Dask, which is not installed.",
            f"Run {_INSTALL}, or go without the cluster.",
        ) from error

    progress.report("Connecting to the cluster")
    try:
        client = distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TokstudioError(
            f"No Dask scheduler answers at {address}: {error}.",
            'Start one with "dask scheduler", and give the address that it prints, such as'
            " tcp://10.0.0.5:8786.",
        ) from error
    # Text is sent inside its task: unlike scattered data, that survives the death of a worker.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    with client, dask.config.set(quiet):
        yield Cluster(client, address, progress)


@contextmanager
def _explained(address: str) -> Iterator[None]:
    """Around each use of Dask, and nothing else: the job has its own files and errors."""
    import distributed

    try:
        yield
    except distributed.KilledWorker as error:
        raise TokstudioError(
            "Several workers died at the same task.",
            "See their logs. Each thread needs about 500 MB of memory, and one worker must hold "
            "all the distinct pieces twice.",
        ) from error
    except (OSError, CancelledError) as error:
        raise TokstudioError(
            f"The connection to the scheduler at {address} was lost.",
            "Check that it is running, and start again.",
        ) from error
    except (ImportError, RuntimeError) as error:
        raise TokstudioError(
            f"The cluster could not run tokstudio's code: {error}",
            f"Run {_INSTALL} for the scheduler and every worker, with {_versions()}.",
        ) from error
