"""What the pages of settings share: forms bound to the recipe, and inherited settings."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial, reduce
from typing import Any

from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import SECTION, Item, column, panel
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.states import StateView
from tokstudio.gui.workspace import Page


class Inheritable(Page):
    """Shows its items, or else says where `what` comes from."""

    def __init__(self, studio: Studio, what: str, *items: Item) -> None:
        super().__init__(studio)
        self._what = what
        self.view = StateView(panel(column(*items, spacing=SECTION)))
        self.body.addWidget(self.view)

    def refresh(self) -> None:
        base = self.studio.recipe.base
        if base is None:
            self.view.show_content()
            return
        self.view.show_empty(
            "Inherited",
            f"The result keeps the {self._what} of {base.tokenizer or 'the existing tokenizer'}. "
            "To choose your own, build a new tokenizer on the Model page.",
            ("Go to Model", partial(self.studio.go, "build", "model")),
            icon="lock",
        )


class RecipeForm(OptionsForm[Any]):
    """A form for the group of options at `path` in the recipe, kept in step with it both ways.

    It stands still while the group is absent or of another class.
    """

    def __init__(
        self,
        studio: Studio,
        path: str,
        fields: Sequence[str] | None = None,
        *,
        wide: Collection[str] = (),
    ) -> None:
        super().__init__(_group(studio, path), fields, path=path, wide=wide)
        self._studio = studio
        self._path = path
        self.changed.connect(self._store)
        studio.recipe_changed.connect(self._follow)

    def _store(self, name: str, value: object) -> None:
        self._studio.update({f"{self._path}.{name}".lstrip("."): value})

    def _follow(self) -> None:
        group = _group(self._studio, self._path)
        if type(group) is type(self.options):
            self.set_options(group)


def _group(studio: Studio, path: str) -> Any:
    return reduce(getattr, filter(None, path.split(".")), studio.recipe)
