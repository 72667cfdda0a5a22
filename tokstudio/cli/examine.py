"""The commands that look at a tokenizer: `preview`, `check` and `compare`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from tokstudio.cli.common import (
    JsonOption,
    TokenizerArgument,
    remark,
    say,
    say_json,
    say_table,
    shown_progress,
)
from tokstudio.cli.corpus_options import CorpusOptions, with_corpus_options
from tokstudio.cli.vocabulary_options import VocabularyOptions, with_vocabulary_options
from tokstudio.display import counted

_JSON_KEYS = ("ids", "tokens", "offsets", "type_ids", "attention_mask", "decoded")


@with_vocabulary_options
def preview(
    tokenizer: TokenizerArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text to encode.")],
    pair: Annotated[str | None, typer.Option(metavar="TEXT", help="A second text.")] = None,
    as_json: JsonOption = False,
    *,
    vocabulary: VocabularyOptions,
) -> None:
    """Show the tokens and ids of a text."""
    from tokstudio.workflows.preview import preview

    shown = preview(vocabulary.source(tokenizer), text, pair)
    if as_json:
        say_json({key: getattr(shown, key) for key in _JSON_KEYS})
        return
    rows = [
        (
            span.label,
            " ".join(map(str, span.ids)),
            shown.type_ids[span.position],
            "" if span.sequence is None else f"{span.start}-{span.end}",
        )
        for span in shown.spans
    ]
    say_table(("Token", "Id", "Type", "Characters"), rows)
    say(f"\n{counted(len(shown.ids), 'token')}, {shown.unknown_count:,} unknown")
    say(f"Decoded: {shown.decoded}")
    if pair is not None:
        say(f"Decoded pair: {shown.decoded_pair}")


@with_corpus_options
@with_vocabulary_options
def check(
    tokenizer: TokenizerArgument,
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Text of the kind it is meant for. May be repeated."),
    ] = None,
    as_json: JsonOption = False,
    *,
    vocabulary: VocabularyOptions,
    corpus_options: CorpusOptions,
) -> None:
    """Report on any tokenizer's health. Exits with 1 if a check fails."""
    from tokstudio.workflows.check import check_with_record

    text = corpus_options.corpus(corpus) if corpus else None
    with shown_progress() as progress:
        findings, record = check_with_record(vocabulary.source(tokenizer), text, progress=progress)
    for line in corpus_options.account(record):
        remark(line)
    if as_json:
        say_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            mark = finding.status.upper() if finding.measured else "-"
            say(f"{mark:<5} {finding.title}: " + finding.detail.replace("\n", "\n      "))
            if finding.status != "pass":
                say(f"      Example: {finding.example}\n      Remedy: {finding.remedy}")
    if any(finding.status == "fail" for finding in findings):
        raise typer.Exit(1)


@with_corpus_options
@with_vocabulary_options
def compare(
    tokenizers: Annotated[
        list[str],
        typer.Argument(metavar="TOKENIZER...", help="Folders, tokenizers' files or Hub names."),
    ],
    corpus: Annotated[
        list[str], typer.Option(metavar="PATH", help="The text to measure on. May be repeated.")
    ],
    training_part: Annotated[
        bool,
        typer.Option("--training-part", help="With --held-out, measure the rest, not the share."),
    ] = False,
    as_json: JsonOption = False,
    *,
    vocabulary: VocabularyOptions,
    corpus_options: CorpusOptions,
) -> None:
    """Measure tokenizers on a corpus, for each source and overall."""
    from tokstudio.analysis.figures import COLUMNS, conclusions, groups
    from tokstudio.workflows.compare import compare

    with shown_progress() as progress:
        measurements = compare(
            vocabulary.sources(tokenizers),
            corpus_options.corpus(corpus),
            part="train" if training_part else None,
            progress=progress,
        )
    for line in corpus_options.account(measurements[0].corpus):
        remark(line)
    if as_json:
        say_json([each.as_json() for each in measurements])
        return
    rows = [
        [each.name, figures.source, *figures.cells()]
        for group in groups(measurements)
        for each, figures in zip(measurements, group, strict=True)
    ]
    say_table(("Tokenizer", "Source", *COLUMNS), rows)
    say("\n" + "\n".join(conclusions(measurements)))
