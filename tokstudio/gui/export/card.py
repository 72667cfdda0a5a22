"""The licence and the languages, picked from the lists that the Hub takes."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent

from tokstudio.gui.widgets.options_form import ComboBox, Field, OptionsForm
from tokstudio.recipe.card import Card, card_problems, common_languages
from tokstudio.recipe.problems import Fix


class CardForm(OptionsForm[Card]):
    def __init__(self) -> None:
        super().__init__(Card())
        self._adding = ComboBox()
        self._adding.setPlaceholderText("Choose…")
        self._adding.activated.connect(self._add)
        if layout := self.layout():
            about = "For one that is not listed, type its code of three letters above."
            layout.addWidget(Field("Add a language", about, self._adding))
        self.changed.connect(self._check)

    def set_options(self, options: Card) -> None:
        super().set_options(options)
        self._check()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._adding.count():  # The list takes a moment to load, and is seldom opened.
            for code, name in common_languages().items():
                self._adding.addItem(f"{name} ({code})", code)
        super().showEvent(event)

    def _add(self, index: int) -> None:
        languages = (*self.options.languages, self._adding.itemData(index))
        self._adding.setCurrentIndex(-1)
        self._set("languages", tuple(dict.fromkeys(languages)))

    def _apply(self, fix: Fix) -> None:
        for path, value in fix.changes.items():
            self._set(path.removeprefix("card."), value)

    def _set(self, name: str, value: object) -> None:
        self.set_options(self.options.replace(**{name: value}))
        self.changed.emit(name, value)

    def _check(self, *_: object) -> None:
        problems = list(card_problems(self.options))
        for name, field in self.fields.items():
            own = [problem for problem in problems if problem.field == f"card.{name}"]
            field.problems.show_problems(own, self._apply)
