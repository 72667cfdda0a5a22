"""The wizard's pages: what each is for, and how the rail sums it up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from tokstudio.corpus.sources import source_name
from tokstudio.display import counted
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.editors import hints
from tokstudio.gui.workspace import Place
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.options import Step
from tokstudio.recipe.problems import Problem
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
        summary=lambda studio: _names(studio.recipe.pre_tokenizers),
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
        fields=("special_tokens", "spare_slots", "whole_words"),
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
