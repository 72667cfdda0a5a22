"""Training: a recipe in, a tokenizer out."""

from __future__ import annotations

import time

import numpy as np

from tokstudio.corpus.batch import in_order
from tokstudio.engine.arrays import blocks
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.learn import learn
from tokstudio.jit import THREADS
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly import assemble, has_superwords, pipeline_spec, reserved_tokens
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.derived import effective_model
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules import require_trainable
from tokstudio.workflows.adapt import adapt
from tokstudio.workflows.finish import finish
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.superword import learn_superwords
from tokstudio.workflows.words import with_whole_words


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
    spec = pipeline_spec(recipe)
    counts, corpus = count_corpus(
        recipe.corpus, spec, cache=cache, cluster=cluster, progress=progress
    )
    if has_superwords(recipe):
        vocabulary = learn_superwords(
            recipe, counts, cache=cache, cluster=cluster, progress=progress
        )
    else:
        model, reserved = effective_model(recipe), reserved_tokens(recipe)
        vocabulary = learn(counts, model, reserved, spec=spec, progress=progress)
    bundle, size, notes = assemble(recipe, vocabulary), len(vocabulary.tokens), list[str]()
    ratio = vocabulary.curve[-1][1] if vocabulary.curve else _measured(bundle, counts, progress)
    if recipe.whole_words:
        bundle, notes = with_whole_words(bundle, recipe, recipe.model.vocab_size, progress=progress)
        size = bundle.tokenizer.get_vocab_size()
    return finish(
        recipe,
        bundle,
        corpus,
        started=started,
        vocab_size=size,
        bytes_per_token=ratio,
        notes=[vocabulary.shortfall, *notes],
        curve=vocabulary.curve,
        progress=progress,
    )


def _measured(bundle: Bundle, counts: Counts, progress: Progress) -> float:
    """Bytes per token on the counted text, for a model whose training does not tell."""
    tokens = int(counts.counts.sum())
    if bundle.spec["model"]["type"] != "WordLevel":
        encoder = PieceEncoder(bundle.steady.spec)

        def tokens_in(block: tuple[int, int]) -> int:
            offsets = counts.offsets[block[0] : block[1] + 1]
            _, ends = encoder.encode(counts.data, offsets, counts.byte_level, progress=progress)
            return int(np.diff(ends) @ counts.counts[block[0] : block[1]])

        tokens = sum(in_order(tokens_in, blocks(counts.offsets, 1 << 19), THREADS))
    return counts.text_bytes / max(1, tokens + sum(counts.added.values()))
