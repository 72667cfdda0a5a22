"""What surrounds every page: its title, scrolling, and the placing of problems beside fields."""

from __future__ import annotations

from collections import defaultdict

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget, QWizardPage

from tokstudio.gui.page import Page
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import MARGIN, SECTION, add, column, panel, scrolled
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.text import page_heading
from tokstudio.gui.wizard.steps import WizardStep
from tokstudio.recipe.problems import Problem


class StepFrame(QWizardPage):
    def __init__(self, studio: Studio, step: WizardStep) -> None:
        super().__init__()
        self.setAccessibleName(step.title)
        # QWizard looks at this before the page is built, and would pad a page that does not expand.
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.step = step
        self.page: Page | None = None
        self._studio = studio
        self._unplaced = ProblemList()
        #: Under the page, and in view however far that is scrolled.
        self.foot = column()
        self._layout = column()
        self.setLayout(self._layout)

    def build(self) -> Page:
        if self.page is None:
            heading = page_heading(self.step.title, self.step.purpose)
            content = column(self._unplaced, spacing=SECTION)
            self._area = scrolled(panel(content), (MARGIN, 0, MARGIN, SECTION))
            add(self._layout, panel(column(heading, (self._area, 1), self.foot, spacing=0), "page"))
            # Last, because Qt styles every widget of the page anew for each parent above it.
            self.page = self.step.page(self._studio)
            add(content, (self.page, 1))
        return self.page

    def place_problems(self) -> None:
        """Put each of this step's problems in the list nearest to its field."""
        places = [place for place in self.findChildren(ProblemList) if place.field]
        usable = [place for place in places if self._can_be_seen(place)]
        placed: dict[ProblemList, list[Problem]] = defaultdict(list)
        for problem in filter(self._is_shown_here, self._studio.problems):
            around = [each for each in usable if f"{problem.field}.".startswith(f"{each.field}.")]
            place = max(around, key=lambda each: len(each.field), default=self._unplaced)
            placed[place].append(problem)
            if problem.blocks and problem not in place.problems:
                self._reveal(place)
        for place in (*places, self._unplaced):
            place.show_problems(placed[place], self._studio.apply)

    def _is_shown_here(self, problem: Problem) -> bool:
        # The Corpus page's empty state asks for text in a friendlier way.
        no_text_yet = problem.field == "corpus.sources" and not self._studio.recipe.corpus.sources
        return self.step.owns(problem) and not no_text_yet

    def _can_be_seen(self, place: ProblemList) -> bool:
        """Whether nothing hides it but folded sections."""
        return all(
            not widget.isHidden() or isinstance(widget.parentWidget(), Disclosure)
            for widget in self._ancestors(place)
        )

    def _reveal(self, place: ProblemList) -> None:
        for widget in self._ancestors(place):
            if isinstance(widget, Disclosure):
                widget.set_open(True)
        QTimer.singleShot(50, place, lambda: self._area.ensureWidgetVisible(place, 0, 12))

    def _ancestors(self, widget: QWidget) -> list[QWidget]:
        parent = widget.parentWidget()
        return [] if parent is None or parent is self else [parent, *self._ancestors(parent)]
