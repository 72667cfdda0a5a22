import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.adapting import ENGLISH, KINDS, base, ids_of
from tests.support.json_edits import json_of, rewritten
from tests.support.recipes import reloaded, round_trip, trained_on
from tokstudio.analysis.probes import PROBES
from tokstudio.engine.adapt.words import add_words
from tokstudio.recipe.problems import RecipeError

WORDS = ["fjörd", "arb", "C++", "COVID-19", "Привет", "the"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_word_is_one_token_and_nothing_else_is_lost(kind):
    before, after = (
        base(kind).steady.tokenizer,
        add_words(base(kind), WORDS).tokenizer.steady.tokenizer,
    )
    assert before.get_vocab().items() <= after.get_vocab().items()
    assert sorted(after.get_vocab().values()) == list(range(after.get_vocab_size()))
    for word in WORDS:
        assert len(ids_of(after, word)) == 1
        assert len(ids_of(after, f"a {word}")) <= 2
        assert round_trip(after, f"a {word} is").casefold() == f"a {word} is".casefold()
    assert len(ids_of(after, " harbour")) <= len(ids_of(before, " harbour"))
    for text in (*PROBES, "(C++), xC++y  C++11 COVID-1984\tfjörds", ENGLISH[-3000:]):
        assert round_trip(before, text) != text or round_trip(after, text) == text


@settings(max_examples=60)
@given(
    st.sampled_from(list(KINDS)),
    st.lists(st.text("abT1+-' öж中▁#", min_size=1, max_size=6), min_size=1, max_size=4),
)
def test_any_word_is_one_token_or_is_refused_with_a_fix(kind, words):
    try:
        subject = add_words(base(kind), words).tokenizer
    except RecipeError as refusal:
        words = refusal.problems[0].fix.changes["whole_words"]
        subject = add_words(base(kind), words).tokenizer
    before, after = base(kind).steady.tokenizer, subject.steady.tokenizer
    assert all(len(ids_of(after, word.strip())) == 1 for word in words if word.strip())
    text = " ".join(words) + "," + "".join(words)
    assert round_trip(before, text) != text or round_trip(after, text) == text


def test_a_stripped_space_makes_no_second_added_token():
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    subject = rewritten(base("bytelevel"), json_of(base("bytelevel")) | {"normalizer": strip})
    assert add_words(subject, ["C++"]).brought == {"C++": {"C++"}}


def test_merges_only_ever_shorten_other_words():
    before = base("bytelevel").tokenizer
    after = add_words(base("bytelevel"), ["arb", "tio", "ssi", "xecu"]).tokenizer.tokenizer
    changes = [len(ids_of(after, w)) - len(ids_of(before, w)) for w in set(ENGLISH.split())]
    assert max(changes) == 0 > min(changes)


def test_adding_the_same_words_again_adds_nothing():
    once = add_words(base("bert"), WORDS).tokenizer
    assert json_of(add_words(once, WORDS).tokenizer) == json_of(once)


@pytest.mark.parametrize(
    ("kind", "word", "reason"),
    [
        ("bytelevel", "Jean-François", "accented letters"),
        ("bytelevel", "x" * 101, "more than 100 characters"),
        ("unigram", "the heron", "would then decode as"),
        ("bert", "\u200b", "removes all of it"),
    ],
)
def test_a_word_that_cannot_be_safe_is_refused(kind, word, reason):
    with pytest.raises(RecipeError, match=reason) as refusal:
        add_words(base(kind), ["fine", word])
    assert refusal.value.problems[0].fix.changes == {"whole_words": ["fine"]}


@pytest.mark.parametrize("preset", ["bytelevel", "bpe", "bert", "wordlevel", "unigram"])
def test_training_makes_room_for_the_words_and_exports_them(preset, tmp_path):
    result = trained_on(ENGLISH, preset, vocab_size=700, whole_words=WORDS)
    loaded = reloaded(result, tmp_path)
    assert len(loaded) == result.record.vocab_size == 700
    assert [len(loaded.tokenize(word)) for word in WORDS] == [1] * len(WORDS)


def test_the_notes_name_the_other_words_that_change():
    text = "the arbiter met an arbiter in the harbour. " + ENGLISH
    notes = trained_on(text, "bert", vocab_size=400, whole_words=["arb", "zyx"]).record.notes
    assert len(notes) == 1
    assert notes[0].startswith("The whole word arb changes")
    assert "arbiter (a" in notes[0] and "harbour" not in notes[0]
