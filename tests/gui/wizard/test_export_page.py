import pytest
from huggingface_hub import get_token
from PySide6.QtWidgets import QLineEdit
from transformers import AutoTokenizer

from tests.support.exports import contents, small_result
from tests.support.gui import PATIENCE, click, control, settle, shown_text, type_into
from tests.support.hub import ORGANISATION, WRITE_TOKEN
from tests.support.recipes import trained_on
from tokstudio.files import app_folder
from tokstudio.gui.export.panel import ExportDialog
from tokstudio.gui.wizard.result_pages import ExportPage
from tokstudio.gui.wizard.template_page import ChatPanel

REPO = "ada/my-tokenizer"


def adopt(studio, result):
    studio.set_recipe(result.record.recipe)
    studio.set_result(result)


@pytest.fixture
def open_page(studio, show, qtbot, hub):
    def open_page(result=None):
        adopt(studio, result or small_result())
        page = show(ExportPage(studio))
        settle(qtbot, studio.jobs)
        return page

    return open_page


@pytest.fixture
def press(studio, qtbot):
    """Click a button and wait for all that it starts."""

    def press(root, name):
        qtbot.wait(1)  # A banner's new buttons appear on the next turn of the event loop.
        click(root, name)
        settle(qtbot, studio.jobs)

    return press


def test_export_verifies_shows_the_snippet_and_stays_offline(
    open_page, press, answer, hub, tmp_path
):
    page = open_page()
    assert "tokenizers 1.0: yes" in shown_text(page)
    click(page, "Licence and languages, for the model card")
    control(page, "Licence").setCurrentText("mit")
    type_into(control(page, "Languages"), "en, qq")
    click(page, "Remove it")
    adding = control(page, "Add a language")
    adding.activated.emit(adding.findText("Hindi (hi)"))
    answer("choose_folder", tmp_path)
    press(page, "Export")

    assert "Exported and verified" in shown_text(page) and "BertTokenizer" in shown_text(page)
    names = {}
    exec(page.panel.folder.snippet.text(), names)
    assert (
        names["tokenizer"]("a name")["input_ids"] == small_result().tokenizer.encode("a name").ids
    )
    assert b'license: "mit"' in contents(tmp_path)["README.md"]
    assert page.studio.recipe.card.license == "mit"
    assert page.studio.recipe.card.languages == ("en", "hi")
    assert hub.requests == []


def test_an_earlier_tokenizer_is_replaced_only_after_a_yes(open_page, press, answer, tmp_path):
    before = contents(small_result("bert").save_pretrained(tmp_path))
    page = open_page()
    control(page, "Folder").setText(str(tmp_path / "README.md"))
    press(page, "Export")
    assert "is a file, not a folder" in shown_text(page)
    control(page, "Folder").setText(str(tmp_path))
    answer("confirm", False)
    press(page, "Export")
    assert contents(tmp_path) == before and "verified" not in shown_text(page)
    answer("confirm", True)
    press(page, "Export")
    assert AutoTokenizer.from_pretrained(tmp_path).eos_token == "<|endoftext|>"


def test_only_a_current_result_can_be_exported(open_page, press, studio, answer, tmp_path):
    page = open_page()
    answer("choose_folder", tmp_path)
    press(page, "Export")
    studio.update({"template.max_length": 9})
    assert "settings have changed" in shown_text(page) and not page.panel.isVisible()
    adopt(studio, small_result("bert"))
    assert page.panel.isVisible() and "verified" not in shown_text(page)
    studio.set_result(None)
    assert "Nothing to export yet" in shown_text(page)


def test_caveats_and_other_formats(open_page, press, answer, tmp_path):
    page = open_page(small_result("gpt2", dropout=0.5))
    assert "tokenizers 1.0 refuses it: it has no BPE dropout" in shown_text(page)
    click(page, "Other formats")
    assert not control(page, "Save vocab.txt").isEnabled() and "Only a WordPiece" in shown_text(
        page
    )
    answer("choose_folder", tmp_path)
    press(page, "Save tiktoken ranks")
    assert contents(tmp_path).keys() == {"ranks.tiktoken", "tiktoken.json"}


def test_formats_for_other_runtimes(open_page, press, answer, tmp_path):
    page = open_page(small_result("gpt2"))
    click(page, "Other formats")
    assert not control(page, "Save SentencePiece").isEnabled()
    assert "Start from the sentencepiece or unigram preset." in shown_text(page)
    answer("choose_folder", tmp_path)
    press(page, "Save GGUF")
    assert contents(tmp_path).keys() == {"tokenizer.gguf", "convert_model.py"}
    assert f"python {tmp_path / 'convert_model.py'} LLAMA_CPP MODEL" in shown_text(page)


def test_signed_in_an_upload_is_one_click(hub, open_page, press):
    hub.sign_in()
    page = open_page()
    assert not page.panel.hub.form.token.isVisible() and hub.requests == []
    press(page, "Upload")
    assert hub.repo(REPO).private and f"{hub.url}/{REPO}" in shown_text(page)
    assert f'from_pretrained("{REPO}")' in page.panel.hub.snippet.text()


def test_a_pasted_token_an_organisation_and_a_name(hub, open_page, press, studio):
    page = open_page()
    token = control(page, "Access token")
    assert token.echoMode() == QLineEdit.EchoMode.Password
    type_into(control(page, "Repository name"), "two words")
    assert "Use only the letters" in shown_text(page) and not control(page, "Upload").isEnabled()
    type_into(control(page, "Repository name"), "words")
    type_into(token, "hf_mistyped")
    press(page, "Upload")
    assert "does not accept" in shown_text(page) and "hf_mistyped" not in shown_text(page)

    type_into(token, f" {WRITE_TOKEN} ")
    press(page, "Show my organisations")
    control(page, "Owner").setCurrentIndex(1)
    control(page, "Visibility").setCurrentText("Public")
    press(page, "Upload")
    assert not hub.repo(f"{ORGANISATION}/words").private
    assert get_token() is None
    control(page, "Remember").setChecked(True)
    press(page, "Upload")
    assert get_token() == WRITE_TOKEN and "already holds" in shown_text(page)
    studio.close()
    assert WRITE_TOKEN.encode() not in b"".join(contents(app_folder("data").parent).values())


def test_an_existing_repository_is_shown_first(hub, open_page, press):
    hub.sign_in()
    repo = hub.add(REPO, {"tokenizer.json": "{}"})
    page = open_page()
    press(page, "Upload")
    assert "exists and is public, but you asked for private" in shown_text(page)
    control(page, "Visibility").setCurrentText("Public")
    press(page, "Upload")
    assert "Replaces tokenizer.json." in shown_text(page) and repo.commits == 0
    control(page, "Open a pull request").setChecked(True)
    assert "Replaces" not in shown_text(page)
    press(page, "Upload")
    press(page, "Open the pull request")
    assert (repo.commits, len(repo.pull_requests)) == (0, 1)


def test_a_secret_is_asked_about(hub, open_page, press, answer):
    hub.sign_in()
    steps = [{"type": "WhitespaceSplit"}]
    page = open_page(trained_on("ask grace@example.com " * 2, "wordlevel", pre_tokenizers=steps))
    for agreed in (False, True):
        answer("confirm", agreed)
        press(page, "Upload")
        assert bool(hub.repo(REPO)) == agreed


def test_cancel_and_retry(hub, open_page, press, qtbot):
    hub.sign_in()
    page = open_page()
    hub.fail("hang")
    click(page, "Upload")
    qtbot.waitUntil(lambda: bool(hub.requests), timeout=PATIENCE)
    press(page, "Cancel")
    assert "Cancelled" in shown_text(page)
    hub.fail(503, "/commit")
    press(page, "Upload")
    assert "HTTP 503" in shown_text(page)
    hub.recover()
    press(page, "Retry")
    press(page, "Make these changes")
    assert hub.repo(REPO).commits == 1


def test_the_dialog_exports_a_result_that_is_not_the_wizards(studio, show, press, answer, tmp_path):
    dialog = show(ExportDialog(None, studio, small_result("bert"), "An earlier run"))
    answer("choose_folder", tmp_path)
    press(dialog, "Export")
    assert AutoTokenizer.from_pretrained(tmp_path).cls_token == "[CLS]"


def test_the_chat_example_shows_the_mask_before_and_after_training(studio, show, qtbot):
    result = small_result("sentencepiece", chat="chatml")
    studio.set_recipe(result.record.recipe.with_options(chat="none"))
    panel = show(ChatPanel(studio))
    control(panel, "Chat format").setCurrentText("ChatML")
    for trained in (None, result):
        studio.set_result(trained)
        settle(qtbot, studio.jobs)
        spans = panel.tokens.spans
        masked = "".join(token for span in spans if span.caption == "1" for token in span.tokens)
        assert masked.endswith("▁an▁id.<|im_end|>") and "What" not in masked
        assert [span.label for span in spans].count("<s>") == 1
        assert bool(spans[0].ids) == bool(trained)
    control(panel, "Chat format").setCurrentText("Custom Jinja")
    control(panel, "Jinja template").setPlainText("{{ 9 ** (9 ** 9) }}")
    settle(qtbot, studio.jobs)
    assert "too much work" in str(studio.problems) and not panel.tokens.isVisible()
