"""From counts to a vocabulary, for every kind of model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from string import hexdigits

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Flags
from tokstudio.engine.counts import Counts
from tokstudio.engine.merge.alphabet import first_tokens
from tokstudio.engine.merge.grow import Rules, grow
from tokstudio.engine.messages import require_room, shortfall
from tokstudio.engine.unigram.pruning import learn_unigram
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.models import Bpe, Model, Unigram, WordLevel, WordPiece
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.spelling import WordMarkers, to_byte_chars
from tokstudio.tokenizer.vocabulary import Learned


def learn(
    counts: Counts,
    model: Model,
    reserved: Sequence[str],
    pipeline: Pipeline = Pipeline(),  # noqa: B008 (it is immutable)
    *,
    progress: Progress = SILENT,
) -> Learned:
    """The `reserved` tokens take the first ids, and no learned token spells one of them.

    `pipeline` made the pieces, and tells which characters the alphabet must have.
    """
    if isinstance(model, Unigram):
        return learn_unigram(
            counts, model, reserved, required=pipeline.space_characters, progress=progress
        )
    if isinstance(model, WordLevel):
        return learn_words(counts, model, reserved, progress)
    return learn_merges(counts, model, reserved, pipeline, progress)


_TASK_SIZE = 1 << 15
#: The lowest first byte of a character of one, two, three and four bytes.
_FIRST_OF_LENGTH = (0x00, 0xC0, 0xE0, 0xF0)


def learn_words(
    counts: Counts, model: WordLevel, reserved: Sequence[str], progress: Progress
) -> Learned:
    size = model.vocab_size
    require_room(size, len(reserved) + 1, f"the {len(reserved):,} reserved tokens and one word")
    chosen = np.flatnonzero(_often_enough(counts, model))
    if len(chosen) > size:
        times = counts.counts[chosen]
        chosen = chosen[times >= np.partition(times, -size)[-size]]
    words = _best(counts, chosen, size, progress)
    tokens = list(dict.fromkeys([*reserved, *words]))[:size]
    cause = "the corpus has no other word"
    if model.min_frequency > 1:
        cause += f" that occurs at least {model.min_frequency:,} times"
    return Learned(tokens, shortfall=shortfall(len(tokens), size, cause))


def _often_enough(counts: Counts, model: WordLevel) -> Flags:
    enough: Flags = counts.counts >= model.min_frequency
    if model.bars_singles and counts.singles is not None:
        enough &= ~counts.singles
    if model.keep_characters:
        first_bytes = counts.data[counts.offsets[:-1]]
        enough |= np.diff(counts.offsets) == np.digitize(first_bytes, _FIRST_OF_LENGTH)
    return enough


def _best(counts: Counts, chosen: NDArray[np.intp], size: int, progress: Progress) -> list[str]:
    """The first `size` of the chosen pieces, of which ties can make millions."""
    spell, data = to_byte_chars if counts.byte_level else bytes.decode, counts.data.data
    best: list[tuple[int, str]] = []
    for done in range(0, len(chosen), _TASK_SIZE):
        progress.report("Choosing words", done, len(chosen), "words")
        part = chosen[done : done + _TASK_SIZE]
        places = map(slice, counts.offsets[part].tolist(), counts.offsets[part + 1].tolist())
        words = [spell(data[place].tobytes()) for place in places]
        best += zip((-counts.counts[part]).tolist(), words, strict=True)
        best.sort()
        del best[size:]
    return [word for _, word in best]


#: All that the byte-fallback decoder reads as a byte, which is more than its own 256 tokens.
_READ_AS_BYTES = tuple(f"<0x{high}{low}>" for high in f"+{hexdigits}" for low in hexdigits)


def learn_merges(
    counts: Counts,
    model: Bpe | WordPiece,
    reserved: Sequence[str],
    pipeline: Pipeline,
    progress: Progress,
) -> Learned:
    byte_fallback = isinstance(model, Bpe) and model.byte_fallback
    rules = Rules(
        WordMarkers(model.continuing_subword_prefix, getattr(model, "end_of_word_suffix", "")),
        min_frequency=model.min_frequency,
        bars_singles=model.bars_singles,
        max_length=model.max_token_length,
        taken=(*reserved, *_READ_AS_BYTES * byte_fallback),
    )
    start = first_tokens(
        counts,
        reserved,
        rules,
        pipeline,
        limit=model.limit_alphabet,
        byte_fallback=byte_fallback,
        progress=progress,
    )
    require_room(
        model.vocab_size,
        len(start.vocabulary.tokens),
        f"the {len(reserved):,} reserved tokens and the alphabet",
        "" if counts.byte_level else "An alphabet limit leaves the rarest characters out.",
    )
    vocabulary = grow(start, model.vocab_size, rules, progress)
    # WordPiece cuts by longest match, so neither the merges nor their token counts apply to it.
    return vocabulary if isinstance(model, Bpe) else replace(vocabulary, merges=(), curve=())
