"""What the Lab's pages have in common."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QShowEvent

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.tokenizer.entries import TokenizerList
from tokstudio.gui.workspace import Page
from tokstudio.workflows.result import TrainResult


class LabPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.tokenizers = TokenizerList.of(studio)
        #: What a page with nothing to show offers.
        self.to_build = ("Build a tokenizer", partial(studio.go, "build"))

    def open_in_build(self, result: TrainResult) -> None:
        """The recipe that was there comes back with Undo."""
        self.studio.set_recipe(result.record.recipe)
        self.studio.set_result(result)
        self.studio.go("build", "preview")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.tokenizers.refresh()
