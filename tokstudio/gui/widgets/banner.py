"""Messages with buttons that act on them: in place, or floating over the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.boxes import (
    MARGIN,
    STRETCH,
    TIGHT,
    add,
    clear,
    column,
    panel,
    restyle,
    row,
)
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label, Tone
from tokstudio.recipe.problems import Fix, Problem

#: A button's label and what it does.
Action = tuple[str, Callable[[], object]]
# Longer labels would squeeze the message, so they go under it.
_MOST_LABEL_BESIDE = 30
_GOOD_NEWS_MS = 6000
_WIDTH = 560
# Clear of the wizard's buttons.
_LIFT = 64


class Banner(QFrame):
    """Hidden while it has no message."""

    def __init__(self, text: str = "", tone: Tone = "info", *actions: Action) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.buttons: list[Button] = []
        self._icon = IconView(tone, tone)
        self._label = Label(wrap=True, selectable=True)
        self._beside, self._under = row(), row()
        self._second_line = panel(self._under)
        words = column(self._label, self._second_line, spacing=6)
        self.setLayout(row(self._icon, (words, 1), self._beside, spacing=10, margins=(12, 8, 8, 8)))
        self._fill(text, tone, actions)
        if not text:
            self.hide()

    def text(self) -> str:
        return self._label.text()

    def show_message(self, text: str, tone: Tone = "info", *actions: Action) -> None:
        self._fill(text, tone, actions)
        self.setVisible(bool(text))

    def show_error(self, error: TokstudioError, *actions: Action) -> None:
        self.show_message(str(error), "danger", *actions)

    def clear(self) -> None:
        self.show_message("")

    def _fill(self, text: str, tone: Tone, actions: Sequence[Action]) -> None:
        self._label.setText(text)
        self.setAccessibleName(text)
        self._icon.set_icon(tone, tone)
        restyle(self, tone=tone)
        clear(self._beside)
        clear(self._under)
        self.buttons = [Button(*action) for action in actions]
        fits = sum(len(label) for label, _ in actions) <= _MOST_LABEL_BESIDE
        self._second_line.setHidden(fits)
        if fits:
            add(self._beside, *self.buttons)
        else:
            add(self._under, *self.buttons, STRETCH)


class ProblemList(QWidget):
    """The place on a page for problems of one field of the recipe, and of the fields inside it.

    The wizard fills it: each problem goes to the list whose `field` is nearest.
    """

    def __init__(self, field: str = "") -> None:
        super().__init__()
        self.field = field
        self.problems: tuple[Problem, ...] = ()
        self._banners = column(spacing=TIGHT)
        self.setLayout(self._banners)
        self.hide()

    def show_problems(self, problems: Sequence[Problem], apply: Callable[[Fix], object]) -> None:
        if tuple(problems) == self.problems:
            return
        self.problems = tuple(problems)
        clear(self._banners)
        for problem in problems:
            actions = [(problem.fix.label, partial(apply, problem.fix))] if problem.fix else []
            tone: Tone = "danger" if problem.blocks else "warning"
            add(self._banners, Banner(problem.message, tone, *actions))
        self.setVisible(bool(problems))


class Toast(Banner):
    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self.setParent(parent)
        self.setProperty("floating", True)
        self._over = parent
        self._timer = QTimer(self, singleShot=True, interval=_GOOD_NEWS_MS)
        self._timer.timeout.connect(self.clear)
        self.hide()

    def notify(self, text: str, tone: Tone = "warning") -> None:
        """Good news goes away by itself; anything else stays until it is dismissed."""
        self.show_message(text, tone, ("Dismiss", self.clear))
        self.place()
        self.raise_()
        self._timer.stop()
        if tone == "success":
            self._timer.start()

    def place(self) -> None:
        room = self._over.rect().adjusted(MARGIN, MARGIN, -MARGIN, -_LIFT)
        height = min(self.heightForWidth(_WIDTH), room.height())
        self.setGeometry(room.right() - _WIDTH, room.bottom() - height, _WIDTH, height)
