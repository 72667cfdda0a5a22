"""The Train page: why training cannot start, how it is going, or how it ended."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit

from tokstudio.corpus.errors import CorpusError, FieldError
from tokstudio.engine.messages import Live
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.banner import Action, Banner
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button, Disclosure
from tokstudio.gui.widgets.corpus.account import AccountLine
from tokstudio.gui.widgets.options_form import Field, SpinBox
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.wizard.base_panel import BeforeAndAfter
from tokstudio.gui.wizard.steps import PLACES
from tokstudio.gui.wizard.train_figures import TrainFigures
from tokstudio.gui.workspace import Page
from tokstudio.machine import MOST_THREADS
from tokstudio.progress import Update
from tokstudio.recipe.problems import Problem, RecipeError


def _problems_of(error: TokstudioError | None) -> Sequence[Problem]:
    if isinstance(error, RecipeError):
        return error.problems
    if isinstance(error, FieldError) and error.candidates:
        # Its own remedy names an option of the command line.
        return [Problem("corpus", f"{error.cause} Choose a field on the Corpus page.")]
    return (
        [Problem("corpus" if isinstance(error, CorpusError) else "", str(error))] if error else []
    )


class TrainPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        task = studio.training
        self.train = Button("Train", studio.train, icon="play")
        self.keep = Button("Stop here and keep it", self._keep, icon="stop")
        self.progress = ProgressPanel(task, [self.keep])
        self.figures = TrainFigures(studio)
        self.headline, self.detail = Label(role="heading"), Label(role="muted", wrap=True)
        self._sign = IconView("play", size=28)
        words = column(self.headline, self.detail, spacing=2)
        status = row(self._sign, (words, 1), self.train, spacing=14, margins=SECTION)
        self._status = panel(status, "tile")
        self._comparison = BeforeAndAfter(studio)
        self.account = AccountLine()
        self._banners = column()
        self._messages = panel(self._banners)
        self._shown_messages: object = None
        #: How the last training ended, if not with a result. It holds until a setting changes.
        self._error: TokstudioError | None = None
        self._cancelled = False
        add(self.body, self._status, self.progress, self.account, self._messages, self.figures)
        add(self.body, self._comparison, Disclosure("Advanced", self._advanced()), STRETCH)
        task.started.connect(self._started)
        task.updated.connect(self._updated)
        task.failed.connect(self._ended)
        task.cancelled.connect(partial(self._ended, None))
        studio.recipe_changed.connect(self._forget_ending)

    def refresh(self) -> None:
        studio = self.studio
        running = studio.training.running
        blocking = [problem for problem in studio.problems if problem.blocks]
        self._status.setVisible(not running)
        adapted = bool(studio.result and studio.result.record.recipe.base)
        self._comparison.setVisible(adapted and not running)
        self._show_messages([] if running else blocking)
        if not running:
            self._show_at_rest(blocking)
        # The plot takes the spare height. Without one, that is left at the foot of the page.
        self.body.setStretchFactor(self.figures, 0 if self.figures.plot.isHidden() else 100)

    def _show_at_rest(self, blocking: Sequence[Problem]) -> None:
        studio = self.studio
        self._show_status(blocking)
        self.train.setEnabled(not blocking)
        self.train.set_text("Train again" if studio.result else "Train")
        if studio.result:
            self.figures.show_result(studio.result)
        else:
            self.figures.show_live(Live(0))

    def _show_status(self, blocking: Sequence[Problem]) -> None:
        studio = self.studio
        kept = " Your earlier result is kept." if studio.result else ""
        if blocking:
            status = "danger", "Not ready to train", "Put right what is listed below."
        elif self._error:
            status = "danger", "Training failed", f"Your settings are as you left them.{kept}"
        elif self._cancelled:
            status = "info", "Training was cancelled", f"Your settings are as you left them.{kept}"
        elif studio.out_of_date:
            detail = f"{studio.change_since_training}. Train again to catch up."
            status = "warning", "Out of date", detail
        elif studio.result and studio.result.record.warnings():
            detail = "See below what is lost. You can still try it on the next page, or export it."
            status = "warning", "Your tokenizer loses some of your text", detail
        elif studio.result:
            status = "success", "Your tokenizer is ready", "Try it on the next page, or export it."
        else:
            corpus, model = (place.summary(studio) for place in PLACES[:2])
            status = "info", "Ready to train", f"{model}  ·  {corpus}"
        self._sign.set_icon(status[0], status[0])
        self.headline.setText(status[1])
        self.detail.setText(status[2])

    def _show_messages(self, blocking: Sequence[Problem]) -> None:
        studio, error = self.studio, self._error
        at_rest = not (studio.training.running or blocking or error)
        record = studio.result.record if studio.result and at_rest else None
        notes = record.corpus.beside_account(record.notes) if record else []
        self.account.show_record(record.corpus if record else None)
        if (blocking, error, notes) == self._shown_messages:
            return
        self._shown_messages = (blocking, error, notes)
        banners = [self._problem_banner(problem) for problem in blocking or _problems_of(error)]
        warnings = studio.result.record.warnings() if studio.result and notes else []
        banners += [Banner(warning, "warning") for warning in warnings]
        banners += [Banner(note) for note in notes if note not in warnings]
        clear(self._banners)
        add(self._banners, *banners)
        self._messages.setVisible(bool(banners))

    def _problem_banner(self, problem: Problem) -> Banner:
        studio = self.studio
        actions: list[Action] = []
        if problem.fix:
            actions.append((problem.fix.label, partial(studio.apply, problem.fix)))
        for place in PLACES:
            if place.owns(problem):
                go = partial(studio.go, "build", place.key)
                actions.append((f"Go to {place.title}", go))
        return Banner(problem.message, "danger", *actions)

    def _advanced(self) -> Tile:
        settings = self.studio.settings
        cluster = QLineEdit(settings.get("cluster", ""), placeholderText="tcp://scheduler:8786")
        cluster.textChanged.connect(partial(settings.set, "cluster"))
        cache = QCheckBox("Keep the counts for next time")
        cache.setChecked(self.studio.caches_counts)
        cache.toggled.connect(partial(settings.set, "cache_counts"))
        self.threads = SpinBox()
        self.threads.setRange(0, MOST_THREADS)
        self.threads.setSpecialValueText("One for each core")
        self.threads.setValue(self.studio.threads)
        self.threads.valueChanged.connect(self.studio.set_threads)
        return Tile(
            "",
            Field(cache.text(), "Another size or model then needs no second reading.", cache),
            Field(
                "Threads",
                "For every job of this window. Fewer leave room for other programs, and give the "
                "same tokenizer.",
                self.threads,
            ),
            Field(
                "Cluster address",
                "A Dask scheduler to count on, whose workers will see your text. "
                "Leave it empty to use this machine.",
                cluster,
            ),
        )

    def _started(self) -> None:
        self._forget_ending()
        self.keep.hide()  # There is nothing to keep until tokens are being learned.
        self.keep.setEnabled(True)
        self.figures.begin(self.studio.recipe)
        self.refresh()

    def _updated(self, update: Update) -> None:
        if isinstance(update.partial, Live):
            self.keep.show()
            self.figures.show_live(update.partial)

    def _keep(self) -> None:
        self.keep.setEnabled(False)
        self.studio.training.keep()

    def _ended(self, error: TokstudioError | None) -> None:
        self._error, self._cancelled = error, error is None
        self.refresh()
        if error and not self.isVisible():
            self.studio.noticed.emit("Training failed. The Train page says why.", "danger")

    def _forget_ending(self) -> None:
        self._error, self._cancelled = None, False
