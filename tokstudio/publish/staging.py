"""Changing several files of a folder that others use too, so that a failure changes none.

New files are written to a hidden folder inside the target, on the same disk. Copies of the files
that they replace are then put beside them, and only renames remain, which need no space. An error
during the renames undoes them; after a kill, `recover` does.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tokstudio.files import StrPath, WriteError, user_path
from tokstudio.publish.changes import Changes, ExportError
from tokstudio.tokenizer import filenames

_WORKSHOP = ".tokstudio-export"
#: While this folder exists, the change is unfinished.
_UNDO = "undo"
#: An empty file with this ending says that its name was free before.
_WAS_ABSENT = ".was-absent"


def writable_folder(name: StrPath) -> Path:
    """Refuse, without creating anything, a folder that could not be made or written to."""
    if not os.fspath(name):
        raise ExportError("No folder was named.", "Choose a folder to export to.")
    folder = user_path(name)
    if any("\ud800" <= character <= "\udfff" for character in str(folder)):
        raise ExportError(
            f"{str(folder)!a} is not valid Unicode, so the tokenizers library cannot use it.",
            "Choose another name.",
        )
    nearest = next(path for path in _upwards(folder) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ExportError(f"{nearest} is a file, not a folder.", "Choose a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ExportError(f"You may not write in {nearest}.", "Choose another folder.")
    return folder


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in and hand to `install`. No trace of it stays."""
    made = [path for path in _upwards(folder) if not os.path.lexists(path)]
    try:
        with _workshop(folder) as workshop:
            (workshop / "new").mkdir()
            yield workshop / "new"
    except OSError as error:
        raise WriteError(folder, error) from error
    finally:
        for path in made:
            with suppress(OSError):  # It fails, rightly, once the export is in it.
                path.rmdir()


def write_files(stage: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (stage / name).write_bytes(data)


def install(stage: Path, changes: Changes) -> None:
    """Move the staged files that `changes` names into their folder, and take away the stale."""
    workshop = stage.parent
    folder, undo = workshop.parent, workshop / _UNDO
    for name in changes.written:
        _flush(stage / name)
    _prepare_undo(workshop, changes)
    touched = {*changes.written, *changes.removed}
    if filenames.TOKENIZER in changes.replaced and len(touched & {*filenames.LOADED_FILES}) > 1:
        # tokenizer.json goes first and comes last, so half of each export never loads as one.
        (folder / filenames.TOKENIZER).unlink()
    for name in changes.written:
        if name != filenames.TOKENIZER:
            (stage / name).replace(folder / name)
    for name in changes.removed:
        (folder / name).replace(undo / name)
    if filenames.TOKENIZER in changes.written:
        (stage / filenames.TOKENIZER).replace(folder / filenames.TOKENIZER)
    undo.replace(workshop / "old")


def recover(folder: Path) -> None:
    """Put back the earlier export, if a process was killed while it was replacing it."""
    if _unfinished(folder):
        with _workshop(folder):
            pass


@contextmanager
def _workshop(folder: Path) -> Iterator[Path]:
    from filelock import FileLock, Timeout

    workshop = folder / _WORKSHOP
    if workshop.is_symlink():
        workshop.unlink()
    workshop.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workshop / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ExportError(f"Another export is writing to {folder}.", "Wait for it.") from None
    try:
        _tidy(workshop)
        try:
            yield workshop
        finally:
            _tidy(workshop)
    finally:
        lock.release()
        with suppress(OSError):
            (workshop / "lock").unlink(missing_ok=True)
            workshop.rmdir()


def _prepare_undo(workshop: Path, changes: Changes) -> None:
    copies = workshop / "copies"
    copies.mkdir()
    for name in changes.replaced:
        shutil.copy2(workshop.parent / name, copies / name, follow_symlinks=False)
    for name in changes.added:
        (copies / (name + _WAS_ABSENT)).touch()
    copies.replace(workshop / _UNDO)


def _tidy(workshop: Path) -> None:
    """Undo an unfinished change and clear up. It may itself be killed and run again."""
    folder = workshop.parent
    if _unfinished(folder):
        entries = (workshop / _UNDO).iterdir()
        for entry in sorted(entries, key=lambda entry: entry.name == filenames.TOKENIZER):
            if entry.suffix == _WAS_ABSENT:
                (folder / entry.stem).unlink(missing_ok=True)
            else:
                entry.replace(folder / entry.name)
    for name in (_UNDO, "new", "copies", "old"):
        shutil.rmtree(workshop / name, ignore_errors=True)


def _unfinished(folder: Path) -> bool:
    undo = folder.resolve() / _WORKSHOP / _UNDO
    # A downloaded folder could hold a link here, to files that are none of its business.
    return undo.is_dir() and undo.resolve() == undo


def _upwards(folder: Path) -> list[Path]:
    return [folder.absolute(), *folder.absolute().parents]


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
