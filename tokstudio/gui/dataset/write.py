"""The Write page: the file, and the same job as code."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from tokstudio.dataset.report import EncodeReport
from tokstudio.dataset.settings import OutputExists
from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import STRETCH, add
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.corpus.account import AccountLine
from tokstudio.gui.widgets.options_form import Field, SpinBox
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.text import Label, Tone
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles, Snippet, Tile
from tokstudio.jobs.lazy import lazy

_FORMATS = (
    Alternative(".parquet", "Parquet", "Rows for the datasets library and the Trainer."),
    Alternative(
        ".npy", "Flat .npy", "All ids in one array to memory-map. For packing, without padding."
    ),
)
_LOADING = {
    ".parquet": "from datasets import load_dataset\n\n"
    'dataset = load_dataset("parquet", data_files={!r}, split="train")',
    ".npy": 'import numpy as np\n\nids = np.load({!r}, mmap_mode="r")',
}
_LOADING_SHARDS = {
    ".npy": "from glob import glob\n\nimport numpy as np\n\n"
    'shards = [np.load(path, mmap_mode="r") for path in sorted(glob({!r}))]'
}
_MOST_SHARD_MEGABYTES = 1_000_000
_UNSAVED_NAME = "my-tokenizer"


class WritePage(DatasetPage):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job)
        self.formats = ChoiceTiles(_FORMATS, 2)
        self.formats.set_value(".parquet")
        self.outcome = Banner()
        self.account = AccountLine()
        self.loading = Snippet("Load it")
        self.code = Snippet("Copy as code")
        self.writing = job.studio.task(Lane.ENGINE, self, self._show_report, self._fail)
        self.writing.at_stake = "The writing of a dataset"
        self._path = Path("ids")
        self._asked: object = None
        self._coding = job.studio.task(Lane.FILES, self, self.code.set_text)
        self._summary = Label(wrap=True)
        self._about_code = Label(role="muted", wrap=True)
        add(
            self.body,
            ProgressPanel(self.writing),
            Tile("File", self._summary, self.formats, self.outcome, self.account, self.loading),
            Disclosure("Advanced", self._advanced()),
            Tile("", self.code, self._about_code),
            STRETCH,
        )
        self.loading.hide()
        self.formats.chosen.connect(self.refresh)
        self._coding.failed.connect(lambda error: self._about_code.setText(str(error)))
        self.writing.cancelled.connect(
            lambda: self.outcome.show_message("Cancelled. No file was written or changed.")
        )

    def refresh(self) -> None:
        job = self.job
        is_flat = job.settings.mode == "pack" and job.settings.padding == "none"
        self.formats.buttons[".npy"].setEnabled(is_flat)
        if not is_flat:
            self.formats.set_value(".parquet")
        self._summary.setText(" ".join([self._forecast(), *(job.plan.notes() if job.plan else ())]))
        self._ask_for_code()

    def write(self) -> None:
        suffix = self._suffix()
        suggestion = str(self._path.with_suffix(suffix))
        if path := dialogs.save_file(self, "Write the dataset", suggestion, f"*{suffix}"):
            # The dialog has asked before replacing the file that it names, but no other.
            is_named = path.suffix.lower() == suffix
            self._path = path if is_named else path.with_name(path.name + suffix)
            self._start(force=is_named and not self.shard_size.value())

    def _advanced(self) -> Tile:
        settings = self.job.studio.settings
        self.shard_size = SpinBox()
        self.shard_size.setRange(0, _MOST_SHARD_MEGABYTES)
        self.shard_size.setSingleStep(100)
        self.shard_size.setSuffix(" MB")
        self.shard_size.setSpecialValueText("One file")
        self.cluster = QLineEdit(
            settings.get("dataset_cluster", ""), placeholderText="tcp://scheduler:8786"
        )
        self.cluster.textChanged.connect(partial(settings.set, "dataset_cluster"))
        return Tile(
            "",
            Field(
                "Shard size",
                "Writes numbered files, of at most this size before compression.",
                self.shard_size,
            ),
            Field(
                "Cluster address",
                "A Dask scheduler to encode on, whose workers will see your text. "
                "Leave it empty to use this machine.",
                self.cluster,
            ),
        )

    def _suffix(self) -> str:
        return self.formats.value or ".parquet"

    def _forecast(self) -> str:
        totals = self.job.totals
        if totals is None or not self.job.is_measured:
            return "The rows are counted as they are written."
        lost = totals.dropped_tokens
        return f"{counted(totals.rows, 'row')} from {counted(totals.documents, 'document')}. " + (
            f"This drops {counted(lost, 'token')}." if lost else "Nothing is cut off."
        )

    def _ask_for_code(self) -> None:
        job, path = self.job, self._path.with_suffix(self._suffix())
        question = (job.entry, job.corpus, job.settings, path)
        if job.entry is None or question == self._asked:
            return
        self._asked = question
        export = f" Export the tokenizer to a folder called {_UNSAVED_NAME} first."
        self._about_code.setText(
            "This script writes the same rows with datasets.map."
            + export * (not job.entry.location)
        )
        self.code.set_text("")
        self._coding.start(
            lazy.workflows.check_fit.as_code,
            job.entry.source,
            job.entry.location or _UNSAVED_NAME,
            job.corpus,
            path,
            draft=True,
            **dict(job.settings),
        )

    def _start(self, *, force: bool) -> None:
        job = self.job
        if job.entry is None:
            return
        job.measuring.drop()  # It has the worker.
        self.outcome.clear()
        self.account.show_record(None)
        self.loading.hide()
        self.writing.start(
            lazy.workflows.encode.encode,
            job.entry.source,
            job.corpus,
            self._path,
            force=force,
            draft=True,
            shard_size=int(self.shard_size.value()) * 10**6,
            cluster=job.studio.settings.get("dataset_cluster", "").strip() or None,
            **dict(job.settings),
        )
        self.refresh()

    def _show_report(self, report: EncodeReport) -> None:
        tone: Tone = "warning" if report.totals.dropped_tokens else "success"
        self.outcome.show_message(
            "\n".join([report.summary(), *report.corpus.beside_account(report.notes)]), tone
        )
        loading = _LOADING | _LOADING_SHARDS if report.shards else _LOADING
        self.loading.set_text(loading[report.path.suffix.lower()].format(str(report.pattern)))
        self.loading.show()
        self.account.show_record(report.corpus)
        if not self.isVisible():
            self.job.studio.noticed.emit(report.summary(), tone)

    def _fail(self, error: TokstudioError) -> None:
        if isinstance(error, OutputExists):
            replace = ("Replace it", lambda: self._start(force=True))
            self.outcome.show_message(error.cause, "warning", replace)
        else:
            self.outcome.show_error(error, *self.job.fixes(error))
        if not self.isVisible():
            self.job.studio.noticed.emit(f"The dataset was not written. {error.cause}", "danger")
