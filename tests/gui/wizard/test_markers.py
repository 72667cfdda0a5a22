from PySide6.QtCore import Qt

from tests.support.gui import click, control, shown_text, type_into
from tokstudio.gui.wizard.special_page import FIRST_ROLE, PLAIN, SpecialTokensPage
from tokstudio.recipe.assembly.derived import special_tokens
from tokstudio.tokenizer.roles import ROLES


def test_a_set_takes_one_click_and_a_typed_marker_keeps_its_id(studio, show):
    studio.update({"template.chat": "chatml"})
    page = show(SpecialTokensPage(studio))
    click(page, "Thinking")
    before = special_tokens(studio.recipe)
    assert [token.text for token in before if token.plain] == ["<think>", "</think>"]
    assert "<|endoftext|> still goes between documents" in shown_text(page)

    type_into(page.new, "<|im_end|>")
    click(page, "Add tokens")
    assert special_tokens(studio.recipe) == before
    assert page.table.currentIndex().row() == 3
    for row, column in ((3, FIRST_ROLE + ROLES.index("pad")), (1, PLAIN)):
        cell = page.model.index(row, column)
        page.model.setData(cell, Qt.CheckState.Checked, Qt.ItemDataRole.CheckStateRole)
    own = [(token.roles, token.plain) for token in studio.recipe.special_tokens]
    assert own == [(("eos",), False), ((), True), (("pad",), False)]
    click(page, "Remove token")
    assert [token.text for token in studio.recipe.special_tokens] == ["<|endoftext|>", "<|pad|>"]
    studio.update({"marker_sets": ()})
    assert not control(page, "Thinking").isChecked()
