"""What the file holds. tests/runtimes/test_gguf.py runs it in llama.cpp."""

import pytest
from gguf import GGUFReader, TokenType

from tests.support.exports import small_result
from tests.support.json_edits import added_token, json_of, rewritten
from tokstudio.publish.gguf import gguf_obstacle
from tokstudio.workflows.convert import convert


def stored(tokenizer, folder):
    fields = GGUFReader(convert(tokenizer, "gguf", folder)[0]).fields
    return {key.rpartition(".")[2]: field.contents() for key, field in fields.items()}


def test_the_command_writes_the_vocabulary_and_the_script(tmp_path, cli, capfd):
    export = small_result("unigram").save_pretrained(tmp_path / "export")
    said = cli("convert", export, "--to", "gguf", "-o", tmp_path / "out")
    assert said.out.split() == [
        str(tmp_path / "out" / name) for name in ("tokenizer.gguf", "convert_model.py")
    ]
    assert "LLAMA_CPP MODEL" in said.err
    assert "builder.cc" not in said.err + capfd.readouterr().err


def test_types_roles_and_the_chat_template(tmp_path):
    base = small_result("sentencepiece", chat="chatml").trained
    values = json_of(base)
    values["added_tokens"].append(added_token("<aside>", base.size, special=False))
    ours = rewritten(base, values)
    file = stored(ours, tmp_path)
    assert file["tokens"] == list(ours.tokens)
    types = dict(zip(file["tokens"], file["token_type"], strict=True))
    assert [types[token] for token in ("<unk>", "<|im_start|>", "<aside>", "<0x41>", "e")] == [
        TokenType.UNKNOWN,
        TokenType.CONTROL,
        TokenType.USER_DEFINED,
        TokenType.BYTE,
        TokenType.NORMAL,
    ]
    for role, key in {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}.items():
        assert file[f"{key}_token_id"] == ours.ids[ours.roles[role]]
    assert (file["add_bos_token"], file["add_eos_token"]) == (True, False)
    assert file["chat_template"] == ours.chat_template


def test_no_ordinary_token_is_left_to_be_taken_for_bos(tmp_path):
    ours = small_result("gpt2").trained.with_settings(roles={"eos": "<|endoftext|>"})
    file = stored(ours, tmp_path)
    assert (file["pre"], file["bos_token_id"], file["add_bos_token"]) == ("gpt-2", 0, False)


@pytest.mark.parametrize("flag", ["single_word", "lstrip", "rstrip"])
def test_an_added_token_with_options_is_named(flag):
    base = small_result("gpt2").trained
    values = json_of(base)
    values["added_tokens"].append(added_token("<mask>", base.size) | {flag: True})
    assert "'<mask>'" in gguf_obstacle(rewritten(base, values)).reason


def test_a_template_that_adds_another_token_is_refused():
    ours = small_result("sentencepiece").trained
    assert "only BOS" in gguf_obstacle(ours.with_settings(roles={"eos": "</s>"})).reason


def test_a_role_without_an_id_is_refused():
    ours = small_result("gpt2").trained
    assert "'<pad>'" in gguf_obstacle(ours.with_settings(roles={"pad": "<pad>"})).reason
