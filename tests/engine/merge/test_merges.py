"""The merge engine against the textbook algorithm."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.slow_bpe import slow_merges
from tokstudio.analysis.sizing import truncate
from tokstudio.engine.counts import Counts
from tokstudio.engine.learn import learn
from tokstudio.engine.merge import cells, merger
from tokstudio.engine.merge.grow import Rules, resume
from tokstudio.recipe.models import Bpe
from tokstudio.recipe.problems import RecipeError
from tokstudio.tokenizer.vocabulary import Learned

WEIGHTS = st.integers(1, 4) | st.integers(65_000, 66_000) | st.integers(2**31, 2**50)


def word_counts(letters="abcé中😀"):
    words = st.text("ab", max_size=40) | st.text(letters, max_size=12)
    return st.dictionaries(words, WEIGHTS, max_size=12)


def counts_of(words):
    return Counts.of({word.encode(): count for word, count in words.items()})


def spelled(word, prefix="", suffix=""):
    return tuple(
        prefix * (i > 0) + char + suffix * (i == len(word) - 1) for i, char in enumerate(word)
    )


def first_tokens(vocabulary):
    return vocabulary.tokens[: len(vocabulary.tokens) - len(vocabulary.merges)]


@settings(max_examples=250)
@given(
    word_counts(),
    st.integers(26, 70),
    st.sampled_from([("", ""), ("##", ""), ("", "</w>"), ("##", "</w>")]),
    st.integers(0, 3),
    st.integers(0, 5),
)
def test_every_option_gives_the_textbook_merges(words, size, affixes, min_frequency, longest):
    prefix, suffix = affixes
    model = Bpe(
        vocab_size=size,
        continuing_subword_prefix=prefix,
        end_of_word_suffix=suffix,
        min_frequency=min_frequency,
        max_token_length=longest,
    )
    learned = learn(counts_of(words), model, ["ab", "##ba"])
    assert (learned.tokens, learned.merges) == slow_merges(
        {spelled(word, prefix, suffix): count for word, count in words.items()},
        first_tokens(learned),
        size,
        prefix=prefix,
        min_frequency=min_frequency,
        allowed=lambda token: (
            len(token.removeprefix(prefix).removesuffix(suffix)) <= (longest or 99)
        ),
    )


@pytest.mark.parametrize("candidates", [0, 2])
def test_wrong_guesses_and_many_threads_change_nothing(monkeypatch, candidates):
    """With no spare candidates the queue runs dry after almost every merge."""
    monkeypatch.setattr(merger, "CANDIDATES_PER_MERGE", candidates)
    monkeypatch.setattr(merger, "LEAST_CANDIDATES", 1)
    monkeypatch.setattr(merger, "thread_count", lambda: 3)
    monkeypatch.setattr(cells, "TASK_SIZE", 200)
    rng = random.Random(1)
    words = {"".join(rng.choices("abcdef", k=rng.randint(1, 90))): i % 7 + 1 for i in range(60)}
    learned = learn(counts_of(words), Bpe(vocab_size=120), ["abc"])
    slow = slow_merges({tuple(word): n for word, n in words.items()}, ["abc", *"abcdef"], 120)
    assert (learned.tokens, learned.merges) == slow


@pytest.mark.parametrize("seed", range(12))
def test_no_weight_makes_a_merge_of_one_occurrence(monkeypatch, seed):
    monkeypatch.setattr(merger, "CANDIDATES_PER_MERGE", seed % 3)
    monkeypatch.setattr(merger, "LEAST_CANDIDATES", 1)
    rng = random.Random(seed)
    texts = ("".join(rng.choices("abcdef", k=rng.randint(1, 80))) for _ in range(25))
    times = {text: rng.choice([1, 1, 1, 2]) for text in texts}
    words = {text: n * rng.choice([1, 2, 3, 40_000]) for text, n in times.items()}
    counts = replace(counts_of(words), singles=np.array([n == 1 for n in times.values()]))
    learned = learn(counts, Bpe(vocab_size=400, min_frequency=2, count_singles_once=True), [])
    weighted, real = ({tuple(text): n for text, n in each.items()} for each in (words, times))
    assert (learned.tokens, learned.merges) == slow_merges(weighted, "abcdef", 400, times=real)


@given(word_counts(), st.randoms())
def test_the_order_of_the_pieces_changes_nothing(words, rng):
    shuffled = dict(rng.sample(list(words.items()), len(words)))
    model = Bpe(vocab_size=40, end_of_word_suffix="</w>", limit_alphabet=3)
    assert learn(counts_of(shuffled), model, []) == learn(counts_of(words), model, [])


def test_counts_need_more_than_32_bits_and_more_than_a_float():
    words = {"xy": 2**60 + 1, "ab": 2**60, "cd": 2**32 + 1, "ef": 2**31 + 5, "gh": 7}
    learned = learn(counts_of(words), Bpe(vocab_size=99), [])
    assert learned.tokens[10:] == list(words)


@given(word_counts(), st.integers(7, 60))
def test_a_truncated_vocabulary_equals_training_at_that_size(words, size):
    counts = counts_of(words)
    cut = truncate(learn(counts, Bpe(vocab_size=60), ["ab"]), size)
    trained = learn(counts, Bpe(vocab_size=size), ["ab"])
    assert (cut.tokens, cut.merges, cut.curve) == (trained.tokens, trained.merges, trained.curve)
    assert bool(cut.shortfall) == bool(trained.shortfall)


def test_truncating_never_cuts_into_the_alphabet():
    with pytest.raises(RecipeError, match="need 4"):
        truncate(learn(counts_of({"abc": 1}), Bpe(), ["<s>"]), 3)


@given(st.dictionaries(st.lists(st.integers(-1, 3)).map(tuple), WEIGHTS, max_size=8))
def test_resuming_keeps_old_ids_and_never_spells_an_old_token(words):
    base = Learned(["a", "b", "c", "ab", "cc", "abc"], [("a", "b")])
    words = {word: n for word, n in words.items() if (0, 1) not in pairwise(word)}
    counts = Counts.of({bytes([i]): count for i, count in enumerate(words.values())})
    ids = np.array([token for word in words for token in word], np.int32)
    grown = resume(counts, ids, np.cumsum([0, *map(len, words)]), base, 30, Rules())
    tokens, merges = slow_merges(
        {tuple(None if i < 0 else base.tokens[i] for i in word): n for word, n in words.items()},
        base.tokens,
        30,
    )
    assert (grown.tokens, grown.merges) == (tokens, [("a", "b"), *merges])
