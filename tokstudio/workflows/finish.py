"""The last step of every training: the tokenizer is joined with its facts."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tokstudio.analysis.collisions import collision_note
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.progress import Progress
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.record import CorpusRecord, Record
from tokstudio.workflows.result import TrainResult

SAMPLE_LINES = 200


def finish(
    recipe: Recipe,
    bundle: Bundle,
    corpus: CorpusRecord,
    *,
    started: float,
    vocab_size: int,
    bytes_per_token: float,
    notes: Iterable[str],
    curve: Sequence[tuple[int, float]] = (),
    attachments: Mapping[str, str] | None = None,
    progress: Progress,
) -> TrainResult:
    """`started` is from `time.perf_counter`. Empty notes are left out."""
    sample = sample_lines(recipe.corpus, SAMPLE_LINES, progress=progress)
    notes = [*notes, *_corpus_notes(recipe, corpus), collision_note(recipe, sample)]
    record = Record(
        recipe=recipe,
        corpus=corpus,
        vocab_size=vocab_size,
        seconds=time.perf_counter() - started,
        bytes_per_token=bytes_per_token,
        curve=tuple(curve),
        notes=tuple(filter(None, notes)),
    )
    return TrainResult(bundle, record, tuple(sample), attachments or {})


def _corpus_notes(recipe: Recipe, corpus: CorpusRecord) -> Iterator[str]:
    yield from corpus.notes()
    for source, read in zip(recipe.corpus.sources, corpus.sources, strict=False):
        if source.hash and source.hash != read.hash:
            yield f"{read.name} differs from the text that this recipe was first trained on."
