"""The live strip: what the settings do to a line of the user's own text."""

from __future__ import annotations

import html
from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QSizePolicy

from tokstudio.analysis.preview import Change, changes
from tokstudio.display import printable, visible
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.theme import IconView, mono_font, theme
from tokstudio.gui.widgets.boxes import MARGIN, TIGHT, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import ElidedLabel, Label, describe
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.gui.workspace import Page
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.corpus import Corpus
from tokstudio.recipe.recipe import Recipe
from tokstudio.workflows.queries.rehearsal import Rehearsal

_LINE_LENGTH = 64
_MOST_TYPED = 400
_TRYING = "Trying your settings…"
STAND_INS = ("Don't panic: 42 cafés cost €1,250.", "Is that  a lot? 価格は高いです。")


class MarkedText(Label):
    """A text, with whatever differs from another marked by colour and by a line."""

    def __init__(self, name: str) -> None:
        super().__init__(role="mono")
        self.plain = ""
        self._before = ""
        self.setAccessibleName(name)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setIndent(TIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        theme.changed.connect(self._mark)

    def compare(self, before: str, after: str) -> None:
        self._before, self.plain = before, after
        self.setAccessibleDescription(after)
        self._mark()

    def _mark(self) -> None:
        found = changes(self._before, self.plain[: 4 * _MOST_TYPED])
        # The original is on the line above, so what was replaced need not be shown again.
        marked = "".join(
            _marked(change)
            for change, following in pairwise([*found, Change("same", "")])
            if (change.kind, following.kind) != ("lost", "added")
        )
        self.setText(f'<span style="white-space: pre">{marked}</span>')


def _marked(change: Change) -> str:
    if change.kind == "same":
        return html.escape(printable(change.text))
    tag, tone = ("s", "danger") if change.kind == "lost" else ("u", "warning")
    style = f"color: {theme.color(tone).name()}; background: {theme.color(f'{tone}_soft').name()}"
    return f'<{tag} style="{style}">{html.escape(visible(change.text))}</{tag}>'


class LiveStrip(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.text = QLineEdit(maxLength=_MOST_TYPED, placeholderText="Type a line to try")
        self.text.setFont(mono_font())
        describe(self.text, "Your text", "A line of your corpus. Type over it to try anything.")
        self.normalized, self.decoded = MarkedText("Normalized"), MarkedText("Decoded")
        self.pieces = TokenView(max_lines=2, name="Pieces")
        self.verdict = ElidedLabel(role="caption")
        self._sign = IconView("info", size=14)
        self._show_one = Button("Show one", self._next_changed_line, kind="quiet")
        self._lines: list[str] = []
        self._changed: Sequence[int] = ()
        self._index = 0
        self._shown: object = None
        self._lay_out()
        self._rehearsal = studio.task(Lane.PREVIEW, self, self._show_rehearsal, self._show_failure)
        self._losses = studio.task(Lane.PREVIEW, self, self._show_losses)
        self.text.textChanged.connect(self._rehearse)

    def refresh(self) -> None:
        recipe = self.studio.suited_recipe
        self._tile.setVisible(recipe.base is None)
        lines = example_lines(self.studio.sample_lines, _LINE_LENGTH)
        if lines != self._lines:
            self._lines = lines
            self._say("info", _TRYING)
            self._show_line(0)
        shown = (without_corpus(recipe), lines)
        if shown == self._shown:
            return
        self._shown = shown
        if steps_can_run(self.studio):
            self._rehearse()
            self._losses.start(lazy.workflows.queries.rehearsal.changed_lines, *shown)
        else:
            self._rehearsal.drop()
            self._losses.drop()
            self._show_failure("Put the marked step right to see its effect.")

    def _lay_out(self) -> None:
        another = Button("Another line", self._next_line, kind="quiet", icon="refresh")
        self._rows = form = QFormLayout()
        form.setContentsMargins(MARGIN, 10, MARGIN, 8)
        form.setHorizontalSpacing(12)
        form.setVerticalSpacing(TIGHT + 1)
        form.addRow(Label("Your text", "caption"), row((self.text, 1), another, spacing=TIGHT))
        form.addRow(Label("Normalized", "caption"), self.normalized)
        self._pieces_name = Label("Pieces", "caption")
        self._pieces_name.setMinimumWidth(self.fontMetrics().horizontalAdvance("Normalized"))
        form.addRow(self._pieces_name, self.pieces)
        form.addRow(Label("Decoded", "caption"), self.decoded)
        form.addRow(Label(), row(self._sign, (self.verdict, 1), self._show_one, spacing=6))
        self._tile = panel(form, "bar")
        self.body.addWidget(self._tile)
        form.setRowVisible(self.normalized, False)
        form.setRowVisible(self.decoded, False)
        self._say("info", _TRYING)

    def _next_line(self) -> None:
        self._show_line((self._index + 1) % len(self._lines))

    def _next_changed_line(self) -> None:
        self._show_line(next((i for i in self._changed if i > self._index), self._changed[0]))

    def _show_line(self, index: int) -> None:
        self._index = index
        self.text.setText(self._lines[index])
        self.text.setCursorPosition(0)

    def _rehearse(self) -> None:
        if steps_can_run(self.studio):
            recipe, text = without_corpus(self.studio.suited_recipe), self.text.text()
            self._rehearsal.start(lazy.workflows.queries.rehearsal.rehearse, recipe, text)

    def _show_rehearsal(self, rehearsal: Rehearsal) -> None:
        text = self.text.text()
        self.normalized.compare(text, rehearsal.normalized)
        self.decoded.compare(text, rehearsal.decoded)
        self.pieces.set_spans(rehearsal.pieces)
        self._rows.setRowVisible(self.normalized, bool(self.studio.recipe.normalizers))
        self._rows.setRowVisible(self.decoded, rehearsal.decoded != rehearsal.normalized)

    def _show_failure(self, reason: TokstudioError | str) -> None:
        self._show_rehearsal(Rehearsal("", [], ""))
        self._rows.setRowVisible(self.normalized, False)
        self._say("danger", str(reason))

    def _show_losses(self, changed: list[int]) -> None:
        lines = "lines of your corpus" if self.studio.sample_lines else "example lines"
        total = len(self._lines)
        if changed:
            verdict = f"{len(changed)} of {total} {lines} will not decode to the exact text."
            self._say("warning", verdict, changed)
        elif self.studio.recipe.model.type == "WordLevel":
            self._say("info", "These steps lose nothing, but words off the list will be unknown.")
        else:
            self._say("success", f"These steps lose nothing in {total} {lines}.")

    def _say(self, tone: str, text: str, changed: Sequence[int] = ()) -> None:
        """The verdict, the lines that it speaks of and their button only ever change together."""
        self._changed = changed
        self._sign.set_icon(tone, tone)
        self.verdict.setText(text)
        self._show_one.setVisible(bool(changed))


def example_lines(sample: Sequence[str], length: int) -> list[str]:
    """Lines of at most `length` characters, plain sentences first."""
    lines = [_shortened(line.rstrip("\r\n"), length) for line in sample]
    lines = [line for line in lines if line.strip()]
    lines.sort(key=lambda line: (sum(map(str.isalpha, line)) < length / 2, line[0].isspace()))
    return list(dict.fromkeys(lines)) or list(STAND_INS)


def _shortened(line: str, length: int) -> str:
    if len(line) <= length:
        return line
    word_end = line.rfind(" ", length // 2, length)
    return line[: word_end if word_end > 0 else length]


def steps_can_run(studio: Studio) -> bool:
    """Whether the pipeline may be tried. The library panics on some steps that the rules refuse."""
    return studio.recipe.base is None and not any(
        problem.blocks and problem.field.startswith(("normalizers.", "pre_tokenizers."))
        for problem in studio.problems
    )


def without_corpus(recipe: Recipe) -> Recipe:
    """The recipe to send with every keystroke, since pasted text can be large."""
    return recipe.model_copy(update={"corpus": Corpus()})
