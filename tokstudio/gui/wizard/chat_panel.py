"""The chat format, on the Template page, with a conversation as the model will see it."""

from __future__ import annotations

from tokstudio.analysis.trace import Span
from tokstudio.gui.page import Page, RecipeForm
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import TIGHT, add, column, panel
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.chat.template import assuming, chat_markers, chat_template

_MARKERS_SHOWN = 12


class ChatPanel(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: object = None
        self._jinja = RecipeForm(session, "template", ["chat_template"])
        editor = self._jinja.control("chat_template")
        editor.setFixedHeight(2 * editor.maximumHeight())
        self.tokens = TokenView(max_lines=8, name="Example conversation")
        self._legend = Label(role="caption", wrap=True)
        title = Label("Example conversation", "strong")
        self._example = panel(column(title, self.tokens, self._legend, spacing=TIGHT))
        choice = RecipeForm(session, "template", ["chat"])
        add(self.body, Card("Chat", choice, self._jinja, self._example))
        self._task = session.task(Lane.PREVIEW, self)
        self._task.finished.connect(self._show_example)
        # The reason is among the recipe's problems, beside its field.
        self._task.failed.connect(self._example.hide)
        self._example.hide()

    def refresh(self) -> None:
        recipe, result = self.session.recipe, self.session.result
        trained = result.bundle if result and not self.session.out_of_date else None
        if self._shown == (recipe, trained):
            return
        self._shown = recipe, trained
        self._jinja.setVisible(recipe.template.chat == "custom")
        if chat_template(recipe):
            self._task.start(lazy.workflows.chat.preview_chat, recipe, trained)
        else:
            self._task.drop()
            self._example.hide()

    def _show_example(self, spans: list[Span]) -> None:
        notes = []
        with assuming(self.session.chat_trial):
            markers = chat_markers(self.session.recipe)
        if markers:
            more = " and more" if len(markers) > _MARKERS_SHOWN else ""
            notes.append(f"Marker tokens: {', '.join(markers[:_MARKERS_SHOWN])}{more}.")
        if any(span.caption for span in spans):
            notes.append("1 marks the assistant mask: what a model is trained to write.")
        self._legend.setText(" ".join(notes))
        self.tokens.set_spans(spans)
        self._example.show()
