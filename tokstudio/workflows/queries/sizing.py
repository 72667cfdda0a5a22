"""Choosing a size: the parts that need the run's training text."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from tokstudio.analysis.sizing import Curve, unmerge
from tokstudio.corpus.errors import CorpusError
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import pipeline_of
from tokstudio.runs.store import RunStore
from tokstudio.workflows.open import SavedRun, open_tokenizer
from tokstudio.workflows.queries.runs import load_run, resized
from tokstudio.workflows.result import TrainResult


def rare_shares(run: SavedRun, *, cache: bool = False, progress: Progress = SILENT) -> Curve:
    """At each size of the run's curve, the share of the vocabulary that is rare merged tokens."""
    sizes = dict(RunStore().run(run.id).record.curve)
    points = [
        (size, rare / size) for size, _, rare in _sizes(run, cache, progress) if size in sizes
    ]
    return points[::-1]


def take_size(
    run: SavedRun, size: int, *, cache: bool = False, progress: Progress = SILENT
) -> TrainResult:
    """Save the smaller tokenizer as a run of its own."""
    result = resized(run, size)
    with suppress(CorpusError):  # Only one figure needs the text, which may have gone.
        ratio = next(ratio for at, ratio, _ in _sizes(run, cache, progress) if at == size)
        curve = sorted((dict(result.record.curve) | {size: ratio}).items())
        result = replace(result, record=result.record.replace(bytes_per_token=ratio, curve=curve))
    return load_run(RunStore().save(result.trained, result.record))


def _sizes(run: SavedRun, cache: bool, progress: Progress) -> list[tuple[int, float, int]]:
    """Every size, largest first, with its bytes per token and its number of rare tokens."""
    record, tokenizer = RunStore().run(run.id).record, open_tokenizer(run)
    counts, read = count_corpus(
        record.recipe.corpus, pipeline_of(record.recipe), cache=cache, progress=progress
    )
    if [each.hash for each in read.sources] != [each.hash for each in record.corpus.sources]:
        raise CorpusError("The corpus has changed since this run.", "Train it again.")
    frequencies = PieceEncoder.of(tokenizer.vocabulary).frequencies(
        counts, tokenizer.size, progress, added=True
    )
    merges = tokenizer.vocabulary.merge_ids[:2].T.tolist()
    return [
        (size, counts.text_bytes / tokens, rare)
        for size, tokens, rare in unmerge(frequencies.tolist(), merges)
    ]
