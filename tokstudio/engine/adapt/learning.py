"""Learning for an existing tokenizer: more tokens after its own, or a whole new vocabulary."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

import numpy as np

from tokstudio.engine.adapt.editor import Editor
from tokstudio.engine.adapt.shrink import prune
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.learn import learn, learn_words
from tokstudio.engine.merge.grow import Rules, resume
from tokstudio.engine.messages import STOPPED, shortfall
from tokstudio.engine.unigram.pruning import learn_unigram
from tokstudio.engine.unigram.symbols import read_symbols
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.models import MODELS, Unigram, WordLevel
from tokstudio.recipe.pre_tokenizers import Split
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import Learned

#: WordPiece and Unigram need no stepping stones, so they choose among this many times the tokens.
_CHOICE = 2
#: A few stray tokens, such as Gemma's ">▁</", do not make a vocabulary one of superwords.
_STRAY_SHARE = 0.0001


def extend(
    tokenizer: Tokenizer,
    counts: Counts,
    add: int,
    *,
    min_frequency: int = 0,
    progress: Progress = SILENT,
) -> tuple[Tokenizer, str]:
    """The tokenizer with up to `add` more tokens, and why there are fewer, if there are."""
    editor = Editor(tokenizer)
    size = len(editor) + add
    if editor.kind == "WordLevel":
        # Its words and the new ones may come to more than a recipe's largest size.
        model = WordLevel.model_construct(vocab_size=size, **_minimum(min_frequency))
        editor.grow_to(learn_words(counts, model, editor.tokens, progress))
    else:
        _add_subwords(editor, counts, size, min_frequency, progress)
    often = f" that occurs at least {min_frequency:,} times" * (min_frequency > 1)
    cause = STOPPED if progress.keep_requested() else f"the corpus offers no other token{often}"
    return editor.tokenizer(), shortfall(len(editor), size, cause)


def retrain(
    tokenizer: Tokenizer,
    counts: Counts,
    size: int,
    *,
    min_frequency: int = 0,
    progress: Progress = SILENT,
) -> tuple[Tokenizer, str]:
    """The new tokenizer, and why it is smaller than `size`, if it is.

    The special and added tokens take the first ids, in their old order.
    """
    editor, old = Editor(tokenizer), tokenizer.vocabulary
    kind = MODELS[old.kind]
    wanted = old.options | _minimum(min_frequency)
    options = {k: v for k, v in wanted.items() if k in kind.model_fields and v is not None}
    reserved = list(dict.fromkeys([*editor.reserved(), *BYTE_TOKENS * old.byte_fallback]))
    # Built unchecked, because the limits of our own forms do not bind another's tokenizer.
    model = kind.model_construct(**options, vocab_size=size)
    learned = learn(counts, model, reserved, word_bounded(tokenizer), progress=progress)
    editor.replace_with(learned)
    return editor.tokenizer(), learned.shortfall


def word_bounded(tokenizer: Tokenizer) -> Pipeline:
    """The pipeline to count with.

    Converted SentencePiece models, such as Llama 2's, hand the model a whole text. Their tokens
    stay within words only because they were learned so, and new ones must be learned so too.
    """
    pipeline, tokens = tokenizer.pipeline, tokenizer.vocabulary.tokens
    marker = pipeline.space_marker
    if not marker or not any(f"a{marker}a" in piece for piece in pipeline.cut("a a")):
        return pipeline
    marker = re.escape(marker)
    spanning = filter(re.compile(f"[^{marker}]{marker}").search, tokens)
    if len(list(spanning)) > _STRAY_SHARE * len(tokens):
        return pipeline
    return pipeline.with_pre_tokenizer(Split(pattern=f"{marker}+[^{marker}]*").as_json())


def _minimum(least: int) -> dict[str, Any]:
    """A model's options for this minimum frequency, as the presets set them."""
    if least < 2:
        return {}
    return {"min_frequency": least, "count_singles_once": True, "keep_characters": True}


def _add_subwords(
    editor: Editor, counts: Counts, size: int, least: int, progress: Progress
) -> None:
    add = size - len(editor)
    letters = _letters(editor, counts, progress)
    missing = [letter for letter in letters if letter not in editor.ids]
    if editor.byte_tokens():  # A character of one byte has a token already.
        missing = [letter for letter in missing if not editor.markers.bare(letter).isascii()]
    # The other half is for tokens that make texts shorter.
    missing = missing[: (add + 1) // 2]
    old = len(editor)
    if editor.kind == "Unigram":
        _add_unigram(editor, counts, _CHOICE * add + len(letters), missing, least, progress)
    else:
        for letter in missing:
            editor.append(letter)
        spare = (_CHOICE - 1) * add * (editor.kind != "BPE")
        _add_merged(editor, counts, size + spare, least, progress)
    if editor.kind != "BPE":
        keep = editor.flags(missing)
        keep[:old] = True
        prune(editor, counts, size, keep, progress, unused_too=True)


def _letters(editor: Editor, counts: Counts, progress: Progress) -> list[str]:
    """The corpus's characters with the word markers that they occur with, commonest first."""
    text = read_symbols(counts, "", progress)
    weights = np.repeat(text.weights, np.diff(text.bounds))
    places = np.ones(len(weights), np.int8)
    places[text.bounds[:-1]] = 0
    places[text.bounds[1:] - 2] += 2
    found = np.zeros((len(text.alphabet) + 1, 4), np.int64)
    np.add.at(found.reshape(-1), 4 * text.symbols[: len(places)] + places, weights)
    letters: Counter[str] = Counter()
    for index, place in zip(*np.nonzero(found[1:]), strict=True):
        letter = editor.markers.mark(
            text.alphabet[index], starts=not place & 1, ends=bool(place & 2)
        )
        letters[letter] += found[index + 1, place]
    return [letter for letter, _ in letters.most_common()]


def _add_merged(editor: Editor, counts: Counts, size: int, least: int, progress: Progress) -> None:
    ids, bounds = PieceEncoder.of(editor.vocabulary()).encode_counted(counts, progress)
    unmerged = [token for token in editor.reserved() if not editor.is_letter(token)]
    ids[np.isin(ids, [editor.ids[token] for token in unmerged])] = -1
    base = Learned(editor.tokens, editor.merges)
    rules = Rules(editor.markers, min_frequency=least, bars_singles=least > 1)
    editor.grow_to(resume(counts, ids, bounds, base, size, rules, progress))


def _add_unigram(
    editor: Editor, counts: Counts, wanted: int, letters: list[str], least: int, progress: Progress
) -> None:
    """Add the tokens of a model of the new text alone, at their scores. Old scores stay."""
    size = wanted + np.count_nonzero(editor.uses(counts, progress)) + 256 * counts.byte_level
    model = Unigram.model_construct(vocab_size=int(size), **_minimum(least))
    fresh = learn_unigram(counts, model, [], progress=progress)
    chosen = set(letters)
    for token, score in zip(fresh.tokens, fresh.scores, strict=True):
        if token not in editor.ids and (len(token) > 1 or token in chosen):
            editor.append(token, score)
