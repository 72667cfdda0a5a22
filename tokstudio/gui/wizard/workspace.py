"""The Build workspace: the wizard, with its rail beside it and the live strip under its pages."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWizard

from tokstudio.gui.page import Page
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import GAP, MARGIN, add, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.wizard.frame import StepFrame
from tokstudio.gui.wizard.rail import Rail
from tokstudio.gui.wizard.steps import STEPS

if TYPE_CHECKING:
    from tokstudio.gui.wizard.strip import LiveStrip

_KEYS = [step.key for step in STEPS]


class Wizard(QWizard):
    """No button here is ever disabled: any step can be visited, and Train says what is wrong."""

    #: The user has arrived at a step, whose page now exists.
    entered = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        self.setOptions(
            QWizard.WizardOption.NoBackButtonOnStartPage | QWizard.WizardOption.NoDefaultButton
        )
        self._studio = studio
        self._jumping = False
        self.frames = {step.key: StepFrame(studio, step) for step in STEPS}
        for frame in self.frames.values():
            self.addPage(frame)
        self.main_button = Button("Train now", self._go_ahead, kind="primary", icon="play")
        buttons = {
            QWizard.WizardButton.BackButton: Button("Back"),
            QWizard.WizardButton.NextButton: Button("Next"),
            QWizard.WizardButton.CustomButton1: self.main_button,
        }
        for which, button in buttons.items():
            button.setMinimumWidth(92)
            self.setButton(which, button)
        # Next stays in one place, so that clicking it again and again hits nothing else.
        back, *others = buttons
        self.setButtonLayout([back, QWizard.WizardButton.Stretch, *others])
        self.main_button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Train now") + 64)
        self.currentIdChanged.connect(self._enter)

    @property
    def frame(self) -> StepFrame:
        return self.frames[_KEYS[max(self.currentId(), 0)]]

    @cached_property
    def strip(self) -> LiveStrip:
        from tokstudio.gui.wizard.strip import LiveStrip

        return LiveStrip(self._studio)

    def go_to(self, key: str) -> None:
        # Walking, unlike `setCurrentId`, leaves QWizard the history that Back needs.
        distance = _KEYS.index(key) - self.currentId()
        self._jumping = True  # The pages on the way must not be built.
        for _ in range(abs(distance)):
            (self.next if distance > 0 else self.back)()
        self._jumping = False
        self._enter()

    def show_state(self) -> None:
        """Offer the next thing to do, except on the last page, which has its own buttons."""
        exporting, running = self._has_current_result(), self._studio.training.running
        self.main_button.set_text(
            "Training…" if running else "Export" if exporting else "Train now"
        )
        self.main_button.set_icon("upload" if exporting else "play")
        self.main_button.setVisible(self.nextId() != -1)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # QWizard offers no way to set its margins, and pages here reach to the edges.
        grid = self.findChild(QGridLayout)
        assert grid is not None
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        for pages in self.findChildren(QVBoxLayout):
            if pages.indexOf(self.frame) >= 0:
                pages.setSpacing(0)
        for buttons in grid.findChildren(QHBoxLayout):
            buttons.setContentsMargins(MARGIN, GAP, MARGIN, GAP + 2)
            buttons.setSpacing(GAP)

    def done(self, result: int) -> None:
        """A dialog closes on Escape. This one is a part of the window, and stays."""

    def _has_current_result(self) -> bool:
        studio = self._studio
        return bool(studio.result) and not studio.out_of_date and not studio.training.running

    def _go_ahead(self) -> None:
        if self._has_current_result():
            self._studio.step_requested.emit("export")
        else:
            self._studio.train()

    def _enter(self) -> None:
        if not self._jumping:
            self.frame.build()
            if self.frame.step.strip:
                add(self.frame.foot, self.strip)
            self.frame.setFocus()
            self.entered.emit()


class BuildWorkspace(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.rail = Rail(studio)
        self.wizard = Wizard(studio)
        self._checking = False
        self.body.addLayout(row(self.rail, (self.wizard, 1), spacing=0))
        self.wizard.restart()
        self.rail.chosen.connect(self.wizard.go_to)
        self.wizard.entered.connect(self._show_state)
        studio.problems_changed.connect(self._show_state)
        studio.training.running_changed.connect(self._show_state)

    def start_checking(self) -> None:
        """Show problems from now on. The rules take a moment to load, so the window shows first."""
        self._checking = True
        self._show_state()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_state()

    def _show_state(self) -> None:
        frame = self.wizard.frame
        self.rail.set_current(frame.step.key)
        self.rail.refresh(self.studio.problems if self._checking else ())
        self.wizard.show_state()
        if self._checking:
            frame.place_problems()
