"""The Template page, with the chat format and a conversation as the model will see it."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QFormLayout

from tokstudio.analysis.trace import Span
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import STRETCH, TIGHT, add, column, divider, panel
from tokstudio.gui.widgets.options_form import Field, hints
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Alternative, ChoiceTiles, Tile
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.gui.wizard.forms import Inheritable, RecipeForm
from tokstudio.gui.wizard.strip import STAND_INS, example_lines, steps_can_run, without_corpus
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.assembly.assemble import decoder_of
from tokstudio.recipe.assembly.template import layouts, missing_roles
from tokstudio.recipe.chat.template import assuming, chat_markers, chat_template
from tokstudio.recipe.template import Template
from tokstudio.tokenizer.backend import flatten

_EXAMPLE_LENGTH = 26
_WHEN_TO_PICK = {
    "none": "Adds nothing, as in GPT-2 and most chat models.",
    "bert": "For encoders that tell a pair apart by type ids.",
    "roberta": "For encoders that use no type ids.",
    "bos": "Marks the start, as in Llama.",
    "eos": "Marks the end, as in T5.",
    "bos_eos": "Marks both ends of every text.",
    "custom": "Write your own, for one text and for two.",
}
_MARKERS_SHOWN = 12


class TemplatePage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        kind = Template.model_fields["kind"]
        titles = hints(kind)["choices"]
        self.kinds = ChoiceTiles((Alternative(k, titles[k], _WHEN_TO_PICK[k]) for k in titles), 4)
        self.kinds.chosen.connect(self._choose)
        self.custom = RecipeForm(studio, "template", ["single", "pair"], wide=["single", "pair"])
        self.single = TokenView(max_lines=2, name="Single example")
        self.pair = TokenView(max_lines=3, name="Pair example")
        self.decoder = Label(role="mono", wrap=True)
        self._example = studio.task(
            Lane.PREVIEW, self, self._show_example, lambda _: self._show_example(([], []))
        )
        kinds = Tile("", self.kinds, self.custom, ProblemList("template.kind"))
        add(kinds.body, divider(), self._examples())
        derived = "It follows from the model and the steps, so it cannot be set wrong."
        limits = Tile(
            "Length, padding and decoding",
            RecipeForm(studio, "template", ["max_length", "padding_side"]),
            Field("Decoder", derived, self.decoder),
        )
        add(self.body, Inheritable(studio, "template", kinds, limits, ChatPanel(studio), STRETCH))

    def refresh(self) -> None:
        recipe = self.studio.recipe
        self.kinds.set_value(recipe.template.kind)
        self.custom.setVisible(recipe.template.kind == "custom")
        if not steps_can_run(self.studio):
            self._example.drop()
            self._show_example(([], []))
            self.decoder.setText("Not known yet")
            return
        steps = [step["type"] for step in flatten(decoder_of(recipe))]
        self.decoder.setText(" → ".join(steps) or "Spaces between tokens")
        texts = [*example_lines(self.studio.sample_lines, _EXAMPLE_LENGTH), *STAND_INS][:2]
        job = lazy.workflows.queries.rehearsal.templated
        self._example.start(job, without_corpus(recipe), *texts)

    def _examples(self) -> QFormLayout:
        rows = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        rows.addRow(Label("One text", "caption"), self.single)
        rows.addRow(Label("A pair", "caption"), self.pair)
        legend = "The numbers are type ids. Pieces stand in for tokens here."
        rows.addRow(Label(), Label(legend, "caption", wrap=True))
        return rows

    def _choose(self, kind: str) -> None:
        recipe = self.studio.recipe
        changes = {"template.kind": kind}
        untouched = (recipe.template.single, recipe.template.pair) == (
            Template().single,
            Template().pair,
        )
        if kind == "custom" and untouched and not missing_roles(recipe):
            # A custom template starts as the one that was chosen before.
            for name, parts in zip(("single", "pair"), layouts(recipe), strict=True):
                changes[f"template.{name}"] = " ".join(map(str, parts))
        self.studio.update(changes)

    def _show_example(self, spans: tuple[Sequence[Span], Sequence[Span]]) -> None:
        self.single.set_spans(spans[0])
        self.pair.set_spans(spans[1])


class ChatPanel(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._shown: object = None
        self._jinja = RecipeForm(studio, "template", ["chat_template"])
        editor = self._jinja.control("chat_template")
        editor.setFixedHeight(2 * editor.maximumHeight())
        self.tokens = TokenView(max_lines=8, name="Example conversation")
        self._legend = Label(role="caption", wrap=True)
        title = Label("Example conversation", "strong")
        self._example = panel(column(title, self.tokens, self._legend, spacing=TIGHT))
        choice = RecipeForm(studio, "template", ["chat"])
        add(self.body, Tile("Chat", choice, self._jinja, self._example))
        self._task = studio.task(Lane.PREVIEW, self, self._show_example)
        # The reason is among the recipe's problems, beside its field.
        self._task.failed.connect(self._example.hide)
        self._example.hide()

    def refresh(self) -> None:
        recipe, result = self.studio.recipe, self.studio.result
        trained = result.trained if result and not self.studio.out_of_date else None
        if self._shown == (recipe, trained):
            return
        self._shown = recipe, trained
        self._jinja.setVisible(recipe.template.chat == "custom")
        if chat_template(recipe):
            self._task.start(lazy.workflows.queries.rehearsal.preview_chat, recipe, trained)
        else:
            self._task.drop()
            self._example.hide()

    def _show_example(self, spans: list[Span]) -> None:
        notes = []
        with assuming(self.studio.chat_trial):
            markers = chat_markers(self.studio.recipe)
        if markers:
            more = " and more" if len(markers) > _MARKERS_SHOWN else ""
            notes.append(f"Marker tokens: {', '.join(markers[:_MARKERS_SHOWN])}{more}.")
        if any(span.caption for span in spans):
            notes.append("1 marks the assistant mask: what a model is trained to write.")
        self._legend.setText(" ".join(notes))
        self.tokens.set_spans(spans)
        self._example.show()
