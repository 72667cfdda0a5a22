import gzip
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.corpus import as_json_lines, documents, saved, segments
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.recipe.corpus import Corpus, Source

COUNT = 150_000
LINES = [f"{number:06} is this line's number\n" for number in range(COUNT)]
TEXT = "".join(LINES)


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("numbered") / "a.txt", TEXT)


def lines(parts):
    return "".join(parts).splitlines(keepends=True)


def tenths(found):
    """How many of the lines come from each tenth of the text."""
    counts = Counter(int(line[:6]) * 10 // COUNT for line in found)
    return [counts[tenth] for tenth in range(10)]


@pytest.mark.parametrize("unit", ["file", "line"])
def test_the_held_out_share_is_from_all_over_and_completes_the_rest(numbered, unit):
    held = lines(segments(numbered, "held_out", held_out=0.1, documents=unit))
    train = lines(segments(numbered, held_out=0.1, documents=unit))
    assert sorted(held + train) == LINES
    assert tenths(held) == pytest.approx([COUNT / 100] * 10, rel=0.2)


@pytest.mark.parametrize("unit", ["file", "line"])
def test_a_sample_has_its_size_and_depends_on_the_seed_alone(numbered, tmp_path, unit):
    options = {"sample_bytes": "500KB", "documents": unit}
    sample = segments(numbered, **options)
    assert tenths(lines(sample)) == pytest.approx([50_000 / len(LINES[0])] * 10, rel=0.25)
    other = saved(tmp_path / "b.gz", gzip.compress(TEXT.replace("\n", "\r\n").encode("utf-16"), 1))
    assert segments(other, **options) == sample
    assert segments(numbered, seed=1, **options) != sample


def test_a_sample_larger_than_the_corpus_is_the_corpus(numbered):
    assert segments(numbered, sample_bytes="1GB") == segments(numbered)


def test_weights(numbered):
    counts = Counter(segments([f"{numbered}::2.25"], documents="line"))
    assert Counter(counts.values()) == pytest.approx({2: COUNT * 0.75, 3: COUNT * 0.25}, rel=0.01)
    assert len(lines(segments(f"{numbered}::.5"))) == pytest.approx(COUNT / 2, rel=0.02)
    assert {batch.weight for batch in Reader(Corpus.of(f"{numbered}::3")).batches()} == {3}


def test_the_record_counts_what_was_used(numbered):
    for unit, expected in [("file", 1), ("line", COUNT / 2)]:
        reader = Reader(Corpus.of(numbered, held_out=0.5, documents=unit))
        size = sum(len(batch.data) for batch in reader.batches())
        assert reader.record.text_bytes == size
        assert reader.record.documents == pytest.approx(expected, rel=0.001)


def test_rows_are_chosen_whole_and_keep_their_index_and_columns(tmp_path):
    texts = [f"{n} " + "long " * (300_000 if n % 10 == 0 else 1) for n in range(40)]
    path = saved(
        tmp_path / "a.jsonl", as_json_lines({"n": n, "text": t} for n, t in enumerate(texts))
    )
    parts = list(Reader(Corpus.of(path, held_out=0.5)).rows())
    indices = [index for rows in parts for index in rows.indices]
    assert 17 < len(indices) < 23
    assert [n for rows in parts for n in rows.columns["n"].to_pylist()] == indices
    assert documents(path, held_out=0.5) == [texts[index] for index in indices]


def test_an_empty_share_is_an_error(english_file):
    with pytest.raises(CorpusError, match="held-out share has no text"):
        segments(english_file, "held_out")
    with pytest.raises(CorpusError, match="No text is left"):
        segments(english_file, sample_bytes=1)


@pytest.mark.parametrize("kind", ["txt", "jsonl", "parquet", "folder"])
def test_sample_lines_come_from_all_over(numbered, tmp_path, kind):
    path = numbered if kind == "txt" else tmp_path / f"a.{kind}"
    if kind == "jsonl":
        saved(path, as_json_lines({"text": line} for line in LINES))
    elif kind == "parquet":
        pq.write_table(pa.table({"text": LINES}), path, row_group_size=5000)
    elif kind == "folder":
        for start in range(0, COUNT, 500):
            saved(path / f"{start:06}.txt", "".join(LINES[start : start + 500]))
    found = sample_lines(Corpus.of(path), 50)
    assert len(set(found)) == 50
    assert {f"{line}\n" for line in found} <= set(LINES)
    assert min(tenths(found)) >= 2


def test_sample_lines_show_every_source_and_cut_long_lines(numbered, tmp_path):
    long = saved(tmp_path / "long.txt", "語" * 3_000_000)
    found = sample_lines(Corpus.of([numbered, Source(kind="text", location="hi"), long]), 10)
    assert len(found) == 10
    assert {"hi", "語" * 400} < set(found)
