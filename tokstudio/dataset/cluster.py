"""Encodes on a Dask cluster. Workers write shards themselves, or else send their ids here."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokstudio.cluster.reader import LEAST_BYTES, MOST_BYTES, ClusterReader, Sizes
from tokstudio.corpus.portions import Findings, Portion, PortionReader
from tokstudio.dataset.documents import Stretch
from tokstudio.dataset.passes import Encoding, EncodingPass, Seen, checking
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.rows import Ending, ending_of, make_rows, packed
from tokstudio.dataset.shards import Shard, ShardWriter, common_schema
from tokstudio.progress import Progress

_STAGE = "Encoding on the cluster"
#: Ids that are sent here come a portion at a time. A file that cannot be divided, and has more
#: than the second number of bytes, is encoded here.
_SENT_BYTES, _MOST_SENT_BYTES = 32 << 20, 128 << 20


class ClusterPass(EncodingPass):
    """The same rows, in the same order. `flat` says that they are wanted only for their ids."""

    reader: ClusterReader

    def __init__(
        self, encoding: Encoding, reader: ClusterReader, progress: Progress, *, flat: bool
    ) -> None:
        super().__init__(encoding, reader, progress)
        self._flat = flat

    def stretches(self) -> Generator[Stretch]:
        return self.seen.noting(self._sent())

    def shards(self, plan: Plan, writer: ShardWriter) -> list[Shard]:
        reader, cluster = self.reader, self.reader.cluster
        if not all(cluster.ask_each(partial(_may_write, writer.folder)).values()):
            return super().shards(plan, writer)
        # A portion's last shard is short, so it should have several, if that leaves no thread idle.
        least = max(LEAST_BYTES, min(2 * writer.size, reader.size // cluster.threads))
        portions = self._portions(Sizes(least, max(least, MOST_BYTES)))
        write = partial(_write, self.encoding, plan, writer)
        if plan.packs and (plan.settings.drop_remainder or not self._flat):
            portions = list(portions)
            befores = self._open_blocks(plan, portions)
            jobs = ((partial(write, befores[p.number], p is portions[-1]), p) for p in portions)
        else:
            jobs = ((partial(write, None, True), portion) for portion in portions)
        shards, found = list[Shard](), list[Findings]()
        for written, seen in reader.results(_STAGE, jobs, found):
            shards += written
            self.seen.absorb(seen)
            writer.require_few(len(shards))
        reader.settle(found, rows=True)

        schema = common_schema(shards)
        cluster.begin("Joining the sources' columns")
        tasks = {
            at: cluster.submit(partial(writer.conformed, shard, schema))
            for at, shard in enumerate(shards)
            if shard.schema != schema
        }
        return [cluster.result(tasks[at]) if at in tasks else s for at, s in enumerate(shards)]

    def _sent(self) -> Generator[Stretch]:
        portions = self._portions(Sizes(LEAST_BYTES, _SENT_BYTES))
        job, found = partial(_without_text, self.encoding), list[Findings]()
        jobs = ((job, portion) for portion in portions)
        yield from self.reader.results(_STAGE, jobs, found, most_bytes=_MOST_SENT_BYTES)
        self.reader.settle(found, rows=True)

    def _portions(self, sizes: Sizes) -> Iterable[Portion]:
        settings = self.encoding.settings
        return self.reader.row_portions(
            sizes,
            pair_field=settings.pair_field,
            other_columns=settings.other_columns,
            typed=self.encoding.typed,
            numbered=not self._flat,
        )

    def _open_blocks(self, plan: Plan, portions: list[Portion]) -> list[Ending]:
        """Where a block starts depends on every id before it, which costs a second encoding."""
        jobs = ((partial(_ending, self.encoding, plan), portion) for portion in portions)
        befores = [Ending.none()]
        for ending in self.reader.results("Counting tokens", jobs, []):
            left = (befores[-1].count + ending.count) % plan.length
            befores.append(befores[-1].then(ending, left))
        return befores


def _may_write(folder: Path, _: Progress) -> bool:
    """The folder has a random name, so a worker that has it has the same one."""
    return os.access(folder, os.W_OK | os.X_OK)


def _without_text(encoding: Encoding, reader: PortionReader) -> Iterator[Stretch]:
    with closing(encoding.stretches(reader, reader.progress)) as stretches:
        yield from (replace(stretch, texts=(), before=b"") for stretch in stretches)


def _ending(encoding: Encoding, plan: Plan, reader: PortionReader) -> Iterator[Ending]:
    with closing(encoding.stretches(reader, reader.progress)) as stretches:
        yield ending_of(plan, stretches)


def _write(
    encoding: Encoding,
    plan: Plan,
    writer: ShardWriter,
    before: Ending | None,
    is_last: bool,
    reader: PortionReader,
) -> Iterator[tuple[list[Shard], Seen]]:
    own = EncodingPass(encoding, reader, reader.progress)
    with closing(own.stretches()) as stretches:
        blocks = packed(plan, stretches, before, is_last) if before else make_rows(plan, stretches)
        yield writer.write(checking(blocks, reader.progress), reader.progress), own.seen
