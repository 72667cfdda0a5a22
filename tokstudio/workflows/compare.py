"""Measuring several tokenizers on one corpus."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from tokstudio.analysis.census import Census, Cuts, batches_and_cuts
from tokstudio.analysis.figures import Measurement
from tokstudio.analysis.metrics import Meter
from tokstudio.analysis.provenance import provenance
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.selection import Part
from tokstudio.engine.count.counting import count
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.runs.store import RunStore, default_name
from tokstudio.workflows.open import (
    SavedRun,
    TokenizerSource,
    open_tokenizer,
    training_recipe,
    with_hashes,
)
from tokstudio.workflows.result import TrainResult


def compare(
    tokenizers: TokenizerSource | Sequence[TokenizerSource],
    corpus: CorpusLike,
    *,
    part: Part | None = None,
    names: Sequence[str] = (),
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
    corpus = unweighted(Corpus.of(corpus))
    part = part or ("held_out" if corpus.held_out else "train")
    progress.report("Opening the tokenizers")
    opened = [open_tokenizer(source) for source in tokenizers]
    names = _distinct(names or map(_name, tokenizers, (each.name for each in opened)))
    meters = dict(zip(names, map(Meter, opened), strict=True))
    for group in _by_pipeline(meters):
        reporting = progress.relayed(label=group[0]) if len(meters) > 1 else progress
        record = _measure([meters[name] for name in group], corpus, part, reporting)
    read = with_hashes(corpus, record)
    measurements = []
    for name, trained in zip(names, map(training_recipe, tokenizers), strict=True):
        sources = [
            (recorded.name, provenance(trained, read, source, part))
            for source, recorded in zip(read.sources, record.sources, strict=True)
        ]
        measurements.append(replace(meters[name].measurement(name, sources), notes=record.notes()))
    return _ranked(measurements)


def unweighted(corpus: Corpus) -> Corpus:
    return corpus.replace(sources=[source.replace(weight=1) for source in corpus.sources])


def _by_pipeline(meters: dict[str, Meter]) -> Iterable[list[str]]:
    """Tokenizers that cut text into the same pieces share one count."""
    groups = defaultdict(list)
    for name, meter in meters.items():
        groups[meter.tokenizer.pipeline].append(name)
    return groups.values()


def _measure(meters: list[Meter], corpus: Corpus, part: Part, progress: Progress) -> CorpusRecord:
    reader = Reader(corpus, part=part, progress=progress)
    for source, segments in itertools.groupby(reader.segments(), attrgetter("batch.source")):
        census = Census(len(corpus.sources))
        batches = batches_and_cuts(segments, partial(_mend, [census, *meters]))
        counts = count(census.watch(batches), meters[0].tokenizer.pipeline, progress=progress)
        for meter in meters:
            meter.add(source, counts, census, progress)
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
