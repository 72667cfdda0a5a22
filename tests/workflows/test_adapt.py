import json
from dataclasses import replace

import pytest

import tokstudio
from tests.support.adapting import ENGLISH, KINDS, base, ids_of, pasted, russian
from tests.support.json_edits import added_token, json_of, rewritten
from tests.support.recipes import reloaded, round_trip, trained_on
from tokstudio.analysis.probes import PROBES
from tokstudio.recipe.problems import RecipeError
from tokstudio.tokenizer.filenames import COMPARISON, ID_MAP, SNIPPET
from tokstudio.tokenizer.spelling import BYTE_TOKENS

RUSSIAN, UNSEEN = pasted(russian(1)), russian(2)


def failures(result):
    return [each.name for each in tokstudio.check(result) if each.status == "fail"]


def keeps_round_trips(before, after):
    texts = [text for text in (*PROBES, UNSEEN, ENGLISH[:2000]) if round_trip(before, text) == text]
    return [round_trip(after, text) for text in texts] == texts


def frame(tokenizer):
    return [tokenizer.id_to_token(each) for each in tokenizer.encode("", "").ids]


def with_added_on_top(subject, *texts):
    size = subject.tokenizer.get_vocab_size()
    added = [added_token(text, size + index) for index, text in enumerate(texts)]
    return rewritten(
        subject, json_of(subject) | {"added_tokens": json_of(subject)["added_tokens"] + added}
    )


@pytest.mark.parametrize("kind", KINDS)
def test_extending_keeps_every_id_and_fits_the_new_text(kind):
    start = with_added_on_top(base(kind), "<|top|>", "<|higher|>")
    result = tokstudio.extend(start, RUSSIAN, 300, cache=False)
    before, after = start.steady.tokenizer, result.trained.steady.tokenizer
    assert before.get_vocab().items() <= after.get_vocab().items()
    assert sorted(after.get_vocab().values()) == list(range(before.get_vocab_size() + 300))
    assert ids_of(after, "<|higher|>") == ids_of(before, "<|higher|>")
    assert frame(after) == frame(before) and result.trained.roles == start.roles
    assert keeps_round_trips(before, after) and not failures(result)

    unknown = before.token_to_id(start.roles.get("unk", ""))
    old, new = ids_of(before, UNSEEN), ids_of(after, UNSEEN)
    if unknown in old:
        assert new.count(unknown) < old.count(unknown) / 4
    else:
        assert len(new) < len(old) / 2


@pytest.mark.parametrize("kind", ["bytelevel", "sentencepiece", "llama", "bert", "unigram"])
def test_each_new_token_is_reachable_and_maps_to_old_pieces_that_spell_it(kind):
    result = tokstudio.extend(base(kind), pasted(ENGLISH), 200)
    entries = json.loads(result.attachments[ID_MAP])["new_tokens"]
    assert [entry["id"] for entry in entries] == list(range(900, 1100))
    in_corpus = set(ids_of(result.tokenizer, ENGLISH))
    for entry in entries:
        token, (first, *rest) = entry["token"], entry["old_tokens"]
        alone = [each.id for each in result.tokenizer.model.tokenize(token)]
        assert alone == [entry["id"]] or entry["id"] in in_corpus
        assert first + "".join(piece.removeprefix("##") for piece in rest) == token


def test_new_tokens_of_an_uncut_pipeline_stay_within_words():
    tokens = tokstudio.extend(base("llama"), RUSSIAN, 400).tokenizer.get_vocab()
    assert not [token for token in tokens if "▁" in token.lstrip("▁")]


def test_the_figures_are_the_librarys_own_counts(tmp_path):
    result = tokstudio.extend(base("bert"), RUSSIAN, 100, whole_words=["ба-ба"])
    training, general = json.loads(result.attachments[COMPARISON])["texts"]
    old, new = (ids_of(t, russian(1)) for t in (base("bert").tokenizer, result.tokenizer))
    assert (training["tokens_before"], training["tokens_after"]) == (len(old), len(new))
    assert (training["unknown_before"], training["unknown_after"]) == (old.count(0), new.count(0))
    assert general["text"] == "General English"
    assert f"{len(old):,} tokens before, {len(new):,} after" in result.record.notes[0]
    assert len(reloaded(result, tmp_path)) == result.record.vocab_size
    compile((tmp_path / "export" / SNIPPET).read_text(), SNIPPET, "exec")


def test_held_out_text_gets_its_own_figures():
    result = tokstudio.extend(base("gpt2"), RUSSIAN, 100, documents="line", held_out=0.2)
    training, held_out, _ = json.loads(result.attachments[COMPARISON])["texts"]
    assert training["text_bytes"] + held_out["text_bytes"] == len(russian(1).encode())
    assert 0 < held_out["tokens_after"] < held_out["tokens_before"] / 2


@pytest.mark.parametrize("kind", ["gpt2", "bert", "wordlevel", "unigram"])
def test_a_corpus_with_too_little_to_add_says_so(kind):
    result = tokstudio.extend(base(kind), pasted("да да нет нет"), 500)
    assert 900 < result.record.vocab_size < 940
    assert any("of the 1,400 entries asked for" in note for note in result.record.notes)


def test_an_id_without_a_token_is_filled_and_moves_nothing():
    model = {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {"[UNK]": 0, "a": 3}}
    parts = {"model": model, "added_tokens": [], "post_processor": None}
    start = rewritten(base("wordlevel"), json_of(base("wordlevel")) | parts)
    vocabulary = tokstudio.extend(start, pasted("b"), 1).tokenizer.get_vocab()
    assert (vocabulary["a"], vocabulary["b"], len(vocabulary)) == (3, 4, 5)

    model["vocab"]["twin"] = 3
    with pytest.raises(tokstudio.TokstudioError, match="ids are broken"):
        tokstudio.extend(rewritten(start, json_of(start) | parts), pasted("b"), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_shrinking_keeps_what_the_corpus_needs(kind):
    start, text = with_added_on_top(base(kind), "<|top|>"), ENGLISH[-400:]
    result = tokstudio.shrink(start, pasted(text), 700, whole_words=["fjörd"])
    before, after = start.steady.tokenizer, result.trained.steady.tokenizer
    assert sorted(after.get_vocab().values()) == list(range(700))
    assert after.encode(text).tokens == before.encode(text).tokens
    assert len(ids_of(after, "fjörd")) == len(ids_of(after, "<|top|>")) == 1
    assert frame(after) == frame(before)
    assert keeps_round_trips(before, after) and not failures(result)
    moved = json.loads(result.attachments[ID_MAP])["old_to_new"]
    assert [moved[str(old)] for old in before.encode(text).ids] == after.encode(text).ids


@pytest.mark.parametrize("kind", ["bytelevel", "bert", "unigram"])
def test_shrinking_hard_is_about_as_good_as_training_at_that_size(kind):
    shrunk = tokstudio.shrink(base(kind), pasted(ENGLISH), 450).tokenizer
    trained = trained_on(ENGLISH, KINDS[kind][0], vocab_size=450).tokenizer
    assert len(ids_of(shrunk, ENGLISH)) < 1.03 * len(ids_of(trained, ENGLISH))


def test_shrinking_follows_the_merge_that_really_forms_a_token():
    vocab = {token: index for index, token in enumerate(["a", "b", "c", "ab", "bc", "abc"])}
    merges = [["b", "c"], ["a", "b"], ["ab", "c"], ["a", "bc"]]
    parts = {"model": {"type": "BPE", "vocab": vocab, "merges": merges}, "added_tokens": []}
    start = replace(rewritten(base("gpt2"), json_of(base("gpt2")) | parts), roles={})
    tokenizer = tokstudio.shrink(start, pasted("abc"), 5).tokenizer
    assert tokenizer.encode("abc").tokens == ["abc"]
    assert "ab" not in tokenizer.get_vocab()


def test_the_least_size_is_the_alphabet_and_the_reserved_tokens():
    with pytest.raises(RecipeError) as refusal:
        tokstudio.shrink(base("sentencepiece"), RUSSIAN, 10)
    least = refusal.value.problems[0].fix.changes["model.vocab_size"]
    kept = tokstudio.shrink(base("sentencepiece"), RUSSIAN, least).tokenizer.get_vocab()
    letters = {token for token in base("sentencepiece").tokenizer.get_vocab() if len(token) == 1}
    assert kept.keys() == {"<unk>", "<s>", "</s>", "<pad>", *BYTE_TOKENS, *letters}


def test_shrinking_to_a_larger_size_changes_nothing_and_says_so():
    result = tokstudio.shrink(base("gpt2"), RUSSIAN, 5000)
    assert result.tokenizer.get_vocab() == base("gpt2").tokenizer.get_vocab()
    assert any("to begin with" in note for note in result.record.notes)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("llama", "superword")])
def test_retraining_equals_training_with_the_same_recipe(kind):
    preset, options = KINDS[kind]
    fresh = trained_on(russian(1), preset, vocab_size=420, **options).trained
    least = options.get("min_frequency", 2)
    again = tokstudio.retrain(base(kind), RUSSIAN, 420, min_frequency=least).trained
    assert again.tokenizer.to_str() == fresh.tokenizer.to_str()
    assert again.roles == fresh.roles


@pytest.mark.parametrize("processor", ["BertProcessing", "RobertaProcessing"])
def test_template_ids_are_looked_up_again(processor):
    start = with_added_on_top(base("gpt2"), "<s>", "</s>")
    step = {"type": processor, "cls": ["<s>", 900], "sep": ["</s>", 901]}
    if processor == "RobertaProcessing":
        step |= {"trim_offsets": True, "add_prefix_space": False}
    start = rewritten(start, json_of(start) | {"post_processor": step})
    assert tokstudio.retrain(start, RUSSIAN, 400).tokenizer.encode("").ids == [1, 2]
    assert tokstudio.shrink(start, RUSSIAN, 400).tokenizer.encode("").ids == [398, 399]
    renamed = tokstudio.extend(start, rename={"<s>": "<go>"}).tokenizer.encode("")
    assert (renamed.ids, renamed.tokens) == ([900, 901], ["<go>", "</s>"])


@pytest.mark.parametrize("preset", ["sentencepiece", "unigram"])
def test_a_renamed_token_keeps_its_id_its_role_and_its_places(preset, tmp_path):
    start = trained_on(ENGLISH, preset, vocab_size=500, chat="chatml", spare_slots=1, kind="eos")
    names = {"</s>": "<stop>", "<unk>": "<?>", "<|im_start|>": "<a>", "<|reserved_0|>": "<tool>"}
    names["<|im_end|>"] = "<end>"
    result = tokstudio.extend(start, rename=names)
    old, new = reloaded(start, tmp_path / "old"), reloaded(result, tmp_path / "new")
    assert new.get_vocab() == {names.get(text, text): i for text, i in old.get_vocab().items()}
    assert (new.eos_token, new.unk_token) == ("<end>", "<?>")
    assert new("the<tool>")["input_ids"] == old("the<|reserved_0|>")["input_ids"]
    chat = [{"role": "user", "content": "the tide"}]
    assert new.apply_chat_template(chat) == old.apply_chat_template(chat)
    assert "<a>user" in new.apply_chat_template(chat, tokenize=False)


def test_an_unused_entry_of_the_model_can_be_renamed():
    spec = json_of(base("bert"))
    model = spec["model"] | {"vocab": spec["model"]["vocab"] | {"[unused0]": 900}}
    start = rewritten(base("bert"), spec | {"model": model})
    assert ids_of(tokstudio.extend(start, rename={"[unused0]": "[E1]"}).tokenizer, "[E1]") == [900]


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ({"<nope>": "<x>"}, "has no token"),
        ({"a": "<x>"}, "Ordinary text needs"),
        ({"<|pad|>": "a"}, "a token already"),
        ({"<|pad|>": " "}, "a new name"),
        ({"<|pad|>": "<é>"}, "garble"),
        ({"<|pad|>": "<x>", "<|endoftext|>": "<x>"}, "listed twice"),
        ({"<|pad|>": "it's"}, "break the chat template"),
        ({}, "nothing to add"),
    ],
)
def test_a_rename_that_would_do_harm_is_refused(names, reason):
    start = replace(base("bytelevel"), chat_template="{{ '<|pad|>' }}")
    with pytest.raises(tokstudio.TokstudioError, match=reason):
        tokstudio.extend(start, rename=names)
