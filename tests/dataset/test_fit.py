import json

import pytest

import tokstudio
from tests.support.rows import TEMPLATES, numbers_tokenizer

TOKENIZER = numbers_tokenizer(TEMPLATES["bert"], size=95, max_length=512)


def failures(config, tmp_path, **options):
    (tmp_path / "config.json").write_text(json.dumps(config))
    findings = tokstudio.check_fit(TOKENIZER, tmp_path, **options)
    return {finding.name: finding.remedy for finding in findings if finding.status != "pass"}


def test_the_largest_id_needs_a_row_of_its_own(tmp_path):
    assert failures({"vocab_size": 100}, tmp_path) == {}
    assert "resize_token_embeddings(100)" in failures({"vocab_size": 99}, tmp_path)["vocabulary"]


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        ({"model_type": "bert", "max_position_embeddings": 512}, 512),
        ({"model_type": "roberta", "max_position_embeddings": 514}, 512),
        ({"model_type": "gpt2", "n_positions": 1024}, 1024),
        ({"text_config": {"vocab_size": 100, "max_position_embeddings": 77}}, 77),
    ],
)
def test_rows_must_not_be_longer_than_the_positions(config, limit, tmp_path):
    config = {"vocab_size": 100} | config
    assert failures(config, tmp_path, max_length=limit) == {}
    assert failures(config, tmp_path, max_length=limit + 1) == {
        "length": f"Set the maximum length to {limit}."
    }


def test_relative_positions_set_no_limit(tmp_path):
    config = {"vocab_size": 100, "model_type": "t5", "n_positions": 512}
    assert failures(config, tmp_path, max_length=9000) == {}


def test_pairs_need_a_second_type_embedding(tmp_path):
    config = {"vocab_size": 100, "type_vocab_size": 1}
    assert failures(config, tmp_path) == {}
    assert list(failures(config, tmp_path, pair_field="reply")) == ["type_ids"]


def test_a_model_on_the_hub(hub):
    hub.add("owner/model", {"config.json": '{"vocab_size": 50}'})
    assert tokstudio.check_fit(TOKENIZER, "owner/model")[0].status == "fail"


@pytest.mark.parametrize("text", ["", "[]", '{"vocab_size": "x"}', "[" * 9999, None], ids=range(5))
def test_what_is_no_configuration_is_refused(text, tmp_path):
    if text is not None:
        (tmp_path / "config.json").write_text(text)
    with pytest.raises(tokstudio.TokstudioError, match="its folder or its Hub name"):
        tokstudio.check_fit(TOKENIZER, tmp_path / "config.json")


def test_a_name_too_long_for_a_path_is_refused():
    with pytest.raises(tokstudio.TokstudioError, match="its folder or its Hub name"):
        tokstudio.check_fit(TOKENIZER, "a" * 300)
