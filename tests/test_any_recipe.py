"""Any recipe at all is either refused with a reason or gives a sound tokenizer."""

import os
import random
from typing import Literal, get_args, get_origin

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tokstudio
from tests.support.recipes import EMPTY_CHARSMAP, recipe_on, reloaded, round_trip, trained_on
from tokstudio.analysis.health.report import health_report
from tokstudio.analysis.probes import PROBES
from tokstudio.recipe.models import MODELS
from tokstudio.recipe.normalizers import NORMALIZERS
from tokstudio.recipe.pre_tokenizers import PRE_TOKENIZERS
from tokstudio.recipe.problems import RecipeError
from tokstudio.recipe.template import Template
from tokstudio.tokenizer.roles import ROLES

RECIPES = int(os.environ.get("TOKSTUDIO_TEST_RECIPES", 120))
TOKENS = [
    "[UNK]",
    "<unk>",
    "<s>",
    "</s>",
    "[CLS]",
    "[SEP]",
    "<pad>",
    "<a b>",
    "<é>",
    "the",
    "漢",
    "",
]
CORPUS = (
    "\n".join([*PROBES[:16], "the heron [UNK] follows <s> the tide</s> <S> aaaa ### <0x41>"]) * 2
)
# Booleans and choices are drawn from their declarations; everything else from here.
VALUES = {
    "stacked_repeats": [None, True],
    "vocab_size": [20, 300, 700, 1500],
    "min_frequency": [0, 2, 5],
    "max_token_length": [0, 1, 4],
    "limit_alphabet": [0, 1, 30],
    "end_of_word_suffix": ["", "</w>", "_"],
    "continuing_subword_prefix": ["", "##", "@@"],
    "dropout": [0, 1],
    "superword_share": [0, 0.3],
    "superword_max_words": [2, 4],
    "max_input_chars_per_word": [3, 100],
    "max_piece_length": [1, 4, 16],
    "shrinking_factor": [0.5, 0.75],
    "n_sub_iterations": [1, 2],
    "pattern": [
        " ",
        "a",
        r"\s+",
        r"\w+",
        r"\p{N}{1,3}",
        "[^a-z]",
        "a*",
        "^",
        r"\b",
        ".",
        "(",
        "th",
    ],
    "content": ["", " ", "▁", "xy"],
    "prepend": ["▁", " ", "é:"],
    "precompiled_charsmap": ["", EMPTY_CHARSMAP],
    "replacement": ["▁", "_", " ", ""],
    "delimiter": [" ", ",", "é"],
    "length": [1, 3],
    "single": ["$A", "<s> $A:1 </s>", "$B"],
    "pair": ["$A $B:1", "$B [SEP] $A", "$A $A"],
    "max_length": [1, 8, 512],
    "chat_template": ["", "{% for m in messages %}<|turn|>{{ m.content }}{% endfor %}"],
}


def draw_options(draw, kind):
    options = {}
    for name, field in kind.model_fields.items():
        if get_origin(field.annotation) is Literal:
            choices = get_args(field.annotation)
        else:
            choices = [False, True] if field.annotation is bool else VALUES[name]
        if name in ("type", "vocab_size", "pattern") or draw.random() < 0.4:
            options[name] = draw.choice(choices)
    return options


def draw_recipe(draw):
    def steps(kinds):
        return [draw_options(draw, kind) for kind in draw.choices(kinds, k=draw.randrange(4))]

    tokens = draw.sample(TOKENS, draw.randrange(5))
    return recipe_on(
        CORPUS,
        model=draw_options(draw, draw.choice([*MODELS.values(), MODELS["BPE"]])),
        normalizers=steps(NORMALIZERS),
        pre_tokenizers=steps(PRE_TOKENIZERS) + [{"type": "ByteLevel"}] * (draw.random() < 0.2),
        special_tokens=[
            {"text": t, "roles": draw.sample(ROLES, draw.randrange(3))} for t in tokens
        ],
        spare_slots=draw.choice([0, 0, 3]),
        whole_words=draw.choice([[], [], [], ["egret", "fjörd"], ["C++"]]),
        template=draw_options(draw, Template),
    )


def draw_text(draw):
    planes = [0x80, 0x80, 0x800, 0xD800, 0x110000]
    points = [draw.randrange(draw.choice(planes)) for _ in range(draw.randrange(12))]
    parts = [chr(point) for point in points if not 0xD800 <= point < 0xE000]
    parts += draw.choices([*TOKENS, " ", " ", "\n", "heron"], k=draw.randrange(6))
    draw.shuffle(parts)
    return "".join(parts)


def train_with_fixes(recipe):
    """Press the first fix button until the recipe trains, as a user would."""
    for _ in range(20):
        try:
            return tokstudio.train(recipe, cache=False)
        except RecipeError as refusal:
            assert all(problem.field and problem.message for problem in refusal.problems)
            if refusal.problems[0].fix is None:
                return None
            recipe = recipe.updated(refusal.problems[0].fix.changes)
    raise AssertionError("the fixes go in circles")


@pytest.mark.parametrize("seed", range(RECIPES))
def test_a_recipe_is_refused_or_sound(seed, tmp_path):
    draw = random.Random(seed)
    while (result := train_with_fixes(draw_recipe(draw))) is None:
        pass
    tokenizer, loaded = result.tokenizer, reloaded(result, tmp_path)
    assert sorted(tokenizer.get_vocab().values()) == list(range(len(loaded)))
    assert len(loaded) == result.record.vocab_size <= result.record.recipe.model.vocab_size
    texts = [draw_text(draw) for _ in range(40)]
    for text in texts:
        assert loaded(text, verbose=False)["input_ids"] == tokenizer.encode(text).ids
    assert [f for f in health_report(result.trained, texts) if f.status == "fail"] == []


@pytest.fixture(scope="module", params=["bytelevel", "gpt2", "superword", "sentencepiece"])
def lossless(request, english):
    return trained_on(english[:50_000] + CORPUS * 20, request.param, vocab_size=2000)


FRAGMENTS = st.sampled_from([" ", "  ", "\n", "<s>", "</s>", "<|endoftext|>", "<0x41>", "the"])


@settings(max_examples=300)
@given(parts=st.lists(st.text() | FRAGMENTS, max_size=6))
@example(parts=[" ", "<s>", " a", "</s>", "b "])
def test_lossless_presets_round_trip_every_string(lossless, parts):
    text = "".join(parts)
    expected = text.replace("▁", " ") if lossless.record.recipe.preset == "sentencepiece" else text
    assert round_trip(lossless.tokenizer, text) == expected
