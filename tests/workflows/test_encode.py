import threading
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tokstudio
from tests.support.corpus import segments
from tests.support.recipes import trained_on
from tests.support.rows import (
    TEMPLATES,
    in_transformers,
    jsonl,
    numbers,
    numbers_tokenizer,
    written,
)
from tokstudio import Corpus, TokstudioError
from tokstudio.dataset import documents
from tokstudio.dataset.settings import EncodeSettings
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.workflows.encode import measure, preview_rows

PLAIN = numbers_tokenizer()
BERT = numbers_tokenizer(TEMPLATES["bert"], max_length=10)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "ids.parquet"


@pytest.fixture
def text_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text(numbers(30))
    return path


def test_datasets_opens_the_file(tmp_path, output, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(documents, "_TASK_BYTES", {True: 50})
    records = [{"text": f"x {numbers(n % 20)}" * (n % 9 > 0), "label": n} for n in range(60)]
    corpus = [jsonl(tmp_path / "a.jsonl", records[:25]), jsonl(tmp_path / "b.jsonl", records[25:])]
    report = tokstudio.encode(BERT, corpus, output, stride=3)

    loaded = datasets.load_dataset(
        "parquet", data_files=str(output), split="train", cache_dir=str(tmp_path / "cache")
    )
    expected = in_transformers(BERT)(
        [record["text"] for record in records],
        truncation=True,
        max_length=10,
        stride=3,
        return_overflowing_tokens=True,
        return_token_type_ids=True,
    )
    assert loaded.to_dict() == {**expected, "label": expected["overflow_to_sample_mapping"]}
    assert (report.totals.rows, report.columns) == (len(loaded), tuple(loaded.column_names))
    assert "Nothing was cut off" in report.summary()


@pytest.mark.parametrize("preset", ["gpt2", "unigram"])
def test_a_document_of_several_segments_among_others(preset, english, tmp_path, output):
    subject = trained_on(english[:30_000], preset, vocab_size=600).trained
    texts = ["Short.", english * (1 + 1_100_000 // len(english)), "", "The end."]
    corpus = jsonl(tmp_path / "a.jsonl", [{"text": text, "n": len(text)} for text in texts])
    chunks = {"max_length": 512, "stride": 64}
    rows = written(tokstudio.encode(subject, corpus, output, **chunks))
    expected = in_transformers(subject)(
        texts, truncation=True, return_overflowing_tokens=True, **chunks
    )
    sizes = [len(texts[index]) for index in expected["overflow_to_sample_mapping"]]
    assert rows == {**expected, "n": sizes}


def test_memory_does_not_grow_with_the_length_of_a_document(tmp_path, output, monkeypatch):
    monkeypatch.setattr("tokstudio.corpus.batch.thread_count", lambda: 1)

    def peak(megabytes):
        (tmp_path / "a.txt").write_text((numbers(1000, 1000) + "\n") * 200 * megabytes)
        tracemalloc.start()
        tokstudio.encode(PLAIN, tmp_path / "a.txt", output, max_length=512, force=True)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    small = peak(15)
    assert peak(60) < 1.3 * small


def test_without_any_limit_a_document_is_one_row(text_file, output):
    report = tokstudio.encode(PLAIN, text_file, output)
    assert written(report) == {
        "input_ids": [list(range(5, 35))],
        "attention_mask": [[1] * 30],
        "overflow_to_sample_mapping": [0],
    }
    assert "no length limit" in report.notes[0]


@pytest.mark.parametrize(("size", "dtype"), [(65_531, np.uint16), (65_532, np.uint32)])
def test_a_flat_file_takes_the_narrowest_type_that_holds_every_id(size, dtype, tmp_path):
    (tmp_path / "a.txt").write_text(f"0 1\n{size - 1}\n")
    corpus = Corpus.of(tmp_path / "a.txt", documents="line")
    report = tokstudio.encode(numbers_tokenizer(size=size), corpus, tmp_path / "ids.npy")
    ids = np.load(report.path)
    assert (ids.tolist(), ids.dtype) == ([5, 6, 4, size + 4, 4], dtype)


def test_columns_with_our_names_are_kept_under_others(tmp_path, output):
    record = {"text": "x", "input_ids": [7], "source_input_ids": 8, "attention_mask": "9"}
    report = tokstudio.encode(PLAIN, jsonl(tmp_path / "a.jsonl", [record]), output)
    rows = written(report)
    kept = ["source_source_input_ids", "source_input_ids", "source_attention_mask"]
    assert [rows[name] for name in ["input_ids", *kept]] == [[[0]], [[7]], [8], ["9"]]
    assert "input_ids is called source_source_input_ids" in " ".join(report.notes)


def test_sources_with_other_columns_and_types_share_one_file(text_file, tmp_path, output):
    first = jsonl(tmp_path / "a.jsonl", [{"text": "a", "score": 1, "id": 1}])
    second = jsonl(tmp_path / "b.jsonl", [{"text": "b", "id": "x", "score": 0.5, "tags": ["t"]}])
    rows = written(tokstudio.encode(PLAIN, [text_file, first, second, text_file], output))
    assert rows["overflow_to_sample_mapping"] == [0, 1, 2, 3]
    assert rows["score"] == [None, 1, 0.5, None]
    assert rows["id"] == [None, "1", "x", None]
    assert rows["tags"] == [None, None, ["t"], None]
    assert list(output.parent.iterdir()) == [output]


def test_a_column_that_one_file_cannot_hold_is_named(tmp_path, output):
    values = ([1], {"a": 1})
    corpus = [jsonl(tmp_path / f"{n}.jsonl", [{"text": "a", "odd": values[n]}]) for n in (0, 1)]
    assert written(tokstudio.encode(PLAIN, corpus, output))["odd"] == ["[1]", '{"a": 1}']
    output.unlink()
    corpus = [tmp_path / f"{n}.parquet" for n in (0, 1)]
    for path, value in zip(corpus, values, strict=True):
        pq.write_table(pa.table({"text": ["a"], "odd": [value]}), path)
    with pytest.raises(TokstudioError, match="column 'odd'"):
        tokstudio.encode(PLAIN, corpus, output)
    assert not list(output.parent.iterdir())
    assert "odd" not in tokstudio.encode(PLAIN, corpus, output, other_columns=False).columns


def test_empty_objects_which_parquet_cannot_hold_become_null(tmp_path, output):
    corpus = jsonl(tmp_path / "a.jsonl", [{"text": "a", "meta": {}, "more": [{"a": {}, "b": 1}]}])
    rows = written(tokstudio.encode(PLAIN, corpus, output))
    assert (rows["meta"], rows["more"]) == ([None], [[{"a": None, "b": 1}]])


def test_numbers_in_a_csv_file_stay_numbers_and_codes_stay_text(tmp_path, output):
    (tmp_path / "a.csv").write_text("text,label,code\nyes,1,007\n,0,8\n")
    rows = written(tokstudio.encode(PLAIN, tmp_path / "a.csv", output))
    assert (rows["input_ids"], rows["label"], rows["code"]) == ([[0], []], [1, 0], ["007", "8"])


def test_packing_says_which_columns_it_leaves_out(tmp_path, output):
    corpus = jsonl(tmp_path / "a.jsonl", [{"text": "a", "label": 1}])
    assert "left out: label" in tokstudio.encode(BERT, corpus, output, mode="pack").notes[0]


def test_an_existing_file_is_replaced_only_by_force(text_file, output):
    output.parent.mkdir()
    output.write_text("precious")
    with pytest.raises(TokstudioError, match="--force"):
        tokstudio.encode(PLAIN, text_file, output)
    assert output.read_text() == "precious"
    assert written(tokstudio.encode(PLAIN, text_file, output, force=True))["input_ids"]


def test_the_corpus_is_never_overwritten(output):
    output.parent.mkdir()
    pq.write_table(pa.table({"text": ["a"]}), output)
    for corpus in (output, output.parent, output.parent / ".." / "out" / output.name):
        with pytest.raises(TokstudioError, match="part of the corpus"):
            tokstudio.encode(PLAIN, corpus, output, force=True)
    assert pq.read_table(output).to_pydict() == {"text": ["a"]}


@pytest.mark.parametrize("name", ["ids.parquet", "ids.npy"])
@pytest.mark.parametrize("stage", ["Reading", "Saving"])
def test_cancel_leaves_the_old_file_and_no_thread(name, stage, tmp_path, output):
    (tmp_path / "a.txt").write_text((numbers(1000) + "\n") * 600)
    output = output.with_name(name)
    output.parent.mkdir()
    output.write_text("old")
    threads = threading.active_count()

    def cancel(update):
        assert output.read_text() == "old"
        if update.stage == stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        tokstudio.encode(BERT, tmp_path / "a.txt", output, force=True, progress=Progress(cancel))
    assert (list(output.parent.iterdir()), output.read_text()) == ([output], "old")
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ids.csv", {}, "ends in .parquet"),
        ("ids.npy", {"mode": "chunk"}, "holds packed ids"),
        ("ids.parquet", {"max_length": -1}, "max_length"),
        ("ids.parquet", {"strid": 1}, "strid"),
        ("ids.parquet", {"mode": "pack", "max_length": 99, "drop_remainder": True}, "not fill"),
        ("a.txt/ids.parquet", {}, "Could not write"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(name, options, message, text_file, tmp_path):
    with pytest.raises(TokstudioError, match=message):
        tokstudio.encode(PLAIN, text_file, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == [text_file]


def test_lengths_and_first_rows(tmp_path):
    records = [{"text": f"x {numbers(size)}", "reply": "1 2", "label": size} for size in (3, 9, 3)]
    corpus = Corpus.of(jsonl(tmp_path / "a.jsonl", records))
    lengths = measure(BERT, corpus, "reply")
    assert (lengths.tokens.tolist(), lengths.documents.tolist()) == ([[4, 2], [10, 2]], [2, 1])

    rows = preview_rows(BERT, corpus, EncodeSettings())
    assert [row.document for row in rows] == [0, 1, 1, 2]
    assert (rows[2].source, rows[2].decoded) == (records[1]["text"], "[CLS] 7 8 [SEP]")
    assert (rows[2].values["input_ids"], rows[2].values["label"]) == ("[2, 12, 13, 3]", "9")


def test_a_held_out_share_is_left_out_of_long_rows_too(tmp_path, output, english):
    texts = pa.array([english[:90_000], "short", english[90_000:150_000]])
    names = pa.array(["a", "b", "c"], pa.string_view())
    pq.write_table(pa.table({"text": texts, "name": names}), path := tmp_path / "a.parquet")
    corpus = tokstudio.Corpus.of(path, held_out=0.3)
    rows = written(tokstudio.encode(PLAIN, corpus, output, max_length=100_000))
    backend = tokstudio.open_tokenizer(PLAIN).backend
    assert rows["input_ids"] == [backend.encode(text).ids for text in segments(corpus)]
    assert rows["name"] == ["abc"[index] for index in rows["overflow_to_sample_mapping"]]
