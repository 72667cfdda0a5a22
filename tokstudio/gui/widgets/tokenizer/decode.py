"""Paste ids, and see the text that they stand for."""

from __future__ import annotations

from tokstudio.analysis.preview import Change
from tokstudio.errors import TokstudioError
from tokstudio.gui.session import Session
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import column
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokenizer.task import Pick, PickPanel, TokenizerTask
from tokstudio.gui.widgets.tokens.text_input import DecodedView, TextInput, fit_lines
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.preview import Decoding


class DecodePanel(PickPanel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.ids = TextInput("Ids")
        self.ids.box.setPlaceholderText("Paste ids: 17 204 9, [17, 204, 9] or tensor([[17, 204]])")
        self.error = Banner()
        self.tokens = TokenView()
        self.tokens.show_ids(True)
        self.decoded = DecodedView()
        fit_lines(self.decoded, 4)
        self.task = TokenizerTask(session.jobs, self)
        self.setLayout(
            column(
                self.ids,
                Label("Masked labels (-100) are left out.", "caption"),
                self.error,
                Label("Decoded", "strong"),
                self.decoded,
                (Card("Tokens", (self.tokens, 1)), 1),
            )
        )
        self.ids.box.edited.connect(self._ask)
        self.task.finished.connect(self._show)
        self.task.failed.connect(self._fail)

    def load(self, pick: Pick) -> None:
        self._ask()

    def _ask(self) -> None:
        if self.pick:
            self.task.ask(lazy.workflows.preview.decode_ids, self.pick, self.ids.box.text())

    def _show(self, decoding: Decoding) -> None:
        self.error.clear()
        self.tokens.set_spans(decoding.spans)
        self.decoded.set_changes([Change("same", decoding.text)])

    def _fail(self, error: TokstudioError) -> None:
        self._show(Decoding("", []))
        self.error.show_error(error)
