"""Writing a tokenizer in another format, and saying beforehand where it can go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokstudio.corpus.protection import unmarked
from tokstudio.files import StrPath
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.changes import Changes, ExportError, Folder, WouldReplace
from tokstudio.publish.formats import FORMATS
from tokstudio.publish.runtimes.table import Verdict, verdicts
from tokstudio.publish.staging import install, staged, writable_folder, write_files
from tokstudio.publish.verify import trial_texts
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import backend_errors
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.open import TokenizerSource, open_tokenizer, training_recipe


@dataclass(frozen=True)
class Portability:
    verdicts: Sequence[Verdict]
    #: For each format, why the tokenizer cannot take it; empty if it can.
    format_problems: Mapping[str, str]


def portability(tokenizer: Tokenizer, *, progress: Progress = SILENT) -> Portability:
    problems = {name: str(form.problem(tokenizer) or "") for name, form in FORMATS.items()}
    return Portability(verdicts(tokenizer), problems)


def convert(
    source: TokenizerSource,
    to: str,
    folder: StrPath,
    *,
    sample: Sequence[str] = (),
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write the format named `to` into a folder of its own, and return its files."""
    if to not in FORMATS:
        raise ExportError(f"There is no format {to!r}.", f"Choose from: {', '.join(FORMATS)}.")
    form, target = FORMATS[to], writable_folder(folder)
    tokenizer = open_tokenizer(source, progress=progress)
    if problem := form.problem(tokenizer):
        raise ExportError(f"This tokenizer cannot be written as {form.title}.", str(problem))
    progress.report("Converting")
    with backend_errors():
        files = form.files(tokenizer, trial_texts(tokenizer, sample))
    paths, recipe = [target / name for name in files], training_recipe(source)
    with unmarked(paths, *([recipe.corpus] if recipe else [])), staged(target) as stage:
        present = Folder(target).names
        if present & {filenames.TOKENIZER, filenames.CONFIG}:
            raise ExportError(
                f"{target} holds a tokenizer, whose loaders could take these files for its own.",
                "Choose a folder of their own.",
            )
        replaced = tuple(name for name in files if name in present)
        if replaced and not force:
            raise WouldReplace(target, replaced)
        write_files(stage, {name: _as_bytes(content) for name, content in files.items()})
        progress.check()
        install(stage, Changes(added=tuple(files.keys() - present), replaced=replaced))
    return paths


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
