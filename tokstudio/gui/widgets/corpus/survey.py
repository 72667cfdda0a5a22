"""What a survey found in the whole corpus: figures and two plots."""

from __future__ import annotations

from tokstudio.corpus.survey.facts import Statistics
from tokstudio.display import byte_size
from tokstudio.gui.widgets.cards import Card, Stat
from tokstudio.gui.widgets.layout import SECTION, add, column, row
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.text import ElidedLabel, Label

_LEAST_SCRIPT_SHARE = 0.005
_PLOT_HEIGHT = 260


def _short(size: int) -> str:
    """A size that fits under a bar, such as "30K"."""
    return byte_size(size).removesuffix("bytes").removesuffix("B").replace(" ", "")


class SurveyCard(Card):
    def __init__(self) -> None:
        self._basis = Label(role="caption")
        super().__init__("What is in it", actions=[self._basis])
        self.documents, self.text = Stat("Documents"), Stat("Text")
        self.script, self.duplicates = Stat("Main script"), Stat("Duplicate documents")
        self.lengths = Plot("Document length", "Bytes, up to", "Number seen")
        self.words = Plot("Word frequency", "Rank", "Times seen", log_x=True, log_y=True)
        self._scripts, self._common = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self._shown: Statistics | None = None
        for plot in (self.lengths, self.words):
            plot.setFixedHeight(_PLOT_HEIGHT)
        stats = (self.documents, self.text, self.script, self.duplicates)
        add(
            self.body,
            row(*((stat, 1) for stat in stats)),
            column(self._scripts, self._common, spacing=2),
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
        self._scripts.setText(f"Letters: {', '.join(shares) or 'none'}")
        self._common.setText(f"Commonest words: {', '.join(found.common_words) or 'none'}")
        self._plot(found)

    def _plot(self, found: Statistics) -> None:
        counts = [count for _, count in found.lengths]
        sizes = [_short(size) for size, _ in found.lengths]
        bars = Series(f"{found.lengths_of}s", list(range(len(counts))), counts, "bars")
        self.lengths.title.setText(f"{found.lengths_of} length")
        self.lengths.set_series([bars], categories=sizes)
        ranks = [rank for rank, _ in found.word_counts]
        line = Series("Words", ranks, [count for _, count in found.word_counts])
        self.words.set_series([line] if ranks else [])
