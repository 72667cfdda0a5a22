"""A corpus and a tokenizer to a file of ids, or to its lengths and its first rows."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from tokstudio.corpus.reader import Reader
from tokstudio.dataset.documents import Stretch, encoded
from tokstudio.dataset.first_rows import first_rows
from tokstudio.dataset.output import check_output, dataset_file, is_npy, write_npy
from tokstudio.dataset.parquet import storable, write_parquet
from tokstudio.dataset.plan import Framing, Plan
from tokstudio.dataset.report import EncodeReport, Lengths, LengthTally, RowPreview, forecast
from tokstudio.dataset.rows import RowBlock, make_rows
from tokstudio.dataset.settings import DatasetError, EncodeSettings, kept_names
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.files import StrPath
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.recipe.problems import Fix
from tokstudio.recipe.unused import require_corpus_used
from tokstudio.tokenizer.tokenizer import Tokenizer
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
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: object,
) -> EncodeReport:
    """Write a .parquet file of rows or a flat .npy. `options` are those of `EncodeSettings`.

    A setting that has no effect is refused, unless the settings are the window's `draft`.
    """
    corpus = Corpus.of(corpus)
    path = check_output(output, corpus, force=force)
    opened = open_tokenizer(tokenizer)
    plan = plan_for(Framing.of(opened), path, options)
    if not draft:
        require_all_used(corpus, path, options)
    run = _Run(opened, corpus, plan.settings, progress)
    columns: list[str] = []
    keeps_columns = plan.settings.other_columns and plan.settings.mode != "pack"
    made = run.stretches(typed=keeps_columns and not is_npy(path))
    with dataset_file(path, force=force) as file, closing(made) as stretches:
        blocks = _checking(make_rows(plan, stretches), progress)
        if is_npy(path):
            write_npy(blocks, file, plan.framing.largest_id)
        else:
            columns = write_parquet(blocks, file, progress)
        if not draft:
            require_corpus_used(corpus, run.reader.record.reading)
        totals = forecast(plan, run.tally.lengths())
        if not totals.rows:
            raise DatasetError(
                f"The corpus does not fill one block of {plan.length:,} tokens.",
                "Keep the last block, or lower the maximum length.",
                Fix("Keep the last block", {"drop_remainder": False}),
            )
        progress.report("Saving")
    notes = (*plan.notes(), *run.notes())
    return EncodeReport(path, path.stat().st_size, totals, tuple(columns), notes, run.reader.record)


def measure(
    tokenizer: TokenizerSource,
    corpus: Corpus,
    pair_field: str = "",
    *,
    progress: Progress = SILENT,
) -> Lengths:
    """The length of every document. Partial results are the lengths so far."""
    settings = EncodeSettings(pair_field=pair_field, other_columns=False)
    reading = progress.relayed(partial=lambda: run.tally.lengths())
    run = _Run(open_tokenizer(tokenizer), corpus, settings, reading)
    with closing(run.stretches()) as stretches:
        for _ in stretches:
            progress.check()
    return run.tally.lengths()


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
    with closing(_Run(opened, corpus, settings, progress).stretches()) as stretches:
        return first_rows(plan, stretches, opened.backend)


@lru_cache(maxsize=1)
def cached_encoder(tokenizer: Tokenizer) -> BulkEncoder:
    """The window asks for new first rows whenever a setting changes."""
    return BulkEncoder(tokenizer)


def _checking(blocks: Iterable[RowBlock], progress: Progress) -> Iterator[RowBlock]:
    for block in blocks:
        progress.check()
        yield block


class _Run:
    """One pass over a corpus, and what was seen on the way."""

    def __init__(
        self, tokenizer: Tokenizer, corpus: Corpus, settings: EncodeSettings, progress: Progress
    ) -> None:
        self._tokenizer, self._corpus, self._settings = tokenizer, corpus, settings
        self._progress = progress
        self.reader = Reader(corpus, progress=progress)
        self._renamed: dict[str, str] = {}
        self.tally = LengthTally(2 if settings.pair_field else 1)

    def stretches(self, *, typed: bool = False) -> Generator[Stretch, None, None]:
        rows = self.reader.rows(
            pair_field=self._settings.pair_field,
            other_columns=self._settings.other_columns,
            typed=typed,
        )
        with closing(encoded(cached_encoder(self._tokenizer), rows, self._progress)) as stretches:
            for stretch in stretches:
                self.tally.add(stretch.lengths(), stretch.closes)
                names = [] if stretch.columns is None else stretch.columns.column_names
                if names and self._settings.other_columns:
                    self._renamed.update(zip(names, kept_names(names), strict=True))
                    yield replace(stretch, columns=storable(stretch.columns))
                else:
                    yield replace(stretch, columns=None)

    def notes(self) -> Iterator[str]:
        if self._settings.mode != "pack":
            for old, new in self._renamed.items():
                if old != new:
                    yield f"The source's column {old} is called {new} in the file."
        elif self._renamed:
            names = ", ".join(self._renamed)
            yield f"A packed block spans documents, so these columns are left out: {names}."
        if any(source.weight != 1 for source in self._corpus.sources):
            yield "Weights do not apply here: each document is written once."
        if self.reader.ignored_counts:
            yield "Counts do not apply here: each row is written once."
        yield from self.reader.record.notes()
