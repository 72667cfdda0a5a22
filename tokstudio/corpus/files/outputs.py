"""Knowing tokstudio's own outputs again, so that a folder which holds one reads as it did before.

A file is known by what it holds or by what stands beside it, so this survives a copy or a move.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import get_args

from tokstudio.files import AppFolder, app_folder, read_bytes, write_text
from tokstudio.tokenizer import filenames, seals

#: Lists, with their hashes, the outputs in its folder that have no mark of their own.
NOTE = ".tokstudio-outputs.json"
#: In the footer of each Parquet file that `encode` writes.
PARQUET_MARK = {"tokstudio": "ids written by tokstudio encode"}

_EXPORTED = (*filenames.LOADED_FILES, filenames.RECIPE, filenames.MANIFEST)
_WITNESSES = (NOTE, filenames.MANIFEST, filenames.RECIPE)
_CARDS = (filenames.README, filenames.SPARE_CARD)
#: For each extension, a pattern to look for at the start of the file or, for Parquet, at its end.
_MARKS = {
    ".parquet": re.compile(PARQUET_MARK["tokstudio"].encode()),
    ".npy": re.compile(rb"(?s)\A\x93NUMPY.{4}\{'descr': '<u[24]', [^(]*\(\d+,\)"),
    ".toml": re.compile(rb"(?ms)^format = \d+\r?\n(preset = |.*^\[+corpus[].])"),
}
_MARKED = tuple(_MARKS)
_MARK_BYTES = 1 << 16


class Outputs:
    """Says which entries of one folder tokstudio wrote. `names` are its entries.

    `own` is from `own_folders`, which a walk through many folders asks only once.
    """

    def __init__(self, folder: Path, names: Collection[str], own: Iterable[Path] = ()) -> None:
        self._folder = folder
        self._known = {
            path.name for path in own if path.name in names and folder.samefile(path.parent)
        }
        for listing in (NOTE, filenames.MANIFEST):
            if listing in names:
                self._known.update(seals.unchanged(self._read(listing), names, self._read))
        if filenames.RECIPE in names:
            cards = (name for name in _CARDS if seals.is_sealed(self._read(name)))
            self._known.update(_EXPORTED, cards)

    def __contains__(self, name: str) -> bool:
        return name in self._known or (
            name.lower().endswith(_MARKED) and _is_marked(self._folder / name)
        )

    def _read(self, name: str) -> bytes:
        try:
            return read_bytes(self._folder / name)
        except OSError:
            return b""  # Whoever reads it as text says what is wrong with it.


def own_folders() -> list[Path]:
    """Where runs, counts, settings and logs are."""
    return [
        path.resolve() for path in map(app_folder, get_args(AppFolder)) if os.access(path, os.F_OK)
    ]


def is_output(path: Path) -> bool:
    """Whether tokstudio wrote this file, or the one that it links to."""
    path = Path(os.path.realpath(path))
    # Listing its whole folder for each of many links would take quadratic time.
    beside = [name for name in _WITNESSES if os.path.lexists(path.parent / name)]
    return path.name in Outputs(path.parent, {path.name, *beside})


def note(paths: Iterable[Path]) -> None:
    """Have these files known as outputs for as long as nobody edits them."""
    for path in paths:
        listing, hashes = path.with_name(NOTE), {}
        with suppress(FileNotFoundError):
            hashes = seals.hashes_in(read_bytes(listing))
        write_text(listing, seals.listing(hashes | {path.name: seals.hash_of(read_bytes(path))}))


def _is_marked(path: Path) -> bool:
    suffix = f".{path.name.lower().rpartition('.')[2]}"
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - _MARK_BYTES) if suffix == ".parquet" else 0)
                return bool(_MARKS[suffix].search(file.read(_MARK_BYTES)))
    return False
