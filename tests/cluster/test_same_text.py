"""Whatever the corpus and the portions, workers read what the local reader does."""

import gzip
import json
import os
import random
import threading
import time
import zipfile
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tokstudio
from tests.support.corpus import as_csv, as_json_lines, saved
from tests.support.exports import small_result
from tokstudio import Corpus, Source, TokstudioError
from tokstudio.cluster.connection import connected
from tokstudio.cluster.reader import ClusterReader
from tokstudio.corpus.reader import Reader
from tokstudio.progress import SILENT

#: For a longer search.
MORE = int(os.environ.get("TOKSTUDIO_TEST_CORPORA", 1))
WORDS = [
    "the",
    "heron",
    "stood",
    "still,",
    "café",
    '"naïve"',
    "über",
    "\ufeff",
    "\t",
    "señor",
    "42",
]
ENCODINGS = ["utf-8"] * 4 + ["utf-8-sig", "cp1252", "gb18030", "utf-16"]


def texts(rng, count):
    sizes = rng.choices([0, 1, 4, 12, 400, 6000], [10, 30, 100, 100, 1, 0.1], k=count)
    return [" ".join(rng.choices(WORDS, k=size)) for size in sizes]


def records(rng, count):
    kinds = rng.choice([[1], [1, 2.5], [1, None], ["a", 1]])
    rows = enumerate(texts(rng, count))
    return [
        {"text": text, "title": f"no. {at}", "label": kinds[at * len(kinds) // count]}
        for at, text in rows
    ]


def as_bytes(rng, text, damage):
    encoding = rng.choice(ENCODINGS)
    data = text.replace("\n", rng.choice(["\n", "\n", "\r\n"])).encode(encoding, "ignore")
    if damage and encoding == "utf-8":
        lines = data.splitlines(keepends=True)
        for _ in range(rng.choice([1, 3, 150])):
            lines[rng.randrange(len(lines) // 3, len(lines))] = rng.choice([b"\xff\n", b"{]\n"])
        return b"".join(lines)
    return data


def some_file(rng, stem, damage, kinds):
    kind, count = rng.choice(kinds), rng.choice([3, 800, 2500])
    path = stem.with_suffix(f".{kind}")
    lines = "\n".join(texts(rng, count)) + rng.choice(["", "\n", "\n\n", "end"])
    match kind:
        case "txt":
            return saved(path, as_bytes(rng, lines, damage))
        case "jsonl":
            return saved(path, as_bytes(rng, as_json_lines(records(rng, count)), damage))
        case "json":
            return saved(path, json.dumps(records(rng, count), indent=1))
        case "txt.gz":
            return saved(path, gzip.compress(lines.encode()))
        case "csv":
            rows = [row.values() for row in records(rng, count)]
            return saved(path, as_csv([["text", "title", "label"], *rows]))
        case "tsv":
            words = [(f"w{at}", rng.randrange(1, 90)) for at in range(count)]
            return saved(path, as_csv([("word", "count"), *words], delimiter="\t"))
        case "ndjson":
            words = [{"text": f"w{at}", "count": rng.randrange(90)} for at in range(count)]
            return saved(path, as_json_lines(words))
        case "parquet":
            table = pa.Table.from_pylist([row | {"label": 1} for row in records(rng, count)])
            pq.write_table(table, saved(path, b""), rng.choice([40, 300]), compression="none")
        case "zip":
            with zipfile.ZipFile(saved(path, b""), "w") as archive:
                archive.writestr("inner.txt", lines)
                archive.writestr("picture.png", b"\x89PNG\r\n\x1a\n\0\0")
    return path


ALL = ["txt", "jsonl", "parquet"] * 3 + ["json", "txt.gz", "csv", "tsv", "ndjson", "zip"]
TABLES = ["jsonl", "jsonl", "parquet", "csv", "json"]


def some_corpus(rng, folder, kinds=ALL, weights=(1, 1, 3, 0.5, 1.5)):
    damage, sources = rng.random() < 0.35, []
    for number in range(rng.choice([1, 2, 3])):
        place = folder / f"source{number}"
        if rng.random() < 0.3:
            for inner in range(5):
                some_file(rng, place / f"file{inner}", damage, kinds)
            saved(place / "empty.txt", "")
        else:
            place = some_file(rng, place, damage, kinds)
        sources.append(Source(location=str(place), weight=rng.choice(weights)))
    if kinds is ALL and rng.random() < 0.2:
        sources.append(Source(kind="text", location="the heron\n\nstood"))
    return Corpus(
        sources=sources,
        documents=rng.choice(["file", "paragraph", "line", "line", "sequence"]),
        skip_bad=damage and rng.random() < 0.7,
        held_out=rng.choice([0, 0, 0.3]),
        sample_bytes=rng.choice([0, 0, 30_000, 10**9]),
        distinct_lines=rng.random() < 0.1,
        seed=rng.randrange(9),
    )


def segments_of(reader):
    for batch in reader.batches():
        counts = [None] * len(batch) if batch.counts is None else batch.counts.tolist()
        for text, count in zip(batch.texts(), counts, strict=True):
            yield batch.source, batch.weight, text, count


def outcome(work):
    try:
        return work()
    except TokstudioError as error:
        return str(error), getattr(error, "source", None)


def compare(corpus, part, address):
    """Returns how many portions were spans of a file."""
    found = []

    def here():
        reader = Reader(corpus, part=part)
        return Counter(segments_of(reader)), reader.record, reader.fingerprint()

    def there():
        with connected(address, SILENT) as cluster:
            reader = ClusterReader(corpus, part, cluster, SILENT)
            jobs = ((segments_of, portion) for portion in reader.portions())
            segments = Counter(reader.results("", jobs, found))
            reader.settle(found)
            unread = ClusterReader(corpus, part, cluster, SILENT)
            assert unread.fingerprint() == reader.fingerprint()
            return segments, reader.record, reader.fingerprint()

    assert outcome(there) == outcome(here)
    return sum(bool(each.divided) for each in found)


@pytest.mark.parametrize("seed", sorted({*range(30 * MORE), 46, 55}))
def test_any_corpus(address, small, tmp_path, seed):
    rng = random.Random(seed)
    small(rng.choice([1500, 9000]), rng.choice([500, 4000, 30_000]))
    corpus = some_corpus(rng, tmp_path)
    compare(
        corpus, rng.choice(["train", "train", "held_out"]) if corpus.held_out else "train", address
    )


@pytest.mark.parametrize("kind", ["txt", "jsonl", "parquet"])
@pytest.mark.parametrize("skip_bad", [False, True])
def test_these_formats_are_really_divided(address, small, tmp_path, kind, skip_bad):
    small(1500, 2000)
    path = some_file(random.Random(5), tmp_path / "a", False, [kind])
    corpus = Corpus.of(path, documents="paragraph", skip_bad=skip_bad, held_out=0.2)
    assert compare(corpus, "train", address) > 3


@pytest.mark.parametrize("seed", range(6))
def test_one_long_document_keeps_its_segments(address, small, tmp_path, seed):
    rng = random.Random(seed)
    small([70_000, 333_000, 1 << 21][seed % 3], 500_000)
    lines = rng.choices(texts(rng, 3000), k=250_000)
    data = ["\n", "\r\n"][seed % 2].join(lines).encode("cp1252" if seed == 4 else "utf-8", "ignore")
    if seed > 4:
        data = data[:300_000] + data[300_000:].replace(b"42 42 42 42 42", b"\xff", 5)
    options = {"held_out": 0.1 * (seed > 2), "skip_bad": seed > 4}
    assert compare(Corpus.of(saved(tmp_path / "a.txt", data), **options), "train", address) > 1


@pytest.mark.parametrize("unit", ["line", "file"])
def test_a_late_fault_is_named_by_its_line(address, small, tmp_path, unit):
    small(100_000, 200_000)
    path = saved(tmp_path / "a.txt", b"a good line\n" * 400_000 + b"\xff\n" + b"more\n" * 9000)
    recipe = tokstudio.Recipe.from_preset("gpt2", [path], vocab_size=300, documents=unit)
    with pytest.raises(TokstudioError, match="line 400,001: this line is not valid utf-8"):
        tokstudio.train(recipe, cluster=address)


def written(tokenizer, corpus, path, **options):
    report = tokstudio.encode(tokenizer, corpus, path, draft=True, **options)
    files = report.shards or [path]
    assert sorted(path.parent.iterdir()) == list(files)
    if path.suffix == ".npy":
        rows = np.concatenate([np.load(file) for file in files]).tolist()
    else:
        table = pa.concat_tables(map(pq.read_table, files))
        rows = table.schema, table.to_pydict()
    return rows, report.totals, report.columns, report.notes, report.corpus


@pytest.mark.parametrize("seed", range(10 * MORE))
def test_any_dataset(address, small, tmp_path, seed):
    rng, tokenizer = random.Random(seed), small_result().trained
    small(rng.choice([1500, 9000]), rng.choice([2000, 30_000]))
    name, options = rng.choice(
        [
            ("ids.npy", {}),
            ("ids.npy", {"max_length": 50, "drop_remainder": True}),
            ("ids.parquet", {"mode": "pack", "max_length": rng.choice([30, 40_000])}),
            ("ids.parquet", {"max_length": 40, "stride": 5}),
            ("ids.parquet", {"max_length": 20, "mode": "truncate", "other_columns": False}),
            ("ids.parquet", {"max_length": 60, "pair_field": "title", "shorten": "only_first"}),
        ]
    )
    corpus = some_corpus(rng, tmp_path, TABLES if "pair_field" in options else ALL, [1])

    def run(folder, **more):
        return outcome(
            lambda: written(tokenizer, corpus, tmp_path / folder / name, **options, **more)
        )

    expected = run("one")
    assert run("sent", cluster=address) == expected
    assert run("shards", shard_size="60KB") == expected
    assert run("written", shard_size="60KB", cluster=address) == expected


@pytest.mark.parametrize("seed", range(8))
def test_remote_sources_and_their_samples(address, small, hub, tmp_path, seed):
    rng = random.Random(seed)
    small(9000, 4000)
    kind = ["txt", "jsonl", "parquet", "txt.gz"][seed % 4]
    files = [some_file(rng, tmp_path / f"train-{at}", False, [kind]) for at in range(3)]
    hub.add("owner/data", {file.name: file.read_bytes() for file in files}, kind="dataset")
    largest = max(files, key=lambda file: file.stat().st_size)
    sources = ["hf://datasets/owner/data", hub.host(largest.name, largest.read_bytes())]
    corpus = Corpus.of(sources, documents="line", sample_bytes=40_000 * (seed > 3))
    compare(corpus, "train", address)


def test_the_memory_guard_is_the_clients(address, english_file, monkeypatch):
    monkeypatch.setattr("tokstudio.engine.count.memory.free_memory", iter([9000]).__next__)
    recipe = tokstudio.Recipe.from_preset("gpt2", [english_file], vocab_size=300)
    with pytest.raises(tokstudio.RecipeError, match="Train on a sample"):
        tokstudio.train(recipe, cluster=address)


BEGAN, ENDED = threading.Event(), threading.Event()


def endless(progress):
    BEGAN.set()
    try:
        while True:
            progress.check()
            time.sleep(0.01)
    finally:
        ENDED.set()


def test_cancel_stops_a_task_that_is_running(address):
    with (
        pytest.raises(tokstudio.Cancelled),
        connected(address, tokstudio.Progress(cancelled=BEGAN.is_set)) as cluster,
    ):
        cluster.result(cluster.submit(endless))
    assert ENDED.wait(30)
