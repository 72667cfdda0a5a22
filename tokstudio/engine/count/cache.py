"""Counts a corpus once, and keeps the counts on disk for the next training."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import xxhash

from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.selection import Part
from tokstudio.engine.count.counting import count
from tokstudio.engine.count.memory import MemoryGuard
from tokstudio.engine.count.store import SUFFIX, cache_folder, make_room
from tokstudio.engine.counts import Counts
from tokstudio.files import WriteError, atomic_path
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.version import VERSION

#: Raise this when the layout of an entry changes, or the same pipeline begins to give other pieces.
_FORMAT = 3
_DIGEST_BYTES = 16


def count_corpus(
    corpus: Corpus,
    pipeline: Pipeline,
    *,
    part: Part = "train",
    cache: bool = False,
    cluster: str | None = None,
    unigram: bool = False,
    progress: Progress = SILENT,
) -> tuple[Counts, CorpusRecord]:
    """`cluster` is a Dask scheduler. `unigram` says that such a model must fit in memory too.

    The cache holds the corpus's words, so it is read and written only if `cache` says so.
    """
    guard = MemoryGuard(unigram=unigram)
    if cluster:
        from tokstudio.cluster.connection import connected
        from tokstudio.cluster.reader import ClusterReader
        from tokstudio.engine.count.cluster import count_on_cluster

        with connected(cluster, progress) as workers:
            shared = ClusterReader(corpus, part, workers, progress)
            return _kept(
                shared, pipeline, guard, cache, lambda: count_on_cluster(shared, pipeline, guard)
            )
    interrupted = threading.Event()
    reader = Reader(corpus, part=part, progress=progress.relayed(also_stop=interrupted.is_set))

    def count_here() -> Counts:
        return count(
            reader.batches(), pipeline, guard=guard, progress=progress, interrupted=interrupted
        )

    return _kept(reader, pipeline, guard, cache, count_here)


def _kept(
    reader: Reader, pipeline: Pipeline, guard: MemoryGuard, cache: bool, work: Callable[[], Counts]
) -> tuple[Counts, CorpusRecord]:
    entries = _Entries(pipeline)
    # The fingerprint takes a pass over the corpus, unless counting has just made one.
    if cache and entries.exist() and (found := entries.load(reader.fingerprint(), guard)):
        counts, findings = found
        reader.recall(findings)
        return counts, reader.record
    counts = work()
    if cache:
        entries.save(reader.fingerprint(), counts, reader.findings())
    return counts, reader.record


class _Entries:
    """One pipeline's entries. Each is a digest of the rest, a line of JSON, and four arrays."""

    def __init__(self, pipeline: Pipeline) -> None:
        # Which id a token has, and whether it is special, makes no difference to the pieces.
        tokens = sorted(pipeline.added, key=lambda token: token.content)
        self._ids = [token.id for token in tokens]
        cut_out = [token._replace(id=0, special=False) for token in tokens]
        steps = pipeline.normalizers, pipeline.pre_tokenizers
        key = [_FORMAT, VERSION, tokenizers.__version__, steps, cut_out]
        self._name = xxhash.xxh3_128_hexdigest(json.dumps(key, sort_keys=True).encode())

    def exist(self) -> bool:
        return any(cache_folder().glob(self._path("*").name))

    def load(self, fingerprint: str, guard: MemoryGuard) -> tuple[Counts, dict[str, Any]] | None:
        """None if there is no such entry, or if it is damaged."""
        path = self._path(fingerprint)
        try:
            with path.open("rb") as file:
                digest, line = file.read(_DIGEST_BYTES), file.readline()
                facts = json.loads(line)
                pieces = facts["pieces"]
                sizes = [8 * (pieces + 1), 8 * pieces, pieces * facts["singles"]]
                piece_bytes = os.fstat(file.fileno()).st_size - file.tell() - sum(sizes)
                if piece_bytes < 0:
                    return None
                # Before the entry is read, since it alone may be too much.
                guard.check(pieces, piece_bytes, facts["findings"]["used"][1])
                body = np.fromfile(file, np.uint8)
        except (OSError, ValueError, LookupError, TypeError):
            return None
        if digest != _digest(path, [line, body.data]):
            return None
        with suppress(OSError):
            os.utime(path)
        offsets, counts, flags, data = np.split(body, np.cumsum(sizes))
        singles = flags.view(np.bool_) if facts["singles"] else None
        added = {id_: times for id_, times in zip(self._ids, facts["added"], strict=True) if times}
        arrays = (data, offsets.view(np.int64), counts.view(np.int64))
        loaded = Counts(
            *arrays,
            facts["byte_level"],
            facts["text_bytes"],
            added,
            facts["characters"],
            facts["alphabet"],
            singles,
        )
        return loaded, facts["findings"]

    def save(self, fingerprint: str, counts: Counts, findings: dict[str, Any]) -> None:
        facts = {
            "pieces": len(counts),
            "singles": counts.singles is not None,
            "byte_level": counts.byte_level,
            "text_bytes": counts.text_bytes,
            "characters": counts.characters,
            "alphabet": counts.alphabet,
            "added": [counts.added.get(id_, 0) for id_ in self._ids],
            "findings": findings,
        }
        singles = np.zeros(0, np.bool_) if counts.singles is None else counts.singles
        arrays = (counts.offsets, counts.counts, singles, counts.data)
        line = json.dumps(facts).encode() + b"\n"
        parts: list[bytes | memoryview] = [line, *(each.view(np.uint8).data for each in arrays)]
        path = self._path(fingerprint)
        # A full or read-only disk must not cost the user the training.
        with suppress(OSError, WriteError):
            # Entries hold the corpus's words, which other users of the machine should not see.
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if make_room(_DIGEST_BYTES + sum(map(len, parts))):
                with atomic_path(path) as temporary, temporary.open("wb") as file:
                    file.writelines([_digest(path, parts), *parts])

    def _path(self, fingerprint: str) -> Path:
        return cache_folder() / f"{self._name}-{fingerprint}{SUFFIX}"


def _digest(path: Path, parts: list[bytes | memoryview]) -> bytes:
    hasher = xxhash.xxh3_128(path.name.encode())
    for part in parts:
        hasher.update(part)
    return hasher.digest()
