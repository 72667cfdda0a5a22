"""What putting a tokenizer into a folder or a Hub repository changes there, and what it leaves."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tokstudio.errors import TokstudioError
from tokstudio.tokenizer import filenames, seals


class Place(Protocol):
    """A folder or a repository, as it is now."""

    @property
    def names(self) -> Collection[str]: ...

    def read(self, name: str) -> bytes: ...

    def holds(self, name: str, data: bytes) -> bool: ...


class Folder:
    """A `Place` on disk, which need not exist yet."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.names = {entry.name for entry in path.iterdir()} if path.is_dir() else set()

    def read(self, name: str) -> bytes:
        path = self._path / name
        return path.read_bytes() if path.is_file() else b""

    def holds(self, name: str, data: bytes) -> bool:
        return self.read(name) == data


@dataclass(frozen=True)
class Changes:
    added: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    #: The name that the card takes; empty if there is no card, or both names are taken.
    card: str = ""
    #: Someone else's README.md stays in the place of our card.
    keeps_readme: bool = False

    @property
    def written(self) -> tuple[str, ...]:
        return self.added + self.replaced

    def lines(self) -> list[str]:
        """The changes in words, a line for each kind."""
        kinds = {"Adds": self.added, "Replaces": self.replaced, "Removes": self.removed}
        lines = [f"{verb} {', '.join(names)}." for verb, names in kinds.items() if names]
        return (lines or ["Every file is already there, unchanged."]) + self.card_notes()

    def card_notes(self) -> list[str]:
        instead = f"the card is {self.card}" if self.card else "the card is left out"
        note = f"{filenames.README} was written or edited by someone, so it stays; {instead}."
        return [note] if self.keeps_readme else []


def plan_changes(files: Mapping[str, bytes], place: Place) -> Changes:
    """`files` has the card, if any, as README.md; `named` gives it the name that is free."""
    card = files.get(filenames.README)
    free = [] if card is None else [n for n in _CARD_NAMES if _is_free(place, n, card)]
    wanted = named(files, free[0] if free else "")
    ours = {*earlier_files(place), *(name for name in free if name in place.names)}
    present = [name for name in wanted if name in place.names]
    replaced = [name for name in present if not place.holds(name, wanted[name])]
    if foreign := [name for name in replaced if name not in ours]:
        raise ExportError(
            f"{foreign[0]} is already there, and is not as tokstudio wrote it.",
            "Move or rename that file, or choose another place.",
        )
    return Changes(
        added=tuple(sorted(wanted.keys() - present)),
        replaced=tuple(sorted(replaced)),
        removed=tuple(sorted(ours - wanted.keys())),
        card=free[0] if free else "",
        keeps_readme=card is not None and filenames.README not in free,
    )


def named(files: Mapping[str, bytes], card_name: str) -> dict[str, bytes]:
    renamed = {
        card_name if name == filenames.README else name: data for name, data in files.items()
    }
    renamed.pop("", None)
    return renamed


def earlier_files(place: Place) -> list[str]:
    """The tokenizer that is there, with those of its attachments that nobody has edited."""
    listed = place.read(filenames.MANIFEST) if filenames.MANIFEST in place.names else b""
    return filenames.tokenizer_files(place.names) + seals.unchanged(listed, place.names, place.read)


def with_manifest(attachments: Mapping[str, str]) -> dict[str, bytes]:
    """The attachments, and the list by which a later export or a push knows them."""
    files = {name: text.encode() for name, text in sorted(attachments.items())}
    hashes = {name: seals.hash_of(data) for name, data in files.items()}
    return files | {filenames.MANIFEST: seals.listing(hashes).encode()} if files else {}


_CARD_NAMES = (filenames.README, filenames.SPARE_CARD)


def _is_free(place: Place, name: str, card: bytes) -> bool:
    if name not in place.names:
        # Where case is ignored, as on Windows and macOS, README.md would replace readme.md.
        return all(other.lower() != name.lower() for other in place.names)
    return place.holds(name, card) or seals.is_sealed(place.read(name))


class ExportError(TokstudioError):
    """The tokenizer could not be exported there, or in that form."""


class WouldReplace(ExportError):
    """The folder holds an earlier tokenizer, and nobody has said that it may go."""

    def __init__(self, folder: Path, files: Sequence[str]) -> None:
        self.files = tuple(files)
        super().__init__(
            f"{folder} already holds a tokenizer ({', '.join(files)}).",
            "Choose another folder, or replace it with --force (in Python, force=True).",
        )


#: For these, transformers 5 builds the model's own pipeline around our vocabulary.
OVERRIDING = frozenset(
    {
        "hyperclovax_vision_v2",
        "qwen2",
        "qwen3_5",
        "qwen3_5_moe",
        "qwen3_5_moe_text",
        "qwen4_exp",
        "siglip2",
    }
)


def model_type(place: Place) -> str:
    """The type of the model that is there; empty if there is none."""
    if filenames.MODEL_CONFIG not in place.names:
        return ""
    try:
        return str(json.loads(place.read(filenames.MODEL_CONFIG))["model_type"])
    except (ValueError, KeyError, TypeError):
        return ""


def override_warning(kind: str) -> str:
    return (
        f"The config.json there is of a {kind} model. Beside it, AutoTokenizer ignores this "
        "tokenizer's pipeline, uses that model's own, and gives other ids."
    )
