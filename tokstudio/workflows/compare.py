"""Measuring several tokenizers on one corpus."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from tokstudio.analysis.census import Census, Cuts, batches_and_cuts
from tokstudio.analysis.figures import Measurement, Provenance
from tokstudio.analysis.measure import CountedCorpus
from tokstudio.analysis.metrics import Meter
from tokstudio.analysis.provenance import copied, provenance
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.selection import Part
from tokstudio.engine.count.counting import count
from tokstudio.engine.counts import Counts
from tokstudio.errors import TokstudioError
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.base import VocabularyFile
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.recipe.recipe import Recipe
from tokstudio.runs.format import Run
from tokstudio.runs.store import RunStore, default_name
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.workflows.open import (
    SavedRun,
    TokenizerSource,
    open_tokenizer,
    training_recipe,
    with_hashes,
)
from tokstudio.workflows.result import TrainResult


@takes_threads
def compare(
    tokenizers: TokenizerSource | Sequence[TokenizerSource],
    corpus: CorpusLike,
    *,
    part: Part | None = None,
    names: Sequence[str] = (),
    threads: int | None = None,
    progress: Progress = SILENT,
) -> list[Measurement]:
    """One measurement for each tokenizer, in the order given.

    Of a corpus with a held-out share, that share is measured, unless `part` is "train".
    Weights are ignored: all text counts once. `names` replace the tokenizers' own.
    """
    if isinstance(tokenizers, str) or not isinstance(tokenizers, Sequence):
        tokenizers = [tokenizers]
    if not tokenizers:
        raise TokstudioError("There are no tokenizers to compare.", "Give a list of one or more.")
    corpus = Corpus.of(corpus).unweighted()
    part = part or ("held_out" if corpus.held_out else "train")
    progress.report("Opening the tokenizers")
    opened = [open_tokenizer(source) for source in tokenizers]
    names = _distinct(names or map(_name, tokenizers, (each.name for each in opened)))
    meters = dict(zip(names, map(Meter, opened), strict=True))
    whole, each = CountedCorpus(corpus, part, progress=progress), _Sources(corpus, part, progress)
    for group in _by_pipeline(meters):
        reporting = progress.relayed(label=group[0]) if len(meters) > 1 else progress
        record = _measure([meters[name] for name in group], each, reporting)
    read = with_hashes(corpus, record)
    measurements = []
    for name, trained in zip(names, map(training_recipe, tokenizers), strict=True):
        texts = zip(record.sources, each.texts(trained, read, record), strict=True)
        sources = [(recorded.name, text) for recorded, text in texts]
        measurement = meters[name].measurement(name, sources, whole)
        measurements.append(replace(measurement, notes=record.notes(), corpus=record))
    return _ranked(measurements)


def _by_pipeline(meters: dict[str, Meter]) -> Iterable[list[str]]:
    """Tokenizers that cut text into the same pieces share one count."""
    groups = defaultdict(list)
    for name, meter in meters.items():
        groups[meter.tokenizer.pipeline].append(name)
    return groups.values()


class _Sources:
    """What takes a further reading to know of each source, and so is found for all at once."""

    def __init__(self, corpus: Corpus, part: Part, progress: Progress) -> None:
        self.corpus, self.part, self._progress = corpus, part, progress
        self._counted: dict[Pipeline, dict[int, Counts]] = {}
        #: A sample of each source, once it has been measured.
        self.lines: dict[int, list[str]] = {}
        self._copied: dict[Corpus, set[int]] = {}

    def counts(self, source: int, known: dict[Pipeline, Counts], pipeline: Pipeline) -> Counts:
        """Only some losses take a pipeline beyond the `known` one."""
        if pipeline in known:
            return known[pipeline]
        if pipeline not in self._counted:
            batches = Reader(self.corpus, part=self.part, progress=self._progress).batches()
            self._counted[pipeline] = {
                index: count(own, pipeline, progress=self._progress)
                for index, own in itertools.groupby(batches, attrgetter("source"))
            }
        return self._counted[pipeline][source]

    def texts(self, trained: Recipe | None, read: Corpus, record: CorpusRecord) -> list[Provenance]:
        """What each source is to a tokenizer. Another file may hold a copy of its training text."""
        texts = provenance(trained, read, record, self.part)
        hashes = [source.hash for source in trained.corpus.sources] if trained else []
        others = {
            index
            for index, source in enumerate(read.sources)
            if texts[index] == "held-out" and source.hash not in hashes
        }
        if trained and others:
            for index in others & self._copies(_with_paths(trained.corpus)):
                texts[index] = "mixed"
        return texts

    def _copies(self, trained: Corpus) -> set[int]:
        if trained not in self._copied:
            self._copied[trained] = set()
            # The training text may have gone, and is not worth a download.
            with suppress(CorpusError):
                if not any(source.is_remote for source in trained.sources):
                    self._copied[trained] = copied(self.lines, trained, self._progress)
        return self._copied[trained]


def _with_paths(trained: Corpus) -> Corpus:
    """An export does not say where its sources are, but a saved run on the same text does."""
    if all(source.kind != "path" or Path(source.location).exists() for source in trained.sources):
        return trained
    hashes = [source.hash for source in trained.sources]
    for run in RunStore().runs():
        if isinstance(run, Run) and [each.hash for each in run.record.corpus.sources] == hashes:
            return trained.replace(sources=run.record.recipe.corpus.sources)
    return trained


def _measure(meters: list[Meter], sources: _Sources, progress: Progress) -> CorpusRecord:
    corpus, pipeline = sources.corpus, meters[0].tokenizer.pipeline
    reader = Reader(corpus, part=sources.part, progress=progress)
    for source, segments in itertools.groupby(reader.segments(), attrgetter("batch.source")):
        census = Census(len(corpus.sources))
        batches = batches_and_cuts(census.watch(segments), partial(_mend, [census, *meters]))
        counts = count(batches, pipeline, progress=progress)
        sources.lines[source] = census.lines.texts()
        text = partial(sources.counts, source, {pipeline: counts})
        for meter in meters:
            meter.add(source, text, census, progress)
    return reader.record


def _mend(tallies: list[Census | Meter], cuts: Cuts) -> None:
    for tally in tallies:
        tally.mend(cuts)


def _ranked(measurements: list[Measurement]) -> list[Measurement]:
    lossless = [each.overall.tokens for each in measurements if not each.overall.lossy]
    if len(measurements) < 2 or not lossless:
        return measurements
    return [
        replace(each, best=not each.overall.lossy and each.overall.tokens == min(lossless))
        for each in measurements
    ]


def _name(source: TokenizerSource, own_name: str) -> str:
    match source:
        case str() | os.PathLike():
            return os.fspath(source)
        case VocabularyFile():
            return source.location
        case SavedRun():
            return RunStore().run(source.id).name
        case TrainResult():
            return default_name(source.record)
    return own_name or "tokenizer"


def _distinct(names: Iterable[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        distinct.append(
            next(each for each in itertools.chain([name], numbered) if each not in distinct)
        )
    return distinct
