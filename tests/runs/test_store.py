import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import tokstudio
from tests.support.specimens import saved, specimen
from tokstudio.recipe.models import as_kind
from tokstudio.runs.format import DamagedRun, Run, RunError
from tokstudio.runs.store import RunStore
from tokstudio.runs.variants import differences
from tokstudio.workflows.queries.runs import load_run

FORMAT_1 = Path(__file__).parent / "format-1"


def test_a_run_comes_back_as_it_was_saved():
    result = replace(specimen("bert"), attachments={"id-map.json": "[1]"})
    store, run_id = RunStore(), saved(result, "héron <b>").id
    assert store.run(run_id).record == result.record
    assert store.tokenizer(run_id) == replace(result.trained, name="héron <b>")
    assert store.attachments(run_id) == {"id-map.json": "[1]"}


def test_a_run_of_the_first_format_opens_and_exports(tmp_path):
    """The fixture must never be regenerated: it stands for what users have on disk."""
    store = RunStore()
    shutil.copytree(FORMAT_1, store.folder / "first")
    (run,) = store.runs()
    assert (run.name, run.created.year, run.record.vocab_size) == ("Herons", 2027, 40)
    assert run.record.recipe.model.end_of_word_suffix == "</w>"
    assert run.record.curve[-1] == (40, run.record.bytes_per_token)
    folder = load_run("first").save_pretrained(tmp_path / "out")
    assert tokstudio.preview(folder, "the heron").tokens == [
        "[CLS]",
        "the</w>",
        "heron</w>",
        "[SEP]",
    ]


def test_a_run_of_the_second_format_opens_and_exports(tmp_path):
    """This fixture must never be regenerated either."""
    store = RunStore()
    shutil.copytree(FORMAT_1.with_name("format-2"), store.folder / "second")
    (run,) = store.runs()
    assert (run.name, run.record.vocab_size, str(run.record.loss)) == ("Herons", 47, "nothing lost")
    assert "Left out 4 repeated lines" in run.record.corpus.summary()
    opened = tokstudio.open_tokenizer(load_run("second").save_pretrained(tmp_path / "out"))
    assert (opened.roles["eos"], "<think>" in opened.ids) == ("<|im_end|>", True)
    assert tokstudio.preview(opened, "the heron").tokens[1:3] == ["the</w>", "heron</w>"]


def test_rename_delete_and_undo():
    store, run_id = RunStore(), saved(specimen()).id
    store.rename(run_id, " mine ")
    store.delete(run_id)
    store.delete(run_id)
    assert store.runs() == []
    with pytest.raises(RunError, match="no run"):
        store.rename(run_id, "gone")
    store.restore(run_id)
    assert [run.name for run in store.runs()] == ["mine"]
    with pytest.raises(RunError, match="needs a name"):
        store.rename(run_id, " ")
    with pytest.raises(RunError, match="not a run's id"):
        store.delete("../runs")


def test_a_deleted_run_is_kept_for_a_week_from_its_deletion():
    store, (old, recent) = RunStore(), (saved(specimen()).id for _ in range(2))
    store.delete(old)
    os.utime(store.folder / ".aside" / old, (0, 0))
    os.utime(store.folder / recent, (0, 0))
    store.delete(recent)
    store.restore(recent)
    with pytest.raises(RunError, match="for good"):
        store.restore(old)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", "{", "cannot read run.json"),
        ("run.json", "[]", "cannot read run.json"),
        ("run.json", '{"format": 1}', "name field required"),
        ("run.json", '{"format": 3}', "newer tokstudio"),
        ("recipe.toml", "format = 1\nmodel = 3", "cannot read recipe.toml"),
        ("recipe.toml", None, "cannot read recipe.toml"),
    ],
)
def test_a_damaged_run_is_listed_with_its_problem_and_hides_no_other(file, content, message):
    store, (good, bad) = RunStore(), (saved(specimen()).id for _ in range(2))
    path = store.folder / bad / file
    path.unlink() if content is None else path.write_text(content)
    whole, damaged = store.runs()
    assert (whole.id, type(damaged)) == (good, DamagedRun)
    assert message in damaged.problem
    store.delete(bad)
    assert store.runs() == [whole]


def test_a_tokenizer_that_was_changed_on_disk_is_not_used():
    store, run_id = RunStore(), saved(specimen()).id
    path = store.folder / run_id / "tokenizer.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"normalizer": {"type": "NFC"}}))
    with pytest.raises(RunError, match="has changed"):
        store.tokenizer(run_id)


def test_several_users_of_one_store_never_see_or_leave_half_a_run():
    shared = saved(specimen()).id

    def work(number):
        store = RunStore()  # Each has a lock of its own on the same file, as a window does.
        for _ in range(4):
            saved(specimen())
            store.delete(shared)
            store.restore(shared)
            try:
                store.rename(shared, f"by {number}")
            except RunError as error:
                assert "no run" in str(error)
            assert all(isinstance(run, Run) for run in store.runs())

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert len({RunStore().tokenizer(run.id).tokenizer_json for run in RunStore().runs()}) == 1
    assert len(RunStore().runs()) == 13


def test_differences_between_recipes():
    first = specimen().record.recipe
    changes = {"model.vocab_size": 5, "pre_tokenizers.1.use_regex": True}
    second = first.updated(changes | {"normalizers": [{"type": "NFC"}]})
    assert differences(first, second) == [
        ("model.vocab_size", "900", "5"),
        ("normalizers.0", "(none)", "NFC"),
        ("pre_tokenizers.1.use_regex", "false", "true"),
    ]
    other_model = first.updated({"model": as_kind(first.model, "Unigram")})
    assert differences(first, other_model) == [("model.type", "BPE", "Unigram")]
