"""An adapted tokenizer beside the one it came from, and how to fit a model to it."""

from __future__ import annotations

from tokstudio.analysis.record import Comparison, TextComparison
from tokstudio.gui.studio import Studio
from tokstudio.gui.widgets.boxes import add
from tokstudio.gui.widgets.snippet import Snippet
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Badge, Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.chooser import OpenButton
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, run_entry
from tokstudio.gui.workspace import Page
from tokstudio.tokenizer.filenames import COMPARISON, ID_MAP, SNIPPET

_COLUMNS = {
    "Text": "Training text flatters the new tokenizer; hold some out on the Corpus page.",
    "Before": "The old tokenizer's tokens.",
    "After": "The new tokenizer's tokens.",
    "Change": "In the number of tokens.",
    "Bytes/token": "Higher makes texts shorter.",
    "Unknown": "How often the unknown token occurs.",
}
_HOW = f"The export holds this script and {ID_MAP}, which says where each id comes from."


class _CompareButton(OpenButton):
    """Opens the original, and shows it beside the result's saved run."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.set_kind("quiet")
        self.set_icon("compare")
        self.set_text("Compare in the Lab")
        self.opened.connect(self._visit)

    def ask(self) -> None:
        result = self._studio.result
        if result and result.record.recipe.base:
            self._tokenizers.refresh()  # It is in the same lane, and so is done first.
            self.open(result.record.recipe.base.tokenizer)

    def _visit(self, original: TokenizerEntry) -> None:
        record = self._studio.result and self._studio.result.record
        saved = [run_entry(run) for run in self._tokenizers.whole_runs() if run.record == record]
        self._studio.go("lab", "compare", [original, *saved])


class BeforeAndAfter(Page):
    """Empty until the studio has a result that started from an existing tokenizer."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.sizes = Label(role="muted")
        self.table = CellTable("Before and after", _COLUMNS, wide=range(6), numeric=range(1, 6))
        self.snippet = Snippet(SNIPPET)
        self._stale = Badge("Out of date", "warning")
        compare = _CompareButton(studio)
        figures = compare.status, self.sizes, self.table
        self._tiles = [
            Tile("Before and after", *figures, actions=[self._stale, compare]),
            Tile("Fit a trained model to it", self.snippet, hint=_HOW),
        ]
        self._shown = ""
        add(self.body, *self._tiles)

    def refresh(self) -> None:
        attachments = self.studio.result.attachments if self.studio.result else {}
        for tile in self._tiles:
            tile.setVisible(COMPARISON in attachments)
        self._stale.setVisible(self.studio.out_of_date)
        if attachments.get(COMPARISON, self._shown) == self._shown:
            return
        self._shown = attachments[COMPARISON]
        comparison = Comparison.model_validate_json(self._shown)
        self.sizes.setText(f"From {comparison.size_before:,} to {comparison.size_after:,} tokens")
        self.table.set_rows([_cells(text) for text in comparison.texts])
        self.table.fit_height(len(comparison.texts))
        self.snippet.set_text(attachments[SNIPPET])


def _cells(text: TextComparison) -> list[str]:
    return [
        text.text,
        f"{text.tokens_before:,}",
        f"{text.tokens_after:,}",
        text.change,
        "{:.2f} → {:.2f}".format(*text.bytes_per_token),
        f"{text.unknown_before:,} → {text.unknown_after:,}",
    ]
