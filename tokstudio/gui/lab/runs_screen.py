"""The list of saved runs, and what can be done with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit

from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.gui.lab.run_details import RunDetails
from tokstudio.gui.lab.screen import Screen
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.cell_table import CellTable
from tokstudio.gui.widgets.layout import STRETCH, add, column, panel, row
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.widgets.tokenizer.library import run_pick
from tokstudio.gui.wizard.export_page import ExportDialog
from tokstudio.jobs.lazy import lazy
from tokstudio.runs.run import DamagedRun, Run
from tokstudio.runs.store import RunStore
from tokstudio.workflows.result import TrainResult

_COLUMNS = {
    "Name": "",
    "Model": "",
    "Size": "Entries in the vocabulary.",
    "Bytes/token, training text": "For held-out text, use Compare.",
    "Saved": "",
}
_ROWS = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows


class RunsScreen(Screen):
    purpose = "Every training is kept here with its recipe, its figures and its tokenizer."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs: list[Run | DamagedRun] = []
        self.table = CellTable("Runs", _COLUMNS, wide=[0], numeric=[2, 3, 4])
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
        self._loading = session.task(Lane.FILES, self)
        self._exporting = session.task(Lane.FILES, self)
        inspect, *others, rename = self._for_one
        tools = row(inspect, self._compare, *others, STRETCH, rename, self._delete)
        self.view = StateView(panel(column(tools, (self.table, 1), self.details)))
        add(self.body, self.message, (self.view, 1))
        self._connect()
        self._fill()

    def _connect(self) -> None:
        self.library.changed.connect(self._fill)
        self.library.listing.failed.connect(self.message.show_error)
        self.table.selection_changed.connect(self._show_selection)
        self.table.activated.connect(self._inspect)
        self._loading.finished.connect(self.open_in_build)
        self._loading.failed.connect(self.message.show_error)
        self._exporting.finished.connect(self._export)
        self._exporting.failed.connect(self.message.show_error)
        shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.table)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(self._delete_selected)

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
        self._runs = self.library.runs or []
        self.table.set_rows([_cells(run) for run in self._runs])
        ids = [run.id for run in self._runs]
        self.select(selected.intersection(ids) or ids[:1])
        if self.library.runs is None:
            self.view.show_busy("Reading the runs")
        elif self._runs:
            self.view.show_content()
        else:
            self.view.show_empty(
                "No runs yet",
                "Train a tokenizer and it appears here. You can also inspect anyone else's.",
                ("Build a tokenizer", self.go_to_build),
                ("Inspect another", partial(self.visit, "inspect")),
                icon="table",
            )

    def _show_selection(self) -> None:
        selected, whole = self._selected(), self._whole()
        for button in self._for_one:
            button.setEnabled(len(selected) == len(whole) == 1)
        self._compare.setEnabled(bool(whole))
        self._delete.setEnabled(bool(selected))
        self.details.show_runs(selected)

    def _hand_over(self, screen: str) -> None:
        if runs := self._whole():
            self.visit(screen, [run_pick(run) for run in runs])

    def _inspect(self) -> None:
        self._hand_over("inspect")

    def _reopen(self) -> None:
        self._loading.start(lazy.workflows.runs.load_run, self._whole()[0].id)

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
            self.library.refresh()
        return True

    def _load_to_export(self) -> None:
        self._exporting.start(lazy.workflows.runs.load_run, self._whole()[0].id)

    def _export(self, result: TrainResult) -> None:
        ExportDialog(self, self.session, result, result.bundle.name).show_once()


def _cells(run: Run | DamagedRun) -> tuple[str, ...]:
    if isinstance(run, DamagedRun):
        return (f"{run.id} (cannot be read)", "", "", "", "")
    record = run.record
    return (
        run.name,
        "Adapted" if record.recipe.base else record.recipe.model.type,
        f"{record.vocab_size:,}",
        f"{record.bytes_per_token:.3f}" if record.bytes_per_token else "–",
        f"{run.created.astimezone():%Y-%m-%d %H:%M}",
    )
