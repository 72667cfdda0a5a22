"""A training in figures: live while it runs, and then those of its result."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from tokstudio.analysis.loss import LOST_MEANS
from tokstudio.analysis.trace import Span
from tokstudio.display import byte_size, duration, percent
from tokstudio.engine.messages import Live
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.boxes import TIGHT, add, column, divider, panel, row
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.text import Label, describe
from tokstudio.gui.widgets.tiles import Stat, Tile
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.gui.wizard.strip import without_corpus
from tokstudio.jobs.lazy import lazy
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.spelling import Spelling
from tokstudio.workflows.result import TrainResult

# Characters of new tokens that fit on one line of the smallest window.
_ROOM = 84
_UNKNOWN = "–"


class TrainFigures(Tile):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.size_stat, self.ratio = Stat("Vocabulary size"), Stat("Bytes per token")
        self.lost = Stat("Training text lost")
        describe(self.lost, "Training text lost", LOST_MEANS)
        self.measured_on = Label(role="caption", wrap=True)
        self.text_read, self.time = Stat("Text used"), Stat("Time taken")
        self.newest = TokenView(max_lines=1, name="Newest tokens")
        self.plot = Plot("Compression as it grows", "Vocabulary size", "Bytes per token")
        self._newest = panel(column(Label("Newest tokens", "strong"), self.newest, spacing=TIGHT))
        self._result: TrainResult | None = None
        self._spelling = Spelling()
        self._spelling_task = studio.task(Lane.FILES, self, self._set_spelling)
        self._newest_task = studio.task(Lane.PREVIEW, self, self._show_newest)
        stats = row(self.size_stat, self.lost, self.ratio, self.text_read, self.time)
        add(self.body, stats, self.measured_on, divider(), self._newest, (self.plot, 1))

    def begin(self, recipe: Recipe) -> None:
        self._spelling_task.start(lazy.workflows.queries.rehearsal.spelling, without_corpus(recipe))
        self.show_live(Live(0))

    def show_live(self, live: Live) -> None:
        self._result = None
        self._newest_task.drop()
        self._show(live.size, live.curve[-1][1] if live.curve else 0, live.curve)
        self._name_text("pieces being merged, with any weights" if live.curve else "")
        self.lost.set_value(_UNKNOWN)
        self._show_newest([self._spelling.readable(token) for token in reversed(live.newest)])
        self.text_read.set_value(_UNKNOWN)
        self.time.set_value(_UNKNOWN)
        self.plot.show()
        self.ratio.show()
        self.lost.show()

    def show_result(self, result: TrainResult) -> None:
        if result is self._result:
            return
        self._result, record = result, result.record
        self._show(record.vocab_size, record.bytes_per_token, record.curve)
        self._name_text(record.measured_text if record.bytes_per_token else "")
        self.lost.set_value(percent(record.loss.share) if record.loss else _UNKNOWN)
        self.lost.setVisible(record.loss is not None)
        self._newest_task.start(
            lazy.workflows.queries.rehearsal.newest_tokens, result.trained, _ROOM
        )
        self.text_read.set_value(byte_size(record.corpus.text_bytes))
        self.time.set_value(duration(record.seconds))
        self.ratio.setVisible(record.bytes_per_token > 0)
        self.plot.setVisible(len(record.curve) > 1)

    def _set_spelling(self, spelling: Spelling) -> None:
        self._spelling = spelling

    def _name_text(self, text: str) -> None:
        self.measured_on.setText(f"Bytes per token are of the {text}.")
        self.measured_on.setVisible(bool(text))

    def _show(self, size: int, ratio: float, curve: Sequence[tuple[int, float]]) -> None:
        self.size_stat.set_value(f"{size:,}" if size else _UNKNOWN)
        self.ratio.set_value(f"{ratio:.2f}" if ratio else _UNKNOWN)
        sizes, ratios = [point[0] for point in curve], [point[1] for point in curve]
        self.plot.set_series([Series("Bytes per token", sizes, ratios)])

    def _show_newest(self, labels: Sequence[str]) -> None:
        fitting = sum(end <= _ROOM for end in accumulate(len(label) + 2 for label in labels))
        self.newest.set_spans([Span(label) for label in labels[:fitting]])
        self._newest.setVisible(fitting > 0)
