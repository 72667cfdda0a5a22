"""New tokens for an existing tokenizer, learned from counts. Every old id stays."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from tokstudio.engine.adapt.draft import Draft
from tokstudio.engine.adapt.shrink import prune
from tokstudio.engine.counts import Counts
from tokstudio.engine.learn import learn_words
from tokstudio.engine.merge.grow import resume
from tokstudio.engine.messages import STOPPED, shortfall
from tokstudio.engine.unigram.pruning import learn_unigram
from tokstudio.engine.unigram.symbols import read_symbols
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.models import Unigram, WordLevel
from tokstudio.recipe.vocabulary import Vocabulary

#: WordPiece and Unigram need no stepping stones, so they choose among this many times the tokens.
_CHOICE = 2


def extend(
    bundle: Bundle, counts: Counts, add: int, *, progress: Progress = SILENT
) -> tuple[Bundle, str]:
    """The tokenizer with up to `add` more tokens, and why there are fewer, if there are."""
    draft = Draft(bundle)
    size = len(draft) + add
    if draft.kind == "WordLevel":
        # Its words and the new ones may come to more than a recipe's largest size.
        model = WordLevel.model_construct(vocab_size=size)
        draft.set_vocabulary(learn_words(counts, model, draft.tokens, progress))
    else:
        _add_subwords(draft, counts, size, progress)
    cause = STOPPED if progress.keep_requested() else "the corpus offers no other token"
    return draft.bundle(), shortfall(len(draft), size, cause)


def _add_subwords(draft: Draft, counts: Counts, size: int, progress: Progress) -> None:
    add = size - len(draft)
    letters = _letters(draft, counts, progress)
    missing = [letter for letter in letters if letter not in draft.ids]
    if draft.byte_tokens():  # A character of one byte has a token already.
        missing = [letter for letter in missing if not draft.rules.bare(letter).isascii()]
    # The other half is for tokens that make texts shorter.
    missing = missing[: (add + 1) // 2]
    old = {*draft.tokens, *missing}
    if draft.kind == "Unigram":
        _add_unigram(draft, counts, _CHOICE * add + len(letters), missing, progress)
    else:
        for letter in missing:
            draft.append(letter)
        _add_merged(draft, counts, size + (_CHOICE - 1) * add * (draft.kind != "BPE"), progress)
    if draft.kind != "BPE":
        uses = zip(draft.tokens, draft.uses(counts, progress), strict=True)
        draft.remove({token for token, count in uses if not count and token not in old})
        prune(draft, counts, size, old, progress)


def _letters(draft: Draft, counts: Counts, progress: Progress) -> list[str]:
    """The corpus's characters with the word markers that they occur with, commonest first."""
    text = read_symbols(counts, "", progress)
    weights = np.repeat(text.weights, np.diff(text.bounds))
    places = np.ones(len(text.symbols), np.int8)
    places[text.bounds[:-1]] = 0
    places[text.bounds[1:] - 2] += 2
    found = np.zeros((len(text.alphabet) + 1, 4), np.int64)
    np.add.at(found.reshape(-1), 4 * text.symbols + places, weights)
    letters: Counter[str] = Counter()
    for index, place in zip(*np.nonzero(found[1:]), strict=True):
        prefix, suffix = draft.rules.prefix * int(place & 1), draft.rules.suffix * int(place >> 1)
        letters[prefix + text.alphabet[index] + suffix] += found[index + 1, place]
    return [letter for letter, _ in letters.most_common()]


def _add_merged(draft: Draft, counts: Counts, size: int, progress: Progress) -> None:
    ids, bounds = draft.encode(counts, progress)
    unmerged = [token for token in draft.reserved() if not draft.is_letter(token)]
    ids[np.isin(ids, [draft.ids[token] for token in unmerged])] = -1
    base, rules = Vocabulary(draft.tokens, draft.merges), draft.rules
    grown = resume(
        counts, ids, bounds, base, size, prefix=rules.prefix, suffix=rules.suffix, progress=progress
    )
    draft.set_vocabulary(grown if draft.kind == "BPE" else replace(grown, merges=()))


def _add_unigram(
    draft: Draft, counts: Counts, wanted: int, letters: list[str], progress: Progress
) -> None:
    """Add the tokens of a model of the new text alone, at their scores. Old scores stay."""
    size = wanted + np.count_nonzero(draft.uses(counts, progress)) + 256 * counts.byte_level
    model = Unigram.model_construct(vocab_size=int(size))
    fresh = learn_unigram(counts, model, [], progress=progress)
    chosen = set(letters)
    for token, score in zip(fresh.tokens, fresh.scores, strict=True):
        if token not in draft.ids and (len(token) > 1 or token in chosen):
            draft.append(token)
            draft.scores[token] = score
