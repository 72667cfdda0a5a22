"""Training: a recipe in, a tokenizer out."""

from __future__ import annotations

import time
from dataclasses import replace

from tokstudio.analysis.measure import CountedCorpus, Measured, curve_of, measure, measure_loss
from tokstudio.analysis.record import TRAINING_SAMPLE, TRAINING_TEXT
from tokstudio.analysis.sizing import Curve
from tokstudio.analysis.word_effects import WordEffect
from tokstudio.corpus.files.listing import pinned
from tokstudio.engine.adapt.words import add_words
from tokstudio.engine.learn import learn
from tokstudio.errors import TokstudioError
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import (
    assemble,
    has_superwords,
    pipeline_of,
    reserved_tokens,
)
from tokstudio.recipe.assembly.derived import effective_model
from tokstudio.recipe.models import Bpe, Unigram
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules import require_trainable
from tokstudio.recipe.unused import carrying, require_used
from tokstudio.runs.store import RunStore
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import Learned
from tokstudio.workflows.adapt import adapt
from tokstudio.workflows.finish import effects_on_corpus, finish, with_whole_words
from tokstudio.workflows.open import open_tokenizer
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.suiting import suited
from tokstudio.workflows.superword import learn_superwords, line_pipeline, superword_sample


@takes_threads
def train(
    recipe: Recipe,
    *,
    cache: bool = True,
    cluster: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
) -> TrainResult:
    """Train in the calling process.

    `cache` keeps the corpus's counts for the next training. `cluster` is the address of a Dask
    scheduler to count on. `threads` is by default the number of cores that the process may use.
    """
    require_trainable(recipe)
    if recipe.base is not None:
        return adapt(recipe, cache=cache, cluster=cluster, progress=progress)
    started = time.perf_counter()
    recipe = recipe.model_copy(update={"corpus": pinned(recipe.corpus, progress)})
    recipe, adjustments = suited(recipe, progress)
    pipeline = pipeline_of(recipe)
    unigram = isinstance(recipe.model, Unigram)
    text = CountedCorpus(
        recipe.corpus, cache=cache, cluster=cluster, unigram=unigram, progress=progress
    )
    counts, corpus = text(pipeline), text.record
    require_used(recipe, corpus.reading)
    sample = superword_sample(recipe, text) if has_superwords(recipe) else None
    if sample:
        learned = learn_superwords(recipe, counts, sample, progress=progress)
    else:
        model, reserved = effective_model(recipe), reserved_tokens(recipe)
        learned = learn(counts, model, reserved, pipeline, progress=progress)
    tokenizer, notes = with_whole_words(
        assemble(recipe, learned), recipe, recipe.model.vocab_size, progress=progress
    )
    progress.report("Measuring")
    measured, curve = _figures(recipe, tokenizer, learned, sample or text, progress)
    is_sampled = measured.text_bytes < text.unweighted()(pipeline).text_bytes if sample else False
    if is_sampled:
        # The last split loses nothing, so the first one's counts tell what all the text loses.
        loss = measure_loss(tokenizer, text.unweighted(), pipeline, progress)
        measured = replace(measured, loss=loss)
    return finish(
        recipe,
        tokenizer,
        corpus,
        started=started,
        measured=measured,
        measured_on=TRAINING_SAMPLE if is_sampled else TRAINING_TEXT,
        curve=curve,
        notes=[*adjustments, learned.shortfall, *notes],
        progress=progress,
    )


def _figures(
    recipe: Recipe, tokenizer: Tokenizer, learned: Learned, text: CountedCorpus, progress: Progress
) -> tuple[Measured, Curve]:
    """Merging counts tokens as it goes, which spares an encoding if nothing has changed since."""
    plain, model = text.unweighted(), recipe.model
    vocabulary = tokenizer.vocabulary
    # Looked up whole, a word may match a token that merging made for another place in a word.
    strays = vocabulary.whole_first and any(vocabulary.markers)
    if recipe.whole_words or strays or not learned.curve or not isinstance(model, Bpe):
        return measure(tokenizer, plain, progress), ()
    if plain is text and not model.limit_alphabet:
        counted = line_pipeline(recipe) if has_superwords(recipe) else tokenizer.pipeline
        tokens = round(text(counted).text_bytes / learned.curve[-1][1])
        return measure(tokenizer, text, progress, pipeline=counted, tokens=tokens), learned.curve
    measured = measure(tokenizer, plain, progress)
    sizes = dict(learned.curve)
    return measured, curve_of(vocabulary, measured.frequencies, measured.text_bytes, sizes)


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


def preview_words(
    recipe: Recipe, *, cache: bool = True, progress: Progress = SILENT
) -> tuple[list[WordEffect], int]:
    """Trains without the words, from cached counts after the first time, and then adds them."""
    base = recipe.base
    if base and (base.action == "shrink" or (base.action == "extend" and not base.add)):
        plain = open_tokenizer(base.source, progress=progress)
    else:
        plain = train(
            carrying(recipe.replace(whole_words=())), cache=cache, progress=progress
        ).trained
    added = add_words(plain, recipe.whole_words, progress=progress)
    return effects_on_corpus(plain, added, recipe, progress)
