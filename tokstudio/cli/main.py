"""The `tokstudio` command."""

from __future__ import annotations

import io
import sys
from typing import Annotated

import typer

from tokstudio import __version__
from tokstudio.cli import encode, examine, push, train
from tokstudio.cli.common import remark, say
from tokstudio.display import byte_size, counted
from tokstudio.engine.count import store
from tokstudio.errors import TokstudioError
from tokstudio.hub import fetched

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(train.train)
app.command()(train.presets)
app.command()(train.extend)
app.command()(train.shrink)
app.command()(train.retrain)
# A text may start with a dash.
app.command(context_settings={"ignore_unknown_options": True})(examine.preview)
app.command()(examine.check)
app.command()(push.push)
app.command()(push.convert)
app.command()(examine.compare)
app.command()(encode.encode)


@app.callback(invoke_without_command=True)
def tokstudio(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Build, inspect and publish tokenizers. With no command, the window opens."""
    if version:
        say(f"tokstudio {__version__}")
        raise typer.Exit


@app.command()
def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Remove both.")] = False,
) -> None:
    """Show or clear what is kept so that a corpus is fetched and counted only once."""
    usage = store.clear() if clear else store.usage()
    held = f"{counted(usage.entries, 'entry', 'entries')}, {byte_size(usage.size)}"
    if clear:
        say(f"Removed {held}, from {usage.folder}")
    else:
        say(f"{held} of at most {byte_size(usage.limit)}, in {usage.folder}")
    if size := fetched.clear_fetched() if clear else fetched.fetched_size():
        verb, place = ("Removed ", "from") if clear else ("", "in")
        say(f"{verb}{byte_size(size)} of remote sources, {place} {fetched.fetched_folder()}")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show a token.
    try:
        app(arguments, prog_name="tokstudio")
    except (TokstudioError, OSError) as error:  # The second is output that cannot be written.
        remark(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        remark("Error: There is not enough memory. Use less of the text, with --sample.")
        sys.exit(1)
