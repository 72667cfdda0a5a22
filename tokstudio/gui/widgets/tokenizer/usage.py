"""Counting a vocabulary's tokens in a corpus, and finding lines that hold one."""

from __future__ import annotations

from typing import Literal

from PySide6.QtCore import Signal

from tokstudio.analysis.figures import TEXT_NAMES
from tokstudio.analysis.trace import Span
from tokstudio.analysis.vocabulary import Usage
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, add, clear, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import CorpusLine
from tokstudio.gui.widgets.progress_panel import ProgressPanel
from tokstudio.gui.widgets.text import Badge, Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy


class UsagePanel(EntryPanel):
    #: `usage` has arrived, or no longer holds.
    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.usage: Usage | None = None
        self.corpus = CorpusLine(studio)
        self.count = Button("Count", self._count)
        self.text = Badge()
        self.error = Banner()
        self._studio = studio
        self._token_id = 0
        self._lines = column(spacing=0)
        self.examples = Tile("", self._lines)
        self._counting = studio.task(Lane.ENGINE, self, self._set_usage, self.error.show_error)
        self._finding = TokenizerTask(
            studio.jobs, self, self._show_examples, self.error.show_error, lane=Lane.ENGINE
        )
        line = row(Label("Frequencies in", "muted"), (self.corpus, 1), self.text, self.count)
        progress = ProgressPanel(self._counting)
        self.setLayout(column(line, progress, self.error, self.examples, spacing=TIGHT))
        self.corpus.changed.connect(self._forget)
        self._forget()

    def load(self, entry: TokenizerEntry) -> None:
        self.corpus.suggest(entry.corpus or self._studio.recipe.corpus)
        self._forget()

    def find_examples(self, token_id: int | None) -> None:
        self._finding.drop()
        self.examples.setVisible(self.usage is not None and token_id is not None)
        if self.usage is None or token_id is None or self.entry is None:
            return
        self._token_id = token_id
        if not self.usage.frequencies[token_id]:
            self._say("This token does not occur in the text.")
            return
        self._say("Looking for lines with this token…")
        job = lazy.workflows.queries.usage.examples
        self._finding.ask(job, self.entry, self.corpus.corpus, self._part(), token_id)

    def _part(self) -> Literal["train", "held_out"]:
        return "held_out" if self.corpus.chosen and self.corpus.corpus.held_out else "train"

    def _count(self) -> None:
        if self.entry:
            self.error.clear()
            job = lazy.workflows.queries.usage.usage
            self._counting.start(job, self.entry.subject, self.corpus.corpus, self._part())

    def _forget(self) -> None:
        self._counting.drop()
        self.error.clear()
        self._set_usage(None)

    def _set_usage(self, usage: Usage | None) -> None:
        self.usage = usage
        self.text.set_badge(TEXT_NAMES[usage.text] if usage else "")
        self.text.setVisible(usage is not None)
        self.find_examples(None)
        self.changed.emit()

    def _say(self, message: str) -> None:
        clear(self._lines)
        add(self._lines, Label(message, "muted"))

    def _show_examples(self, lines: list[list[Span]]) -> None:
        self._say("Lines with this token" if lines else "No line was found.")
        for spans in lines:
            view = TokenView(2, name="Example line")
            view.set_spans(spans, [i for i, span in enumerate(spans) if self._token_id in span.ids])
            add(self._lines, view)
