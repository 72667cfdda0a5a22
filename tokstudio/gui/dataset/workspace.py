"""The Dataset workspace's frame: its steps, what stands in the way, and the way on."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtWidgets import QStackedWidget

from tokstudio.gui.dataset.fit import FitPage
from tokstudio.gui.dataset.inputs import InputsPage
from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.dataset.length import LengthPage
from tokstudio.gui.dataset.rows import RowsPage
from tokstudio.gui.dataset.write import WritePage
from tokstudio.gui.page import Page
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import MARGIN, SECTION, add, column, panel, row, scrolled
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import corpus_name
from tokstudio.gui.widgets.sidebar import Sidebar
from tokstudio.gui.widgets.text import ElidedLabel, page_heading
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry


class _Entry(NamedTuple):
    title: str
    caption: str
    icon: str
    purpose: str


_STEPS = {
    "inputs": _Entry("Inputs", "", "file", "The tokenizer, and the text to turn into ids."),
    "length": _Entry("Length", "", "chart", "What a row may hold, and what becomes of the rest."),
    "rows": _Entry(
        "First rows",
        "As they will be written",
        "table",
        "The result is in input_ids, not in the text.",
    ),
    "fit": _Entry(
        "Model fit", "Will it fit my model?", "check", "Find an IndexError before training."
    ),
    "write": _Entry(
        "Write", "To a file, or as code", "download", "A file that is ready to train on."
    ),
}
_MODES = {"chunk": "Chunks of {:,}", "truncate": "Truncated to {:,}", "pack": "Blocks of {:,}"}


class DatasetWorkspace(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.job = job = DatasetJob(studio, self)
        self.inputs, self.length, self.rows = InputsPage(job), LengthPage(job), RowsPage(job)
        self.fit, self.output = FitPage(job), WritePage(job)
        self.problem = Banner()
        self._stack = QStackedWidget()
        steps = (self.inputs, self.length, self.rows, self.fit, self.output)
        for entry, step in zip(_STEPS.values(), steps, strict=True):
            self._add_step(entry, step)
        self._sidebar = Sidebar({key: entry[:3] for key, entry in _STEPS.items()})
        self._waiting = ElidedLabel(role="muted")
        self._back = Button("Back", lambda: self._move(-1))
        self._next = Button("Next", lambda: self._move(1))
        self._write = Button("Write dataset…", self._start_writing, kind="primary", icon="download")
        for button in (self._back, self._next):
            button.setMinimumWidth(92)
        buttons = row(self._back, (self._waiting, 1), self._next, self._write)
        footer = panel(column(self.problem, buttons, margins=(MARGIN, 10, MARGIN, 10)), "bar")
        pages = column((self._stack, 1), footer, spacing=0)
        add(self.body, row(self._sidebar, (pages, 1), spacing=0))
        self._sidebar.chosen.connect(self.show_step)
        job.changed.connect(self._show_job)
        self.output.writing.running_changed.connect(self._show_job)
        self.show_step("inputs")

    def receive(self, subject: object) -> None:
        if isinstance(subject, TokenizerEntry):
            self.inputs.chooser.select(subject)
            self.show_step("inputs")

    def show_step(self, key: str) -> None:
        self._sidebar.set_current(key)
        self._stack.setCurrentIndex(list(_STEPS).index(key))
        if key != "inputs" and not self.output.writing.running:
            self.job.measure()
        self._show_job()

    def _add_step(self, entry: _Entry, step: DatasetPage) -> None:
        heading = page_heading(entry.title, entry.purpose)
        page = scrolled(panel(column(step)), (MARGIN, 0, MARGIN, SECTION))
        self._stack.addWidget(panel(column(heading, (page, 1), spacing=0)))

    def _move(self, by: int) -> None:
        self.show_step(list(_STEPS)[self._stack.currentIndex() + by])

    def _start_writing(self) -> None:
        self.show_step("write")
        self.output.write()

    def _show_job(self) -> None:
        job, index = self.job, self._stack.currentIndex()
        if job.problem:
            self.problem.show_error(job.problem, *job.fixes(job.problem))
        else:
            self.problem.clear()
        for button in list(self._sidebar.buttons.values())[1:]:
            button.setEnabled(job.has_inputs)
        self._back.setVisible(index > 0)
        self._next.setVisible(index < len(_STEPS) - 1)
        self._next.setEnabled(job.has_inputs)
        can_write = job.has_inputs and job.plan is not None
        self._write.setEnabled(can_write and not self.output.writing.running)
        missing = ["a tokenizer"] * (job.entry is None) + ["some text"] * (not job.corpus.sources)
        self._waiting.setText(f"Choose {' and '.join(missing)} to go on." if missing else "")
        self._show_captions()

    def _show_captions(self) -> None:
        job, captions = self.job, self._sidebar.captions
        captions["inputs"].setText(
            corpus_name(job.corpus) if job.has_inputs else "Tokenizer and text"
        )
        length = "Chunks and padding"
        if job.plan:
            limited = _MODES[job.settings.mode].format(job.plan.length)
            length = limited if job.plan.is_limited else "Whole documents"
        captions["length"].setText(length)
