"""Running the window, once `launch` has made sure that Qt can start."""

from __future__ import annotations

import gc
import signal
import sys
from functools import partial

from PySide6.QtCore import QDeadlineTimer, QEventLoop, QThread, QTimer
from PySide6.QtWidgets import QApplication

from tokstudio.gui.keeping import Settings
from tokstudio.gui.preload import PLOTTING, preload, prepare, when_loaded
from tokstudio.gui.window import WORKSPACES, MainWindow
from tokstudio.jobs.lazy import module_of

# While another thread imports or unpickles, each call from Qt into Python waits this long for
# its turn. One repaint makes dozens of such calls, so Python's default of 5 ms would be felt.
_SWITCH_INTERVAL = 0.0005
_LONGEST_WAIT_MS = 100
# The first page reaches the screen before worker processes compete for the processor.
_HEAD_START_MS = 50


def run() -> int:
    """Show the window until it is closed."""
    app = QApplication.instance() or QApplication([])
    window = open_window()
    window.faults.catch_everything()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, app.quit))
    try:
        return app.exec() if window.isVisible() else 0
    finally:
        window.studio.close()


def open_window() -> MainWindow:
    """Put the window on the screen, and only then load what goes in it."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    QApplication.setApplicationName("tokstudio")
    QApplication.setDesktopFileName("tokstudio")
    settings = Settings()
    window = MainWindow(settings)
    window.show()
    _await_first_frame(window)

    from tokstudio.gui.studio import Studio
    from tokstudio.gui.tasks import Jobs

    _collect_garbage_here(window)
    window.attach(Studio(Jobs(), settings))
    QTimer.singleShot(_HEAD_START_MS, window, partial(_start_background_work, window))
    return window


def _collect_garbage_here(window: MainWindow) -> None:
    """Python collects on whichever thread is running, but Qt's objects must die on their own.

    The timer also lets Python handle signals, which it does only when some Python code runs.
    """

    def collect() -> None:
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        if due := [generation for generation, (count, most) in enumerate(counts) if count > most]:
            gc.collect(due[-1])

    gc.disable()
    timer = QTimer(window, interval=250)
    timer.timeout.connect(collect)
    timer.start()


def _await_first_frame(window: MainWindow) -> None:
    deadline = QDeadlineTimer(_LONGEST_WAIT_MS)
    while not (window.windowHandle().isExposed() or deadline.hasExpired()):
        QThread.msleep(1)
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


def _start_background_work(window: MainWindow) -> None:
    from tokstudio.gui.tasks import AWAITED

    studio = window.studio
    # A training can be over sooner than pyqtgraph loads, so that starts once there is text.
    studio.sample_changed.connect(lambda: studio.sample_lines and preload(PLOTTING))
    studio.read_sample()
    for lane in AWAITED:
        studio.jobs.start(lane)
    prepare(window, partial(_load_pages, window))


def _load_pages(window: MainWindow) -> None:
    from tokstudio.gui.wizard.steps import PLACES

    when_loaded("tokstudio.recipe.rules", window, window.build.start_checking)
    pages = [place.make for place in PLACES] + [page for _, page in WORKSPACES.values()]
    modules = ["tokstudio.recipe.rules", *map(module_of, pages)]
    for module in modules:
        preload(module)
    # What is loaded by then stays for good, and a full collection need not pause to look at it.
    when_loaded(modules[-1], window, gc.freeze)
