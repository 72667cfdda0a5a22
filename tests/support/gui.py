"""Driving the window as a user does."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

#: Milliseconds. Generous, because a first run compiles the engine.
PATIENCE = 300_000


def settle(qtbot, jobs):
    """Wait until no job is running or queued."""
    qtbot.waitUntil(lambda: not jobs.busy(), timeout=PATIENCE)


def control(root, name, kind=QWidget):
    """The one visible control with this accessible name."""
    visible = [each for each in root.findChildren(kind) if each.isVisible()]
    found = [each for each in visible if each.accessibleName() == name]
    assert len(found) == 1, (name, sorted(filter(None, (w.accessibleName() for w in visible))))
    return found[0]


def click(target, name=None):
    """Click a button, or the one with this accessible name inside `target`."""
    button = control(target, name, QAbstractButton) if name else target
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def type_into(widget, text):
    """Replace a field's content by typing. The text must be ASCII."""
    widget.selectAll()
    QTest.keyClick(widget, Qt.Key.Key_Delete)
    QTest.keyClicks(widget, text)


def shown_text(root):
    """What all the visible labels say."""
    return "\n".join(label.text() for label in root.findChildren(QLabel) if label.isVisible())


def row_text(table, row):
    """What a table shows in one row."""
    model = table.model()
    return [model.index(row, column).data() for column in range(model.columnCount())]


def show_panel(tabs, title):
    """Turn to one of a tokenizer's tabs, and return what is on it."""
    tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index(title))
    return tabs.panels[title]


def build_page(window, key):
    """Go to a page of the wizard, and return it."""
    return window.show_workspace("build").show_page(key)


def tick(page, name):
    """Click a text field's row on the Corpus page."""
    table = page.picker.details.fields
    (item,) = table.findItems(name, Qt.MatchFlag.MatchExactly)
    place = table.visualItemRect(item).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
