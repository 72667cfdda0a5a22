import json
from collections import Counter

import pytest

import tokstudio
from tests.support.recipes import recipe_on, round_trip, trained_on
from tests.support.slow_bpe import slow_merges
from tokstudio.analysis.probes import PROBES
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.recipe.problems import RecipeError
from tokstudio.tokenizer.spelling import from_byte_chars
from tokstudio.workflows import superword


def model_of(result):
    model = json.loads(result.trained.tokenizer_json)["model"]
    return list(model["vocab"]), [tuple(merge) for merge in model["merges"]]


def word_count(token):
    return len(from_byte_chars(token).split())


@pytest.fixture(scope="module")
def spanning(english):
    return trained_on(english, "superword", vocab_size=4000)


@pytest.mark.parametrize("split", ["superbpe", "lines"])
def test_both_stages_are_textbook_bpe_on_their_own_pieces(english, split):
    text, options = english[:6000], {"superword_max_words": 2, "superword_split": split}
    result = trained_on(text, "superword", vocab_size=440, **options)
    first = trained_on(text, "bytelevel", vocab_size=330)
    tokens, merges = model_of(first)
    lines = Counter(
        tuple(token.value for token in first.tokenizer.model.tokenize(line))
        for line in superword.line_pipeline(result.record.recipe).cut(text)
    )
    tokens, later = slow_merges(lines, tokens, 440, allowed=lambda token: word_count(token) <= 2)
    assert model_of(result) == (tokens, merges + later)


def test_no_token_spans_a_line_end_so_the_figure_of_the_lines_is_that_of_the_text(english):
    text = english[:30_000] + "a\n \n b\n\t\n12345 ١٢٣٤\n" * 200
    assert "ĊĠĊ" in model_of(trained_on(text, "bytelevel", vocab_size=750))[0]
    result = trained_on(text, "superword", vocab_size=1000)
    tokens = model_of(result)[0]
    assert len(tokens) == 1000
    assert all(len(from_byte_chars(token).rstrip(b"\r\n").splitlines()) <= 1 for token in tokens)
    encoded = len(result.tokenizer.encode(text))
    assert result.record.bytes_per_token == pytest.approx(len(text.encode()) / encoded)


def test_a_recipe_of_format_1_keeps_its_split(tmp_path):
    path = tmp_path / "recipe.toml"
    for version, split in ((1, "lines"), (2, "superbpe")):
        path.write_text(f"format = {version}\n[model]\nsuperword_share = 0.2\n")
        assert tokstudio.Recipe.load(path).model.superword_split == split


def test_texts_get_shorter(spanning, english):
    plain = trained_on(english, "bytelevel", vocab_size=4000)
    sample = english[:100_000]
    assert len(spanning.tokenizer.encode(sample)) < 0.9 * len(plain.tokenizer.encode(sample))


def test_tokens_reach_the_cap_on_words_and_go_no_further(spanning):
    assert max(map(word_count, model_of(spanning)[0])) == 4


def test_round_trips_are_exact(spanning, english):
    texts = [*PROBES, english[:20_000]]
    assert [round_trip(spanning.tokenizer, text) for text in texts] == texts


def test_the_seed_decides_the_sample_and_only_the_second_stage(english, monkeypatch):
    monkeypatch.setattr(superword, "MOST_SAMPLE", 60_000)
    first, again, other = (
        model_of(trained_on(english, "superword", vocab_size=1000, seed=seed))[0]
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first[:750] == other[:750]


def test_the_second_stage_may_start_right_after_the_alphabet():
    options = {"preset": "superword", "superword_share": 0.9, "min_frequency": 1}
    assert "aĠb" in model_of(trained_on("a b", vocab_size=260, **options))[0]
    with pytest.raises(RecipeError, match="258"):
        trained_on("a b", vocab_size=257, **options)


def progress_that_ends_at(stage, request):
    seen = []
    return Progress(lambda update: seen.append(update.stage), **{request: lambda: stage in seen})


@pytest.mark.parametrize("stage", ["Learning tokens", "Applying the first merges"])
def test_stopping_keeps_the_first_stage_and_cancelling_keeps_nothing(stage, english):
    recipe = recipe_on(english[:50_000], "superword", vocab_size=1000)
    kept = tokstudio.train(recipe, progress=progress_that_ends_at(stage, "keep_requested"))
    assert kept.record.vocab_size == (258 if stage == "Learning tokens" else 750)
    assert "of the 1,000 entries asked for: training was stopped" in kept.record.notes[0]
    with pytest.raises(Cancelled):
        tokstudio.train(recipe, progress=progress_that_ends_at(stage, "cancelled"))
