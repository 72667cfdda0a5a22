"""The table and the plots of a comparison."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tokstudio.analysis.figures import COLUMNS, Measurement, conclusions, groups
from tokstudio.display import counted
from tokstudio.gui.widgets.boxes import column, grid
from tokstudio.gui.widgets.corpus.account import AccountLine
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile

_MOST_ROWS = 15
_LONGEST_PLOTTED = 24
_DOCUMENTS_NOTE = (
    "Tokens per document are from a sample of {}. A long document counts in parts of 1 MB, "
    "or in passages where a share of it is set aside."
)


class FiguresView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.measurements: list[Measurement] = []
        self.verdict = Label(role="strong", wrap=True, selectable=True)
        self.notes = Label(role="muted", wrap=True, selectable=True)
        self.account = AccountLine()
        # Headings on two lines leave room for the names in the smallest window.
        headings = {"Tokenizer": ""} | {
            name.replace("/", "/\n").replace(" ", "\n"): meaning
            for name, meaning in COLUMNS.items()
        }
        self.table = CellTable("Figures", headings, wide=[0], numeric=range(2, len(headings)))
        self.compression = Plot("Compression per source", "", "Bytes per token")
        self.ranks = Plot("Frequency against rank", "Rank", "Occurrences", log_x=True, log_y=True)
        self.lengths = Plot("Token lengths", "Characters", "% of tokens in the text")
        self.documents = Plot("Tokens per document", "Tokens", "% of documents that fit")
        plots = (self.compression, self.ranks, self.lengths, self.documents)
        for plot in plots:
            plot.setFixedHeight(340)
        tiles = grid((Tile("", plot) for plot in plots), 2)
        self.setLayout(column(self.verdict, self.table, self.account, self.notes, tiles))

    def show_figures(self, measurements: list[Measurement]) -> None:
        self.measurements = measurements
        read = measurements[0].corpus
        verdict, *notes = read.beside_account(conclusions(measurements)) or [""]
        self.verdict.setText(verdict)
        self.account.show_record(read)
        sample = counted(measurements[0].sampled_documents, "document")
        self.notes.setText("\n".join([*notes, _DOCUMENTS_NOTE.format(sample)]))
        self._fill_table()
        self._plot_compression()
        self._plot_lines(self.ranks, lambda each: each.rank_frequencies)
        self._plot_lines(self.lengths, lambda each: _percents(each.token_lengths, _LONGEST_PLOTTED))
        sizes = [size for each in measurements for size in each.document_tokens]
        self.documents.figure = replace(self.documents.figure, log_x=max(sizes) > 100 * min(sizes))
        self._plot_lines(self.documents, lambda each: _percents(each.document_tokens))

    def _fill_table(self) -> None:
        """Where there are several sources, each one's rows stand under its name."""
        rows: list[list[str]] = []
        headings = []
        all_groups = groups(self.measurements)
        for group in all_groups:
            if len(all_groups) > 1:
                headings.append(len(rows))
                rows.append([group[0].source, *[""] * len(COLUMNS)])
            rows += [
                [each.name, *figures.cells()]
                for each, figures in zip(self.measurements, group, strict=True)
            ]
        self.table.set_rows(rows, bold=headings)
        self.table.fit_height(_MOST_ROWS)

    def _plot_compression(self) -> None:
        """A lossy tokenizer gets a mark but no bar: its figure is not compression."""
        sources = [figures.source for figures in self.measurements[0].sources]
        series = [
            Series(
                _legend(each),
                range(len(sources)),
                [figures.bytes_per_token for figures in each.sources],
                "points" if each.overall.lossy else "bars",
                color,
            )
            for color, each in enumerate(self.measurements)
        ]
        series.sort(key=lambda each: each.kind == "points")  # Else the bars would hide them.
        self.compression.set_series(series, categories=sources)

    def _plot_lines(self, plot: Plot, points: Callable[[Measurement], Mapping[int, float]]) -> None:
        plot.set_series(
            [
                Series(_legend(each), list(points(each)), list(points(each).values()))
                for each in self.measurements
            ]
        )


def _legend(measurement: Measurement) -> str:
    overall = measurement.overall
    return f"{measurement.name} ({overall.text} text{', lossy' if overall.lossy else ''})"


def _percents(shares: Mapping[int, float], most: float = float("inf")) -> dict[int, float]:
    return {key: 100 * share for key, share in shares.items() if key <= most}
