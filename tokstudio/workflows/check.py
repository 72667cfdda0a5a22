"""The health report of any tokenizer."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.health.report import health_report
from tokstudio.analysis.loss import Loss
from tokstudio.analysis.record import TRAINING_TEXT
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.lines import training_lines
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import CorpusRecord
from tokstudio.engine.messages import EncodeError
from tokstudio.errors import TokstudioError
from tokstudio.machine import takes_threads
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.runtimes.table import summary, verdicts
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.tokenizer.backend import BackendError
from tokstudio.tokenizer.tokenizer import MAX_ID, Tokenizer
from tokstudio.workflows.open import TokenizerSource, open_tokenizer
from tokstudio.workflows.result import SAMPLE_LINES, TrainResult

CHECKED_LINES = 2000


@takes_threads
def check(
    tokenizer: TokenizerSource,
    corpus: CorpusLike | None = None,
    *,
    threads: int | None = None,
    progress: Progress = SILENT,
) -> list[Finding]:
    """Check on built-in probes and on `corpus`: what is lost on all of it, the rest on a sample.

    A training's result is checked on its training text, unless another is given.
    """
    return check_with_record(tokenizer, corpus, progress=progress)[0]


def check_with_record(
    tokenizer: TokenizerSource, corpus: CorpusLike | None, *, progress: Progress = SILENT
) -> tuple[list[Finding], CorpusRecord]:
    """The findings, and the account of `corpus`, which no check passes without."""
    opened, record = open_tokenizer(tokenizer, progress=progress), CorpusRecord()
    lines: Sequence[str] = ()
    loss: Loss | TokstudioError | None = None
    name = "corpus"
    if corpus is not None:
        corpus = Corpus.of(corpus)
        reader = Reader(corpus.unweighted(), progress=progress)
        deque(reader.batches(), maxlen=0)
        record = reader.record
        lines = training_lines(corpus, CHECKED_LINES, progress=progress)
        loss = _loss(opened, corpus, progress)
        if corpus.held_out or corpus.sample_bytes:
            name = "corpus's training part" if corpus.held_out else "corpus's sample"
    elif isinstance(tokenizer, TrainResult):
        lines, loss = _trained_on(tokenizer, progress), tokenizer.record.loss
        if loss:
            name = TRAINING_TEXT
        elif lines:  # A run of format 1, whose corpus is still there.
            with suppress(CorpusError):
                loss = _loss(opened, tokenizer.record.recipe.corpus, progress)
    findings = health_report(opened, lines, loss, name, progress=progress)
    return findings + _runs_in(opened), record


def _runs_in(tokenizer: Tokenizer) -> list[Finding]:
    """It never warns, since no tokenizer is meant for all of these programs."""
    if tokenizer.highest_id > MAX_ID:
        return []
    return [Finding("runs_in", "pass", "\n".join(summary(verdicts(tokenizer))))]


def _trained_on(result: TrainResult, progress: Progress) -> list[str]:
    """The result's own sample is from anywhere in its corpus, held-out text included."""
    corpus = result.record.recipe.corpus
    if not corpus.held_out:
        return list(result.sample)
    with suppress(CorpusError):  # A result outlives its corpus.
        return training_lines(corpus, SAMPLE_LINES, progress=progress)
    return []


def _loss(tokenizer: Tokenizer, corpus: Corpus, progress: Progress) -> Loss | TokstudioError | None:
    if tokenizer.highest_id > MAX_ID:
        return None
    if tokenizer.spells_everything and not tokenizer.pipeline.may_delete:
        return Loss()
    # These load Numba, which the other checks do not wait for.
    from tokstudio.analysis.measure import CountedCorpus, measure_loss
    from tokstudio.engine.adapt.learning import word_bounded

    text = CountedCorpus(corpus.unweighted(), progress=progress)
    try:
        return measure_loss(tokenizer, text, word_bounded(tokenizer), progress)
    except (BackendError, EncodeError) as error:
        return error
