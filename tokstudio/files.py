"""Where tokstudio keeps its files, and how it writes one without ever leaving half of it."""

from __future__ import annotations

import errno
import glob
import hashlib
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import platformdirs

from tokstudio.errors import TokstudioError

StrPath = str | os.PathLike[str]
AppFolder = Literal["cache", "config", "data", "log"]
#: Seconds that a writer waits for another one to finish with the same file.
_PATIENCE = 1


class WriteError(TokstudioError):
    """A file or folder could not be written."""

    def __init__(self, path: StrPath, error: OSError, remedy: str = "") -> None:
        super().__init__(
            f"Could not write {path}: {error.strerror or error}.",
            remedy or "Choose a folder that you may write to and that has free space.",
        )


def app_folder(kind: AppFolder) -> Path:
    """The user's folder of that kind, which may not exist yet. TOKSTUDIO_HOME moves all four."""
    if home := os.environ.get("TOKSTUDIO_HOME"):
        return Path(home) / kind
    return Path(getattr(platformdirs.PlatformDirs("tokstudio", False), f"user_{kind}_dir"))


def user_path(path: StrPath) -> Path:
    """A path as typed, with ~ for the home folder. Path.expanduser would raise on "~typo"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def resource(name: str) -> Path:
    """A file of `resources/`, which is inside the package in a wheel and beside it in a clone."""
    package = Path(__file__).parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name


def read_bytes(path: StrPath, most: int = -1) -> bytes:
    """A file's content. A pipe, which would block, or a device, which may not end, is refused."""
    mode = Path(path).stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise OSError(errno.EINVAL, "It is a pipe or a device, not a file", os.fspath(path))
    with Path(path).open("rb") as file:
        return file.read(most)


def is_scaffolding(name: str) -> bool:
    """Whether `atomic_path` keeps a file of this name only while it writes."""
    return name.startswith(".tokstudio-") and name.endswith((".partial", ".lock"))


def own_program(*arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that start this tokstudio again, in a bundle too."""
    module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "tokstudio"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return [sys.executable, *module, *arguments], environment


@contextmanager
def atomic_path(target: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces `target` only if the block ends without an error.

    One writer at a time has a target. What killed writers left in its folder is cleared first.
    """
    with _scaffolding(Path(target)) as temporary:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)


@dataclass
class FileSet:
    #: Where its files are written, and flushed to the disk.
    folder: Path
    #: For each of those that is wanted, the name that it is to have.
    names: dict[Path, Path] = field(default_factory=dict)
    #: The files that it replaces, whatever their names.
    obsolete: Sequence[Path] = ()


@contextmanager
def atomic_files(target: StrPath) -> Iterator[FileSet]:
    """As `atomic_path`, for several files beside `target`. If one cannot be moved, none is."""
    with _scaffolding(Path(target)) as folder:
        folder.mkdir()
        files = FileSet(folder.absolute())
        yield files
        # The old files go first, so that even a killed process never leaves a mixture.
        moves = [(old, folder / f"old-{at}") for at, old in enumerate(files.obsolete)]
        with ExitStack() as undo:
            for source, name in (*moves, *reversed(files.names.items())):
                source.replace(name)
                undo.callback(name.replace, source)
            undo.pop_all()


@contextmanager
def _scaffolding(target: Path) -> Iterator[Path]:
    """A name beside `target`. Whatever has it is removed in the end."""
    from filelock import Timeout

    # A hash, because the target's own name may be as long as a name can be.
    stem = f".tokstudio-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for lock in target.parent.glob(".tokstudio-*.lock"):
            with suppress(OSError), _claimed(lock, 0):
                pass
        with _claimed(target.parent / f"{stem}.lock", _PATIENCE):
            yield target.parent / f"{stem}-{uuid.uuid4().hex[:12]}.partial"
    except Timeout:
        busy = OSError("another job is writing it")
        raise WriteError(target, busy, "Wait for that job, or choose another name.") from None
    except OSError as error:
        raise WriteError(target, error) from error


@contextmanager
def _claimed(lock: Path, seconds: float) -> Iterator[None]:
    """Hold a lock, which the system frees if we are killed. Then remove it and its files."""
    from filelock import FileLock

    with FileLock(lock, timeout=seconds):
        try:
            yield
        finally:
            for path in (*lock.parent.glob(f"{glob.escape(lock.stem)}-*.partial"), lock):
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_text(target: StrPath, text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as they are."""
    with atomic_path(target) as temporary:
        temporary.write_bytes(text.encode())
