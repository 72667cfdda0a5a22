import random

import pytest
from sentencepiece import SentencePieceProcessor

import tokstudio
from tests.support.adapting import ENGLISH, ids_of, pasted, russian
from tests.support.exports import small_result
from tests.support.json_edits import added_token, json_of, rewritten
from tests.support.recipes import AS_T5, recipe_on, with_merges
from tokstudio.analysis.probes import PROBES
from tokstudio.publish.changes import ExportError
from tokstudio.publish.gguf import gguf_obstacle
from tokstudio.publish.sentencepiece import sentencepiece_files, sentencepiece_obstacle
from tokstudio.recipe.assembly.assemble import assemble, reserved_tokens
from tokstudio.tokenizer.vocabulary import Learned
from tokstudio.workflows.convert import convert

PREPEND = {"type": "Prepend", "prepend": "▁"}


def converted(tokenizer, folder):
    (path,) = convert(tokenizer, "sentencepiece", folder, force=True)
    assert path.name == "tokenizer.model"
    return SentencePieceProcessor(model_file=str(path))


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("sentencepiece", {}),
        ("sentencepiece", {"normalizers": (PREPEND,)}),
        ("sentencepiece", {"pre_tokenizers.0.split": False}),
        ("sentencepiece", {"pre_tokenizers": ({"type": "Metaspace"}, {"type": "Digits"})}),
        ("sentencepiece", {"dropout": 0.1}),
        ("unigram", {}),
        ("unigram", {"normalizers": (PREPEND,)}),
        ("unigram", {"byte_fallback": True}),
    ],
)
def test_the_library_gives_the_same_ids(tmp_path, english, preset, options):
    ours = small_result.__wrapped__(preset, 900, **options).trained
    theirs = converted(ours, tmp_path)
    # The last is long enough for sums of scores to lose their last bit.
    for text in [*PROBES, russian(0, 50), english[-200_000:]]:
        assert theirs.encode(text) == ids_of(ours.steady.backend, text)
    assert theirs.decode(theirs.encode("  the  name\n")) == "  the  name\n"
    assert [theirs.id_to_piece(at) for at in range(len(theirs))] == list(ours.tokens)
    for role in ("unk", "bos", "eos", "pad"):
        assert getattr(theirs, f"{role}_id")() == ours.ids.get(ours.roles.get(role), -1)


@pytest.mark.parametrize("preset", ["sentencepiece", "unigram"])
def test_extended_and_shrunk_tokenizers(tmp_path, preset):
    extended = tokstudio.extend(small_result(preset, 900), pasted(russian(0)), 200, cache=False)
    shrunk = tokstudio.shrink(extended, pasted(ENGLISH + russian(1)), 800, cache=False)
    text = ENGLISH[:5000] + russian(2, 500)
    for ours in (extended, shrunk):
        assert converted(ours, tmp_path).encode(text) == ids_of(ours.tokenizer, text)


def test_any_merges_give_the_same_ids_or_are_refused():
    """In any order, with several for one token, and with tokens that none leads to."""
    draw, written = random.Random(0), 0
    for _ in range(150):
        tokens, merges = ["a", "b"], {}
        for _ in range(draw.randint(2, 7)):
            merges[pair := (draw.choice(tokens), draw.choice(tokens))] = None
            tokens.append("".join(pair))
        ours = with_merges(draw.sample(list(merges), len(merges)))
        try:
            model = sentencepiece_files(ours, [])["tokenizer.model"]
        except ExportError as error:
            assert "there is no merge" in error.cause
            continue
        written += 1
        texts = ["".join(draw.choices("ab", k=30)) for _ in range(30)]
        theirs = SentencePieceProcessor(model_proto=model)
        assert [theirs.encode(text) for text in texts] == [ids_of(ours.backend, t) for t in texts]
    assert 30 < written < 150


@pytest.mark.parametrize("to", ["sentencepiece", "gguf"])
def test_a_token_that_no_merge_makes_is_refused(tmp_path, to):
    with pytest.raises(ExportError, match="would join 'b' and 'a'"):
        convert(with_merges([("a", "b")], ["ba"]), to, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_written_unless_the_library_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr("tokstudio.publish.sentencepiece._obstacles", lambda _: iter(()))
    with pytest.raises(ExportError, match="SentencePiece would give other ids for"):
        convert(small_result.__wrapped__("unigram", **AS_T5), "sentencepiece", tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_plain_added_token_is_found_in_a_text(tmp_path):
    base = small_result("sentencepiece").trained
    values = json_of(base)
    values["added_tokens"].append(added_token("<think>", base.size, special=False))
    ours, text = rewritten(base, values), "a<think>the <think> name"
    assert converted(ours, tmp_path).encode(text) == ids_of(ours.backend, text)
    marked = rewritten(base, values | {"normalizer": PREPEND})
    assert "after the added token '<think>'" in sentencepiece_obstacle(marked).reason


@pytest.mark.parametrize(
    ("preset", "options", "reason", "for_gguf"),
    [
        ("sentencepiece", {}, None, None),
        ("unigram", {}, None, None),
        ("gpt2", {}, "on characters", None),
        ("bert", {}, "only BPE or Unigram", "WordPiece"),
        ("protein", {}, "only BPE or Unigram", "no WordLevel"),
        ("bpe", {}, "only with ▁", "only with ▁"),
        ("unigram", AS_T5, "NFKC", "NFKC"),
        ("unigram", AS_T5 | {"normalizers": []}, "starts with a space", "starts with a space"),
        ("unigram", {"byte_fallback": True}, None, "without byte fallback"),
        ("sentencepiece", {"byte_fallback": False}, "whole run", "with byte fallback"),
        ("sentencepiece", {"ignore_merges": True}, "always merges", "always merges"),
        ("sentencepiece", {"special_tokens.0.roles": []}, "unknown token", None),
        ("sentencepiece", {"special_tokens.2.roles": []}, None, "end token"),
        ("gpt2", {"normalizers": [{"type": "NFC"}]}, "on characters", "NFC"),
        ("gpt2", {"pre_tokenizers.0.add_prefix_space": True}, "on characters", "only by name"),
        ("gpt2", {"ignore_merges": True}, "on characters", "always merges"),
    ],
)
def test_the_reason_is_known_before_training(preset, options, reason, for_gguf):
    recipe = recipe_on("", preset, **options)
    untrained = assemble(
        recipe, Learned(reserved := reserved_tokens(recipe), (), [0.0] * len(reserved))
    )
    for expected, obstacle in ((reason, sentencepiece_obstacle), (for_gguf, gguf_obstacle)):
        found = obstacle(untrained)
        assert expected in found.reason and found.fix if expected else found is None


def test_a_repeated_token_is_refused():
    base = small_result("unigram").trained
    values = json_of(base)
    values["model"]["vocab"].append(values["model"]["vocab"][-1])
    assert "twice" in gguf_obstacle(rewritten(base, values)).reason


@pytest.mark.parametrize(("token", "reason"), [("a▁b", "cuts apart"), ("a\0", "NUL")])
def test_tokens_that_neither_can_take(token, reason):
    ours = with_merges([("a", "b")], [token])
    assert reason in sentencepiece_obstacle(ours).reason
    assert reason in gguf_obstacle(ours).reason
