"""Counts on a Dask cluster. Workers count portions, and join their tables among themselves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from tokstudio.cluster.connection import Cluster, Task
from tokstudio.cluster.reader import ClusterReader
from tokstudio.corpus.batch import Batch
from tokstudio.corpus.portions import Findings, Portion, PortionReader
from tokstudio.engine.count.counting import RunningCounts, count_into
from tokstudio.engine.count.memory import MemoryGuard
from tokstudio.engine.counts import Counts
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.progress import Progress
from tokstudio.tokenizer.pipeline import Pipeline

#: How much text that workers cannot open is sent in one task.
PARCEL_BYTES = 16 << 20
#: The scheduler holds every parcel that is under way, so that it can hand it out again.
_MOST_PARCELS = 32
#: How many tables are joined at once.
_JOINED = 8


def count_on_cluster(reader: ClusterReader, pipeline: Pipeline, guard: MemoryGuard) -> Counts:
    """The same counts as `count` gives for the reader's batches."""
    return reader.attempt(partial(_count, reader, Tables(pipeline, guard)))


class Table:
    """Not a tuple or a dataclass, because Dask would search those for tasks."""

    def __init__(self, counts: Counts, read_bytes: int, found: list[Findings]) -> None:
        self.counts, self.read_bytes, self.found = counts, read_bytes, found

    def __sizeof__(self) -> int:
        """Dask joins tables where most of their bytes are, and spills them if memory is short."""
        return self.counts.data.nbytes + 16 * len(self.counts)


class Tables:
    """Makes and joins one pipeline's tables, in any process. `guard` is the client's."""

    def __init__(self, pipeline: Pipeline, guard: MemoryGuard) -> None:
        self._pipeline, self._guard = pipeline, guard

    def running(self, progress: Progress) -> RunningCounts:
        return RunningCounts(Splitter(self._pipeline), progress, self._guard)

    def of_batches(self, batches: Iterable[Batch], progress: Progress) -> Table:
        running = self.running(progress)
        count_into(running, batches, 1, progress)
        return Table(running.so_far(), running.read_bytes, [])

    def of_portion(self, reader: PortionReader) -> Table:
        table = self.of_batches(reader.batches(), reader.progress)
        table.found.append(reader.found)
        return table

    def joined(self, *tables_and_progress: Any, finish: bool = False) -> Table:
        *tables, progress = tables_and_progress
        running = self.running(progress)
        for table in tables:
            progress.check()
            running.add_counts(table.counts, table.read_bytes)
        found = [each for table in tables for each in table.found]
        return Table(running.finish() if finish else running.so_far(), running.read_bytes, found)


def _count(reader: ClusterReader, tables: Tables) -> Counts:
    cluster, own = reader.cluster, list[Portion]()
    joins, portions = _Joins(cluster, tables), reader.portions()
    cluster.begin("Counting on the cluster", reader.size)
    for portion in portions:
        if reader.is_reached(portion):
            joins.add(reader.start(tables.of_portion, portion))
        else:
            own.append(portion)
    if not own and (table := joins.result(finish=True)):
        reader.settle(table.found)
        return table.counts

    running, found = tables.running(cluster.own_progress()), list[Findings]()

    def batches() -> Iterator[Batch]:
        for portion in own:
            here = PortionReader(portion, cluster.own_progress())
            yield from here.batches()
            found.append(here.found)

    cluster.rename("Sending text that the workers cannot open")
    count_sent(batches(), running, tables, cluster)
    if table := joins.result(finish=False):
        running.add_counts(table.counts, table.read_bytes)
        found += table.found
    reader.settle(found)
    return running.finish()


class _Joins:
    """Tables are joined as they come, with others of their rank, so workers hold few at a time."""

    def __init__(self, cluster: Cluster, tables: Tables) -> None:
        self._cluster, self._tables = cluster, tables
        self._ranks: dict[Task[Table], int] = {}

    def add(self, task: Task[Table]) -> None:
        self._ranks[task] = 0
        for rank in set(self._ranks.values()):
            ready = [
                each for each, its in self._ranks.items() if its == rank and each.has_succeeded
            ]
            if len(ready) >= _JOINED:
                self._join(ready[:_JOINED])
                self._cluster.wait_for_room()

    def result(self, *, finish: bool) -> Table | None:
        if not self._ranks:
            return None
        while len(self._ranks) > _JOINED:
            self._join(sorted(self._ranks, key=self._ranks.__getitem__)[:_JOINED])
        return self._cluster.result(self._join(list(self._ranks), finish=finish))

    def _join(self, tasks: list[Task[Table]], finish: bool = False) -> Task[Table]:
        joined = self._cluster.submit(partial(self._tables.joined, finish=finish), *tasks)
        self._ranks[joined] = 1 + max(self._ranks.pop(task) for task in tasks)
        return joined


def count_sent(
    batches: Iterable[Batch], running: RunningCounts, tables: Tables, cluster: Cluster
) -> None:
    """These tables come back one by one: the scheduler keeps the text of any that stays out."""
    sent: list[Task[Table]] = []

    def join_until(left: int) -> None:
        while len(sent) > left:
            cluster.wait(lambda: any(task.has_succeeded for task in sent))
            for task in [task for task in sent if task.has_succeeded]:
                table = cluster.result(task)
                running.add_counts(table.counts, table.read_bytes)
                sent.remove(task)

    for parcel in _parcels(batches):
        join_until(min(2 * cluster.threads, _MOST_PARCELS - 1))
        sent.append(cluster.submit(partial(tables.of_batches, parcel)))
    join_until(0)


def _parcels(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    parcel, size = [], 0
    for batch in batches:
        parcel.append(batch)
        size += batch.data.nbytes + batch.offsets.nbytes
        if size >= PARCEL_BYTES:
            yield parcel
            parcel, size = [], 0
    if parcel:
        yield parcel
