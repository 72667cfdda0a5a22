"""What every screen shares: the recipe, its result, and the means to run jobs."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from tokstudio.errors import TokstudioError
from tokstudio.gui.keeping import Autosave, Settings
from tokstudio.gui.tasks import Jobs, Lane, OnFailure, Result, Task
from tokstudio.gui.watching import CorpusWatch
from tokstudio.jobs.lazy import lazy
from tokstudio.machine import MOST_THREADS
from tokstudio.recipe.chat.trial import Trial
from tokstudio.recipe.languages import depends_on_language, with_language_steps
from tokstudio.recipe.problems import Fix, Problem, RecipeError
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.unused import carrying

if TYPE_CHECKING:
    from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry
    from tokstudio.workflows.result import TrainResult

SAMPLE_LINES = 200
_UNDO_DEPTH = 200
# Changes to one field that follow each other within this many seconds are undone together.
_TYPING_PAUSE = 1.0


class Studio(QObject):
    recipe_changed = Signal()
    #: The result changed, or became out of date or current again.
    result_changed = Signal()
    sample_changed = Signal()
    #: Follows each of those three.
    changed = Signal()
    #: Follows `changed`, once pages have made the places that problems are shown in.
    problems_changed = Signal()
    #: Carries the arguments of `go`.
    moved = Signal(str, str, object)
    #: Emit a text and a tone for a message across the top of the window.
    noticed = Signal(str, str)

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__()
        self.jobs = jobs
        self.settings = settings
        jobs.threads = self.threads or None
        self.autosave = Autosave()
        self.recipe = self.autosave.load() or Recipe.from_preset()
        self.result: TrainResult | None = None
        self._submitted = self._trained = self.recipe
        #: Lines from across the corpus; empty until they have been read.
        self.sample_lines: list[str] = []
        #: Why the corpus gave no lines.
        self.sample_error: TokstudioError | None = None
        self.training = self.task(
            Lane.ENGINE, self, self._trained_as_submitted, self._training_failed
        )
        self.training.at_stake = "A training"
        self._sampling = self.task(
            Lane.FILES, self, self._set_sample, lambda error: self._set_sample([], error)
        )
        self._watch = CorpusWatch(jobs, self)
        self._watch.changed.connect(self._corpus_changed_on_disk)
        #: What the corpus's languages ask of the normalizer.
        self.language_needs: frozenset[str] = frozenset()
        self._detecting = self.task(Lane.FILES, self, self._set_language_needs, lambda _: None)
        #: Of the custom chat template. It lags behind typing, because a worker makes it.
        self.chat_trial = Trial()
        self._trying = self.task(Lane.PREVIEW, self, self._set_chat_trial)
        self._problems: tuple[Recipe, list[Problem]] | None = None
        self._past: list[Recipe] = []
        self._future: list[Recipe] = []
        self._last_edit: tuple[object, float] = (None, 0.0)
        self._try_chat()

    def go(self, workspace: str, page: str = "", entries: Sequence[TokenizerEntry] = ()) -> None:
        """Show a workspace, or one of its pages and these tokenizers on it."""
        self.moved.emit(workspace, page, entries)

    def task(
        self,
        lane: Lane,
        parent: QObject,
        finished: Callable[[Result], object] | None = None,
        failed: OnFailure | None = None,
    ) -> Task[Result]:
        return Task(self.jobs, lane, parent, finished, failed)

    @property
    def caches_counts(self) -> bool:
        return self.settings.get("cache_counts", True)

    @property
    def threads(self) -> int:
        """For every job of the window. 0 stands for one a core."""
        return max(0, min(int(self.settings.get("threads", 0)), MOST_THREADS))

    def set_threads(self, count: float) -> None:
        self.settings.set("threads", int(count))
        self.jobs.threads = self.threads or None

    @property
    def problems(self) -> list[Problem]:
        if self._problems is None or self._problems[0] is not self.recipe:
            # The rules load the tokenizers library, which the window does not wait for.
            from tokstudio.recipe.chat.template import assuming
            from tokstudio.recipe.rules import problems

            with assuming(self.chat_trial):
                self._problems = (self.recipe, problems(self.recipe))
        return self._problems[1]

    @property
    def out_of_date(self) -> bool:
        return bool(self.change_since_training)

    @property
    def change_since_training(self) -> str:
        """Why `result` is out of date, as a sentence without its full stop; "" if it is not."""
        labels = {"card": self.recipe.card, "preset": self.recipe.preset}
        trained = with_language_steps(self._trained, self.language_needs)
        if self.result is not None and trained.model_copy(update=labels) != self.suited_recipe:
            return "The settings have changed since training"
        if names := self._watch.changed_sources:
            what = f"The text of {names[0]}" if len(names) == 1 else "The corpus"
            return f"{what} has changed on disk since training"
        return ""

    @property
    def suited_recipe(self) -> Recipe:
        """The recipe with the steps that training will add for its languages."""
        return with_language_steps(self.recipe, self.language_needs)

    def update(self, changes: Mapping[str, object]) -> None:
        """Set fields by dotted path, such as `{"model.vocab_size": 8000}`."""
        try:
            recipe = self.recipe.updated(changes)
        except RecipeError as error:
            self.noticed.emit(str(error), "danger")
            return
        typing = all(isinstance(value, str | int | float) for value in changes.values())
        self.set_recipe(recipe, tuple(changes) if typing else None)

    def apply(self, fix: Fix) -> None:
        self.set_recipe(self.recipe.updated(fix.changes))

    def set_recipe(self, recipe: Recipe, typed_in: object = None) -> None:
        if recipe == self.recipe:
            return
        (field, at), now = self._last_edit, time.monotonic()
        if typed_in is None or typed_in != field or now - at > _TYPING_PAUSE:
            self._past = [*self._past[-_UNDO_DEPTH:], self.recipe]
        self._future.clear()
        self._adopt(recipe)
        self._last_edit = (typed_in, now)

    def switch_draft(self, path: Path) -> None:
        """Undo does not reach across, since it would write one draft over the other."""
        recipe = self.autosave.switch_to(path)
        self._past, self._future, self._last_edit = [], [], (None, 0.0)
        self._adopt(recipe)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def set_result(self, result: TrainResult | None, recipe: Recipe | None = None) -> None:
        """`recipe` is the one that it counts as current for; by default the one in its record."""
        self.result = result
        if result is not None:
            self._trained = recipe or result.record.recipe
        self._watch.watch(result.record if result else None)
        self.result_changed.emit()
        self._announce()

    def train(self) -> None:
        """Go to the Train page, and train unless it has a reason to show why not."""
        self.go("build", "train")
        if not self.training.running and not any(problem.blocks for problem in self.problems):
            self._submitted = self.recipe
            cluster = self.settings.get("cluster", "").strip() or None
            self.training.start(
                lazy.workflows.train.train_and_save,
                carrying(self.recipe),
                cache=self.caches_counts,
                cluster=cluster,
            )

    def read_sample(self) -> None:
        self._detect_languages()
        if self.recipe.corpus.sources:
            job = lazy.corpus.survey.glimpse.sample_lines
            self._sampling.start(job, self.recipe.corpus, SAMPLE_LINES)
        else:
            self._sampling.drop()
            self._set_sample([])

    def close(self) -> None:
        self._watch.watch(None)
        self.jobs.close()
        self.autosave.close()
        self.settings.close()

    def _travel(self, source: list[Recipe], target: list[Recipe]) -> None:
        if source:
            target.append(self.recipe)
            self._last_edit = (None, 0.0)
            self._adopt(source.pop())

    def _adopt(self, recipe: Recipe) -> None:
        was_out_of_date, corpus = self.out_of_date, self.recipe.corpus
        depended = depends_on_language(self.recipe)
        self.recipe = recipe
        self.autosave.save(recipe)
        self._try_chat()
        if recipe.corpus != corpus:
            self.sample_error = None
            self.read_sample()
        elif not depended:
            self._detect_languages()
        self.recipe_changed.emit()
        if self.out_of_date != was_out_of_date:
            self.result_changed.emit()
        self._announce()

    def _corpus_changed_on_disk(self) -> None:
        self.read_sample()
        self.result_changed.emit()
        self._announce()

    def _detect_languages(self) -> None:
        if self.recipe.corpus.sources and depends_on_language(self.recipe):
            self._detecting.start(lazy.workflows.suiting.language_needs, self.recipe.corpus)
        else:
            self._detecting.drop()
            self.language_needs = frozenset()

    def _set_language_needs(self, needs: frozenset[str]) -> None:
        if needs != self.language_needs:
            self.language_needs = needs
            self._announce()

    def _try_chat(self) -> None:
        if self.recipe.template.chat == "custom":
            self._trying.start(lazy.recipe.chat.template.try_chat, self.recipe)
        else:
            self._trying.drop()
            self.chat_trial = Trial()

    def _set_chat_trial(self, trial: Trial) -> None:
        if trial != self.chat_trial:
            self.chat_trial, self._problems = trial, None
            self._announce()

    def _trained_as_submitted(self, result: TrainResult) -> None:
        self.set_result(result, self._submitted)

    def _training_failed(self, error: TokstudioError) -> None:
        self.read_sample()  # The files may have changed under us.

    def _set_sample(self, lines: list[str], error: TokstudioError | None = None) -> None:
        if self.recipe.corpus.sources and not (lines or error):
            error = TokstudioError("The corpus holds no text.")
        self.sample_lines, self.sample_error = lines, error
        self.sample_changed.emit()
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self.problems_changed.emit()
