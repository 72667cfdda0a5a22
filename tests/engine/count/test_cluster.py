import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from tests.support.pipelines import as_counter, metaspace, pipeline_with, plain
from tokstudio.corpus.batch import Batch
from tokstudio.engine.count import cluster
from tokstudio.engine.count.cluster import count_on_cluster
from tokstudio.engine.count.counting import count
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.progress import Progress

distributed = pytest.importorskip("distributed")

PIPELINE = pipeline_with(plain("Lowercase"), [metaspace("always")], ["the"])
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(ExitStack):
    """A real `dask scheduler` and its workers, each a process, on loopback."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self.workers = []

    def start(self, workers):
        note = self._folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", note)
        while not (note.exists() and note.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(note.read_text())["address"]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self._folder]
        self.workers = [self._dask("worker", self.address, *options) for _ in range(workers)]
        if workers:
            with self.client() as client:
                client.wait_for_workers(workers, timeout=120)
        return self

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def _dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        # By default the scheduler tries for half a minute to fetch a result from a dead worker.
        impatient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
        process = subprocess.Popen(
            command, cwd=self._folder, env=impatient, stderr=subprocess.DEVNULL
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as dask:
        yield dask.start(workers=2)


@pytest.fixture
def own(tmp_path):
    with Cluster(tmp_path) as dask:
        yield dask


@pytest.fixture
def batches(english, monkeypatch):
    monkeypatch.setattr(cluster, "SHARD_BYTES", 20_000)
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


def test_single_occurrences_are_known_across_shards(shared, monkeypatch):
    monkeypatch.setattr(cluster, "SHARD_BYTES", 1)
    texts = {" once both": 3, " both twice twice": 2, " light light": 1, " heavy": 5, " last": 7}
    batches = [replace(Batch.of([text]), weight=weight) for text, weight in texts.items()]
    for counts in (count(batches, PIPELINE), count_on_cluster(batches, PIPELINE, shared.address)):
        singles = {counts.piece(at).decode() for at, single in enumerate(counts.singles) if single}
        assert singles == {"▁once", "▁heavy", "▁last"}


def test_counts_of_a_frequency_list_travel_with_their_rows(shared, monkeypatch):
    monkeypatch.setattr(cluster, "SHARD_BYTES", 1)
    words = replace(Batch.of([" once", " often", " the"]), counts=np.array([1, 2**40, 6]))
    batches = [replace(words, weight=3), Batch.of(["often"])]
    for counts in (count(batches, PIPELINE), count_on_cluster(batches, PIPELINE, shared.address)):
        found = {counts.piece(at).decode(): times for at, times in enumerate(counts.counts)}
        assert found == {"▁once": 3, "▁often": 3 * 2**40 + 1, "▁": 18}
        assert list(counts.added.values()) == [18] and counts.singles.sum() == 1


def test_few_shards_are_held_at_a_time(shared, batches):
    held = []
    with shared.client() as client:

        def watched():
            for batch in batches:
                held.append(
                    client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
                )
                yield batch

        count_on_cluster(watched(), PIPELINE, shared.address)
    assert 0 < max(held) <= 10 < len(list(cluster._groups(batches)))


def test_cancel(shared, batches):
    pressed = []
    stream = interrupted(batches, lambda: pressed.append(True))
    with pytest.raises(Cancelled):
        count_on_cluster(
            stream, PIPELINE, shared.address, Progress(cancelled=lambda: bool(pressed))
        )


def test_workers_of_another_version_are_refused(shared, batches, monkeypatch):
    monkeypatch.setattr(cluster, "_VERSIONS", "tokstudio 0.0")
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
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0.3)
    with pytest.raises(TokstudioError, match="dask worker"):
        count_on_cluster(batches, PIPELINE, own.address)

    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 60)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    killing = Progress(lambda update: "Waiting" in update.stage and own.scheduler.kill())
    with pytest.raises(TokstudioError, match="was lost"):
        count_on_cluster(batches, PIPELINE, own.address, killing)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:x"])
def test_no_scheduler(form, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(TokstudioError, match="No Dask scheduler answers"):
            count_on_cluster([], PIPELINE, form.format(reserved.getsockname()[1]))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TokstudioError, match=r"tokstudio\[cluster\]"):
        count_on_cluster([], PIPELINE, "unused")
