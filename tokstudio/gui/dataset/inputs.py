"""The Inputs page: which tokenizer, and which text."""

from __future__ import annotations

from collections.abc import Sequence

from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import add
from tokstudio.gui.widgets.corpus.picker import CorpusPicker
from tokstudio.gui.widgets.options_form import ComboBox, Field
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.chooser import TokenizerChooser
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry


class InputsPage(DatasetPage):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job)
        self.chooser = TokenizerChooser(job.studio)
        self.picker = CorpusPicker(job.studio)
        self.pair = ComboBox()
        self._is_own_corpus = False
        self._failure = Banner()
        declared = type(job.settings).model_fields["pair_field"]
        self._pairs = Tile("", Field(declared.title or "", declared.description or "", self.pair))
        self.picker.insert_below_sources(self._pairs)
        tokenizer = Tile("Tokenizer", self.chooser)
        add(self.body, tokenizer, self._failure, (self.picker, 1))
        self.chooser.changed.connect(self._take_entry)
        self.picker.changed.connect(self._take_corpus)
        self.picker.surveyed.connect(self.refresh)
        self.pair.activated.connect(self._take_pair)
        job.measuring.failed.connect(self.picker.show_failure)
        self._take_entry()

    def take(self, entries: Sequence[TokenizerEntry]) -> None:
        self.chooser.select(entries[0])

    def refresh(self) -> None:
        chosen, names = self.job.settings.pair_field, self._other_fields()
        self.pair.clear()
        self.pair.addItem("None", "")
        for name in dict.fromkeys(filter(None, [*names, chosen])):
            self.pair.addItem(name, name)
        self.pair.setCurrentIndex(self.pair.findData(chosen))
        self._pairs.setVisible(self.pair.count() > 1)
        self._failure.show_message(str(self.job.failure or ""), "danger")

    def _other_fields(self) -> list[str]:
        sources = self.picker.survey.sources if self.picker.survey else ()
        return [c.name for each in sources for c in each.candidates if c.name not in each.fields]

    def _take_entry(self) -> None:
        """Until the user chooses a corpus, it is the one that the tokenizer was trained on."""
        entry = self.chooser.entry
        if entry and entry.corpus and not self._is_own_corpus:
            self.picker.set_corpus(entry.corpus.replace(sample_bytes=0, held_out=0))
            self.job.set_corpus(self.picker.corpus)
        self.job.set_entry(entry)

    def _take_corpus(self) -> None:
        self._is_own_corpus = True
        self.job.set_corpus(self.picker.corpus)

    def _take_pair(self) -> None:
        name, packs = self.pair.currentData(), self.job.settings.mode == "pack"
        self.job.update({"pair_field": name} | ({"mode": "chunk"} if name and packs else {}))
