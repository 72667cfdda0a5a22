"""A corpus's sources: their list, and for one its first lines, its reading and its faults."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from tokstudio.corpus.encodings import ENCODINGS
from tokstudio.corpus.errors import Candidate, EncodingError, FieldError, RecordError
from tokstudio.corpus.sources import source_name
from tokstudio.corpus.survey.facts import SourceFacts
from tokstudio.display import byte_size, counted, printable
from tokstudio.gui.theme import icon, mono_font, theme
from tokstudio.gui.widgets.banner import Action, Banner
from tokstudio.gui.widgets.boxes import GAP, SECTION, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.corpus.account import AccountLine
from tokstudio.gui.widgets.options_form import CONTROL_WIDTH, ComboBox, SpinBox
from tokstudio.gui.widgets.tables import RIGHT, fit_rows, style_table
from tokstudio.gui.widgets.text import Label, describe, fit_lines, tooltip
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles
from tokstudio.recipe.corpus import MAX_WEIGHT, Source, field_names

_MOST_CANDIDATE_TILES = 9
_LINES_SHOWN = 7


class SourceDetails(QWidget):
    #: The name of one of the source's fields, and the value that the user gave it.
    edited = Signal(str, object)
    skip_requested = Signal()
    retry_requested = Signal()
    remove_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.banner = Banner()
        self.preview = _listing("First lines")
        self.encoding, self.field = ComboBox(), ComboBox()
        self._shown: object = None
        self._candidates = column()
        self.weight = SpinBox()
        self.weight.setDecimals(2)
        self.weight.setRange(0.01, MAX_WEIGHT)
        self.weight.setSingleStep(0.5)
        self.weight.setPrefix("× ")
        self.preview.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.account = AccountLine()
        self._field_section = _titled("Text field", self.field, "The column that holds the text.")
        self._encoding_section = _titled(
            "Encoding", self.encoding, "Change it if the first lines look garbled."
        )
        about_weight = Source.model_fields["weight"].description or ""
        weight = _titled("Weight", self.weight, about_weight)
        settings = panel(column(self._field_section, self._encoding_section, weight, STRETCH))
        settings.setFixedWidth(CONTROL_WIDTH)
        lines = column(_titled("First lines", self.preview, ""), STRETCH)
        self._reading = panel(row((lines, 1), settings, spacing=SECTION))
        self.setLayout(column(self.banner, self._candidates, self._reading, self.account))
        for name, box in (("encoding", self.encoding), ("text_field", self.field)):
            box.currentIndexChanged.connect(partial(self._picked, name, box))
        self.weight.valueChanged.connect(partial(self.edited.emit, "weight"))

    def show_source(self, source: Source, facts: SourceFacts | None) -> None:
        if self.weight.value() != source.weight:
            with QSignalBlocker(self.weight):
                self.weight.setValue(source.weight)
        shown = (source.location, source.encoding, source.text_field, facts)
        if shown == self._shown:
            return
        self._shown = shown
        facts = facts or SourceFacts()
        self.preview.setPlainText(_lines(facts.first_lines))
        self._show_choices(source, facts)
        self._show_error(source, facts)
        self._show_account(source, facts)

    def _show_choices(self, source: Source, facts: SourceFacts) -> None:
        found = ", ".join(ENCODINGS.get(name, name) for name in facts.encodings)
        _fill(self.encoding, source.encoding, found, ENCODINGS)
        is_encoded = facts.encodings or not facts.formats
        self._encoding_section.setVisible(source.kind in ("path", "hub") and bool(is_encoded))
        examples = {item.name: f"{item.name}: {_example(item)}" for item in facts.candidates}
        _fill(self.field, source.text_field, ", ".join(facts.fields), examples)
        self._field_section.setVisible(bool(facts.candidates or source.text_field))

    def _show_error(self, source: Source, facts: SourceFacts) -> None:
        error = facts.error
        clear(self._candidates)
        self._reading.show()
        if isinstance(error, FieldError) and error.candidates:
            self.banner.show_message(f"{error.cause} Which one should be used?", "warning")
            if len(error.candidates) <= _MOST_CANDIDATE_TILES:
                tiles = ChoiceTiles(
                    Alternative(item.name, item.name, _example(item)) for item in error.candidates
                )
                tiles.chosen.connect(partial(self.edited.emit, "text_field"))
                add(self._candidates, tiles)
                self._reading.hide()
        elif isinstance(error, RecordError):
            self.banner.show_message(error.cause, "danger", *self._record_remedies(error))
        elif error:
            # A setting of the user's own may be the cause, so it stays within reach.
            self._reading.setVisible(
                bool(facts.first_lines or source.encoding or source.text_field)
            )
            retry = ("Try again", self.retry_requested.emit)
            self.banner.show_error(error, retry, ("Remove", self.remove_requested.emit))
        elif facts.account.bad_records:
            skipped = counted(facts.account.bad_records, "bad record")
            self.banner.show_message(f"Skipping {skipped} in the part that was looked at.")
        else:
            self.banner.clear()

    def _record_remedies(self, error: RecordError) -> Iterable[Action]:
        if isinstance(error, EncodingError) and error.likely:
            name = ENCODINGS.get(error.likely, error.likely)
            yield f"Read as {name}", partial(self.edited.emit, "encoding", error.likely)
        yield "Skip bad records", self.skip_requested.emit
        yield "I have corrected it", self.retry_requested.emit

    def _show_account(self, source: Source, facts: SourceFacts) -> None:
        account = facts.account
        # Beside a bad record, the figures are those of skipping it, which the user has not chosen.
        is_known = account.found.files and not isinstance(facts.error, RecordError)
        summary = account.summary(complete=facts.complete) if is_known else ""
        self.account.show_account(summary, list(account.details(source_name(source))))

    def _picked(self, name: str, box: ComboBox, _: int) -> None:
        self.edited.emit(name, box.currentData())


def _listing(name: str) -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setAccessibleName(name)
    box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    box.setAcceptDrops(False)
    box.setFont(mono_font())
    fit_lines(box, _LINES_SHOWN)
    return box


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def _titled(title: str, control: QWidget, help_text: str) -> QWidget:
    describe(control, title, help_text)
    return panel(column(Label(title, "caption"), control, spacing=GAP // 4))


def _example(candidate: Candidate) -> str:
    text = printable(" ".join(candidate.example.split()))
    return text if len(text) <= 80 else f"{text[:79]}…"


def _fill(
    box: ComboBox, chosen: str | tuple[str, ...], found: str, labels: Mapping[str, str]
) -> None:
    """Offer the automatic choice, which names what was found, and then each value."""
    automatic = f"{printable(found)} (found)" if found and not chosen else "Automatic"
    choices: dict[object, str] = {"": automatic}
    choices |= labels.items()
    choices.setdefault(chosen, ", ".join(field_names(chosen)))
    with QSignalBlocker(box):
        box.clear()
        for value, label in choices.items():
            box.addItem(label, value)
        box.setCurrentIndex(list(choices).index(chosen))


_HEADINGS = ("Source", "Holds", "Size", "Share")
_ICONS = {"path": "file", "hub": "cloud", "text": "paste", "sample": "sparkle"}
_MOST_ROWS_SHOWN = 6


class SourceTable(QTableWidget):
    remove_requested = Signal()

    def __init__(self) -> None:
        super().__init__(0, len(_HEADINGS))
        self._shown: tuple[Sequence[Source], Sequence[SourceFacts | None]] = ((), ())
        self.setHorizontalHeaderLabels(_HEADINGS)
        style_table(self, "Sources")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        for index in (0, 1):
            header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        for index in (2, 3):
            header.resizeSection(index, self.fontMetrics().horizontalAdvance("999 bytes") + 24)
            if item := self.horizontalHeaderItem(index):
                item.setTextAlignment(RIGHT)
        theme.changed.connect(self._draw)

    def show_sources(self, sources: Sequence[Source], facts: Sequence[SourceFacts | None]) -> None:
        """A source's facts are None until it has been looked at."""
        self._shown = (sources, facts)
        with QSignalBlocker(self):
            self.setRowCount(len(sources))
        self._draw()
        fit_rows(self, _MOST_ROWS_SHOWN)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_requested.emit()
        else:
            super().keyPressEvent(event)

    def _draw(self) -> None:
        pairs = list(zip(*self._shown, strict=True))
        amounts = [source.weight * facts.text_bytes if facts else 0 for source, facts in pairs]
        total = sum(amounts)
        for index, (source, facts) in enumerate(pairs):
            texts = (
                printable(source_name(source)),
                _holds(facts),
                byte_size(facts.size) if facts and facts.files else "",
                _percent(amounts[index] / total) if amounts[index] else "",
            )
            name, holds, *figures = items = list(map(QTableWidgetItem, texts))
            name.setIcon(icon(_icon(source, facts), "muted"))
            name.setToolTip(tooltip(source.location if source.kind == "path" else ""))
            holds.setForeground(theme.color("danger" if facts and facts.error else "muted"))
            for item in figures:
                item.setTextAlignment(RIGHT)
            for place, item in enumerate(items):
                self.setItem(index, place, item)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _icon(source: Source, facts: SourceFacts | None) -> str:
    if facts and facts.error:
        return "warning"
    is_folder = source.kind == "path" and facts and facts.files > 1
    return "folder" if is_folder else _ICONS[source.kind]


def _holds(facts: SourceFacts | None) -> str:
    if facts is None:
        return "Looking…"
    if facts.error:
        needs_field = isinstance(facts.error, FieldError) and facts.candidates
        return "Choose its text field" if needs_field else "Cannot be used"
    files = facts.account.found.files - facts.account.count("file")
    parts = [counted(files, "file")] * (files > 1) + [", ".join(facts.formats)]
    left_out = sum(item.count for item in facts.account.left_out if item.unit != "word")
    text = " · ".join(parts + [f"{left_out:,} left out"] * bool(left_out))
    return text[:1].upper() + text[1:]
