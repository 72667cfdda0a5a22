"""What the window does with saved runs, as jobs."""

from __future__ import annotations

from contextlib import suppress

from tokstudio.analysis.finding import Finding
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.progress import SILENT, Progress
from tokstudio.runs.store import RunStore
from tokstudio.workflows.check import check
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.shelf import SavedRun

_SAMPLE_LINES = 200


def load_run(run_id: str) -> TrainResult:
    """The run as its training returned it. The sample is read anew, as no run stores one."""
    store, sample = RunStore(), []
    record = store.run(run_id).record
    with suppress(CorpusError):  # A run outlives its corpus.
        sample = sample_lines(record.recipe.corpus, _SAMPLE_LINES)
    return TrainResult(store.bundle(run_id), record, tuple(sample), store.attachments(run_id))


def check_run(run: SavedRun, *, progress: Progress = SILENT) -> list[Finding]:
    return check(load_run(run.id), progress=progress)
