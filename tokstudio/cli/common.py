"""What every command shares: its output, its progress display and common arguments."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from tokstudio.display import printable
from tokstudio.progress import Progress, Update

TokenizerArgument = Annotated[
    str, typer.Argument(metavar="TOKENIZER", help="A folder, a tokenizer's file or a Hub name.")
]
# Not a Path, which would turn the empty text of an unset variable into the current folder.
OutputOption = Annotated[
    str, typer.Option("--output", "-o", metavar="DIR", help="The folder to export to.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace a tokenizer that is in DIR.")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Have this Dask scheduler's workers read.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON for a program to read.")]


def with_parameters(
    run: Callable[..., None], command: Callable[..., None], group: str, options: Mapping[str, Any]
) -> Callable[..., None]:
    """`run`, which Typer then sees as `command` with `options` in place of its `group`."""
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != group] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in options.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def say(text: str = "") -> None:
    """Print a result. Users' text in it cannot drive the terminal."""
    print(printable(text))


def remark(text: str) -> None:
    """Print something that is not the result, to standard error."""
    print(printable(text), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(printable(name)), overflow="fold") for name in header]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    # Piped output is read by programs, for which a wrapped cell would be two rows.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Progress on standard error: a bar on a terminal, else one line for each stage."""
    if not sys.stderr.isatty():
        yield Progress(_StageLines())
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def show(update: Update) -> None:
            stage = printable(update.stage)
            bar.update(task, description=stage, completed=update.done, total=update.total or None)

        yield Progress(show)


class _StageLines:
    def __init__(self) -> None:
        self._seen: set[str] = set()

    def __call__(self, update: Update) -> None:
        if update.stage not in self._seen:
            self._seen.add(update.stage)
            remark(f"{update.stage}...")
