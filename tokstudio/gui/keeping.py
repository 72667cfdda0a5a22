"""What the window keeps between sittings: its settings, and the recipe being worked on."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tokstudio.errors import TokstudioError
from tokstudio.files import app_folder, read_bytes, write_text

if TYPE_CHECKING:
    from tokstudio.recipe.recipe import Recipe

Value = TypeVar("Value")
_DELAY_MS = 300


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
        except (TokstudioError, OSError, ValueError, RecursionError):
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

    def get(self, name: str, default: Value) -> Value:
        """The stored value if it has the default's type, or else the default."""
        value = self._values.get(name)
        return value if isinstance(value, type(default)) else default

    def set(self, name: str, value: object) -> None:
        self._values[name] = value
        text = json.dumps(self._values, indent=2)
        self._write_soon(lambda: write_text(self.path, text))


def _json_object(path: Path) -> dict[str, object]:
    values = json.loads(read_bytes(path))
    if not isinstance(values, dict):
        raise ValueError("not an object")
    return values


class Autosave(_KeptFile):
    """The recipe as it was when the window closed or crashed."""

    def __init__(self) -> None:
        super().__init__(app_folder("data") / "draft.toml", "draft")

    def load(self) -> Recipe | None:
        from tokstudio.recipe.recipe import Recipe  # Settings are read before pydantic loads.

        return self._read(Recipe.load)

    def save(self, recipe: Recipe) -> None:
        self._write_soon(lambda: recipe.save(self.path))
