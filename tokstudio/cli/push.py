"""`tokstudio push` and `tokstudio convert`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from tokstudio.cli.common import (
    ForceOption,
    OutputOption,
    TokenizerArgument,
    remark,
    say,
    shown_progress,
)
from tokstudio.cli.vocabulary_options import VocabularyOptions, with_vocabulary_options
from tokstudio.errors import TokstudioError


def push(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="An exported tokenizer.")],
    repo: Annotated[
        str, typer.Argument(metavar="REPO", help="owner/name, or a name in your own account.")
    ],
    public: Annotated[bool, typer.Option("--public", help="Let anyone see it.")] = False,
    pull_request: Annotated[
        bool, typer.Option("--pull-request", help="Propose the change instead of making it.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", "--yes", help="Replace a tokenizer in REPO without asking.")
    ] = False,
    allow_secrets: Annotated[
        bool,
        typer.Option(
            "--allow-secrets", help="Do not ask about tokens that may be addresses, keys or lines."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
) -> None:
    """Upload a tokenizer to the Hugging Face Hub, as private unless you say otherwise."""
    from tokstudio.publish.card import load_snippet
    from tokstudio.workflows.push import carry_out, plan_push

    with shown_progress() as progress:
        plan = plan_push(
            folder, repo, private=not public, pull_request=pull_request, progress=progress
        )
    show = say if dry_run else remark
    show("\n".join(plan.lines()))
    if plan.secrets:
        show(plan.secrets_warning())
    if dry_run:
        return
    if plan.secrets and not allow_secrets:
        _ask("Upload these entries too?", "--allow-secrets")
    if plan.needs_yes and not force:
        _ask("Make these changes?", "--force")
    with shown_progress() as progress:
        result = carry_out(plan, progress=progress)
    say(f"{result.summary}\n{result.url}\n\n{load_snippet(result.repo)}")


def _ask(question: str, flag: str) -> None:
    if not sys.stdin.isatty():
        raise TokstudioError("Nothing was uploaded: this needs a yes.", f"To give it, add {flag}.")
    if not typer.confirm(question, err=True):
        raise TokstudioError("Nothing was uploaded.")


@with_vocabulary_options
def convert(
    tokenizer: TokenizerArgument,
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            help="gguf (for llama.cpp), sentencepiece, tiktoken, "
            "merges (vocab.json and merges.txt) or vocab (vocab.txt).",
        ),
    ],
    output: OutputOption,
    force: ForceOption = False,
    *,
    vocabulary: VocabularyOptions,
) -> None:
    """Write a tokenizer's vocabulary in a format that other tools read."""
    from tokstudio.publish.gguf import next_step
    from tokstudio.workflows.convert import convert

    with shown_progress() as progress:
        paths = convert(vocabulary.source(tokenizer), to, output, force=force, progress=progress)
    say("\n".join(map(str, paths)))
    if hint := next_step(paths):
        remark(hint)
