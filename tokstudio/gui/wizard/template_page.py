"""The Template page."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QFormLayout

from tokstudio.analysis.trace import Span
from tokstudio.gui.page import Page, RecipeForm
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.cards import Card, Choice, ChoiceCards
from tokstudio.gui.widgets.editors import hints
from tokstudio.gui.widgets.layout import STRETCH, add, divider
from tokstudio.gui.widgets.options_form import Field
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.gui.wizard.chat_panel import ChatPanel
from tokstudio.gui.wizard.examples import STAND_INS, example_lines, steps_can_run, without_corpus
from tokstudio.gui.wizard.inherited import Inheritable
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.decoder import decoder_spec
from tokstudio.recipe.layout import layouts, missing_roles
from tokstudio.recipe.steps import flatten
from tokstudio.recipe.template import Template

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


class TemplatePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        kind = Template.model_fields["kind"]
        titles = hints(kind)["choices"]
        self.kinds = ChoiceCards((Choice(k, titles[k], _WHEN_TO_PICK[k]) for k in titles), 4)
        self.kinds.chosen.connect(self._choose)
        self.custom = RecipeForm(session, "template", ["single", "pair"], wide=["single", "pair"])
        self.single = TokenView(max_lines=2, name="Single example")
        self.pair = TokenView(max_lines=3, name="Pair example")
        self.decoder = Label(role="mono", wrap=True)
        self._example = session.task(Lane.PREVIEW, self)
        self._example.finished.connect(self._show_example)
        self._example.failed.connect(lambda _: self._show_example(([], [])))
        kinds = Card("", self.kinds, self.custom, ProblemList("template.kind"))
        add(kinds.body, divider(), self._examples())
        derived = "It follows from the model and the steps, so it cannot be set wrong."
        limits = Card(
            "Length, padding and decoding",
            RecipeForm(session, "template", ["max_length", "padding_side"]),
            Field("Decoder", derived, self.decoder),
        )
        add(self.body, Inheritable(session, "template", kinds, limits, ChatPanel(session), STRETCH))

    def refresh(self) -> None:
        recipe = self.session.recipe
        self.kinds.set_value(recipe.template.kind)
        self.custom.setVisible(recipe.template.kind == "custom")
        if not steps_can_run(self.session):
            self._example.drop()
            self._show_example(([], []))
            self.decoder.setText("Not known yet")
            return
        steps = [step["type"] for step in flatten(decoder_spec(recipe))]
        self.decoder.setText(" → ".join(steps) or "Spaces between tokens")
        texts = [*example_lines(self.session.sample_lines, _EXAMPLE_LENGTH), *STAND_INS][:2]
        job = lazy.workflows.rehearsal.templated
        self._example.start(job, without_corpus(recipe), *texts)

    def _examples(self) -> QFormLayout:
        rows = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        rows.addRow(Label("One text", "caption"), self.single)
        rows.addRow(Label("A pair", "caption"), self.pair)
        legend = "The numbers are type ids. Pieces stand in for tokens here."
        rows.addRow(Label(), Label(legend, "caption", wrap=True))
        return rows

    def _choose(self, kind: str) -> None:
        recipe = self.session.recipe
        changes = {"template.kind": kind}
        untouched = (recipe.template.single, recipe.template.pair) == (
            Template().single,
            Template().pair,
        )
        if kind == "custom" and untouched and not missing_roles(recipe):
            # A custom template starts as the one that was chosen before.
            for name, parts in zip(("single", "pair"), layouts(recipe), strict=True):
                changes[f"template.{name}"] = " ".join(map(str, parts))
        self.session.update(changes)

    def _show_example(self, spans: tuple[Sequence[Span], Sequence[Span]]) -> None:
        self.single.set_spans(spans[0])
        self.pair.set_spans(spans[1])
