"""Runs every check."""

from __future__ import annotations

from collections.abc import Sequence

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.health import settings, text, vocabulary
from tokstudio.analysis.health.text import run_trials
from tokstudio.analysis.probes import PROBES
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.backend import collector_paused
from tokstudio.tokenizer.tokenizer import Tokenizer


@collector_paused()
def health_report(
    tokenizer: Tokenizer, lines: Sequence[str] = (), *, progress: Progress = SILENT
) -> list[Finding]:
    """Check on built-in probes, and on `lines` of the text that the tokenizer is meant for."""
    probed = run_trials(tokenizer, PROBES, progress)
    sampled = run_trials(tokenizer, lines, progress)
    findings = [
        text.encoding(sampled + probed),
        text.lost_characters(tokenizer, sampled + probed),
        text.round_trip(tokenizer, sampled, probed),
        text.unknown_rate(tokenizer, sampled),
        text.combining_marks(tokenizer, sampled),
    ]
    for check in (
        vocabulary.ids,
        settings.template_ids,
        settings.roles,
        settings.length_limit,
        settings.truncation,
        vocabulary.unreachable_tokens,
        vocabulary.secrets,
    ):
        progress.report("Checking the vocabulary")
        findings.append(check(tokenizer))
    return findings
