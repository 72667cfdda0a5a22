"""How soon the window shows, and how long its event loop ever stalls.

    python -m tests.benchmarks.window CORPUS [TOKENIZER]

With a tokenizer's folder, it extends that and then opens every screen on the result.
It uses the display if there is one; set QT_QPA_PLATFORM=offscreen to do without.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from tests.benchmarks.harness import machine, print_table

STARTS = 9
TICK_MS = 5

# Each program prints when its window is first painted, and again when it is complete and painted.
_PROBE = """
import os, time
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QWidget
class FirstPaint(QObject):
    def eventFilter(self, window, event):
        if event.type() == QEvent.Type.Paint:
            print(time.time())
            window.removeEventFilter(self)
        return False
def show(window, show=QWidget.show):
    if window.isWindow():
        window.installEventFilter(FirstPaint(window))
    show(window)
def until_complete(app):
    window = next(each for each in app.topLevelWidgets() if each.isVisible())
    while not window.windowHandle().isExposed():
        app.processEvents()
    window.repaint()
    print(time.time(), flush=True)
    os._exit(0)
QWidget.show, QApplication.exec = show, until_complete
"""
_EMPTY = """
from PySide6.QtWidgets import QWizard, QWizardPage
app = QApplication([]); wizard = QWizard(); wizard.addPage(QWizardPage()); wizard.show(); app.exec()
"""
_OURS = "import runpy; runpy.run_module('tokstudio', run_name='__main__')"


def seconds_to_show(program):
    # With compiled bytecode, as an installed program has from its second start at the latest.
    bytecode = {"PYTHONPYCACHEPREFIX": os.environ["TOKSTUDIO_HOME"], "PYTHONDONTWRITEBYTECODE": ""}
    began = time.time()
    command = [sys.executable, "-c", _PROBE + program]
    moments = subprocess.check_output(command, env=os.environ | bytecode).split()
    return float(moments[0]) - began, float(moments[-1]) - began


def start_up():
    times = [(*seconds_to_show(_EMPTY), *seconds_to_show(_OURS)) for _ in range(STARTS)]
    _, empty, shown, complete = map(statistics.median, zip(*times, strict=True))
    rows = {"An empty QWizard": empty, "The window shows": shown, "Its first page too": complete}
    print_table(
        f"From the start of the process (median of {STARTS})",
        ["", "Time", "Ratio"],
        [[name, f"{seconds:.2f} s", f"{seconds / empty:.1f}x"] for name, seconds in rows.items()],
    )


def longest_stall(window, action, done=lambda: True):
    """Run the event loop from `action` until all is done, and time the gaps between its turns."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, ticks, work, quiet = QEventLoop(), [time.perf_counter()], [time.thread_time()], []

    def tick():
        ticks.append(time.perf_counter())
        work.append(time.thread_time())
        quiet[:] = [*quiet, ticks[-1]] if done() and not window.studio.jobs.busy() else []
        if quiet and quiet[-1] - quiet[0] > 0.3:
            loop.quit()

    timer = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    gaps = [max(later - earlier for earlier, later in pairwise(clock)) for clock in (ticks, work)]
    return [f"{quiet[0] - ticks[0]:.2f} s", *(f"{gap * 1000:.0f} ms" for gap in gaps)]


def cancelled_training(studio):
    studio.training.updated.connect(studio.training.cancel)
    studio.train()


def every_screen(window):
    """The names of the pages and their tabs, each with the action that opens it."""
    from PySide6.QtWidgets import QTabWidget

    from tokstudio.gui.window import WORKSPACES
    from tokstudio.gui.workspace import Sidebar

    for key in WORKSPACES:
        yield key, partial(window.show_workspace, key)
        for name, button in window.show_workspace(key).findChild(Sidebar).buttons.items():
            yield f"{key}: {name}", button.click
            for tabs in filter(QTabWidget.isVisible, window.findChildren(QTabWidget)):
                for at in range(1, tabs.count()):
                    yield f"{key}: {name}: {tabs.tabText(at)}", partial(tabs.setCurrentIndex, at)


def stalls(corpus, base=None):
    from PySide6.QtWidgets import QApplication

    from tests.support.gui import build_page
    from tokstudio.gui.app import open_window
    from tokstudio.gui.preload import PLOTTING, preload
    from tokstudio.recipe.recipe import Recipe

    app = QApplication([])
    window = open_window()
    app.processEvents()
    studio = window.studio
    studio.settings.set("cache_counts", False)
    recipe = Recipe.from_preset(corpus=corpus)
    if base:
        recipe = recipe.with_options(base={"tokenizer": base, "add": 2000})
    phases = [
        ("Start the workers", lambda: None),
        (
            "Add the corpus, load pyqtgraph",
            lambda: studio.set_recipe(recipe),
            lambda: bool(studio.sample_lines) and preload(PLOTTING).done(),
        ),
        ("Train, with the live plot", studio.train),
        ("Train again", studio.train),
        ("Open Preview, with its health report", lambda: build_page(window, "preview")),
        ("Open Export", lambda: build_page(window, "export")),
        ("Train and cancel", lambda: cancelled_training(studio)),
    ]
    if base:
        phases = chain(phases[:4], every_screen(window))
    rows = [[name, *longest_stall(window, *steps)] for name, *steps in phases]
    assert studio.result is not None, "Training failed."
    window.close()
    headings = ["While", "Took", "Longest stall", "Longest in processor time"]
    print_table(f"The event loop, on {corpus.name}", headings, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOKSTUDIO_HOME"] = home
        print(machine())
        if not sys.argv[2:]:
            start_up()
        stalls(Path(sys.argv[1]), *sys.argv[2:])
