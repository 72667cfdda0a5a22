"""What a user could do to the window right now, found from the kinds of its widgets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QTabBar,
    QTableView,
    QTextEdit,
    QWidget,
)

Key, LEFT, PLAIN = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
#: Any of them may be taken for a path, so none leads out of the working folder.
TEXTS = (
    *("", " ", "the", "out", "[MASK] <|tool|>", "<b>x</b>&{0}%s", "é 価格 🙂 \u202eא", "a" * 300),
    *("(", r"\w+|\s", "$A [SEP]", "{{ messages }}", "{% if", "ada/tiny", "ada/text", "300, 400"),
)
NUMBERS = ("0", "1", "2", "7", "0.5", "64", "300", "400")
_KEYS = (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right, Key.Key_Space, Key.Key_Delete)
_MORE_KEYS = (Key.Key_F2, Key.Key_Return, Key.Key_End)


@dataclass(frozen=True)
class Gesture:
    #: The same whenever it is on offer, so that rare ones can be preferred.
    name: str
    do: Callable[[], object]
    detail: str = ""

    @property
    def appeal(self):
        """A table has many gestures, and only one of them leaves an editor open."""
        return 20 if self.name.startswith("edit") else 1


def shown(root, kind=QWidget):
    found = root.findChildren(kind)
    return [w for w in found if w.isVisible() and w.isEnabled() and w.window() is root.window()]


def open_editor(root):
    """The field that is open on a cell of a table, if there is one."""
    views = shown(root, QAbstractItemView)
    return next(filter(None, (view.indexWidget(view.currentIndex()) for view in views)), None)


def menu_items(bar):
    for menu in bar.findChildren(QMenu):
        menu.aboutToShow.emit()
        for action in filter(_is_on_offer, menu.actions()):
            if action.text() != "&Quit":
                yield Gesture(f"menu {action.text()}", action.trigger)


def press(keys):
    """Press a shortcut, such as "Ctrl+N"."""
    QTest.keySequence(QApplication.focusWidget() or QApplication.activeWindow(), keys)


def shortcuts(bar):
    for action in filter(_is_on_offer, bar.findChildren(QAction)):
        if (keys := action.shortcut().toString()) not in ("", "Ctrl+Q"):
            yield Gesture(f"press {keys}", partial(press, keys))


def gestures_in(root, random, but=()):
    if isinstance(root, QMenu):
        for action in filter(_is_on_offer, root.actions()):
            place = root.actionGeometry(action).center()
            yield Gesture(f"pick {action.text()}", partial(_click_at, root, place))
    for widget in shown(root):
        if any(part.isAncestorOf(widget) for part in but):
            continue
        name = f"{type(widget).__name__} {widget.accessibleName()[:40]!r}"
        for verb, detail, do in _gestures_on(widget, random):
            yield Gesture(f"{verb} {name}", do, repr(detail)[:40] if detail is not None else "")


def _gestures_on(widget, random):
    match widget:
        case QScrollBar() | QScrollArea() | QHeaderView() | QLabel():
            pass
        case QAbstractButton():
            yield "click", None, partial(_click_button, widget)
        case QAbstractSpinBox():
            number = random.choice(NUMBERS)
            yield "type in", number, partial(_type, widget, number)
        case QLineEdit() if isinstance(widget.parent(), QAbstractSpinBox):
            pass
        case QPlainTextEdit() | QTextEdit() if widget.isReadOnly():
            pass
        case QLineEdit() | QPlainTextEdit() | QTextEdit():
            text = random.choice(TEXTS)
            yield "type in", text, partial(_type, widget, text)
            if isinstance(widget, QLineEdit):
                yield "enter in", text, partial(_type, widget, text, Key.Key_Return)
        case QComboBox():
            yield "open", None, widget.showPopup
        case QTabBar():
            for index in range(widget.count()):
                place = widget.tabRect(index).center()
                yield f"tab {index} of", None, partial(_click_at, widget, place)
        case QAbstractItemView():
            yield from _on_cells(widget, random)
        case _ if isinstance(widget, QGraphicsView | QAbstractSlider) or _takes_keys(widget):
            surface = getattr(widget, "viewport", lambda: widget)()
            x, y = (random.randrange(max(1, n)) for n in surface.size().toTuple())
            key = random.choice(_KEYS)
            yield "click in", (x, y), partial(_click_at, surface, QPoint(x, y))
            yield "key in", key.name, partial(_key, widget, key)


def _on_cells(view, random):
    model = view.model()
    if not (rows := model.rowCount(view.rootIndex())):
        return
    row = random.choice([rows - 1, random.randrange(rows)])  # The last is the likeliest to go.
    columns = model.columnCount() if isinstance(view, QTableView) else 1
    cells = [model.index(row, column) for column in range(columns)]
    cell, key = random.choice(cells), random.choice(_KEYS + _MORE_KEYS)
    place = (row, cell.column())
    yield "click cell of", place, partial(_click_cell, view, cell)
    if not isinstance(view.window().parent(), QComboBox):
        yield "add cell of", place, partial(_click_cell, view, cell, CONTROL)
        yield "double-click cell of", place, partial(_click_cell, view, cell, twice=True)
        yield "key in", key.name, partial(_key, view, key)
        if view.editTriggers():
            for each in cells:
                if each.flags() & Qt.ItemFlag.ItemIsEditable:
                    yield "edit cell of", row, partial(_click_cell, view, each, twice=True)


def _is_on_offer(action):
    leads_on = isinstance(owner := action.parent(), QMenu) and owner.menuAction() is action
    return action.isEnabled() and action.isVisible() and action.text() and not leads_on


def _takes_keys(widget):
    return widget.focusPolicy() != Qt.FocusPolicy.NoFocus and widget.focusProxy() is None


def _click_button(button):
    if button.focusPolicy() & Qt.FocusPolicy.ClickFocus:
        button.setFocus()
    button.click()


def _click_at(widget, place):
    QTest.mouseClick(widget, LEFT, PLAIN, place)


def _click_cell(view, cell, modifier=PLAIN, twice=False):
    view.scrollTo(cell)
    box = view.visualRect(cell)
    # Where a tick box is, if the cell has one.
    place = QPoint(box.left() + 12, box.center().y())
    QTest.mouseClick(view.viewport(), LEFT, modifier, place)
    if twice:
        QTest.mouseDClick(view.viewport(), LEFT, modifier, place)


def _key(widget, key):
    widget.setFocus()
    QTest.keyClick(widget, key)


def _type(field, text, *keys):
    """Replace the whole text, since a path that was edited could lead anywhere."""
    field.setFocus()
    QApplication.clipboard().setText(text)
    field.selectAll()
    if text:
        QTest.keyClick(field, Key.Key_V, CONTROL)
    else:
        QTest.keyClick(field, Key.Key_Delete)
    for key in keys:
        QTest.keyClick(field, key)
