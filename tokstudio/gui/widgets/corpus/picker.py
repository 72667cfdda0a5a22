"""Choosing a corpus: its sources, a look into each, and the options for reading them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokstudio.corpus.errors import CorpusError, FieldError
from tokstudio.corpus.sources import source_name
from tokstudio.corpus.survey.facts import SourceFacts, Survey
from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.watching import SurveyWatch
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, column, panel, restyle, row, scrolled
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.account import LeftOutNotice
from tokstudio.gui.widgets.corpus.adding import DropZone, SourceChooser
from tokstudio.gui.widgets.corpus.details import SourceDetails, SourceTable
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.tables import selected_rows
from tokstudio.gui.widgets.text import ElidedLabel
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.jobs.lazy import lazy
from tokstudio.progress import Update
from tokstudio.recipe.corpus import Corpus, Source, field_names


class CorpusPicker(QWidget):
    """With `statistics` it is the main thing on its page, and `survey` describes the whole."""

    #: The user changed `corpus`. `set_corpus` does not emit it.
    changed = Signal()
    #: `survey` has arrived, or has become None because it is out of date.
    surveyed = Signal()
    #: The files are no longer those that were surveyed.
    changed_on_disk = Signal()

    def __init__(self, studio: Studio, *, statistics: bool = False) -> None:
        super().__init__()
        self.survey: Survey | None = None
        self.chooser = SourceChooser(self, studio)
        self.table = SourceTable()
        self.details = SourceDetails(studio)
        self.left_out = LeftOutNotice(self._show_left_out)
        self.form = OptionsForm(Corpus())
        self._corpus = Corpus()
        self._statistics = statistics
        #: What the last survey found, by source, so that rows do not blank while the next runs.
        self._known: dict[tuple[str, ...], SourceFacts] = {}
        self._task = studio.task(Lane.FILES, self, self._receive, self._stopped)
        self._watch = SurveyWatch(studio.jobs, self)
        #: The sources that asked the same question as the selected one, and share its answer.
        self._answered: set[tuple[str, ...]] = set()
        self._trouble = Banner()
        self._download = panel(column(ProgressPanel(self._task)))
        self._zone = DropZone(self.chooser, roomy=statistics)
        remove = Button("Remove source", self._remove, kind="icon", icon="trash")
        tools = row(*self.chooser.buttons(), STRETCH, remove)
        self._tile = Tile("", tools, self.table, self._trouble, self.left_out, self.details)
        self._options = Tile("", self.form)
        self._body = column(self._zone, self._download, self._tile, self._options, spacing=SECTION)
        self.setLayout(column(self._body, STRETCH, spacing=0))
        self._download.hide()
        self._connect()
        self._show()

    @property
    def corpus(self) -> Corpus:
        return self._corpus

    def set_corpus(self, corpus: Corpus) -> None:
        if corpus == self._corpus:
            return
        before, self._corpus = self._corpus, corpus
        if _as_surveyed(corpus) != _as_surveyed(before):
            self.look_again()
        self._show()

    def add(self, sources: list[Source], sample_bytes: int = 0) -> None:
        """Add those that are not there yet, and show the last one."""
        # An address that was saved without its secret gives way to the whole one.
        whole = {source.location: source for source in sources if source.secret_url}
        kept = [
            source.replace(secret_url=whole.pop(source.location).secret_url)
            if source.has_secret and not source.secret_url and source.location in whole
            else source
            for source in self._corpus.sources
        ]
        new = [
            source for source in sources if source.identity not in {each.identity for each in kept}
        ]
        sample = min(filter(None, (sample_bytes, self._corpus.sample_bytes)), default=0)
        self._change(sources=[*kept, *new], sample_bytes=sample)
        places = [each.identity for each in self._corpus.sources]
        self.table.selectRow(places.index(sources[-1].identity))

    def look_again(self) -> None:
        """Survey the sources anew, as when their files may have changed."""
        self.survey = None
        self._trouble.clear()
        self._watch.watch(Corpus(), [])
        if self._corpus.sources:
            job = lazy.workflows.queries.survey.survey
            self._task.start(job, self._corpus, statistics=self._statistics)
        else:
            self._task.drop()
        self.surveyed.emit()

    def show_failure(self, error: TokstudioError) -> None:
        """Offer the remedies for a fault that a job met deeper in a source than a survey looks."""
        index = error.source if isinstance(error, CorpusError) else None
        if index is not None and index < len(self._corpus.sources):
            key = self._corpus.sources[index].identity
            facts = replace(self._known.get(key, SourceFacts()), error=error)
            if isinstance(error, FieldError):
                facts = replace(facts, candidates=error.candidates)
            self._known[key] = facts
            self._show()
            self.table.selectRow(index)

    def insert_below_sources(self, widget: QWidget) -> None:
        self._body.insertWidget(self._body.indexOf(self._options), widget)

    def _connect(self) -> None:
        self.chooser.watch(self)
        self.chooser.chosen.connect(self.add)
        self.chooser.hovering.connect(self._highlight)
        self.table.itemSelectionChanged.connect(self._show_details)
        self.table.itemSelectionChanged.connect(self._answered.clear)
        self._watch.changed.connect(self.look_again)
        self._watch.changed.connect(self.changed_on_disk)
        self.table.remove_requested.connect(self._remove)
        self.details.remove_requested.connect(self._remove)
        self.details.edited.connect(self._edit_source)
        self.details.retry_requested.connect(self.look_again)
        self.details.skip_requested.connect(lambda: self._change(skip_bad=True))
        self.form.changed.connect(lambda name, value: self._change(**{name: value}))
        self._task.cancelled.connect(self._stopped)
        self._task.updated.connect(self._follow)
        self._task.running_changed.connect(lambda _: self._download.hide())

    def _change(self, **changes: object) -> None:
        corpus = self._corpus.replace(**changes)
        if corpus != self._corpus:
            self.set_corpus(corpus)
            self.changed.emit()

    def _remove(self) -> None:
        gone = set(selected_rows(self.table))
        sources = enumerate(self._corpus.sources)
        self._change(sources=[source for index, source in sources if index not in gone])

    def _edit_source(self, name: str, value: object) -> None:
        """Edit the selected sources. A text field also goes to all that wait for that choice."""
        sources = self._corpus.sources
        chosen = {sources[index].identity for index in selected_rows(self.table)}
        if name == "text_field":
            self._answered |= {key for key in self._known if self._offers(key, value, asking=True)}
            chosen |= {key for key in self._answered if self._offers(key, value, asking=False)}
        self._change(
            sources=[
                source.replace(**{name: value}) if source.identity in chosen else source
                for source in sources
            ]
        )

    def _offers(self, key: tuple[str, ...], fields: Any, *, asking: bool) -> bool:
        facts = self._known.get(key, SourceFacts())
        has_them = {each.name for each in facts.candidates}.issuperset(field_names(fields))
        return has_them and (not asking or isinstance(facts.error, FieldError))

    def _show_left_out(self) -> None:
        """In the selected source if it has any, and else in the first that has."""
        for index in (*selected_rows(self.table), *range(len(self._corpus.sources))):
            account = self._known.get(self._corpus.sources[index].identity, SourceFacts()).account
            if account.count("file") or account.count("folder"):
                self.table.selectRow(index)
                self.details.browser.files.search.clear()
                self.details.browser.files.only_left_out.setChecked(True)
                return

    def _receive(self, survey: Survey) -> None:
        self.survey = survey
        self._watch.watch(self._corpus, [facts.stamp for facts in survey.sources])
        if survey.error:
            self._trouble.show_error(survey.error)
        self._known = dict(
            zip((each.identity for each in self._corpus.sources), survey.sources, strict=True)
        )
        self._show()
        faulty = [index for index, facts in enumerate(survey.sources) if facts.error]
        if faulty and not set(faulty) & set(selected_rows(self.table)):
            self.table.selectRow(faulty[0])
        self.surveyed.emit()

    def _stopped(self, error: TokstudioError | None = None) -> None:
        message = str(error) if error else "Stopped before the sources had been looked at."
        self._trouble.show_message(message, "warning", ("Try again", self.look_again))

    def _follow(self, _: Update) -> None:
        # Only a server may take long enough to be worth a bar and Cancel.
        if any(source.is_remote for source in self._corpus.sources):
            self._download.show()

    def _highlight(self, active: bool) -> None:
        restyle(self._tile, role="drop" if active else "tile", active=active)

    def _show(self) -> None:
        sources = self._corpus.sources
        self._zone.setVisible(not sources)
        self._tile.setVisible(bool(sources))
        self._options.setVisible(bool(sources))
        self.form.set_options(self._corpus)
        known = [self._known.get(each.identity) for each in sources]
        self.table.show_sources(sources, known)
        pairs = zip(map(source_name, sources), known, strict=True)
        self.left_out.show_accounts(
            [(name, facts.account) for name, facts in pairs if facts],
            complete=all(
                facts.complete or facts.account.found.files < 2 for facts in known if facts
            ),
        )
        if sources and not selected_rows(self.table):
            self.table.selectRow(max(0, self.table.currentRow()))
        self._show_details()

    def _show_details(self) -> None:
        if selected := selected_rows(self.table):
            source = self._corpus.sources[selected[0]]
            self.details.show_source(
                _as_surveyed(self._corpus), source, self._known.get(source.identity)
            )
        self.details.setVisible(bool(selected))


def _as_surveyed(corpus: Corpus) -> Corpus:
    """The corpus without the settings that make no difference to a survey."""
    sources = [source.replace(weight=1) for source in corpus.sources]
    return corpus.replace(sources=sources, sample_bytes=0, held_out=0, seed=0, distinct_lines=False)


def corpus_name(corpus: Corpus) -> str:
    return ", ".join(map(source_name, corpus.sources)) or "No text yet"


class CorpusLine(QWidget):
    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.corpus = Corpus()
        #: Whether the user chose the text, so that no suggestion replaces it.
        self.chosen = False
        self._studio = studio
        self._name = ElidedLabel(corpus_name(self.corpus), "strong")
        self.setLayout(row((self._name, 1), Button("Choose text…", self._ask, kind="quiet")))

    def suggest(self, corpus: Corpus) -> None:
        if not self.chosen:
            self._set(corpus)

    def choose(self, corpus: Corpus) -> None:
        self.chosen = True
        self._set(corpus)

    def _set(self, corpus: Corpus) -> None:
        if corpus != self.corpus:
            self.corpus = corpus
            self._name.setText(corpus_name(corpus))
            self.changed.emit()

    def _ask(self) -> None:
        picker = CorpusPicker(self._studio)
        picker.set_corpus(self.corpus)
        message = "For a fair figure, add files that were not trained on."
        dialog = dialogs.Dialog(
            self,
            "Text to measure on",
            message,
            (scrolled(picker), 1),
            accept="Use",
            reject="Cancel",
        )
        dialog.resize(760, 600)
        dialog.accepted.connect(lambda: self.choose(picker.corpus))
        dialog.show_once()
