"""What is in a corpus, from a quick look at each of its sources."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from tokstudio.corpus.errors import FieldError, RecordError
from tokstudio.corpus.files.listing import stamp_of
from tokstudio.corpus.files.matching import require_matches
from tokstudio.corpus.ledger import no_text
from tokstudio.corpus.sources import source_name
from tokstudio.corpus.survey.facts import SourceFacts, Survey
from tokstudio.corpus.survey.glimpse import Glimpse, glimpse
from tokstudio.corpus.survey.statistics import describe
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source
from tokstudio.workflows.queries.changes import local_stamp

_BUDGET = 3_000_000


def survey(corpus: Corpus, *, statistics: bool = True, progress: Progress = SILENT) -> Survey:
    """A source that cannot be read has its `error` set, and the others are still described."""
    budget = _BUDGET // max(1, len(corpus.sources))
    sources, readable, listed = [], [], []
    for done, source in enumerate(corpus.sources):
        progress.report("Looking at the corpus", done, len(corpus.sources))
        try:
            seen = glimpse(corpus, source, budget, progress, describes=True)
        except TokstudioError as error:
            sources.append(_faulty(corpus, source, error, budget, progress))
            continue
        sources.append(facts := _facts(seen))
        listed.append((seen.visit, seen.files))
        if facts.has_text:
            readable.append(seen)
    found = Survey(tuple(sources), describe(readable) if statistics and readable else None)
    try:
        if len(listed) == len(sources):
            require_matches(listed, () if all(each.complete for each in sources) else None)
    except TokstudioError as error:
        return replace(found, error=error)
    return found


def _faulty(
    corpus: Corpus, source: Source, error: TokstudioError, budget: int, progress: Progress
) -> SourceFacts:
    """As much as can be shown beside the error, to help with putting it right."""
    facts = SourceFacts(candidates=error.candidates if isinstance(error, FieldError) else ())
    if isinstance(error, RecordError):
        with suppress(TokstudioError):
            facts = _facts(
                glimpse(corpus.replace(skip_bad=True), source, budget, progress, describes=True)
            )
    return replace(facts, error=error, stamp=local_stamp(corpus, source, progress))


def _facts(seen: Glimpse) -> SourceFacts:
    visit, account = seen.visit, seen.visit.ledger.account()
    has_text = any(text.strip() for text in seen.texts())
    is_empty = seen.complete and not has_text
    return SourceFacts(
        files=len(seen.files),
        size=seen.size,
        text_bytes=round(seen.written_bytes),
        formats=tuple(visit.formats),
        encodings=tuple(visit.encodings),
        fields=tuple(visit.fields),
        candidates=visit.candidates,
        count_candidates=tuple(visit.count_candidates),
        has_text=has_text,
        account=account,
        complete=seen.complete,
        error=no_text(source_name(visit.source), account) if is_empty else None,
        stamp=stamp_of(seen.files) if visit.source.kind == "path" else "",
    )
