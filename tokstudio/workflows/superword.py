"""Superwords: BPE as usual up to a switch point, then merges that may span spaces."""

from __future__ import annotations

import re
from dataclasses import replace

from tokstudio.analysis.measure import CountedCorpus, curve_of
from tokstudio.engine.arrays import Ids, Ints
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import EncodedBlock, PieceEncoder, added_frequencies
from tokstudio.engine.learn import learn
from tokstudio.engine.merge.grow import Rules, resume
from tokstudio.engine.messages import STOPPED, shortfall
from tokstudio.errors import Cancelled
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import reserved_tokens, superword_pipeline, vocabulary_of
from tokstudio.recipe.models import Bpe
from tokstudio.recipe.pre_tokenizers import Split
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.spelling import BYTE_CHARS, from_byte_chars
from tokstudio.tokenizer.vocabulary import Learned

#: The second stage's pieces are whole lines, which seldom repeat, so its memory follows the size
#: of its text. It reads a sample of this many bytes for each entry, within these bounds.
SAMPLE_BYTES_PER_TOKEN = 500
LEAST_SAMPLE, MOST_SAMPLE = 16_000_000, 64_000_000
#: Ċ and č spell the bytes of line ends.
_AFTER_A_LINE_END = re.compile("[Ċč][^Ċč]")


def learn_superwords(
    recipe: Recipe,
    counts: Counts,
    sample: CountedCorpus,
    *,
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
        preparing.check()
        lines = sample(line_pipeline(recipe), preparing)
        first = words if _cuts_lines(recipe) else _within_lines(words)
        words, ids, offsets = _replay(first, lines, preparing)
    except Cancelled:
        progress.check()
        return replace(words, curve=(), shortfall=shortfall(len(words.tokens), size, STOPPED))
    rules = Rules(
        min_frequency=model.min_frequency,
        bars_singles=model.bars_singles,
        max_length=model.max_token_length,
        allowed=lambda token: len(from_byte_chars(token).split()) <= model.superword_max_words,
    )
    return resume(lines, ids, offsets, words, size, rules, progress)


def line_pipeline(recipe: Recipe) -> Pipeline:
    """The exported split, but also cut at line ends, which no token spans. Lines merge faster."""
    exported = superword_pipeline(recipe)
    if _cuts_lines(recipe):
        return exported
    cut = Split(pattern=r"[\r\n]+", behavior="MergedWithPrevious").as_json()
    return Pipeline.of(exported.normalizers, [cut, *exported.pre_tokenizers], exported.added)


def _cuts_lines(recipe: Recipe) -> bool:
    return isinstance(recipe.model, Bpe) and recipe.model.superword_split == "lines"


def _within_lines(words: Learned) -> Learned:
    """Without tokens that go on after a line end, where prompts stop and a chat's answers start."""
    dropped = set(filter(_AFTER_A_LINE_END.search, map("".join, words.merges)))
    tokens = [token for token in words.tokens if token not in dropped]
    merges = [pair for pair in words.merges if "".join(pair) not in dropped]
    curve = [(min(size, len(tokens)), figure) for size, figure in words.curve]
    return replace(words, tokens=tokens, merges=merges, curve=curve)


def superword_sample(recipe: Recipe, text: CountedCorpus) -> CountedCorpus:
    """The second stage's text, which the corpus's seed decides. `text` has been read."""
    wanted = max(SAMPLE_BYTES_PER_TOKEN * recipe.model.vocab_size, LEAST_SAMPLE)
    size, corpus = min(wanted, MOST_SAMPLE), recipe.corpus
    # A weight below 1 leaves text unread, so then the size that was read does not tell.
    is_small = text.record.text_bytes <= size * min(1, *(each.weight for each in corpus.sources))
    if 0 < corpus.sample_bytes <= size or (is_small and not corpus.sample_bytes):
        return text
    return text.of(corpus.thinned(size))


def _replay(words: Learned, lines: Counts, progress: Progress) -> tuple[Learned, Ids, Ints]:
    """What the first stage's merges make of whole lines, as in the exported tokenizer.

    That has only the loose split, so its tokens are not always those of the separate words.
    The curve so far is therefore drawn again, for the text and the split that it goes on with.
    """
    progress.report("Applying the first merges")
    vocabulary = vocabulary_of(Bpe(), words, None)
    ids, offsets = PieceEncoder.of(vocabulary).encode_counted(lines, progress)
    frequencies = added_frequencies(lines, len(vocabulary))
    EncodedBlock(0, ids, offsets, lines.counts).tally(frequencies)
    curve = curve_of(vocabulary, frequencies, lines.text_bytes, dict(words.curve))
    return replace(words, curve=curve), ids, offsets
