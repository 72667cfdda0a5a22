"""What a plot shows, apart from how it is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tokstudio.display import csv_text


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    kind: Literal["line", "bars", "points"] = "line"
    #: The index of its colour in the theme; by default its place among the series.
    color: int | None = None

    def color_index(self, place: int) -> int:
        return place if self.color is None else self.color


@dataclass(frozen=True)
class Figure:
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False
    series: Sequence[Series] = ()
    #: Names for x = 0, 1, 2 and so on, shown in place of the numbers.
    categories: Sequence[str] = ()
    #: Vertical lines: where, and their label.
    marks: Sequence[tuple[float, str]] = ()

    def x_text(self, x: float) -> str:
        return self.categories[int(x)] if self.categories else number_text(x)

    def to_csv(self) -> str:
        rows: list[Sequence[object]] = [("Series", self.x_label, self.y_label)]
        for series in self.series:
            for x, y in zip(series.x, series.y, strict=True):
                rows.append((series.name, self.x_text(x) if self.categories else x, y))
        return csv_text(rows)


def number_text(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
