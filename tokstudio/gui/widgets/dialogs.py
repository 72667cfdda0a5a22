"""Every dialog that the window opens. Call them as `dialogs.name(...)`, so tests can answer."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from tokstudio.gui.theme import IconView
from tokstudio.gui.widgets.boxes import MARGIN, SECTION, STRETCH, Item, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.text import Label, Tone

_WIDTH = 580


class Dialog(QDialog):
    """A title, a message and any further items, over buttons that accept or reject."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        message: str,
        *items: Item,
        accept: str = "Close",
        reject: str = "",
        tone: Tone = "info",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.message = Label(message, wrap=True, selectable=True)
        self.accept_button = Button(accept, self.accept, kind="primary")
        buttons = [Button(reject, self.reject)] if reject else []
        buttons.append(self.accept_button)
        heading = row(IconView(tone, tone, 22), (Label(title, "heading", wrap=True), 1), spacing=10)
        footer = row(STRETCH, *buttons)
        self.setLayout(
            column(heading, self.message, *items, footer, spacing=SECTION, margins=MARGIN)
        )
        self.ensurePolished()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))
        for button in buttons:
            button.setAutoDefault(True)
        # Where something could be lost, Enter takes the safe way out.
        buttons[-1 if tone == "info" else 0].setDefault(True)

    def show_once(self) -> None:
        """Open without waiting for an answer."""
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.open()


def confirm(parent: QWidget, title: str, message: str, action: str) -> bool:
    """Ask before something that cannot be undone. `action` labels the button that goes ahead."""
    dialog = Dialog(parent, title, message, accept=action, reject="Cancel", tone="warning")
    answer = dialog.exec()
    dialog.deleteLater()
    return answer == QDialog.DialogCode.Accepted


def ask_line(
    parent: QWidget,
    title: str,
    message: str,
    field: QLineEdit,
    *,
    accept: str,
    then: Callable[[str], object],
    problem: Callable[[str], str] = lambda _: "",
) -> None:
    """Ask for one line, without waiting. It is taken only if it is not empty and has no problem."""
    advice = Label(role="muted", wrap=True)
    dialog = Dialog(parent, title, message, column(field, advice), accept=accept, reject="Cancel")

    def check() -> None:
        line = field.text().strip()
        advice.setText(line and problem(line))
        dialog.accept_button.setEnabled(bool(line) and not advice.text())

    check()
    field.textChanged.connect(check)
    dialog.accepted.connect(lambda: then(field.text().strip()))
    dialog.show_once()
    field.selectAll()
    field.setFocus()


def open_files(parent: QWidget, title: str, filters: str = "") -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", filters)[0]]


def open_file(parent: QWidget, title: str, filters: str = "") -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, "", filters)[0])


def save_file(parent: QWidget, title: str, suggestion: str, filters: str = "") -> Path | None:
    return _chosen(QFileDialog.getSaveFileName(parent, title, suggestion, filters)[0])


def choose_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, start))


def _chosen(name: str) -> Path | None:
    return Path(name) if name else None
