"""Text to tokens and ids, and ids back to text."""

from __future__ import annotations

import bisect
from functools import partial

from PySide6.QtCore import QModelIndex, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox

from tokstudio.analysis.preview import Change, Preview, changes
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import MARGIN, STRETCH, TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Badge, Label, fit_lines
from tokstudio.gui.widgets.tiles import Stat, Tile
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokens.text_input import FIRST_TEXT, DecodedView, TextInput
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.workflows.preview import Decoding, TokenCount
from tokstudio.workflows.result import TrainResult

_COLUMNS = {
    "#": "The token's position.",
    "Token": "As the vocabulary spells it.",
    "Id": "input_ids",
    "Type": "token_type_ids",
    "Mask": "attention_mask",
    "Offsets": "The characters that it came from; none for the template's tokens.",
}
_PAUSE_MS = 300


class EncodePanel(EntryPanel):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.preview: Preview | None = None
        self.inputs = (TextInput("Text", FIRST_TEXT), TextInput("Second text"))
        self.pair = QCheckBox("Pair")
        self.show_ids = QCheckBox("Ids")
        self.copy = Button("Copy ids", self._copy_ids, kind="quiet", icon="copy")
        self.error = Banner()
        self.stats = {
            name: Stat(name) for name in ("Tokens", "Characters", "Bytes per token", "Unknown")
        }
        self.tokens = TokenView()
        self.table = CellTable("Encoding", _COLUMNS, wide=[1], numeric=[2, 3, 4, 5], mono=[1])
        self.decoded = DecodedView()
        self.verdict = Badge()
        self.task = TokenizerTask(studio.jobs, self, self._show, self._fail)
        # Counting a long text takes seconds, which the next keystroke must not wait for.
        self._totals = TokenizerTask(
            studio.jobs, self, self._show_totals, self.error.show_error, lane=Lane.FILES
        )
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._arrange()
        self._connect()
        self.show_ids.setChecked(True)

    def _arrange(self) -> None:
        fit_lines(self.decoded, 3)
        self.table.setMinimumSize(390, 130)
        figures = row(*self.stats.values(), STRETCH, self.pair, spacing=MARGIN)
        tokens = Tile("Tokens", (self.tokens, 1), actions=(self.show_ids, self.copy))
        heading = row(Label("Decoded", "strong"), self.verdict, STRETCH)
        self.setLayout(
            column(
                row(*self.inputs),
                figures,
                self.error,
                (row((tokens, 1), (self.table, 1)), 1),
                column(heading, self.decoded, spacing=TIGHT),
                spacing=10,
            )
        )
        self.inputs[1].hide()

    def _connect(self) -> None:
        for sequence, each in enumerate(self.inputs):
            each.box.edited.connect(self._ask)
            each.box.hovered.connect(partial(self._point_at_character, sequence))
        self.pair.toggled.connect(self.inputs[1].setVisible)
        self.pair.toggled.connect(self._ask)
        self.show_ids.toggled.connect(self.tokens.show_ids)
        self.tokens.hovered.connect(lambda index: self._link([index] if index >= 0 else []))
        self.table.setMouseTracking(True)
        self.table.entered.connect(self._point_at_row)
        self.table.selectionModel().currentRowChanged.connect(self._point_at_row)
        self._pause.timeout.connect(self._ask_totals)

    def load(self, entry: TokenizerEntry) -> None:
        box = self.inputs[0].box
        if isinstance(entry.source, TrainResult) and box.text() == FIRST_TEXT:
            # A line of the user's own corpus, of about a sentence's length.
            lines = [line.strip()[:300] for line in entry.source.sample]
            box.set_text(min(lines, key=lambda line: abs(len(line) - 70), default=FIRST_TEXT))
        self._ask()

    def _used(self) -> tuple[TextInput, ...]:
        return self.inputs[: 1 + self.pair.isChecked()]

    def _ask(self) -> None:
        self._totals.drop()
        self._pause.stop()
        if self.entry:
            shown = [each.box.shown_text() for each in self._used()]
            self.task.ask(lazy.workflows.preview.preview, self.entry, *shown)

    def _ask_totals(self) -> None:
        if self.entry:
            texts = [each.box.text() for each in self._used()]
            self._totals.ask(lazy.workflows.preview.token_count, self.entry, *texts)

    def _show(self, preview: Preview) -> None:
        self.preview = preview
        if self.error.text():
            self.error.clear()
        self.tokens.set_spans(preview.spans)
        self.table.set_cells(len(preview.ids), partial(_cell, preview))
        self._link([])
        found: list[Change] = []
        for each, decoded in zip(
            self._used(), (preview.decoded, preview.decoded_pair), strict=False
        ):
            found += [Change("same", "\n")] * bool(found)
            found += changes(each.box.shown_text(), decoded or "")
        self.decoded.set_changes(found)
        if preview.exact:
            self.verdict.set_badge("Exactly the text", "success")
        else:
            self.verdict.set_badge(
                "Differs: lost text is struck through, new text underlined", "warning"
            )
        if any(each.box.rest for each in self._used()):
            self._blank_stats("…")
            self._pause.start()
        else:
            self._show_totals(
                TokenCount(len(preview.ids), preview.unknown_count, preview.text_bytes)
            )

    def _show_totals(self, totals: TokenCount) -> None:
        self.stats["Tokens"].set_value(f"{totals.tokens:,}")
        self.stats["Characters"].set_value(
            f"{sum(len(each.box.text()) for each in self._used()):,}"
        )
        self.stats["Bytes per token"].set_value(f"{totals.text_bytes / max(totals.tokens, 1):.2f}")
        self.stats["Unknown"].set_value(f"{totals.unknown_count:,}")

    def _blank_stats(self, value: str) -> None:
        for stat in self.stats.values():
            stat.set_value(value)

    def _fail(self, error: TokstudioError) -> None:
        self.preview = None
        self.tokens.set_spans([])
        self.table.set_rows([])
        self.decoded.set_changes([])
        self.verdict.set_badge("Not encoded")
        self._blank_stats("–")
        self.error.show_error(error, ("Try again", self._ask))

    def _point_at_character(self, sequence: int, character: int) -> None:
        spans = enumerate(self.tokens.spans)
        self._link([i for i, span in spans if span.overlaps(character, character + 1, sequence)])

    def _point_at_row(self, index: QModelIndex) -> None:
        if index.isValid() and self.tokens.spans:
            after = bisect.bisect(self.tokens.spans, index.row(), key=lambda span: span.position)
            self._mark([after - 1])

    def _link(self, indices: list[int]) -> None:
        """Show the same tokens in the text, among the spans and in the table."""
        if indices:
            self.table.selectRow(self.tokens.spans[indices[0]].position)
        else:
            self.table.clearSelection()
        self._mark(indices)

    def _mark(self, indices: list[int]) -> None:
        spans = [self.tokens.spans[index] for index in indices]
        self.tokens.highlight(indices, reveal=not self.tokens.underMouse())
        for sequence, each in enumerate(self.inputs):
            each.box.mark((span.start, span.end) for span in spans if span.sequence == sequence)

    def _copy_ids(self) -> None:
        QGuiApplication.clipboard().setText(str(self.preview.ids if self.preview else []))


def _cell(preview: Preview, position: int, column: int) -> object:
    start, end = preview.offsets[position]
    return (
        position,
        preview.tokens[position],
        preview.ids[position],
        preview.type_ids[position],
        preview.attention_mask[position],
        "" if preview.sequence_ids[position] is None else f"{start}–{end}",
    )[column]


class DecodePanel(EntryPanel):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.ids = TextInput("Ids")
        self.ids.box.setPlaceholderText("Paste ids: 17 204 9, [17, 204, 9] or tensor([[17, 204]])")
        self.error = Banner()
        self.tokens = TokenView()
        self.tokens.show_ids(True)
        self.decoded = DecodedView()
        fit_lines(self.decoded, 4)
        self.task = TokenizerTask(studio.jobs, self, self._show, self._fail)
        self.setLayout(
            column(
                self.ids,
                Label("Masked labels (-100) are left out.", "caption"),
                self.error,
                Label("Decoded", "strong"),
                self.decoded,
                (Tile("Tokens", (self.tokens, 1)), 1),
            )
        )
        self.ids.box.edited.connect(self._ask)

    def load(self, entry: TokenizerEntry) -> None:
        self._ask()

    def _ask(self) -> None:
        if self.entry:
            self.task.ask(lazy.workflows.preview.decode_ids, self.entry, self.ids.box.text())

    def _show(self, decoding: Decoding) -> None:
        self.error.clear()
        self.tokens.set_spans(decoding.spans)
        self.decoded.set_changes([Change("same", decoding.text)])

    def _fail(self, error: TokstudioError) -> None:
        self._show(Decoding("", []))
        self.error.show_error(error)
