"""The Runs page: the saved runs, their facts, and what can be done with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QLineEdit, QWidget

from tokstudio.analysis.loss import LOST_MEANS
from tokstudio.display import byte_size, counted, duration, percent
from tokstudio.errors import TokstudioError
from tokstudio.gui.export.panel import ExportDialog
from tokstudio.gui.lab.page import LabPage
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import STRETCH, add, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.tables import CellTable, on_delete
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokenizer.entries import run_entry
from tokstudio.jobs.lazy import lazy
from tokstudio.runs.format import DamagedRun, Run
from tokstudio.runs.store import RunStore
from tokstudio.runs.variants import differences
from tokstudio.workflows.result import TrainResult

_COLUMNS = {
    "Name": "",
    "Model": "",
    "Size": "Entries in the vocabulary.",
    "Lost": f"Of the training text. {LOST_MEANS}",
    "Bytes/token": "For held-out text, use Compare.",
    "Measured on": "The text that gave the bytes per token.",
    "Saved": "",
}
_ROWS = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
_MOST_DIFFERENCES = 6


class RunsPage(LabPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._runs: list[Run | DamagedRun] = []
        self.table = CellTable("Runs", _COLUMNS, wide=[0], numeric=[2, 3, 4, 6])
        self.table.setSelectionMode(CellTable.SelectionMode.ExtendedSelection)
        self.details = RunDetails()
        self.message = Banner()
        self._for_one = [
            Button("Inspect", self._inspect, icon="search"),
            Button("Open in Build", self._reopen, icon="build"),
            Button("Export…", self._load_to_export, icon="download"),
            Button("Rename", self._ask_name, kind="icon", icon="edit"),
        ]
        self._compare = Button("Compare", partial(self._hand_over, "compare"), icon="compare")
        self._delete = Button("Delete", self._delete_selected, kind="icon", icon="trash")
        self._loading = studio.task(Lane.FILES, self, self.open_in_build, self.message.show_error)
        self._exporting = studio.task(Lane.FILES, self, self._export, self.message.show_error)
        inspect, *others, rename = self._for_one
        tools = row(inspect, self._compare, *others, STRETCH, rename, self._delete)
        self.view = StateView(panel(column(tools, (self.table, 1), self.details)))
        add(self.body, self.message, (self.view, 1))
        self._connect()
        self._fill()

    def _connect(self) -> None:
        self.tokenizers.changed.connect(self._fill)
        self.tokenizers.listing.failed.connect(self.message.show_error)
        self.table.selection_changed.connect(self._show_selection)
        self.table.activated.connect(self._inspect)
        on_delete(self.table, self._delete_selected)

    def select(self, run_ids: Iterable[str]) -> None:
        wanted = set(run_ids)
        self.table.clearSelection()
        for index, run in enumerate(self._runs):
            if run.id in wanted:
                self.table.selectionModel().select(self.table.model().index(index, 0), _ROWS)
        self._show_selection()

    def _selected(self) -> list[Run | DamagedRun]:
        return [self._runs[index] for index in self.table.selected_rows()]

    def _whole(self) -> list[Run]:
        return [run for run in self._selected() if isinstance(run, Run)]

    def _fill(self) -> None:
        selected = {run.id for run in self._selected()}
        self._runs = self.tokenizers.runs or []
        self.table.set_rows([_cells(run) for run in self._runs])
        ids = [run.id for run in self._runs]
        self.select(selected.intersection(ids) or ids[:1])
        if self.tokenizers.runs is None:
            self.view.show_busy("Reading the runs")
        elif self._runs:
            self.view.show_content()
        else:
            self.view.show_empty(
                "No runs yet",
                "Train a tokenizer and it appears here. You can also inspect anyone else's.",
                self.to_build,
                ("Inspect another", partial(self.studio.go, "lab", "inspect")),
                icon="table",
            )

    def _show_selection(self) -> None:
        selected, whole = self._selected(), self._whole()
        for button in self._for_one:
            button.setEnabled(len(selected) == len(whole) == 1)
        self._compare.setEnabled(bool(whole))
        self._delete.setEnabled(bool(selected))
        self.details.show_runs(selected)

    def _hand_over(self, page: str) -> None:
        if runs := self._whole():
            self.studio.go("lab", page, [run_entry(run) for run in runs])

    def _inspect(self) -> None:
        self._hand_over("inspect")

    def _reopen(self) -> None:
        self._loading.start(lazy.workflows.queries.runs.load_run, self._whole()[0].id)

    def _ask_name(self) -> None:
        run = self._whole()[0]
        name = QLineEdit(run.name, maxLength=200)
        name.setAccessibleName("Name of the run")
        dialogs.ask_line(
            self,
            "Rename",
            "The name is shown in tables and plots. It is no part of the tokenizer.",
            name,
            accept="Rename",
            then=lambda typed: self._change(partial(RunStore().rename, name=typed), [run.id]),
        )

    def _delete_selected(self) -> None:
        ids = [run.id for run in self._selected()]
        if ids and self._change(RunStore().delete, ids):
            undo = partial(self._change, RunStore().restore, ids)
            self.message.show_message(
                f"Deleted {counted(len(ids), 'run')}.", "info", ("Undo", undo)
            )

    def _change(self, change: Callable[[str], None], run_ids: list[str]) -> bool:
        self.message.clear()
        try:
            for run_id in run_ids:
                change(run_id)
        except TokstudioError as error:
            self.message.show_error(error)
            return False
        finally:
            self.tokenizers.refresh()
        return True

    def _load_to_export(self) -> None:
        self._exporting.start(lazy.workflows.queries.runs.load_run, self._whole()[0].id)

    def _export(self, result: TrainResult) -> None:
        ExportDialog(self, self.studio, result, result.trained.name).show_once()


def _cells(run: Run | DamagedRun) -> tuple[str, ...]:
    if isinstance(run, DamagedRun):
        return (f"{run.id} (cannot be read)", *[""] * (len(_COLUMNS) - 1))
    record = run.record
    return (
        run.name,
        "Adapted" if record.recipe.base else record.recipe.model.type,
        f"{record.vocab_size:,}",
        percent(record.loss.share) if record.loss else "–",
        f"{record.bytes_per_token:.3f}" if record.bytes_per_token else "–",
        record.measured_on if record.bytes_per_token else "",
        f"{run.created.astimezone():%Y-%m-%d %H:%M}",
    )


class RunDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.problem = Banner()
        self.words = Label(role="muted", wrap=True, selectable=True)
        columns = {"Setting": "As the recipe's file names it.", "Upper run": "", "Lower run": ""}
        self.differences = CellTable("Differences", columns, wide=[0, 1, 2])
        self.setLayout(column(self.problem, self.words, self.differences))
        self.show_runs([])

    def show_runs(self, runs: Sequence[Run | DamagedRun]) -> None:
        damaged = [run.problem for run in runs if isinstance(run, DamagedRun)]
        self.problem.show_message("\n".join(damaged[:3]), "danger")
        self.differences.set_rows([])
        match runs:
            case [Run() as run]:
                self.words.setText(_facts(run))
            case [Run() as first, Run() as second]:
                self._show_differences(first, second)
            case _:
                self.words.setText("Select two runs to see what differs between their recipes.")
        self.differences.setVisible(self.differences.row_count > 0)

    def _show_differences(self, first: Run, second: Run) -> None:
        found = differences(first.record.recipe, second.record.recipe)
        same_text = _hashes(first) == _hashes(second)
        self.words.setText(
            f"The recipes differ in {counted(len(found), 'setting')}. "
            f"The sources held {'the same' if same_text else 'different'} text."
        )
        self.differences.set_rows(found)
        self.differences.fit_height(_MOST_DIFFERENCES)


def _hashes(run: Run) -> list[str]:
    return [source.hash for source in run.record.corpus.sources]


def _facts(run: Run) -> str:
    record, corpus = run.record, run.record.corpus
    sources = [f"{each.name} ({each.hash[:12]})" for each in corpus.sources[:4]]
    trained = (
        f"Trained in {duration(record.seconds)} on {byte_size(corpus.text_bytes)} in "
        f"{counted(corpus.documents, 'document')}. Sources and their fingerprints: "
        f"{', '.join(sources)}{', …' if corpus.sources[4:] else '.'}"
    )
    return "\n".join(filter(None, [trained, corpus.summary(), *record.notes]))
