"""Starting from an existing tokenizer: extending it, shrinking it, or retraining its pipeline."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from tokstudio.analysis.measure import CountedCorpus, Measured, measure
from tokstudio.analysis.record import Comparison, TextComparison
from tokstudio.corpus.files.listing import pinned
from tokstudio.display import counted
from tokstudio.engine.adapt import learning
from tokstudio.engine.adapt.editor import id_map
from tokstudio.engine.adapt.words import rename
from tokstudio.errors import TokstudioError
from tokstudio.files import resource
from tokstudio.hub.names import repo_problem
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.base import Base, VocabularyFile, naming
from tokstudio.recipe.corpus import SAMPLE_NAME, Corpus, CorpusLike, Source
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules import require_trainable
from tokstudio.recipe.unused import refuse
from tokstudio.tokenizer.filenames import COMPARISON, ID_MAP, SNIPPET
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.finish import finish, with_whole_words
from tokstudio.workflows.open import TokenizerSource, open_tokenizer
from tokstudio.workflows.result import TrainResult

_TRAINING = "Training text"
_GENERAL_TEXT = Corpus(sources=(Source(kind="sample", location=SAMPLE_NAME),))


@takes_threads
def extend(
    tokenizer: TokenizerSource,
    corpus: CorpusLike = (),
    add: int = 0,
    *,
    rename: Mapping[str, str] | None = None,
    cache: bool = True,
    cluster: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: object,
) -> TrainResult:
    """Learn `add` tokens from `corpus`. Every old id stays.

    `rename` gives reserved tokens a new text. `options` are a recipe's, such as `held_out=0.05`,
    `min_frequency=1` or `whole_words=["C++"]`. One that adapting has no use for is refused.
    """
    base = {"action": "extend", "add": add, "rename": list((rename or {}).items())}
    return _run(tokenizer, corpus, base, options, cache, cluster, progress)


@takes_threads
def shrink(
    tokenizer: TokenizerSource,
    corpus: CorpusLike,
    vocab_size: int,
    *,
    cache: bool = True,
    cluster: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: object,
) -> TrainResult:
    """Keep the `vocab_size` tokens that `corpus` needs most. Ids move."""
    options["vocab_size"] = vocab_size
    return _run(tokenizer, corpus, {"action": "shrink"}, options, cache, cluster, progress)


@takes_threads
def retrain(
    tokenizer: TokenizerSource,
    corpus: CorpusLike,
    vocab_size: int,
    *,
    cache: bool = True,
    cluster: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: object,
) -> TrainResult:
    """Keep the pipeline, the special tokens and the template, and learn a new vocabulary."""
    options["vocab_size"] = vocab_size
    return _run(tokenizer, corpus, {"action": "retrain"}, options, cache, cluster, progress)


def _run(
    tokenizer: TokenizerSource,
    corpus: CorpusLike,
    base: Mapping[str, object],
    options: Mapping[str, object],
    cache: bool,
    cluster: str | None,
    progress: Progress,
) -> TrainResult:
    opened = open_tokenizer(tokenizer, progress=progress)
    name = os.fspath(tokenizer) if isinstance(tokenizer, str | os.PathLike) else opened.name
    source = tokenizer if isinstance(tokenizer, VocabularyFile) else name or "unsaved"
    recipe = Recipe(corpus=Corpus.of(corpus)).with_options(
        base={**naming(source), **base}, **options
    )
    require_trainable(recipe)
    return adapt(recipe, tokenizer=opened, cache=cache, cluster=cluster, progress=progress)


def adapt(
    recipe: Recipe,
    *,
    tokenizer: Tokenizer | None = None,
    cache: bool = True,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> TrainResult:
    """Carry out `recipe.base`, on `tokenizer` if that is open already."""
    started, base = time.perf_counter(), recipe.base or Base()
    settings = _overrides(base)
    if base.action == "extend" and not (base.add or base.rename or recipe.whole_words or settings):
        raise TokstudioError(
            "There is nothing to add.", "Give a number of tokens, whole words or a token to rename."
        )
    if cluster and not recipe.corpus.sources:
        refuse({"cluster": "There is no corpus to count."})
    before = rename(tokenizer or open_tokenizer(base.source, progress=progress), base.rename)
    recipe = recipe.model_copy(update={"corpus": pinned(recipe.corpus, progress)})
    unigram = before.vocabulary.kind == "Unigram" and base.action != "shrink"
    text = CountedCorpus(
        recipe.corpus, cache=cache, cluster=cluster, unigram=unigram, progress=progress
    )
    after, notes = _changed(before, base, recipe, text, progress)
    after = after.with_settings(**settings, converted_from="")

    progress.report("Comparing old and new")
    texts = {_TRAINING: text.unweighted()} if recipe.corpus.sources else {}
    if recipe.corpus.held_out:
        texts["Held-out text"] = text.of(recipe.corpus.unweighted(), "held_out")
    texts["General English"] = CountedCorpus(_GENERAL_TEXT, progress=progress)
    old, new = (_measure_all(each, texts, progress) for each in (before, after))
    comparison = Comparison(
        size_before=before.size,
        size_after=after.size,
        texts=tuple(_compared(name, old[name], new[name]) for name in texts),
    )
    attachments = {
        COMPARISON: comparison.model_dump_json(indent=2) + "\n",
        ID_MAP: id_map(before, after),
        SNIPPET: resource(f"templates/{SNIPPET}").read_text(encoding="utf-8"),
    }
    return finish(
        _anchored(recipe, base),
        after,
        text.record if text.record.sources else text.unweighted().record,
        started=started,
        measured=new.get(_TRAINING),
        notes=["\n".join(_summary(base, comparison)), *notes],
        attachments=attachments,
        progress=progress,
    )


def _overrides(base: Base) -> dict[str, object]:
    """The settings of the tokenizer that the recipe replaces."""
    return base.model_dump(include={"max_length", "padding_side"}, exclude_defaults=True)


def _anchored(recipe: Recipe, base: Base) -> Recipe:
    """A path such as clients/acme is made absolute, lest an export take it for a Hub name."""
    if "/" in base.tokenizer and not repo_problem(base.tokenizer) and Path(base.tokenizer).exists():
        return recipe.updated({"base.tokenizer": str(Path(base.tokenizer).absolute())})
    return recipe


def _changed(
    tokenizer: Tokenizer, base: Base, recipe: Recipe, text: CountedCorpus, progress: Progress
) -> tuple[Tokenizer, list[str]]:
    size, counts, note = recipe.model.vocab_size, None, ""
    least = base.min_frequency
    if base.action == "shrink":
        counts = text(learning.word_bounded(tokenizer))
        if tokenizer.size <= size:
            note = f"The tokenizer had no more than {counted(size, 'token')} to begin with."
    elif base.action == "retrain":
        tokenizer, note = learning.retrain(
            tokenizer,
            text(learning.word_bounded(tokenizer)),
            size,
            min_frequency=least,
            progress=progress,
        )
    elif base.add:
        tokenizer, note = learning.extend(
            tokenizer,
            text(learning.word_bounded(tokenizer)),
            base.add,
            min_frequency=least,
            progress=progress,
        )
    limit = None if base.action == "extend" else size
    tokenizer, notes = with_whole_words(tokenizer, recipe, limit, counts=counts, progress=progress)
    return tokenizer, [note, *notes]


def _summary(base: Base, comparison: Comparison) -> Iterator[str]:
    sizes = f"From {comparison.size_before:,} tokens to {comparison.size_after:,}"
    yield f"{sizes}; {'every old id stays' if base.action == 'extend' else 'ids have moved'}."
    yield from map(str, comparison.texts)
    if base.action != "extend" or comparison.size_after > comparison.size_before:
        yield f"To fit a trained model to it, run {SNIPPET} from the exported folder."


def _measure_all(
    tokenizer: Tokenizer, texts: Mapping[str, CountedCorpus], progress: Progress
) -> dict[str, Measured]:
    words = learning.word_bounded(tokenizer)
    return {name: measure(tokenizer, texts[name], progress, pipeline=words) for name in texts}


def _compared(text: str, old: Measured, new: Measured) -> TextComparison:
    return TextComparison(
        text=text,
        text_bytes=old.text_bytes,
        tokens_before=old.tokens,
        tokens_after=new.tokens,
        unknown_before=old.unknown_tokens,
        unknown_after=new.unknown_tokens,
        lost_before=old.loss.share,
        lost_after=new.loss.share,
    )
