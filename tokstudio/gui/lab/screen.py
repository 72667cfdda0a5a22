"""What the Lab's screens have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtGui import QShowEvent

from tokstudio.gui.page import Page
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerList
from tokstudio.workflows.result import TrainResult


@dataclass(frozen=True)
class Visit:
    """A screen to show, and the tokenizers to show on it."""

    screen: str
    entries: Sequence[TokenizerEntry] = ()


class LabPage(Page):
    purpose = ""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.tokenizers = TokenizerList.of(studio)

    def take(self, entries: Sequence[TokenizerEntry]) -> None:
        """Show these tokenizers, which another screen has handed over."""

    def visit(self, screen: str, entries: Sequence[TokenizerEntry] = ()) -> None:
        self.studio.workspace_requested.emit("lab", Visit(screen, entries))

    def go_to_build(self) -> None:
        self.studio.workspace_requested.emit("build", None)

    def open_in_build(self, result: TrainResult) -> None:
        """The recipe that was there comes back with Undo."""
        self.studio.set_recipe(result.record.recipe)
        self.studio.set_result(result)
        self.studio.step_requested.emit("preview")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.tokenizers.refresh()
