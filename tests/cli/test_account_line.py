import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tokstudio
from tests.support.corpus import as_json_lines, saved
from tokstudio.recipe.recipe import Recipe
from tokstudio.runs.store import RunStore

LINE = "Read 2 files (3.02 KB) with 1 record. Left out 1 file and 1 record."


@pytest.fixture
def data(tmp_path):
    saved(tmp_path / "data/a.txt", "the heron waits\n" * 187)
    saved(tmp_path / "data/b.jsonl", '{"text": "the tide"}\nbroken\n')
    saved(tmp_path / "data/.private-name", "x")
    return tmp_path / "data"


def trained(corpus, **options):
    corpus = tokstudio.Corpus.of(corpus, skip_bad=True, **options)
    return tokstudio.train(Recipe.from_preset("bytelevel", corpus, vocab_size=280))


@pytest.fixture
def folder(data, tmp_path):
    trained(data).save_pretrained(tmp_path / "base")
    return tmp_path / "base"


@pytest.mark.parametrize(
    "command",
    [
        "train {data} -o {out} --vocab-size 280",
        "extend {base} {data} -o {out} --add 1",
        "retrain {base} {data} -o {out} --vocab-size 280",
        "shrink {base} {data} -o {out} --vocab-size 265",
        "encode {base} {data} -o {out}.parquet --max-length 99",
        "compare {base} --corpus {data}",
        "check {base} --corpus {data}",
    ],
    ids=lambda command: command.split()[0],
)
def test_every_command_gives_the_line_and_on_request_the_details(cli, data, folder, command):
    for extra in ([], ["--account"]):
        words = command.format(data=data, base=folder, out=data.parent / f"out{len(extra)}").split()
        ran = cli(*words, "--skip-bad", *extra)
        lines = (ran.out + ran.err).splitlines()
        assert LINE in lines
        assert any("b.jsonl, line 2: not valid JSON" in line for line in lines) == bool(extra)


@pytest.mark.parametrize("command", ["check", "compare"])
def test_json_stays_json_and_an_empty_source_is_refused(cli, data, folder, tmp_path, command):
    arguments = [command, folder, "--corpus", data, "--skip-bad", "--json", "--account"]
    assert json.loads(cli(*arguments).out)
    ran = cli(*arguments, "--corpus", saved(tmp_path / "empty.txt", ""))
    assert (ran.code, "There is no text in empty.txt" in ran.err) == (1, True)
    assert "matches nothing" in cli(*arguments, "--exclude", "typo").err


def test_the_account_is_in_the_run_and_not_in_the_export(cli, data, tmp_path):
    assert cli("train", data, "-o", tmp_path / "out", "--vocab-size", 280, "--skip-bad").code == 0
    (run,) = RunStore().runs()
    assert run.record.corpus.summary() == LINE
    assert ".private-name (hidden)" in run.record.corpus.details()[-1]
    for path in (tmp_path / "out").iterdir():
        assert not any(name in path.read_text() for name in ("private-name", "b.jsonl"))


def test_cached_counts_come_with_the_account_of_today(data, tmp_path, monkeypatch):
    first = trained(data).record.corpus
    monkeypatch.setattr("tokstudio.engine.count.cache.count", None)
    assert trained(data).record.corpus == first
    copy = shutil.copytree(data, tmp_path / "copy")
    saved(copy / ".another", "x")
    record = trained(copy).record.corpus
    assert record.summary() == LINE.replace("out 1 file", "out 2 files")
    assert record.details()[0].startswith("copy: Found 4 files")


def test_the_text_field_may_be_repeated(cli, tmp_path):
    records = [{"instruction": "heron", "output": "egret", "other": "stork"}] * 9
    path, out = saved(tmp_path / "a.jsonl", as_json_lines(records)), tmp_path / "out"
    fields = ["--text-field", "instruction", "--text-field", "output"]
    assert cli("train", path, "-o", out, "--vocab-size", 300, *fields).code == 0
    learned = tokstudio.open_tokenizer(out).tokenizer.get_vocab()
    assert [word in learned for word in ("heron", "egret", "stork")] == [True, True, False]
    assert Recipe.load(out / "tokstudio-recipe.toml").corpus.text_field == ("instruction", "output")
    assert tokstudio.Corpus.of(path, text_field=["output"]).text_field == "output"


def test_a_column_keeps_its_spelling_when_sources_disagree_on_its_type(folder, tmp_path):
    sources = [
        saved(tmp_path / "a.csv", "text,version\nOne,2.0\n"),
        tmp_path / "b.parquet",
        saved(tmp_path / "c.jsonl", '{"text": "x", "version": 2.0}\n' * 30_000),
        saved(tmp_path / "d.jsonl", '{"text": "x", "version": "2.0-beta"}\n'),
    ]
    pq.write_table(pa.table({"text": ["x", "y"], "version": [2.0, None]}), sources[1])
    report = tokstudio.encode(folder, sources, tmp_path / "ids.parquet", max_length=99)
    cells = pq.read_table(report.path)["version"].to_pylist()
    assert cells == ["2.0", "2.0", None, *["2.0"] * 30_000, "2.0-beta"]
    assert report.corpus.summary().endswith("with 30,004 records. Nothing was left out.")
