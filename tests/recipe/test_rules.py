import pytest

from tokstudio import Recipe
from tokstudio.recipe.assembly.template import Part, layouts
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.rules import advice, problems


def step(kind, **options):
    return {"type": kind, **options}


def blocking(recipe):
    return [problem for problem in problems(recipe) if problem.blocks]


def made(preset, changes):
    return Recipe.from_preset(preset, "a.txt").updated(changes)


BYTES = step("ByteLevel")
REFUSED = [
    ("bytelevel", {"pre_tokenizers.0.pattern": "(a"}, "pre_tokenizers.0.pattern"),
    ("bytelevel", {"pre_tokenizers.0.pattern": ""}, "pre_tokenizers.0.pattern"),
    ("bytelevel", {"pre_tokenizers.0.pattern": r"(\w+\s?)+!\1"}, "pre_tokenizers.0.pattern"),
    ("gpt2", {"normalizers": [step("Replace", pattern="a*")]}, "normalizers.0.pattern"),
    ("gpt2", {"normalizers": [step("Prepend", prepend="")]}, "normalizers.0.prepend"),
    ("gpt2", {"normalizers": [step("Precompiled")]}, "normalizers.0.precompiled_charsmap"),
    ("gpt2", {"normalizers": [step("BertNormalizer")]}, "normalizers.0.handle_chinese_chars"),
    ("gpt2", {"normalizers": [BYTES]}, "pre_tokenizers.0"),
    ("gpt2", {"normalizers": [BYTES], "pre_tokenizers": [step("Digits")]}, "normalizers.0"),
    ("gpt2", {"pre_tokenizers": [step("Whitespace"), BYTES]}, "pre_tokenizers.0"),
    ("gpt2", {"pre_tokenizers": [step("Metaspace"), BYTES]}, "pre_tokenizers.0"),
    ("gpt2", {"pre_tokenizers": [BYTES, step("Digits")]}, "pre_tokenizers.0"),
    ("bytelevel", {"pre_tokenizers.1.add_prefix_space": True}, "pre_tokenizers.1.add_prefix_space"),
    ("gpt2", {"model.byte_fallback": True}, "model.byte_fallback"),
    ("gpt2", {"model.end_of_word_suffix": "</w>"}, "model.end_of_word_suffix"),
    ("gpt2", {"model.vocab_size": 256}, "model.vocab_size"),
    ("bpe", {"model.continuing_subword_prefix": "##"}, "model.continuing_subword_prefix"),
    ("bert", {"model.continuing_subword_prefix": ""}, "model.continuing_subword_prefix"),
    ("sentencepiece", {"pre_tokenizers.0.replacement": "ab"}, "pre_tokenizers.0.replacement"),
    ("wordlevel", {"pre_tokenizers": []}, "pre_tokenizers"),
    ("unigram", {"pre_tokenizers": [step("Whitespace")]}, "pre_tokenizers"),
    ("superword", {"pre_tokenizers": []}, "model.superword_share"),
    (
        "superword",
        {"pre_tokenizers": [BYTES | {"add_prefix_space": True}]},
        "model.superword_share",
    ),
    (
        "unigram",
        {"pre_tokenizers": [step("Digits"), step("Metaspace", prepend_scheme="always")]},
        "pre_tokenizers.1",
    ),
    ("bytelevel", {"special_tokens.1.text": "<|endoftext|>"}, "special_tokens.1.text"),
    ("bytelevel", {"special_tokens.1.text": " "}, "special_tokens.1.text"),
    ("bytelevel", {"special_tokens.1.text": "<café>"}, "special_tokens.1.text"),
    ("sentencepiece", {"special_tokens.3.text": "<0x41>"}, "special_tokens.3.text"),
    ("sentencepiece", {"special_tokens.3.text": "<a▁b>"}, "special_tokens.3.text"),
    ("bytelevel", {"special_tokens.1.roles": ["eos"]}, "special_tokens.1.roles"),
    ("bytelevel", {"template.kind": "bert"}, "template.kind"),
    ("bert", {"template.max_length": 3}, "template.max_length"),
    ("bert", {"template.kind": "custom", "template.single": "[CLS]"}, "template.single"),
    ("bert", {"template.kind": "custom", "template.pair": "$A <x> $B"}, "template.pair"),
]


@pytest.mark.parametrize(("preset", "changes", "field"), REFUSED)
def test_a_problem_stands_beside_its_field_and_its_fix_works(preset, changes, field):
    recipe = made(preset, changes)
    (problem,) = blocking(recipe)
    assert problem.field == field
    assert blocking(recipe.updated(problem.fix.changes)) == []


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_need_only_a_corpus(preset):
    assert [problem.field for problem in blocking(Recipe.from_preset(preset))] == ["corpus.sources"]
    assert advice(made(preset, {})) == []


def test_all_problems_come_at_once():
    changes = {"pre_tokenizers.0.pattern": "(", "special_tokens.1.text": "", "model.vocab_size": 9}
    assert {problem.field for problem in blocking(made("bytelevel", changes))} == set(changes)


def test_a_custom_template_may_name_tokens_with_spaces_colons_and_dollars():
    tokens = [{"text": text} for text in ("<a b>", "User:1", "$END")]
    template = {"kind": "custom", "single": "<a b> User:1 $A:2  $END:1"}
    recipe = made("gpt2", {"special_tokens": tokens, "template": template})
    assert blocking(recipe) == []
    assert layouts(recipe)[0] == [Part("<a b>"), Part("User:1"), Part("$A", 2), Part("$END", 1)]


def test_whole_pieces_are_looked_up_wrongly_with_a_suffix_but_not_with_a_prefix():
    recipe = made("bpe", {"model.ignore_merges": True})
    (problem,) = (each for each in problems(recipe) if each.field == "model.ignore_merges")
    assert recipe.updated(problem.fix.changes) == made("bpe", {})
    prefixed = recipe.with_options(end_of_word_suffix="", continuing_subword_prefix="##")
    assert "model.ignore_merges" not in [each.field for each in problems(prefixed)]
