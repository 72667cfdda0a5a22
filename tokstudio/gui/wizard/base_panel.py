"""Starting from an existing tokenizer: choosing it, and the result beside it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from tokstudio.analysis.loss import LOST_MEANS
from tokstudio.analysis.record import WEIGHTED_TEXT, Comparison, TextComparison
from tokstudio.display import counted, printable
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.banner import Banner, ProblemList
from tokstudio.gui.widgets.boxes import GAP, TIGHT, add, clear, column, panel, row
from tokstudio.gui.widgets.buttons import Button, Disclosure
from tokstudio.gui.widgets.options_form import ComboBox, OptionsForm, hints
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Badge, ElidedLabel, Label
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles, Snippet, Tile
from tokstudio.gui.widgets.tokenizer.chooser import OpenButton
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, run_entry
from tokstudio.gui.widgets.tokenizer.questions import ask_about
from tokstudio.gui.wizard.forms import RecipeForm
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.base import OVERRIDES, Base, VocabularyFile, naming
from tokstudio.tokenizer.filenames import COMPARISON, ID_MAP, SNIPPET
from tokstudio.workflows.vocabularies.questions import Unanswered

if TYPE_CHECKING:
    from tokstudio.workflows.queries.inspect import BaseFacts

_WHEN = {
    "extend": "For a new language or field. Every old id stays, so a trained model still works.",
    "shrink": "Drop what your corpus uses least, for a smaller model. Ids move.",
    "retrain": "Keep its steps and special tokens, and learn the rest anew. For a new model.",
}
_ABOUT_RENAMING = "The id stays, and the template, the roles and the chat template follow."


class BasePanel(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._opened: str | VocabularyFile = ""
        self._task = studio.task(Lane.FILES, self, self._show_facts, self._show_failure)
        self.location = QLineEdit(placeholderText="openai-community/gpt2")
        self.location.setAccessibleName("Tokenizer to start from")
        self.location.textEdited.connect(self._set_location)
        # Not on every keystroke: half a path must not be sent to the Hub as a name.
        self.location.editingFinished.connect(self._open)
        self.facts, self.failure = Label(role="muted", wrap=True), Banner()
        self.renames = RenamePanel(studio)
        self.result = BeforeAndAfter(studio)
        add(self.body, self._tokenizer_tile(), self._action_tile(), self.result)

    def _tokenizer_tile(self) -> Tile:
        declared = Base.model_fields["tokenizer"]
        browse = OpenButton(self.studio)
        browse.opened.connect(lambda _: self._choose(browse.source))
        self.facts.hide()
        messages = self.facts, browse.status, self.failure, ProblemList("base.tokenizer")
        lines = column(row((self.location, 1), browse), *messages)
        return Tile(declared.title or "", lines, hint=declared.description or "")

    def _action_tile(self) -> Tile:
        studio, declared = self.studio, Base.model_fields["action"]
        titles = hints(declared)["choices"]
        self.action = ChoiceTiles(
            Alternative(name, titles[name], when) for name, when in _WHEN.items()
        )
        self.action.chosen.connect(lambda name: studio.update({"base.action": name}))
        self._add = RecipeForm(studio, "base", ["add"])
        self._size = OptionsForm(studio.recipe.model, ["vocab_size"])
        self._size.changed.connect(lambda name, size: studio.update({f"model.{name}": size}))
        self._settings = RecipeForm(studio, "base", list(OVERRIDES))
        self._more = Disclosure("Rename reserved tokens", self.renames)
        forms = self._add, self._size, self._more, self._settings
        return Tile(declared.title or "", self.action, *forms)

    def refresh(self) -> None:
        recipe = self.studio.recipe
        if (base := recipe.base) is None:
            return
        if self.location.text() != base.tokenizer:
            self.location.setText(base.tokenizer)
        if not self.location.isModified():
            self._open()
        self.action.set_value(base.action)
        self._add.setVisible(base.action == "extend")
        self._size.setVisible(base.action != "extend")
        self._settings.fields["min_frequency"].setVisible(base.action != "shrink")
        self._size.set_options(recipe.model)
        if base.rename:
            self._more.set_open(True)

    def _set_location(self, source: str | VocabularyFile) -> None:
        """The answers about one vocabulary do not pass to the next."""
        self._forget()
        changes = {f"base.{name}": value for name, value in naming(source).items()}
        base = self.studio.recipe.base
        is_typing = isinstance(source, str) and not (base and base.given())
        self.studio.update({"base.tokenizer": source} if is_typing else changes)

    def _choose(self, source: str | VocabularyFile) -> None:
        self.location.setText(naming(source)["tokenizer"])
        self._set_location(source)
        self._open()

    def _forget(self) -> None:
        self._opened = ""
        self._task.drop()
        self.facts.hide()
        self.failure.clear()
        self.renames.offer(())

    def _open(self) -> None:
        base = self.studio.recipe.base
        if base is None or base.source == self._opened:
            return
        self._forget()
        self._opened = base.source
        if base.tokenizer.strip():
            self.facts.setText("Opening…")
            self.facts.show()
            self._task.start(lazy.workflows.queries.inspect.base_facts, base.source)

    def _show_facts(self, facts: BaseFacts) -> None:
        sizes = counted(facts.size, "token"), f"{len(facts.added):,} special or added"
        base = self.studio.recipe.base or Base()
        given = (f"{name}: {getattr(base, name)}" for name in base.given() if name != "special")
        self.facts.setText(printable("  ·  ".join((facts.model, *sizes, *given))))
        self.renames.offer(facts.added)

    def _show_failure(self, error: TokstudioError) -> None:
        self.facts.hide()
        if isinstance(error, Unanswered):
            ask = partial(ask_about, self, self.location.text(), error, self._choose)
            self.failure.show_message(error.cause, "warning", ("Answer…", ask))
        else:
            again = partial(self._choose, self.location.text())  # An answer may be the fault.
            self.failure.show_error(error, ("Try again", again))


class RenamePanel(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.old = ComboBox()
        self.old.setEditable(True)
        self.old.setCompleter(None)  # type: ignore[arg-type]
        self.old.setAccessibleName("Token to rename")
        self.new = QLineEdit(placeholderText="<|tool|>")
        self.new.setAccessibleName("New text")
        self.new.returnPressed.connect(self._add)
        for field in (self.old, self.new):
            field.setFont(mono_font())
        self._button = Button("Rename", self._add, icon="edit")
        self.old.editTextChanged.connect(self._enable)
        self.new.textChanged.connect(self._enable)
        self._listed = column(spacing=TIGHT)
        self._shown: dict[str, str] = {}
        line = row((self.old, 1), Label("to", "muted"), (self.new, 1), self._button)
        self.body.setSpacing(GAP)
        add(self.body, Label(_ABOUT_RENAMING, "caption", wrap=True), line, self._listed)
        self._enable()

    def offer(self, tokens: Sequence[str]) -> None:
        self.old.clear()
        self.old.addItems(list(tokens))

    def refresh(self) -> None:
        base = self.studio.recipe.base
        if base is None or dict(base.rename) == self._shown:
            return
        self._shown = dict(base.rename)
        clear(self._listed)
        for old, new in base.rename:
            undo = Button(f"Keep {old}", partial(self._remove, old), kind="icon", icon="trash")
            text = ElidedLabel(printable(f"{old}  →  {new}"), "mono")
            add(self._listed, panel(row((text, 1), undo, margins=(10, 2, 2, 2)), "well"))

    def _enable(self) -> None:
        self._button.setEnabled(bool(self.old.currentText() and self.new.text().strip()))

    def _add(self) -> None:
        if self._button.isEnabled():
            self._store(self._shown | {self.old.currentText(): self.new.text().strip()})
            self.new.clear()

    def _remove(self, token: str) -> None:
        self._store({old: new for old, new in self._shown.items() if old != token})

    def _store(self, names: dict[str, str]) -> None:
        self.studio.update({"base.rename": list(names.items())})


_COLUMNS = {
    "Text": "Training text flatters the new tokenizer; hold some out on the Corpus page.",
    "Lost": LOST_MEANS,
    "Before": "The old tokenizer's tokens.",
    "After": "The new tokenizer's tokens.",
    "Change": "In the number of tokens.",
    "Bytes/token": "Higher makes texts shorter.",
}
_HOW = f"The export holds this script and {ID_MAP}, which says where each id comes from."


class _CompareButton(OpenButton):
    """Opens the original, and shows it beside the result's saved run."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.set_kind("quiet")
        self.set_icon("compare")
        self.set_text("Compare in the Lab")
        self.opened.connect(self._visit)

    def ask(self) -> None:
        result = self._studio.result
        if result and result.record.recipe.base:
            self._tokenizers.refresh()  # It is in the same lane, and so is done first.
            self.open(result.record.recipe.base.source)

    def _visit(self, original: TokenizerEntry) -> None:
        record = self._studio.result and self._studio.result.record
        saved = [run_entry(run) for run in self._tokenizers.whole_runs() if run.record == record]
        self._studio.go("lab", "compare", [original, *saved])


class BeforeAndAfter(Page):
    """Empty until the studio has a result that started from an existing tokenizer."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.sizes = Label(role="muted")
        self.table = CellTable("Before and after", _COLUMNS, wide=range(6), numeric=range(1, 6))
        self.snippet = Snippet(SNIPPET)
        self._stale = Badge("Out of date", "warning")
        compare = _CompareButton(studio)
        figures = compare.status, self.sizes, self.table
        self._tiles = [
            Tile("Before and after", *figures, actions=[self._stale, compare]),
            Tile("Fit a trained model to it", self.snippet, hint=_HOW),
        ]
        self._shown = ""
        add(self.body, *self._tiles)

    def refresh(self) -> None:
        attachments = self.studio.result.attachments if self.studio.result else {}
        for tile in self._tiles:
            tile.setVisible(COMPARISON in attachments)
        self._stale.setVisible(self.studio.out_of_date)
        if attachments.get(COMPARISON, self._shown) == self._shown:
            return
        self._shown = attachments[COMPARISON]
        comparison = Comparison.model_validate_json(self._shown)
        self.sizes.setText(f"From {comparison.size_before:,} to {comparison.size_after:,} tokens")
        rows = [_cells(text) for text in comparison.texts]
        if self.studio.result and self.studio.result.record.measured_on == WEIGHTED_TEXT:
            rows[0][0] = WEIGHTED_TEXT.capitalize()
        self.table.set_rows(rows)
        self.table.fit_height(len(comparison.texts))
        self.snippet.set_text(attachments[SNIPPET])


def _cells(text: TextComparison) -> list[str]:
    return [
        text.text,
        " → ".join(text.lost),
        f"{text.tokens_before:,}",
        f"{text.tokens_after:,}",
        text.change,
        "{:.2f} → {:.2f}".format(*text.bytes_per_token),
    ]
