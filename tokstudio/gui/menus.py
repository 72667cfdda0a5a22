"""The window's menus and shortcuts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu

from tokstudio import __version__
from tokstudio.display import byte_size
from tokstudio.files import app_folder
from tokstudio.gui.faults import log_file
from tokstudio.gui.tasks import Lane
from tokstudio.gui.theme import Choice, theme
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.snippet import Snippet
from tokstudio.gui.widgets.text import literal
from tokstudio.gui.wizard.steps import STEPS
from tokstudio.jobs.lazy import lazy

if TYPE_CHECKING:
    from tokstudio.engine.count.store import CacheUsage
    from tokstudio.gui.window import MainWindow

Key = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._session = session = window.session
        #: Every action, by its label.
        self.actions: dict[str, QAction] = {}
        self._clearing = session.task(Lane.FILES, self)
        self._clearing.finished.connect(self._cleared)
        self._clearing.failed.connect(lambda error: session.noticed.emit(str(error), "danger"))
        bar = window.menu_bar
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"))
        self._tokenizer_menu(bar.addMenu("&Tokenizer"))
        self._help_menu(bar.addMenu("&Help"))
        session.changed.connect(self._enable)
        session.training.running_changed.connect(self._enable)
        self._enable()

    def _add(
        self, menu: QMenu, label: str, run: Callable[[], object], shortcut: str | Key = ""
    ) -> QAction:
        action = self.actions[label.replace("&", "")] = menu.addAction(label)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: run())
        return action

    def _file_menu(self, menu: QMenu) -> None:
        files = self._window.files
        self._add(menu, "&New recipe", files.new, Key.New)
        self._add(menu, "&Open recipe…", files.choose_and_open, Key.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self._add(menu, "&Save recipe", files.save, Key.Save)
        self._add(menu, "Save recipe &as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        self._add(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        self._add(menu, "&Undo", self._session.undo, Key.Undo)
        self._add(menu, "&Redo", self._session.redo, "Ctrl+Shift+Z")

    def _view_menu(self, menu: QMenu) -> None:
        for number, (key, tab) in enumerate(self._window.tabs.items(), 1):
            show = partial(self._window.show_workspace, key)
            self._add(menu, f"&{tab.accessibleName()} workspace", show, f"Ctrl+{number}")
        menu.addSeparator()
        group = QActionGroup(self)
        labels = ("&System theme", "L&ight theme", "Dar&k theme")
        for choice, label in zip(get_args(Choice), labels, strict=True):
            action = self._add(menu, label, partial(self._set_theme, choice))
            action.setCheckable(True)
            action.setChecked(choice == self._session.settings.get("theme", "system"))
            group.addAction(action)

    def _tokenizer_menu(self, menu: QMenu) -> None:
        session = self._session
        self._add(menu, "&Train now", session.train, "Ctrl+R")
        self._add(menu, "&Cancel training", session.training.cancel, "Ctrl+.")
        menu.addSeparator()
        self._add(menu, "&Next step", partial(self._move, 1), "Ctrl+PgDown")
        self._add(menu, "&Previous step", partial(self._move, -1), "Ctrl+PgUp")
        for number, step in enumerate(STEPS, 1):
            self._add(menu, step.title, partial(self._window.show_step, step.key), f"Alt+{number}")
        menu.addSeparator()
        clear = lazy.engine.count.store.clear
        self._add(menu, "C&lear the count cache", lambda: self._clearing.start(clear))

    def _help_menu(self, menu: QMenu) -> None:
        self._add(menu, "Open the &log folder", self._open_log_folder)
        self._add(menu, "&About tokstudio", self._about, Key.HelpContents)

    def _enable(self) -> None:
        session = self._session
        self.actions["Undo"].setEnabled(session.can_undo)
        self.actions["Redo"].setEnabled(session.can_redo)
        self.actions["Cancel training"].setEnabled(session.training.running)

    def _list_recent(self) -> None:
        files = self._window.files
        self.recent.clear()
        for name in files.recent:
            self.recent.addAction(literal(name), partial(files.open, Path(name)))
        self.recent.addSeparator()
        label = "Clear this list" if files.recent else "No recent recipes"
        self.recent.addAction(label, files.forget_recent).setEnabled(bool(files.recent))

    def _move(self, by: int) -> None:
        index = self._window.build.wizard.currentId() + by
        if 0 <= index < len(STEPS):
            self._window.show_step(STEPS[index].key)

    def _set_theme(self, choice: Choice) -> None:
        self._session.settings.set("theme", choice)
        theme.choose(choice)

    def _cleared(self, removed: CacheUsage) -> None:
        news = f"Cleared the count cache: {byte_size(removed.size)} freed."
        self._session.noticed.emit(news, "success")

    def _open_log_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent))

    def _about(self) -> None:
        places = (
            f"Settings        {app_folder('config')}\n"
            f"Draft and runs  {app_folder('data')}\n"
            f"Caches          {app_folder('cache')}\n"
            f"Log             {app_folder('log')}"
        )
        message = (
            "Build, inspect and publish tokenizers. Your text stays on this machine unless you "
            "send it to a cluster. Apache License 2.0; uses Qt under the LGPL."
        )
        where = Snippet("Where files are kept", places)
        Dialog(self._window, f"tokstudio {__version__}", message, where).show_once()
