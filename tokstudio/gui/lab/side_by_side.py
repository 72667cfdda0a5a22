"""One text under several tokenizers, with the cuts that differ marked."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from tokstudio.display import counted
from tokstudio.gui.tasks import Jobs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import STRETCH, add, clear, column, row
from tokstudio.gui.widgets.text import Badge, ElidedLabel, Label
from tokstudio.gui.widgets.tokenizer.task import Pick, TokenizerTask
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.inspect import Side
from tokstudio.workflows.shelf import CAPACITY

_HINT = "A bar marks a token that another tokenizer cuts differently. Templates are left out."


class _Row(Card):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tokens = TokenView(4, name=name)
        self.count = Label(role="muted")
        self.lossy = Badge("Does not decode to the text", "warning")
        self.body.setSpacing(6)
        add(self.body, row((ElidedLabel(name, "strong"), 1), self.lossy, self.count), self.tokens)
        self.lossy.hide()

    def show_side(self, side: Side) -> None:
        self.tokens.set_spans(side.spans, side.differing)
        self.count.setText(counted(side.tokens, "token"))
        self.lossy.setVisible(not side.exact)


class SideBySide(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.rows: list[_Row] = []
        self._picks: list[Pick] = []
        self._left_out = 0
        self.input = TextInput("Text", FIRST_TEXT)
        self.message = Banner()
        self._cards = column()
        self.task = TokenizerTask(jobs, self)
        hint = Label(_HINT, "caption", wrap=True)
        self.setLayout(column(self.input, hint, self.message, self._cards, STRETCH))
        self.input.box.edited.connect(self._ask)
        self.task.finished.connect(self._show)
        self.task.failed.connect(self.message.show_error)

    def set_picks(self, picks: list[Pick]) -> None:
        """More than the worker keeps loaded would be parsed again on every keystroke."""
        self._left_out = len(picks[CAPACITY:])
        self._picks = picks[:CAPACITY]
        clear(self._cards)
        self.rows = [_Row(pick.name) for pick in self._picks]
        add(self._cards, *self.rows)
        self._ask()

    def _ask(self) -> None:
        job, text = lazy.workflows.inspect.side_by_side, self.input.box.shown_text()
        self.task.in_turn(self._picks, lambda sent: self.task.start(job, sent, text))

    def _show(self, sides: list[Side]) -> None:
        self.message.show_message(f"The first {CAPACITY} are shown." if self._left_out else "")
        for each, side in zip(self.rows, sides, strict=True):
            each.show_side(side)
