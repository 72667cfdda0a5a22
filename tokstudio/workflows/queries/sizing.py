"""Choosing a size: the parts that need the run's training text."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from tokstudio.analysis.measure import CountedCorpus, Measured, curve_of, measure, smaller_sizes
from tokstudio.analysis.record import TRAINING_TEXT
from tokstudio.analysis.sizing import Curve
from tokstudio.corpus.errors import CorpusError
from tokstudio.progress import SILENT, Progress
from tokstudio.runs.store import RunStore
from tokstudio.workflows.open import SavedRun, open_tokenizer
from tokstudio.workflows.queries.runs import load_run, resized
from tokstudio.workflows.result import TrainResult


def rare_shares(run: SavedRun, *, cache: bool = False, progress: Progress = SILENT) -> Curve:
    """At each size of the run's curve, the share of the vocabulary that is rare merged tokens."""
    sizes = dict(RunStore().run(run.id).record.curve)
    measured = _measured(run, cache, progress)
    every = smaller_sizes(open_tokenizer(run).vocabulary, measured.frequencies, measured.text_bytes)
    return [(size, every[size][1] / size) for size in sizes]


def take_size(
    run: SavedRun, size: int, *, cache: bool = False, progress: Progress = SILENT
) -> TrainResult:
    """Save the smaller tokenizer as a run of its own."""
    result = resized(run, size)
    with suppress(CorpusError):  # Only the figures need the text, which may have gone.
        measured, sizes = _measured(run, cache, progress), {size, *dict(result.record.curve)}
        vocabulary = open_tokenizer(run).vocabulary
        curve = curve_of(vocabulary, measured.frequencies, measured.text_bytes, sizes)
        record = result.record.replace(
            loss=measured.loss,
            bytes_per_token=curve[-1][1],
            curve=curve,
            measured_on=TRAINING_TEXT,
            measured_bytes=measured.text_bytes,
        )
        result = replace(result, record=record)
    return load_run(RunStore().save(result.trained, result.record))


def _measured(run: SavedRun, cache: bool, progress: Progress) -> Measured:
    record, tokenizer = RunStore().run(run.id).record, open_tokenizer(run)
    text = CountedCorpus(record.recipe.corpus.unweighted(), cache=cache, progress=progress)
    text(tokenizer.pipeline)
    if [each.hash for each in text.record.sources] != [each.hash for each in record.corpus.sources]:
        raise CorpusError("The corpus has changed since this run.", "Train it again.")
    return measure(tokenizer, text, progress)
