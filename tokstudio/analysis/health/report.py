"""Runs every check, and holds those of the template, the roles and the limits."""

from __future__ import annotations

from collections.abc import Sequence

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.health import corpus, text, vocabulary
from tokstudio.analysis.health.text import run_trials
from tokstudio.analysis.loss import Loss
from tokstudio.analysis.probes import PROBES
from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.backend import collector_paused
from tokstudio.tokenizer.roles import usual_role
from tokstudio.tokenizer.tokenizer import MAX_ID, Tokenizer


@collector_paused()
def health_report(
    tokenizer: Tokenizer,
    lines: Sequence[str] = (),
    loss: Loss | TokstudioError | None = None,
    measured_on: str = "corpus",
    *,
    progress: Progress = SILENT,
) -> list[Finding]:
    """Check on built-in probes, and on `lines` of the text that the tokenizer is meant for.

    `loss` is of all that text, which `measured_on` names; or what measuring it raised.
    """
    if tokenizer.highest_id > MAX_ID:
        return [vocabulary.ids(tokenizer)]  # The other checks need a table of all ids.
    probed = run_trials(tokenizer, PROBES, progress)
    sampled = run_trials(tokenizer, lines, progress)
    findings = [
        *corpus.losses(loss, measured_on),
        text.encoding(sampled + probed),
        text.lost_characters(tokenizer, sampled + probed),
        text.round_trip(tokenizer, sampled, probed),
        text.combining_marks(tokenizer, sampled),
    ]
    for check in (
        vocabulary.ids,
        template_ids,
        roles,
        length_limit,
        truncation,
        vocabulary.unreachable_tokens,
        vocabulary.secrets,
    ):
        progress.report("Checking the vocabulary")
        findings.append(check(tokenizer))
    return findings


def template_ids(tokenizer: Tokenizer) -> Finding:
    for token, written in tokenizer.post_processor.tokens:
        if written != (actual := tokenizer.ids.get(token)):
            truth = "is not in the vocabulary" if actual is None else f"has the id {actual}"
            return Finding(
                "template_ids",
                "fail",
                "The template adds an id that is not its token's.",
                f"The template gives {token} the id {written}, but it {truth}.",
                "Build the post-processor again, with ids from token_to_id.",
            )
    return Finding("template_ids", "pass", "Every id that the template adds is its token's own.")


def roles(tokenizer: Tokenizer) -> Finding:
    given = tokenizer.roles
    for role, token in given.items():
        if tokenizer.ids.get(token) is None:
            return Finding(
                "roles",
                "warn",
                "A role names a token that is not in the vocabulary. transformers will add it.",
                f"{role}_token is {token}",
                "Name an existing token in tokenizer_config.json, or resize the embeddings.",
            )
    for token in sorted(tokenizer.spelling.added - set(given.values())):
        if (usual := usual_role(token)) in ("pad", "unk") and usual not in given:
            return Finding(
                "roles",
                "warn",
                f"A token looks meant for the role {usual}, but transformers is not told so.",
                f"{token} is there, yet {usual}_token is None",
                f'Add "{usual}_token": "{token}" to tokenizer_config.json.',
            )
    listed = ", ".join(f"{role} is {token}" for role, token in given.items()) or "None are set"
    padding = "" if "pad" in given else " Set pad_token before you pad a batch."
    return Finding("roles", "pass", f"{listed}.{padding}")


def length_limit(tokenizer: Tokenizer) -> Finding:
    if limit := tokenizer.max_length:
        return Finding("length_limit", "pass", f"truncation=True cuts at {limit:,} tokens.")
    return Finding(
        "length_limit",
        "warn",
        "No length limit is set.",
        "truncation=True cuts nothing, however long the text",
        'Set "model_max_length" in tokenizer_config.json to what your model takes.',
    )


def truncation(tokenizer: Tokenizer) -> Finding:
    if baked := tokenizer.contents.truncation:
        return Finding(
            "truncation",
            "fail",
            "Truncation is baked into tokenizer.json.",
            f"The tokenizers library cuts every text to {baked['max_length']:,} tokens, unasked",
            "Call no_truncation() on the tokenizer and save it again.",
        )
    if baked := tokenizer.contents.padding:
        return Finding(
            "truncation",
            "warn",
            "Padding is baked into tokenizer.json.",
            f"The tokenizers library pads with {baked['pad_token']}, unasked",
            "Call no_padding() on the tokenizer and save it again.",
        )
    return Finding("truncation", "pass", "Neither truncation nor padding is baked into the file.")
