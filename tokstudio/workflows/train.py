"""Training: a recipe in, a tokenizer out."""

from __future__ import annotations

import time
from dataclasses import replace

from tokstudio.analysis.word_effects import WordEffect
from tokstudio.engine.adapt.words import add_words
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.learn import learn
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import (
    assemble,
    has_superwords,
    pipeline_of,
    reserved_tokens,
)
from tokstudio.recipe.assembly.derived import effective_model
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules import require_trainable
from tokstudio.runs.store import RunStore
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.adapt import adapt
from tokstudio.workflows.finish import effects_on_corpus, finish, with_whole_words
from tokstudio.workflows.open import open_tokenizer
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.superword import learn_superwords


def train(
    recipe: Recipe, *, cache: bool = True, cluster: str | None = None, progress: Progress = SILENT
) -> TrainResult:
    """Train in the calling process.

    `cache` keeps the corpus's counts for the next training. `cluster` is the address of a Dask
    scheduler to count on.
    """
    require_trainable(recipe)
    if recipe.base is not None:
        return adapt(recipe, cache=cache, cluster=cluster, progress=progress)
    started = time.perf_counter()
    pipeline = pipeline_of(recipe)
    counts, corpus = count_corpus(
        recipe.corpus, pipeline, cache=cache, cluster=cluster, progress=progress
    )
    if has_superwords(recipe):
        learned = learn_superwords(recipe, counts, cache=cache, cluster=cluster, progress=progress)
    else:
        model, reserved = effective_model(recipe), reserved_tokens(recipe)
        learned = learn(counts, model, reserved, pipeline, progress=progress)
    tokenizer = assemble(recipe, learned)
    ratio = learned.curve[-1][1] if learned.curve else _measured(tokenizer, counts, progress)
    tokenizer, notes = with_whole_words(
        tokenizer, recipe, recipe.model.vocab_size, progress=progress
    )
    return finish(
        recipe,
        tokenizer,
        corpus,
        started=started,
        bytes_per_token=ratio,
        notes=[learned.shortfall, *notes],
        curve=learned.curve,
        progress=progress,
    )


def train_and_save(
    recipe: Recipe, *, cache: bool = True, cluster: str | None = None, progress: Progress = SILENT
) -> TrainResult:
    """Train, and keep the result as a run. A run that cannot be saved costs only a note."""
    result = train(recipe, cache=cache, cluster=cluster, progress=progress)
    try:
        RunStore().save(result.trained, result.record, result.attachments)
    except TokstudioError as error:
        notes = (*result.record.notes, f"This training was not saved as a run. {error.cause}")
        return replace(result, record=result.record.replace(notes=notes))
    return result


def _measured(tokenizer: Tokenizer, counts: Counts, progress: Progress) -> float:
    """Bytes per token on the counted text, for a model whose training does not tell."""
    tokens = int(counts.counts.sum())
    if tokenizer.vocabulary.kind != "WordLevel":
        encoder = PieceEncoder.of(tokenizer.vocabulary)
        tokens = int(encoder.frequencies(counts, tokenizer.size, progress).sum())
    return counts.text_bytes / max(1, tokens + sum(counts.added.values()))


def preview_words(
    recipe: Recipe, *, cache: bool = True, progress: Progress = SILENT
) -> tuple[list[WordEffect], int]:
    """Trains without the words, from cached counts after the first time, and then adds them."""
    base = recipe.base
    if base and (base.action == "shrink" or (base.action == "extend" and not base.add)):
        plain = open_tokenizer(base.tokenizer, progress=progress)
    else:
        plain = train(recipe.replace(whole_words=()), cache=cache, progress=progress).trained
    added = add_words(plain, recipe.whole_words, progress=progress)
    return effects_on_corpus(plain, added, recipe, progress)
