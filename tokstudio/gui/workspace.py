"""The frame of every workspace: a list of its pages, the present page, and a footer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QStackedWidget, QTabWidget, QWidget

from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.banner import Banner, ProblemList
from tokstudio.gui.widgets.boxes import (
    MARGIN,
    SECTION,
    SIDEBAR,
    STRETCH,
    Item,
    add,
    column,
    panel,
    row,
    scrolled,
)
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import ElidedLabel, Label
from tokstudio.gui.widgets.tiles import LayoutButton

if TYPE_CHECKING:
    from tokstudio.gui.studio import Studio
    from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry

_PAGE_MARGINS = (MARGIN, 0, MARGIN, SECTION)


class Page(QWidget):
    """A page, or a part of one. Put widgets in `body`, and show the present state in `refresh`."""

    def __init__(self, studio: Studio, changed: SignalInstance | None = None) -> None:
        super().__init__()
        self.studio = studio
        self.body = column(spacing=SECTION)
        self.setLayout(self.body)
        (changed or studio.changed).connect(self._refresh_if_visible)

    def refresh(self) -> None:
        """Called when the page appears, and on every `changed` while it is visible."""

    def take(self, entries: Sequence[TokenizerEntry]) -> None:
        """Show these tokenizers, which another page has handed over."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()


@dataclass(frozen=True)
class Place:
    """A page's place in its workspace."""

    key: str
    title: str
    purpose: str
    #: Called on the first visit, with what the workspace's pages share.
    make: Callable[[Any], Page]
    caption: str = ""
    icon: str = ""


class Sidebar(QFrame):
    """A button for each place. `signs` stand in for the places' icons."""

    chosen = Signal(str)

    def __init__(self, places: Sequence[Place], signs: Mapping[str, QWidget] | None = None) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(SIDEBAR)
        self.places = {place.key: place for place in places}
        self.captions = {place.key: ElidedLabel(place.caption, "caption") for place in places}
        signs = signs or {place.key: IconView(place.icon, size=20) for place in places}
        self.buttons = {place.key: self._button(place, signs[place.key]) for place in places}
        buttons = column(*self.buttons.values(), STRETCH, spacing=2, margins=(10, 14, 10, 10))
        self.setLayout(column(scrolled(panel(buttons))))

    def set_current(self, key: str) -> None:
        for its_key, button in self.buttons.items():
            button.setChecked(its_key == key)

    def _button(self, place: Place, sign: QWidget) -> LayoutButton:
        words = column(ElidedLabel(place.title, "strong"), self.captions[place.key], spacing=0)
        button = LayoutButton("step")
        button.setLayout(row(sign, (words, 1), spacing=11, margins=(11, 7, 8, 7)))
        button.setAccessibleName(place.title)
        button.clicked.connect(partial(self._clicked, place.key))
        return button

    def _clicked(self, key: str, *_: object) -> None:
        self.chosen.emit(key)


class Sheet(QWidget):
    """A page under its heading."""

    def __init__(self, stack: QStackedWidget, place: Place, shared: object, scrolls: bool) -> None:
        super().__init__()
        self.setAccessibleName(place.title)
        #: For problems that have no field on the page to stand beside.
        self.problems = ProblemList()
        #: Under the page, and in view however far that is scrolled.
        self.foot = column()
        words = Label(place.title, "title"), Label(place.purpose, "muted", wrap=True)
        heading = column(*words, spacing=2, margins=(MARGIN, 14, MARGIN, 12))
        content = column(self.problems, spacing=SECTION, margins=0 if scrolls else _PAGE_MARGINS)
        self.area = scrolled(panel(content), _PAGE_MARGINS) if scrolls else None
        self.setLayout(column(heading, (self.area or content, 1), self.foot, spacing=0))
        stack.addWidget(self)
        # Last, because Qt styles every widget of the page anew for each parent above it.
        self.page = place.make(shared)
        add(content, (self.page, 1))


class Workspace(QWidget):
    """Its pages are made from `shared`. Unless it `scrolls` them, each fits the window."""

    #: The user has arrived at a page.
    entered = Signal()

    def __init__(self, sidebar: Sidebar, shared: object, *, scrolls: bool = True) -> None:
        super().__init__()
        self.sidebar = sidebar
        self.keys = list(sidebar.places)
        self.key = self.keys[0]
        self.sheets: dict[str, Sheet] = {}
        self._stack = QStackedWidget()
        self._make_sheet = partial(Sheet, self._stack, shared=shared, scrolls=scrolls)
        self._right = column((self._stack, 1), spacing=0)
        self.setLayout(row(sidebar, (self._right, 1), spacing=0))
        sidebar.chosen.connect(self.show_page)

    def page(self, key: str) -> Page:
        if key not in self.sheets:
            self.sheets[key] = self._make_sheet(self.sidebar.places[key])
        return self.sheets[key].page

    def show_page(self, key: str) -> Page:
        page = self.page(key)
        self.key = key
        self.sidebar.set_current(key)
        self._stack.setCurrentWidget(self.sheets[key])
        self.sheets[key].setFocus()
        self.entered.emit()
        return page

    def is_open(self, index: int) -> bool:
        """Whether there is a page at `index` that the user may visit now."""
        return 0 <= index < len(self.keys) and self.sidebar.buttons[self.keys[index]].isEnabled()

    def turn_to(self, index: int) -> None:
        if self.is_open(index):
            self.show_page(self.keys[index])

    def turn(self, by: int) -> None:
        self.turn_to(self.keys.index(self.key) + by)

    def add_footer(self, main: Button, middle: Item = STRETCH, *above: Banner) -> None:
        """Back and Next, for pages that are taken in order, and the button for their goal."""
        self._back = Button("Back", partial(self.turn, -1))
        self._next = Button("Next", partial(self.turn, 1))
        for button in (self._back, self._next):
            button.setMinimumWidth(92)
        # Next stays in one place, so that clicking it again and again hits nothing else.
        buttons = row(self._back, middle, self._next, main)
        add(self._right, panel(column(*above, buttons, margins=(MARGIN, 10, MARGIN, 10)), "bar"))
        self.entered.connect(self.update_footer)

    def update_footer(self) -> None:
        index = self.keys.index(self.key)
        self._back.setVisible(index > 0)
        self._next.setVisible(self.key != self.keys[-1])
        self._next.setEnabled(self.is_open(index + 1))


_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly


def follow_layout(root: QWidget) -> None:
    for first, second in pairwise(tab_stops(root)):
        QWidget.setTabOrder(first, second)


def leave_container(root: QWidget, forward: bool) -> bool:
    """Tab on from a page or tile that holds the focus. `setTabOrder` ignores such widgets."""
    stops, place = list(tab_stops(root)), root.focusWidget()
    if place not in stops or place.focusPolicy() != Qt.FocusPolicy.NoFocus:
        return False
    neighbour = stops[(stops.index(place) + (1 if forward else -1)) % len(stops)]
    neighbour.setFocus(Qt.FocusReason.TabFocusReason)
    return True


def rescue_focus(window: QWidget) -> bool:
    """If the focused control has just been hidden or disabled, focus what is left around it.

    Qt would move to any control of the window, and Tab would go on from there.
    """
    place: QWidget | None = window.focusWidget()
    while place is not None and not (place.isVisible() and place.isEnabled()):
        place = place.parentWidget()
    if place is None or place is window.focusWidget():
        return False
    place.setFocus()
    return True


def tab_stops(widget: QWidget) -> Iterator[QWidget]:
    """The visible controls that Tab stops at, and whatever it starts from, in reading order."""
    if not widget.isVisible() or not widget.isEnabled():
        return
    tabbable = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None
    if tabbable or widget.hasFocus():
        yield widget
    for child in _children(widget):
        if child is not None and not child.isWindow():
            yield from tab_stops(child)


def _children(widget: QWidget) -> list[QWidget | None]:
    if isinstance(widget, QTabWidget):
        return [widget.tabBar(), widget.cornerWidget(), widget.currentWidget()]
    if isinstance(widget, QScrollArea):
        return [widget.widget()]
    children = widget.findChildren(QWidget, options=_DIRECT)
    layouts = widget.findChildren(QLayout, options=_DIRECT)
    laid_out = [child for layout in layouts for child in _in_order(layout, children)]
    return [*laid_out, *(child for child in children if child not in laid_out)]


def _in_order(layout: QLayout, widgets: Sequence[QWidget]) -> Iterator[QWidget]:
    # Not `itemAt`: PySide keeps the wrappers that it returns after Qt has deleted their items,
    # and corrupts the heap once such an address is used again.
    parts: list[QWidget | QLayout] = [*widgets, *layout.findChildren(QLayout, options=_DIRECT)]
    places = {layout.indexOf(part): part for part in parts}
    for place in sorted(places.keys() - {-1}):
        part = places[place]
        yield from _in_order(part, widgets) if isinstance(part, QLayout) else [part]
