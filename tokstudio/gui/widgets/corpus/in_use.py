"""The corpora that a saved table or picture must spare."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from tokstudio.gui.widgets.corpus.picker import CorpusLine, CorpusPicker
from tokstudio.gui.window import MainWindow
from tokstudio.recipe.corpus import Corpus


def corpora_in_use(widget: QWidget) -> list[Corpus]:
    """Those of every workspace in the widget's window."""
    window = widget.window()
    found = [each.corpus for each in window.findChildren(CorpusPicker)]
    found += [each.corpus for each in window.findChildren(CorpusLine)]
    if isinstance(window, MainWindow):
        found.append(window.studio.recipe.corpus)
        if result := window.studio.result:
            found.append(result.record.recipe.corpus)
    return list(dict.fromkeys(found))
