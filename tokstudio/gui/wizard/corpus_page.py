"""The Corpus page: the text to learn from, what is in it, and settings that suit it."""

from __future__ import annotations

import math
from functools import partial

from tokstudio.corpus.survey.facts import Statistics, Suggestion
from tokstudio.display import byte_size, counted, printable
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, add, clear, column, row
from tokstudio.gui.widgets.corpus.picker import CorpusPicker
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.text import ElidedLabel, Label
from tokstudio.gui.widgets.tiles import Stat, Tile
from tokstudio.gui.wizard.model_page import with_preset
from tokstudio.gui.workspace import Page
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe

_LEAST_SCRIPT_SHARE = 0.005
_PLOT_HEIGHT = 260


class CorpusPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.picker = CorpusPicker(studio, statistics=True)
        self.suggestion = Banner()
        #: Made with the first survey, so that an empty page does not load the plotting library.
        self.findings: SurveyTile | None = None
        self._suggested: object = None
        add(self.body, self.picker, STRETCH)
        self.picker.insert_below_sources(self.suggestion)
        self.picker.chooser.watch(self)
        self.picker.changed.connect(lambda: studio.update({"corpus": self.picker.corpus}))
        self.picker.surveyed.connect(self._show_survey)
        self.picker.details.retry_requested.connect(studio.read_sample)
        self.picker.changed_on_disk.connect(studio.read_sample)
        studio.training.failed.connect(self.picker.show_failure)

    def refresh(self) -> None:
        self.picker.set_corpus(self.studio.recipe.corpus)
        self._show_survey()

    def _show_survey(self) -> None:
        survey = self.picker.survey
        found = survey.statistics if survey else None
        # While a new survey runs, the old figures stay in place, greyed, so the page does not jump.
        waiting = survey is None and bool(self.picker.corpus.sources)
        if found and self.findings is None:
            self.findings = SurveyTile()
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
        recipe = self.studio.recipe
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
        self.studio.set_recipe(_following(self.studio.recipe, suggestion))


def _following(recipe: Recipe, suggestion: Suggestion) -> Recipe:
    """If the recipe cuts text as the preset does already, the user's other settings are kept."""
    preset = with_preset(recipe, suggestion.preset)
    pipelines = {
        (each.model.type, each.normalizers, each.pre_tokenizers, each.corpus.documents)
        for each in (recipe, preset)
    }
    start = recipe if len(pipelines) == 1 else preset
    return start.updated({"model.vocab_size": suggestion.vocab_size})


def _short(size: int) -> str:
    """A size that fits under a bar, such as "30K"."""
    return byte_size(size).removesuffix("bytes").removesuffix("B").replace(" ", "")


class SurveyTile(Tile):
    def __init__(self) -> None:
        self._basis = Label(role="caption")
        super().__init__("What is in it", actions=[self._basis])
        self.documents, self.text = Stat("Documents"), Stat("Text")
        self.script, self.duplicates = Stat("Main script"), Stat("Duplicate documents")
        self.repeated = Stat("Repeated lines")
        self.repeats_title = Label(role="muted", wrap=True)
        self.repeats = column(spacing=2)
        self.lengths = Plot("Document length", "Bytes, up to", "Number seen")
        self.words = Plot("Word frequency", "Rank", "Times seen", log_x=True, log_y=True)
        self._scripts, self._common = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self._shown: Statistics | None = None
        for plot in (self.lengths, self.words):
            plot.setFixedHeight(_PLOT_HEIGHT)
        stats = (self.documents, self.text, self.script, self.duplicates, self.repeated)
        add(
            self.body,
            row(*((stat, 1) for stat in stats)),
            column(self._scripts, self._common, spacing=2),
            column(self.repeats_title, self.repeats, spacing=2),
            row((self.lengths, 1), (self.words, 1), spacing=SECTION),
        )

    def show_statistics(self, found: Statistics) -> None:
        if found == self._shown:
            return
        self._shown = found
        about = "" if found.exact else "≈ "
        self._basis.setText("From all of the text" if found.exact else "Estimated from a sample")
        documents = found.documents if found.exact else int(float(f"{found.documents:.2g}"))
        self.documents.set_value(f"{about * (documents > 1)}{documents:,}")
        self.text.set_value(about + byte_size(found.text_bytes))
        self.script.set_value(found.scripts[0][0] if found.scripts else "None")
        self.duplicates.set_value(f"{found.duplicates:.0%}")
        shares = [
            f"{name} {share:.0%}" for name, share in found.scripts if share > _LEAST_SCRIPT_SHARE
        ]
        self._scripts.setText(f"Letters{_margin(found)}: {', '.join(shares) or 'none'}")
        self._common.setText(f"Commonest words: {', '.join(found.common_words) or 'none'}")
        self._show_repeats(found)
        self._plot(found)

    def _show_repeats(self, found: Statistics) -> None:
        self.repeated.set_value(f"{found.repeated_lines:.0%}{'' if found.exact else ' seen'}")
        where = "" if found.exact else " in the sample (the whole text usually repeats more)"
        self.repeats_title.setText(f"Commonest repeated lines{where}:")
        self.repeats_title.setVisible(bool(found.common_lines))
        clear(self.repeats)
        for line, times in found.common_lines:
            add(self.repeats, ElidedLabel(f"{times:,} ×  {printable(line.expandtabs(4))}"))

    def _plot(self, found: Statistics) -> None:
        counts = [count for _, count in found.lengths]
        sizes = [_short(size) for size, _ in found.lengths]
        bars = Series(f"{found.lengths_of}s", list(range(len(counts))), counts, "bars")
        self.lengths.title.setText(f"{found.lengths_of} length")
        self.lengths.set_series([bars], categories=sizes)
        ranks = [rank for rank, _ in found.word_counts]
        line = Series("Words", ranks, [count for _, count in found.word_counts])
        self.words.set_series([line] if ranks else [])


def _margin(found: Statistics) -> str:
    if found.exact:
        return ""
    if found.scripts_error is None:
        return ", at the start of the files only"
    return f", to within {counted(max(1, math.ceil(100 * found.scripts_error)), 'point')}"
