"""Faults that people report with the plain libraries, each with the result it must have here."""

import codecs
import json
import random

import pytest

import tokstudio
from tests.support.recipes import recipe_on, reloaded, round_trip, trained_on
from tokstudio import Recipe
from tokstudio.recipe.problems import RecipeError
from tokstudio.recipe.rules import advice, problems

TEXT = "the heron follows the tide\nthe harbour opens at dawn\n" * 4
WORDS = [{"type": "Whitespace"}]


def fixed(recipe):
    """The recipe after a press on the button beside its one problem."""
    with pytest.raises(RecipeError) as refused:
        tokstudio.train(recipe)
    (problem,) = refused.value.problems
    return recipe.updated(problem.fix.changes)


def test_bpe_on_whitespace_decodes_to_words():
    result = trained_on(TEXT, "bpe", end_of_word_suffix="", vocab_size=45)
    assert len(result.tokenizer.encode("follows", add_special_tokens=False)) > 1
    assert round_trip(result.tokenizer, "the heron follows") == "the heron follows"


@pytest.mark.parametrize(
    "steps",
    [
        [{"type": "Digits"}, {"type": "ByteLevel", "add_prefix_space": True}],
        [*WORDS, {"type": "ByteLevel"}],
    ],
)
def test_steps_before_byte_level_neither_add_nor_drop_spaces(steps):
    result = tokstudio.train(fixed(recipe_on(TEXT, "gpt2", pre_tokenizers=steps)))
    assert round_trip(result.tokenizer, "pier 42") == "pier 42"


@pytest.mark.parametrize("preset", ["bpe", "bert", "wordlevel", "unigram"])
@pytest.mark.parametrize("tokens", [[], [{"text": "[UNK]"}]])
def test_one_unknown_token_feeds_model_and_config(preset, tokens, tmp_path):
    loaded = reloaded(trained_on(TEXT, preset, special_tokens=tokens, kind="none"), tmp_path)
    assert (loaded.unk_token, loaded.unk_token_id) == ("[UNK]", 0)
    assert 0 in loaded("the жук")["input_ids"]


def test_unseen_characters_never_just_vanish():
    tokenizer = trained_on(TEXT, "bpe", special_tokens=[], kind="none").tokenizer
    assert tokenizer.encode("the quiz 7").tokens == ["the</w>", "[UNK]", "u", "i", "[UNK]", "[UNK]"]


def test_byte_level_knows_bytes_that_the_corpus_lacks():
    assert (
        round_trip(trained_on(TEXT, "gpt2").tokenizer, "The café\nopens 9") == "The café\nopens 9"
    )


def test_byte_fallback_tokens_are_ordinary_vocabulary():
    tokenizer = trained_on(TEXT, "sentencepiece").tokenizer
    encoding = tokenizer.encode("the é")
    assert encoding.tokens[-2:] == ["<0xC3>", "<0xA9>"]
    assert tokenizer.decode(encoding.ids, skip_special_tokens=True) == "the é"


def test_lowercasing_keeps_vowel_signs_and_stripping_lists_collisions():
    tokenizer = trained_on("कुल कल", "bert").tokenizer
    assert tokenizer.encode("कुल").ids != tokenizer.encode("कल").ids
    stripped = trained_on("कुल कल", "bert", **{"normalizers.0.strip_accents": True})
    assert any("कुल = कल" in note for note in stripped.record.notes)


def test_the_default_split_keeps_a_word_with_marks_whole():
    assert len(trained_on("किताबें\nकिताबें").tokenizer.encode("किताबें")) == 1


def test_smiles_atoms_are_never_cut():
    tokenizer = trained_on("OCCl\nC[NH3+]\nBrC%10CC%10\n", "smiles").tokenizer
    tokens = tokenizer.encode("OCCl[NH3+]Br%10", add_special_tokens=False).tokens
    assert tokens == ["O", "C", "Cl", "[NH3+]", "Br", "%10"]


def test_dna_is_read_by_record_in_either_case(tmp_path):
    (tmp_path / "genes.fasta").write_text(">first gene\nACGTAC\ngtacgt\n>second\nTTTTTT\n" * 2)
    tokenizer = tokstudio.train(Recipe.from_preset("dna-kmer", tmp_path / "genes.fasta")).tokenizer
    tokens = tokenizer.encode("acgtacGTACGTC", add_special_tokens=False).tokens
    assert tokens == ["ACGTAC", "GTACGT", "C"]
    assert set("".join(tokenizer.get_vocab(False))) <= set("ACGT" + "[UNK][PAD][CLS][SEP][MASK]")


def test_a_pattern_is_a_regex_unless_it_is_declared_literal():
    def tokens(**options):
        steps = [{"type": "Split", "pattern": r"\d+", **options}]
        recipe = recipe_on("a1b", "wordlevel", pre_tokenizers=steps, kind="none")
        return tokstudio.train(recipe).tokenizer.encode("a1b").tokens, advice(recipe)

    assert tokens()[0] == ["a", "1", "b"]
    literal, notes = tokens(regex=False)
    assert literal == ["a1b"]
    assert "pre_tokenizers.0.regex" in [note.field for note in notes]


def test_a_special_token_in_the_corpus_leaves_no_hole_in_the_ids():
    steps = [{"type": "WhitespaceSplit"}]
    result = trained_on("a [UNK] b [UNK] [PAD]", "wordlevel", normalizers=[], pre_tokenizers=steps)
    vocabulary = result.tokenizer.get_vocab()
    assert sorted(vocabulary.values()) == list(range(7))
    assert (vocabulary["[UNK]"], vocabulary["[PAD]"]) == (0, 1)


def test_special_tokens_are_cut_out_before_counting():
    tokens = [{"text": "<cut>"}, {"text": "?unk?", "roles": ["unk"]}]
    result = trained_on("MKV<cut>LLA\n" * 9, "dna", special_tokens=tokens, kind="none")
    assert [token for token in result.tokenizer.get_vocab() if set(token) & set("<>")] == ["<cut>"]


def test_template_ids_follow_their_tokens():
    recipe = recipe_on(TEXT, "bert")
    reordered = recipe.replace(special_tokens=recipe.special_tokens[::-1])
    ids = tokstudio.train(reordered).tokenizer.encode("the").ids
    assert (ids[0], ids[-1]) == (2, 1)


def test_a_role_that_the_template_leaves_unused_is_pointed_out():
    notes = " ".join(map(str, problems(recipe_on(TEXT, "sentencepiece", kind="none"))))
    assert "<s> has the role bos" in notes
    assert "</s> has the role eos" in notes


def test_a_token_is_not_said_to_have_the_role_that_chatml_took():
    assert "has the role eos" in str(problems(recipe_on(TEXT, "bytelevel")))
    assert "has the role eos" not in str(problems(recipe_on(TEXT, "bytelevel", chat="chatml")))


def test_a_pad_token_pads_even_if_no_role_was_given(tmp_path):
    loaded = reloaded(trained_on(TEXT, special_tokens=[{"text": "<pad>"}]), tmp_path)
    assert loaded(["the", "the heron"], padding=True)["input_ids"][0][1:] == [0]


def test_truncation_has_a_real_limit(tmp_path):
    loaded = reloaded(trained_on(TEXT), tmp_path)
    assert len(loaded("the " * 3000, truncation=True)["input_ids"]) == 2048


def test_previews_never_change_the_export(tmp_path):
    result = trained_on(TEXT)
    result.tokenizer.enable_truncation(4)
    result.tokenizer.enable_padding()
    saved = json.loads((result.save_pretrained(tmp_path) / "tokenizer.json").read_bytes())
    assert (saved["truncation"], saved["padding"]) == (None, None)


def test_type_ids_follow_the_template(tmp_path):
    with_types = reloaded(trained_on(TEXT, "bert"), tmp_path / "a")("the", "tide")
    assert with_types["token_type_ids"] == [0, 0, 0, 1, 1]
    assert "token_type_ids" not in reloaded(trained_on(TEXT), tmp_path / "b")("the", "tide")


def test_too_small_a_size_is_refused_with_the_least_that_works():
    text = " ".join(map(chr, range(0x4E00, 0x4E00 + 500)))
    least = fixed(recipe_on(text, "sentencepiece", vocab_size=100))
    assert tokstudio.train(least).tokenizer.get_vocab_size() == least.model.vocab_size == 761
    assert fixed(least.with_options(vocab_size=760)) == least


def test_a_shortfall_is_reported():
    record = trained_on(TEXT, "bpe", vocab_size=5000).record
    assert record.vocab_size < 200
    assert any(f"{record.vocab_size:,}" in note for note in record.notes)


def test_the_longest_token_is_as_long_as_allowed():
    vocabulary = trained_on(TEXT, "gpt2", max_token_length=4).tokenizer.get_vocab()
    assert max(len(token) for token in vocabulary if token != "<|endoftext|>") == 4


@pytest.mark.parametrize("preset", ["bert", "unigram", "bpe"])
def test_training_twice_gives_the_same_bytes(preset, english):
    first, second = (trained_on(english[:60_000], preset, vocab_size=900) for _ in range(2))
    assert first.trained.tokenizer_json == second.trained.tokenizer_json


def test_one_long_line_of_dna_trains():
    bases = "".join(random.Random(0).choices("ACGT", k=300_000))
    assert trained_on(bases, "dna").tokenizer.get_vocab_size() == 4096


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
def test_how_a_file_was_saved_changes_nothing(save, tmp_path):
    text = "Le héron suit la marée près du café.\nÀ l’aube, les pêcheurs préfèrent le thé.\n" * 5
    (tmp_path / "saved.txt").write_bytes(save(text))
    result = tokstudio.train(Recipe.from_preset("bytelevel", tmp_path / "saved.txt"))
    assert result.trained.tokenizer_json == trained_on(text).trained.tokenizer_json


def test_a_blank_line_can_be_learned():
    assert trained_on("x = 1\n\ny = 2\n\n" * 9).tokenizer.token_to_id("ĊĊ") is not None


def test_whole_words_round_trip_and_leave_other_words_alone():
    tokenizer = trained_on(TEXT, whole_words=["fjörd", "arb"]).tokenizer
    assert [len(tokenizer.encode(text)) for text in ("fjörd", "arb", " harbour")] == [1, 1, 1]
    assert round_trip(tokenizer, "a fjörd") == "a fjörd"


def test_a_chat_has_its_markers_and_one_bos(tmp_path):
    loaded = reloaded(trained_on(TEXT, "sentencepiece", chat="chatml"), tmp_path)
    ids = loaded.apply_chat_template([{"role": "user", "content": "the tide"}])["input_ids"]
    assert ids.count(loaded.bos_token_id) == 1
    assert loaded.convert_ids_to_tokens(ids[1]) == "<|im_start|>"


def test_a_lone_vocabulary_file_is_explained(tmp_path, cli):
    (tmp_path / "vocab.json").write_text('{"[UNK]": 0, "the": 1}')
    for given in (tmp_path, tmp_path / "vocab.json"):
        ran = cli("check", given)
        assert ran.code == 1
        assert "tokenizer.json" in ran.err
        assert "vocabulary" in ran.err
