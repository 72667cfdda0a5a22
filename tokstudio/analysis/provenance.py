"""Whether a tokenizer was trained on the text that it is measured on."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from tokstudio.analysis.census import line_bounds
from tokstudio.analysis.figures import Provenance
from tokstudio.corpus.batch import Batch
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord, SourceRecord
from tokstudio.corpus.selection import Part
from tokstudio.engine.arrays import Bytes, Ints
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import NO_COUNTS, Corpus, Source
from tokstudio.recipe.recipe import Recipe

#: Shorter lines, and a smaller share of them, recur in any two texts of one kind.
_TELLING_BYTES = 30
_COPIED_SHARE = 0.1


def provenance(
    trained: Recipe | None, corpus: Corpus, record: CorpusRecord, part: Part
) -> list[Provenance]:
    """For each source of `corpus`. Those and the sources of `trained` must carry their hashes."""
    if trained and trained.corpus.raw_datasets and all(map(_is_plain, record.sources)):
        # A recipe of format 1 reads in the way of its time, which for plain text is today's.
        corpus = corpus.replace(extract="never", count_field=NO_COUNTS, raw_datasets=True)
    return [_of_source(trained, corpus, source, part) for source in corpus.sources]


def _is_plain(source: SourceRecord) -> bool:
    account = source.account
    return (
        account is not None
        and account.formats == ("text",)
        and not (account.count_fields or account.left_out)
    )


def _of_source(trained: Recipe | None, corpus: Corpus, source: Source, part: Part) -> Provenance:
    if trained is None or not all(each.hash for each in trained.corpus.sources):
        return "unknown"
    # Most tokens of an extended or shrunk tokenizer were learned from text that we never saw.
    unseen: Provenance = (
        "unknown" if trained.base and trained.base.action != "retrain" else "held-out"
    )
    same = [each for each in trained.corpus.sources if each.hash == source.hash]
    if not same:
        learned = (_with_split(each, trained.corpus) for each in trained.corpus.sources)
        source = _with_split(source, corpus)
        return "mixed" if any(_overlap(each, source) for each in learned) else unseen
    if not (trained.corpus.held_out or trained.corpus.sample_bytes):
        return "training"
    if _division(trained.corpus) == _division(corpus):
        return "training" if part == "train" else unseen
    return "mixed"


def copied(samples: Mapping[int, Sequence[str]], trained: Corpus, progress: Progress) -> set[int]:
    """The sources whose sampled lines show that they hold some of the training text."""
    long = {
        source: [raw for line in lines if len(raw := line.rstrip("\n").encode()) >= _TELLING_BYTES]
        for source, lines in samples.items()
    }
    wanted, found = set[bytes]().union(*long.values()), set[bytes]()
    if not wanted:
        return set()
    sought = Batch.of_bytes(list(wanted))
    keys = _line_keys(sought.data, sought.offsets[:-1], sought.offsets[1:])
    for batch in Reader(trained.unweighted(), progress=progress).batches():
        data, bounds = batch.data, line_bounds(batch)
        starts, ends = bounds[:-1], bounds[1:] - (data[bounds[1:] - 1] == ord("\n"))
        likely = np.isin(_line_keys(data, starts, ends), keys)
        lines = (
            data[at:end].tobytes() for at, end in zip(starts[likely], ends[likely], strict=True)
        )
        found |= wanted.intersection(lines)
    return {
        source
        for source, lines in long.items()
        if sum(line in found for line in lines) > _COPIED_SHARE * len(lines)
    }


def _line_keys(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    """A line's length and four of its bytes, which rule out nearly all other lines."""
    keys = lengths = ends - starts
    for fifth in range(1, 5):
        keys = keys << 8 | data[starts + lengths * fifth // 5]
    return keys


def combined(parts: Iterable[Provenance]) -> Provenance:
    kinds = set(parts)
    if len(kinds) == 1:
        return kinds.pop()
    return "mixed" if kinds & {"training", "mixed"} else "unknown"


def _division(corpus: Corpus) -> object:
    """All that decides which segments are held out."""
    sources = [
        (each.hash, each.text_field, each.count_field, each.encoding) for each in corpus.sources
    ]
    return sources, corpus.replace(sources=())


def _with_split(source: Source, corpus: Corpus) -> Source:
    return source.replace(split=source.split or corpus.split)


def _overlap(trained: Source, measured: Source) -> bool:
    """A file that has changed since, or one inside a folder, may hold some of the same text."""
    if trained.kind != "path" or measured.kind != "path":
        # Two splits of a dataset share no text, but two subsets or two folders may.
        then_at, now_at = (f"{each.location.rstrip('/')}/" for each in (trained, measured))
        if trained.is_remote and trained.kind == measured.kind:
            is_within = then_at.startswith(now_at) or now_at.startswith(then_at)
            return is_within and (trained.split or "train") == (measured.split or "train")
        return (trained.kind, trained.location) == (measured.kind, measured.location)
    then, now = Path(trained.location).resolve(), Path(measured.location).resolve()
    if then.exists():
        return then.is_relative_to(now) or now.is_relative_to(then)
    # It has moved, or an exported recipe gives only its name.
    return then.name in now.parts or any(now.rglob(glob.escape(then.name)))
