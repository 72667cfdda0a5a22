import json
import shutil
import subprocess
import sys

import pytest
from transformers import AutoTokenizer

import tokstudio
from tests.support.corpus import saved
from tests.support.recipes import trained_on
from tokstudio.cli.exporter import exporter
from tokstudio.recipe.presets import PRESETS


@pytest.fixture
def corpus(tmp_path, english):
    path = tmp_path / "corpus.txt"
    path.write_text(english[:40_000], encoding="utf-8")
    return path


@pytest.fixture
def exported(cli, corpus, tmp_path):
    ran = cli("train", corpus, "-o", tmp_path / "out", "--preset", "bert", "--vocab-size", 600)
    assert ran.code == 0, ran.err
    return tmp_path / "out"


def test_the_command_and_python_give_the_same_bytes(exported, corpus, tmp_path):
    recipe = tokstudio.Recipe.from_preset("bert", corpus=[corpus], vocab_size=600)
    folder = tokstudio.train(recipe, cache=False).save_pretrained(tmp_path / "python")
    for file in exported.iterdir():
        assert (folder / file.name).read_bytes() == file.read_bytes(), file.name


def test_an_exported_recipe_reproduces_its_tokenizer(cli, exported, corpus, tmp_path):
    recipe = exported / "tokstudio-recipe.toml"
    ran = cli("train", corpus, "--recipe", recipe, "-o", tmp_path / "again")
    assert "differs" not in ran.out
    again = (tmp_path / "again" / "tokenizer.json").read_bytes()
    assert again == (exported / "tokenizer.json").read_bytes()


def test_a_corpus_that_is_not_the_recipe_s_is_pointed_out(cli, exported, corpus, tmp_path):
    (exported / corpus.name).write_text("Some other text.")
    ran = cli("train", "--recipe", exported / "tokstudio-recipe.toml", "-o", tmp_path / "again")
    assert "corpus.txt differs" in ran.out


def test_preview_agrees_with_auto_tokenizer(cli, exported):
    shown = json.loads(cli("preview", exported, "A 😀 class", "--pair", "b", "--json").out)
    loaded = AutoTokenizer.from_pretrained(exported)("A 😀 class", "b", return_offsets_mapping=True)
    assert shown["ids"] == loaded["input_ids"]
    assert shown["tokens"] == loaded.tokens()
    assert shown["type_ids"] == loaded["token_type_ids"]
    assert list(map(tuple, shown["offsets"])) == loaded["offset_mapping"]


def test_text_cannot_drive_the_terminal(cli, corpus, tmp_path):
    cli("train", corpus, "-o", tmp_path / "out", "--vocab-size", 300)
    out = cli("preview", tmp_path / "out", "\x1b[2J [bold]x[/bold]").out
    assert "\x1b" not in out
    assert "[bold]x[/bold]" in out


def test_check_exits_with_1_only_on_a_fail(cli, exported, corpus):
    healthy = cli("check", exported, "--corpus", corpus, "--json")
    assert (healthy.code, {item["status"] for item in json.loads(healthy.out)}) == (0, {"pass"})
    tokenizer = tokstudio.open_tokenizer(exported).new_backend()
    tokenizer.enable_truncation(4)
    tokenizer.save(str(exported / "tokenizer.json"))
    broken = cli("check", exported)
    assert broken.code == 1
    assert "FAIL  Truncation" in broken.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.txt"], "missing.txt"),
        (["empty.txt"], "empty"),
        ([], "no text"),
        (["corpus.txt", "--preset", "gpt-2"], "Choose from"),
        (["corpus.txt", "--vocab-size", "10"], "258"),
        (["corpus.txt", "--vocab-size", "0"], "vocab_size"),
        (["corpus.txt", "--documents", "page"], "paragraph"),
        (["corpus.txt", "--encoding", "klingon"], "klingon"),
        (["corpus.txt", "--recipe", "corpus.txt"], "not a recipe"),
        (["corpus.txt", "--recipe", "r.toml", "--preset", "bert"], "one of them"),
    ],
)
def test_a_mistake_gets_a_message_and_no_folder(arguments, said, cli, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    (corpus.parent / "empty.txt").touch()
    ran = cli("train", *arguments, "-o", "out")
    assert ran.code != 0
    assert said in ran.err
    assert ran.out == ""
    assert not (corpus.parent / "out").exists()


def test_an_earlier_export_is_replaced_only_with_force(cli, exported, corpus):
    before = (exported / "tokenizer.json").read_bytes()
    refused = cli("train", corpus, "-o", exported)
    assert (refused.code, (exported / "tokenizer.json").read_bytes()) == (1, before)
    assert "--force" in refused.err
    assert cli("train", corpus, "-o", exported, "--force").code == 0
    assert (exported / "tokenizer.json").read_bytes() != before


def test_presets_are_listed(cli):
    assert [line.split()[0] for line in cli("presets").out.splitlines()[1:]] == list(PRESETS)


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(ran.stderr.split())


def test_help_imports_nothing_heavy():
    modules = imported_by("from tokstudio.cli.main import main; main(['--help'])")
    assert "typer" in modules
    heavy = {"PySide6", "numpy", "numba", "pyarrow", "transformers", "huggingface_hub", "pydantic"}
    assert not modules & heavy


def test_training_from_python_loads_no_qt(corpus):
    code = f"import tokstudio as t; t.train(t.Recipe.from_preset('gpt2', {str(corpus)!r}))"
    modules = imported_by(code)
    assert "numba" in modules
    assert not modules & {"PySide6", "transformers", "huggingface_hub", "distributed"}


def test_an_empty_folder_name_is_not_the_current_folder(cli, corpus, exported, monkeypatch):
    monkeypatch.chdir(exported)
    for arguments in (
        ("train", corpus, "--force", "-o", ""),
        ("convert", exported, "--to", "vocab", "-o", ""),
    ):
        assert "No folder was named" in cli(*arguments).err
    assert "'' is not a folder" in cli("push", "", "name").err


def test_a_text_may_start_with_a_dash(cli, exported):
    assert json.loads(cli("preview", exported, "-5 degrees", "--json").out)["tokens"][1] == "-"


def test_output_that_cannot_be_written_gives_a_message(cli, exported, monkeypatch):
    def full(value):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tokstudio.cli.examine.say_json", full)
    ran = cli("preview", exported, "Hello", "--json")
    assert (ran.code, ran.err) == (1, "Error: [Errno 28] No space left on device\n")


def test_the_program_exports_from_a_second_process_and_relays_its_errors(corpus, tmp_path):
    def train(folder):
        command = [sys.executable, "-m", "tokstudio", "train", corpus, "-o", folder]
        return subprocess.run(command, capture_output=True, text=True)

    assert "Verified" in train(tmp_path / "out").stdout
    assert AutoTokenizer.from_pretrained(tmp_path / "out").eos_token == "<|endoftext|>"
    with exporter() as export, pytest.raises(tokstudio.TokstudioError, match="--force"):
        export(trained_on("some text"), tmp_path / "out", progress=tokstudio.Progress())


@pytest.mark.parametrize("option", ["--exclude", "-o"])
def test_an_argument_that_is_not_utf8_gives_a_message(cli, corpus, tmp_path, option):
    odd = tmp_path / "caf\udce9"
    if option == "--exclude":
        for name in ("a.txt", odd.name):
            shutil.copy(corpus, saved(tmp_path / "data" / name, ""))
        corpus, odd = tmp_path / "data", odd.name
    ran = cli("train", corpus, "-o", tmp_path / "out", "--vocab-size", 300, option, odd)
    # No export holds a pattern, so that costs only the saved run.
    assert ran.code == (option == "-o")
    assert "not valid Unicode" in (ran.err if ran.code else ran.out)
