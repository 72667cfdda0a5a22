"""The wizard's steps: what each is for, and the rail that sums them up and jumps to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tokstudio.corpus.sources import source_name
from tokstudio.display import counted
from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import renderer, theme
from tokstudio.gui.widgets.options_form import hints
from tokstudio.gui.widgets.text import describe
from tokstudio.gui.workspace import Place, Sidebar
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.options import Step
from tokstudio.recipe.problems import Problem
from tokstudio.recipe.splits import NAMED_SPLITS
from tokstudio.recipe.template import Template

if TYPE_CHECKING:
    import tokstudio.gui.wizard.corpus_page
    import tokstudio.gui.wizard.model_page
    import tokstudio.gui.wizard.pipeline_page
    import tokstudio.gui.wizard.result_pages
    import tokstudio.gui.wizard.special_page
    import tokstudio.gui.wizard.template_page
    import tokstudio.gui.wizard.train_page  # noqa: F401


@dataclass(frozen=True, kw_only=True)
class WizardPlace(Place):
    """Its page is named through `lazy`, and so is imported on the first visit."""

    summary: Callable[[Studio], str]
    #: The recipe's fields that are set here.
    fields: tuple[str, ...] = ()
    #: Whether the live strip is under the page.
    strip: bool = False
    #: Whether an existing tokenizer decides this step, when the recipe starts from one.
    inherited: bool = False

    def owns(self, problem: Problem) -> bool:
        return problem.field.partition(".")[0] in self.fields


def _corpus(studio: Studio) -> str:
    sources = studio.recipe.corpus.sources
    if len(sources) > 1:
        return counted(len(sources), "source")
    return source_name(sources[0]) if sources else "No text yet"


def _model(studio: Studio) -> str:
    recipe = studio.recipe
    if recipe.base:
        return f"{recipe.base.action.capitalize()} {PurePath(recipe.base.tokenizer).name}"
    return f"{recipe.model.type}, {recipe.model.vocab_size:,}"


def _names(steps: Sequence[Step]) -> str:
    return ", ".join(step.type for step in steps) or "None"


def _split(studio: Studio) -> str:
    steps = studio.recipe.pre_tokenizers
    return next(
        (each.title for each in NAMED_SPLITS.values() if each.steps == steps), _names(steps)
    )


def _special_tokens(studio: Studio) -> str:
    recipe = studio.recipe
    tokens = counted(len(recipe.special_tokens), "token") if recipe.special_tokens else "None"
    return f"{tokens}, {recipe.spare_slots:,} spare" if recipe.spare_slots else tokens


def _template(studio: Studio) -> str:
    template = studio.recipe.template
    name: str = hints(Template.model_fields["kind"])["choices"][template.kind]
    return name if template.chat == "none" else f"{name}, with chat"


def _train(studio: Studio) -> str:
    if studio.training.running:
        return "Training…"
    if studio.result is None:
        return "Not trained yet"
    return (
        "Out of date" if studio.out_of_date else counted(studio.result.record.vocab_size, "token")
    )


def _once_trained(text: str) -> Callable[[Studio], str]:
    return lambda studio: text if studio.result else "After training"


PLACES = (
    WizardPlace(
        "corpus",
        "Corpus",
        "The text to learn from. Use text like what your model will read.",
        lazy.gui.wizard.corpus_page.CorpusPage,
        summary=_corpus,
        fields=("corpus",),
    ),
    WizardPlace(
        "model",
        "Model",
        "How text becomes tokens. A preset fills in every step, and all of it stays editable.",
        lazy.gui.wizard.model_page.ModelPage,
        summary=_model,
        fields=("model", "base", "preset"),
        strip=True,
    ),
    WizardPlace(
        "normalizer",
        "Normalizer",
        "Changes made to text before it is cut. Decoding cannot undo them.",
        lazy.gui.wizard.pipeline_page.NormalizerPage,
        summary=lambda studio: _names(studio.recipe.normalizers),
        fields=("normalizers",),
        strip=True,
        inherited=True,
    ),
    WizardPlace(
        "pre_tokenizer",
        "Pre-tokenizer",
        "Where text may be cut. A token never crosses a cut.",
        lazy.gui.wizard.pipeline_page.PreTokenizerPage,
        summary=_split,
        fields=("pre_tokenizers",),
        strip=True,
        inherited=True,
    ),
    WizardPlace(
        "special_tokens",
        "Special tokens",
        "Markers that are never split. They take the first ids, in this order.",
        lazy.gui.wizard.special_page.SpecialTokensPage,
        summary=_special_tokens,
        fields=("special_tokens", "marker_sets", "spare_slots", "whole_words"),
        strip=True,
        inherited=True,
    ),
    WizardPlace(
        "template",
        "Template",
        "The special tokens that go around each text, and how long a text may be.",
        lazy.gui.wizard.template_page.TemplatePage,
        summary=_template,
        fields=("template",),
        inherited=True,
    ),
    WizardPlace(
        "train",
        "Train",
        "Learn the vocabulary from your corpus.",
        lazy.gui.wizard.train_page.TrainPage,
        summary=_train,
    ),
    WizardPlace(
        "preview",
        "Preview",
        "Try the tokenizer on any text, and see that it is sound.",
        lazy.gui.wizard.result_pages.PreviewPage,
        summary=_once_trained("Try it out"),
    ),
    WizardPlace(
        "export",
        "Export",
        "Save a folder that AutoTokenizer loads, and share it if you like.",
        lazy.gui.wizard.result_pages.ExportPage,
        summary=_once_trained("Folder or Hub"),
        fields=("card",),
    ),
)


Status = Literal["open", "done", "inherited", "out of date", "loses text", "problem"]

# A status's icon, that icon's colour, and the colour of the disc behind it.
_MARKS = {
    "done": ("check", "success", "success_soft"),
    "inherited": ("lock", "muted", "hover"),
    "out of date": ("refresh", "warning", "warning_soft"),
    "loses text": ("warning", "warning", "warning_soft"),
    "problem": ("warning", "danger", "danger_soft"),
}


class Rail(Sidebar):
    def __init__(self, studio: Studio) -> None:
        marks = {place.key: _Mark(number) for number, place in enumerate(PLACES, 1)}
        super().__init__(PLACES, marks)
        self.marks = marks
        self._studio = studio
        self._current = ""
        self._visited: set[str] = set()

    def set_current(self, key: str) -> None:
        super().set_current(key)
        if key != self._current:
            self._visited.add(self._current)
        self._current = key

    def refresh(self, problems: Sequence[Problem]) -> None:
        """Bring every step's mark and summary up to date."""
        for place in PLACES:
            blocked = any(problem.blocks and place.owns(problem) for problem in problems)
            status = self._status(place, blocked)
            summary = "Inherited" if status == "inherited" else place.summary(self._studio)
            self.marks[place.key].set_status(status, place.key == self._current)
            self.captions[place.key].setText(summary)
            told = summary if status in ("open", "done") else f"{summary} ({status})"
            describe(self.buttons[place.key], place.title, told)

    def _status(self, place: WizardPlace, blocked: bool) -> Status:
        studio = self._studio
        if place.key == "corpus":
            if not studio.recipe.corpus.sources:  # No fault until the user has gone past it.
                return "open" if self._current == place.key else "problem"
            return "problem" if blocked or studio.sample_error else "done"
        if blocked:
            return "problem"
        if place.inherited and studio.recipe.base:
            return "inherited"
        if place.key == "train" and studio.result:
            done: Status = "loses text" if studio.result.record.warnings() else "done"
            return "out of date" if studio.out_of_date else done
        if place.key in ("train", "preview", "export"):
            return "open"
        return "done" if studio.result or place.key in self._visited else "open"


class _Mark(QWidget):
    """A disc with the step's number, or with a sign for its status."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.setFixedSize(24, 24)
        self._number = number
        self._is_current = False
        self.status: Status = "open"

    def set_status(self, status: Status, is_current: bool) -> None:
        self.status, self._is_current = status, is_current
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        icon, ink, disc = _MARKS.get(self.status, ("", "muted", "hover"))
        if self._is_current and self.status in ("open", "done"):
            icon, ink, disc = "", "on_accent", "accent"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(disc))
            painter.drawEllipse(self.rect())
            if icon:
                renderer(icon, ink).render(painter, self.rect().adjusted(5, 5, -5, -5))
                return
            font = painter.font()
            font.setBold(True)
            font.setPixelSize(12)
            painter.setFont(font)
            painter.setPen(theme.color(ink))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, str(self._number))
