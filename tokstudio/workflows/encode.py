"""A corpus and a tokenizer to a file of ids, or to its lengths and its first rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing

from tokstudio.corpus.reader import Reader
from tokstudio.dataset.first_rows import first_rows
from tokstudio.dataset.output import (
    check_output,
    dataset_file,
    is_npy,
    shard_bytes,
    shard_names,
)
from tokstudio.dataset.passes import Encoding, EncodingPass
from tokstudio.dataset.plan import Framing, Plan
from tokstudio.dataset.report import (
    DatasetTotals,
    EncodeReport,
    Lengths,
    RowPreview,
    forecast,
)
from tokstudio.dataset.settings import DatasetError, EncodeSettings
from tokstudio.dataset.shards import ShardWriter, common_schema, shard_files, write_rows
from tokstudio.files import StrPath
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.recipe.problems import Fix
from tokstudio.recipe.unused import require_corpus_used
from tokstudio.workflows.check_fit import plan_for, require_all_used
from tokstudio.workflows.open import TokenizerSource, open_tokenizer


@takes_threads
def encode(
    tokenizer: TokenizerSource,
    corpus: CorpusLike,
    output: StrPath,
    *,
    force: bool = False,
    draft: bool = False,
    shard_size: int | str = 0,
    cluster: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: object,
) -> EncodeReport:
    """Write a .parquet file of rows or a flat .npy. `options` are those of `EncodeSettings`.

    With `shard_size`, such as "500MB", it writes numbered files. `cluster` is the address of a
    Dask scheduler. A setting that has no effect is refused, unless it is of the window's `draft`.
    """
    corpus, shard_size = Corpus.of(corpus), shard_bytes(shard_size)
    path = check_output(output, corpus, force=force, sharded=bool(shard_size))
    opened = open_tokenizer(tokenizer)
    plan = plan_for(Framing.of(opened), path, options)
    if not draft:
        require_all_used(corpus, path, options)
    keeps_columns = plan.settings.other_columns and not plan.packs
    encoding = Encoding(opened, plan.settings, typed=keeps_columns)

    def write(run: EncodingPass) -> EncodeReport:
        shards = []
        with ExitStack() as stack:
            if shard_size:
                files = stack.enter_context(shard_files(path, force=force))
                writer = ShardWriter(path, files.folder, shard_size, plan.framing.largest_id)
                written = run.shards(plan, writer)
                shards, schema = shard_names(path, len(written)), common_schema(written)
                files.names = dict(zip((each.path for each in written), shards, strict=True))
            else:
                file = stack.enter_context(dataset_file(path, force=force))
                blocks = stack.enter_context(closing(run.blocks(plan)))
                schema = write_rows(blocks, file, path, plan.framing.largest_id, progress)
            if not draft:
                require_corpus_used(corpus, run.reader.record.reading)
            totals = _totals(plan, run.seen.tally.lengths())
            progress.report("Saving")
        size = sum(each.stat().st_size for each in shards or [path])
        columns, notes = schema.names if schema else (), (*plan.notes(), *_notes(run, corpus))
        record = run.reader.record
        return EncodeReport(path, size, totals, tuple(columns), notes, record, tuple(shards))

    if not cluster:
        return write(EncodingPass(encoding, Reader(corpus, progress=progress), progress))
    from tokstudio.cluster.connection import connected
    from tokstudio.cluster.reader import ClusterReader
    from tokstudio.dataset.cluster import ClusterPass

    with connected(cluster, progress) as workers:
        reader = ClusterReader(corpus, "train", workers, progress)
        return reader.attempt(
            lambda: write(ClusterPass(encoding, reader, progress, flat=is_npy(path)))
        )


def _totals(plan: Plan, lengths: Lengths) -> DatasetTotals:
    totals = forecast(plan, lengths)
    if not totals.rows:
        raise DatasetError(
            f"The corpus does not fill one block of {plan.length:,} tokens.",
            "Keep the last block, or lower the maximum length.",
            Fix("Keep the last block", {"drop_remainder": False}),
        )
    return totals


def measure(
    tokenizer: TokenizerSource,
    corpus: Corpus,
    pair_field: str = "",
    *,
    progress: Progress = SILENT,
) -> Lengths:
    """The length of every document. Partial results are the lengths so far."""
    settings = EncodeSettings(pair_field=pair_field, other_columns=False)
    reading = progress.relayed(partial=lambda: run.seen.tally.lengths())
    encoding = Encoding(open_tokenizer(tokenizer), settings)
    run = EncodingPass(encoding, Reader(corpus, progress=reading), reading)
    with closing(run.stretches()) as stretches:
        for _ in stretches:
            progress.check()
    return run.seen.tally.lengths()


def preview_rows(
    tokenizer: TokenizerSource,
    corpus: Corpus,
    settings: EncodeSettings,
    *,
    progress: Progress = SILENT,
) -> list[RowPreview]:
    """The first rows, made by the code that writes them."""
    opened = open_tokenizer(tokenizer)
    plan = Plan(settings, Framing.of(opened))
    reader = Reader(corpus, progress=progress)
    with closing(Encoding(opened, settings).stretches(reader, progress)) as stretches:
        return first_rows(plan, stretches, opened.backend)


def _notes(run: EncodingPass, corpus: Corpus) -> Iterator[str]:
    renamed = run.seen.renamed
    if run.encoding.settings.mode != "pack":
        for old, new in renamed.items():
            if old != new:
                yield f"The source's column {old} is called {new} in the file."
    elif renamed:
        names = ", ".join(renamed)
        yield f"A packed block spans documents, so these columns are left out: {names}."
    if any(source.weight != 1 for source in corpus.sources):
        yield "Weights do not apply here: each document is written once."
    if run.reader.ignored_counts:
        yield "Counts do not apply here: each row is written once."
    yield from run.reader.record.notes()
