"""Whether the files of a corpus still hold what a training read, or a survey."""

from __future__ import annotations

from contextlib import suppress

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import list_files, stamp_of
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.sources import Visit
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

#: For each source, by its index: a hash of its files' names, sizes and dates, and the answer.
Looks = dict[int, tuple[str, bool]]


def local_stamp(corpus: Corpus, source: Source, progress: Progress = SILENT) -> str:
    """Empty for a source that is not on disk, or cannot be listed."""
    with suppress(CorpusError):
        if source.kind == "path":
            return stamp_of(list_files(Visit(corpus, source, progress)))
    return ""


def local_stamps(corpus: Corpus, *, progress: Progress = SILENT) -> list[str]:
    return [local_stamp(corpus, source, progress) for source in corpus.sources]


def look_for_changes(
    corpus: Corpus, read: CorpusRecord, before: Looks, *, progress: Progress = SILENT
) -> Looks:
    """Whether each local source has changed. Content decides; dates only save reading it.

    A source that cannot be read has no entry, since a result outlives its corpus.
    """
    looks = {}
    for index, (source, then) in enumerate(zip(corpus.sources, read.sources, strict=False)):
        if source.kind != "path":
            continue
        with suppress(CorpusError):
            files = list_files(Visit(corpus, source, progress))
            stamp = stamp_of(files)
            if index in before and before[index][0] == stamp:
                looks[index] = before[index]
            elif sum(file.size for file in files) != then.size:
                looks[index] = stamp, True
            else:
                reader = Reader(corpus.replace(sources=[source]), progress=progress)
                reader.fingerprint()
                looks[index] = stamp, reader.record.sources[0].hash != then.hash
    return looks
