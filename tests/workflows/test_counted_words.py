"""Training on a frequency list, against training on its words written out that many times."""

import re
from collections import Counter

import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer, normalizers

import tokstudio
from tests.support.adapting import ENGLISH
from tests.support.corpus import as_csv, saved
from tokstudio import Corpus, Recipe, RecipeError
from tokstudio.engine.count import cache
from tokstudio.publish.privacy import public_settings

WORDS = Counter(re.findall(r"[^\W\d_]+", ENGLISH[:30_000])) + Counter({"naïve": 4, "Привет": 9})


def listed(path, words):
    return saved(path, as_csv([("Word", "Frequency"), *sorted(words.items())]))


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    return listed(tmp_path_factory.mktemp("list") / "words.csv", WORDS)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    text = "".join(f" {word}" for word in WORDS.elements())
    return saved(tmp_path_factory.mktemp("written") / "words.txt", text)


def train(preset, corpus, size=500, *, cache=False, **options):
    recipe = Recipe.from_preset(preset, corpus, vocab_size=size, **options)
    return tokstudio.train(recipe, cache=cache)


def outcome(result):
    record = result.record
    figures = record.loss, record.bytes_per_token, record.measured_bytes, record.corpus.text_bytes
    return result.trained.tokenizer_json, figures


@pytest.mark.parametrize("weight", ["", "::3"])
@pytest.mark.parametrize(
    "preset", ["bytelevel", "gpt2", "sentencepiece", "bpe", "bert", "wordlevel", "unigram"]
)
def test_every_model_learns_as_from_the_words_written_out(sheet, written, preset, weight):
    ours, oracle = (train(preset, f"{path}{weight}", 3000) for path in (sheet, written))
    assert outcome(ours) == outcome(oracle)


def test_a_word_list_holds_the_commonest_words(sheet):
    tokens = train("wordlevel", sheet, 100).trained.tokens
    lowered = Counter(map(str.lower, WORDS.elements()))
    assert set(tokens[5:13]) == {word for word, _ in lowered.most_common(8)}


def test_superwords_find_nothing_to_span_in_single_words(sheet):
    assert not any("Ġ" in token[1:] for token in train("superword", sheet).trained.tokens)


@pytest.mark.parametrize("preset", ["bytelevel", "bert", "unigram"])
def test_adapting_and_comparing(tmp_path, sheet, written, preset):
    other = saved(tmp_path / "other.txt", ENGLISH[30_000:50_000] or ENGLISH[::-1])
    base = train(preset, other)
    for verb, size in ((tokstudio.extend, 50), (tokstudio.shrink, 350), (tokstudio.retrain, 400)):
        ours, oracle = (verb(base, path, size, cache=False) for path in (sheet, written))
        assert outcome(ours) == outcome(oracle), verb
    ours, oracle = (tokstudio.compare(base, path)[0].overall for path in (sheet, written))
    for name in ("text_bytes", "words", "tokens", "lost_rate", "renyi_efficiency"):
        assert getattr(ours, name) == getattr(oracle, name), name


def test_a_prefix_for_the_start_of_a_text_is_not_put_before_each_word(tmp_path, sheet):
    library = Tokenizer.from_str(train("sentencepiece", sheet).trained.tokenizer_json)
    steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    library.normalizer, library.pre_tokenizer = normalizers.Sequence(steps), None
    library.save(str(tmp_path / "tokenizer.json"))
    running = library.encode(" ".join(WORDS.elements()), add_special_tokens=False)
    assert tokstudio.compare(tmp_path / "tokenizer.json", sheet)[0].overall.tokens == len(running)


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "unigram"])
def test_words_of_scripts_without_spaces_serve_running_text(tmp_path, preset):
    path = listed(tmp_path / "a.csv", {"苍鹭": 50, "河边": 40, "等待": 30})
    library = train(preset, path, 300).trained.backend
    assert len(library.encode("等待苍鹭河边", add_special_tokens=False)) <= 4


def test_special_tokens_in_a_list_are_counted_apart(tmp_path):
    words = {"a<|pad|>b": 7, "<|endoftext|>": 5, "heron": 3}
    text = saved(tmp_path / "a.txt", "".join(f" {word}" for word in Counter(words).elements()))
    ours = train("bytelevel", listed(tmp_path / "a.csv", words), 300)
    assert outcome(ours) == outcome(train("bytelevel", text, 300))


@pytest.mark.parametrize("preset", ["bytelevel", "bert", "wordlevel", "unigram"])
def test_counts_far_beyond_32_bits(tmp_path, preset):
    small, large = (
        train(preset, listed(tmp_path / "a.csv", {w: n << shift for w, n in WORDS.items()}))
        for shift in (16, 41)
    )
    assert large.record.measured_bytes == small.record.measured_bytes << 25
    assert large.record.bytes_per_token == pytest.approx(small.record.bytes_per_token, rel=0.01)
    if preset != "unigram":  # Its scores are smoothed by a constant.
        assert large.trained == small.trained


def test_the_cache_keeps_counts_and_the_account(sheet, monkeypatch):
    first = train("bert", sheet, cache=True)
    assert train("bert", sheet, cache=True, count_field="none").trained != first.trained
    monkeypatch.delattr(cache, "count")
    again = train("bert", sheet, cache=True)
    assert (outcome(again), again.record.notes) == (outcome(first), first.record.notes)


def test_a_recipe_of_format_1_reads_no_counts(tmp_path, sheet):
    recipe = Recipe.from_preset("wordlevel", sheet, vocab_size=100)
    old = re.sub(r"count_field = .*\n", "", recipe.to_toml()).replace("format = 2", "format = 1")
    result = tokstudio.train(Recipe.load(saved(tmp_path / "old.toml", old)), cache=False)
    assert result.record.corpus.text_bytes == len("".join(WORDS).encode())


def test_encode_writes_each_row_once(tmp_path, sheet):
    base, output = train("bytelevel", sheet), tmp_path / "out.parquet"
    report = tokstudio.encode(base, Corpus.of(sheet), output)
    assert pq.read_table(output)["Frequency"].to_pylist() == [n for _, n in sorted(WORDS.items())]
    assert "Counts do not apply here: each row is written once." in report.notes
    assert "counts" not in report.corpus.summary()
    with pytest.raises(RecipeError, match=r"count_field: .* written once"):
        tokstudio.encode(base, Corpus.of(sheet, count_field="Frequency"), output, force=True)


def test_an_export_trains_again_as_it_did(tmp_path):
    path = saved(tmp_path / "out/list.txt", "".join(f"{w}\t{n}\n" for w, n in WORDS.items()))
    for options in ({}, {"count_field": "none"}, {"documents": "sequence"}):
        result = train("bytelevel", path, **options)
        again = Recipe.model_validate(public_settings(result.record))
        again = again.updated({"corpus.sources.0.location": str(path)})
        assert tokstudio.train(again, cache=False).trained == result.trained


def test_a_share_of_a_list_is_held_out_of_training(sheet, written):
    used = train("bytelevel", Corpus.of(sheet, held_out=0.25)).record.corpus.text_bytes
    assert used == pytest.approx(0.75 * written.stat().st_size, rel=0.03)
