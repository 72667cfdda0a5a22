"""The one window, with its three workspaces."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QIcon, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar, QStackedWidget, QWidget

from tokstudio.files import resource
from tokstudio.gui import workspace
from tokstudio.gui.keeping import Settings
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.banner import Toast
from tokstudio.gui.widgets.boxes import SIDEBAR, STRETCH, TIGHT, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.jobs.lazy import lazy

if TYPE_CHECKING:
    import tokstudio.gui.dataset.workspace
    import tokstudio.gui.lab.workspace  # noqa: F401
    from tokstudio.gui.studio import Studio
    from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry
    from tokstudio.gui.wizard.workspace import BuildWorkspace
    from tokstudio.gui.workspace import Workspace

#: Each workspace's title, and its class, which is imported on the first visit.
WORKSPACES: dict[str, tuple[str, Callable[[Studio], Workspace]]] = {
    "build": ("Build", lazy.gui.wizard.workspace.BuildWorkspace),
    "lab": ("Lab", lazy.gui.lab.workspace.LabWorkspace),
    "dataset": ("Dataset", lazy.gui.dataset.workspace.DatasetWorkspace),
}
# Room for the title bar and borders, whose size is not known until the window has been shown.
_FRAME = QSize(16, 48)


class MainWindow(QMainWindow):
    """It can be shown before `attach` fills it, since recipes take a moment to load."""

    closed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        theme.choose(settings.get("theme", "system"))
        self.menu_bar = QMenuBar()
        self.tabs = {key: self._tab(key) for key in WORKSPACES}
        self._settings = settings
        self._workspaces: dict[str, Workspace] = {}
        self._stack = QStackedWidget()
        self._content = self._lay_out()
        self.setCentralWidget(self._content)
        self.notice = Toast(self._content)
        self._stack.setFocus()
        self._place()

    def attach(self, studio: Studio) -> None:
        from tokstudio.gui.faults import FaultReporter
        from tokstudio.gui.menus import Menus

        self.studio = studio
        self.faults = FaultReporter(self)
        titles = {key: title for key, (title, _) in WORKSPACES.items()}
        self.menus = Menus(self.menu_bar, studio, titles)
        self.menus.quit_requested.connect(self._quit)
        self.build = cast("BuildWorkspace", self.show_workspace("build"))
        self.build.sheets[self.build.key].setFocus()
        studio.moved.connect(self._go)
        studio.noticed.connect(self.notice.notify)
        studio.jobs.faulted.connect(self.faults.report)
        self.closed.connect(studio.close)
        kept = (studio.settings, studio.autosave)
        for file in kept:
            file.failed.connect(self.notice.notify)
        if damage := "\n".join(file.damage for file in kept if file.damage):
            self.notice.notify(damage)
        else:
            self._mention_other_drafts()

    def show_workspace(self, key: str) -> Workspace:
        for its_key, tab in self.tabs.items():
            tab.setChecked(its_key == key)
        if key not in self._workspaces:
            self._workspaces[key] = WORKSPACES[key][1](self.studio)
            self._stack.addWidget(self._workspaces[key])
        workspace = self._workspaces[key]
        if workspace is not self._stack.currentWidget():
            self._stack.setCurrentWidget(workspace)
            workspace.setFocus()
            self.menus.follow(workspace)
        return workspace

    def _mention_other_drafts(self) -> None:
        newest = max(self.studio.autosave.others().values(), default=0.0)
        if newest > self._settings.get("drafts_mentioned", 0.0):
            self._settings.set("drafts_mentioned", newest)
            self.notice.notify("Another window's recipe is under File ▸ Other drafts.", "info")

    def _go(self, key: str, page: str, entries: Sequence[TokenizerEntry]) -> None:
        workspace = self.show_workspace(key)
        if page:
            workspace.show_page(page)
        if entries:
            workspace.page(page).take(entries)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.notice.place()

    def focusNextPrevChild(self, forward: bool) -> bool:
        if workspace.rescue_focus(self):
            return False
        workspace.follow_layout(self._content)
        return workspace.leave_container(self._content, forward) or super().focusNextPrevChild(
            forward
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        # Not when the system or a signal ends the program, with nobody there to answer.
        if event.spontaneous() and not self._may_close():
            event.ignore()
            return
        self._settings.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        self.hide()
        self.closed.emit()

    def _quit(self) -> None:
        if self._may_close():
            self.close()

    def _may_close(self) -> bool:
        from tokstudio.gui.widgets import dialogs

        jobs = self.studio.jobs.at_stake() if self._workspaces else []
        message = " ".join(f"{job} is still running." for job in jobs)
        return not jobs or dialogs.confirm(self, "Quit and lose this work?", message, "Quit")

    def _tab(self, key: str) -> Button:
        show = partial(self.show_workspace, key)
        tab = Button(WORKSPACES[key][0], show, kind="workspace", icon=key)
        tab.setCheckable(True)
        tab.setChecked(key == "build")
        return tab

    def _lay_out(self) -> QWidget:
        # The menus share a row with the workspaces, which leaves more height for the pages.
        line = row((self.menu_bar, 1), *self.tabs.values(), STRETCH, spacing=TIGHT, margins=6)
        line.setAlignment(self.menu_bar, Qt.AlignmentFlag.AlignVCenter)
        outline = panel(row(), "sidebar")
        outline.setFixedWidth(SIDEBAR)
        self._stack.addWidget(panel(row(outline, STRETCH)))
        return panel(column(panel(line, "header"), (self._stack, 1), spacing=0))

    def _place(self) -> None:
        self.setWindowTitle("tokstudio")
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setMinimumSize(900, 520)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1240, 840)))
        geometry = self._settings.get("geometry", "")
        self.restoreGeometry(QByteArray.fromBase64(geometry.encode(errors="ignore")))
