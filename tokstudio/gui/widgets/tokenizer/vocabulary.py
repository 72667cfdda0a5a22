"""A vocabulary of any size: to search, sort and save, and to count in a corpus."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit

from tokstudio.analysis.figures import TEXT_NAMES
from tokstudio.analysis.trace import Span
from tokstudio.analysis.vocabulary import Column, Query, Usage, VocabularyTable
from tokstudio.display import counted
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import MARGIN, STRETCH, TIGHT, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.in_use import corpora_in_use
from tokstudio.gui.widgets.corpus.picker import CorpusLine
from tokstudio.gui.widgets.options_form import ComboBox
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.states import ProgressPanel, StateView
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Badge, Label, describe
from tokstudio.gui.widgets.tiles import Snippet, Stat, Tile
from tokstudio.gui.widgets.tokenizer.entries import EntryPanel, TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy

_COLUMNS: dict[Column, tuple[str, str]] = {
    "id": ("Id", ""),
    "token": ("Token", "The text that it stands for, with spaces shown."),
    "raw": ("Raw", "As tokenizer.json spells it."),
    "length": ("Length", "In characters, without word markers."),
    "script": ("Script", "Of its first letter."),
    "frequency": ("Frequency", "Occurrences in the text named under the table."),
}
_SIZES = {
    "vocab_size": "The model's own entries, without tokens added afterwards.",
    "len(tokenizer)": "All entries, added tokens included.",
    "Embedding rows": "The highest id and one. A model needs this many.",
}
_MODES = {"text": "Text", "regex": "Regex", "id": "Id"}
#: Longer tokens share the plot's last bar.
_LONGEST_PLOTTED = 24


class VocabularyPanel(EntryPanel):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.ids: Sequence[int] = ()
        self._table: VocabularyTable | None = None
        self.stats = {name: Stat(name) for name in _SIZES}
        self.resize_line = Snippet("A model made before the added tokens needs more rows")
        self.search = QLineEdit(placeholderText="Search")
        self.mode = ComboBox()
        self.unused = QCheckBox("Unused")
        self.found = Label(role="muted")
        self.message = Banner()
        self.rows = CellTable(
            "Vocabulary", dict(_COLUMNS.values()), wide=[1, 2], numeric=[0, 3, 5], mono=[1, 2]
        )
        self.lengths = Plot("Token lengths", "Characters", "Tokens")
        self.usage = UsagePanel(studio)
        self._loading = TokenizerTask(studio.jobs, self, self._show_table)
        self._searching = TokenizerTask(studio.jobs, self, self._show_rows, self.message.show_error)
        self._saving = TokenizerTask(
            studio.jobs,
            self,
            self._saved,
            self.message.show_error,
            lane=Lane.FILES,
        )
        self._prepare_controls()
        self._arrange()
        self._connect()

    def _prepare_controls(self) -> None:
        for name, meaning in _SIZES.items():
            describe(self.stats[name], name, meaning)
        for mode, label in _MODES.items():
            self.mode.addItem(label, mode)
        self.mode.setMinimumWidth(90)
        self.search.setAccessibleName("Search the vocabulary")
        describe(self.mode, "Search by", "Ids may be ranges, such as 100-120.")
        describe(self.unused, "Unused", "Only tokens that the counted text never uses.")
        self.unused.setEnabled(False)
        header = self.rows.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        self.rows.setMinimumHeight(280)
        self.lengths.setFixedHeight(240)

    def _arrange(self) -> None:
        save = Button("Save as CSV", self._save, kind="quiet", icon="download")
        content = column(
            row(*self.stats.values(), STRETCH, self.found, save, spacing=MARGIN),
            row((self.search, 1), self.mode, self.unused),
            self.message,
            (self.rows, 1),
            self.usage,
            self.resize_line,
            Tile("", self.lengths),
        )
        self.view = StateView(panel(content))
        self.setLayout(column(self.view))

    def _connect(self) -> None:
        self.search.textChanged.connect(self._search)
        self.mode.currentIndexChanged.connect(self._search)
        self.unused.toggled.connect(self._search)
        self.rows.horizontalHeader().sortIndicatorChanged.connect(self._search)
        self.rows.selection_changed.connect(self._select)
        self.usage.changed.connect(self._search)
        self._loading.failed.connect(lambda error: self.view.show_failed("Not loaded", error))

    def load(self, entry: TokenizerEntry) -> None:
        self._table = None
        self._searching.drop()
        self._show_rows(())
        self.usage.set_entry(entry)
        self.view.show_busy("Loading the vocabulary")
        self._loading.ask(lazy.workflows.queries.inspect.table, entry)

    def _show_table(self, table: VocabularyTable) -> None:
        self._table, sizes = table, table.sizes
        for stat, size in zip(
            self.stats.values(), (sizes.vocab_size, sizes.length, sizes.embedding_rows), strict=True
        ):
            stat.set_value(f"{size:,}")
        self.resize_line.set_text(sizes.resize_line)
        self.resize_line.setVisible(bool(sizes.resize_line))
        lengths = {key: count for key, count in table.lengths.items() if key < _LONGEST_PLOTTED}
        longer = sum(table.lengths.values()) - sum(lengths.values())
        lengths |= {_LONGEST_PLOTTED: longer} if longer else {}
        self.lengths.set_series(
            [Series("Tokens", [*lengths], [*lengths.values()], "bars")],
            marks=[(_LONGEST_PLOTTED, "or more")] if longer else [],
        )
        self.view.show_content()
        self._search()

    def _frequencies(self) -> Sequence[int] | None:
        return self.usage.usage.frequencies if self.usage.usage else None

    def _search(self) -> None:
        self.unused.setEnabled(self.usage.usage is not None)
        if self.entry is None or self._table is None:
            return
        header = self.rows.horizontalHeader()
        query = Query(
            self.search.text(),
            self.mode.currentData(),
            self.unused.isChecked(),
            list(_COLUMNS)[header.sortIndicatorSection()],
            header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )
        job = lazy.workflows.queries.inspect.search
        self._searching.ask(job, self.entry, query, self._frequencies())

    def _show_rows(self, ids: Sequence[int]) -> None:
        self.ids = ids
        self.message.clear()
        self.found.setText(counted(len(ids), "token"))
        self.rows.set_cells(len(ids), self._cell)
        self._select()

    def _cell(self, row: int, column: int) -> object:
        name, token_id = list(_COLUMNS)[column], self.ids[row]
        if name == "frequency":
            frequencies = self._frequencies()
            return "–" if frequencies is None else f"{frequencies[token_id]:,}"
        return self._table.cell(token_id, name) if self._table else ""

    def _select(self) -> None:
        self.usage.find_examples(next((self.ids[row] for row in self.rows.selected_rows()), None))

    def _saved(self, path: object) -> None:
        self.message.show_message(f"Saved {path}", "success")

    def _save(self) -> None:
        path = dialogs.save_file(self, "Save these tokens", "vocabulary.csv", "CSV (*.csv)")
        if path and self.entry:
            job = lazy.workflows.queries.inspect.save_table
            self._saving.ask(
                job, self.entry, self.ids, self._frequencies(), path, corpora_in_use(self)
            )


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
            corpus, cache = self.corpus.corpus, self._studio.caches_counts
            self._counting.start(job, self.entry.subject, corpus, self._part(), cache=cache)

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
