"""The Dataset workspace: its pages, what stands in the way, and the way on."""

from __future__ import annotations

from typing import cast

from tokstudio.gui.dataset.fit import FitPage
from tokstudio.gui.dataset.inputs import InputsPage
from tokstudio.gui.dataset.job import DatasetJob
from tokstudio.gui.dataset.length import LengthPage
from tokstudio.gui.dataset.rows import RowsPage
from tokstudio.gui.dataset.write import WritePage
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import corpus_name
from tokstudio.gui.widgets.text import ElidedLabel
from tokstudio.gui.workspace import Place, Sidebar, Workspace

_PLACES = (
    Place(
        "inputs", "Inputs", "The tokenizer, and the text to turn into ids.", InputsPage, "", "file"
    ),
    Place(
        "length",
        "Length",
        "What a row may hold, and what becomes of the rest.",
        LengthPage,
        "",
        "chart",
    ),
    Place(
        "rows",
        "First rows",
        "The result is in input_ids, not in the text.",
        RowsPage,
        "As they will be written",
        "table",
    ),
    Place(
        "fit",
        "Model fit",
        "Find an IndexError before training.",
        FitPage,
        "Will it fit my model?",
        "check",
    ),
    Place(
        "write",
        "Write",
        "A file that is ready to train on.",
        WritePage,
        "To a file, or as code",
        "download",
    ),
)
_MODES = {"chunk": "Chunks of {:,}", "truncate": "Truncated to {:,}", "pack": "Blocks of {:,}"}


class DatasetWorkspace(Workspace):
    def __init__(self, studio: Studio) -> None:
        job = DatasetJob(studio)
        super().__init__(Sidebar(_PLACES), job)
        job.setParent(self)
        self.job = job
        self.problem = Banner()
        self._waiting = ElidedLabel(role="muted")
        self._write = Button("Write dataset…", self._start_writing, kind="primary", icon="download")
        self.add_footer(self._write, (self._waiting, 1), self.problem)
        self.output = cast("WritePage", self.page("write"))
        self.entered.connect(self._measure)
        job.changed.connect(self._show_job)
        self.output.writing.running_changed.connect(self._show_job)
        self.show_page("inputs")
        self._show_job()

    def _measure(self) -> None:
        if self.key != "inputs" and not self.output.writing.running:
            self.job.measure()

    def _start_writing(self) -> None:
        self.show_page("write")
        self.output.write()

    def _show_job(self) -> None:
        job = self.job
        if job.problem:
            self.problem.show_error(job.problem, *job.fixes(job.problem))
        else:
            self.problem.clear()
        for key in self.keys[1:]:
            self.sidebar.buttons[key].setEnabled(job.has_inputs)
        self.update_footer()
        can_write = job.has_inputs and job.plan is not None
        self._write.setEnabled(can_write and not self.output.writing.running)
        missing = ["a tokenizer"] * (job.entry is None) + ["some text"] * (not job.corpus.sources)
        self._waiting.setText(f"Choose {' and '.join(missing)} to go on." if missing else "")
        self._show_captions()

    def _show_captions(self) -> None:
        job, captions = self.job, self.sidebar.captions
        captions["inputs"].setText(
            corpus_name(job.corpus) if job.has_inputs else "Tokenizer and text"
        )
        length = "Chunks and padding"
        if job.plan:
            limited = _MODES[job.settings.mode].format(job.plan.length)
            length = limited if job.plan.is_limited else "Whole documents"
        captions["length"].setText(length)
