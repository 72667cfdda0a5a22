"""What the window keeps between sittings: its settings, and the recipe being worked on."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tokstudio.errors import TokstudioError
from tokstudio.files import app_folder, read_bytes, write_text

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from tokstudio.recipe.recipe import Recipe

Value = TypeVar("Value")
_DELAY_MS = 300
_UNREADABLE = (TokstudioError, OSError, ValueError, RecursionError)


class _KeptFile(QObject):
    """A file that is written soon after each change, and off the window's thread."""

    #: Writing failed; carries a message. It is not repeated until a write has worked again.
    failed = Signal(str)

    def __init__(self, path: Path, name: str) -> None:
        super().__init__()
        self.path = path
        #: What to tell the user, if the file was found damaged.
        self.damage = ""
        self._name = name
        self._failing = False
        self._pending: Callable[[], None] | None = None
        self._writer = ThreadPoolExecutor(1)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._flush)

    def close(self) -> None:
        """Wait until the last change is on disk."""
        self._flush()
        self._writer.submit(lambda: None).result()

    def _read(self, load: Callable[[Path], Value]) -> Value | None:
        try:
            return load(self.path) if self.path.exists() else None
        except _UNREADABLE:
            self.damage = f"Your {self._name} could not be read. {self._set_aside()}"
            return None

    def _set_aside(self) -> str:
        aside = self.path.with_stem(f"{self.path.stem}-damaged-{time.strftime('%Y%m%d-%H%M%S')}")
        try:
            self.path.rename(aside)
        except OSError:
            return f"The file is {self.path}."
        return f"The file was set aside as {aside}."

    def _write_soon(self, write: Callable[[], None]) -> None:
        self._pending = write
        if not self._timer.isActive():
            self._timer.start()

    def _flush(self) -> None:
        if self._pending is not None:
            self._writer.submit(self._write, self._pending)
            self._pending = None

    def _write(self, write: Callable[[], None]) -> None:
        try:
            write()
        except (TokstudioError, UnicodeError) as error:
            if not self._failing:
                self.failed.emit(f"Your {self._name} will not be there next time. {error}")
            self._failing = True
        else:
            self._failing = False


class Settings(_KeptFile):
    """Small preferences, as JSON values by name."""

    def __init__(self) -> None:
        super().__init__(app_folder("config") / "settings.json", "settings")
        self._values = self._read(_json_object) or {}
        self._changes: dict[str, object] = {}

    def get(self, name: str, default: Value) -> Value:
        """The stored value if it has the default's type, or else the default."""
        value = self._values.get(name)
        return value if isinstance(value, type(default)) else default

    def set(self, name: str, value: object) -> None:
        self._values[name] = self._changes[name] = value
        self._write_soon(partial(self._store, dict(self._changes)))

    def _store(self, changes: dict[str, object]) -> None:
        """Only this window's own changes, so that another's are not undone."""
        with suppress(*_UNREADABLE):
            changes = _json_object(self.path) | changes
        write_text(self.path, json.dumps(changes, indent=2))


def _json_object(path: Path) -> dict[str, object]:
    values = json.loads(read_bytes(path))
    if not isinstance(values, dict):
        raise ValueError("not an object")
    return values


class Autosave(_KeptFile):
    """The recipe as it was when the window closed or crashed. Each window has its own draft."""

    def __init__(self) -> None:
        super().__init__(app_folder("data") / "draft.toml", "draft")
        #: On `path`, from when it is first read or written. The system frees it after a crash.
        self._lock: BaseFileLock | None = None

    def load(self) -> Recipe | None:
        """Take the newest draft that no window has, or else start from a copy of the newest."""
        drafts = list(self.others())
        for path in drafts:
            if self._claim(path):
                recipe = self._read(_recipe)
                if recipe is None:
                    self._release()
                return recipe
        with suppress(TokstudioError, IndexError):
            return _recipe(drafts[0])
        return None

    def others(self) -> dict[Path, float]:
        """The drafts besides this window's, newest first, with the time of their last change."""
        found = {}
        for path in self.path.parent.glob("draft*.toml"):
            if re.fullmatch(r"draft(-\d+)?", path.stem) and not (self._lock and path == self.path):
                with suppress(OSError):
                    found[path] = path.stat().st_mtime
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def switch_to(self, path: Path) -> Recipe:
        """Leave the present draft on disk as it is, and go on with another."""
        super().close()
        recipe = _recipe(path)
        if not self._claim(path):
            raise TokstudioError("That draft is open in another window.", "Go to it, or close it.")
        return recipe

    def save(self, recipe: Recipe) -> None:
        self._write_soon(lambda: recipe.save(self._own_path()))

    def close(self) -> None:
        super().close()
        self._release()

    def _own_path(self) -> Path:
        numbered = (self.path.with_stem(f"draft-{number}") for number in count(2))
        names = chain([self.path.with_stem("draft")], numbered)
        while not self._lock:
            if not os.path.lexists(path := next(names)):
                self._claim(path)
        return self.path

    def _claim(self, path: Path) -> bool:
        from filelock import FileLock, Timeout

        lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            return False
        except OSError:
            pass  # Then the draft cannot be written either, which `failed` will say.
        self._release()
        self.path, self._lock = path, lock
        return True

    def _release(self) -> None:
        if lock := self._lock:
            self._lock = None
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()


def _recipe(path: Path) -> Recipe:
    from tokstudio.recipe.recipe import Recipe  # Settings are read before pydantic loads.

    return Recipe.load(path)
