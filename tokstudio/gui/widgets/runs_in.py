"""The programs that give a tokenizer's ids, and why each of the others does not."""

from __future__ import annotations

from collections.abc import Sequence

from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.boxes import TIGHT, add, clear, column, grid, panel, row
from tokstudio.gui.widgets.text import Label, Tone
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.publish.runtimes.table import RUNTIMES, Answer, Verdict

_TONES: dict[Answer, Tone] = {
    "yes": "success",
    "almost": "info",
    "untested": "info",
    "no": "warning",
}


class RunsIn(Tile):
    """Hidden while it has no verdicts."""

    def __init__(self) -> None:
        super().__init__("Runs in")
        self.verdicts: Sequence[Verdict] = ()
        self._signs = {name: IconView("info", size=16) for name in RUNTIMES}
        self._names = {name: Label(name) for name in RUNTIMES}
        self._reasons = column(spacing=TIGHT)
        cells = (
            panel(row(self._signs[name], (self._names[name], 1), spacing=6)) for name in RUNTIMES
        )
        add(self.body, grid(cells, 4, TIGHT), self._reasons)
        self.hide()

    def show_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        self.setVisible(bool(verdicts))
        if verdicts == self.verdicts:
            return
        self.verdicts = verdicts
        clear(self._reasons)
        for verdict in verdicts:
            name, tone = verdict.runtime, _TONES[verdict.answer]
            self._signs[name].set_icon(tone, tone)
            self._names[name].setText(f"{name}: {verdict.answer}")
            if verdict.reason:
                words = f"{verdict.reason} {verdict.fix}"
                add(self._reasons, Label(words, "caption", wrap=True, selectable=True))
