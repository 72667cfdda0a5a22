import json

import pytest

from tests.support.specimens import TEXT, specimen


@pytest.fixture
def given(tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    (tmp_path / "b.txt").write_bytes("Der Reiher 🦙\n".encode())
    for preset in ("bert", "gpt2"):
        (tmp_path / f"{preset}.json").write_bytes(specimen(preset).trained.tokenizer_json.encode())
    return tmp_path / "bert.json", tmp_path / "gpt2.json", "--corpus", tmp_path / "a.txt"


def test_json_lists_the_tokenizers_in_the_order_given(cli, given):
    bert, gpt2 = json.loads(cli("compare", *given, "--json").out)
    assert (bert["name"], gpt2["name"]) == (str(given[0]), str(given[1]))
    assert gpt2["tokens"] == len(specimen("gpt2").tokenizer.encode(TEXT).ids)
    assert gpt2["bytes_per_token"] == len(TEXT.encode()) / gpt2["tokens"]
    assert (gpt2["unknown_rate"], gpt2["text"], gpt2["best"]) == (0, "unknown", True)
    assert bert["lossy"]


def test_the_table_has_each_source_and_marks_loss(cli, given, tmp_path):
    rows = cli("compare", *given, "--corpus", tmp_path / "b.txt").out.splitlines()[1:7]
    assert [row.split()[1] for row in rows] == ["All"] * 2 + ["a.txt"] * 2 + ["b.txt"] * 2
    assert ["(lossy)" in row for row in rows] == [True, False] * 3


def test_the_share_set_aside_or_the_rest(cli, given):
    share, rest = (
        json.loads(cli("compare", *given, "--held-out", 0.2, "--json", *more).out)[0]["text_bytes"]
        for more in ([], ["--training-part"])
    )
    assert share < rest == len(TEXT.encode()) - share


def test_a_missing_corpus_is_a_message(cli, given, tmp_path):
    ran = cli("compare", given[0], "--corpus", tmp_path / "absent.txt")
    assert (ran.code, ran.out) == (1, "")
    assert "absent.txt" in ran.err
