from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset

import tokstudio
from tests.support.corpus import as_json_lines, saved
from tests.support.exports import contents, small_result
from tokstudio import Cancelled, Corpus, Progress, TokstudioError
from tokstudio.dataset.settings import OutputExists


@pytest.fixture
def encode(english_file, tmp_path):
    def run(name="ids.npy", corpus=english_file, **options):
        return tokstudio.encode(small_result(), corpus, tmp_path / "out" / name, **options)

    return run


def test_shards_are_numbered_and_nearly_full(encode):
    report = encode(shard_size="100KB")
    count, sizes = len(report.shards), [shard.stat().st_size for shard in report.shards]
    assert report.shards[1].name == f"ids-00001-of-{count:05}.npy" and report.size == sum(sizes)
    assert 95_000 < min(sizes[:-1]) <= max(sizes) <= 100_000
    assert f"ids-*-of-{count:05}.npy ({count} files, " in report.summary()
    assert np.array_equal(np.concatenate(list(map(np.load, report.shards))), np.load(encode().path))


def test_a_later_sources_column_is_in_every_shard(encode, tmp_path):
    first = saved(tmp_path / "a.jsonl", as_json_lines([{"text": "one two", "n": 1}] * 2000))
    later = saved(tmp_path / "b.jsonl", as_json_lines([{"text": "three", "n": 0.5, "tag": "x"}]))
    report = encode("ids.parquet", [first, later], shard_size=20_000)
    files, cache = str(report.pattern), str(tmp_path / "cache")
    loaded = load_dataset("parquet", data_files=files, split="train", cache_dir=cache)
    whole = pq.read_table(encode("one.parquet", [first, later]).path)
    assert len(report.shards) > 2 and loaded.to_dict() == whole.to_pydict()


def test_a_new_set_replaces_all_of_the_old_one_and_only_when_forced(encode, tmp_path):
    other = encode("ids-more.npy", shard_size="300KB").shards
    encode(shard_size="50KB")
    with pytest.raises(OutputExists, match="ids-00000-of-"):
        encode(shard_size="300KB")
    new = encode(shard_size="300KB", force=True).shards
    assert set((tmp_path / "out").iterdir()) == {*new, *other}


@pytest.mark.parametrize("fault", ["cancel", 2, 9, 15])
def test_a_set_appears_whole_or_not_at_all(encode, tmp_path, monkeypatch, fault):
    encode(shard_size="100KB")
    before, move, moves = contents(tmp_path / "out"), Path.replace, []

    def failing(source, name):
        moves.append(name)
        if len(moves) == fault:
            raise OSError(5, "Input/output error")
        return move(source, name)

    monkeypatch.setattr(Path, "replace", failing)

    def cancel(update):
        if fault == "cancel" and update.stage == "Saving":
            raise Cancelled

    with pytest.raises(Cancelled if fault == "cancel" else TokstudioError):
        encode(shard_size="30KB", force=True, progress=Progress(cancel))
    assert contents(tmp_path / "out") == before
    assert len(list((tmp_path / "out").iterdir())) == len(before)


def test_shards_never_replace_a_source_and_are_not_read_as_one(encode, tmp_path):
    saved(tmp_path / "out" / "a.txt", "some words " * 9000)
    first = encode("ids.parquet", tmp_path / "out", shard_size=20_000, max_length=50)
    again = encode("ids.parquet", tmp_path / "out", shard_size=20_000, max_length=50, force=True)
    assert first.totals == again.totals
    source = saved(tmp_path / "out" / "raw-00000-of-00001.parquet", "words")
    with pytest.raises(TokstudioError, match="part of the corpus"):
        encode("raw.parquet", Corpus.of(source), shard_size="1MB", force=True)


@pytest.mark.parametrize("size", ["500", 500, -1, "big", "1e999GB"])
def test_a_size_that_is_none(encode, size):
    with pytest.raises(TokstudioError, match="such as 500MB"):
        encode(shard_size=size)
