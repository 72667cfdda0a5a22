import pytest

from tests.support.recipes import recipe_on
from tests.support.specimens import TEXT
from tokstudio import TokstudioError
from tokstudio.files import app_folder
from tokstudio.progress import Progress
from tokstudio.runs.store import RunStore
from tokstudio.runs.variants import variant_name, variants
from tokstudio.workflows.queries.sweep import sweep
from tokstudio.workflows.train import train_and_save


def test_variants_are_every_combination_on_the_same_corpus():
    recipe = recipe_on(TEXT, held_out=0.1)
    found = variants(recipe, sizes=[500, 600, 500], presets=["bert"], models=["BPE", "WordPiece"])
    assert [variant_name(each) for each in found] == [
        "BERT with BPE 500",
        "BERT with BPE 600",
        "BERT 500",
        "BERT 600",
    ]
    assert {each.corpus for each in found} == {recipe.corpus}
    assert variants(recipe) == [recipe]


@pytest.mark.parametrize("asked", [{"sizes": range(1, 200)}, {"sizes": [0]}, {"models": ["LZW"]}])
def test_impossible_sweeps_are_refused(asked):
    with pytest.raises(TokstudioError):
        variants(recipe_on(TEXT), **asked)


@pytest.mark.parametrize("asked", [{"sizes": [500, 600]}, {"models": ["Unigram"]}])
def test_what_extending_would_ignore_is_refused(asked):
    recipe = recipe_on(TEXT).with_options(base={"tokenizer": "org/gpt2", "action": "extend"})
    assert variant_name(recipe, 58_257) == "gpt2 extended to 58,257"
    with pytest.raises(TokstudioError, match="existing tokenizer"):
        variants(recipe, **asked)


def test_a_sweep_counts_once_and_goes_on_after_a_failure():
    reports = []
    recipes = variants(recipe_on(TEXT), sizes=[300, 10, 400])
    outcomes = sweep(recipes, progress=Progress(reports.append))
    assert [bool(each.run_id) for each in outcomes] == [True, False, True]
    assert "258" in outcomes[1].problem
    assert [run.record.vocab_size for run in RunStore().runs()] == [400, 300]
    reading = {each.stage for each in reports if each.stage.endswith("Reading")}
    assert reading == {"1 of 3, Byte-level 300: Reading"}


def test_a_training_is_saved_and_survives_a_store_that_cannot_be_written():
    recipe = recipe_on(TEXT, vocab_size=300)
    app_folder("data").write_text("a file in the folder's place")
    assert "not saved as a run" in train_and_save(recipe).record.notes[-1]
    app_folder("data").unlink()
    result = train_and_save(recipe)
    assert [run.record for run in RunStore().runs()] == [result.record]


def test_a_recipe_that_cannot_be_saved_still_trains():
    recipe = recipe_on(TEXT, vocab_size=300).with_options(license="caf\udce9")
    for _ in ("counted", "from the cache"):
        assert "not saved as a run" in train_and_save(recipe).record.notes[-1]
