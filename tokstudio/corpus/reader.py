"""The one streaming reader, which the window, the command line and Python all use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from tokstudio.corpus.batch import Batch, Item, Rows, gathered
from tokstudio.corpus.drawing import Drawn, bytes_to_fetch, draw
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import File, list_files
from tokstudio.corpus.files.matching import require_matches
from tokstudio.corpus.files.streams import Tracked, opened
from tokstudio.corpus.formats.choice import read_parts
from tokstudio.corpus.formats.documents import extracted
from tokstudio.corpus.ledger import no_text, require_balance
from tokstudio.corpus.occurrences import Occurrences
from tokstudio.corpus.record import Account, Amounts, CorpusRecord, SourceRecord
from tokstudio.corpus.selection import Part, Selector
from tokstudio.corpus.sources import Visit, source_name
from tokstudio.display import byte_size, counted
from tokstudio.filetypes import format_of
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus

if TYPE_CHECKING:
    from tokstudio.corpus.formats.columns import ColumnTypes

#: Raise this when the same files and options begin to give other text.
_RULES_VERSION = 7
#: Another release of these may give other text, too.
_EXTRACTORS = ("pypdfium2", "resiliparse")


class Reader:
    """Reads one part of a corpus. Memory does not grow with the size of the text."""

    def __init__(
        self, corpus: Corpus, *, part: Part = "train", progress: Progress = SILENT
    ) -> None:
        self._corpus = corpus
        self._part = part
        self._progress = progress
        self._stage = ""
        self._done = self._total = 0
        self._sources: dict[int, SourceRecord] = {}
        #: What the last pass found inside each source's files. Listing them is counted apart.
        self._accounts: dict[int, Account] = {}
        self._matched: set[str] = set()
        self._documents = self._text_bytes = 0
        self._nothing_held_out = False
        self._first_document = 0
        self._occurrences = Occurrences(corpus)
        #: Whether `rows` has met a frequency list.
        self.ignored_counts = False

    @property
    def record(self) -> CorpusRecord:
        """What was read. It is complete after the last batch."""
        sources = [
            source.replace(account=self._account(index))
            for index, source in sorted(self._sources.items())
        ]
        return CorpusRecord(
            sources=tuple(sources),
            documents=self._documents,
            text_bytes=self._text_bytes,
            skipped_records=sum(account.bad_records for account in self._accounts.values()),
            nothing_held_out=self._nothing_held_out,
        )

    def findings(self) -> dict[str, Any]:
        """What reading found, as JSON values, to be kept under the fingerprint."""
        return {
            "accounts": [account.model_dump() for account in self._accounts.values()],
            "matched": sorted(self._matched),
            "used": [self._documents, self._text_bytes, self._nothing_held_out],
        }

    def recall(self, findings: dict[str, Any]) -> None:
        """Complete the record without reading. What the listing leaves out is today's."""
        self._accounts = dict(enumerate(map(Account.model_validate, findings["accounts"])))
        self._matched = set(findings["matched"])
        self._documents, self._text_bytes, self._nothing_held_out = findings["used"]
        require_matches(self._listed, self._matched)

    def batches(self) -> Iterator[Batch]:
        """The text in segments, none of them empty, with sampling and weights applied."""
        for rows in self.segments():
            yield rows.batch

    def segments(self) -> Iterator[Rows]:
        """As `batches`, and which segments continue the one before."""
        selector = self._selector()
        for rows in self._running_text("Reading"):
            weight = self._corpus.sources[rows.batch.source].weight
            if len(rows.batch.data):
                for chosen in selector.segments(_without_empty(rows), weight):
                    self._text_bytes += chosen.batch.text_bytes
                    yield chosen
            self._documents = selector.documents_used
        self._finish(selector)

    def rows(
        self, *, pair_field: str = "", other_columns: bool = True, typed: bool = True
    ) -> Iterator[Rows]:
        """Each document once, whatever its weight and count, with the other columns of its row.

        With `typed`, such columns get the types that suit the whole corpus, at the cost of a pass.
        """
        self._check_pairs(pair_field)
        selector, index = self._selector(counts=False), self._first_document
        wanted = wanted_for_rows(pair_field, other_columns)
        for rows in self._typed(wanted) if typed else self._read("Reading", **wanted):
            indices = np.arange(index, index + rows.documents, dtype=np.int64)
            index += len(indices)
            batch = replace(rows.batch, counts=None)
            rows = selector.documents(replace(rows, batch=batch, indices=indices))
            self._documents = selector.documents_used
            self._text_bytes += len(rows.batch.data)
            if len(rows.batch):
                yield rows
        self._finish(selector)
        self._forget_counts()

    def fingerprint(self) -> str:
        """A hash of the sources' content and of every option that changes the text."""
        self._stage, self._done = "Checking the corpus", 0
        self._total = sum(f.size for _, files in self._listed for f in files if not f.version)
        for index, (_, files) in enumerate(self._listed):
            if _has_versions(files):
                self._identify(index, {})
        if unknown := [index for index in range(len(self._listed)) if index not in self._sources]:
            self._hash(unknown)
        options = self._corpus.model_dump(
            exclude={"sources": {"__all__": {"location", "size", "hash", "revision"}}}
        )
        options["drawn_bytes"] = self._corpus.drawn_bytes
        # Extensions decide formats. The names inside a folder are part of its hash.
        sources = [
            (
                record.hash,
                record.name.partition(".")[2].lower()
                if visit.source.kind in ("path", "url")
                else "",
                visit.patterns.meanings,
            )
            for index, (visit, _) in enumerate(self._listed)
            for record in [self._sources[index]]
        ]
        names = (file.path for _, files in self._listed for file in files)
        libraries = [] if all(map(format_of, names)) else list(map(version, _EXTRACTORS))
        return xxhash.xxh3_128_hexdigest(
            repr((_RULES_VERSION, libraries, self._part, options, sources)).encode()
        )

    @cached_property
    def _listed(self) -> list[tuple[Visit, list[File]]]:
        if not self._corpus.sources:
            raise CorpusError("There is no corpus.", "Add a file, a folder or some text.")
        listed = []
        for index, source in enumerate(self._corpus.sources):
            visit = Visit(self._corpus, source, self._progress)
            with blaming(index):
                listed.append((visit, list_files(visit)))
        return listed

    @cached_property
    def _to_read(self) -> list[Drawn]:
        """Both parts draw the same, or they would not agree on what is held out."""
        return draw(self._listed, self._corpus.drawn_bytes / (1 - self._corpus.held_out))

    def _hash(self, sources: list[int]) -> None:
        for index in sources:
            with blaming(index):
                list(self._through(index, self._listed[index][1], lambda _: ()))

    def _selector(self, *, counts: bool = True) -> Selector:
        sizes = Counter[int]()
        if self._corpus.sample_bytes:
            for rows in (self._running_text if counts else self._read)("Measuring the corpus"):
                sizes[rows.batch.source] += (
                    rows.batch.text_bytes if counts else len(rows.batch.data)
                )
        self._documents = self._text_bytes = 0
        return self._selector_for(sizes)

    def _selector_for(self, sizes: Mapping[int, int]) -> Selector:
        """`sizes` are the bytes of text that each source gives, which only a sample needs."""
        corpus, sample = self._corpus, 1.0
        if corpus.sample_bytes:
            share = corpus.held_out if self._part == "held_out" else 1 - corpus.held_out
            size = sum(sizes[index] / self._to_read[index].share for index in sorted(sizes))
            sample = corpus.sample_bytes / max(1, size * share)
        return Selector(corpus, self._part, sample, drawn=[each.share for each in self._to_read])

    def _running_text(self, stage: str) -> Iterator[Rows]:
        self._occurrences = Occurrences(self._corpus)
        for rows in self._read(stage):
            with blaming(rows.batch.source):
                spaced = self._occurrences.of(rows)
            yield spaced

    def _read(self, stage: str, **wanted: Any) -> Iterator[Rows]:
        """One pass over all the text. `wanted` are settings of `Visit`."""
        self._stage, self._done, self._accounts = stage, 0, {}
        require_matches(self._listed)
        self._announce(all_columns=wanted.get("columns", False))
        yield from self._rows({at: drawn.files for at, drawn in enumerate(self._to_read)}, wanted)
        require_matches(self._listed, self._matched)

    def _rows(self, by_source: Mapping[int, list[File]], wanted: dict[str, Any]) -> Iterator[Rows]:
        seen = None
        if self._corpus.distinct_lines:
            from tokstudio.corpus.repeats import SeenLines  # It loads Numba.

            seen = SeenLines()
        for index, files in by_source.items():
            visit = Visit(self._corpus, self._corpus.sources[index], self._progress, **wanted)
            parts = extracted(self._through(index, files, partial(read_parts, visit=visit)), visit)
            with blaming(index), closing(parts):
                for rows in gathered(parts):
                    self._progress.check()
                    visit.has_text = visit.has_text or bool(
                        rows.batch.data.max(initial=0) > ord(" ")
                    )
                    rows = seen.unseen(rows, visit.ledger) if seen else rows
                    if len(rows.batch):
                        yield replace(rows, batch=replace(rows.batch, source=index))
                self._close(index, visit)
            self._matched |= visit.patterns.matched

    def _close(self, index: int, visit: Visit) -> None:
        """After the last of a source's files."""
        undrawn = _undrawn(self._listed[index][1], self._to_read[index].files)
        self._accounts[index] = visit.ledger.account().replace(
            formats=tuple(visit.formats), undrawn=undrawn
        )
        require_balance(self._account(index), name := source_name(visit.source))
        if not visit.has_text:
            raise no_text(name, self._account(index))

    def _announce(self, *, all_columns: bool) -> None:
        """Before a pass: its size, and how much of that is still to be fetched."""
        pairs = zip(self._listed, self._to_read, strict=True)
        to_read = [(visit, drawn.files) for (visit, _), drawn in pairs]
        self._total = sum(file.read_size for _, files in to_read for file in files)
        if size := bytes_to_fetch(to_read, all_columns=all_columns):
            self._stage = f"Fetching about {byte_size(size)}"
            self._advance(0)

    def _typed(self, wanted: dict[str, Any]) -> Iterator[Rows]:
        """The very last value may show that a column is text, so a first doubt costs a pass."""
        parts, done = self._read("Reading", **wanted), 0
        for rows in parts:
            if rows.columns is not None and rows.typing != "schema":
                from tokstudio.corpus.formats import columns

                if rows.typing == "cells" or rows.mixed or not columns.is_all_text(rows.columns):
                    break
            done += rows.documents
            yield rows
        else:
            return
        # A copy has its own tallies.
        types = columns.column_types(copy(self)._read("Checking columns", **wanted))
        parts = chain([rows], parts)
        if types.mixed:
            parts = _after(done, self._read("Reading", mixed=types.mixed, **wanted))
        yield from with_types(parts, types)

    def _account(self, index: int) -> Account:
        return self._listed[index][0].ledger.account() + self._accounts.get(index, Account())

    def _through(
        self, index: int, files: list[File], read: Callable[[Tracked], Iterable[Item]]
    ) -> Iterator[Item]:
        """Read these files of a source in turn, and record the source's hash after the last."""
        digests = {}
        for file in files:
            with opened(file, self._advance, self._progress) as tracked:
                yield from read(tracked)
                if not file.span:
                    digests[file.inside] = tracked.digest()
        self._identify(index, digests)

    def _identify(self, index: int, digests: dict[str, bytes]) -> None:
        """`digests` are by the path inside the source. A file with a version needs none."""
        visit, files = self._listed[index]
        named = (_named(file, file.version.encode() or digests[file.inside]) for file in files)
        self._sources[index] = SourceRecord(
            name=source_name(visit.source),
            size=sum(file.size for file in files),
            hash=xxhash.xxh3_128_hexdigest(b"".join(named)),
        )

    def _advance(self, size: int) -> None:
        self._done += size
        self._progress.report(self._stage, self._done, self._total, "bytes")

    def _check_pairs(self, pair_field: str) -> None:
        self._refuse_distinct_pairs(pair_field)
        if pair_field and self._corpus.skip_bad and self._corpus.held_out:
            passes = (
                self._read("Checking pairs", columns=True, pair_field=f) for f in ("", pair_field)
            )
            require_same_records(pair_field, *(sum(r.documents for r in rows) for rows in passes))

    def _refuse_distinct_pairs(self, pair_field: str) -> None:
        if pair_field and self._corpus.distinct_lines:
            raise CorpusError(
                "Repeated lines cannot be left out of pairs: a text would lose its other half.",
                "Keep repeated lines, or choose no pair field.",
            )

    def _forget_counts(self) -> None:
        for index, account in self._accounts.items():
            self._accounts[index] = account.replace(count_fields=(), offered_counts=())
            self.ignored_counts |= bool(account.count_fields)

    def _finish(self, selector: Selector) -> None:
        self._nothing_held_out = bool(self._corpus.held_out) and not selector.has_held_out
        if self._text_bytes:
            return
        if self._part == "held_out":
            raise CorpusError(
                "The held-out share has no text in it.", "Raise the share, or add more text."
            )
        if any(account.count_fields for account in self._accounts.values()):
            raise CorpusError(
                "No text is left after the counts, sampling, weights and the held-out share.",
                "Check that the counts are above 0. Or take a larger sample, or hold out less.",
            )
        raise CorpusError(
            "No text is left after sampling, weights and the held-out share.",
            "Take a larger sample, raise the weights, or hold out less.",
        )


def wanted_for_rows(pair_field: str, other_columns: bool) -> dict[str, Any]:
    return {"columns": True, "pair_field": pair_field, "keeps_columns": other_columns}


def with_types(parts: Iterable[Rows], types: ColumnTypes) -> Iterator[Rows]:
    from tokstudio.corpus.formats.columns import with_numbers

    for rows in parts:
        if rows.columns is not None and rows.typing == "cells":
            rows = replace(rows, columns=with_numbers(rows.columns, types.numbers))
        yield rows


def require_same_records(pair_field: str, alone: int, paired: int) -> None:
    """A text that is skipped for its pair's sake would shift the choice of all after it."""
    if alone != paired:
        raise CorpusError(
            f"{pair_field!r} cannot be read in {counted(alone - paired, 'record')} with text. "
            "Skipping those would hold out other text than training does.",
            "Give them that field, even if it is empty, or hold nothing out.",
        )


def _has_versions(files: list[File]) -> bool:
    return bool(files) and all(file.version for file in files)


def _named(file: File, digest: bytes) -> bytes:
    return file.inside.encode(errors="replace") + b"\0" + digest


def _undrawn(listed: list[File], drawn: list[File]) -> Amounts:
    size = sum(file.size for file in listed) - sum(file.read_size for file in drawn)
    return Amounts(files=len(listed) - len(drawn), size=size)


def _after(documents: int, parts: Iterable[Rows]) -> Iterator[Rows]:
    """What is left of the rows once so many documents have passed, at the start of a table."""
    for rows in parts:
        if documents < 0:
            yield rows
        elif documents < rows.documents:
            yield rows.select(np.arange(rows.documents) >= documents)
        documents -= rows.documents


@contextmanager
def blaming(index: int) -> Iterator[None]:
    try:
        yield
    except CorpusError as error:
        error.source = index
        raise


def _without_empty(rows: Rows) -> Rows:
    offsets = rows.batch.offsets
    filled = offsets[1:] != offsets[:-1]
    return rows if filled.all() else Rows(rows.batch.select(filled), rows.continues[filled])
