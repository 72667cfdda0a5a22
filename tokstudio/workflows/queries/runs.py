"""What the window does with saved runs, as jobs."""

from __future__ import annotations

from contextlib import suppress

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.preview import Preview, preview_text
from tokstudio.analysis.sizing import truncate, why_not_resizable
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import assemble
from tokstudio.runs.store import RunStore
from tokstudio.tokenizer.vocabulary import Learned
from tokstudio.workflows.check import check
from tokstudio.workflows.open import SavedRun, open_tokenizer
from tokstudio.workflows.result import SAMPLE_LINES, TrainResult


def load_run(run_id: str) -> TrainResult:
    """The run as its training returned it. The sample is read anew, as no run stores one."""
    store, sample = RunStore(), []
    record = store.run(run_id).record
    with suppress(CorpusError):  # A run outlives its corpus.
        sample = sample_lines(record.recipe.corpus, SAMPLE_LINES)
    return TrainResult(store.tokenizer(run_id), record, tuple(sample), store.attachments(run_id))


def check_run(run: SavedRun, *, progress: Progress = SILENT) -> list[Finding]:
    return check(load_run(run.id), progress=progress)


def resized(run: SavedRun, size: int) -> TrainResult:
    """The tokenizer that training the run's recipe at `size` gives. Nothing is read or saved."""
    record, tokenizer = RunStore().run(run.id).record, open_tokenizer(run)
    if reason := why_not_resizable(record):
        raise TokstudioError(reason, "Sweep the sizes instead.")
    if size > record.vocab_size:
        raise TokstudioError(f"This run has {record.vocab_size:,} tokens.", "Train a larger one.")
    smaller = truncate(
        Learned(tokenizer.tokens, tokenizer.vocabulary.merges, curve=record.curve), size
    )
    recipe = record.recipe.with_options(vocab_size=size)
    record = record.replace(
        recipe=recipe,
        vocab_size=size,
        curve=smaller.curve,
        bytes_per_token=dict(record.curve).get(size, 0),
        notes=(f"Cut from a run of {record.vocab_size:,} tokens.", *record.warnings()),
    )
    return TrainResult(assemble(recipe, smaller), record)


def preview_at(run: SavedRun, size: int, text: str) -> Preview:
    return preview_text(resized(run, size).trained, text)
