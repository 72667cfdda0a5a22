"""Exporting from a second process, which imports transformers while this one trains."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, cast

from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import Failed, Fault, Finished, Request
from tokstudio.jobs.worker import Control, Worker
from tokstudio.progress import Progress

if TYPE_CHECKING:
    from tokstudio.workflows.result import ExportReport, TrainResult

#: Seconds that an interrupted export has to clear away its temporary files.
_GRACE = 5


def _warm_up() -> None:
    gc.disable()  # Collecting slows the imports down, and the process ends soon.
    lazy.publish.verify.preload()


#: Starting it early shortens a small training. If nothing is exported, it ends with the program.
WORKER = Worker(warm_up=_warm_up)


@contextmanager
def exporter() -> Iterator[Callable[..., ExportReport]]:
    """A stand-in for `export`. The import takes longer than most trainings, and holds the GIL."""
    with closing(WORKER) as worker:
        worker.start()

        def export(
            result: TrainResult, folder: str, *, force: bool = False, progress: Progress
        ) -> ExportReport:
            request = Request.of(lazy.workflows.result.export, result, folder, force=force)
            return cast("ExportReport", _run(worker, request, progress))

        yield export


def _run(worker: Worker, request: Request, progress: Progress) -> object:
    control = Control()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(worker.run, request, control, lambda u: progress.report(u.stage))
        try:
            outcome = running.result()
        finally:
            control.cancel(_GRACE)  # It is still running only after Ctrl+C.
    match outcome:
        case Finished(value):
            return value
        case Failed(Fault(details=details)):
            raise RuntimeError(details)
        case Failed(error):
            raise error
    raise KeyboardInterrupt
