import pytest

from tests.support.recipes import round_trip, trained_on
from tokstudio.workflows.queries.rehearsal import changed_lines, rehearse, templated

LINES = ["plain words", " Don't  panic: 42 cafés", "ﬁne 東京"]


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "bpe", "bert", "wordlevel"])
def test_a_rehearsal_foretells_what_the_trained_tokenizer_decodes(preset):
    result = trained_on("\n".join(LINES), preset, min_frequency=1)
    recipe, decoded = result.record.recipe, [round_trip(result.tokenizer, line) for line in LINES]
    assert [rehearse(recipe, line).decoded for line in LINES] == decoded
    assert changed_lines(recipe, LINES) == [i for i, line in enumerate(LINES) if line != decoded[i]]


@pytest.mark.parametrize("kind", ["none", "bert", "roberta", "bos", "eos", "bos_eos"])
def test_the_template_example_is_what_the_trained_tokenizer_gives(kind):
    result = trained_on("one two three", "wordlevel", kind=kind, min_frequency=1)
    encodings = result.tokenizer.encode("one two"), result.tokenizer.encode("one two", "three")
    examples = templated(result.record.recipe, "one two", "three")
    for spans, encoding in zip(examples, encodings, strict=True):
        assert [span.label for span in spans] == encoding.tokens
        assert [int(span.caption) for span in spans] == encoding.type_ids
