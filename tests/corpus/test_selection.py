import gzip
import hashlib
import itertools
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tokstudio
from tests.support.corpus import as_csv, as_json_lines, documents, saved, segments, shrink
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.lines import training_lines
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.segments import cut_long
from tokstudio.corpus.selection import Selector
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.dataset.documents import read_documents
from tokstudio.recipe.corpus import Corpus, Source

COUNT = 150_000
LINES = [f"{number:06} is this line's number\n" for number in range(COUNT)]
TEXT = "".join(LINES)
SPACES = [" "] * 20 + ["\n"] * 4 + ["\n\n"]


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


def test_a_long_row_is_divided_and_each_run_keeps_its_index_columns_and_pair(tmp_path):
    texts = [f"{n} " * (600_000 if n % 10 == 0 else 1) for n in range(40)]
    records = ({"n": n, "text": text, "other": f"pair {n}"} for n, text in enumerate(texts))
    corpus = Corpus.of(saved(tmp_path / "a.jsonl", as_json_lines(records)), held_out=0.5)
    found = list(read_documents(corpus, pair_field="other"))
    for number, text, pair, columns in found:
        assert (pair, columns) == (f"pair {number}", {"n": number})
        assert text in texts[number]
    assert 15 < len({each.number for each in found if each.number % 10}) < 21
    assert sum(len(each.text) for each in found) == pytest.approx(len("".join(texts)) / 2, rel=0.01)


def random_corpus(folder, chance):
    """Sources in several formats, in which no word occurs twice and some documents are empty."""
    numbers, paths = itertools.count(), []

    def text():
        size = chance.choice([0, 0, 1, 1, 3, 3, 3, 40, 40, 2600, 9000 * chance.randrange(2)])
        return "".join(f"w{next(numbers)}{chance.choice(SPACES)}" for _ in range(size))

    for kind in chance.choices(["txt", "txt.gz", "jsonl", "csv", "parquet", "fasta", "d"], k=3):
        path, texts = folder / f"{len(paths)}.{kind}", [f"w{next(numbers)} "]
        texts += [text() for _ in range(chance.choice([2, 30]))]
        table = {"id": list(range(len(texts))), "text": texts}
        if kind == "parquet":
            pq.write_table(pa.table(table), path, row_group_size=7)
        elif kind == "jsonl":
            saved(path, as_json_lines(pa.table(table).to_pylist()))
        elif kind == "csv":
            rows = [(n if each else "", each) for n, each in enumerate(texts)]
            saved(path, as_csv([("id", "text"), *rows]))
        elif kind == "fasta":
            saved(path, "".join(f">{n}\n{each}\n" for n, each in enumerate(texts)))
        elif kind == "d":
            for n, each in enumerate(texts):
                saved(path / f"{n:02}.txt", each)
        else:
            data = "".join(texts).encode()
            saved(path, gzip.compress(data) if kind == "txt.gz" else data)
        paths.append(path)
    return paths


@pytest.mark.parametrize("seed", range(16))
def test_training_and_encoding_choose_the_same_text(tmp_path, monkeypatch, any_size, seed):
    chance = random.Random(seed)
    # Segments of this size let a run of passages go on from one batch into the next.
    monkeypatch.setattr(cut_long, "__defaults__", (30_240,))
    shrink(monkeypatch, SEGMENT_BYTES=30_240, _ENOUGH_BYTES=10_000)
    corpus = Corpus.of(
        random_corpus(tmp_path, chance),
        documents=["file", "paragraph", "line", "sequence"][seed % 4],
        held_out=chance.choice([0.2, 0.5]),
        sample_bytes=chance.choice([0, 0, 20_000]),
        seed=seed,
    )
    whole = documents(corpus, held_out=0, sample_bytes=0)
    found = []
    for part in ("train", "held_out"):
        read = list(read_documents(corpus, part=part))
        assert "".join(each.text for each in read) == "".join(segments(corpus, part))
        assert all(each.text in whole[each.number] for each in read)
        for one, other in itertools.pairwise(read):
            assert one.number < other.number or one.text + other.text not in whole[one.number]
        found += read
    if not corpus.sample_bytes:
        assert {each.number for each in found} == set(range(len(whole)))
        assert sum(len(each.text) for each in found) == sum(map(len, whole))


def test_an_empty_row_shifts_nothing(tmp_path):
    texts = ["", *LINES[:999]]
    path = saved(tmp_path / "a.jsonl", as_json_lines({"text": text} for text in texts))
    held = segments(path, "held_out", held_out=0.1)
    assert len(held) == pytest.approx(100, abs=2)
    assert documents(path, held_out=0.1) == [text for text in texts if text not in held]


@pytest.mark.parametrize("seed", range(3))
def test_documents_of_two_plain_files_are_the_share_asked_for(numbered, tmp_path, seed):
    paths = [numbered, saved(tmp_path / "b.txt", TEXT[:400_000])]
    size = len(TEXT) + 400_000
    for options, wanted in [({"held_out": 0.1}, 0.9 * size), ({"sample_bytes": 10**6}, 10**6)]:
        found = documents(paths, seed=seed, **options)
        assert sum(map(len, found)) == pytest.approx(wanted, rel=0.02)


def test_a_pair_that_is_skipped_never_shifts_the_held_out_share(tmp_path):
    records = [{"text": line, "b": "x"} for line in LINES[:300]]
    path = saved(tmp_path / "a.jsonl", "broken\n" + as_json_lines(records))
    corpus = Corpus.of(path, held_out=0.2, skip_bad=True)
    assert [each.text for each in read_documents(corpus, pair_field="b")] == segments(corpus)
    del records[250]["b"]
    saved(path, as_json_lines(records))
    with pytest.raises(CorpusError, match="'b' cannot be read in 1 record"):
        next(read_documents(corpus, pair_field="b"))


@pytest.mark.parametrize("unit", ["file", "line"])
def test_a_selector_can_start_at_any_batch(numbered, unit):
    corpus = Corpus.of(numbered, documents=unit, held_out=0.3, seed=5)
    position, found = 0, []
    for rows in Reader(corpus.replace(held_out=0)).segments():
        alone = Selector(corpus, "train", position=position)
        found += [text for chosen in alone.segments(rows, 1) for text in chosen.batch.texts()]
        position = alone.position
    assert found == segments(corpus)


@pytest.mark.parametrize(
    ("unit", "digest"), [("file", "6349430170ce4176"), ("line", "16a7da5823f065eb")]
)
def test_training_chooses_what_the_first_release_chose(numbered, unit, digest):
    options = {"held_out": 0.1, "sample_bytes": "3MB", "seed": 7, "documents": unit}
    chosen = sorted(segments([f"{numbered}::1.5", numbered], **options))
    assert hashlib.sha256("|".join(chosen).encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize("unit", ["file", "line"])
def test_lines_for_a_figure_are_training_text_from_all_over(numbered, unit):
    corpus = Corpus.of(numbered, held_out=0.5, documents=unit)
    found = training_lines(corpus, 100)
    assert len(set(found)) == 100
    assert {f"{line}\n" for line in found} <= set(lines(segments(corpus)))
    assert min(tenths(found)) >= 7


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


def test_health_is_not_checked_on_held_out_text(tmp_path, monkeypatch):
    corpus = Corpus.of(saved(tmp_path / "a.txt", TEXT[:9000]), documents="line", held_out=0.5)
    result = tokstudio.train(tokstudio.Recipe.from_preset("bytelevel", corpus, vocab_size=300))
    monkeypatch.setattr(
        "tokstudio.workflows.check.health_report", lambda _, found, *_a, **__: found
    )
    for *found, _runs_in in (tokstudio.check(result), tokstudio.check(result.trained, corpus)):
        assert found and set(found) <= {text.strip("\n") for text in segments(corpus)}
