"""The last steps of every training: whole words are added, and the result is given its facts."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping

from tokstudio.analysis.measure import Measured
from tokstudio.analysis.record import TRAINING_TEXT, Record
from tokstudio.analysis.sizing import Curve
from tokstudio.analysis.word_effects import WordEffect, effect_notes, word_effects
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.engine.adapt.shrink import shrink
from tokstudio.engine.adapt.words import WithWords, add_words
from tokstudio.engine.counts import Counts
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.unused import idle, require_used
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.result import SAMPLE_LINES, TrainResult

#: For other words that the whole words change.
_SEARCHED_LINES = 10_000


def finish(
    recipe: Recipe,
    tokenizer: Tokenizer,
    corpus: CorpusRecord,
    *,
    started: float,
    measured: Measured | None,
    measured_on: str = TRAINING_TEXT,
    curve: Curve = (),
    notes: Iterable[str],
    attachments: Mapping[str, str] | None = None,
    progress: Progress,
) -> TrainResult:
    """`started` is from `time.perf_counter`. Empty notes are left out."""
    require_used(recipe, corpus.reading)
    sample = sample_lines(recipe.corpus, SAMPLE_LINES, progress=progress)
    record = Record(
        recipe=recipe,
        corpus=corpus,
        vocab_size=tokenizer.size,
        seconds=time.perf_counter() - started,
        loss=measured.loss if measured else None,
        bytes_per_token=measured.bytes_per_token if measured else 0,
        curve=tuple(curve),
        measured_on=measured_on,
        measured_bytes=measured.text_bytes if measured else 0,
    )
    notes = [*notes, *record.warnings(), *_corpus_notes(recipe, corpus)]
    record = record.replace(notes=tuple(filter(None, notes)))
    return TrainResult(tokenizer, record, tuple(sample), attachments or {})


def _corpus_notes(recipe: Recipe, corpus: CorpusRecord) -> Iterator[str]:
    yield from corpus.notes()
    if settings := idle(recipe, corpus.reading):
        yield f"These settings had no effect, so no export states them: {', '.join(settings)}."
    for source, read in zip(recipe.corpus.sources, corpus.sources, strict=False):
        if source.hash and source.hash != read.hash:
            yield f"{read.name} differs from the text that this recipe was first trained on."


def with_whole_words(
    tokenizer: Tokenizer,
    recipe: Recipe,
    size: int | None,
    *,
    counts: Counts | None = None,
    progress: Progress = SILENT,
) -> tuple[Tokenizer, list[str]]:
    """The tokenizer with the recipe's words, and notes on the other words that they change.

    To stay within `size`, the tokens that `counts` uses least make way, or else the last learned.
    """
    needed: frozenset[str] = frozenset()
    notes: list[str] = []
    if recipe.whole_words:
        added = add_words(tokenizer, recipe.whole_words, progress=progress)
        notes = effect_notes(*effects_on_corpus(tokenizer, added, recipe, progress))
        tokenizer, needed = added.tokenizer, added.needed
    if size is not None and tokenizer.size > size:
        tokenizer = shrink(tokenizer, counts, size, keep=needed, progress=progress)
    return tokenizer, notes


def effects_on_corpus(
    before: Tokenizer, added: WithWords, recipe: Recipe, progress: Progress
) -> tuple[list[WordEffect], int]:
    """Each word's effect, and how many lines of the corpus were searched for it."""
    lines = sample_lines(recipe.corpus, _SEARCHED_LINES, progress=progress)
    both = before.steady, added.tokenizer.steady
    return word_effects(*both, added.brought, lines), len(lines)
