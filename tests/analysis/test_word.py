import pytest
from hypothesis import given

from tests.support.json_edits import json_of
from tests.support.specimens import AWKWARD_TEXTS, specimen_tokenizer, word_list
from tokstudio.analysis.trace import trace
from tokstudio.analysis.word import explain_word, look_alikes, merge_trees


def nodes(tree):
    return [tree, *(node for child in tree.children for node in nodes(child))]


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "bpe"])
@given(AWKWARD_TEXTS)
def test_merge_trees_end_in_the_librarys_tokens(preset, text):
    subject = specimen_tokenizer(preset)
    merges = json_of(subject)["model"]["merges"]
    for piece in trace(subject.pipeline, text).pieces:
        trees = merge_trees(subject, piece.tokens[0])
        expected = [token.value for token in subject.tokenizer.model.tokenize(piece.tokens[0])]
        assert [tree.token for tree in trees] == expected
        for node in (node for tree in trees for node in nodes(tree) if node.children):
            assert merges[node.rank] == [child.token for child in node.children]


@pytest.mark.parametrize(("whole_first", "expected"), [(False, ["ab", "##c"]), (True, ["abc"])])
def test_merge_trees_with_a_prefix_and_merges_in_the_early_spelling(whole_first, expected):
    vocab = {"[UNK]": 0, "a": 1, "##b": 2, "##c": 3, "ab": 4, "abc": 5}
    options = {"merges": ["a ##b"], "continuing_subword_prefix": "##", "ignore_merges": whole_first}
    subject = word_list(vocab, type="BPE", **options)
    assert [tree.token for tree in merge_trees(subject, "abc")] == expected
    assert subject.encode("abc").tokens == expected


def test_a_word_is_shown_at_the_start_after_a_space_and_after_punctuation():
    report = explain_word(specimen_tokenizer(), "Reply")
    labels = {name: [span.label for span in spans] for name, spans in report.contexts.items()}
    assert labels["At the start"] == ["Reply"]
    assert labels["After a space"] == ["·Reply"]
    assert "".join(labels["After punctuation"]) == "(Reply"
    assert [(each.label, each.difference) for each in report.look_alikes] == [
        ("Reply", ""),
        ("·Reply", "leading space"),
    ]


def test_look_alikes_say_how_they_differ():
    vocab = {"[UNK]": 0, "in": 1, "##in": 2, "In": 3, "##IN": 4, "inn": 5}
    options = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    subject = word_list(vocab, type="WordPiece", **options)
    assert [(each.id, each.difference) for each in look_alikes(subject, 1)] == [
        (1, ""),
        (2, "continues a word"),
        (3, "other case"),
        (4, "continues a word, other case"),
    ]
    assert explain_word(subject, "in").trees is None


def test_an_empty_word_has_an_empty_report():
    report = explain_word(specimen_tokenizer(), "")
    assert (report.look_alikes, report.trees) == ([], [])
