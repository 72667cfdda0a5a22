"""A dataset as numbered files of a bounded size, which appear all together or not at all."""

from __future__ import annotations

import itertools
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from tokstudio.dataset.output import id_type, is_npy, refuse_to_replace, shards_of, write_npy
from tokstudio.dataset.parquet import rewrite_parquet, widest, write_parquet
from tokstudio.dataset.rows import RowBlock
from tokstudio.dataset.settings import DatasetError
from tokstudio.display import byte_size
from tokstudio.engine.arrays import Ints
from tokstudio.files import FileSet, WriteError, atomic_files
from tokstudio.progress import Progress

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_SHARDS = 99_999
_NPY_HEADER_BYTES = 128
#: A row's document, and where its lists start.
_ROW_BYTES = 16


class Shard(NamedTuple):
    """A file that is written, and has no number yet."""

    path: Path
    #: None for a flat file.
    schema: pa.Schema | None


@dataclass(frozen=True)
class ShardWriter:
    """Any process that can write in `folder` may use it, and may be killed while it does."""

    #: The name that the shards' names come from.
    target: Path
    folder: Path
    size: int
    largest_id: int

    def write(self, blocks: Iterable[RowBlock], progress: Progress) -> list[Shard]:
        shards = []
        for number, group in itertools.groupby(self._numbered(blocks), itemgetter(0)):
            self.require_few(number + 1)
            with self._new_file() as file:
                own = map(itemgetter(1), group)
                schema = write_rows(own, file, self.target, self.largest_id, progress)
            shards.append(Shard(Path(file.name), schema))
        return shards

    def conformed(self, shard: Shard, schema: pa.Schema, progress: Progress) -> Shard:
        with self._new_file() as file:
            rewrite_parquet(shard.path, file, schema, progress)
        return Shard(Path(file.name), schema)

    def require_few(self, shards: int) -> None:
        if shards > _MOST_SHARDS:
            raise DatasetError(
                f"Shards of {byte_size(self.size)} would be more than {_MOST_SHARDS:,} files.",
                "Give a larger size.",
            )

    @contextmanager
    def _new_file(self) -> Iterator[BinaryIO]:
        try:
            with (self.folder / uuid.uuid4().hex).open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise WriteError(self.target, error) from error

    def _numbered(self, blocks: Iterable[RowBlock]) -> Iterator[tuple[int, RowBlock]]:
        """Each run of rows after the number of its shard, which has at least one row."""
        size = self.size - _NPY_HEADER_BYTES * is_npy(self.target)
        number = used = 0
        for block in blocks:
            ends, first = self._bytes_before(block), 0
            while first < len(block.documents):
                last = int(np.searchsorted(ends, ends[first] + size - used, "right")) - 1
                if last <= first and used:
                    number, used = number + 1, 0
                    continue
                last = max(last, first + 1)
                yield number, block.rows(first, last)
                first, used = last, used + int(ends[last] - ends[first])

    def _bytes_before(self, block: RowBlock) -> Ints:
        """Before each row and after the last, without compression."""
        if is_npy(self.target):
            return block.offsets * id_type(self.largest_id).itemsize
        rows = len(block.documents)
        others = 0 if block.columns is None else block.columns.nbytes // max(1, rows)
        width = sum(values.itemsize for values in block.lists.values())
        return block.offsets * width + np.arange(rows + 1) * (_ROW_BYTES + others)


def write_rows(
    blocks: Iterable[RowBlock], file: BinaryIO, name: Path, largest_id: int, progress: Progress
) -> pa.Schema | None:
    """One file, in the format that `name` says. Returns its schema, if it has one."""
    if not is_npy(name):
        return write_parquet(blocks, file, progress)
    write_npy(blocks, file, largest_id)
    return None


def common_schema(shards: Sequence[Shard]) -> pa.Schema | None:
    """A reader takes the first file's columns for those of all."""
    schemas = [shard.schema for shard in shards if shard.schema is not None]
    return widest(schemas) if schemas else None


@contextmanager
def shard_files(target: Path, *, force: bool) -> Iterator[FileSet]:
    """The set takes the place of all earlier shards of that name, however many they were."""
    with atomic_files(target) as files:
        refuse_to_replace(shards_of(target), force)
        yield files
        files.obsolete = shards_of(target)
        refuse_to_replace(files.obsolete, force)
