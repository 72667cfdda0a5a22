"""No output is read as input, or written over a source, and no settings file can block."""

import os
import shutil

import pytest

import tokstudio
from tests.support.corpus import saved, segments
from tests.support.exports import small_result
from tokstudio import Corpus, Recipe
from tokstudio.corpus.protection import WouldReplaceSource
from tokstudio.corpus.reader import Reader
from tokstudio.workflows.convert import convert
from tokstudio.workflows.queries.inspect import save_table

posix = pytest.mark.skipif(os.name != "posix", reason="It needs links or named pipes.")


@pytest.fixture
def data(tmp_path, english):
    return saved(tmp_path / "data" / "a.txt", english[:30_000]).parent


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return small_result(vocab_size=600).save_pretrained(tmp_path_factory.mktemp("base"))


def trained(corpus, preset="bytelevel"):
    return tokstudio.train(Recipe.from_preset(preset, corpus, vocab_size=400))


def verbs(base):
    return {
        "train": ["train", "--vocab-size", 400],
        "extend": ["extend", base, "--add", 20],
        "shrink": ["shrink", base, "--vocab-size", 400],
        "retrain": ["retrain", base, "--vocab-size", 400],
    }


@pytest.mark.parametrize("verb", verbs(""))
@pytest.mark.parametrize("inside", ["tok", "."])
def test_an_export_in_the_corpus_changes_nothing(cli, data, base, verb, inside):
    before, results = Reader(Corpus.of(data)).fingerprint(), []
    for _ in range(2):
        assert cli(*verbs(base)[verb], data, "-o", data / inside, "--force").code == 0
        results.append((data / inside / "tokenizer.json").read_bytes())
    assert results[0] == results[1]
    assert Reader(Corpus.of(data)).fingerprint() == before


@posix
def test_no_output_is_read_from_a_folder_or_its_copy(data, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKSTUDIO_HOME", str(data / "home"))
    text, result = segments(data), trained(data)
    folder = result.save_pretrained(tmp_path / "tok")
    (data / "link.json").symlink_to(folder / "tokenizer.json")
    for _ in range(2):
        result.record.recipe.save(data / "recipe.toml")
        convert(result, "merges", data / "merges", force=True)
        convert(folder, "tiktoken", data, force=True)
        save_table(result, [1, 2], None, data / "tokens.csv", [result.record.recipe.corpus])
        for name in ("ids.parquet", "ids.npy"):
            report = tokstudio.encode(result, data, data / name, force=True)
            assert ".partial" not in " ".join(report.notes)
        assert segments(data) == text
    reader = Reader(Corpus.of(shutil.copytree(data, tmp_path / "b", True, lambda *_: ["home"])))
    assert reader.fingerprint() == Reader(Corpus.of(data)).fingerprint()
    left_out = reader.record.sources[0].account.left_out
    assert {item.reason for item in left_out} == {"hidden", "written by tokstudio"}


def test_what_the_user_wrote_or_edited_beside_an_output_is_read(data):
    saved(data / "README.md", "mine")
    saved(data / "pyproject.toml", "format = 1\n[tool]\n")
    result = trained(data)
    result.save_pretrained(data)
    for path in convert(result, "merges", data / "merges"):
        assert path.read_text(encoding="utf-8") not in segments(data)
    saved(data / "merges" / "merges.txt", "edited")
    assert {"mine", "format = 1\n[tool]\n", "edited"} < set(segments(data))


@pytest.mark.parametrize("verb", verbs(""))
@pytest.mark.parametrize("named", ["vocab.txt", "."])
def test_a_corpus_called_vocab_txt_stays_beside_a_model(cli, data, base, verb, named):
    corpus = (data / "a.txt").rename(data / "vocab.txt")
    text = corpus.read_bytes()
    saved(data / "config.json", "{}")
    exclude = ["--exclude", "*.json"] if named == "." else []
    ran = cli(*verbs(base)[verb], data / named, *exclude, "-o", data, "--force")
    assert (ran.code, corpus.read_bytes()) == (0, text)


@posix
@pytest.mark.parametrize("reached", ["by name", "by a link", "by a folder", "by a folder's link"])
@pytest.mark.parametrize("name", ["tokenizer.model", "additional_chat_templates/a.txt"])
def test_an_export_never_removes_a_source(data, tmp_path, cli, name, reached):
    source = corpus = saved(tmp_path / "model" / name, (data / "a.txt").read_bytes())
    if "link" in reached:
        (corpus := data / "link.txt").symlink_to(source)
    if "folder" in reached:
        corpus = corpus.parent
    ran = cli("train", corpus, "-o", tmp_path / "model", "--force")
    assert "part of the corpus" in ran.err
    assert "Reading" not in ran.err
    with pytest.raises(WouldReplaceSource):
        trained(corpus).save_pretrained(tmp_path / "model", force=True)
    assert source.read_bytes() == (data / "a.txt").read_bytes()


def test_an_output_that_is_named_as_the_corpus_is_a_source(data):
    card = trained(data).save_pretrained(data / "tok") / "README.md"
    with pytest.raises(WouldReplaceSource):
        trained(card).save_pretrained(data / "tok", force=True)


def test_no_other_writer_replaces_a_source(data, tmp_path):
    source = (data / "a.txt").rename(data / "vocab.txt")
    text, result = source.read_bytes(), trained(source, "bert")
    recipe = result.record.recipe
    for write in (
        lambda: convert(result, "vocab", data, force=True),
        lambda: convert(result.save_pretrained(tmp_path / "tok"), "vocab", data, force=True),
        lambda: recipe.save(source),
        lambda: Recipe.from_preset("bert", data).save(data / ".." / "data" / "vocab.txt"),
        lambda: save_table(result, [1], None, source, [recipe.corpus]),
    ):
        with pytest.raises(WouldReplaceSource):
            write()
    assert source.read_bytes() == text


@posix
@pytest.mark.parametrize(
    "name", ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "a.json", "a.toml"]
)
def test_a_pipe_is_refused_wherever_settings_are_read(cli, base, data, tmp_path, name):
    pipe = shutil.copytree(base, tmp_path / "tok") / name
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    commands = {
        "a.toml": [["train", data, "--recipe", pipe, "-o", tmp_path / "out"]],
        "a.json": [["check", pipe], ["encode", base, data, "--model", pipe, "-o", data / "a.npy"]],
    }
    for command in commands.get(name, [["check", pipe.parent]]):
        ran = cli(*command)
        assert ran.code and f"{name}: It is a pipe or a device" in ran.err
