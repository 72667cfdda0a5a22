import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

import tokstudio
from tests.support.gui import build_page, click, control, settle, shown_text, type_into
from tests.support.recipes import recipe_on
from tokstudio.gui.widgets.options_form import hints
from tokstudio.gui.wizard.model_page import Presets
from tokstudio.gui.wizard.special_page import FIRST_ROLE, ID, TEXT
from tokstudio.recipe.assembly.assemble import pipeline_of
from tokstudio.recipe.base import Base
from tokstudio.recipe.models import MODELS
from tokstudio.recipe.normalizers import NORMALIZERS
from tokstudio.recipe.pre_tokenizers import PRE_TOKENIZERS
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.roles import ROLES


def types(steps):
    return [step.type for step in steps]


def labels(view):
    return [span.label for span in view.spans]


def test_every_preset_fills_the_wizard_and_keeps_the_users_text(window, studio):
    studio.set_recipe(recipe_on("some text"))
    sources = studio.recipe.corpus.sources
    page = build_page(window, "model")
    click(page, "8 more presets")
    for name, preset in PRESETS.items():
        click(page.findChild(Presets), preset.title)
        assert studio.recipe == Recipe.from_preset(name, sources)
        assert ("not model quality" in shown_text(page)) == (name == "superword")


def test_an_edited_preset_says_so_and_can_be_reset(window, studio):
    page = build_page(window, "model")
    type_into(control(page, "Vocabulary size"), "5000")
    assert window.build.rail.captions["model"].text() == "BPE, 5,000"
    assert "with your changes" in shown_text(page)
    click(page, "Reset")
    assert studio.recipe == Recipe.from_preset()
    assert control(page, "Vocabulary size").value() == 32_000


def test_each_model_shows_its_own_options_and_keeps_the_size(window, studio):
    page = build_page(window, "model")
    type_into(control(page, "Vocabulary size"), "5000")
    for model in reversed(MODELS.values()):
        click(page.models, model().type)
        assert studio.recipe.model == model(
            vocab_size=5000, min_frequency=2, count_singles_once=True
        )
        declared = [name for name, field in model.model_fields.items() if hints(field)]
        assert ["vocab_size", *page.form.fields] == declared


def test_a_problem_opens_the_section_that_hides_its_field_and_offers_a_fix(window, studio):
    page = build_page(window, "model")
    studio.update({"model.end_of_word_suffix": "</w>"})
    place = page.form.fields["end_of_word_suffix"].problems
    assert place.isVisible()
    click(place, place.problems[0].fix.label)
    assert not place.isVisible() and control(page, "End-of-word suffix").text() == ""


@pytest.mark.parametrize(
    ("key", "field", "kinds"),
    [
        ("normalizer", "normalizers", NORMALIZERS),
        ("pre_tokenizer", "pre_tokenizers", PRE_TOKENIZERS),
    ],
)
def test_every_step_can_be_added_and_removed(window, studio, qtbot, key, field, kinds):
    studio.update({field: ()})
    page = build_page(window, key)
    for kind in kinds:
        click(page, kind().type)
        assert getattr(studio.recipe, field) == (kind(),)
        settle(qtbot, studio.jobs)
        click(page, f"Remove {kind().type}")
        assert getattr(studio.recipe, field) == ()


def test_a_split_is_chosen_by_its_card_and_its_pattern_waits_under_advanced(window, studio):
    page = build_page(window, "pre_tokenizer")
    assert page.splits.value == "qwen" and not page.tiles[0].isVisible()
    click(page, "Llama 3")
    assert studio.recipe == Recipe.from_preset(pre_split="llama3")
    assert window.build.rail.captions["pre_tokenizer"].text() == "Llama 3"
    click(page, "Custom")
    assert page.tiles[0].isVisible() and studio.recipe == Recipe.from_preset(pre_split="llama3")
    studio.update({"pre_tokenizers.0.pattern": r"\S+"})
    assert page.splits.value == "custom"


def test_runs_in_follows_the_settings_before_any_training(window, studio, qtbot):
    page = build_page(window, "pre_tokenizer")

    def said(changes):
        studio.update(changes)
        settle(qtbot, studio.jobs)
        return shown_text(page)

    assert "llama.cpp: yes" in said({})
    assert "would not apply NFC. Remove that" in said({"normalizers": [{"type": "NFC"}]})
    assert "transformers.js: no" in said({"whole_words": ["C++"]})
    assert "Runs in" not in said({"pre_tokenizers.0.pattern": "("})
    assert "tiktoken: untested" in said(
        {"pre_tokenizers.0.pattern": "a", "normalizers": [], "whole_words": []}
    )


def test_steps_are_added_before_byte_level_reordered_and_edited(window, studio):
    page = build_page(window, "pre_tokenizer")
    click(page, "Advanced")
    click(page, "Add a step")
    click(page, "Digits")
    assert types(studio.recipe.pre_tokenizers) == ["Split", "Digits", "ByteLevel"]
    click(page, "Move Digits up")
    control(page, "One digit a piece").click()
    assert types(studio.recipe.pre_tokenizers) == ["Digits", "Split", "ByteLevel"]
    assert not studio.recipe.pre_tokenizers[0].individual_digits
    click(page, "Move ByteLevel up")
    click(page.tiles[1], "Move it to the end")
    assert types(studio.recipe.pre_tokenizers) == ["Digits", "Split", "ByteLevel"]


def test_the_strip_shows_the_users_own_line_and_what_a_lossy_step_does_to_it(window, studio, qtbot):
    studio.set_recipe(recipe_on("The <b>Café</b> opens\nquiet line\n"))
    page, strip = build_page(window, "normalizer"), window.build.strip
    settle(qtbot, studio.jobs)
    if strip.text.text() == "quiet line":
        click(strip, "Another line")
        settle(qtbot, studio.jobs)
    assert labels(strip.pieces) == ["The", "·<", "b", ">Café", "</", "b", ">", "·opens"]
    assert "lose nothing in 2 lines" in strip.verdict.text()

    click(page, "Lowercase")
    type_into(strip.text, "typed")
    settle(qtbot, studio.jobs)
    assert labels(strip.pieces) == ["typed"]
    assert strip.verdict.text().startswith("1 of 2 lines")
    click(strip, "Show one")
    settle(qtbot, studio.jobs)
    assert strip.normalized.plain == "the <b>café</b> opens"
    assert "<b>" not in strip.normalized.text()


def test_stripping_marks_lists_the_users_words_that_collide(window, studio, qtbot):
    studio.set_recipe(recipe_on("कुल और कल\n", "bert"))
    page = build_page(window, "normalizer")
    control(page, "Strip marks").click()
    settle(qtbot, studio.jobs)
    assert "कुल = कल" in page.note.text()


def test_special_tokens_are_renamed_reordered_and_given_roles(window, studio):
    page = build_page(window, "special_tokens")
    table, model = page.table, page.model
    type_into(control(page, "New tokens"), "<mask> <|pad|> <x>")
    QTest.keyClick(page.new, Qt.Key.Key_Return)
    table.edit(table.currentIndex())
    type_into(table.findChild(QLineEdit), "<tool>")
    click(page, "Move token up")
    table.setCurrentIndex(model.index(2, FIRST_ROLE + ROLES.index("eos")))
    QTest.keyClick(table, Qt.Key.Key_Space)
    assert [(token.text, token.roles) for token in studio.recipe.special_tokens] == [
        ("<|endoftext|>", ()),
        ("<|pad|>", ("pad",)),
        ("<tool>", ("eos",)),
        ("<mask>", ("mask",)),
    ]


def test_the_table_shows_the_ids_of_derived_tokens_too(window, studio):
    studio.set_recipe(Recipe.from_preset("wordlevel", special_tokens=[{"text": "<a>"}]))
    page = build_page(window, "special_tokens")
    type_into(control(page, "Spare slots"), "100")
    rows = [[page.model.index(r, c).data().split()[0] for c in (ID, TEXT)] for r in range(3)]
    assert rows == [["0", "<a>"], ["1", "[UNK]"], ["2–101", "<|reserved_0|>"]]
    page.table.selectRow(1)
    assert not control(page, "Remove token").isEnabled()


def test_the_template_example_shows_type_ids_and_follows_a_custom_template(window, studio, qtbot):
    studio.set_recipe(recipe_on("one\n", "bert"))
    page = build_page(window, "template")
    click(page.kinds, "Custom")
    assert control(page, "Pair").text() == "[CLS] $A [SEP] $B:1 [SEP]:1"
    type_into(control(page, "Single text"), "$A [MASK]:1")
    settle(qtbot, studio.jobs)
    assert [(s.label, s.caption) for s in page.single.spans] == [("one", "0"), ("[MASK]", "1")]
    assert [(s.label, s.caption) for s in page.pair.spans][2:4] == [("[SEP]", "0"), ("don", "1")]
    assert page.decoder.text() == "WordPiece"


def test_a_template_that_lacks_its_tokens_offers_to_add_them(window, studio):
    studio.update({"special_tokens": ()})
    page = build_page(window, "template")
    click(page.kinds, "BERT")
    click(page, "Add what it needs")
    assert [token.text for token in studio.recipe.special_tokens] == ["[CLS]", "[SEP]"]


def test_pages_that_an_existing_tokenizer_decides_show_as_inherited(window, studio):
    page = build_page(window, "model")
    page.origin.setCurrentIndex(1)
    assert studio.recipe.base == Base() and not page.models.isVisible()
    for key in ("normalizer", "pre_tokenizer", "special_tokens", "template"):
        assert "Inherited" in shown_text(build_page(window, key))
        assert window.build.rail.captions[key].text() == "Inherited"
    click(window.build, "Go to Model")
    page.origin.setCurrentIndex(0)
    assert studio.recipe == Recipe.from_preset()
    assert "Inherited" not in shown_text(build_page(window, "template"))


@pytest.mark.parametrize("row", [0, 3])
@pytest.mark.parametrize("change", ["New recipe", "Undo", "elsewhere"])
def test_an_open_editor_gives_way_when_the_tokens_change(window, studio, qtbot, row, change):
    with qtbot.waitActive(window):
        window.activateWindow()
    page = build_page(window, "special_tokens")
    type_into(page.new, "<a> <b>")
    click(page, "Add tokens")
    page.table.setCurrentIndex(cell := page.model.index(row, TEXT))
    page.table.edit(cell)
    type_into(page.table.indexWidget(cell), "<late>")
    expected = Recipe.from_preset("bert" if change == "elsewhere" else "bytelevel")
    if change == "elsewhere":
        studio.set_recipe(expected)
    else:
        window.menus.actions[change].trigger()
    assert page.table.state() != page.table.State.EditingState
    build_page(window, "model")
    assert studio.recipe == expected


def test_show_one_is_offered_only_for_the_lines_that_are_there(window, studio, qtbot):
    studio.set_recipe(recipe_on("plain\nOld Capitals", "bert"))
    build_page(window, "normalizer")
    settle(qtbot, studio.jobs)
    strip = window.build.strip
    show_one = control(strip, "Show one")
    at_arrival = []
    studio.changed.connect(lambda: at_arrival.append((strip.text.text(), show_one.isVisible())))
    studio.set_recipe(recipe_on("New", "bert"))
    settle(qtbot, studio.jobs)
    assert at_arrival[-1] == ("New", False)
    click(show_one)
    assert strip.text.text() == "New"


def test_a_turkish_corpus_gets_its_casing_before_training(window, studio, qtbot):
    studio.set_recipe(recipe_on("Irmak kıyısında ışıklar yandı.\n" * 3, "bert"))
    page = build_page(window, "normalizer")
    qtbot.waitUntil(lambda: "I becomes ı" in shown_text(page), timeout=30_000)
    assert pipeline_of(studio.suited_recipe).normalize("ILIK") == "ılık"
    studio.set_result(tokstudio.train(studio.recipe), studio.recipe)
    click(page, "Show as steps")
    assert types(studio.recipe.normalizers)[:3] == ["Replace", "Replace", "BertNormalizer"]
    assert "I becomes ı" not in shown_text(page) and not studio.out_of_date


def test_naming_a_language_that_changes_the_casing_outdates_the_result(studio):
    studio.set_recipe(recipe_on("some text", "bert"))
    studio.set_result(tokstudio.train(studio.recipe), studio.recipe)
    studio.update({"card.languages": ["en"]})
    assert not studio.out_of_date
    studio.update({"card.languages": ["tr"]})
    assert studio.out_of_date


def test_the_steps_that_make_capitals_show_as_one(window, studio):
    studio.set_recipe(Recipe.from_preset("dna"))
    page = build_page(window, "normalizer")
    assert [tile.isVisible() for tile in page.tiles] == [False] * 26 + [True]
    click(page, "Remove capitals")
    assert [step.pattern for step in studio.recipe.normalizers] == [r"\s"]
    assert "Capitals" not in shown_text(page)

    studio.set_recipe(Recipe.from_preset("protein"))
    click(page, "Show each step")
    assert all(tile.isVisible() for tile in page.tiles) and "Capitals" not in shown_text(page)
