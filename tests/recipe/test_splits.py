"""The named splits, against the library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokstudio import Recipe, RecipeError
from tokstudio.analysis.probes import PROBES
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.recipe.assembly.derived import pieces, steps_pipeline
from tokstudio.recipe.pre_tokenizers import ByteLevel, Split, Whitespace
from tokstudio.recipe.splits import NAMED_SPLITS, named_split, one_pattern


@pytest.mark.parametrize("split", NAMED_SPLITS.values(), ids=NAMED_SPLITS)
def test_each_is_known_again_and_is_counted_without_the_library(split):
    pipeline = steps_pipeline((), split.steps)
    assert named_split(pipeline) is split
    assert named_split(steps_pipeline((), (Split(pattern="a"), *split.steps))) is None
    assert Splitter(pipeline).compiled and not pipeline.may_delete


def test_a_split_is_chosen_by_its_name():
    assert Recipe.from_preset(pre_split="gpt2").pre_tokenizers == (ByteLevel(),)
    with pytest.raises(RecipeError, match="Choose from: qwen"):
        Recipe.from_preset(pre_split="gpt5")
    with pytest.raises(RecipeError, match="only one"):
        Recipe.from_preset(pre_split="gpt2", pre_tokenizers=[])


@given(st.text("0123٣²a \n", max_size=24))
def test_superbpe_cuts_as_its_one_pattern_does(text):
    steps = NAMED_SPLITS["superbpe"].steps
    matches = Split(pattern=one_pattern(steps_pipeline((), steps)), behavior="Removed", invert=True)
    assert pieces(text, (), [matches, ByteLevel(use_regex=False)]) == pieces(text, (), steps)


def test_words_are_the_pieces_of_whitespace():
    for text in (*PROBES, "می\u200cکند ශ්\u200dරී snake_case Ⅳ x²"):
        assert pieces(text, (), NAMED_SPLITS["words"].steps) == pieces(text, (), [Whitespace()])
