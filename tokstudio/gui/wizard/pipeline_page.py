"""The Normalizer and Pre-tokenizer pages: an ordered list of steps, and the named splits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal

from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane, Task
from tokstudio.gui.widgets.banner import Banner, ProblemList
from tokstudio.gui.widgets.boxes import STRETCH, add, clear, column
from tokstudio.gui.widgets.buttons import Button, Disclosure
from tokstudio.gui.widgets.options_form import OptionsForm, explanation
from tokstudio.gui.widgets.runs_in import RunsIn
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles, Tile
from tokstudio.gui.wizard.forms import Inheritable, RecipeForm
from tokstudio.gui.wizard.strip import steps_can_run, without_corpus
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.languages import added_for_languages, depends_on_language
from tokstudio.recipe.normalizers import CAPITALS, NORMALIZERS
from tokstudio.recipe.options import Step
from tokstudio.recipe.pre_tokenizers import PRE_TOKENIZERS
from tokstudio.recipe.splits import NAMED_SPLITS

_OFFERED = ("qwen", "llama3", "gpt2", "gpt4o", "joiners", "marker", "words", "spaces")
_CUSTOM = Alternative("custom", "Custom", "Your own steps and patterns, under Advanced.")
_SUPERWORDS = (
    "This split is for the first tokens that are learned. The finished tokenizer has the "
    "superword split, which is set on the Model page."
)


class StepTile(Tile):
    #: Move this step by so many places.
    moved = Signal(int)
    removed = Signal()

    def __init__(self, step: Step, field: str, index: int, count: int) -> None:
        up = Button(f"Move {step.type} up", kind="icon", icon="up")
        down = Button(f"Move {step.type} down", kind="icon", icon="down")
        remove = Button(f"Remove {step.type}", kind="icon", icon="trash")
        super().__init__(
            f"{index + 1}.  {step.type}", hint=explanation(type(step)), actions=[up, down, remove]
        )
        self.arrows = {-1: up, 1: down}
        for by, arrow in self.arrows.items():
            arrow.setEnabled(0 <= index + by < count)
            arrow.clicked.connect(lambda *_, by=by: self.moved.emit(by))
        remove.clicked.connect(self.removed)
        self.form = OptionsForm(step, path=f"{field}.{index}", wide=["pattern"])
        add(self.body, self.form, ProblemList(f"{field}.{index}"))
        self.form.setVisible(bool(self.form.fields))


class PipelinePage(Page):
    """`field` is the recipe's list of steps, and `kinds` are the steps that it can hold."""

    def __init__(
        self, studio: Studio, field: str, kinds: Sequence[type[Step]], if_empty: str
    ) -> None:
        super().__init__(studio)
        self.tiles: list[StepTile] = []
        self._field = field
        self._kinds = {kind.model_fields["type"].default: kind for kind in kinds}
        self._types: list[str] | None = None
        self._list = column(spacing=10)
        self._empty = Banner(if_empty)
        self._gallery = ChoiceTiles(
            Alternative(name, name, explanation(kind)) for name, kind in self._kinds.items()
        )
        self._gallery.chosen.connect(self._add)
        self._adding = Disclosure("Add a step", self._gallery)

    @property
    def steps(self) -> list[Step]:
        return list(getattr(self.studio.recipe, self._field))

    def refresh(self) -> None:
        steps = self.steps
        if (types := [step.type for step in steps]) != self._types:
            self._types = types
            clear(self._list)
            self.tiles = [self._tile(index, step, len(steps)) for index, step in enumerate(steps)]
            add(self._list, *self.tiles)
            self._empty.setVisible(not steps)
            self._adding.set_open(not steps)
        for tile, step in zip(self.tiles, steps, strict=True):
            tile.form.set_options(step)

    def _tile(self, index: int, step: Step, count: int) -> StepTile:
        tile = StepTile(step, self._field, index, count)
        tile.form.changed.connect(partial(self._edit, index))
        tile.moved.connect(partial(self._move, index))
        tile.removed.connect(partial(self._remove, index))
        return tile

    def _edit(self, index: int, name: str, value: object) -> None:
        self.studio.update({f"{self._field}.{index}.{name}": value})

    def _add(self, name: str) -> None:
        self._gallery.set_value(None)
        steps = self.steps
        # Nothing may follow ByteLevel.
        index = len(steps) - 1 if steps and steps[-1].type == "ByteLevel" else len(steps)
        steps.insert(index, self._kinds[name](type=name))
        self.studio.update({self._field: steps})
        form = self.tiles[index].form
        next(map(form.control, form.fields), self._adding.toggle).setFocus()

    def _move(self, index: int, by: int) -> None:
        by_keyboard = self.tiles[index].arrows[by].hasFocus()
        steps = self.steps
        steps.insert(index + by, steps.pop(index))
        self.studio.update({self._field: steps})
        if by_keyboard:
            arrows = self.tiles[index + by].arrows
            arrows[by if arrows[by].isEnabled() else -by].setFocus()

    def _remove(self, index: int) -> None:
        steps = self.steps
        del steps[index]
        self.studio.update({self._field: steps})


class NormalizerPage(PipelinePage):
    def __init__(self, studio: Studio) -> None:
        if_empty = "No normalizer: text stays exactly as it is. That suits most language models."
        super().__init__(studio, "normalizers", NORMALIZERS, if_empty)
        self.note = Banner()
        self._collisions: Task[str] = studio.task(
            Lane.PREVIEW, self, lambda note: self.note.show_message(note, "warning")
        )
        self.languages = Banner()
        self._suiting = Tile("", RecipeForm(studio, "", ["suit_languages"]))
        unfold = Button("Show each step", self._unfold, kind="quiet")
        remove = Button("Remove capitals", self._remove_capitals, kind="icon", icon="trash")
        self._capitals = Tile(
            f"1–{len(CAPITALS)}.  Capitals",
            hint="Turns a to z into A to Z, with one Replace step for each letter.",
            actions=[unfold, remove],
        )
        self._unfolded = False
        steps = (self._capitals, self._empty, self._list, self._suiting, self._adding, STRETCH)
        add(self.body, Inheritable(studio, "normalizer", self.note, self.languages, *steps))

    def refresh(self) -> None:
        super().refresh()
        self._show_languages()
        self._fold_capitals()
        recipe, lines = without_corpus(self.studio.suited_recipe), self.studio.sample_lines
        if steps_can_run(self.studio):
            self._collisions.start(lazy.analysis.collisions.collision_note, recipe, lines)
        else:
            self._collisions.drop()
            self.note.clear()

    def _fold_capitals(self) -> None:
        folded = not self._unfolded and tuple(self.steps[: len(CAPITALS)]) == CAPITALS
        self._capitals.setVisible(folded)
        for tile in self.tiles[: len(CAPITALS)]:
            tile.setVisible(not folded)

    def _unfold(self) -> None:
        self._unfolded = True
        self._fold_capitals()

    def _remove_capitals(self) -> None:
        self.studio.update({"normalizers": self.steps[len(CAPITALS) :]})

    def _show_languages(self) -> None:
        studio = self.studio
        self._suiting.setVisible(depends_on_language(studio.recipe.replace(suit_languages=True)))
        if added := added_for_languages(studio.recipe, studio.language_needs):
            show = ("Show as steps", lambda: studio.set_recipe(studio.suited_recipe))
            self.languages.show_message(" ".join(added), "info", show)
        else:
            self.languages.clear()


class PreTokenizerPage(PipelinePage):
    def __init__(self, studio: Studio) -> None:
        if_empty = "No pre-tokenizer: a token may span anything in a document, as suits DNA."
        super().__init__(studio, "pre_tokenizers", PRE_TOKENIZERS, if_empty)
        offered = ((key, NAMED_SPLITS[key]) for key in _OFFERED)
        choices = [Alternative(key, split.title, split.description) for key, split in offered]
        self.splits = ChoiceTiles([*choices, _CUSTOM])
        self.splits.chosen.connect(self._choose)
        self._superwords = Banner(_SUPERWORDS)
        self.runs_in = RunsIn()
        self._judging = studio.task(Lane.PREVIEW, self, self.runs_in.show_verdicts, self._withhold)
        self._advanced = Disclosure("Advanced", self._empty, self._list, self._adding)
        self._split = ""
        items = (self.splits, self._superwords, self._advanced, self.runs_in, STRETCH)
        add(self.body, Inheritable(studio, "pre-tokenizer", *items))

    def refresh(self) -> None:
        super().refresh()
        studio, steps = self.studio, self.studio.recipe.pre_tokenizers
        split = next((key for key in _OFFERED if NAMED_SPLITS[key].steps == steps), _CUSTOM.value)
        if split == _CUSTOM.value and split != self._split:
            self._advanced.set_open(True)
        self._split = split
        self.splits.set_value(split)
        self._superwords.setVisible(getattr(studio.recipe.model, "superword_share", 0) > 0)
        faults = (each.field for each in studio.problems if each.blocks)
        if studio.recipe.base or any(not field.startswith("corpus") for field in faults):
            self._withhold()
        else:
            job = lazy.workflows.queries.rehearsal.expected_verdicts
            self._judging.start(job, without_corpus(studio.suited_recipe))

    def _choose(self, key: str) -> None:
        if key == _CUSTOM.value:
            self._advanced.set_open(True)
            self._advanced.toggle.setFocus()
        else:
            self.studio.update({"pre_tokenizers": NAMED_SPLITS[key].steps})

    def _withhold(self, *_: object) -> None:
        """Settings that cannot be trained run nowhere."""
        self._judging.drop()
        self.runs_in.show_verdicts(())
