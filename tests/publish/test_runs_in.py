"""Where the answers are shown. tests/runtimes holds them against the real programs."""

import pytest

import tokstudio
from tests.support.exports import small_result
from tokstudio import Recipe
from tokstudio.publish.runtimes.table import verdicts
from tokstudio.recipe.presets import PRESETS
from tokstudio.workflows.queries.rehearsal import expected_verdicts


@pytest.mark.parametrize("preset", PRESETS)
def test_all_but_a_yes_has_a_reason_that_names_the_program_and_a_fix(preset):
    for each in expected_verdicts(Recipe.from_preset(preset)):
        assert (each.answer != "yes") == (each.runtime in each.reason) == bool(each.fix)


def test_check_and_the_card_give_the_same_answers_and_a_quoted_token_stays_text(tmp_path):
    result = small_result(whole_words=("*a*<b>",))
    (finding,) = (each for each in tokstudio.check(result) if each.name == "runs_in")
    assert finding.status == "pass"
    sure, *others = finding.detail.splitlines()
    assert sure == "The same ids in transformers 5, transformers 4, tokenizers 1.0."
    assert others == [str(each) for each in verdicts(result.trained)[3:]]
    card = (result.save_pretrained(tmp_path / "export") / "README.md").read_text("utf-8")
    assert f"## Runs in\n\n{sure}" in card
    assert r"- llama.cpp: no. llama.cpp would also find '\*a\*\<b\>' inside words." in card


@pytest.mark.parametrize(
    ("pattern", "answer"),
    [(r"\p{L}+|[^\s\]]{1,3}?(?!a)", "yes")]
    + [(odd, "untested") for odd in (r"a++", r"(?>a)", r"\Ga", r"[[:alpha:]]", r"(?i)é", r"\R")],
)
def test_javascript_is_trusted_only_with_plain_patterns(pattern, answer):
    recipe = Recipe.from_preset().updated({"pre_tokenizers.0.pattern": pattern})
    answers = {each.runtime: each.answer for each in expected_verdicts(recipe)}
    assert answers["transformers.js"] == answer
