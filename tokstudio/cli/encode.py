"""`tokstudio encode`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tokstudio.analysis.finding import Finding
from tokstudio.cli.common import ClusterOption, TokenizerArgument, remark, say, shown_progress
from tokstudio.cli.corpus_options import CorpusArgument, CorpusOptions, with_corpus_options
from tokstudio.cli.vocabulary_options import VocabularyOptions, with_vocabulary_options
from tokstudio.errors import TokstudioError


@with_corpus_options
@with_vocabulary_options
def encode(
    tokenizer: TokenizerArgument,
    corpus: CorpusArgument,
    *,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .parquet file, or a packed .npy."),
    ],
    max_length: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The most tokens in a row.  [default: its limit]"),
    ] = None,
    stride: Annotated[
        int, typer.Option(metavar="N", help="Tokens that a chunk repeats from the one before.")
    ] = 0,
    mode: Annotated[
        Literal["chunk", "truncate", "pack"] | None,
        typer.Option(help="What to do with long documents.  [default: chunk]"),
    ] = None,
    padding: Annotated[
        Literal["none", "right", "left"], typer.Option(help="Fill rows to the maximum length.")
    ] = "none",
    pair_field: Annotated[
        str, typer.Option(metavar="NAME", help="A column with each document's second text.")
    ] = "",
    shorten: Annotated[
        Literal["longest_first", "only_first", "only_second"],
        typer.Option(help="Which text of a long pair is cut."),
    ] = "longest_first",
    special_tokens: Annotated[bool, typer.Option(help="Add the template's tokens.")] = True,
    other_columns: Annotated[bool, typer.Option(help="Keep the source's other columns.")] = True,
    drop_remainder: Annotated[
        bool, typer.Option("--drop-remainder", help="In packing, drop a short last block.")
    ] = False,
    shard_size: Annotated[
        str,
        typer.Option(metavar="SIZE", help="Write numbered files of at most this size, as 500MB."),
    ] = "",
    cluster: ClusterOption = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="CONFIG", help="First check the fit: a config.json or a Hub name."),
    ] = None,
    as_code: Annotated[
        bool, typer.Option("--as-code", help="Print the same job as a datasets.map script.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    vocabulary: VocabularyOptions,
    corpus_options: CorpusOptions,
) -> None:
    """Turn a corpus into token ids that are ready for training."""
    from tokstudio.workflows.check_fit import as_code as script
    from tokstudio.workflows.check_fit import check_fit
    from tokstudio.workflows.encode import encode as write
    from tokstudio.workflows.open import open_tokenizer

    given = {
        "mode": mode,
        "max_length": max_length,
        "stride": stride,
        "padding": padding,
        "pair_field": pair_field,
        "shorten": shorten,
        "special_tokens": special_tokens,
        "other_columns": other_columns,
        "drop_remainder": drop_remainder,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if as_code and (shard_size or cluster):
        raise TokstudioError(
            "The script of --as-code writes one file, on one machine.",
            "Leave out --shard-size and --cluster.",
        )
    source = corpus_options.corpus(corpus)
    with shown_progress() as progress:
        opened = open_tokenizer(vocabulary.source(tokenizer), progress=progress)
        if model is not None:
            _require_fit(check_fit(opened, model, output, progress=progress, **options))
        if as_code:
            lines = [script(opened, tokenizer, source, output, **options).rstrip()]
        else:
            report = write(
                opened,
                source,
                output,
                force=force,
                shard_size=shard_size,
                cluster=cluster,
                progress=progress,
                **options,
            )
            lines = [report.summary(), *corpus_options.account(report.corpus, report.notes)]
    for line in lines:
        say(line)


def _require_fit(findings: list[Finding]) -> None:
    for finding in findings:
        if finding.status == "pass":
            remark(finding.detail)
    if faults := [f"{item.detail} {item.remedy}" for item in findings if item.status == "fail"]:
        raise TokstudioError("\n".join(["The rows would not fit the model.", *faults]))
