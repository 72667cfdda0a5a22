"""The last step: a verified folder, the Hub, and other formats."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokstudio.gui.page import Page
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import SECTION, STRETCH, add, column, scrolled
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.wizard.export_folder import FolderCard
from tokstudio.gui.wizard.export_formats import FormatList
from tokstudio.gui.wizard.hub_card import HubCard
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe import card

if TYPE_CHECKING:
    from tokstudio.workflows.result import TrainResult


class ExportPanel(QWidget):
    """Every way out for one result. Each card forgets its outcome when the result changes."""

    #: The user changed a fact of the model card: its name and its value.
    card_changed = Signal(str, object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._result: TrainResult | None = None
        self.folder = FolderCard(session)
        self.hub = HubCard(session)
        self.formats = FormatList(session)
        self.facts = OptionsForm(card.Card())
        self.facts.changed.connect(self._edit_card)
        more = Card(
            "",
            Disclosure("Licence and languages, for the model card", self.facts),
            Disclosure("Other formats", self.formats),
        )
        self.setLayout(column(self.folder, self.hub, more, STRETCH, spacing=SECTION))
        self._describing = session.task(Lane.FILES, self)
        self._describing.finished.connect(self.folder.show_portability)
        self._describing.finished.connect(self.formats.show_portability)
        self._preloading = session.task(Lane.FILES, self)

    def set_result(self, result: TrainResult, facts: card.Card) -> None:
        """`facts` take the place of the card in the result's own recipe."""
        is_new = result is not self._result
        if is_new or facts != self.facts.options:
            self._result = result
            self.facts.set_options(facts)
            self._hand_out()
        if is_new:
            self._describing.start(lazy.workflows.convert.portability, result.bundle)
            self._preloading.start(lazy.workflows.export.preload)

    def _edit_card(self, name: str, value: object) -> None:
        self._hand_out()
        self.card_changed.emit(name, value)

    def _hand_out(self) -> None:
        if self._result is None:
            return
        record = self._result.record
        recipe = record.recipe.replace(card=self.facts.options)
        result = replace(self._result, record=record.replace(recipe=recipe))
        for outlet in (self.folder, self.hub, self.formats):
            outlet.set_result(result)


class ExportPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.panel = ExportPanel(session)
        self.panel.card_changed.connect(lambda name, value: session.update({f"card.{name}": value}))
        self.states = StateView(self.panel)
        add(self.body, (self.states, 1))
        session.training.running_changed.connect(self.refresh)

    def refresh(self, *_: object) -> None:
        session = self.session
        if session.result is not None and not session.out_of_date:
            self.panel.set_result(session.result, session.recipe.card)
            self.states.show_content()
        elif session.training.running:
            self.states.show_busy("Training", "You can export as soon as it has finished.")
        elif session.result is None:
            self.states.show_empty(
                "Nothing to export yet",
                "Train a tokenizer first. It takes seconds.",
                ("Train now", session.train),
                icon="upload",
            )
        else:
            self.states.show_empty(
                "The settings have changed since training",
                "Train again, so that what you export is what the settings say.",
                ("Train again", session.train),
                icon="refresh",
            )


class ExportDialog(dialogs.Dialog):
    """The same panel for any result, such as a saved run. Open it with `show_once`."""

    def __init__(self, parent: QWidget, session: Session, result: TrainResult, name: str) -> None:
        panel = ExportPanel(session)
        super().__init__(parent, "Export", name, (scrolled(panel), 1))
        self.panel = panel
        self.accept_button.set_kind("normal")
        # Enter in a field must not close the dialog, and with it cancel the export.
        self.accept_button.setAutoDefault(False)
        self.accept_button.setDefault(False)
        self.resize(780, 640)
        panel.set_result(result, result.record.recipe.card)
