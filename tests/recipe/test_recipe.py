import pickle
from pathlib import Path

import pytest
import tokenizers
from pydantic import ValidationError

from tests.support.recipes import EMPTY_CHARSMAP
from tokstudio import Recipe, TokstudioError
from tokstudio.recipe.models import MODELS
from tokstudio.recipe.normalizers import NORMALIZERS
from tokstudio.recipe.pre_tokenizers import PRE_TOKENIZERS
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.problems import RecipeError
from tokstudio.tokenizer.backend import as_rewritten
from tokstudio.tokenizer.spelling import BYTE_CHARS, from_byte_chars, to_byte_chars


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_recipe_opens_unchanged(preset, tmp_path):
    recipe = Recipe.from_preset(preset, tmp_path / "é a.txt", whole_words=['"\\\n\x00😀'])
    recipe.save(tmp_path / "recipe.toml")
    assert Recipe.load(tmp_path / "recipe.toml") == recipe


def test_a_format_1_file_opens_whole():
    folder = Path(__file__).parent
    recipe = Recipe.load(folder / "format-1.toml")
    assert recipe.corpus.sources[0].location == str(folder / "notes.txt")
    assert (recipe.corpus.sources[0].weight, recipe.corpus.documents) == (2, "line")
    assert (recipe.model.type, recipe.model.vocab_size) == ("WordPiece", 1400)
    assert [step.type for step in recipe.normalizers] == ["NFC", "Replace"]
    assert recipe.pre_tokenizers[0].behavior == "Removed"
    assert (recipe.token_for("sep"), recipe.spare_slots) == ("[SEP]", 3)
    assert (recipe.template.pair, recipe.template.padding_side) == ("$A [SEP] $B:1", "left")
    assert (recipe.whole_words, recipe.card.languages) == (("heron",), ("en",))


def test_a_format_2_file_opens_whole():
    recipe = Recipe.load(Path(__file__).parent / "format-2.toml")
    corpus = recipe.corpus
    assert (corpus.sources[0].location, corpus.subset, corpus.split) == (
        "ada/herons",
        "en",
        "train",
    )
    assert (corpus.text_field, corpus.count_field) == (("title", "body"), "seen")
    assert (corpus.extract, corpus.distinct_lines, corpus.raw_datasets) == ("always", True, False)
    assert (recipe.model.type, recipe.model.vocab_size) == ("WordPiece", 1400)
    assert (recipe.model.min_frequency, recipe.model.count_singles_once) == (2, True)
    assert (recipe.suit_languages, recipe.card.languages) == (True, ("tr",))


def test_relative_paths_survive_saving_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Recipe.from_preset("gpt2", "a.txt").save("recipes/mine.toml")
    assert Recipe.load("recipes/mine.toml").corpus.sources[0].location == str(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("not toml", "is not a recipe"),
        ("[project]\nname = 'x'", "no format version"),
        ("format = 99", "newer tokstudio"),
        ("format = 1\n[model]\ntype = 'BPE'\nvocab_size = -3", "model.vocab_size"),
        ("format = 1\nvocab = 3", "vocab"),
        ("format = 1\ncorpus = 3", "corpus"),
    ],
)
def test_a_bad_file_is_explained(text, said, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(TokstudioError, match=said):
        Recipe.load(tmp_path / "r.toml")


def test_a_file_saved_by_notepad_opens(tmp_path):
    recipe = Recipe.from_preset("bert")
    (tmp_path / "r.toml").write_text(recipe.to_toml(), encoding="utf-8-sig", newline="\r\n")
    assert Recipe.load(tmp_path / "r.toml") == recipe


def test_a_recipe_is_frozen_and_updates_make_copies():
    recipe = Recipe.from_preset("bytelevel")
    with pytest.raises(ValidationError):
        recipe.model.vocab_size = 5
    changed = recipe.updated({"pre_tokenizers.0.pattern": "x", "model.vocab_size": 500})
    assert (changed.pre_tokenizers[0].pattern, changed.model.vocab_size) == ("x", 500)
    assert recipe == Recipe.from_preset("bytelevel")


def test_every_bad_option_is_named_at_once_and_the_error_crosses_processes():
    with pytest.raises(RecipeError) as raised:
        Recipe.from_preset("gpt2", vocab_size=0, documents="page")
    problems = pickle.loads(pickle.dumps(raised.value)).problems
    assert {problem.field for problem in problems} == {"model.vocab_size", "corpus.documents"}


def test_unknown_names_list_the_known_ones():
    with pytest.raises(TokstudioError, match="bytelevel, gpt2"):
        Recipe.from_preset("gpt-2")
    with pytest.raises(TokstudioError, match="vocab_size"):
        Recipe.from_preset("gpt2", vocabulary=5)


@pytest.mark.parametrize(
    ("ours", "module", "parent"),
    [
        (NORMALIZERS, tokenizers.normalizers, "Normalizer"),
        (PRE_TOKENIZERS, tokenizers.pre_tokenizers, "PreTokenizer"),
        (MODELS.values(), tokenizers.models, "Model"),
    ],
)
def test_every_component_of_the_library_is_offered(ours, module, parent):
    library = {kind.__name__ for kind in getattr(module, parent).__subclasses__()} - {"Sequence"}
    assert {kind().type for kind in ours} == library


@pytest.mark.parametrize("kind", NORMALIZERS + PRE_TOKENIZERS)
def test_a_step_has_exactly_the_library_s_options(kind):
    step = kind(precompiled_charsmap=EMPTY_CHARSMAP) if kind().type == "Precompiled" else kind()
    key = "normalizer" if kind in NORMALIZERS else "pre_tokenizer"
    assert as_rewritten(**{key: step.as_json()})[key] == step.as_json()


def test_the_byte_alphabet_is_the_library_s():
    text = "".join(map(chr, range(0x800))) + "漢😀"
    assert to_byte_chars(text.encode()) == tokenizers.normalizers.ByteLevel().normalize_str(text)
    assert from_byte_chars(BYTE_CHARS) == bytes(range(256))


def test_a_file_name_that_is_not_unicode_cannot_be_saved(tmp_path):
    with pytest.raises(TokstudioError, match=r"not valid Unicode.*caf\\udce9"):
        Recipe.from_preset("gpt2", "caf\udce9.txt").save(tmp_path / "recipe.toml")
    assert not list(tmp_path.iterdir())
