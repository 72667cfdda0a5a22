"""The Model page: a preset, the kind of model and its options, or an existing tokenizer."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtWidgets import QTabBar, QWidget

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button, Disclosure
from tokstudio.gui.widgets.options_form import explanation, option_names
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles, Tile
from tokstudio.gui.wizard.forms import RecipeForm
from tokstudio.gui.workspace import Page
from tokstudio.recipe.base import Base
from tokstudio.recipe.models import MODELS, as_kind
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe

_MAIN_PRESETS = ("bytelevel", "sentencepiece", "bert", "wordlevel")
_SIZE = "vocab_size"
_SUPERWORD_CAVEAT = (
    "Superwords make texts shorter. What tokstudio measures is compression, not model quality: "
    "only training a model can show whether they help."
)


def with_preset(recipe: Recipe, name: str) -> Recipe:
    """The preset's settings, with the user's own text, whole words and card."""
    corpus = recipe.corpus
    if corpus.documents == "sequence":
        corpus = corpus.replace(documents=PRESETS[name].documents)
    return Recipe.from_preset(name, corpus, whole_words=recipe.whole_words, card=recipe.card)


class ModelPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.origin = QTabBar(expanding=False)
        self.origin.setAccessibleName("Start from")
        self.origin.addTab("New tokenizer")
        self.origin.addTab("Start from an existing tokenizer")
        self.origin.currentChanged.connect(self._choose_origin)
        self.models = ChoiceTiles(
            (Alternative(name, name, explanation(model)) for name, model in MODELS.items()),
            columns=4,
        )
        self.models.chosen.connect(self._choose_model)
        self.form: RecipeForm | None = None
        self._size_slot, self._form_slot = column(), column()
        self._caveat = Banner(_SUPERWORD_CAVEAT)
        self._base = Base()
        self._base_panel: QWidget | None = None
        model = Tile("Kind of model", self.models, self._form_slot)
        # The size is what most people change, so it is in view without scrolling.
        size = Tile("", self._size_slot)
        self._new = panel(column(Presets(studio), size, self._caveat, model, spacing=SECTION))
        add(self.body, row(self.origin, STRETCH), self._new, STRETCH)

    def refresh(self) -> None:
        recipe = self.studio.recipe
        self.origin.setCurrentIndex(recipe.base is not None)
        self._new.setVisible(recipe.base is None)
        self._show_base(recipe.base)
        self.models.set_value(recipe.model.type)
        self._caveat.setVisible(getattr(recipe.model, "superword_share", 0) > 0)
        if self.form is None or self.form.options.type != recipe.model.type:
            self._make_forms()

    def _make_forms(self) -> None:
        names = option_names(self.studio.recipe.model)
        self.form = RecipeForm(self.studio, "model", [name for name in names if name != _SIZE])
        size = RecipeForm(self.studio, "model", [_SIZE])
        for slot, form in ((self._size_slot, size), (self._form_slot, self.form)):
            clear(slot)
            add(slot, form)

    def _show_base(self, base: Base | None) -> None:
        self._base = base or self._base
        if base and self._base_panel is None:
            from tokstudio.gui.wizard.base_panel import BasePanel

            self._base_panel = BasePanel(self.studio)
            self.body.insertWidget(1, self._base_panel)
        if self._base_panel is not None:
            self._base_panel.setVisible(base is not None)

    def _choose_origin(self, existing: int) -> None:
        if existing != (self.studio.recipe.base is not None):
            self.studio.update({"base": self._base if existing else None})

    def _choose_model(self, name: str) -> None:
        self.studio.update({"model": as_kind(self.studio.recipe.model, name)})


class Presets(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        others = [name for name in PRESETS if name not in _MAIN_PRESETS]
        self._groups = [self._tiles(_MAIN_PRESETS), self._tiles(others)]
        self._more = Disclosure(f"{len(others)} more presets", self._groups[1])
        self._edited = Label(role="caption")
        self._reset = Button("Reset", lambda: self._choose(studio.recipe.preset), kind="quiet")
        self._name = ""
        tile = Tile("Preset", actions=[self._edited, self._reset])
        add(tile.body, column(self._groups[0], self._more))
        add(self.body, tile)

    def refresh(self) -> None:
        recipe = self.studio.recipe
        for group in self._groups:
            group.set_value(recipe.preset)
        if recipe.preset != self._name and self._groups[1].value:
            self._more.set_open(True)
        self._name = recipe.preset
        edited = recipe.preset in PRESETS and with_preset(recipe, recipe.preset) != recipe
        self._edited.setText(f"{PRESETS[recipe.preset].title}, with your changes" if edited else "")
        self._reset.setVisible(edited)

    def _tiles(self, names: Iterable[str]) -> ChoiceTiles:
        choices = (
            Alternative(name, PRESETS[name].title, PRESETS[name].description) for name in names
        )
        tiles = ChoiceTiles(choices, columns=4)
        tiles.chosen.connect(self._choose)
        return tiles

    def _choose(self, name: str) -> None:
        self.studio.set_recipe(with_preset(self.studio.recipe, name))
