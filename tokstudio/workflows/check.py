"""The health report of any tokenizer."""

from __future__ import annotations

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.health.report import health_report
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.workflows.open import TokenizerSource, open_tokenizer
from tokstudio.workflows.result import TrainResult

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
    lines = list(tokenizer.sample) if isinstance(tokenizer, TrainResult) else []
    if corpus is not None:
        lines = sample_lines(Corpus.of(corpus), CHECKED_LINES, progress=progress)
    return health_report(opened, lines, progress=progress)
