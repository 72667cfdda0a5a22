"""Vocabularies against the library's trainers, and where they are right and the library is not."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.oracle import library_vocabulary
from tokstudio.corpus.batch import Batch
from tokstudio.engine.count.counting import count
from tokstudio.engine.counts import Counts
from tokstudio.engine.learn import learn
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.recipe.assembly.assemble import assemble, pipeline_of, reserved_tokens
from tokstudio.recipe.assembly.derived import effective_model
from tokstudio.recipe.models import Bpe, WordLevel, WordPiece
from tokstudio.recipe.problems import RecipeError
from tokstudio.recipe.recipe import Recipe

FRAGMENTS = ["a", "a", "aa", "b", "ab", " ", " ", "\n", "\t", "'s", "7", "42", ".", "É", "ß", "İ"]
FRAGMENTS += ["\u0301", "中", "文", "कि", "😀", "\u200d", "\xa0", "\x00", "Ġ", "▁", "ACGT"]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join), max_size=6)


def vocabulary_of(recipe, texts, **options):
    pipeline = pipeline_of(recipe)
    counts = count([Batch.of(texts)], pipeline)
    return learn(counts, effective_model(recipe), reserved_tokens(recipe), pipeline, **options)


def tokenizer_of(recipe, texts):
    return assemble(recipe, vocabulary_of(recipe, texts)).tokenizer


def assert_as_the_library(recipe, texts):
    if recipe.model.type == "WordLevel":
        recipe = recipe.with_options(keep_characters=False)  # The library has no such option.
    ours, theirs = vocabulary_of(recipe, texts), library_vocabulary(recipe, texts)
    assert (ours.tokens, list(ours.merges)) == (theirs.tokens, theirs.merges)


@pytest.mark.parametrize("preset", ["gpt2", "bytelevel", "sentencepiece", "wordlevel", "dna"])
@settings(max_examples=30)
@given(texts=TEXTS, extra=st.integers(1, 60), min_frequency=st.integers(0, 3))
def test_awkward_text_gives_the_librarys_vocabulary(preset, texts, extra, min_frequency):
    least = {"wordlevel": 5, "dna": 40, "sentencepiece": 295}.get(preset, 258)
    recipe = Recipe.from_preset(preset, vocab_size=least + extra, min_frequency=min_frequency)
    assert_as_the_library(recipe, [*texts, "a b"])


@pytest.mark.parametrize("preset", ["gpt2", "sentencepiece", "wordlevel"])
@pytest.mark.parametrize("size", [1500, 70_000])
def test_english_gives_the_librarys_vocabulary(preset, size, english):
    assert_as_the_library(Recipe.from_preset(preset, vocab_size=size), english.splitlines(True))


def test_byte_level_words_are_ordered_as_they_are_spelled():
    recipe = Recipe.from_preset("gpt2").updated({"model": WordLevel(vocab_size=6)})
    assert_as_the_library(recipe, ["a b é\n中 ! ~"])


@pytest.mark.parametrize("preset", ["bert", "bpe"])
def test_affixed_vocabularies_cut_text_as_finely_as_the_librarys(preset, english):
    """The library's own result varies from run to run, so only the token counts can be compared."""
    recipe, lines = Recipe.from_preset(preset, vocab_size=2000), english.splitlines()
    theirs = assemble(recipe, library_vocabulary(recipe, lines)).tokenizer
    sample = english[:100_000]
    assert len(tokenizer_of(recipe, lines).encode(sample)) == pytest.approx(
        len(theirs.encode(sample)), rel=0.01
    )


@pytest.mark.parametrize("preset", ["bert", "bpe"])
def test_a_character_is_known_in_every_position(preset):
    tokenizer = tokenizer_of(Recipe.from_preset(preset), ["xyz, 中文"])
    assert "[UNK]" not in tokenizer.encode("y zyx yy zx ,,x, 文x中中").tokens


def test_bert_spends_no_ids_on_forms_that_its_pipeline_never_makes():
    tokens = vocabulary_of(Recipe.from_preset("bert"), ["x, 中"]).tokens
    assert tokens[5:] == [",", "x", "中", "##x"]


def test_byte_level_word_pieces_spell_every_byte_everywhere():
    recipe = Recipe.from_preset("gpt2").updated({"model": WordPiece()})
    assert "[UNK]" not in tokenizer_of(recipe, ["abc"]).encode("é中a\x00😀").tokens


@pytest.mark.parametrize("model", [Bpe(), WordPiece(), WordLevel()], ids=lambda model: model.type)
def test_reserved_tokens_keep_their_ids_and_are_never_learned(model):
    reserved = ["[UNK]", "<s>", "a", "##ab"]
    counts = Counts.of({b"<s>": 9, b"[UNK]": 8, b"a": 7, b"cab": 6, b"x<s>": 1})
    vocabulary = learn(counts, model, reserved)
    assert vocabulary.tokens[:4] == reserved
    assert len(set(vocabulary.tokens)) == len(vocabulary.tokens)
    assert not {left + right for left, right in vocabulary.merges} & set(reserved)


def test_text_that_looks_like_a_byte_token_round_trips():
    texts = ["<0x41>", "<0x4a>", "<0x+a>"]
    tokenizer = tokenizer_of(Recipe.from_preset("sentencepiece"), texts * 5)
    assert [tokenizer.decode(tokenizer.encode(text).ids) for text in texts] == texts


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (Bpe(end_of_word_suffix="</w>"), "a</w>b </w>"),
        (Bpe(continuing_subword_prefix="##"), "a ##b"),
    ],
)
def test_text_that_looks_like_an_affix_round_trips(model, text):
    changes = {"model": model, "pre_tokenizers": [{"type": "WhitespaceSplit"}]}
    tokenizer = tokenizer_of(Recipe.from_preset("bpe").updated(changes), [text])
    assert tokenizer.decode(tokenizer.encode(text).ids) == text


@pytest.mark.parametrize("model", [Bpe(max_token_length=4), WordPiece(max_token_length=4)])
def test_the_length_limit_counts_characters_and_is_inclusive(model):
    vocabulary = learn(Counts.of({"ééééééééé".encode(): 3, b"abcdefghi": 2}), model, [])
    assert max(len(token.removeprefix("##")) for token in vocabulary.tokens) == 4
    assert "limit of 4" in vocabulary.shortfall


def test_nothing_merges_across_a_character_outside_the_alphabet():
    vocabulary = learn(Counts.of({b"axb": 1, b"a": 5, b"b": 5}), Bpe(limit_alphabet=2), [])
    assert vocabulary.tokens == ["a", "b"]


def test_the_space_marker_survives_an_alphabet_limit():
    recipe = Recipe.from_preset("sentencepiece", limit_alphabet=2)
    assert vocabulary_of(recipe, ["aaabbbccc a"]).tokens[260:262] == ["a", "▁"]


@pytest.mark.parametrize(("model", "least"), [(Bpe, 501), (WordPiece, 1001), (WordLevel, 2)])
def test_too_small_a_size_is_refused_with_the_least_that_works(model, least):
    counts = Counts.of({chr(0x4E00 + i).encode(): 1 for i in range(500)})
    with pytest.raises(RecipeError) as refusal:
        learn(counts, model(vocab_size=least - 1), ["[UNK]"])
    assert refusal.value.problems[0].fix.changes == {"model.vocab_size": least}
    assert len(learn(counts, model(vocab_size=least), ["[UNK]"]).tokens) == least


@pytest.mark.parametrize("model", [Bpe, WordPiece, WordLevel])
def test_a_shortfall_names_its_cause(model):
    counts = Counts.of({b"ab": 5, b"cd": 1})
    assert "of the 5,000,000" in learn(counts, model(vocab_size=5_000_000), []).shortfall
    assert "at least 2 times" in learn(counts, model(min_frequency=2), []).shortfall
    assert learn(Counts.of({}), model(), ["[UNK]"]).tokens == ["[UNK]"]


@pytest.mark.parametrize("preset", ["gpt2", "sentencepiece", "bpe"])
def test_the_curve_ends_at_the_real_bytes_per_token(preset, english):
    recipe = Recipe.from_preset(preset, vocab_size=1234, limit_alphabet=60)
    text = f"{english[:50_000]} é中😀 {recipe.special_tokens[0].text}"
    vocabulary = vocabulary_of(recipe, [text])
    tokens = assemble(recipe, vocabulary).tokenizer.encode(text, add_special_tokens=False)
    assert vocabulary.curve[-1] == (1234, len(text.encode()) / len(tokens))
    assert vocabulary.curve == sorted(vocabulary.curve, key=lambda point: point[1])


@pytest.fixture(scope="module")
def genome():
    """One piece of a million letters, on which a trainer that rescans its words never ends."""
    return Counts.of({bytes(random.Random(0).choices(b"ACGT", k=1_000_000)): 1})


def test_stopping_keeps_the_vocabulary_that_was_shown_live(genome, monkeypatch):
    monkeypatch.setattr("tokstudio.progress.REPORT_INTERVAL", 0)
    shown = []
    progress = Progress(
        lambda update: shown.append(update.partial), keep_requested=lambda: len(shown) > 2
    )
    kept, whole = (
        learn(genome, Bpe(vocab_size=4096), [], progress=progress),
        learn(genome, Bpe(), []),
    )
    assert 4 < len(kept.tokens) == shown[-1].size < 4096
    assert kept.tokens == whole.tokens[: len(kept.tokens)]
    assert (shown[-1].newest[-1], shown[-1].curve) == (kept.tokens[-1], kept.curve)
    assert not shown[0].newest
    assert "stopped" in kept.shortfall
    assert (len(whole.tokens), whole.shortfall) == (32_000, "")


@pytest.mark.parametrize(("model", "checks"), [(WordLevel(), 0), *((Bpe(), n) for n in range(8))])
def test_cancel_is_heard_at_every_stage(genome, model, checks):
    answers = iter([False] * checks)
    with pytest.raises(Cancelled):
        learn(genome, model, [], progress=Progress(cancelled=lambda: next(answers, True)))
