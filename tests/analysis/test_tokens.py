import pytest
from hypothesis import given

from tests.support.json_edits import from_json, json_of
from tests.support.specimens import AWKWARD_TEXTS, PRESETS, specimen, specimen_tokenizer
from tokstudio.analysis.trace import token_spans, trace
from tokstudio.recipe.assembly.assemble import pipeline_of


@pytest.mark.parametrize(
    ("preset", "token", "shown", "data"),
    [
        ("bytelevel", "Ġthe", "·the", b" the"),
        ("bytelevel", "Ċĉ", "↵⇥", b"\n\t"),
        ("bytelevel", "Ã", "\\xc3", b"\xc3"),
        ("bytelevel", "Âł", "\\xa0", "\xa0".encode()),
        ("sentencepiece", "▁the", "▁the", b" the"),
        ("sentencepiece", "<0x0A>", "↵", b"\n"),
        ("bert", "<0x0A>", "<0x0A>", b"<0x0A>"),
        ("bert", "##ing", "##ing", b"ing"),
        ("bert", "##", "##", b"##"),
        ("bpe", "the</w>", "the</w>", b"the"),
    ],
)
def test_a_token_is_shown_as_the_text_that_it_stands_for(preset, token, shown, data):
    spelling = specimen_tokenizer(preset).spelling
    assert (spelling.readable(token), spelling.bytes_of(token)) == (shown, data)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_model_of_an_early_file_is_recognised(preset):
    model = dict(json_of(specimen(preset).trained)["model"])
    kind = model.pop("type")
    assert from_json(model=model).vocabulary.kind == kind


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece"])
def test_the_bytes_of_one_character_share_a_span(preset):
    subject = specimen_tokenizer(preset)
    spans = token_spans(subject, subject.encode("a🦙b", template=False))
    assert [(span.label, len(span.ids), span.start, span.end) for span in spans] == [
        ("a", 1, 0, 1),
        ("🦙", 4, 1, 2),
        ("b", 1, 2, 3),
    ]


@pytest.mark.parametrize("preset", PRESETS)
@given(AWKWARD_TEXTS)
def test_spans_hold_every_id_and_pieces_are_what_the_model_is_given(preset, text):
    subject = specimen_tokenizer(preset)
    encoding = subject.encode(text, template=False)
    assert [each for span in token_spans(subject, encoding) for each in span.ids] == encoding.ids
    from_pieces = []
    for piece in trace(subject.pipeline, text).pieces:
        if piece.kind == "special":
            from_pieces.append(subject.tokenizer.token_to_id(piece.tokens[0]))
        else:
            from_pieces += [token.id for token in subject.tokenizer.model.tokenize(piece.tokens[0])]
    assert from_pieces == encoding.ids


def test_a_trace_needs_no_trained_model_and_leaves_special_tokens_alone():
    found = trace(pipeline_of(specimen("bert").record.recipe), "Don't [SEP] GO")
    assert found.normalized == "don't [SEP] go"
    assert [piece.label for piece in found.pieces] == ["don", "'", "t", "[SEP]", "go"]
    assert [piece.kind for piece in found.pieces][2:4] == ["text", "special"]
