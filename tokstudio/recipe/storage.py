"""A recipe's TOML file and its format version."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from tokstudio.errors import TokstudioError
from tokstudio.files import StrPath, read_bytes, user_path, write_text
from tokstudio.recipe.addresses import is_url
from tokstudio.recipe.corpus import NO_COUNTS
from tokstudio.recipe.options import without_stacked_repeats

FORMAT_VERSION = 2


def dumps(values: dict[str, Any]) -> str:
    text = tomli_w.dumps({"format": FORMAT_VERSION, **values})
    try:
        text.encode()
    except UnicodeEncodeError as error:
        near = text[max(0, error.start - 20) : error.end]
        raise TokstudioError(
            f"The recipe cannot be saved: a name or a text in it is not valid Unicode ({near!a}).",
            "Rename that file or folder, or correct the text.",
        ) from error
    return text


def write(path: StrPath, values: dict[str, Any]) -> None:
    """Save with paths that still hold when the file is opened from another folder."""
    _anchor_paths(values, Path.cwd())
    write_text(path, dumps(values))


def read(path: StrPath) -> tuple[int, dict[str, Any]]:
    """The format that the file has, and its values in the present one."""
    try:
        values = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except OSError as error:
        raise TokstudioError(
            f"Could not open the recipe {path}: {error.strerror}.", "Check the path."
        ) from error
    except (ValueError, RecursionError) as error:
        raise TokstudioError(
            f"{path} is not a recipe: {error}.", "A recipe is a TOML file, saved as UTF-8."
        ) from error
    version = values.pop("format", None)
    if not isinstance(version, int):
        raise TokstudioError(
            f"{path} is not a recipe: it has no format version.",
            f"If you wrote it yourself, start it with the line: format = {FORMAT_VERSION}",
        )
    if version > FORMAT_VERSION:
        raise TokstudioError(
            f"{path} was saved by a newer tokstudio (format {version}).", "Upgrade to open it."
        )
    if version < 2:
        _from_format_1(values)
    _anchor_paths(values, Path(path).absolute().parent)
    return version, values


def _from_format_1(values: dict[str, Any]) -> None:
    match values:
        case {"base": dict(base)} if base.get("action") != "shrink":
            base.setdefault("min_frequency", 1)
    match values:
        case {"template": {"chat": "chatml" | "custom"} as template}:
            template.setdefault("legacy_chat", True)
    match values:
        case {"model": dict(model)} if model.get("superword_share"):
            model.setdefault("superword_split", "lines")
    if isinstance(corpus := values.setdefault("corpus", {}), dict):
        corpus.setdefault("extract", "never")
        for source in sources if isinstance(sources := corpus.get("sources"), list) else ():
            if isinstance(source, dict) and source.get("kind") == "hub":
                source["by_names"] = True
        corpus.setdefault("count_field", NO_COUNTS)
        corpus.setdefault("raw_datasets", bool(corpus.get("sources")))
    for steps in map(values.get, ("normalizers", "pre_tokenizers")):
        for step in steps if isinstance(steps, list) else ():
            match step:
                case {"pattern": str(pattern)} if without_stacked_repeats(pattern) != pattern:
                    step["stacked_repeats"] = True


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    match values:
        case {"corpus": {"sources": list(sources)}}:
            for source in sources:
                match source:
                    case {"location": str(location)} if is_url(location):
                        continue
                    case {"location": str(location)} if source.get("kind", "path") == "path":
                        source["location"] = str(folder / user_path(location))
    match values:
        case {"base": {"tokenizer": str(name)}} if name and (folder / name).exists():
            values["base"]["tokenizer"] = str(folder / name)
