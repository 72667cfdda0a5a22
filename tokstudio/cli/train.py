"""The commands that make a tokenizer: `train`, `extend`, `shrink` and `retrain`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tokstudio.cli.common import (
    ClusterOption,
    ForceOption,
    OutputOption,
    TokenizerArgument,
    remark,
    say,
    say_table,
    shown_progress,
)
from tokstudio.cli.corpus_options import CorpusArgument, CorpusOptions, with_corpus_options
from tokstudio.cli.vocabulary_options import VocabularyOptions, with_vocabulary_options
from tokstudio.display import byte_size, counted, duration
from tokstudio.errors import TokstudioError
from tokstudio.files import user_path

if TYPE_CHECKING:
    from tokstudio.recipe.corpus import Corpus
    from tokstudio.recipe.recipe import Recipe

_SIZE = typer.Option(metavar="N", help="Entries in all, special tokens included.")
WholeWordOption = Annotated[
    list[str] | None,
    typer.Option(metavar="WORD", help="A word that must be one token. May be repeated."),
]
RenameOption = Annotated[
    list[str] | None,
    typer.Option(metavar="OLD=NEW", help="A new text for a reserved token. May be repeated."),
]
MinFrequencyOption = Annotated[
    int | None, typer.Option(metavar="N", help="Learn only what occurs this often.  [default: 2]")
]
MaxLengthOption = Annotated[
    int | None, typer.Option(metavar="N", help="The most tokens that your model takes.")
]
PaddingSideOption = Annotated[
    Literal["right", "left"] | None, typer.Option(help="Where a batch's short texts are padded.")
]
NoCacheOption = Annotated[
    bool, typer.Option("--no-cache", help="Count the corpus again, and do not keep the counts.")
]


@with_corpus_options
def train(
    corpus: Annotated[
        list[str] | None,
        typer.Argument(metavar="CORPUS...", help="Files or folders. A recipe may name its own."),
    ] = None,
    *,
    output: OutputOption,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="See `tokstudio presets`.  [default: bytelevel]"),
    ] = None,
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="A saved recipe.")
    ] = None,
    vocab_size: Annotated[int | None, _SIZE] = None,
    pre_split: Annotated[
        str | None, typer.Option(metavar="NAME", help="A named split, such as llama3 or joiners.")
    ] = None,
    min_frequency: MinFrequencyOption = None,
    max_length: MaxLengthOption = None,
    padding_side: PaddingSideOption = None,
    whole_word: WholeWordOption = None,
    force: ForceOption = False,
    no_cache: NoCacheOption = False,
    cluster: ClusterOption = None,
    corpus_options: CorpusOptions,
) -> None:
    """Train a tokenizer and export a folder that AutoTokenizer loads."""
    from tokstudio.recipe.presets import DEFAULT_PRESET
    from tokstudio.recipe.recipe import Recipe
    from tokstudio.recipe.rules import advice

    if preset and recipe_file:
        raise TokstudioError("--preset and --recipe both say how to train.", "Give one of them.")
    recipe = (
        Recipe.load(recipe_file) if recipe_file else Recipe.from_preset(preset or DEFAULT_PRESET)
    )
    options = {
        "corpus": corpus_options.corpus(corpus or (), recipe.corpus),
        "vocab_size": vocab_size,
        "pre_split": pre_split,
        "min_frequency": min_frequency,
        "max_length": max_length,
        "padding_side": padding_side,
        "whole_words": whole_word,
    }
    recipe = _with_given(recipe, **options)
    for problem in advice(recipe):
        remark(f"Note: {problem}")
    _train_and_export(
        recipe, output, corpus_options, force=force, no_cache=no_cache, cluster=cluster
    )


def presets() -> None:
    """List the presets that `train` starts from."""
    from tokstudio.recipe.presets import PRESETS

    rows = [
        (name, item.values["model"]["type"], item.description) for name, item in PRESETS.items()
    ]
    say_table(("Preset", "Model", "When to pick it"), rows)


@with_corpus_options
@with_vocabulary_options
def extend(
    tokenizer: TokenizerArgument,
    corpus: Annotated[
        list[str] | None,
        typer.Argument(metavar="CORPUS...", help="Files or folders. Only --add needs them."),
    ] = None,
    *,
    output: OutputOption,
    add: Annotated[int, typer.Option(metavar="N", help="How many tokens to learn.")] = 0,
    min_frequency: MinFrequencyOption = None,
    max_length: MaxLengthOption = None,
    padding_side: PaddingSideOption = None,
    whole_word: WholeWordOption = None,
    rename: RenameOption = None,
    force: ForceOption = False,
    no_cache: NoCacheOption = False,
    cluster: ClusterOption = None,
    vocabulary: VocabularyOptions,
    corpus_options: CorpusOptions,
) -> None:
    """Add tokens to a tokenizer, learned or by hand. Every old id stays."""
    base = {"tokenizer": tokenizer, **vocabulary.given, "action": "extend", "add": add}
    recipe = _recipe(base, corpus_options.corpus(corpus or ()), whole_word, rename)
    recipe = _with_given(
        recipe, min_frequency=min_frequency, max_length=max_length, padding_side=padding_side
    )
    _train_and_export(
        recipe, output, corpus_options, force=force, no_cache=no_cache, cluster=cluster
    )


def _resizing(action: str, summary: str) -> Callable[..., None]:
    def command(
        tokenizer: TokenizerArgument,
        corpus: CorpusArgument,
        *,
        output: OutputOption,
        vocab_size: Annotated[int, _SIZE],
        min_frequency: MinFrequencyOption = None,
        max_length: MaxLengthOption = None,
        padding_side: PaddingSideOption = None,
        whole_word: WholeWordOption = None,
        rename: RenameOption = None,
        force: ForceOption = False,
        no_cache: NoCacheOption = False,
        cluster: ClusterOption = None,
        vocabulary: VocabularyOptions,
        corpus_options: CorpusOptions,
    ) -> None:
        base = {"tokenizer": tokenizer, **vocabulary.given, "action": action}
        recipe = _recipe(base, corpus_options.corpus(corpus), whole_word, rename)
        recipe = _with_given(
            recipe,
            vocab_size=vocab_size,
            min_frequency=min_frequency,
            max_length=max_length,
            padding_side=padding_side,
        )
        _train_and_export(
            recipe, output, corpus_options, force=force, no_cache=no_cache, cluster=cluster
        )

    command.__name__, command.__doc__ = action, summary
    if action == "shrink":  # It learns nothing, so its help does not offer what it refuses.
        hidden = Annotated[int | None, typer.Option(hidden=True)]
        command.__annotations__["min_frequency"] = hidden
    return with_corpus_options(with_vocabulary_options(command))


shrink = _resizing("shrink", "Keep only the tokens that a corpus needs most. Ids move.")
retrain = _resizing("retrain", "Learn a new vocabulary for a tokenizer's pipeline and template.")


def _with_given(recipe: Recipe, **options: object) -> Recipe:
    return recipe.with_options(**{k: value for k, value in options.items() if value is not None})


def _recipe(
    base: Mapping[str, object], corpus: Corpus, words: list[str] | None, renames: list[str] | None
) -> Recipe:
    from tokstudio.recipe.recipe import Recipe

    pairs = [each.split("=", 1) for each in renames or ()]
    if lone := [pair[0] for pair in pairs if len(pair) == 1]:
        raise TokstudioError(f"--rename {lone[0]} gives no new name.", "Write it as OLD=NEW.")
    return Recipe(corpus=corpus).with_options(
        base={**base, "rename": pairs}, whole_words=words or ()
    )


def _train_and_export(
    recipe: Recipe,
    output: str,
    corpus_options: CorpusOptions,
    *,
    force: bool,
    no_cache: bool,
    cluster: str | None,
) -> None:
    from tokstudio.cli.exporter import exporter

    with exporter() as export, shown_progress() as progress:
        from tokstudio.workflows.result import check_target

        check_target(output, recipe, force)
        from tokstudio.workflows.train import train_and_save

        result = train_and_save(recipe, cache=not no_cache, cluster=cluster, progress=progress)
        report = export(result, output, force=force, progress=progress)
    record = result.record
    if recipe.base is None:  # Otherwise the notes give the sizes before and after.
        learned, read = counted(record.vocab_size, "token"), byte_size(record.corpus.text_bytes)
        say(f"Trained {learned} on {read} in {duration(record.seconds)}.")
        for line in record.figures():
            say(f"{line}.")
    for note in corpus_options.account(record.corpus, (*record.notes, *report.notes)):
        say(note)
    say(f"Verified and saved in {output}. Load it with:")
    say(f"  AutoTokenizer.from_pretrained({str(user_path(output))!r})")
