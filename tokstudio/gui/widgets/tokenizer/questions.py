"""The dialog that asks for what a bare vocabulary does not say."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.boxes import TIGHT, column, panel
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.options_form import ComboBox, Field, OptionsForm
from tokstudio.gui.widgets.text import Label
from tokstudio.recipe.base import Answers, VocabularyFile
from tokstudio.workflows.vocabularies.questions import Unanswered

_PATTERN = "A regular expression"


def ask_about(
    parent: QWidget, location: str, error: Unanswered, then: Callable[[VocabularyFile], object]
) -> None:
    """Nothing is chosen beforehand, and Open waits until each needed answer is."""
    questions = error.questions
    split = ComboBox()
    split.setPlaceholderText("Not chosen")
    for name, each in questions.splits.items():
        split.addItem(each.title, name)
    if questions.takes_pattern:
        split.addItem(_PATTERN, "")
    pattern = QLineEdit(placeholderText="Its matches are the pieces")
    pattern.setFont(mono_font())
    pattern.setAccessibleName("Split pattern")
    about = Label(role="caption", wrap=True)
    field = Field("Split", "The one that the vocabulary was made with.", split)
    splitting = panel(column(field, about, pattern, spacing=TIGHT))
    form = OptionsForm(Answers(), [name for name in questions.names if name != "split"])
    items = (splitting, form) if "split" in questions.needed else (form,)
    dialog = Dialog(
        parent, "About this vocabulary", error.cause, *items, accept="Open", reject="Cancel"
    )
    if splitting not in items:
        splitting.setParent(dialog)
        splitting.hide()

    def answers() -> dict[str, object]:
        is_pattern = split.currentData() == ""
        chosen = pattern.text() if is_pattern else split.currentData()
        return form.options.given() | ({"split": chosen} if chosen else {})

    def follow() -> None:
        named = questions.splits.get(split.currentData())
        about.setText(named.description if named else "")
        about.setVisible(named is not None)
        pattern.setVisible(split.currentData() == "")
        dialog.accept_button.setEnabled(answers().keys() >= set(questions.needed))
        dialog.resize(dialog.width(), dialog.heightForWidth(dialog.width()))

    for signal in (split.currentIndexChanged, pattern.textChanged, form.changed):
        signal.connect(lambda *_: follow())
    follow()
    dialog.accepted.connect(lambda: then(VocabularyFile(location, **answers())))
    dialog.show_once()
