import json
from pathlib import Path

import pytest
from transformers import AutoTokenizer

from tests.support.exports import small_result
from tests.support.json_edits import json_of
from tokstudio import open_tokenizer
from tokstudio.hub.errors import NotOnHub
from tokstudio.tokenizer import reading
from tokstudio.tokenizer.reading import NotATokenizer
from tokstudio.tokenizer.roles import ROLES


def folder_of(tmp_path, preset="bert", **files):
    """A tokenizer.json, and further JSON files by their names without the ending."""
    (tmp_path / "tokenizer.json").write_text(small_result(preset).trained.tokenizer_json, "utf-8")
    for name, values in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(values))
    return tmp_path


def test_an_export_opens_as_it_was_trained(tmp_path, hub):
    trained = small_result("sentencepiece", chat="chatml", padding_side="left").trained
    folder = small_result("sentencepiece", chat="chatml", padding_side="left").save_pretrained(
        tmp_path / "mine"
    )
    hub.add("ada/mine", folder)
    for source in (folder, str(folder / "tokenizer.json"), "ada/mine"):
        opened = open_tokenizer(source)
        assert json_of(opened) == json_of(trained)
        assert (opened.roles, opened.chat_template) == (trained.roles, trained.chat_template)
        assert (opened.max_length, opened.padding_side) == (2048, "left")
        assert opened.name.endswith("mine")
    assert open_tokenizer(trained) is trained


@pytest.mark.parametrize(
    ("preset", "files"),
    [
        ("bert", {"tokenizer_config": {"model_max_length": 512}, "config": {"model_type": "bert"}}),
        ("gpt2", {"config": {"model_type": "gpt2"}}),
        ("gpt2", {"tokenizer_config": {"tokenizer_class": "GPT2Tokenizer", "unk_token": None}}),
        ("bert", {"tokenizer_config": {"tokenizer_class": "PreTrainedTokenizerFast"}}),
        ("bert", {}),
        (
            "bert",
            {
                "tokenizer_config": {"tokenizer_class": "TokenizersBackend", "pad_token": "[PAD]"},
                "special_tokens_map": {"pad_token": {"content": "[SEP]"}},
            },
        ),
    ],
)
def test_roles_are_those_that_transformers_gives(tmp_path, preset, files):
    loaded = AutoTokenizer.from_pretrained(folder_of(tmp_path, preset, **files))
    roles = {role: token for role in ROLES if (token := getattr(loaded, f"{role}_token"))}
    assert open_tokenizer(tmp_path).roles == roles


def test_what_only_the_config_states(tmp_path):
    config = {
        "model_max_length": 1e30,
        "added_tokens_decoder": {"400": {"content": "<late>", "special": True}},
        "chat_template": [{"name": "tools", "template": "a"}, {"name": "default", "template": "b"}],
        "auto_map": {"AutoTokenizer": ["custom.Tokenizer", None]},
    }
    (tmp_path / "custom.py").write_text("raise SystemExit")
    opened = open_tokenizer(folder_of(tmp_path, tokenizer_config=config))
    assert (opened.max_length, opened.chat_template) == (None, "b")
    assert opened.tokenizer.token_to_id("<late>") == 400


def test_an_old_file_is_spelled_in_full_but_faults_in_its_ids_stay(tmp_path):
    path = tmp_path / "old.json"
    path.write_text(json.dumps({"model": {"vocab": {"a": 0, "aa": 1}, "merges": ["a a"]}}))
    assert open_tokenizer(path).vocabulary.merges == [("a", "a")]
    clash = {"vocab": {"a": 0, "b": 0}, "merges": []}
    path.write_text(json.dumps({"model": clash}))
    assert open_tokenizer(path).vocabulary.kind == "BPE"
    assert open_tokenizer(path).vocabulary.ids == clash["vocab"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("vocab.json", b'{"a": 0}', "only a vocabulary"),
        ("words.json", b'{"a": 0}', "only a vocabulary"),
        ("tokenizer.model", b"\xff", "neither a SentencePiece model nor"),
        ("tokenizer.json", b"", "not valid JSON"),
        ("tokenizer.json", b"[" * 100_000, "not valid JSON"),
        ("tokenizer.json", b"\xff\xfe", "not UTF-8"),
        ("tokenizer.json", b"[]", "not a JSON object"),
        ("tokenizer.json", b'{"model": {"type": "Magic"}}', "Could not open"),
        ("tokenizer.json", b'{"version": "2.0", "model": {}}', "format 2.0"),
        ("tokenizer.json", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_a_tokenizer_is_explained(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(NotATokenizer, match=message):
        open_tokenizer(tmp_path / name)


def test_a_folder_that_is_not_whole(tmp_path, monkeypatch):
    with pytest.raises(NotATokenizer, match=r"has no tokenizer\.json"):
        open_tokenizer(tmp_path)
    with pytest.raises(NotATokenizer, match="wrong form"):
        open_tokenizer(folder_of(tmp_path, tokenizer_config={"model_max_length": "long"}))
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 100)
    with pytest.raises(NotATokenizer, match="larger than"):
        open_tokenizer(tmp_path)


@pytest.mark.parametrize(
    "source",
    ["typo", "./typo", "out/typo", "a/b/c", "typo.json", "~typo/x", "my folder", Path("typo")],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch, hub, source):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    with pytest.raises(NotATokenizer, match="There is no file or folder"):
        open_tokenizer(source)
    assert hub.requests == []


def test_a_name_that_is_nowhere_says_where_it_was_looked_for(hub):
    with pytest.raises(NotOnHub, match=r"no file or folder ada/typo\. The Hub has no model"):
        open_tokenizer("ada/typo")
