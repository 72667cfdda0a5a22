"""What the workspace's pages share: the choices, and what follows from them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from tokstudio.dataset.plan import Framing, Plan
from tokstudio.dataset.report import DatasetTotals
from tokstudio.dataset.settings import DatasetError, EncodeSettings
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Action
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.progress import Update
from tokstudio.recipe.corpus import Corpus

if TYPE_CHECKING:
    from tokstudio.dataset.report import Lengths


class DatasetJob(QObject):
    """The corpus is measured once. Every figure after that comes from its lengths, at once."""

    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio = studio
        self.entry: TokenizerEntry | None = None
        self.corpus = Corpus()
        self.settings = EncodeSettings()
        self.frame: Framing | None = None
        #: Of the documents so far, until `is_measured`.
        self.lengths: Lengths | None = None
        self.is_measured = False
        #: Why the tokenizer or the corpus could not be read.
        self.failure: TokstudioError | None = None
        #: Why the settings cannot work. Without a problem there is a plan, once `frame` is known.
        self.problem: DatasetError | None = None
        self.plan: Plan | None = None
        self.totals: DatasetTotals | None = None
        self.measuring = studio.task(Lane.ENGINE, self, self._set_lengths, self._fail)
        self.measuring.updated.connect(self._show_so_far)
        self.measuring.cancelled.connect(self.changed)
        self._framing = studio.task(Lane.FILES, self, self._set_frame, self._fail)

    @property
    def has_inputs(self) -> bool:
        return self.entry is not None and bool(self.corpus.sources)

    def set_entry(self, entry: TokenizerEntry | None) -> None:
        self.entry, self.frame = entry, None
        self._framing.drop()
        self._forget_lengths()
        self._load_frame()

    def set_corpus(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._forget_lengths()

    def update(self, changes: Mapping[str, object]) -> None:
        before, self.settings = self.settings, self.settings.replace(**changes)
        if self.settings.mode != "chunk":
            self.settings = self.settings.replace(stride=0)
        if self.settings.mode == "pack":
            self.settings = self.settings.replace(pair_field="")
        else:
            self.settings = self.settings.replace(drop_remainder=False)
        if not self.settings.pair_field:
            self.settings = self.settings.replace(shorten="longest_first")
        if self.settings.pair_field != before.pair_field:
            self._forget_lengths()
            self.measure()
        else:
            self._derive()

    def measure(self) -> None:
        if self.entry and self.has_inputs and not (self.is_measured or self.measuring.running):
            self.failure = None
            self._load_frame()
            self.measuring.start(
                lazy.workflows.encode.measure,
                self.entry.source,
                self.corpus,
                self.settings.pair_field,
            )
            self.changed.emit()

    def fixes(self, error: TokstudioError) -> list[Action]:
        fix = error.fix if isinstance(error, DatasetError) else None
        return [(fix.label, lambda: self.update(fix.changes))] if fix else []

    def _load_frame(self) -> None:
        if self.entry and self.frame is None and not self._framing.running:
            self._framing.start(lazy.workflows.check_fit.framing_of, self.entry.source)

    def _forget_lengths(self) -> None:
        self.measuring.drop()
        self.lengths, self.is_measured, self.failure = None, False, None
        self._derive()

    def _set_frame(self, frame: Framing) -> None:
        self.frame = frame
        self._derive()

    def _show_so_far(self, update: Update) -> None:
        lengths: Lengths | None = update.partial  # type: ignore[assignment]
        if lengths is not None and len(lengths.documents):
            self.lengths = lengths
            self._derive()

    def _set_lengths(self, lengths: Lengths) -> None:
        self.lengths, self.is_measured = lengths, True
        self._derive()

    def _fail(self, error: TokstudioError) -> None:
        self.failure, self.lengths = error, None
        self._derive()

    def _derive(self) -> None:
        self.plan = self.totals = self.problem = None
        try:
            plan = Plan(self.settings, self.frame) if self.frame else None
            if plan and self.lengths:
                from tokstudio.dataset.report import forecast

                self.totals = forecast(plan, self.lengths)
            self.plan = plan
        except DatasetError as error:
            self.problem = error
        self.changed.emit()


class DatasetPage(Page):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job.studio, job.changed)
        self.job = job
