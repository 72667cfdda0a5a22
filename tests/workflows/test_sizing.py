from collections import Counter

import pytest

import tokstudio
from tests.support.json_edits import json_of
from tests.support.recipes import trained_on
from tests.support.specimens import TEXT, saved, specimen
from tokstudio import Recipe, TokstudioError
from tokstudio.analysis.sizing import RARE_BELOW, knee, value_at
from tokstudio.runs.store import RunStore
from tokstudio.workflows.queries.runs import preview_at, resized
from tokstudio.workflows.queries.sizing import rare_shares, take_size


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "bpe"])
def test_a_size_that_is_taken_is_what_training_at_it_gives(preset):
    taken, expected = take_size(saved(specimen(preset)), 613), specimen(preset, 613)
    assert taken.trained.tokenizer_json == expected.trained.tokenizer_json
    assert taken.record.recipe == expected.record.recipe
    assert taken.record.bytes_per_token == pytest.approx(expected.record.bytes_per_token)
    assert sorted(run.record.vocab_size for run in RunStore().runs()) == [613, 900]


@pytest.mark.parametrize("preset", ["bytelevel", "bpe"])
def test_rare_shares_are_those_of_encoding_at_each_size(preset):
    run = saved(specimen(preset))
    curve = rare_shares(run)
    assert [size for size, _ in curve] == [size for size, _ in specimen(preset).record.curve]
    for size, share in curve[:: len(curve) // 3]:
        subject = resized(run, size).trained
        seen = Counter(subject.tokenizer.encode(TEXT, add_special_tokens=False).ids)
        merged = range(size - len(json_of(subject)["model"]["merges"]), size)
        assert share == sum(seen[each] < RARE_BELOW for each in merged) / size


def test_without_its_corpus_a_run_can_still_be_cut(tmp_path):
    corpus = tmp_path / "a.txt"
    corpus.write_bytes(TEXT.encode())
    run = saved(tokstudio.train(Recipe.from_preset("gpt2", corpus, vocab_size=500)))
    corpus.write_text("other text")
    with pytest.raises(TokstudioError, match="changed"):
        rare_shares(run)
    corpus.unlink()
    assert take_size(run, 300).tokenizer.get_vocab_size() == 300
    assert len(preview_at(run, 257, " the").ids) == 4


def test_what_cannot_be_cut_is_refused():
    with pytest.raises(TokstudioError, match="Only a BPE"):
        resized(saved(specimen("bert")), 500)
    with pytest.raises(TokstudioError, match="whole words"):
        resized(saved(trained_on(TEXT, vocab_size=400, whole_words=["heron"])), 300)
    with pytest.raises(TokstudioError, match="258"):
        resized(saved(specimen()), 10)
    with pytest.raises(TokstudioError, match="has 900 tokens"):
        resized(saved(specimen()), 901)


def test_the_knee_and_values_between_points():
    curve = [(100, 1.0), (200, 3.0), (300, 3.5), (1000, 4.0)]
    assert knee(curve) == 300
    assert [value_at(curve, size) for size in (100, 150, 300, 1000)] == [1, 2, 3.5, 4]
