"""Whole jobs, done by clicking through the real wizard."""

import openpyxl
import psutil
import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from transformers import AutoTokenizer

from tests.support.adapting import ENGLISH, russian
from tests.support.gui import PATIENCE, click, control, settle, shown_text, tick, type_into
from tests.support.recipes import trained_on
from tokstudio.gui.tasks import Lane

CHINESE = "今天天气很好，我们去公园散步。\n他在图书馆学习 Python 编程。\n"


class User:
    """Does only what a person at the window can do."""

    def __init__(self, window, qtbot, answer):
        self.window, self.qtbot, self.answer = window, qtbot, answer
        self.studio, self.wizard = window.studio, window.build
        self.clicks = 0

    @property
    def page(self):
        return self.wizard.page(self.wizard.key)

    def click(self, name, inside=None):
        self.clicks += 1
        click(inside or self.wizard, name)

    def visit(self, title):
        self.click(title, self.window.build.rail)

    def wait(self):
        settle(self.qtbot, self.studio.jobs)

    def add_files(self, *paths):
        self.answer("open_files", list(paths))
        self.click("Add files")

    def set_special_tokens(self, text):
        while self.studio.recipe.special_tokens:
            table = self.page.table
            cell = table.visualRect(table.model().index(0, 1)).center()
            QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
            self.click("Remove token")
        type_into(control(self.page, "New tokens"), text)
        self.click("Add tokens")

    def train(self):
        self.click("Train now")
        self.wait()

    def export(self, folder):
        self.click("Export", self.wizard.main_button.parentWidget())
        self.answer("choose_folder", folder)
        self.click("Export", self.page)
        self.wait()
        assert "Exported and verified" in shown_text(self.page)
        return AutoTokenizer.from_pretrained(folder)

    def preview(self, text):
        self.visit("Preview")
        self.qtbot.waitUntil(lambda: "Characters" in shown_text(self.page))
        box = control(self.page, "Text")
        box.selectAll()
        box.insertPlainText(text)
        self.wait()
        return self.page.tabs.panels["Encode"].preview


@pytest.fixture
def user(window, qtbot, answer):
    return User(window, qtbot, answer)


def test_a_word_list_from_chinese_and_english(user, english, tmp_path):
    corpus = tmp_path / "mixed.txt"
    corpus.write_text(english + CHINESE * 200, encoding="utf-8")
    user.add_files(corpus)
    user.click("Next")
    user.click("WordLevel")
    type_into(control(user.page, "Vocabulary size"), "1400")
    user.click("Next")
    user.click("BertNormalizer")
    assert control(user.page, "Lower case").isChecked()
    user.click("Next")
    user.click("Advanced")
    user.click("Remove Split")
    user.click("Remove ByteLevel")
    user.click("BertPreTokenizer")
    user.click("Next")
    user.set_special_tokens("[UNK] [PAD] [CLS] [SEP] [MASK]")
    user.train()

    text = "The FUNCTION 天气 zyzzyva"
    previewed = user.preview(text).ids
    tokenizer = user.export(tmp_path / "words")
    assert len(tokenizer) == 1400
    assert tokenizer(text)["input_ids"] == list(previewed)
    assert tokenizer.tokenize(text) == ["the", "function", "天", "气", "[UNK]"]


def test_a_word_list_from_a_spreadsheet_with_two_columns_of_text(user, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Stars", "Customer", "<b>Review</b> & more"])
    for stars in range(5):
        book.active.append([stars, "Ada Lovelace", "The kettle boils quickly."])
    book.save(sheet := tmp_path / "a & b.xlsx")
    user.add_files(sheet)
    user.visit("Model")
    user.click("Word list")
    user.train()
    assert "several fields" in shown_text(user.page) and "--" not in shown_text(user.page)
    user.click("Go to Corpus")
    user.wait()
    tick(user.page, "<b>Review</b> & more")
    user.train()

    tokenizer = user.export(tmp_path / "words")
    words = set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens)
    assert words == {"the", "kettle", "boils", "quickly", "."}


def test_an_extended_tokenizer_is_compared_with_its_original_and_chunks_text(user, hub, tmp_path):
    hub.add("someone/old", trained_on(ENGLISH, vocab_size=600).save_pretrained(tmp_path / "old"))
    (corpus := tmp_path / "russian.txt").write_text(russian(1), encoding="utf-8")
    user.add_files(corpus)
    user.visit("Model")
    control(user.page, "Start from").setCurrentIndex(1)
    type_into(control(user.page, "Tokenizer to start from"), "someone/old")
    type_into(control(user.page, "Tokens to add"), "100")
    user.train()

    user.click("Compare in the Lab")
    user.wait()
    compare = control(user.window, "Tokenizers to compare").parentWidget()
    compare.tabs.setCurrentIndex(1)
    user.click("Measure", compare)
    user.wait()
    old, new = compare.corpus.figures.measurements
    assert (old.vocab_size, new.vocab_size, new.best) == (600, 700, True)

    user.click("Dataset", user.window)
    user.wait()
    user.click("Length", user.window)
    type_into(control(user.window, "Maximum length"), "64")
    user.answer("save_file", tmp_path / "rows.parquet")
    user.click("Write dataset…", user.window)
    user.wait()
    rows = pq.read_table(tmp_path / "rows.parquet")["input_ids"].to_pylist()
    assert max(map(len, rows)) == 64 and sum(map(len, rows)) == new.overall.tokens


def test_the_librarys_tutorial_on_three_files(user, english, tmp_path):
    third = len(english) // 3
    files = [tmp_path / f"wiki.{part}.raw" for part in ("train", "valid", "test")]
    for index, path in enumerate(files):
        path.write_text(english[index * third : (index + 1) * third], encoding="utf-8")
    user.add_files(*files)
    user.visit("Model")
    user.click("BPE")
    user.visit("Pre-tokenizer")
    user.click("Custom")
    user.click("Remove ByteLevel")
    user.click("Remove Split")
    user.click("Whitespace")
    user.visit("Special tokens")
    user.set_special_tokens("[UNK] [CLS] [SEP] [PAD] [MASK]")
    user.visit("Template")
    user.click("BERT")
    user.train()

    tokenizer = user.export(tmp_path / "tutorial")
    pair = tokenizer("the class", "a function")
    tokens = tokenizer.convert_ids_to_tokens(pair["input_ids"])
    assert tokens == ["[CLS]", "the</w>", "class</w>", "[SEP]", "a</w>", "function</w>", "[SEP]"]
    assert pair["token_type_ids"] == [0, 0, 0, 0, 1, 1, 1]
    batch = tokenizer(["the", "the class is"], padding=True)
    assert batch["input_ids"][0][-3:] == [2, 3, 3]
    assert batch["attention_mask"][0] == [1, 1, 1, 0, 0]


def test_a_newcomer_exports_in_five_clicks(user, english_file, tmp_path):
    user.add_files(english_file)
    user.train()
    tokenizer = user.export(tmp_path / "first")
    assert user.clicks <= 5
    text = "  Any text: 東京 🙂\n"
    assert tokenizer.decode(tokenizer(text)["input_ids"]) == text


@pytest.mark.parametrize(
    ("fault", "words"), [("empty", "no text"), ("missing", "corpus.txt"), ("binary", "corpus.txt")]
)
def test_a_bad_corpus_is_explained_and_the_settings_stay(user, tmp_path, fault, words):
    corpus = tmp_path / "corpus.txt"
    corpus.write_bytes({"empty": b"", "missing": b"text", "binary": bytes(range(256)) * 9}[fault])
    user.add_files(corpus)
    user.visit("Model")
    type_into(control(user.page, "Vocabulary size"), "777")
    if fault == "missing":
        corpus.unlink()
    recipe = user.studio.recipe
    user.train()
    assert "Training failed" in shown_text(user.page) and words in shown_text(user.page)
    assert user.window.build.rail.marks["corpus"].status == "problem"
    assert user.studio.recipe == recipe and recipe.model.vocab_size == 777
    user.click("Go to Corpus")
    assert user.wizard.key == "corpus"


def test_a_bad_regex_is_explained_as_it_is_typed_and_blocks_training(user, english_file):
    user.add_files(english_file)
    user.visit("Pre-tokenizer")
    user.click("Advanced")
    type_into(control(user.page, "Pattern"), "[a-z")
    (problem,) = user.page.tiles[0].form.fields["pattern"].problems.problems
    assert problem.message in shown_text(user.page)
    assert user.window.build.rail.marks["pre_tokenizer"].status == "problem"

    user.click("Train now")
    assert not user.studio.training.running and not user.page.train.isEnabled()
    assert problem.message in shown_text(user.page)
    user.click("Go to Pre-tokenizer")
    assert control(user.page, "Pattern").text() == "[a-z"
    type_into(control(user.page, "Pattern"), "[a-z]+")
    assert problem.message not in shown_text(user.page)
    user.train()
    assert user.studio.result is not None


def test_a_killed_worker_is_explained_and_training_works_again(user, english_file, slow_training):
    user.add_files(english_file)
    recipe = user.studio.recipe
    slow_training.hold_at = "any"
    with user.qtbot.waitSignal(slow_training.held, timeout=PATIENCE):
        user.click("Train now")
    psutil.Process(user.studio.jobs.pid(Lane.ENGINE)).kill()
    user.wait()
    assert "stopped unexpectedly" in shown_text(user.page)
    assert user.studio.recipe == recipe

    slow_training.hold_at = None
    user.click("Train", user.page)
    user.wait()
    assert "Your tokenizer is ready" in shown_text(user.page)


def test_the_window_leaves_a_custom_chat_template_to_a_worker(window, qtbot, answer, monkeypatch):
    monkeypatch.delattr("tokstudio.recipe.chat.template.run_watched")
    user = User(window, qtbot, answer)
    source = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% endfor %}"
    user.studio.update({"template.chat": "custom", "template.chat_template": source})
    user.visit("Special tokens")
    user.wait()
    rows = user.page.table.model()
    assert "<|assistant|>" in rows.index(3, 1).data()
    user.visit("Template")
    user.wait()
    assert "<|assistant|>" in shown_text(user.page)
    type_into(control(user.page, "Jinja template"), "{% nonsense %}")
    user.wait()
    assert "unknown tag 'nonsense'" in shown_text(user.page)
