"""The recipe as it is exported: enough to reproduce a result, and nothing about its author."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath

from tokstudio.analysis.record import Record
from tokstudio.corpus.record import SourceRecord
from tokstudio.hub.names import repo_problem
from tokstudio.recipe.corpus import Source
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer import filenames


def public_recipe(record: Record) -> Recipe:
    """Each source by its name, size and hash; no path and no pasted text."""
    recipe = record.recipe
    read = zip(recipe.corpus.sources, record.corpus.sources, strict=False)
    changes: dict[str, object] = {"corpus.sources": [_public_source(*pair) for pair in read]}
    if recipe.base is not None:
        base = recipe.base.tokenizer
        is_local = repo_problem(base) or Path(base).exists()
        # Beside the recipe, "tokenizer.json" would mean the export itself.
        folder = str(Path(base).parent) if Path(base).name == filenames.TOKENIZER else base
        changes["base.tokenizer"] = _last_name(folder) if is_local else base
    return recipe.updated(changes)


def _public_source(source: Source, read: SourceRecord) -> Source:
    if source.kind == "text":
        # As a file that is missing, so that training again asks for the text.
        source = source.replace(kind="path", location="pasted-text.txt")
    elif source.kind == "path":
        source = source.replace(location=_last_name(source.location))
    return source.replace(size=read.size, hash=read.hash)


def _last_name(path: str) -> str:
    # A saved run may come from another system, and this class knows both separators.
    name = PureWindowsPath(Path(path).absolute()).name
    # The home folder is named after its user.
    return "home" if name == Path.home().name else name.encode(errors="replace").decode()
