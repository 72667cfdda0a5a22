"""Tab order that follows the layout. Qt's follows creation, and most widgets here come late."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QTabWidget, QWidget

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
