"""Starting Qt, which aborts the process if it has no display, with a message in place of that."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

from tokstudio.corpus.extraction import store
from tokstudio.errors import TokstudioError
from tokstudio.files import resource

_COMMAND_LINE = "The command line needs no window: see `tokstudio --help`."
# Qt tries platforms in turn and aborts after the last. This one always starts, and shows nothing.
_LAST_RESORT = "minimal"


def launch() -> int:
    """Open the window, and return the exit code once it is closed."""
    _start_qt(_platforms())
    from tokstudio.gui.app import run

    with store.shared():
        return run()


def _platforms() -> str:
    """The Qt platforms to try; none where the system always has a display."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen
    if sys.platform in ("win32", "darwin"):
        return ""
    displays = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}
    if found := [name for name, variable in displays.items() if os.environ.get(variable)]:
        return ";".join(found)
    raise TokstudioError("There is no display to open the window on.", _COMMAND_LINE)


def _start_qt(platforms: str) -> None:
    try:
        from PySide6.QtCore import qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise _missing_library(error) from error
    # Qt blames libxcb-cursor0 for whatever goes wrong, so its own account is left out.
    previous = qInstallMessageHandler(lambda *_: None)
    arguments = ["-platform", f"{platforms};{_LAST_RESORT}"] if platforms else []
    app = QApplication(["tokstudio", *arguments])
    qInstallMessageHandler(previous)
    if app.platformName() == _LAST_RESORT:
        raise _diagnosis(platforms)


def _diagnosis(platforms: str) -> TokstudioError:
    from PySide6.QtCore import QLibraryInfo

    folder = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)) / "platforms"
    for name in platforms.split(";"):
        if (plugin := folder / f"libq{name}.so").exists():
            try:
                ctypes.CDLL(str(plugin))
            except OSError as error:
                return _missing_library(error)
    return TokstudioError(
        f"Could not connect to the display (Qt platform: {platforms}).",
        f"Check DISPLAY, WAYLAND_DISPLAY and QT_QPA_PLATFORM. {_COMMAND_LINE}",
    )


def _missing_library(error: Exception) -> TokstudioError:
    lines = resource("debian-packages.txt").read_text(encoding="utf-8").splitlines()
    packages = " ".join(line for line in lines if line and not line.startswith("#"))
    return TokstudioError(
        f"Qt could not be loaded: {error}.",
        f"On Debian or Ubuntu, install its system libraries with:\n"
        f"  sudo apt install {packages}\n{_COMMAND_LINE}",
    )
