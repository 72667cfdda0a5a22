import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokstudio
from tests.support.recipes import reloaded
from tests.support.specimens import PRESETS, specimen, word_list
from tokstudio import TokstudioError
from tokstudio.analysis.preview import changes, mask_snippet
from tokstudio.tokenizer.tokenizer import MAX_CHARACTERS
from tokstudio.workflows import open
from tokstudio.workflows.open import Handle, NotHeld, open_tokenizer
from tokstudio.workflows.preview import decode_ids, token_count
from tokstudio.workflows.queries.inspect import side_by_side


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preview_is_what_the_exported_tokenizer_gives(preset, tmp_path):
    texts = "The 🦙 token\xa0שלום", "a second"
    shown = tokstudio.preview(specimen(preset), *texts)
    expected = reloaded(specimen(preset), tmp_path)(
        *texts, return_offsets_mapping=True, return_token_type_ids=True
    )
    assert shown.ids == expected["input_ids"]
    assert shown.offsets == expected["offset_mapping"]
    assert shown.type_ids == expected["token_type_ids"]
    assert shown.attention_mask == expected["attention_mask"]
    assert token_count(specimen(preset), *texts)[:2] == (len(shown.ids), shown.unknown_count)


def test_decoding_leaves_out_the_template_but_not_a_typed_special_token():
    shown = tokstudio.preview(specimen("sentencepiece"), "a</s> b", "c")
    assert shown.tokens[0] == "<s>"
    assert (shown.decoded, shown.decoded_pair, shown.exact) == ("a</s> b", "c", True)


@pytest.mark.parametrize("preset", ["bert", "unigram"])
def test_unknown_text_is_counted_and_the_loss_is_reported(preset):
    shown = tokstudio.preview(specimen(preset), "the 🦙")
    unknown = [span for span in shown.spans if span.kind == "unknown"]
    assert [(span.start, span.end, "unk" in span.label.lower()) for span in unknown] == [
        (4, 5, True)
    ]
    assert (shown.unknown_count, shown.exact) == (1, False)


@given(st.text("ab 🦙", max_size=12), st.text("ab 🦙", max_size=12))
def test_changes_lead_from_the_text_to_its_decoding(text, decoded):
    found = changes(text, decoded)
    assert "".join(each.text for each in found if each.kind != "added") == text
    assert "".join(each.text for each in found if each.kind != "lost") == decoded


def test_a_range_of_characters_gives_positions_where_searching_for_ids_fails(tmp_path):
    result, text = specimen(), 'Ask 🦙 "it". Reply: the token'
    shown, marker = tokstudio.preview(result, text), tokstudio.preview(result, "Reply: ").ids
    assert marker[0] not in shown.ids
    start = text.index("Reply")
    positions = shown.positions(start, start + len("Reply:"))
    assert [shown.tokens[each] for each in positions] == ["ĠReply", ":"]

    folder, names = result.save_pretrained(tmp_path / "it's"), {}
    exec(mask_snippet(str(folder), text, start, start + len("Reply:")), names)
    assert [at for at, label in enumerate(names["labels"]) if label != -100] == positions


@pytest.mark.parametrize(
    "form", ["{} {}", "[{}, {}]", "tensor([[{},\n {}]], dtype=torch.int64)", "-100, {};{}"]
)
def test_ids_are_decoded_however_they_are_pasted(form):
    ids = tokstudio.preview(specimen(), "Reply token").ids
    assert decode_ids(specimen(), form.format(*ids)).text == "Reply token"


@pytest.mark.parametrize(
    ("pasted", "message"),
    [("900", "0 to 899"), ("-1", "id -1"), ("1 two", "'two'"), ("1 " * 20_001, "at most")],
    ids=["too high", "negative", "word", "too many"],
)
def test_bad_ids_are_explained(pasted, message):
    with pytest.raises(TokstudioError, match=message):
        decode_ids(specimen(), pasted)


def test_text_that_cannot_be_encoded_is_explained():
    with pytest.raises(TokstudioError, match="Character 2"):
        tokstudio.preview(specimen(), "a\udc80")
    with pytest.raises(TokstudioError, match="Shorten"):
        tokstudio.preview(specimen(), "a" * (MAX_CHARACTERS + 1))
    with pytest.raises(TokstudioError, match="tokstudio check"):
        tokstudio.preview(word_list({"a": 0}), "b")


def test_a_kept_tokenizer_is_parsed_once_and_the_oldest_makes_room():
    subject = word_list({"[UNK]": 0})
    first = open_tokenizer(Handle(0, subject))
    assert open_tokenizer(Handle(0)) is first
    for key in range(1, open.CAPACITY + 1):
        open_tokenizer(Handle(key, subject))
    with pytest.raises(NotHeld):
        open_tokenizer(Handle(0))


def test_side_by_side_marks_only_the_cuts_that_differ():
    words = word_list({"[UNK]": 0, "the": 1, "tokenthe": 2})
    ours, theirs = side_by_side([specimen(), words], "the tokenthe")
    assert ours.spans[0].label == "the"
    assert ours.differing == list(range(1, len(ours.spans)))
    assert [theirs.spans[index].label for index in theirs.differing] == ["tokenthe"]
