"""The Sweep page: queueing several sizes, models or presets on one corpus."""

from __future__ import annotations

import re

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.gui.lab.page import LabPage
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import STRETCH, add, column, grid, panel, row, scrolled
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.picker import corpus_name
from tokstudio.gui.widgets.options_form import Field, SpinBox
from tokstudio.gui.widgets.states import ProgressPanel, StateView
from tokstudio.gui.widgets.text import Label, literal
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.models import MODELS
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe
from tokstudio.runs.variants import SweepOutcome, variants
from tokstudio.workflows.open import SavedRun

_PER_ROW = 4
_SIZE = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,9})(k?)", re.IGNORECASE)


class _Checks(QWidget):
    """Any number of a few options."""

    def __init__(self, labels: dict[str, str]) -> None:
        super().__init__()
        self.boxes = {value: QCheckBox(literal(label)) for value, label in labels.items()}
        self.setLayout(grid(self.boxes.values(), _PER_ROW, spacing=6))

    def values(self) -> list[str]:
        return [value for value, box in self.boxes.items() if box.isChecked()]


class SweepPage(LabPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._recipes: list[Recipe] = []
        self._queued: list[Recipe] = []
        self.sizes = QLineEdit("8k 16k 32k")
        self.presets = _Checks({name: preset.title for name, preset in PRESETS.items()})
        self.models = _Checks({kind: kind for kind in MODELS})
        self.held_out = SpinBox()
        self.held_out.setRange(0, 90)
        self.held_out.setSuffix("%")
        self.held_out.setSpecialValueText("As in Build")
        self.summary = Label(role="muted", wrap=True)
        self.message = Banner()
        self.start = Button("Train all", self._start, kind="primary", icon="play")
        self.task = studio.task(Lane.ENGINE, self, self._report, self.message.show_error)
        self.task.at_stake = "A sweep"
        self._arrange()
        self.sizes.textChanged.connect(self.refresh)
        self.held_out.valueChanged.connect(self.refresh)
        for box in (*self.presets.boxes.values(), *self.models.boxes.values()):
            box.toggled.connect(self.refresh)
        self.task.running_changed.connect(self.refresh)
        self.task.running_changed.connect(self.tokenizers.refresh)
        self.task.cancelled.connect(
            lambda: self.message.show_message("Stopped. The finished trainings are in Runs.")
        )

    def _arrange(self) -> None:
        form = Tile(
            "",
            Field("Sizes", "Between spaces, such as 8000 16k 32k.", self.sizes),
            Field("Presets", "Tick none to keep the settings of Build.", self.presets, wide=True),
            Field("Models", "Tick none to keep each recipe's own.", self.models, wide=True),
            Field("Set aside", "Kept out of training, for a fair comparison.", self.held_out),
        )
        content = column(
            (scrolled(panel(column(form, STRETCH))), 1),
            self.message,
            ProgressPanel(self.task),
            row((self.summary, 1), self.start),
        )
        self.view = StateView(panel(content))
        add(self.body, (self.view, 1))

    def refresh(self) -> None:
        recipe = self.studio.recipe
        if not recipe.corpus.sources:
            add_text = ("Add text", lambda: self.studio.go("build", "corpus"))
            self.view.show_empty(
                "No corpus yet", "A sweep trains on the corpus of Build.", add_text
            )
            return
        self.view.show_content()
        try:
            self._recipes = self._variants(recipe)
            trainings = counted(len(self._recipes), "training")
            self.summary.setText(f"{trainings} on {corpus_name(recipe.corpus)[:120]}")
        except TokstudioError as error:
            self._recipes = []
            self.summary.setText(str(error))
        self.start.setEnabled(bool(self._recipes) and not self.task.running)

    def _variants(self, recipe: Recipe) -> list[Recipe]:
        if self.held_out.value():
            recipe = recipe.with_options(held_out=self.held_out.value() / 100)
        sizes = [_size(word.rstrip(",;")) for word in self.sizes.text().split()]
        return variants(
            recipe, sizes=sizes, models=self.models.values(), presets=self.presets.values()
        )

    def _start(self) -> None:
        self.message.clear()
        self._queued = self._recipes
        cache = self.studio.caches_counts
        self.task.start(lazy.workflows.queries.sweep.sweep, self._queued, cache=cache)

    def _report(self, outcomes: list[SweepOutcome]) -> None:
        corpus = self._queued[0].corpus
        entries = [
            TokenizerEntry(SavedRun(each.run_id), corpus=corpus) for each in outcomes if each.run_id
        ]
        problems = [f"{each.name}: {each.problem}" for each in outcomes if each.problem]
        lines = [f"Saved {len(entries):,} of {counted(len(outcomes), 'run')}.", *problems[:5]]
        actions = (
            [("Compare them", lambda: self.studio.go("lab", "compare", entries))] if entries else []
        )
        self.message.show_message("\n".join(lines), "warning" if problems else "success", *actions)


def _size(word: str) -> int:
    if not (found := _SIZE.fullmatch(word)):
        raise TokstudioError(f"{word[:20]!r} is not a size.", "Type sizes such as 8000 16k 32,000.")
    return int(found[1].replace(",", "")) * (1000 if found[2] else 1)
