"""The Corpus page: the text to learn from, what is in it, and settings that suit it."""

from __future__ import annotations

from functools import partial

from tokstudio.corpus.survey.facts import Suggestion
from tokstudio.gui.page import Page
from tokstudio.gui.session import Session
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.corpus.picker import CorpusPicker
from tokstudio.gui.widgets.corpus.survey import SurveyCard
from tokstudio.gui.widgets.layout import STRETCH, add
from tokstudio.gui.wizard.model_page import with_preset
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe


class CorpusPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.picker = CorpusPicker(session, statistics=True)
        self.suggestion = Banner()
        #: Made with the first survey, so that an empty page does not load the plotting library.
        self.findings: SurveyCard | None = None
        self._suggested: object = None
        add(self.body, self.picker, STRETCH)
        self.picker.insert_below_sources(self.suggestion)
        self.picker.chooser.watch(self)
        self.picker.changed.connect(lambda: session.update({"corpus": self.picker.corpus}))
        self.picker.surveyed.connect(self._show_survey)
        self.picker.details.retry_requested.connect(session.read_sample)
        session.training.failed.connect(self.picker.show_failure)

    def refresh(self) -> None:
        self.picker.set_corpus(self.session.recipe.corpus)
        self._show_survey()

    def _show_survey(self) -> None:
        survey = self.picker.survey
        found = survey.statistics if survey else None
        # While a new survey runs, the old figures stay in place, greyed, so the page does not jump.
        waiting = survey is None and bool(self.picker.corpus.sources)
        if found and self.findings is None:
            self.findings = SurveyCard()
            self.body.insertWidget(1, self.findings)
        if self.findings:
            self.findings.setEnabled(not waiting)
            if found:
                self.findings.show_statistics(found)
            if not waiting:
                self.findings.setVisible(found is not None)
        self.suggestion.setEnabled(not waiting)
        if not waiting:
            self._show_suggestion(found.suggestion if found else None)

    def _show_suggestion(self, suggestion: Suggestion | None) -> None:
        recipe = self.session.recipe
        taken = suggestion is not None and _following(recipe, suggestion) == recipe
        state = (suggestion, recipe.base is None, taken)
        if state == self._suggested:
            return
        self._suggested = state
        if suggestion is None or recipe.base is not None:
            self.suggestion.clear()
            return
        what = (
            f"the {PRESETS[suggestion.preset].title} preset with {suggestion.vocab_size:,} entries"
        )
        if taken:
            self.suggestion.show_message(f"Using {what}. {suggestion.reason}", "success")
        else:
            take = ("Use suggestion", partial(self._take, suggestion))
            self.suggestion.show_message(f"Suggested: {what}. {suggestion.reason}", "info", take)

    def _take(self, suggestion: Suggestion) -> None:
        self.session.set_recipe(_following(self.session.recipe, suggestion))


def _following(recipe: Recipe, suggestion: Suggestion) -> Recipe:
    """If the recipe cuts text as the preset does already, the user's other settings are kept."""
    preset = with_preset(recipe, suggestion.preset)
    pipelines = {
        (each.model.type, each.normalizers, each.pre_tokenizers, each.corpus.documents)
        for each in (recipe, preset)
    }
    start = recipe if len(pipelines) == 1 else preset
    return start.updated({"model.vocab_size": suggestion.vocab_size})
