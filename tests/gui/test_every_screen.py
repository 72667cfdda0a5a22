"""A walk through every screen, tab and dialog in the smallest window, with awkward names."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QDialog,
    QLabel,
    QLineEdit,
    QScrollArea,
    QTabWidget,
)

from tests.support.gui import build_page, click, settle
from tests.support.recipes import recipe_on
from tokstudio.gui.window import WORKSPACES
from tokstudio.gui.workspace import Sidebar, tab_stops

AWKWARD = "<b>x</b>&<s>"


class Walk:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.visited, self.faults = [], []

    def everywhere(self):
        for key in WORKSPACES:
            workspace = self.window.show_workspace(key)
            self.wait()
            for name, button in workspace.findChild(Sidebar).buttons.items():
                if button.isEnabled():
                    click(button)
                    self.look(name)
                    self.through_tabs(name)

    def through_tabs(self, name):
        for tabs in self.shown(self.window, QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                self.look(f"{name}: {tabs.tabText(index)}")

    def dialog(self, name):
        click(self.window, name)
        self.wait()
        (dialog,) = [each for each in self.shown(self.window, QDialog) if each.isWindow()]
        self.look(name, dialog)
        dialog.reject()

    def look(self, name, root=None):
        root = root or self.window.centralWidget()
        self.wait()
        for button in self.shown(root, QAbstractButton):
            if button.property("role") == "disclosure":
                button.setChecked(True)
        self.wait()
        self.visited.append(name)
        self.faults += [(name, fault) for fault in self.faults_in(root)]

    def faults_in(self, root):
        for stop in tab_stops(root):
            # The name that a screen reader is given.
            name = QAccessible.queryAccessibleInterface(stop).text(QAccessible.Text.Name)
            if not name and stop.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield f"a {type(stop).__name__} has no name"
            if stop.mapTo(root, QPoint(stop.width(), 0)).x() > root.width():
                yield f"{name} is past the edge"
        if any(area.horizontalScrollBar().maximum() for area in self.shown(root, QScrollArea)):
            yield "it scrolls sideways"
        for label in self.shown(root, QLabel):
            if label.text() and label.textFormat() != Qt.TextFormat.PlainText:
                yield f"{label.text()} may be taken for HTML"
        least = root.minimumSizeHint()
        if least.width() > 1024 or least.height() > 700:
            yield f"it needs {least}"

    def shown(self, root, kind):
        return [each for each in root.findChildren(kind) if each.isVisible()]

    def wait(self):
        settle(self.qtbot, self.window.studio.jobs)
        self.qtbot.wait(10)


@pytest.fixture
def walk(window, qtbot):
    return Walk(window, qtbot)


def test_the_walk_finds_a_control_without_a_name_and_a_label_that_takes_html(walk, window):
    for widget in (QLineEdit(), QCheckBox("Named by its text"), QLabel(AWKWARD)):
        build_page(window, "corpus").body.addWidget(widget)
    walk.look("corpus")
    found = [fault for _, fault in walk.faults]
    assert found == ["a QLineEdit has no name", f"{AWKWARD} may be taken for HTML"]


def test_empty_screens(walk):
    walk.dialog("Paste text")
    walk.dialog("Hub dataset")
    walk.everywhere()
    assert walk.faults == []


def test_full_screens(walk, window, studio, english):
    recipe = recipe_on(f"{AWKWARD} {english[:20_000]}", "bytelevel", vocab_size=400)
    studio.set_recipe(recipe.replace(special_tokens=[{"text": AWKWARD, "roles": ["pad"]}]))
    studio.train()
    walk.everywhere()
    lab = window.show_workspace("lab")
    lab.show_page("runs")
    walk.dialog("Export…")
    lab.show_page("compare")
    walk.dialog("Choose text…")
    click(window, "Measure")
    walk.look("figures")
    assert walk.faults == []
    assert {"inspect: Vocabulary", "size", "sweep", "length", "write"} <= set(walk.visited)
