"""A plot that costs nothing until it is shown, and can be saved as a picture or as numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.files import atomic_path, write_text
from tokstudio.gui.preload import PLOTTING, when_loaded
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import TIGHT, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.corpus.in_use import corpora_in_use
from tokstudio.gui.widgets.plots.series import Figure, Series
from tokstudio.gui.widgets.text import ElidedLabel, Label

if TYPE_CHECKING:
    from tokstudio.gui.widgets.plots.canvas import Canvas


class Plot(QWidget):
    """Lines, bars or points. Hovering names the nearest value."""

    #: The user dragged the handle to this x, or clicked there.
    dragged = Signal(float)

    def __init__(
        self, title: str, x_label: str, y_label: str, *, log_x: bool = False, log_y: bool = False
    ) -> None:
        super().__init__()
        self.figure = Figure(x_label, y_label, log_x, log_y)
        self.canvas: Canvas | None = None
        self._handle: float | None = None
        self.title = ElidedLabel(title, "strong")
        self.save_png = Button("PNG", self._save_png, kind="quiet", icon="download")
        self.save_csv = Button("CSV", self._save_csv, kind="quiet", icon="download")
        self.save_png.setAccessibleName(f"Save “{title}” as PNG")
        self.save_csv.setAccessibleName(f"Save “{title}” as CSV")
        self._error = Banner()
        self._placeholder = Label("Nothing to plot yet.", "muted")
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        heading = row((self.title, 1), self.save_png, self.save_csv, spacing=0)
        self._layout = column(heading, self._error, (self._placeholder, 1), spacing=TIGHT)
        self.setLayout(self._layout)
        self.setMinimumHeight(220)
        self.setAccessibleName(title)
        self._draw()

    def set_series(
        self,
        series: Sequence[Series],
        *,
        categories: Sequence[str] = (),
        marks: Sequence[tuple[float, str]] = (),
    ) -> None:
        """Replace what is shown. It is cheap enough for every progress report."""
        self.figure = replace(self.figure, series=series, categories=categories, marks=marks)
        self._draw()

    def set_handle(self, x: float | None) -> None:
        """Show a vertical line that the user can drag, or none."""
        self._handle = x
        if self.canvas is not None:
            self.canvas.set_handle(x)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        when_loaded(PLOTTING, self, self._make_canvas)

    def _make_canvas(self) -> None:
        if self.canvas is not None:
            return
        from tokstudio.gui.widgets.plots.canvas import Canvas

        self.canvas = canvas = Canvas()
        canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        canvas.hide()
        canvas.set_handle(self._handle)
        canvas.dragged.connect(self.dragged)
        self._layout.addWidget(canvas, 1)
        QTimer.singleShot(0, self, self._draw)

    def _draw(self) -> None:
        has_data = any(len(series.x) for series in self.figure.series)
        drawn = has_data and self.canvas is not None
        self.save_csv.setEnabled(has_data)
        self.save_png.setEnabled(drawn)
        self._placeholder.setText("Drawing…" if has_data else "Nothing to plot yet.")
        self._placeholder.setVisible(not drawn)
        if self.canvas is not None:
            if drawn:
                self.canvas.draw(self.figure)
            self.canvas.setVisible(drawn)

    def _save_png(self) -> None:
        self._save("png", self._write_png)

    def _save_csv(self) -> None:
        self._save("csv", lambda path: write_text(path, self.figure.to_csv()))

    def _write_png(self, path: Path) -> None:
        assert self.canvas is not None
        picture = QBuffer()
        self.canvas.grab().save(picture, "PNG")
        with atomic_path(path) as temporary:
            temporary.write_bytes(picture.data().data())

    def _save(self, suffix: str, write: Callable[[Path], None]) -> None:
        self._error.clear()
        filters = f"{suffix.upper()} (*.{suffix})"
        if path := dialogs.save_file(self, "Save the plot", f"plot.{suffix}", filters):
            from tokstudio.corpus.protection import unmarked  # NumPy is slow to load at the start.

            try:
                with unmarked([path], *corpora_in_use(self)):
                    write(path)
            except TokstudioError as error:
                self._error.show_error(error)
