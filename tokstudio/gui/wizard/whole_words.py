"""The Special tokens page's panel for words that must be single tokens."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Action, Banner
from tokstudio.gui.widgets.boxes import SECTION, add, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.wizard.forms import RecipeForm
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.problems import RecipeError

if TYPE_CHECKING:
    from tokstudio.analysis.word_effects import Recut, WordEffect

_COLUMNS = {
    "Word": "Each listed word, and under it the commonest other words that it changes.",
    "Without the list": "The word's tokens when it follows a space.",
    "With the list": "The word's tokens when it follows a space.",
    "Others changed": "How many other words of the sample are cut differently.",
}
_MOST_ROWS = 10
_INVITATION = "One a line. A trial training shows which other words of your text each one changes."


class WholeWordsPanel(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._tried = studio.recipe
        self._task = studio.task(Lane.ENGINE, self, self._show_effects, self._show_failure)
        self._task.running_changed.connect(self.refresh)
        self.button = Button("Show what they change", self._try, icon="search")
        self.summary = Label(_INVITATION, "muted", wrap=True)
        self.failure = Banner()
        self.table = CellTable("Effects of whole words", _COLUMNS, wide=range(4), numeric=[3])
        self.table.hide()
        tile = Tile(
            "",
            RecipeForm(studio, "", ["whole_words"]),
            row((self.summary, 1), self.button, spacing=SECTION),
            ProgressPanel(self._task),
            self.failure,
            self.table,
        )
        add(self.body, tile)

    def refresh(self) -> None:
        recipe = self.studio.recipe
        if recipe != self._tried:
            self._tried = recipe
            self._task.drop()
            self._clear()
        self.button.setEnabled(bool(recipe.whole_words) and not self._task.running)

    def _clear(self) -> None:
        self.summary.setText(_INVITATION)
        self.failure.clear()
        self.table.hide()

    def _try(self) -> None:
        self._clear()
        cache = self.studio.caches_counts
        self._task.start(lazy.workflows.train.preview_words, self._tried, cache=cache)

    def _show_effects(self, found: tuple[list[WordEffect], int]) -> None:
        effects, lines = found
        changing = sum(effect.changed > 0 for effect in effects)
        self.summary.setText(
            f"In {counted(lines, 'line')} from your corpus, other words are changed by "
            f"{changing or 'none'} of the {len(effects):,} listed."
            if lines
            else "Add a corpus to see which other words change."
        )
        self.table.set_rows([cells for effect in effects for cells in _rows(effect)])
        self.table.fit_height(_MOST_ROWS)
        self.table.show()

    def _show_failure(self, error: TokstudioError) -> None:
        if not isinstance(error, RecipeError):
            self.failure.show_error(error)
            return
        fixes = dict.fromkeys(problem.fix for problem in error.problems if problem.fix)
        actions: list[Action] = [(fix.label, partial(self.studio.apply, fix)) for fix in fixes]
        messages = "\n".join(problem.message for problem in error.problems[:_MOST_ROWS])
        self.failure.show_message(messages, "danger", *actions)


def _rows(effect: WordEffect) -> Iterator[list[str]]:
    yield [effect.itself.word, *_tokens(effect.itself), f"{effect.changed:,}"]
    for example in effect.examples:
        yield [f"   ↳ {example.word}", *_tokens(example), ""]


def _tokens(change: Recut) -> list[str]:
    return [" | ".join(change.before), " | ".join(change.after)]
