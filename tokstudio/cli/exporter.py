"""Verifying an export in a second process, which imports transformers while this one trains."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import Failed, Fault, Finished, Request
from tokstudio.jobs.worker import Control, Worker
from tokstudio.progress import Progress

if TYPE_CHECKING:
    from tokstudio.tokenizer.tokenizer import Tokenizer
    from tokstudio.workflows.result import ExportReport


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

        def reload(
            tokenizer: Tokenizer, folder: Path, texts: Sequence[str], progress: Progress
        ) -> str:
            request = Request(lazy.publish.verify.first_difference, (tokenizer, folder, texts))
            return cast(str, _run(worker, request, progress))

        yield partial(lazy.workflows.result.export, reload=reload)


def _run(worker: Worker, request: Request, progress: Progress) -> object:
    control = Control()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(worker.run, request, control, lambda u: progress.report(u.stage))
        try:
            outcome = running.result()
        finally:
            control.cancel()  # It is still running only after Ctrl+C.
    match outcome:
        case Finished(value):
            return value
        case Failed(Fault(details=details)):
            raise RuntimeError(details)
        case Failed(error):
            raise error
    raise KeyboardInterrupt
