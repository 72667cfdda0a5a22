"""Every way out for a result, on the wizard's last page or in a dialog."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokstudio.gui.export.card import CardForm
from tokstudio.gui.export.folder import FolderTile, FormatList
from tokstudio.gui.export.hub import HubTile
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane, Task
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, column, scrolled
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.runs_in import RunsIn
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.card import Card

if TYPE_CHECKING:
    from tokstudio.workflows.convert import Portability
    from tokstudio.workflows.result import TrainResult


class ExportPanel(QWidget):
    """Every way out for one result. Each tile forgets its outcome when the result changes."""

    #: The user changed a fact of the model card: its name and its value.
    card_changed = Signal(str, object)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._result: TrainResult | None = None
        self.folder = FolderTile(studio)
        self.hub = HubTile(studio)
        self.runs_in = RunsIn()
        self.formats = FormatList(studio)
        self.facts = CardForm()
        self.facts.changed.connect(self._edit_card)
        more = Tile(
            "",
            Disclosure("Licence and languages, for the model card", self.facts),
            Disclosure("Other formats", self.formats),
        )
        self.setLayout(column(self.folder, self.hub, self.runs_in, more, STRETCH, spacing=SECTION))
        self._describing = studio.task(Lane.FILES, self, self._describe)
        self._preloading: Task[None] = studio.task(Lane.FILES, self)

    def set_result(self, result: TrainResult, facts: Card) -> None:
        """`facts` take the place of the card in the result's own recipe."""
        is_new = result is not self._result
        if is_new or facts != self.facts.options:
            self._result = result
            self.facts.set_options(facts)
            self._hand_out()
        if is_new:
            self.runs_in.show_verdicts(())
            self._describing.start(lazy.workflows.convert.portability, result.trained)
            self._preloading.start(lazy.publish.verify.preload)

    def _describe(self, portability: Portability) -> None:
        self.runs_in.show_verdicts(portability.verdicts)
        self.formats.show_portability(portability)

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


class ExportDialog(dialogs.Dialog):
    """The same panel for any result, such as a saved run. Open it with `show_once`."""

    def __init__(self, parent: QWidget, studio: Studio, result: TrainResult, name: str) -> None:
        panel = ExportPanel(studio)
        super().__init__(parent, "Export", name, (scrolled(panel), 1))
        self.panel = panel
        self.accept_button.set_kind("normal")
        # Enter in a field must not close the dialog, and with it cancel the export.
        self.accept_button.setAutoDefault(False)
        self.accept_button.setDefault(False)
        self.resize(780, 640)
        panel.set_result(result, result.record.recipe.card)
