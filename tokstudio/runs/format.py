"""A run and its files. Every later release must read them: see docs/run-format.md."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from tokstudio.analysis.record import TRAINING_TEXT, WEIGHTED_TEXT, Record
from tokstudio.errors import TokstudioError
from tokstudio.files import read_bytes, write_text
from tokstudio.recipe.assembly.assemble import has_superwords
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.tokenizer import Tokenizer

FORMAT_VERSION = 2

_MANIFEST = "run.json"
_RECIPE = "recipe.toml"
_TOKENIZER = "tokenizer.json"
_ATTACHMENTS = "attachments.json"


class _Manifest(BaseModel, defer_build=True):
    format: int = FORMAT_VERSION
    name: str
    created: AwareDatetime
    tokenizer_sha256: str
    #: The fields of `Tokenizer` and of `Record` that have no file of their own.
    settings: dict[str, Any]
    figures: dict[str, Any]


def write(
    folder: Path, name: str, tokenizer: Tokenizer, record: Record, attachments: Mapping[str, str]
) -> None:
    settings = asdict(tokenizer)
    del settings["tokenizer_json"], settings["name"], settings["converted_from"]
    manifest = _Manifest(
        name=name,
        created=datetime.now(UTC),
        tokenizer_sha256=hashlib.sha256(tokenizer.tokenizer_json.encode()).hexdigest(),
        settings=settings,
        figures=record.model_dump(mode="json", exclude={"recipe"}),
    )
    write_text(folder / _TOKENIZER, tokenizer.tokenizer_json)
    write_text(folder / _ATTACHMENTS, json.dumps(dict(attachments), ensure_ascii=False))
    record.recipe.save(folder / _RECIPE)
    _write_manifest(folder, manifest)


def rename(folder: Path, name: str) -> None:
    _write_manifest(folder, _read_manifest(folder).model_copy(update={"name": name}))


def read_run(folder: Path) -> Run:
    manifest = _read_manifest(folder)
    with _reading(folder, _RECIPE):
        recipe = Recipe.load(folder / _RECIPE)
    with _reading(folder, _MANIFEST):
        record = Record.model_validate({**manifest.figures, "recipe": recipe})
    if manifest.format == 1:
        record = _from_format_1(record)
    return Run(folder.name, manifest.name, manifest.created, record)


def _from_format_1(record: Record) -> Record:
    """Its figure was taken during training, so it gets the name of what it is true of."""
    recipe, text = record.recipe, TRAINING_TEXT
    if recipe.corpus != recipe.corpus.unweighted():
        text = WEIGHTED_TEXT
        notes = [
            note.replace("\nTraining text:", f"\n{text.capitalize()}:") for note in record.notes
        ]
        record = record.replace(notes=notes)
    if recipe.base is None:
        # Superwords were learned on at least 16 MB, and so on all of a smaller corpus.
        if has_superwords(recipe) and record.corpus.text_bytes > 16_000_000:
            text = f"sample of the {text}"
        if recipe.whole_words:
            text += ", before whole words were added"
    return record.replace(measured_on=text)


def read_tokenizer(folder: Path) -> Tokenizer:
    manifest = _read_manifest(folder)
    with _reading(folder, _TOKENIZER):
        data = read_bytes(folder / _TOKENIZER)
        if hashlib.sha256(data).hexdigest() != manifest.tokenizer_sha256:
            raise ValueError("it has changed since it was saved")
    with _reading(folder, _MANIFEST):
        fields = {**manifest.settings, "tokenizer_json": data.decode(), "name": manifest.name}
        return TypeAdapter(Tokenizer).validate_python(fields)


def read_attachments(folder: Path) -> dict[str, str]:
    with _reading(folder, _ATTACHMENTS):
        return TypeAdapter(dict[str, str]).validate_json(read_bytes(folder / _ATTACHMENTS))


def _write_manifest(folder: Path, manifest: _Manifest) -> None:
    write_text(folder / _MANIFEST, manifest.model_dump_json(indent=1) + "\n")


def _read_manifest(folder: Path) -> _Manifest:
    if not folder.is_dir():
        raise RunError(f"There is no run {folder.name}.", "It may have been deleted.")
    with _reading(folder, _MANIFEST):
        values = json.loads(read_bytes(folder / _MANIFEST))
    match values:
        case {"format": int(version)} if version > FORMAT_VERSION:
            raise RunError(
                f"Run {folder.name} was saved by a newer tokstudio (format {version}).",
                "Upgrade to open it.",
            )
    with _reading(folder, _MANIFEST):
        return _Manifest.model_validate(values)


@contextmanager
def _reading(folder: Path, file: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError, TokstudioError) as error:
        raise RunError(
            f"Run {folder.name} is damaged: cannot read {file} ({_reason(error)}).",
            "Restore it from a backup, or delete the run and train again.",
        ) from error


def _reason(error: Exception) -> str:
    match error:
        case ValidationError():
            fault = error.errors()[0]
            return " ".join([*map(str, fault["loc"]), fault["msg"].lower()])
        case OSError(strerror=str(reason)) | TokstudioError(cause=reason):
            return reason.rstrip(".")
    return str(error)


class RunError(TokstudioError):
    """A saved run is missing or cannot be read."""


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    created: datetime
    record: Record


@dataclass(frozen=True)
class DamagedRun:
    """A run that cannot be read. It is listed, so that the user knows and can delete it."""

    id: str
    problem: str
