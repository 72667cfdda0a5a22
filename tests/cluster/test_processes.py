"""Real schedulers and workers, each a process of its own, on loopback."""

import os
import socket
import sys
from dataclasses import replace

import numpy as np
import pytest

import tokstudio
from tests.support.cluster import Processes
from tests.support.corpus import saved
from tests.support.exports import small_result
from tests.support.pipelines import as_counter, metaspace, pipeline_with, plain
from tokstudio import Corpus, Recipe
from tokstudio.cluster import connection, reader
from tokstudio.cluster.connection import connected
from tokstudio.corpus.batch import Batch
from tokstudio.corpus.portions import PortionReader
from tokstudio.engine.count import cluster
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.count.counting import count
from tokstudio.engine.count.memory import MemoryGuard
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.progress import SILENT, Progress

pytest.importorskip("distributed")

PIPELINE = pipeline_with(plain("Lowercase"), [metaspace("always")], ["the"])
SENDING = "Sending text that the workers cannot open"
#: Each process finds its own folder under this name.
HERE = "/proc/self/cwd"
on_linux = pytest.mark.skipif(not os.path.isdir(HERE), reason="needs /proc")  # noqa: PTH112


def count_on_cluster(batches, pipeline, address, progress=SILENT):
    """As for text that only this process can see."""
    tables = cluster.Tables(pipeline, MemoryGuard())
    running = tables.running(progress)
    with connected(address, progress) as workers:
        cluster.count_sent(batches, running, tables, workers)
    return running.finish()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("dask")) as dask:
        yield dask.start(workers=2)


@pytest.fixture
def own(tmp_path):
    with Processes(tmp_path) as dask:
        yield dask


@pytest.fixture
def batches(english, monkeypatch):
    monkeypatch.setattr(cluster, "PARCEL_BYTES", 20_000)
    lines = english.splitlines(keepends=True)
    parts = [Batch.of(lines[first : first + 300]) for first in range(0, len(lines), 300)]
    return [Batch(part.data, part.offsets, weight=1 + at % 3) for at, part in enumerate(parts)]


def interrupted(batches, action):
    yield from batches[: len(batches) // 2]
    action()
    yield from batches[len(batches) // 2 :]


def test_the_command_gives_the_bytes_of_a_local_run(shared, cli, english_file, tmp_path):
    command = ["train", english_file, "--vocab-size", 800, "--no-cache", "-o"]
    assert cli(*command, tmp_path / "here").code == 0
    remote = cli(*command, tmp_path / "there", "--cluster", shared.address)
    assert remote.code == 0 and "Connecting to the cluster" in remote.err
    assert "Read 1 file" in remote.out and "Nothing was left out" in remote.out
    here, there = (tmp_path / name / "tokenizer.json" for name in ("here", "there"))
    assert here.read_bytes() == there.read_bytes()


def test_single_occurrences_are_known_across_parcels(shared, monkeypatch):
    monkeypatch.setattr(cluster, "PARCEL_BYTES", 1)
    texts = {" once both": 3, " both twice twice": 2, " light light": 1, " heavy": 5, " last": 7}
    batches = [replace(Batch.of([text]), weight=weight) for text, weight in texts.items()]
    for counts in (count(batches, PIPELINE), count_on_cluster(batches, PIPELINE, shared.address)):
        singles = {counts.piece(at).decode() for at, single in enumerate(counts.singles) if single}
        assert singles == {"▁once", "▁heavy", "▁last"}


def test_counts_of_a_frequency_list_travel_with_their_rows(shared, monkeypatch):
    monkeypatch.setattr(cluster, "PARCEL_BYTES", 1)
    words = replace(Batch.of([" once", " often", " the"]), counts=np.array([1, 2**40, 6]))
    batches = [replace(words, weight=3), Batch.of(["often"])]
    for counts in (count(batches, PIPELINE), count_on_cluster(batches, PIPELINE, shared.address)):
        found = {counts.piece(at).decode(): times for at, times in enumerate(counts.counts)}
        assert found == {"▁once": 3, "▁often": 3 * 2**40 + 1, "▁": 18}
        assert list(counts.added.values()) == [18] and counts.singles.sum() == 1


def test_few_parcels_are_held_at_a_time(shared, batches):
    held = []
    with shared.client() as client:

        def watched():
            for batch in batches:
                held.append(
                    client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
                )
                yield batch

        count_on_cluster(watched(), PIPELINE, shared.address)
    assert 0 < max(held) <= 10 < len(list(cluster._parcels(batches)))


def test_cancel(shared, batches):
    pressed = []
    stream = interrupted(batches, lambda: pressed.append(True))
    with pytest.raises(Cancelled):
        count_on_cluster(
            stream, PIPELINE, shared.address, Progress(cancelled=lambda: bool(pressed))
        )


def test_workers_of_another_version_are_refused(shared, batches, monkeypatch):
    monkeypatch.setattr(connection, "_versions", lambda: "tokstudio 0.0")
    with pytest.raises(TokstudioError, match=r"this machine runs tokstudio 0\.0"):
        count_on_cluster(batches, PIPELINE, shared.address)


def test_a_worker_killed_midway_changes_nothing(own, batches):
    own.start(workers=2)
    counts = count_on_cluster(interrupted(batches, own.workers[0].kill), PIPELINE, own.address)
    local = count(batches, PIPELINE)
    assert own.workers[0].poll() is not None
    assert (as_counter(counts), counts.text_bytes) == (as_counter(local), local.text_bytes)


def test_a_cluster_without_workers_and_then_without_its_scheduler(own, batches, monkeypatch):
    own.start(workers=0)
    monkeypatch.setattr(connection, "NO_WORKER_SECONDS", 0.3)
    with pytest.raises(TokstudioError, match="dask worker"):
        count_on_cluster(batches, PIPELINE, own.address)

    monkeypatch.setattr(connection, "NO_WORKER_SECONDS", 60)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    killing = Progress(lambda update: "Waiting" in update.stage and own.scheduler.kill())
    with pytest.raises(TokstudioError, match="was lost"):
        count_on_cluster(batches, PIPELINE, own.address, killing)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:x"])
def test_no_scheduler(form, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(TokstudioError, match="No Dask scheduler answers"):
            count_on_cluster([], PIPELINE, form.format(reserved.getsockname()[1]))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TokstudioError, match=r'"\.\[cluster\]"'):
        count_on_cluster([], PIPELINE, "unused")


@pytest.fixture
def large(english, tmp_path, monkeypatch):
    """A file of 14 MB, which goes out in many portions."""
    monkeypatch.setattr(reader, "LEAST_BYTES", 500_000)
    monkeypatch.setattr(reader, "MOST_BYTES", 1_000_000)
    copies = 14_000_000 // len(english)
    return saved(tmp_path / "large.txt", "".join(f"{english} copy{at}\n" for at in range(copies)))


def stages_of(corpus, address):
    """Checks the counts and the record against local ones."""
    stages = set()
    progress = Progress(lambda update: stages.add(update.stage))
    there = count_corpus(corpus, PIPELINE, cluster=address, progress=progress)
    here = count_corpus(corpus, PIPELINE)
    assert (as_counter(there[0]), there[1]) == (as_counter(here[0]), here[1])
    return stages


@pytest.mark.parametrize("preset", ["bytelevel", "unigram"])
def test_workers_read_and_the_client_does_not(shared, large, english_file, preset, monkeypatch):
    sources = [f"{large}::1.5", f"{english_file}::3"]
    recipe = Recipe.from_preset(preset, sources, vocab_size=900, held_out=0.1, sample_bytes="5MB")
    local = tokstudio.train(recipe, cache=False)
    monkeypatch.setattr("tokstudio.corpus.reader.opened", None)
    for _ in ("counted", "cached"):
        remote = tokstudio.train(recipe, cluster=shared.address)
        assert remote.tokenizer.to_str() == local.tokenizer.to_str()
        assert remote.record.replace(seconds=0) == local.record.replace(seconds=0)
        monkeypatch.setattr(cluster, "count_on_cluster", None)


@pytest.mark.parametrize("job", ["count", "encode"])
def test_a_worker_that_dies_with_its_results_changes_nothing(own, large, monkeypatch, job):
    own.start(workers=2)
    start = reader.ClusterReader.start

    def killing(self, job, portion):
        if portion.number == 3:
            own.workers[0].kill()
        return start(self, job, portion)

    monkeypatch.setattr(reader.ClusterReader, "start", killing)
    if job == "count":
        assert SENDING not in stages_of(Corpus.of(large), own.address)
    else:
        monkeypatch.setattr("tokstudio.dataset.cluster.LEAST_BYTES", 500_000)
        corpus, folder = Corpus.of(large, documents="paragraph"), large.parent / "out"
        tokenizer, options = small_result(), {"cluster": own.address, "shard_size": "500KB"}
        shards = tokstudio.encode(tokenizer, corpus, folder / "ids.npy", **options).shards
        assert sorted(folder.iterdir()) == list(shards)
        whole = tokstudio.encode(tokenizer, corpus, folder / "whole.npy").path
        assert np.array_equal(np.concatenate([np.load(each) for each in shards]), np.load(whole))
    assert own.workers[0].poll() is not None


@on_linux
def test_another_file_under_the_same_path_is_not_trusted(own, tmp_path, monkeypatch):
    ours, theirs = (tmp_path / name for name in ("ours", "theirs"))
    for folder, word in ((ours, "heron "), (theirs, "egret ")):
        os.utime(saved(folder / "text.txt", word * 1000), ns=(10**18, 10**18))
    monkeypatch.chdir(ours)
    corpus = Corpus.of([f"{HERE}/text.txt", saved(tmp_path / "common.txt", "seen by all")])
    own.start(workers=0).add([theirs])
    assert SENDING in stages_of(corpus, own.address)

    output = tokstudio.encode(small_result(), corpus, tmp_path / "here.npy").path
    options = {"cluster": own.address, "shard_size": "1MB"}
    report = tokstudio.encode(small_result(), corpus, f"{HERE}/there.npy", **options)
    assert np.array_equal(np.load(report.shards[0]), np.load(output))

    own.add([ours])
    assert SENDING not in stages_of(corpus, own.address)


@on_linux
def test_a_folder_that_differs_only_in_a_later_file(own, tmp_path, monkeypatch):
    first = saved(tmp_path / "first.txt", "the same for all")
    for name in ("ours", "them"):
        saved(tmp_path / name / "corpus" / "b.txt", name)
        (tmp_path / name / "corpus" / "a.txt").symlink_to(first)
    monkeypatch.chdir(tmp_path / "ours")
    own.start(workers=0).add([tmp_path / "them"])
    assert SENDING in stages_of(Corpus.of(f"{HERE}/corpus"), own.address)


def test_workers_fetch_an_address_themselves(shared, hub, large, monkeypatch):
    corpus = Corpus.of(hub.host("large.txt", large.read_bytes()), documents="line")
    monkeypatch.setattr(PortionReader, "batches", None)
    assert SENDING not in stages_of(corpus, shared.address)
