"""Hands a corpus out to workers in portions, and joins what they find into the reader's record."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple, TypeVar

from tokstudio.cluster.connection import Cluster, Task
from tokstudio.corpus.division import Division, Mark
from tokstudio.corpus.files.listing import File
from tokstudio.corpus.files.matching import require_matches
from tokstudio.corpus.occurrences import Occurrences
from tokstudio.corpus.portions import Findings, Measure, OutOfReach, Portion, PortionReader
from tokstudio.corpus.reader import Reader, blaming, require_same_records, wanted_for_rows
from tokstudio.corpus.selection import Part, Selector
from tokstudio.corpus.sources import Visit
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import Corpus

Item = TypeVar("Item")
Files = dict[int, list[File]]
Wanted = dict[str, Any]

#: A smaller portion is not worth its task, and a larger one is too much to lose with a worker.
LEAST_BYTES = 16 << 20
MOST_BYTES = 1 << 30
#: Opening a file costs about as much as reading this many bytes.
_FILE_BYTES = 10_000
_MOST_MARKS = 1000


class Sizes(NamedTuple):
    """Bounds for a portion, where the files allow them."""

    least: int
    most: int


class ClusterReader(Reader):
    """It lists the corpus, and reads only what no worker can open."""

    def __init__(self, corpus: Corpus, part: Part, cluster: Cluster, progress: Progress) -> None:
        super().__init__(corpus, part=part, progress=progress)
        self.cluster = cluster
        self._divisions: dict[tuple[int, str], Task[Division]] = {}

    def attempt(self, work: Callable[[], Item]) -> Item:
        """If a worker turns out to lack a file, `work` starts again with that source read here."""
        while True:
            try:
                return work()
            except OutOfReach as error:
                self.cluster.abandon()
                self._reached.discard(error.source)
                if self._corpus.distinct_lines:
                    self._reached.clear()

    def is_reached(self, portion: Portion) -> bool:
        """Whether workers can read it."""
        return self._reached.issuperset(portion.files)

    @property
    def size(self) -> int:
        return sum(file.read_size for drawn in self._to_read for file in drawn.files)

    def portions(self) -> Iterable[Portion]:
        """For `segments`. If some text is to be chosen, the workers first measure all of it."""
        sizes = Sizes(LEAST_BYTES, MOST_BYTES)
        if not (self._selects or any(source.weight % 1 for source in self._corpus.sources)):
            return self._portions(self._to_share, {}, sizes)
        portions, measures = self._measured({}, sizes, selects=True)
        return self._placed(portions, measures, measures, weighted=True)

    def row_portions(
        self, sizes: Sizes, *, pair_field: str, other_columns: bool, typed: bool, numbered: bool
    ) -> Iterable[Portion]:
        """For `rows`. The documents' indices are right only if they are to be `numbered`."""
        self._refuse_distinct_pairs(pair_field)
        wanted = wanted_for_rows(pair_field, other_columns)
        if not (self._selects or typed or numbered):
            return self._portions(self._to_share, wanted, sizes)
        alone = None
        if pair_field and self._corpus.skip_bad and self._selects:
            alone = self._measured(wanted_for_rows("", True), sizes, selects=False)[1]
        portions, measures = self._measured(wanted, sizes, selects=self._selects, typed=typed)
        if alone and self._corpus.held_out:
            documents = (sum(each.documents for each in both) for both in (alone, measures))
            require_same_records(pair_field, *documents)
        return self._placed(portions, measures, alone or measures, weighted=False)

    def start(self, job: Callable[[PortionReader], Item], portion: Portion) -> Task[Item]:
        """Returns once a thread is free, so that the next portion is cut as late as can be."""
        task = self.cluster.submit(partial(_on_worker, job, portion), size=portion.size)
        self.cluster.wait_for_room()
        return task

    def results(
        self,
        stage: str,
        jobs: Iterable[tuple[Callable[[PortionReader], Iterable[Item]], Portion]],
        found: list[Findings],
        *,
        most_bytes: int = 0,
    ) -> Iterator[Item]:
        """What each job yields for its portion, in order. `found` is filled on the way.

        `most_bytes` says that results are large: few then wait to be taken, and a portion of more
        bytes is done here, where its results need not be held all at once.
        """
        waiting: deque[Callable[[], Iterable[Item]]] = deque()

        def here(
            job: Callable[[PortionReader], Iterable[Item]], portion: Portion
        ) -> Iterator[Item]:
            reader = PortionReader(portion, self.cluster.own_progress())
            yield from job(reader)
            found.append(reader.found)

        def fetched(task: Task[tuple[list[Item], Findings]]) -> list[Item]:
            items, findings = self.cluster.result(task)
            found.append(findings)
            return items

        self.cluster.begin(stage, self.size)
        for job, portion in jobs:
            if self.is_reached(portion) and portion.size <= (most_bytes or sys.maxsize):
                waiting.append(partial(fetched, self.start(partial(_all_of, job), portion)))
            else:
                waiting.append(partial(here, job, portion))
            while most_bytes and len(waiting) > 2 * self.cluster.threads:
                yield from waiting.popleft()()
        while waiting:
            yield from waiting.popleft()()

    def settle(self, found: Iterable[Findings], *, rows: bool = False) -> None:
        """Complete the record, after the last pass. `rows` says that it was one of `rows`."""
        found = sorted(found, key=attrgetter("number"))
        self._join(found)
        self._documents = _documents(found, self._corpus)
        self._text_bytes = sum(each.text_bytes for each in found)
        has_held_out = any(each.has_held_out for each in found)
        self._finish(Selector(self._corpus, self._part, has_held_out=has_held_out))
        if rows:
            self._forget_counts()

    def _hash(self, sources: list[int]) -> None:
        def hashed() -> list[Findings]:
            files, found = {index: self._listed[index][1] for index in sources}, list[Findings]()
            portions = self._portions(files, None, Sizes(LEAST_BYTES, MOST_BYTES))
            jobs = ((PortionReader.hash_files, portion) for portion in portions)
            list(self.results(self._stage, jobs, found))
            return found

        found = self.attempt(hashed)
        for index in sources:
            self._identify(index, self._digests(index, found))

    @property
    def _selects(self) -> bool:
        return bool(self._corpus.held_out or self._corpus.sample_bytes or self._part != "train")

    @property
    def _to_share(self) -> Files:
        require_matches(self._listed)
        return {index: drawn.files for index, drawn in enumerate(self._to_read)}

    @cached_property
    def _reached(self) -> set[int]:
        """The sources that workers can open. A worker that lacks one of those gets no work."""
        firsts = {index: files[:1] for index, (_, files) in enumerate(self._listed) if files}
        probe = Portion.of(0, firsts, Selector(self._corpus, self._part))
        answers = self.cluster.ask_each(probe.within_reach)
        sizes = [sum(file.size + 1 for file in files) for _, files in self._listed]
        best = max(answers.values(), key=lambda sources: sum(sizes[index] for index in sources))
        if self._corpus.distinct_lines and best != firsts.keys():
            return set()
        self.cluster.shun(worker for worker, sources in answers.items() if not sources >= best)
        return best

    def _measured(
        self, wanted: Wanted, sizes: Sizes, *, selects: bool, typed: bool = False
    ) -> tuple[list[Portion], list[Measure]]:
        portions, found = list[Portion](), list[Findings]()
        job = methodcaller("measure", wanted, selects=selects, typed=typed)

        def jobs() -> Iterator[tuple[Callable[[PortionReader], Iterable[Measure]], Portion]]:
            for portion in self._portions(self._to_share, wanted, sizes):
                portions.append(portion)
                yield job, portion

        measures = list(self.results("Measuring the corpus", jobs(), found))
        self._join(found)
        return portions, measures

    def _placed(
        self, portions: list[Portion], measures: list[Measure], sized: list[Measure], weighted: bool
    ) -> list[Portion]:
        """Each portion with what a reader would know on reaching it."""
        text_bytes = Counter[int]()
        for measure in sized:
            text_bytes.update(measure.text_bytes)
        selector, documents, placed = self._selector_for(text_bytes), 0, []
        types = None
        if survey := measures[0].columns:
            for later in filter(None, (measure.columns for measure in measures[1:])):
                survey.absorb(later)
            types = survey.types()
        for portion, measure in zip(portions, measures, strict=True):
            placed.append(
                replace(portion, selector=copy(selector), first_document=documents, types=types)
            )
            documents += measure.documents
            for index, passages in measure.passages.items():
                weight = self._corpus.sources[index].weight if weighted else 1
                selector.pass_over(index, passages, measure.counted_passages[index], weight)
        return placed

    def _portions(self, files: Files, wanted: Wanted | None, sizes: Sizes) -> Iterator[Portion]:
        """Without `wanted` they are only to be hashed, which is done to whole files."""
        selector, numbers = self._selector_for({}), count()
        files = {index: listed for index, listed in files.items() if listed}
        runs: Iterable[Files] = self._runs(files, wanted, sizes)
        if wanted is not None and self._corpus.distinct_lines:
            runs = [files] if files else []  # Which lines are repeats depends on all before them.
        return (Portion.of(next(numbers), run, selector) for run in runs)

    def _runs(self, files: Files, wanted: Wanted | None, sizes: Sizes) -> Iterator[Files]:
        """They get smaller towards the end, so that the threads finish together."""
        pairs = [(index, file) for index, listed in files.items() for file in listed]
        left = sum(file.read_size + _FILE_BYTES for _, file in pairs)

        def target() -> int:
            return min(max(left // (2 * self.cluster.threads), sizes.least), sizes.most)

        reached = self._reached  # Asking may change the number of threads.
        large = max(target(), 2 * sizes.least) if wanted is not None else sys.maxsize
        undivided = deque(p for p in pairs if p[0] in reached and p[1].read_size > large)
        dividing: deque[tuple[File, Task[Division]]] = deque()
        run, size, was_reached = Files(), 0, True
        for index, file in pairs:
            while undivided and len(dividing) < self.cluster.threads:
                dividing.append(self._divide(*undivided.popleft(), wanted or {}, sizes))
            is_large = bool(dividing) and dividing[0][0] is file
            if run and (is_large or size >= target() or was_reached != (index in reached)):
                yield run
                run, size, left = {}, 0, left - size
            if is_large:
                for part in self._spans(*dividing.popleft(), target, sizes.least):
                    yield {index: [part]}
                    left -= part.span.stop - part.span.start if part.span else part.read_size
            else:
                run.setdefault(index, []).append(file)
                size, was_reached = size + file.read_size + _FILE_BYTES, index in reached
        if run:
            yield run

    def _divide(
        self, index: int, file: File, wanted: Wanted, sizes: Sizes
    ) -> tuple[File, Task[Division]]:
        whole = Portion.of(0, {index: [file]}, Selector(self._corpus, self._part))
        marks = min(_MOST_MARKS, 32 * self.cluster.threads)
        grain = min(max(sizes.least // 2, file.read_size // marks), sizes.most // 2)
        job = partial(_on_worker, methodcaller("divide", grain, wanted), whole)
        task = self._divisions[index, file.inside] = self.cluster.submit(job)
        return file, task

    def _spans(
        self, file: File, task: Task[Division], target: Callable[[], int], least: int
    ) -> Iterator[File]:
        """Each is cut from the marks that are known by then, so no thread waits for them all."""
        first: Mark | None = None

        def reaches(start: int) -> bool:
            known: Division = task.partial or Division()
            has_enough = bool(known.marks) and known.marks[-1].start >= start + least
            return task.has_succeeded or known.is_complete or has_enough

        while True:
            start = first.start if first else 0
            self.cluster.wait(partial(reaches, start))
            if task.has_succeeded and not (task.partial and task.partial.is_complete):
                task.partial = replace(self.cluster.result(task), is_complete=True)
            known: Division = task.partial
            ahead, end = [mark for mark in known.marks if mark.start > start], start + target()
            if known.is_complete and (not ahead or file.read_size - end < least // 2):
                yield replace(file, span=known.span(file, first, None)) if first else file
                return
            last = next((mark for mark in ahead if mark.start >= end), ahead[-1])
            yield replace(file, span=known.span(file, first, last))
            first = last

    def _join(self, found: list[Findings]) -> None:
        """As if this reader had made the pass itself."""
        self._accounts, occurrences = {}, Occurrences(self._corpus)
        by_source: dict[int, list[Findings]] = {}
        for each in found:
            self._matched |= each.matched
            for index in each.visits:
                by_source.setdefault(index, []).append(each)
        for index, source in enumerate(self._corpus.sources):
            visit, own = Visit(self._corpus, source), by_source.get(index, [])
            for each in own:
                later, span = each.visits[index], each.divided and each.divided.span
                visit.ledger.absorb(later.ledger, same_file=bool(span and span.start))
                visit.formats |= later.formats
                visit.has_text |= later.has_text
                if each.divided and each.is_last:
                    visit.ledger.close_file(each.divided.read_size)
            with blaming(index):
                occurrences.add(index, sum(each.counted_bytes.get(index, 0) for each in own))
                self._identify(index, self._digests(index, own))
                self._close(index, visit)
        require_matches(self._listed, self._matched)

    def _digests(self, index: int, found: list[Findings]) -> dict[str, bytes]:
        digests: dict[str, bytes] = {}
        for each in found:
            digests |= each.digests.get(index, {})
            if each.divided and each.is_last:
                task = self._divisions[index, each.divided.inside]
                digests[each.divided.inside] = self.cluster.result(task).digest
        return digests


def _documents(found: list[Findings], corpus: Corpus) -> int:
    """A file of plain text that is one document is so however many spans have text of it."""
    total, is_counted = 0, False
    for each in found:
        span = each.divided and each.divided.span
        formats = [name for visit in each.visits.values() for name in visit.formats]
        goes_on = span and span.start and corpus.documents == "file" and formats == ["text"]
        is_counted = bool(goes_on) and is_counted
        total += 0 if is_counted else each.documents
        is_counted |= bool(each.documents)
    return total


def _on_worker(job: Callable[[PortionReader], Item], portion: Portion, progress: Progress) -> Item:
    portion.require_same_files()
    return job(PortionReader(portion, progress))


def _all_of(
    job: Callable[[PortionReader], Iterable[Item]], reader: PortionReader
) -> tuple[list[Item], Findings]:
    return list(job(reader)), reader.found
