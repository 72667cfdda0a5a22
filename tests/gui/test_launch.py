"""The real program, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import gone, wait_until

ROOT = Path(__file__).parents[2]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Other systems have a display.")

# Runs `when_open(window)` in the event loop of the real `tokstudio` command.
PROGRAM = """
import os, sys
from PySide6.QtCore import QTimer
from tokstudio.__main__ import main
from tokstudio.gui import app

def give_up(*caught):
    sys.__excepthook__(*caught)
    os._exit(1)

def open_window(real=app.open_window):
    window = real()
    def act():
        sys.excepthook, window.hook = give_up, sys.excepthook
        when_open(window)
    QTimer.singleShot(0, act)
    return window

app.open_window = open_window
{}
main()
"""


def run(program, **environment):
    inherited = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    command = [sys.executable, "-c", program]
    options = {"capture_output": True, "text": True, "timeout": 120, "cwd": ROOT}
    return subprocess.run(command, env=inherited | environment, **options)


def refusal(before="", **environment):
    ran = run(f"{before}\nfrom tokstudio.__main__ import main\nmain()", **environment)
    assert ran.returncode == 1 and "Traceback" not in ran.stderr
    assert "tokstudio --help" in ran.stderr
    return ran.stderr


@linux_only
def test_without_a_display_it_points_to_the_command_line():
    assert "no display" in refusal(QT_QPA_PLATFORM="")


def test_a_platform_that_cannot_start_does_not_abort():
    assert "Could not connect" in refusal(QT_QPA_PLATFORM="absent")


def test_when_qt_cannot_be_imported_it_says_what_to_install():
    assert "apt install" in refusal("import sys; sys.modules['PySide6.QtWidgets'] = None")


@linux_only
def test_a_library_that_only_the_platform_needs_is_named(tmp_path):
    (tmp_path / "libxcb-icccm.so.4").write_bytes(b"")
    message = refusal(QT_QPA_PLATFORM="xcb", LD_LIBRARY_PATH=str(tmp_path))
    assert "libxcb-" in message.splitlines()[0] and "apt install" in message


def test_no_screen_loads_the_engine_into_the_windows_process():
    ran = run(
        PROGRAM.format("""
def when_open(window):
    from tokstudio.gui.window import WORKSPACES
    from tokstudio.gui.wizard.steps import PLACES
    print(*sorted({"numpy", "pyqtgraph"} & set(sys.modules)), end="")
    for step in PLACES:
        window.build.show_page(step.key)
    for key in WORKSPACES:
        window.show_workspace(key)
    heavy = {"numba", "pyarrow", "transformers", "huggingface_hub", "gguf", "sentencepiece"}
    print(*sorted(heavy & set(sys.modules)), end="")
    window.close()
""")
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_closing_in_the_middle_of_a_job_leaves_no_process():
    ran = run(
        PROGRAM.format("""
def when_open(window):
    import psutil
    from tests.support.jobs import deaf
    def close(update):
        print(*(child.pid for child in psutil.Process().children(recursive=True)))
        window.close()
    window.studio.training.updated.connect(close)
    window.studio.training.start(deaf)
""")
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    pids = [int(pid) for pid in ran.stdout.split()]
    assert pids
    wait_until(lambda: all(map(gone, pids)))


def test_a_bug_in_the_window_is_logged_and_the_window_stays():
    ran = run(
        PROGRAM.format("""
def when_open(window):
    def look():
        print(window.faults.dialog.message.text())
        window.close()
    QTimer.singleShot(0, lambda: QTimer.singleShot(0, look))
    sys.excepthook = window.hook
    raise KeyError("a bug")
""")
    )
    assert ran.returncode == 0 and "KeyError" in ran.stdout
    assert "a bug" in (Path(os.environ["TOKSTUDIO_HOME"]) / "log" / "tokstudio.log").read_text()
