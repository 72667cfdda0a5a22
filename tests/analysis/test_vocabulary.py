import csv
from dataclasses import replace

import pytest

from tests.support.recipes import reloaded
from tests.support.specimens import specimen, specimen_tokenizer, word_list
from tokstudio import TokstudioError
from tokstudio.analysis import vocabulary
from tokstudio.analysis.vocabulary import Query, script, search, table_of
from tokstudio.workflows.queries.inspect import save_table

WORDS = ["[UNK]", "Heron", "heron", "=1+1", "цапля", "鷺", "42", "@x"]
SUBJECT = word_list({word: index for index, word in enumerate(WORDS)})
FREQUENCIES = [0, 5, 9, 0, 1, 0, 2, 3]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        (Query("HER"), [1, 2]),
        (Query(r"^\p{Lu}", "regex"), [1]),
        (Query("1 4-5, 7-", "id"), [1, 4, 5, 7]),
        (Query("999", "id"), []),
        (Query(unused=True), [0, 3, 5]),
        (Query("1-2 4", "id", order="frequency", descending=True), [2, 1, 4]),
        (Query("4-6", "id", order="length"), [5, 6, 4]),
        (Query("2 4 5", "id", order="script"), [4, 5, 2]),
    ],
)
def test_search(query, ids):
    assert list(search(SUBJECT, query, FREQUENCIES)) == ids


@pytest.mark.parametrize("typed", [" reply", "·Reply", "ĠReply"])
def test_a_token_is_found_as_text_as_shown_and_as_spelled(typed):
    assert [
        specimen_tokenizer().tokens[each] for each in search(specimen_tokenizer(), Query(typed))
    ] == ["ĠReply"]


@pytest.mark.parametrize("query", [Query("(", "regex"), Query("x", "id"), Query("-3", "id")])
def test_a_bad_query_is_explained(query):
    with pytest.raises(TokstudioError, match="not"):
        search(SUBJECT, query)


def test_a_pattern_that_would_never_end_is_stopped(monkeypatch):
    monkeypatch.setattr(vocabulary, "REGEX_SECONDS", 0.05)
    with pytest.raises(TokstudioError, match="too long"):
        search(word_list({"a" * 200: 0}), Query(r"(a|aa)+\1[^a]", "regex"))


def test_scripts():
    texts = [" the", "цапля", "鷺", "ヘロン", "42", "?!", "\n\n", "\ufffd", "ｆｕｌｌ", "(a"]
    expected = "Latin Cyrillic Han Katakana Digits Punctuation Space Bytes Latin Latin"
    assert [script(text) for text in texts] == expected.split()


def test_sizes_are_those_of_transformers_after_tokens_are_added(tmp_path):
    result = specimen()
    assert table_of(specimen_tokenizer()).sizes.resize_line == ""
    tokenizer = reloaded(result, tmp_path)
    tokenizer.add_tokens(["fjörd", "harbourmaster"])
    subject = replace(result.trained, tokenizer_json=tokenizer.backend_tokenizer.to_str())
    sizes = table_of(subject).sizes
    assert (sizes.vocab_size, sizes.length) == (tokenizer.vocab_size, len(tokenizer)) == (900, 902)
    assert sizes.resize_line == "model.resize_token_embeddings(len(tokenizer))"


def test_a_hole_in_the_ids_needs_more_rows_than_the_length():
    subject = word_list({"[UNK]": 0, "a": 4})
    sizes = table_of(subject).sizes
    assert (sizes.length, sizes.resize_line) == (2, "model.resize_token_embeddings(5)")
    assert list(search(subject, Query())) == [0, 4]


def test_an_absurd_id_is_refused_before_a_table_is_made_for_it():
    with pytest.raises(TokstudioError, match="too high"):
        table_of(word_list({"[UNK]": 4_000_000_000}))


def test_no_cell_of_the_csv_is_a_formula(tmp_path):
    path = save_table(SUBJECT, [3, 4, 7], FREQUENCIES, tmp_path / "v.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "token", "raw", "length", "script", "frequency"],
            ["3", "'=1+1", "'=1+1", "4", "Symbols", "0"],
            ["4", "цапля", "цапля", "5", "Cyrillic", "1"],
            ["7", "'@x", "'@x", "2", "Latin", "3"],
        ]
