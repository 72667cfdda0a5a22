"""The Model page's panel for starting from an existing tokenizer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.gui.page import Page, RecipeForm
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner, ProblemList
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.cards import Card, Choice, ChoiceCards
from tokstudio.gui.widgets.editors import hints
from tokstudio.gui.widgets.layout import add, column, row
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokenizer.chooser import OpenButton
from tokstudio.gui.wizard.base_rename import RenamePanel
from tokstudio.gui.wizard.base_result import BeforeAndAfter
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.base import Base

if TYPE_CHECKING:
    from tokstudio.workflows.base_facts import BaseFacts

_WHEN = {
    "extend": "For a new language or field. Every old id stays, so a trained model still works.",
    "shrink": "Drop what your corpus uses least, for a smaller model. Ids move.",
    "retrain": "Keep its steps and special tokens, and learn the rest anew. For a new model.",
}


class BasePanel(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._opened = ""
        self._task = session.task(Lane.FILES, self)
        self._task.finished.connect(self._show_facts)
        self._task.failed.connect(self._show_failure)
        self.location = QLineEdit(placeholderText="openai-community/gpt2")
        self.location.setAccessibleName("Tokenizer to start from")
        self.location.textEdited.connect(self._set_location)
        # Not on every keystroke: half a path must not be sent to the Hub as a name.
        self.location.editingFinished.connect(self._open)
        self.facts, self.failure = Label(role="muted"), Banner()
        self.renames = RenamePanel(session)
        self.result = BeforeAndAfter(session)
        add(self.body, self._tokenizer_card(), self._action_card(), self.result)

    def _tokenizer_card(self) -> Card:
        declared = Base.model_fields["tokenizer"]
        browse = OpenButton(self.session)
        browse.opened.connect(lambda pick: self._choose(pick.location))
        self.facts.hide()
        messages = self.facts, browse.status, self.failure, ProblemList("base.tokenizer")
        lines = column(row((self.location, 1), browse), *messages)
        return Card(declared.title or "", lines, hint=declared.description or "")

    def _action_card(self) -> Card:
        session, declared = self.session, Base.model_fields["action"]
        titles = hints(declared)["choices"]
        self.action = ChoiceCards(Choice(name, titles[name], when) for name, when in _WHEN.items())
        self.action.chosen.connect(lambda name: session.update({"base.action": name}))
        self._add = RecipeForm(session, "base", ["add"])
        self._size = OptionsForm(session.recipe.model, ["vocab_size"])
        self._size.changed.connect(lambda name, size: session.update({f"model.{name}": size}))
        self._more = Disclosure("Rename reserved tokens", self.renames)
        return Card(declared.title or "", self.action, self._add, self._size, self._more)

    def refresh(self) -> None:
        recipe = self.session.recipe
        if (base := recipe.base) is None:
            return
        if self.location.text() != base.tokenizer:
            self.location.setText(base.tokenizer)
        if not self.location.isModified():
            self._open()
        self.action.set_value(base.action)
        self._add.setVisible(base.action == "extend")
        self._size.setVisible(base.action != "extend")
        self._size.set_options(recipe.model)
        if base.rename:
            self._more.set_open(True)

    def _set_location(self, location: str) -> None:
        self._forget()
        self.session.update({"base.tokenizer": location})

    def _choose(self, location: str) -> None:
        self.location.setText(location)
        self._set_location(location)
        self._open()

    def _forget(self) -> None:
        self._opened = ""
        self._task.drop()
        self.facts.hide()
        self.failure.clear()
        self.renames.offer(())

    def _open(self) -> None:
        if (location := self.location.text()) == self._opened:
            return
        self._forget()
        self._opened = location
        if location.strip():
            self.facts.setText("Opening…")
            self.facts.show()
            self._task.start(lazy.workflows.base_facts.base_facts, location)

    def _show_facts(self, facts: BaseFacts) -> None:
        sizes = counted(facts.size, "token"), f"{len(facts.added):,} special or added"
        self.facts.setText("  ·  ".join((facts.model, *sizes)))
        self.renames.offer(facts.added)

    def _show_failure(self, error: TokstudioError) -> None:
        self.facts.hide()
        self.failure.show_error(error, ("Try again", lambda: self._choose(self.location.text())))
