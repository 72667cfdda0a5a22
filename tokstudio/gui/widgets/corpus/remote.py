"""The dialog that adds a Hub dataset or an address, after showing what it holds."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from tokstudio.corpus.survey.facts import Offer
from tokstudio.display import byte_size, counted, printable
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.boxes import GAP, TIGHT, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.tables import RIGHT, style_table
from tokstudio.gui.widgets.text import ElidedLabel, Label
from tokstudio.hub.names import endpoint, repo_problem
from tokstudio.hub.waiting import WAITING
from tokstudio.jobs.lazy import lazy
from tokstudio.progress import Update
from tokstudio.recipe.addresses import dataset_of_page, is_url
from tokstudio.recipe.corpus import HUB_PREFIX, Source
from tokstudio.recipe.problems import RecipeError

#: Of more than this, a sample of this size is offered first.
SAMPLE_BYTES = 1_000_000_000
_HEADINGS = ("Subset", "Split", "Files", "Size")
#: A longer list gets a search box.
_FEW = 6
_Check = Qt.CheckState


class RemoteDialog(Dialog):
    """Nothing is sent until the user asks to look a name up."""

    #: The sources, and the size of the sample to take, or 0.
    chosen = Signal(list, object)

    def __init__(self, parent: QWidget, studio: Studio, *, hub: bool) -> None:
        name = QLineEdit(placeholderText="owner/name" if hub else "s3://bucket/folder")
        name.setAccessibleName("Dataset name" if hub else "Address")
        look, advice = Button("Look up", icon="search"), Label(role="muted", wrap=True)
        found = _Found()
        view = StateView(found)
        super().__init__(
            parent,
            "Add a Hub dataset" if hub else "Add text from an address",
            "Give its name or the address of its page. A folder, a pattern or @revision may follow."
            if hub
            else "A file at https://, or a file, a folder or a pattern at s3:// or gs://.",
            column(row((name, 1), look), advice, spacing=TIGHT),
            (view, 1),
            accept="Add",
            reject="Cancel",
        )
        self.name, self.found, self.view, self._look, self._advice = name, found, view, look, advice
        self._is_hub = hub
        self._listing = studio.task(Lane.FILES, self, self._show_offers, self._failed)
        self._rows = studio.task(Lane.FILES, self, found.show_rows, found.show_no_rows)
        self._listing.updated.connect(self._follow)
        self._rows.updated.connect(found.follow)
        look.setAutoDefault(True)
        look.clicked.connect(self._look_up)
        name.textChanged.connect(self._start_over)
        found.ticked.connect(self._enable)
        found.selected.connect(self._preview)
        self.finished.connect(self._stop)
        self.accepted.connect(lambda: self.chosen.emit(found.sources, found.sample_bytes))
        self._start_over()
        self.resize(760, 640)
        name.setFocus()

    def _source(self) -> Source | str:
        """What the name means, or else what is wrong with it."""
        typed = self.name.text().strip()
        if typed.startswith(f"{endpoint()}/"):
            typed = dataset_of_page(typed) or typed
        if not (is_url(typed) or self._is_hub):
            return "Start with https://, s3:// or gs://."
        try:
            source = Source.parse(typed if is_url(typed) else HUB_PREFIX + typed.strip("/"))
        except (RecipeError, ValueError):
            return "The weight after :: is out of range."
        if source.kind != "hub":
            return source
        parts = source.location.split("/")
        problem = repo_problem("/".join(parts[:2])) if parts[1:] else "Write it as owner/name."
        return problem or source

    def _stop(self) -> None:
        self._listing.drop()
        self._rows.drop()

    def _start_over(self) -> None:
        self._stop()
        source, is_typed = self._source(), bool(self.name.text().strip())
        advice = source if isinstance(source, str) and is_typed else ""
        if isinstance(source, Source) and source.has_secret:
            advice = "Its password or query is never saved, so you will give it again next time."
        self._advice.setText(advice)
        self._advice.setVisible(bool(advice))
        self._look.setEnabled(isinstance(source, Source))
        self.view.show_empty(
            "See what it holds first",
            "Looking it up fetches its list of files and a few rows, and nothing more.",
            icon="cloud",
        )
        self._enable()

    def _look_up(self) -> None:
        if isinstance(source := self._source(), Source):
            self._stop()
            self.view.show_busy("Looking it up", "", ("Stop", self._start_over))
            self._listing.start(lazy.workflows.queries.remote.offers, source)
            self._enable()

    def _follow(self, update: Update) -> None:
        if update.stage == WAITING:
            self.view.message.setText(_waiting(update))

    def _failed(self, error: TokstudioError) -> None:
        self.view.show_failed("It cannot be added", error, ("Try again", self._look_up))

    def _show_offers(self, offers: list[Offer]) -> None:
        self.view.show_content()
        self.found.show_offers(offers)

    def _preview(self, source: Source) -> None:
        self._rows.start(lazy.workflows.queries.remote.first_rows, source)

    def _enable(self) -> None:
        is_shown = self.view.state == "content"
        self.accept_button.setEnabled(is_shown and bool(self.found.sources))
        (self.accept_button if is_shown else self._look).setDefault(True)


class _Found(QWidget):
    """The subsets and splits to tick, the first rows of one, and what the ticked ones come to."""

    ticked = Signal()
    #: The source whose first rows are wanted.
    selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._offers: list[Offer] = []
        self.search = QLineEdit(placeholderText="Find a subset", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a subset")
        self.table = QTableWidget(0, len(_HEADINGS))
        self.table.setHorizontalHeaderLabels(_HEADINGS)
        style_table(self.table, "Subsets and splits")
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for index in (2, 3):
            if item := self.table.horizontalHeaderItem(index):
                item.setTextAlignment(RIGHT)
        self.rows = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.rows.setAccessibleName("First rows")
        self.rows.setAcceptDrops(False)
        self._caption, self.total = ElidedLabel(role="caption"), Label(role="strong", wrap=True)
        self.sample = QCheckBox(f"Take a sample of {byte_size(SAMPLE_BYTES)} from all over it")
        self.sample.setChecked(True)
        self._choices = panel(column(self.search, (self.table, 1), spacing=TIGHT))
        self.setLayout(
            column(
                (self._choices, 3),
                (column(self._caption, (self.rows, 1), spacing=GAP // 4), 2),
                column(self.total, self.sample, spacing=TIGHT),
            )
        )
        self.search.textChanged.connect(self._filter)
        self.sample.toggled.connect(self._add_up)
        self.table.itemChanged.connect(self._add_up)
        self.table.itemSelectionChanged.connect(self._select)

    @property
    def sources(self) -> list[Source]:
        return [offer.source for offer in self._ticked()]

    @property
    def sample_bytes(self) -> int:
        return SAMPLE_BYTES * (self.sample.isChecked() and not self.sample.isHidden())

    def show_offers(self, offers: list[Offer]) -> None:
        self._offers = offers
        with QSignalBlocker(self.table):
            self.table.setRowCount(0)
            self.table.setRowCount(len(offers))
            for index, offer in enumerate(offers):
                texts = (offer.subset or "All", offer.split, f"{offer.files:,}")
                items = [QTableWidgetItem(printable(t)) for t in (*texts, byte_size(offer.size))]
                is_ticked = offer.is_default or len(offers) == 1
                items[0].setCheckState(_Check.Checked if is_ticked else _Check.Unchecked)
                for place, item in enumerate(items):
                    if place > 1:
                        item.setTextAlignment(RIGHT)
                    self.table.setItem(index, place, item)
        self.search.clear()
        self.search.setVisible(len(offers) > _FEW)
        self._choices.setVisible(len(offers) > 1)
        self.table.setCurrentCell(next((at for at, o in enumerate(offers) if o.is_default), 0), 0)
        self._add_up()

    def show_rows(self, rows: list[str]) -> None:
        self.rows.setPlaceholderText("Its first files hold no text.")
        self.rows.setPlainText("\n\n".join(printable(" ".join(each.split())) for each in rows))

    def show_no_rows(self, error: TokstudioError) -> None:
        self.rows.setPlainText(printable(str(error)))

    def follow(self, update: Update) -> None:
        if update.stage == WAITING:
            self.rows.setPlaceholderText(_waiting(update))

    def _ticked(self) -> list[Offer]:
        return [
            offer
            for index, offer in enumerate(self._offers)
            if (item := self.table.item(index, 0)) and item.checkState() == _Check.Checked
        ]

    def _select(self) -> None:
        if self.table.selectedItems():
            offer = self._offers[self.table.currentRow()]
            of = f" of {offer.subset}, {offer.split}" if offer.subset else ""
            self._caption.setText(printable(f"First rows{of}"))
            self.rows.clear()
            self.rows.setPlaceholderText("Fetching a few rows…")
            self.selected.emit(offer.source)

    def _filter(self, wanted: str) -> None:
        for index, offer in enumerate(self._offers):
            text = f"{offer.subset} {offer.split}".casefold()
            self.table.setRowHidden(index, wanted.strip().casefold() not in text)

    def _add_up(self) -> None:
        ticked = self._ticked()
        size, files = sum(offer.size for offer in ticked), sum(offer.files for offer in ticked)
        self.sample.setVisible(size > SAMPLE_BYTES)
        amount = f"{counted(len(ticked), 'source')}, {counted(files, 'file')}, {byte_size(size)}."
        fetched = "what the sample needs" if self.sample_bytes else "all the text"
        self.total.setText(
            f"{amount} Training will fetch {fetched}."
            if ticked
            else "Tick what you want. Each becomes a source of its own."
        )
        self.ticked.emit()


def _waiting(update: Update) -> str:
    return f"The server is busy. Trying again in {update.total - update.done:.0f} s."
