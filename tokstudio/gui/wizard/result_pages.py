"""The pages that need a trained tokenizer: Preview and Export."""

from __future__ import annotations

from tokstudio.gui.export.panel import ExportPanel
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import add
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.tokenizer.entries import result_entry
from tokstudio.gui.widgets.tokenizer.tabs import TokenizerTabs
from tokstudio.gui.workspace import Page


class PreviewPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.tabs = TokenizerTabs(studio)
        self.tabs.setCornerWidget(
            Button("Inspect in the Lab", self._inspect, kind="quiet", icon="lab")
        )
        self.stale = Banner()
        self.view = StateView(self.tabs)
        add(self.body, self.stale, (self.view, 1))

    def refresh(self) -> None:
        studio = self.studio
        if change := studio.change_since_training:
            message = f"{change}. This is the tokenizer as it was trained."
            self.stale.show_message(message, "warning", ("Train again", studio.train))
        else:
            self.stale.clear()
        if studio.result is None:
            message = "Train the tokenizer, then try it here on any text."
            self.view.show_empty(
                "Nothing to preview yet", message, ("Train now", studio.train), icon="text"
            )
            return
        self.tabs.set_entry(result_entry(studio.result))
        self.view.show_content()

    def _inspect(self) -> None:
        if self.tabs.entry:
            self.studio.go("lab", "inspect", [self.tabs.entry])


class ExportPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.panel = ExportPanel(studio)
        self.panel.card_changed.connect(lambda name, value: studio.update({f"card.{name}": value}))
        self.states = StateView(self.panel)
        add(self.body, (self.states, 1))
        studio.training.running_changed.connect(self.refresh)

    def refresh(self, *_: object) -> None:
        studio = self.studio
        if studio.result is not None and not studio.out_of_date:
            self.panel.set_result(studio.result, studio.recipe.card)
            self.states.show_content()
        elif studio.training.running:
            self.states.show_busy("Training", "You can export as soon as it has finished.")
        elif studio.result is None:
            self.states.show_empty(
                "Nothing to export yet",
                "Train a tokenizer first. It takes seconds.",
                ("Train now", studio.train),
                icon="upload",
            )
        else:
            self.states.show_empty(
                studio.change_since_training,
                "Train again, so that what you export fits the settings and the text.",
                ("Train again", studio.train),
                icon="refresh",
            )
