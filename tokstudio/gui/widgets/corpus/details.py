"""A corpus's sources: their list, and for one its text, its reading and its faults."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from tokstudio.corpus.encodings import ENCODINGS
from tokstudio.corpus.errors import Candidate, CountError, EncodingError, FieldError, RecordError
from tokstudio.corpus.sources import source_name
from tokstudio.corpus.survey.facts import SourceFacts
from tokstudio.display import byte_size, counted, printable
from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import icon, theme
from tokstudio.gui.widgets.banner import Action, Banner
from tokstudio.gui.widgets.boxes import GAP, SECTION, STRETCH, column, panel, row
from tokstudio.gui.widgets.corpus.account import AccountLine
from tokstudio.gui.widgets.corpus.browser import FileBrowser
from tokstudio.gui.widgets.options_form import CONTROL_WIDTH, ComboBox, SpinBox
from tokstudio.gui.widgets.tables import RIGHT, fit_rows, one_line, style_table
from tokstudio.gui.widgets.text import Label, describe, tooltip
from tokstudio.recipe.corpus import MAX_WEIGHT, NO_COUNTS, Corpus, Source, field_names

_MOST_FIELDS_SHOWN = 5


class SourceDetails(QWidget):
    #: The name of one of the source's fields, and the value that the user gave it.
    edited = Signal(str, object)
    skip_requested = Signal()
    retry_requested = Signal()
    remove_requested = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.banner = Banner()
        self.browser = FileBrowser(studio)
        self.fields = FieldTicks()
        self.encoding, self.count = ComboBox(), ComboBox()
        self._shown: object = None
        self.weight = SpinBox()
        self.weight.setDecimals(2)
        self.weight.setRange(0.01, MAX_WEIGHT)
        self.weight.setSingleStep(0.5)
        self.weight.setPrefix("× ")
        self.account = AccountLine()
        self._field_section = _titled(
            "Text fields: tick one or several",
            self.fields,
            "The ticked fields of a record make one document, in the order of ticking.",
        )
        self._encoding_section = _titled(
            "Encoding", self.encoding, "Change it if the text looks garbled."
        )
        self._count_section = _titled(
            "Count field", self.count, "The column that says how often each row occurs."
        )
        for section in (self._count_section, self._encoding_section):
            section.setFixedWidth(CONTROL_WIDTH)
        weight = _titled("Weight", self.weight, Source.model_fields["weight"].description or "")
        weight.setFixedWidth(CONTROL_WIDTH // 2)
        self.settings = row(self._count_section, self._encoding_section, weight, spacing=SECTION)
        self._reading = panel(column(self.browser, row(self.settings, STRETCH), spacing=12))
        # The banner goes with the first tick, and must not move the next box from under the mouse.
        self.setLayout(column(self._field_section, self.banner, self._reading, self.account))
        for name, box in (("encoding", self.encoding), ("count_field", self.count)):
            box.currentIndexChanged.connect(partial(self._picked, name, box))
        self.fields.ticked.connect(partial(self.edited.emit, "text_field"))
        self.weight.valueChanged.connect(partial(self.edited.emit, "weight"))

    def show_source(self, corpus: Corpus, source: Source, facts: SourceFacts | None) -> None:
        self.browser.show_source(corpus, source, facts)
        if self.weight.value() != source.weight:
            with QSignalBlocker(self.weight):
                self.weight.setValue(source.weight)
        shown = (source.identity, source.encoding, source.text_field, source.count_field, facts)
        if shown == self._shown:
            return
        self._shown = shown
        facts = facts or SourceFacts()
        self._show_choices(source, facts)
        self._show_error(source, facts)
        self._show_account(source, facts)

    def _show_choices(self, source: Source, facts: SourceFacts) -> None:
        found = ", ".join(ENCODINGS.get(name, name) for name in facts.encodings)
        _fill(self.encoding, source.encoding, found, ENCODINGS)
        is_encoded = facts.encodings or not facts.formats
        self._encoding_section.setVisible(
            source.kind in ("path", "hub", "url") and bool(is_encoded)
        )
        self.fields.show_fields(facts.candidates, field_names(source.text_field) or facts.fields)
        self._field_section.setVisible(bool(facts.candidates or source.text_field))
        names = {name: printable(name) for name in facts.count_candidates}
        found = ", ".join(facts.account.count_fields)
        _fill(self.count, source.count_field, found, {NO_COUNTS: "None: each row once"} | names)
        self._count_section.setVisible(bool(names or found or source.count_field))

    def _show_error(self, source: Source, facts: SourceFacts) -> None:
        error = facts.error
        self._reading.show()
        if isinstance(error, FieldError) and error.candidates:
            self.banner.show_message(f"{error.cause} Tick those to use.", "warning")
            self._reading.hide()
        elif isinstance(error, CountError):
            off = ("Read without counts", partial(self.edited.emit, "count_field", NO_COUNTS))
            message = f"{error.cause} {error.advice}."
            self.banner.show_message(message, "danger", off, *self._record_remedies(error))
        elif isinstance(error, RecordError):
            self.banner.show_message(error.cause, "danger", *self._record_remedies(error))
        elif error:
            # A setting of the user's own may be the cause, so it stays within reach.
            self._reading.setVisible(bool(facts.has_text or source.encoding or source.text_field))
            retry = ("Try again", self.retry_requested.emit)
            self.banner.show_error(error, retry, ("Remove", self.remove_requested.emit))
        elif facts.account.bad_records:
            skipped = counted(facts.account.bad_records, "bad record")
            self.banner.show_message(f"Skipping {skipped} in the part that was looked at.")
        elif facts.account.count_fields:
            name = printable(facts.account.count_fields[0])
            self.banner.show_message(
                f"A frequency list: each row counts as often as “{name}” says."
            )
        elif facts.account.offered_counts:
            name = facts.account.offered_counts[0]
            use = ("Use as counts", partial(self.edited.emit, "count_field", name))
            message = f"Each row counts once. Does “{printable(name)}” say how often it occurs?"
            self.banner.show_message(message, "info", use)
        else:
            self.banner.clear()

    def _record_remedies(self, error: RecordError | CountError) -> Iterable[Action]:
        if isinstance(error, EncodingError) and error.likely:
            name = ENCODINGS.get(error.likely, error.likely)
            yield f"Read as {name}", partial(self.edited.emit, "encoding", error.likely)
        if isinstance(error, RecordError):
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


class FieldTicks(QTableWidget):
    """The fields that hold text, each with an example and a box to tick."""

    #: The names of all the ticked ones.
    ticked = Signal(object)

    def __init__(self) -> None:
        super().__init__(0, 2)
        self._names: list[str] = []
        self._chosen: tuple[str, ...] = ()
        style_table(self, "Text fields")
        self.horizontalHeader().hide()
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.cellClicked.connect(self._toggle)

    def show_fields(self, candidates: Sequence[Candidate], chosen: tuple[str, ...]) -> None:
        examples = {item.name: " ".join(item.example.split()) for item in candidates}
        examples |= {name: "" for name in chosen if name not in examples}
        self._names, self._chosen = list(examples), chosen
        self.setRowCount(len(examples))
        for index, (name, example) in enumerate(examples.items()):
            box = QTableWidgetItem(one_line(name))
            # A click anywhere in the row ticks it, so the box must not do so too.
            box.setFlags(box.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            box.setCheckState(Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
            self.setItem(index, 0, box)
            self.setItem(index, 1, QTableWidgetItem(one_line(example)))
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + SECTION, CONTROL_WIDTH))
        # Half a row shows that there are more.
        rows = min(len(examples), _MOST_FIELDS_SHOWN + 0.5)
        height = rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(round(height) + 2 * self.frameWidth())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentRow() >= 0:
            self._toggle(self.currentRow())
        else:
            super().keyPressEvent(event)

    def _toggle(self, index: int) -> None:
        name = self._names[index]
        others = tuple(each for each in self._chosen if each != name)
        self.ticked.emit(others if name in self._chosen else (*others, name))


def _titled(title: str, control: QWidget, help_text: str) -> QWidget:
    describe(control, title, help_text)
    return panel(column(Label(title, "caption"), control, STRETCH, spacing=GAP // 4))


def _fill(box: ComboBox, chosen: str, found: str, labels: Mapping[str, str]) -> None:
    """Offer the automatic choice, which names what was found, and then each value."""
    automatic = f"{printable(found)} (found)" if found and not chosen else "Automatic"
    choices = {"": automatic, **labels}
    choices.setdefault(chosen, chosen)
    with QSignalBlocker(box):
        box.clear()
        for value, label in choices.items():
            box.addItem(label, value)
        box.setCurrentIndex(list(choices).index(chosen))


_HEADINGS = ("Source", "Holds", "Size", "Share")
_ICONS = {"path": "file", "hub": "cloud", "url": "link", "text": "paste", "sample": "sparkle"}
_MOST_ROWS_SHOWN = 6
_MOST_FORMATS_NAMED = 3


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
            name.setToolTip(tooltip(source.location if source.kind in ("path", "url") else ""))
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
    kinds = len(facts.formats)
    formats = counted(kinds, "format") if kinds > _MOST_FORMATS_NAMED else ", ".join(facts.formats)
    parts = [counted(files, "file")] * (files > 1) + [formats]
    parts += ["frequency list"] * bool(facts.account.count_fields)
    left_out = sum(item.count for item in facts.account.left_out if item.unit != "word")
    text = " · ".join(parts + [f"{left_out:,} left out"] * bool(left_out))
    return text[:1].upper() + text[1:]
