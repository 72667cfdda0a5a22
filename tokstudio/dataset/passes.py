"""One pass of encoding over a corpus, and what is seen on the way."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tokstudio.corpus.reader import Reader
from tokstudio.dataset.documents import Stretch, encoded
from tokstudio.dataset.parquet import storable
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.report import LengthTally
from tokstudio.dataset.rows import RowBlock, make_rows
from tokstudio.dataset.settings import EncodeSettings, kept_names
from tokstudio.dataset.shards import Shard, ShardWriter, common_schema
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.progress import Progress
from tokstudio.tokenizer.tokenizer import Tokenizer


@lru_cache(maxsize=1)
def cached_encoder(tokenizer: Tokenizer) -> BulkEncoder:
    """The window asks for new first rows whenever a setting changes, and a worker for each task."""
    return BulkEncoder(tokenizer)


@dataclass(frozen=True)
class Encoding:
    """All that a process needs to encode what a reader gives."""

    tokenizer: Tokenizer
    settings: EncodeSettings
    #: Whether the other columns get the types that suit the whole corpus.
    typed: bool = False

    def stretches(self, reader: Reader, progress: Progress) -> Generator[Stretch]:
        keeps = self.settings.other_columns
        rows = reader.rows(
            pair_field=self.settings.pair_field, other_columns=keeps, typed=self.typed
        )
        with closing(encoded(cached_encoder(self.tokenizer), rows, progress)) as stretches:
            for stretch in stretches:
                if keeps and stretch.columns is not None and stretch.columns.num_columns:
                    yield replace(stretch, columns=storable(stretch.columns))
                else:
                    yield replace(stretch, columns=None)


@dataclass
class Seen:
    tally: LengthTally
    #: What each of the source's columns is called in the file.
    renamed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def nothing(cls, settings: EncodeSettings) -> Seen:
        return cls(LengthTally(2 if settings.pair_field else 1))

    def noting(self, stretches: Generator[Stretch]) -> Generator[Stretch]:
        with closing(stretches):
            for stretch in stretches:
                self.tally.add(stretch.lengths(), stretch.closes)
                names = [] if stretch.columns is None else stretch.columns.column_names
                self.renamed.update(zip(names, kept_names(names), strict=True))
                yield stretch

    def absorb(self, later: Seen) -> None:
        self.tally.absorb(later.tally)
        self.renamed |= later.renamed


class EncodingPass:
    """On this machine."""

    def __init__(self, encoding: Encoding, reader: Reader, progress: Progress) -> None:
        self.encoding, self.reader, self.progress = encoding, reader, progress
        self.seen = Seen.nothing(encoding.settings)

    def stretches(self) -> Generator[Stretch]:
        return self.seen.noting(self.encoding.stretches(self.reader, self.progress))

    def blocks(self, plan: Plan) -> Generator[RowBlock]:
        with closing(self.stretches()) as stretches:
            yield from checking(make_rows(plan, stretches), self.progress)

    def shards(self, plan: Plan, writer: ShardWriter) -> list[Shard]:
        with closing(self.blocks(plan)) as blocks:
            shards = writer.write(blocks, self.progress)
        schema = common_schema(shards)
        return [
            shard if shard.schema == schema else writer.conformed(shard, schema, self.progress)
            for shard in shards
        ]


def checking(blocks: Iterable[RowBlock], progress: Progress) -> Iterator[RowBlock]:
    for block in blocks:
        progress.check()
        yield block
