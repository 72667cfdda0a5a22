"""The window's menus and shortcuts, and the recipe files that they open and save."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from tokstudio import __version__
from tokstudio.display import byte_size
from tokstudio.errors import TokstudioError
from tokstudio.files import app_folder
from tokstudio.gui.faults import log_file
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.theme import ThemeChoice, theme
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.text import literal
from tokstudio.gui.widgets.tiles import Snippet
from tokstudio.gui.workspace import Workspace
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.unused import carrying

if TYPE_CHECKING:
    from tokstudio.engine.count.store import CacheUsage

_FILTER = "Recipes (*.toml)"
_MOST_RECENT = 8
_MOST_STEPS = 9
Key = QKeySequence.StandardKey


class RecipeFiles(QObject):
    """Nothing here asks before replacing the recipe, since Undo brings it back."""

    def __init__(self, studio: Studio, window: QWidget) -> None:
        super().__init__(window)
        #: The file that Save writes to.
        self.path: Path | None = None
        self._saved: Recipe | None = None
        self._studio = studio
        self._window = window
        studio.recipe_changed.connect(self._show_title)
        self._show_title()

    @property
    def recent(self) -> list[str]:
        stored: list[object] = self._studio.settings.get("recent_recipes", [])
        return [name for name in stored if isinstance(name, str)]

    def forget_recent(self) -> None:
        self._studio.settings.set("recent_recipes", [])

    def new(self) -> None:
        self._replace(Recipe.from_preset(), None, "Started a new recipe.")

    def choose_and_open(self) -> None:
        if path := dialogs.open_file(self._window, "Open a recipe", _FILTER):
            self.open(path)

    def open(self, path: Path) -> None:
        try:
            recipe = Recipe.load(path)
        except TokstudioError as error:
            self._studio.noticed.emit(str(error), "danger")
        else:
            self._replace(recipe, path, f"Opened {path.name}.")

    def switch_draft(self, path: Path) -> None:
        try:
            self._studio.switch_draft(path)
        except TokstudioError as error:
            self._studio.noticed.emit(str(error), "danger")
        else:
            self._settle(None, "Opened that draft. File ▸ Other drafts keeps the one before.")

    def save(self) -> None:
        if self.path:
            self._write(self.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        suggestion = str(self.path or "recipe.toml")
        if path := dialogs.save_file(self._window, "Save the recipe", suggestion, _FILTER):
            self._write(path)

    def _replace(self, recipe: Recipe, path: Path | None, news: str) -> None:
        if self._studio.recipe not in (recipe, self._saved, Recipe.from_preset()):
            news += " Edit ▸ Undo brings back your earlier settings."
        self._studio.set_recipe(recipe)
        self._studio.go("build", "corpus")
        self._settle(path, news)

    def _write(self, path: Path) -> None:
        try:
            carrying(self._studio.recipe).save(path)
        except TokstudioError as error:
            self._studio.noticed.emit(str(error), "danger")
        else:
            self._settle(path, f"Saved {path}.")

    def _settle(self, path: Path | None, news: str) -> None:
        self.path, self._saved = path, self._studio.recipe
        if path:
            recent = dict.fromkeys([str(path.absolute()), *self.recent])
            self._studio.settings.set("recent_recipes", list(recent)[:_MOST_RECENT])
        self._studio.noticed.emit(news, "success")
        self._show_title()

    def _show_title(self) -> None:
        name = self.path.name if self.path else "Untitled recipe"
        self._window.setWindowTitle(f"{name}[*] – tokstudio")
        self._window.setWindowModified(bool(self.path) and self._saved != self._studio.recipe)


class Menus(QObject):
    """`workspaces` gives each one's title by its key."""

    quit_requested = Signal()

    def __init__(self, bar: QMenuBar, studio: Studio, workspaces: Mapping[str, str]) -> None:
        super().__init__(bar)
        self._window = bar.window()
        self._studio = studio
        self.files = RecipeFiles(studio, self._window)
        #: Every action, by its label.
        self.actions: dict[str, QAction] = {}
        self._clearing = studio.task(Lane.FILES, self, self._cleared)
        self._removing = studio.task(Lane.FILES, self, self._removed)
        self._clearing.failed.connect(lambda error: studio.noticed.emit(str(error), "danger"))
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"), workspaces)
        self._tokenizer_menu(bar.addMenu("&Tokenizer"))
        self._help_menu(bar.addMenu("&Help"))
        studio.changed.connect(self._enable)
        studio.training.running_changed.connect(self._enable)
        self._enable()

    def follow(self, workspace: Workspace) -> None:
        """Have the items for steps name and lead to this workspace's pages."""
        self._workspace = workspace
        for action, place in zip_longest(self.steps, workspace.sidebar.places.values()):
            action.setText(place.title if place else "")
            action.setVisible(place is not None)

    def _add(
        self, menu: QMenu, label: str, run: Callable[[], object], shortcut: str | Key = ""
    ) -> QAction:
        action = self.actions[label.replace("&", "")] = menu.addAction(label)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: run())
        return action

    def _file_menu(self, menu: QMenu) -> None:
        files = self.files
        self._add(menu, "&New recipe", files.new, Key.New)
        self._add(menu, "&Open recipe…", files.choose_and_open, Key.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.drafts = menu.addMenu("Other &drafts")
        self.drafts.aboutToShow.connect(self._list_drafts)
        menu.addSeparator()
        self._add(menu, "&Save recipe", files.save, Key.Save)
        self._add(menu, "Save recipe &as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        self._add(menu, "&Quit", self.quit_requested.emit, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        self._add(menu, "&Undo", self._studio.undo, Key.Undo)
        self._add(menu, "&Redo", self._studio.redo, "Ctrl+Shift+Z")

    def _view_menu(self, menu: QMenu, workspaces: Mapping[str, str]) -> None:
        for number, (key, title) in enumerate(workspaces.items(), 1):
            self._add(menu, f"&{title} workspace", partial(self._studio.go, key), f"Ctrl+{number}")
        menu.addSeparator()
        group = QActionGroup(self)
        labels = ("&System theme", "L&ight theme", "Dar&k theme")
        for choice, label in zip(get_args(ThemeChoice), labels, strict=True):
            action = self._add(menu, label, partial(self._set_theme, choice))
            action.setCheckable(True)
            action.setChecked(choice == self._studio.settings.get("theme", "system"))
            group.addAction(action)

    def _tokenizer_menu(self, menu: QMenu) -> None:
        studio = self._studio
        self._add(menu, "&Train now", studio.train, "Ctrl+R")
        self._add(menu, "&Cancel training", studio.training.cancel, "Ctrl+.")
        menu.addSeparator()
        self._add(menu, "&Next step", lambda: self._workspace.turn(1), "Ctrl+PgDown")
        self._add(menu, "&Previous step", lambda: self._workspace.turn(-1), "Ctrl+PgUp")
        self.steps = [self._add_step(menu, index) for index in range(_MOST_STEPS)]
        menu.addSeparator()
        clear = lazy.engine.count.store.clear
        self._add(menu, "C&lear the count cache", lambda: self._clearing.start(clear))
        remove = lazy.hub.fetched.clear_fetched
        self._add(menu, "Clear &fetched text", lambda: self._removing.start(remove))

    def _help_menu(self, menu: QMenu) -> None:
        self._add(menu, "Open the &log folder", self._open_log_folder)
        self._add(menu, "&About tokstudio", self._about, Key.HelpContents)

    def _enable(self) -> None:
        studio = self._studio
        self.actions["Undo"].setEnabled(studio.can_undo)
        self.actions["Redo"].setEnabled(studio.can_redo)
        self.actions["Cancel training"].setEnabled(studio.training.running)

    def _list_recent(self) -> None:
        files = self.files
        self.recent.clear()
        for name in files.recent:
            self.recent.addAction(literal(name), partial(files.open, Path(name)))
        self.recent.addSeparator()
        label = "Clear this list" if files.recent else "No recent recipes"
        self.recent.addAction(label, files.forget_recent).setEnabled(bool(files.recent))

    def _list_drafts(self) -> None:
        self.drafts.clear()
        for path, changed in self._studio.autosave.others().items():
            label = (
                f"{path.name}, changed {time.strftime('%Y-%m-%d %H:%M', time.localtime(changed))}"
            )
            self.drafts.addAction(label, partial(self.files.switch_draft, path))
        if self.drafts.isEmpty():
            self.drafts.addAction("No other window has left one").setEnabled(False)

    def _add_step(self, menu: QMenu, index: int) -> QAction:
        number = index + 1
        return self._add(
            menu, f"Step {number}", lambda: self._workspace.turn_to(index), f"Alt+{number}"
        )

    def _set_theme(self, choice: ThemeChoice) -> None:
        self._studio.settings.set("theme", choice)
        theme.choose(choice)

    def _cleared(self, removed: CacheUsage) -> None:
        news = f"Cleared the count cache: {byte_size(removed.size)} freed."
        self._studio.noticed.emit(news, "success")

    def _removed(self, size: int) -> None:
        news = f"Cleared what was fetched of remote sources: {byte_size(size)} freed."
        self._studio.noticed.emit(news, "success")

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
