"""Counts on a Dask cluster. This process reads the corpus, sends it in shards, and joins tables."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from typing import Any

import tokenizers

from tokstudio.corpus.batch import Batch
from tokstudio.engine.count.counting import RunningCounts, count_into
from tokstudio.engine.count.memory import MemoryGuard
from tokstudio.engine.counts import Counts
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.version import VERSION

SHARD_BYTES = 16 << 20
#: The scheduler holds every shard that is under way, so that it can hand it out again.
_MOST_SHARDS = 32
CONNECT_SECONDS = 5.0
NO_WORKER_SECONDS = 60.0
_POLL_SECONDS = 0.1
_INSTALL = 'pip install "tokstudio[cluster]"'
_VERSIONS = f"tokstudio {VERSION} with tokenizers {tokenizers.__version__}"


def count_on_cluster(
    batches: Iterable[Batch],
    pipeline: Pipeline,
    address: str,
    progress: Progress = SILENT,
    guard: MemoryGuard | None = None,
) -> Counts:
    """The same counts as `count` gives."""
    running = RunningCounts(Splitter(pipeline), progress, guard)
    with _connected(address, progress) as client:
        shards = _UnderWay(client, running, progress)
        for group in _groups(batches):
            shards.join_until(shards.room - 1)
            shards.send(_Shard(group, pipeline))
        shards.join_until(0)
    return running.finish()


class _Shard:
    """Not a list or a dataclass, because Dask would search those for tasks."""

    def __init__(self, batches: list[Batch], pipeline: Pipeline) -> None:
        self.batches, self.pipeline, self.versions = batches, pipeline, _VERSIONS


def _count_shard(shard: _Shard) -> tuple[Counts, int]:
    """Runs on a worker."""
    if shard.versions != _VERSIONS:
        raise TokstudioError(
            f"A worker runs {_VERSIONS}, but this machine runs {shard.versions}.",
            "Install the same versions everywhere: others may cut the text differently.",
        )
    running = RunningCounts(Splitter(shard.pipeline), SILENT)
    count_into(running, shard.batches, 1, SILENT)
    return running.so_far(), running.read_bytes


def _groups(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.data.nbytes + batch.offsets.nbytes
        if size >= SHARD_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


class _UnderWay:
    """The shards that were sent. Each is joined once, however often Dask had to count it."""

    def __init__(self, client: Any, running: RunningCounts, progress: Progress) -> None:
        self._client, self._totals, self._progress = client, running, progress
        self._executor = client.get_executor(pure=False)
        self._futures: set[Future[tuple[Counts, int]]] = set()
        self._staffed_at = time.monotonic()
        self.room = 1
        self._look_at_workers()

    def send(self, shard: _Shard) -> None:
        self._futures.add(self._executor.submit(_count_shard, shard))

    def join_until(self, left: int) -> None:
        while len(self._futures) > left:
            done, self._futures = wait(self._futures, _POLL_SECONDS, FIRST_COMPLETED)
            for future in done:
                self._totals.add_counts(*future.result())
            self._look_at_workers()

    def _look_at_workers(self) -> None:
        self._progress.check()
        threads = sum(self._client.nthreads().values())
        self.room = min(2 * threads + 1, _MOST_SHARDS)
        if threads:
            self._staffed_at = time.monotonic()
            return
        self._progress.report("Waiting for a worker")
        if time.monotonic() - self._staffed_at > NO_WORKER_SECONDS:
            address = self._client.scheduler.address
            raise TokstudioError(
                f"The cluster has had no worker for {NO_WORKER_SECONDS:.0f} seconds.",
                f'Start one with "dask worker {address}", or train without the cluster.',
            )


@contextmanager
def _connected(address: str, progress: Progress) -> Iterator[Any]:
    try:
        import dask.config
        import distributed
    except ImportError as error:
        raise TokstudioError(
            "Counting on a cluster needs Dask, which is not installed.",
            f"Run {_INSTALL}, or train without the cluster.",
        ) from error

    progress.report("Connecting to the cluster")
    try:
        client = distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TokstudioError(
            f"No Dask scheduler answers at {address}: {error}.",
            'Start one with "dask scheduler", and give the address that it prints, such as'
            " tcp://10.0.0.5:8786.",
        ) from error
    # Text is sent inside its task: unlike scattered data, that survives the death of a worker.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    try:
        with client, dask.config.set(quiet):
            yield client
    except distributed.KilledWorker as error:
        raise TokstudioError(
            "Several workers died while counting the same part of the corpus.",
            "See their logs; each worker thread needs about 500 MB of memory.",
        ) from error
    except (OSError, CancelledError) as error:
        raise TokstudioError(
            f"The connection to the scheduler at {address} was lost.",
            "Check that it is running, and train again.",
        ) from error
    except (ImportError, RuntimeError) as error:
        raise TokstudioError(
            f"The cluster could not run the counting code: {error}",
            f"Run {_INSTALL} for the scheduler and every worker, with {_VERSIONS}.",
        ) from error
