"""The Inspect page: one tokenizer, and a text traced through it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tokstudio.analysis.preview import mask_snippet
from tokstudio.analysis.trace import Span, Trace
from tokstudio.display import visible
from tokstudio.errors import TokstudioError
from tokstudio.gui.lab.page import LabPage
from tokstudio.gui.lab.word import WordTile, named_rows
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import GAP, STRETCH, add, column
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Snippet, Tile
from tokstudio.gui.widgets.tokenizer.chooser import TokenizerChooser
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokenizer.tabs import TokenizerTabs
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.queries.inspect import Journey

_HINT = "Click a token to see why it is what it is. Select characters to get their token positions."
_LINES = 4


class InspectPage(LabPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.chooser = TokenizerChooser(studio)
        self.tabs = TokenizerTabs(studio, {"Stages": TracePanel})
        self.view = StateView(self.tabs)
        self.body.setSpacing(GAP)
        add(self.body, self.chooser, (self.view, 1))
        self.chooser.changed.connect(self.refresh)

    def take(self, entries: Sequence[TokenizerEntry]) -> None:
        if entries:
            self.chooser.select(entries[0])

    def refresh(self) -> None:
        if self.chooser.entry is None:
            message = "Open one from a folder, a file or the Hub, or train your own."
            self.view.show_empty("No tokenizer yet", message, self.to_build, icon="search")
        elif self.isVisible():
            self.tabs.set_entry(self.chooser.entry)
            self.view.show_content()


class TracePanel(EntryPanel):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._stages: Journey | None = None
        self.input = TextInput("Text", FIRST_TEXT)
        self.error = Banner()
        names = ("Normalized", "Pieces", "Tokens", "With template")
        self.rows = {name: TokenView(_LINES, name=name) for name in names}
        self.rows["With template"].show_ids(True)
        self.positions = Label(_HINT, "muted", wrap=True, selectable=True)
        self.snippet = Snippet(
            "Mask labels by offsets. Searching for a marker's ids is unreliable."
        )
        self.word = WordTile(studio.jobs)
        self.task = TokenizerTask(studio.jobs, self, self._show, self._fail)
        stages = Tile("", named_rows({**self.rows}), self.positions, self.snippet)
        self.setLayout(column(self.input, self.error, stages, self.word, STRETCH, spacing=12))
        self.snippet.hide()
        self.input.box.edited.connect(self._ask)
        self.input.box.selectionChanged.connect(self._show_selection)
        self.input.box.hovered.connect(lambda at: self._point_at((at, at + 1) if at >= 0 else None))
        for view in list(self.rows.values())[1:]:
            view.hovered.connect(partial(self._hover, view))
            view.clicked.connect(partial(self._explain, view))

    def load(self, entry: TokenizerEntry) -> None:
        self._ask()
        self.word.set_entry(entry)

    def _ask(self) -> None:
        self._stages = None
        if self.entry:
            self.task.ask(
                lazy.workflows.queries.inspect.journey, self.entry, self.input.box.shown_text()
            )

    def _show(self, stages: Journey) -> None:
        self._stages, spans = stages, stages.preview.spans
        if self.error.text():
            self.error.clear()
        self.rows["Normalized"].set_spans(_lines(stages.trace))
        self.rows["Pieces"].set_spans(stages.trace.pieces)
        self.rows["Tokens"].set_spans([span for span in spans if span.sequence is not None])
        self.rows["With template"].set_spans(spans)
        self._show_selection()

    def _fail(self, error: TokstudioError) -> None:
        for view in self.rows.values():
            view.set_spans([])
        self.error.show_error(error, ("Try again", self._ask))

    def _hover(self, view: TokenView, index: int) -> None:
        span = view.spans[index] if index >= 0 else None
        characters = (span.start, span.end) if span and span.sequence is not None else None
        self.input.box.mark([characters] if characters else [])
        self._point_at(characters)

    def _point_at(self, characters: tuple[int, int] | None) -> None:
        """Frame the spans of these characters, or else of the selected ones."""
        start, end = characters or self.input.box.selection()
        for view in self.rows.values():
            spans = enumerate(view.spans if start < end else ())
            inside = [index for index, span in spans if span.overlaps(start, end)]
            view.highlight(inside, reveal=not view.underMouse())

    def _explain(self, view: TokenView, index: int) -> None:
        span = view.spans[index]
        pieces = self.rows["Pieces"].spans if span.sequence is not None else ()
        piece = next((each for each in pieces if each.overlaps(span.start, span.end)), span)
        word = self.input.box.shown_text()[piece.start : piece.end] or span.tokens[0]
        self.word.explain(word, span.ids[0] if span.ids else None)

    def _show_selection(self) -> None:
        if self._stages is None or self.entry is None:
            return
        start, end = self.input.box.selection()
        self._point_at(None)
        self.snippet.setVisible(start < end)
        if start == end:
            self.positions.setText(_HINT)
            return
        found = self._stages.preview.positions(start, end)
        where = f"token positions {found[0]}:{found[-1] + 1}" if found else "no token"
        self.positions.setText(f"Characters {start}:{end} are in {where}, counting the template.")
        self.snippet.set_text(
            mask_snippet(_folder(self.entry), self.input.box.shown_text(), start, end)
        )


def _lines(trace: Trace) -> list[Span]:
    lines = trace.normalized.splitlines(keepends=True)
    return [Span(visible(line), "plain", ends_line=line.endswith("\n")) for line in lines]


def _folder(entry: TokenizerEntry) -> str:
    """What AutoTokenizer is given. A run has no folder until it is exported."""
    path = Path(entry.loadable)
    return str(path.parent) if path.is_file() else entry.loadable or "my-tokenizer"
