"""The Build workspace: the wizard's pages, its rail, the live strip, and problems in place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import add
from tokstudio.gui.widgets.buttons import Button, Disclosure
from tokstudio.gui.wizard.steps import PLACES, Rail
from tokstudio.gui.workspace import Sheet, Workspace
from tokstudio.recipe.problems import Problem

if TYPE_CHECKING:
    from tokstudio.gui.wizard.strip import LiveStrip

_PLACES = {place.key: place for place in PLACES}


class BuildWorkspace(Workspace):
    """No button here is ever disabled: any page can be visited, and Train says what is wrong."""

    def __init__(self, studio: Studio) -> None:
        rail = Rail(studio)
        super().__init__(rail, studio)
        self.rail = rail
        self._studio = studio
        self._checking = False
        self.main_button = Button("Train now", self._go_ahead, kind="primary", icon="play")
        self.main_button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Train now") + 64)
        self.add_footer(self.main_button)
        self.entered.connect(self._enter)
        studio.problems_changed.connect(self._show_state)
        studio.training.running_changed.connect(self._show_state)
        self.show_page("corpus")

    @cached_property
    def strip(self) -> LiveStrip:
        from tokstudio.gui.wizard.strip import LiveStrip

        return LiveStrip(self._studio)

    def start_checking(self) -> None:
        """Show problems from now on. The rules take a moment to load, so the window shows first."""
        self._checking = True
        self._show_state()

    def _enter(self) -> None:
        if _PLACES[self.key].strip:
            add(self.sheets[self.key].foot, self.strip)
        self._show_state()

    def _show_state(self) -> None:
        problems = self._studio.problems if self._checking else ()
        self.rail.refresh(problems)
        self._offer_next_thing()
        if self._checking:
            own = list(filter(self._is_shown_here, problems))
            _show_beside_fields(own, self.sheets[self.key], self._studio)

    def _offer_next_thing(self) -> None:
        """Except on the last page, which has its own buttons."""
        exporting, running = self._has_current_result(), self._studio.training.running
        self.main_button.set_text(
            "Training…" if running else "Export" if exporting else "Train now"
        )
        self.main_button.set_icon("upload" if exporting else "play")
        self.main_button.setVisible(self.key != self.keys[-1])

    def _has_current_result(self) -> bool:
        studio = self._studio
        return bool(studio.result) and not studio.out_of_date and not studio.training.running

    def _go_ahead(self) -> None:
        if self._has_current_result():
            self.show_page("export")
        else:
            self._studio.train()

    def _is_shown_here(self, problem: Problem) -> bool:
        # The Corpus page's empty state asks for text in a friendlier way.
        no_text_yet = problem.field == "corpus.sources" and not self._studio.recipe.corpus.sources
        return _PLACES[self.key].owns(problem) and not no_text_yet


def _show_beside_fields(problems: Sequence[Problem], sheet: Sheet, studio: Studio) -> None:
    """Put each problem in the list nearest to its field."""
    lists = [each for each in sheet.findChildren(ProblemList) if each.field]
    usable = [each for each in lists if _can_be_seen(each, sheet)]
    placed: dict[ProblemList, list[Problem]] = defaultdict(list)
    for problem in problems:
        around = [each for each in usable if f"{problem.field}.".startswith(f"{each.field}.")]
        nearest = max(around, key=lambda each: len(each.field), default=sheet.problems)
        placed[nearest].append(problem)
        if problem.blocks and problem not in nearest.problems:
            _reveal(nearest, sheet)
    for each in (*lists, sheet.problems):
        each.show_problems(placed[each], studio.apply)


def _can_be_seen(widget: QWidget, sheet: Sheet) -> bool:
    """Whether nothing hides it but folded sections."""
    return all(
        not outer.isHidden() or isinstance(outer.parentWidget(), Disclosure)
        for outer in _ancestors(widget, sheet)
    )


def _reveal(widget: QWidget, sheet: Sheet) -> None:
    for outer in _ancestors(widget, sheet):
        if isinstance(outer, Disclosure):
            outer.set_open(True)
    if sheet.area:
        QTimer.singleShot(50, widget, partial(sheet.area.ensureWidgetVisible, widget, 0, 12))


def _ancestors(widget: QWidget, sheet: Sheet) -> list[QWidget]:
    parent = widget.parentWidget()
    return [] if parent is None or parent is sheet else [parent, *_ancestors(parent, sheet)]
