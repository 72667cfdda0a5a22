import itertools
import random
import threading
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from tests.support.pipelines import (
    FIRST_ADDED_ID,
    as_counter,
    byte_level,
    library_counter,
    metaspace,
    pipeline_with,
    plain,
    random_pipeline,
    random_texts,
)
from tokstudio.corpus.batch import Batch
from tokstudio.engine.count import counting
from tokstudio.engine.count.counting import count
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.progress import Progress
from tokstudio.recipe.problems import RecipeError
from tokstudio.recipe.recipe import Recipe
from tokstudio.workflows.train import train

WORDS = pipeline_with([], plain("WhitespaceSplit"), ["<s>"])


def test_random_pipelines_in_small_blocks(monkeypatch):
    monkeypatch.setattr(counting, "BLOCK_BYTES", 150)
    for seed in range(1000, 1100):
        chance = random.Random(seed)
        pipeline, texts = random_pipeline(chance), random_texts(chance, 30)
        counts = count([Batch.of(texts[:20]), Batch.of(texts[20:])], pipeline)
        assert as_counter(counts) == library_counter(pipeline, texts, counts.byte_level), seed
        assert counts.text_bytes == len("".join(texts).encode())


@pytest.mark.parametrize("step", [byte_level(), metaspace("first")])
def test_any_number_of_threads_and_a_line_longer_than_a_block(english, step):
    pipeline = pipeline_with([], [step], ["the"])
    texts = [*english[:100_000].splitlines(keepends=True), english[: counting.BLOCK_BYTES + 1000]]
    batches = [Batch.of(texts[first : first + 200]) for first in range(0, len(texts), 200)]
    expected = library_counter(pipeline, texts, step["type"] == "ByteLevel")
    for threads in (1, 2, 5):
        assert as_counter(count(batches, pipeline, threads=threads)) == expected


def test_more_pieces_than_fit_in_front_of_the_table():
    chance = random.Random(0)
    words = [f"{chance.randrange(150_000):0{chance.randint(14, 16)}}" for _ in range(300_000)]
    counts = count([Batch.of([" ".join(words)])], WORDS)
    assert as_counter(counts) == Counter(map(str.encode, words))


def test_what_is_added_while_the_table_is_in_use_is_kept():
    joined, batch = counting.RunningCounts(Splitter(WORDS), Progress()), Batch.of(["a", "b", "a"])
    data = batch.data.copy()
    with joined._table_lock:
        joined.add((data, batch.offsets[:-1], batch.offsets[1:], batch.offsets[1:]))
    data[:] = 0
    assert as_counter(joined.finish()) == {b"a": 4, b"b": 2}


def test_weights_and_counts_beyond_32_bits():
    long = "a" * 30
    batch = Batch.of([f"a a<s>{long}"])
    counts = count([replace(batch, weight=2**40), batch], WORDS)
    times = 2**40 + 1
    assert as_counter(counts) == {b"a": 2 * times, long.encode(): times, FIRST_ADDED_ID: times}
    assert counts.text_bytes == len(batch.data) * times


@pytest.mark.parametrize("batches", [[], [Batch.of([])], [Batch.of(["", " "])]])
def test_nothing_to_count(batches):
    counts = count(batches, WORDS)
    assert (len(counts), counts.offsets.tolist(), counts.added) == (0, [0], {})


def test_cancel_ends_an_endless_corpus_and_its_threads():
    checks, before = itertools.count(), threading.active_count()
    progress = Progress(cancelled=lambda: next(checks) == 20)
    with pytest.raises(Cancelled):
        count(itertools.repeat(Batch.of(["a b"])), WORDS, threads=3, progress=progress)
    assert threading.active_count() == before


def test_the_readers_error_reaches_the_caller():
    def batches():
        yield Batch.of(["a"])
        raise TokstudioError("Line 2 is broken.")

    with pytest.raises(TokstudioError, match="Line 2"):
        count(batches(), WORDS, threads=3)


def test_too_little_memory_stops_early_and_offers_a_sample_that_fits(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20_000_000))
    lines = (f"{number:040}\n" for number in itertools.count())
    endless = (Batch.of(itertools.islice(lines, 5000)) for _ in itertools.count())
    with pytest.raises(RecipeError, match="20 MB of memory"):
        count(endless, WORDS)

    corpus = tmp_path / "numbers.txt"
    corpus.write_text("".join(itertools.islice(lines, 60_000)))
    recipe = Recipe.from_preset("gpt2", corpus=[corpus], vocab_size=300, documents="line")
    with pytest.raises(RecipeError) as raised:
        train(recipe)
    (problem,) = raised.value.problems
    sampled = train(recipe.updated(problem.fix.changes))
    assert 100_000 < sampled.record.corpus.text_bytes < 1_000_000


@pytest.mark.parametrize("text", ["a b  b c", "a b▁b c"])
def test_a_space_and_its_marker_are_one_piece(text, monkeypatch):
    monkeypatch.setattr(counting, "BLOCK_BYTES", 4)
    pipeline = pipeline_with([], [metaspace("never")])
    assert as_counter(count([Batch.of([text])], pipeline)) == library_counter(
        pipeline, [text], False
    )
