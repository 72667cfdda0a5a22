"""Superwords: BPE as usual up to a switch point, then merges that may span spaces."""

from __future__ import annotations

from dataclasses import replace

from tokstudio.engine.arrays import Ids, Ints
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.learn import learn
from tokstudio.engine.merge.grow import Rules, resume
from tokstudio.engine.messages import STOPPED, shortfall
from tokstudio.errors import Cancelled
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import reserved_tokens, superword_pipeline, vocabulary_of
from tokstudio.recipe.models import Bpe
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.spelling import BYTE_CHARS, from_byte_chars
from tokstudio.tokenizer.vocabulary import Learned

#: The second stage's pieces are whole lines, which seldom repeat, so its memory follows the size
#: of its text. It reads a sample of this many bytes for each entry, within these bounds.
SAMPLE_BYTES_PER_TOKEN = 500
LEAST_SAMPLE, MOST_SAMPLE = 16_000_000, 64_000_000


def learn_superwords(
    recipe: Recipe,
    counts: Counts,
    *,
    cache: bool = True,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> Learned:
    """`counts` are of the recipe's own pipeline. The result is for `superword_pipeline(recipe)`."""
    model, reserved = recipe.model, reserved_tokens(recipe)
    assert isinstance(model, Bpe)
    size = model.vocab_size
    least = min(size, len({*reserved, *BYTE_CHARS}))
    switch = max(least, round(size * (1 - model.superword_share)))
    words = learn(counts, model.replace(vocab_size=switch), reserved, progress=progress)
    # These steps have nothing to keep, so a request to stop and keep cancels them.
    preparing = progress.relayed(also_stop=progress.keep_requested)
    try:
        lines = _sample(recipe, cache, cluster, preparing)
        ids, offsets = _replay(words, lines, preparing)
    except Cancelled:
        progress.check()
        return replace(words, shortfall=shortfall(len(words.tokens), size, STOPPED))
    rules = Rules(
        min_frequency=model.min_frequency,
        max_length=model.max_token_length,
        allowed=lambda token: len(from_byte_chars(token).split()) <= model.superword_max_words,
    )
    return resume(lines, ids, offsets, words, size, rules, progress)


def _sample(recipe: Recipe, cache: bool, cluster: str | None, progress: Progress) -> Counts:
    """The second stage's pieces, from a sample that the corpus's seed decides."""
    progress.check()
    wanted = max(SAMPLE_BYTES_PER_TOKEN * recipe.model.vocab_size, LEAST_SAMPLE)
    size = min(wanted, MOST_SAMPLE, recipe.corpus.sample_bytes or MOST_SAMPLE)
    corpus, pipeline = recipe.corpus.replace(sample_bytes=size), superword_pipeline(recipe)
    return count_corpus(corpus, pipeline, cache=cache, cluster=cluster, progress=progress)[0]


def _replay(words: Learned, lines: Counts, progress: Progress) -> tuple[Ids, Ints]:
    """What the first stage's merges make of whole lines, as in the exported tokenizer.

    That has only the loose split, so its tokens are not always those of the separate words.
    """
    progress.report("Applying the first merges")
    return PieceEncoder.of(vocabulary_of(Bpe(), words, None)).encode_counted(lines, progress)
