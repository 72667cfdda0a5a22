"""A user who does anything, in the real application. It prints each action before it is done.

It runs in a process of its own, in a folder that `tests/gui/test_monkey.py` has filled.
"""

import os
import sys
import threading
import traceback
from collections import Counter
from pathlib import Path
from random import Random

from PySide6.QtCore import QThread, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from tests.support.monkey.gestures import (
    Gesture,
    gestures_in,
    menu_items,
    open_editor,
    press,
    shortcuts,
    shown,
)
from tokstudio.gui import app, tasks
from tokstudio.gui.keeping import Settings
from tokstudio.gui.workspace import Sidebar
from tokstudio.progress import Update
from tokstudio.recipe.recipe import Recipe

ACTIONS_A_PAGE = 14
MOST_ANSWERS = 6
#: Shortcuts that take the ground from under whatever is open.
UPSETS = ("Ctrl+N", "Ctrl+O", "Ctrl+Z", "Ctrl+Shift+Z")


def fail(what):
    print(f"FAULT: {what}", flush=True)
    os._exit(1)  # The workers end with their parent.


class SlowJobs(tasks.Jobs):
    """Answers are heard only when the monkey waits, so a seed does much the same at any speed."""

    def __init__(self):
        super().__init__(warm_up=None)
        self.unheard = []
        self.faulted.connect(lambda fault: fail(fault.details))

    def _deliver(self, ticket, message):
        self.unheard.append((ticket, message))

    def oldest(self):
        return next((ticket for ticket, lane in self._open.items() if lane in tasks.AWAITED), None)

    def hear(self, *, outcome=True):
        """Pass on a message of the oldest job, or of one that nobody waits for, if there is one."""
        for index, (ticket, message) in enumerate(self.unheard):
            is_due = ticket is self.oldest() or self._open[ticket] not in tasks.AWAITED
            if is_due and (outcome or isinstance(message, Update)):
                del self.unheard[index]
                super()._deliver(ticket, message)
                return True
        return False


class LocalSettings(Settings):
    """Whatever is typed as the address of a cluster, nothing connects to it."""

    def set(self, name, value):
        super().set(name, "" if name.endswith("cluster") else value)


class Monkey:
    def __init__(self, window, random):
        self.window, self.random = window, random
        self.jobs = window.studio.jobs
        self.recipes = [Recipe.load(path) for path in sorted(Path("sound").iterdir())]
        self.done = Counter()
        window.studio.training.failed.connect(lambda error: print(f"     it fails: {error}"))
        #: Says whether to go on waiting for jobs.
        self.waiting = None
        self._plan = self.tour()
        #: The event loop's depth at each unfinished step. A dialog that blocks adds one.
        self._depths = []

    def step(self):
        QTimer.singleShot(2 if self.waiting else 0, self.step)
        depth = QThread.currentThread().loopLevel()
        if depth in self._depths:
            return
        top = QApplication.activeModalWidget() or self.window
        if QApplication.activeWindow() is not top and not QApplication.activePopupWidget():
            top.activateWindow()  # As a window manager would.
            return
        self._depths.append(depth)
        if len(self._depths) > 1:
            if root := front():
                self.do(self.choose(self.answers(root)))
        elif self.waiting and self.waiting():
            self.jobs.hear()
        else:
            self.waiting = None
            self.do(next(self._plan, Gesture("quit", QApplication.quit)))
        self._depths.pop()

    def do(self, gesture):
        self.done[gesture.name] += 1
        print(f"{self.done.total():4} {gesture.name} {gesture.detail}", flush=True)
        gesture.do()

    def choose(self, gestures):
        gestures = list(gestures)
        weights = [each.appeal / (1 + self.done[each.name]) ** 2 for each in gestures]
        return self.random.choices(gestures, weights)[0]

    def tour(self):
        """Every page in turn, each with a tokenizer to show and most with a fresh recipe."""
        yield from self.train()
        for key in self.window.tabs:
            yield from self.close_dialogs()
            yield Gesture(f"go to {key}", self.window.tabs[key].click)
            (sidebar,) = shown(self.window, Sidebar)
            for page in sidebar.buttons:
                yield from self.play(key, page, sidebar)
            yield from self.train()

    def train(self):
        """Cancel a training at some stage, and finish another."""
        yield self.wait()  # A late answer could open a dialog, or another recipe.
        yield from self.close_dialogs()
        yield self.open_recipe()
        yield from map(shortcut, ("Ctrl+.", "Ctrl+R"))
        yield self.glance()
        yield shortcut("Ctrl+.")
        yield self.wait()
        yield shortcut("Ctrl+R")
        yield self.wait()
        studio = self.window.studio
        assert studio.result and not studio.out_of_date, "A sound recipe did not train."

    def play(self, key, page, sidebar):
        random, button = self.random, sidebar.buttons[page]
        yield from self.close_dialogs()
        # The last pages have nothing to show unless the result is current.
        if key == "build" and page in ("train", "preview", "export"):
            if self.window.studio.out_of_date:
                yield from self.train()
        elif key == "build":
            yield self.open_recipe()
        for count in range(ACTIONS_A_PAGE):
            is_there = count and button.isVisible() and button.isChecked()
            if not (is_there or front()):
                yield Gesture(f"go to {key}", self.window.tabs[key].click)
                yield Gesture(f"go to {key}: {page}", button.click)
            if not count or random.random() < 0.5:
                yield self.wait() if not count or random.random() < 0.8 else self.glance()
            yield self.choose(self.offers())
            if not front() and open_editor(self.window) and random.random() < 0.6:
                yield shortcut(random.choice(UPSETS))
        if key == "build":
            yield from self.hurry(page, button)

    def hurry(self, page, button):
        """Change the recipe under a page, and use its buttons between one answer and the next."""
        yield from self.close_dialogs()
        yield shortcut("Ctrl+1")
        yield Gesture(f"go to build: {page}", button.click)
        yield self.open_recipe()
        yield self.wait()
        yield self.open_recipe()
        for _ in range(MOST_ANSWERS):
            if not self.jobs.busy():
                break
            yield self.wait_for_one()
            yield self.choose(self.offers())

    def offers(self):
        if root := front():
            return self.answers(root)
        bar, luck = self.window.menu_bar, self.random.random()
        if luck < 0.12:
            return map(shortcut, UPSETS)
        if luck < 0.24:
            return [*shortcuts(bar), *menu_items(bar), self.resize(), shortcut("Tab")]
        away = [*shown(self.window, Sidebar), bar.parent()]
        return [*gestures_in(self.window.centralWidget(), self.random, but=away), shortcut("Tab")]

    def answers(self, root):
        leave = root.reject if isinstance(root, QDialog) else root.close
        return [*gestures_in(root, self.random), Gesture(f"leave {type(root).__name__}", leave)]

    def close_dialogs(self):
        while root := front():
            yield self.answers(root)[-1]

    def open_recipe(self):
        recipe = self.random.choice(self.recipes)
        return Gesture("take recipe", lambda: self.window.studio.set_recipe(recipe), recipe.preset)

    def resize(self):
        size = self.random.choice([(900, 520), (1024, 700), (1500, 900)])
        return Gesture("resize", lambda: self.window.resize(*size), str(size))

    def wait(self):
        return Gesture("wait", lambda: setattr(self, "waiting", self.jobs.busy))

    def wait_for_one(self):
        job = self.jobs.oldest()

        def is_running():
            return job is not None and self.jobs.oldest() is job

        return Gesture("wait for one job", lambda: setattr(self, "waiting", is_running))

    def glance(self):
        """Hear how far the jobs have come, but not that they have ended."""

        def hear_progress():
            while self.jobs.hear(outcome=False):
                pass

        return Gesture("glance", hear_progress)


def shortcut(keys):
    return Gesture(f"press {keys}", lambda: press(keys))


def front():
    """The menu or dialog that takes all input, if there is one."""
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def answer_file_dialogs(random):
    def answer(*paths):
        path = random.choice([*sorted(paths), ""])
        print(f"     the file dialog gives {str(path)!r}", flush=True)
        return path and str(Path(path).absolute())

    def to_open(filters):
        kinds = [kind for kind in ("toml", "json") if f"*.{kind}" in filters] or ["*"]
        return answer(*(p for kind in kinds for p in Path("files").rglob(f"*.{kind}")))

    def to_save(suggestion):
        return answer(f"saved/{Path(suggestion).name}", f"saved/é {Path(suggestion).name}")

    QFileDialog.getOpenFileName = lambda parent, title, start, filters: (to_open(filters), "")
    QFileDialog.getOpenFileNames = lambda *_: (list(filter(None, [to_open(""), to_open("")])), "")
    QFileDialog.getSaveFileName = lambda parent, title, name, filters: (to_save(name), "")
    QFileDialog.getExistingDirectory = lambda *_: answer("out", "files/text", "files/tiny")


def on_qt_message(kind, context, message):
    harmless = kind in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg)
    # The offscreen platform has no window manager.
    if not (harmless or message.startswith("This plugin does not support")):
        fail(f"Qt says: {message}\n{''.join(traceback.format_stack())}")


def main(seed):
    sys.excepthook = lambda kind, error, trace: fail("".join(traceback.format_exception(error)))
    threading.excepthook = sys.unraisablehook = lambda it: sys.excepthook(None, it.exc_value, None)
    qInstallMessageHandler(on_qt_message)
    QDesktopServices.openUrl = lambda url: print(f"     a browser would show {url.toString()}")
    answer_file_dialogs(random := Random(seed))
    tasks.Jobs, app.Settings = SlowJobs, LocalSettings
    application = QApplication([])
    window = app.open_window()
    window.build.start_checking()
    monkey = Monkey(window, random)  # Qt's timer does not keep it alive.
    QTimer.singleShot(0, monkey.step)
    application.exec()
    window.studio.close()
