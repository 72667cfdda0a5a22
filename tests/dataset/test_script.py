"""The script of "Copy as code" is run, and writes the rows that tokstudio writes."""

import runpy

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tokstudio
from tests.support.rows import TEMPLATES, jsonl, numbers, numbers_tokenizer, written
from tokstudio import Corpus
from tokstudio.workflows.check_fit import as_code

RECORDS = [
    {"text": f"x {numbers(index % 23)}", "reply": numbers(index % 7, 50), "label": index % 3}
    for index in range(1100)  # More than one batch of datasets.map.
]
CHUNKS = {"max_length": 12, "stride": 2}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


def corpus_of(kind, folder):
    path = folder / f"it's a {{corpus}}.{kind.partition('-')[0]}"
    if kind.startswith("txt"):
        lines = "\r\n".join(record["text"] for record in RECORDS)
        path.write_bytes(f"{lines}\n\né".encode("utf-16" if "16" in kind else "utf-8-sig"))
        return Corpus.of(path, documents="file" if "file" in kind else "line")
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist([*RECORDS, {"text": None}]), path)
        return Corpus.of(path)
    records = [record | {"input_ids": "theirs"} for record in RECORDS]
    return Corpus.of(jsonl(path, records), held_out=0.2)


def both(kind, options, folder, suffix=".parquet"):
    subject = numbers_tokenizer(TEMPLATES["bert"], size=100)
    file = folder / "tokenizer.json"
    file.write_text(subject.tokenizer_json)
    corpus, output = corpus_of(kind, folder), folder / f"script{suffix}"
    code = as_code(subject, str(file), corpus, output, **options)
    (folder / "job.py").write_text(code, encoding="utf-8")
    runpy.run_path(str(folder / "job.py"))
    return code, output, tokstudio.encode(subject, corpus, folder / f"ours{suffix}", **options)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("txt", CHUNKS),
        ("txt-file", CHUNKS | {"special_tokens": False}),
        ("txt-16", {"max_length": 9, "mode": "truncate", "padding": "left"}),
        ("txt", {"max_length": 50, "mode": "pack", "drop_remainder": True}),
        ("parquet", CHUNKS | {"pair_field": "reply", "shorten": "only_first", "max_length": 14}),
        ("parquet", {"other_columns": False}),
        ("jsonl", CHUNKS | {"pair_field": "reply", "padding": "right"}),
        ("jsonl", {"max_length": 64, "mode": "pack", "padding": "left"}),
    ],
)
def test_the_script_writes_the_same_rows(kind, options, tmp_path):
    code, output, report = both(kind, options, tmp_path)
    assert pq.read_table(output).to_pydict() == written(report)
    assert ("import tokstudio" in code) == (kind in ("jsonl", "txt-16"))


def test_the_script_writes_the_same_npy(tmp_path):
    _, output, report = both("txt", {}, tmp_path, ".npy")
    np.testing.assert_array_equal(np.load(output), np.load(report.path), strict=True)


def test_the_script_keeps_a_later_sources_columns_and_spares_the_corpus(tmp_path):
    subject, file = numbers_tokenizer(TEMPLATES["bert"], size=100), tmp_path / "tokenizer.json"
    file.write_text(subject.tokenizer_json)
    first, second = jsonl(tmp_path / "a.jsonl", [{"text": "1"}]), tmp_path / "b.parquet"
    pq.write_table(pa.table({"text": ["2"], "label": [7]}), second)
    corpus = Corpus.of([first, second])
    (tmp_path / "job.py").write_text(as_code(subject, str(file), corpus, tmp_path / "o.parquet"))
    runpy.run_path(str(tmp_path / "job.py"))
    assert pq.read_table(tmp_path / "o.parquet")["label"].to_pylist() == [None, 7]
    with pytest.raises(tokstudio.TokstudioError, match="part of the corpus"):
        as_code(subject, str(file), corpus, second)
