"""The health report of any tokenizer."""

from __future__ import annotations

from contextlib import suppress

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.health.report import health_report
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.lines import training_lines
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.workflows.open import TokenizerSource, open_tokenizer
from tokstudio.workflows.result import SAMPLE_LINES, TrainResult

CHECKED_LINES = 2000


def check(
    tokenizer: TokenizerSource,
    corpus: CorpusLike | None = None,
    *,
    progress: Progress = SILENT,
) -> list[Finding]:
    """Check on built-in probes and on lines from across `corpus`.

    A training's result is checked on its own sample of its corpus, unless another is given.
    """
    opened = open_tokenizer(tokenizer, progress=progress)
    lines = []
    if corpus is not None:
        lines = training_lines(Corpus.of(corpus), CHECKED_LINES, progress=progress)
    elif isinstance(tokenizer, TrainResult):
        lines = _trained_on(tokenizer, progress)
    return health_report(opened, lines, progress=progress)


def _trained_on(result: TrainResult, progress: Progress) -> list[str]:
    """The result's own sample is from anywhere in its corpus, held-out text included."""
    corpus = result.record.recipe.corpus
    if not corpus.held_out:
        return list(result.sample)
    with suppress(CorpusError):  # A result outlives its corpus.
        return training_lines(corpus, SAMPLE_LINES, progress=progress)
    return []
