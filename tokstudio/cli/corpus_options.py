"""The options that every command that reads a corpus takes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tokstudio.cli.common import with_parameters
from tokstudio.errors import TokstudioError
from tokstudio.machine import using_threads

if TYPE_CHECKING:
    from tokstudio.corpus.record import CorpusRecord
    from tokstudio.recipe.corpus import Corpus

CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...",
        help="Files, folders, archives, hf://datasets/OWNER/NAME, or s3://, gs:// and https://"
        " addresses. PATH::2 gives a weight of 2.",
    ),
]


def _option(kind: Any, name: str, metavar: str | None, text: str) -> Any:
    return Annotated[
        kind | None, typer.Option(name, metavar=metavar, help=text, rich_help_panel="Corpus")
    ]


# These repeat `Corpus`'s fields so that `--help` need not import pydantic.
_OPTIONS: dict[str, Any] = {
    "documents": _option(
        str, "--documents", "UNIT", "One document is a file, paragraph, line or sequence."
    ),
    "text_field": _option(
        list[str],
        "--text-field",
        "NAME",
        "The column or JSON field with the text. May be repeated.",
    ),
    "count_field": _option(
        str, "--count-field", "NAME", "The column that says how often each row occurs, or none."
    ),
    "distinct_lines": _option(bool, "--distinct-lines", None, "Count each distinct line once."),
    "encoding": _option(str, "--encoding", "NAME", "Such as cp1252. Detected if not given."),
    "format": _option(
        str,
        "--format",
        "NAME",
        "Read files as text, json, csv, fasta or html, whatever their extension.",
    ),
    "extract": _option(
        str,
        "--extract",
        "WHEN",
        "Read the words of documents: auto (not of HTML among code), always or never.",
    ),
    "include": _option(
        list[str], "--include", "PATTERN", "Read only these files of folders and archives."
    ),
    "exclude": _option(
        list[str], "--exclude", "PATTERN", "Leave out these files of folders and archives."
    ),
    "subset": _option(
        list[str], "--subset", "NAME", "A Hub dataset's subset. Repeat it for a source of each."
    ),
    "split": _option(str, "--split", "NAME", "A Hub dataset's split, if not train."),
    "sample_bytes": _option(
        str, "--sample", "SIZE", "Use about this much text, such as 200MB, from the whole corpus."
    ),
    "held_out": _option(float, "--held-out", "SHARE", "Keep this share, such as 0.05, unused."),
    "seed": _option(int, "--seed", "N", "The seed of the sample and the held-out share."),
    "skip_bad": _option(bool, "--skip-bad", None, "Count and skip records that cannot be read."),
    "raw_datasets": _option(
        bool, "--raw-datasets", None, "Read every split and file of a saved dataset, undecoded."
    ),
}
_ACCOUNT = _option(bool, "--account", None, "List what was read and left out of each source.")
_THREADS = _option(int, "--threads", "N", "Work on this many threads.  [default: one a core]")


@dataclass(frozen=True)
class CorpusOptions:
    """The corpus options that were given on the command line."""

    given: Mapping[str, object]
    #: Whether the details of the account were asked for.
    detailed: bool = False

    def account(self, record: CorpusRecord, notes: Sequence[str] = ()) -> list[str]:
        """What to print about how the corpus was read, and then the notes that add to it."""
        rest = [*record.details(), *record.beside_account(notes)] if self.detailed else notes
        return list(filter(None, [record.summary(), *rest]))

    def corpus(self, paths: Sequence[str], start: Corpus | None = None) -> Corpus:
        """`start` with these options, and with `paths` as its sources if there are any."""
        from tokstudio.recipe.corpus import Corpus
        from tokstudio.recipe.problems import RecipeError

        try:
            sources = {"sources": Corpus.of(paths).sources} if paths else {}
            given = dict(self.given)
            subsets = list(dict.fromkeys(cast("list[str]", given.pop("subset", []))))
            corpus = (start or Corpus()).replace(**sources, **given)
            return corpus.with_subsets(subsets) if subsets else corpus
        except RecipeError as error:
            problem = error.problems[0]
            flags = {"weight": "The weight after ::", "sample_bytes": "--sample"}
            name = flags.get(problem.field, f"--{problem.field.replace('_', '-')}")
            raise TokstudioError(f"{name} is not valid.", problem.message) from None


def with_corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's keyword parameter `corpus_options: CorpusOptions` with the options."""

    @functools.wraps(command)
    def run(**values: object) -> None:
        given = {name: value for name in _OPTIONS if (value := values.pop(name)) is not None}
        options = CorpusOptions(given, bool(values.pop("account")))
        with using_threads(values.pop("threads")):
            command(**values, corpus_options=options)

    more = {"account": _ACCOUNT, "threads": _THREADS}
    return with_parameters(run, command, "corpus_options", _OPTIONS | more)
