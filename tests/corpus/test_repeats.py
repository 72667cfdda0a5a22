"""Counting each distinct line once, against a plain set of lines."""

import random
import re

import pytest

import tokstudio
from tests.support.corpus import as_json_lines, documents, saved, segments, shrink
from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.reader import Reader
from tokstudio.engine.count.counting import count
from tokstudio.recipe.corpus import Corpus
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.workflows.queries.survey import survey


def distinct(texts):
    seen, kept, found = set(), True, []
    for text in texts:
        lines = []
        for line in re.findall(r"[^\n]*\n|[^\n]+", text):
            if line.strip(" \t\n"):
                kept = line.removesuffix("\n") not in seen
                seen.add(line.removesuffix("\n"))
            lines += [line] * kept
        found += ["".join(lines)] * bool(lines or not text)
    return found


def some_text(draw, lines):
    def line():
        return "".join(draw.choices("ab é\t", k=draw.choice([0, 1, 3, 7, 8, 9, 17])))

    pool = [line() for _ in range(lines)]
    return "a" + "\n".join(draw.choices(pool, k=lines)) + draw.choice(["", "\n"])


def read(corpus):
    reader = Reader(corpus)
    return "".join(text for batch in reader.batches() for text in batch.texts()), reader.record


@pytest.mark.parametrize("unit", ["file", "paragraph", "line"])
@pytest.mark.parametrize("seed", range(3))
def test_as_a_set_of_lines_would_across_sources(tmp_path, monkeypatch, unit, seed):
    shrink(monkeypatch, BLOCK_BYTES=700, _ENOUGH_BYTES=900)
    draw = random.Random(seed)
    paths = [saved(tmp_path / f"{size}.txt", some_text(draw, size)) for size in (9000, 40, 3)]
    records = [{"text": draw.choice(["", some_text(draw, 3)])} for _ in range(200)]
    paths.append(saved(tmp_path / "a.jsonl", as_json_lines(records)))
    whole = documents(paths, documents=unit)
    expected = distinct(whole)
    assert documents(paths, documents=unit, distinct_lines=True) == expected
    assert segments(paths, documents=unit, distinct_lines=True) == list(filter(None, expected))
    _, record = read(Corpus.of(paths, documents=unit, distinct_lines=True))
    repeats = [source.account.repeats for source in record.sources]
    lines = [line for text in whole for line in text.split("\n") if line.strip()]
    assert sum(each.lines for each in repeats) == len(lines) - len(set(lines))
    assert sum(each.size for each in repeats) + record.text_bytes == len("".join(whole).encode())
    assert f"{len(lines) - len(set(lines)):,} repeated lines" in record.summary()


def test_lines_that_differ_in_one_byte_are_all_kept(tmp_path):
    lines = {
        "x" * at + char + "x" * (size - at)
        for size in range(30)
        for at in range(size + 1)
        for char in "xyz"
    }
    text = "".join(f"{line}\n" for line in sorted(lines))
    assert documents(saved(tmp_path / "a.txt", text * 2), distinct_lines=True) == [text]


def test_a_long_document_stays_one_and_a_line_that_is_cut_stays_whole(tmp_path, monkeypatch):
    import tokstudio.corpus.repeats  # noqa: F401

    shrink(monkeypatch, SEGMENT_BYTES=500, BLOCK_BYTES=700, _ENOUGH_BYTES=900)
    monkeypatch.setattr("tokstudio.corpus.segments.cut_long.__defaults__", (500,))
    long = "ab " * 1000 + "\n"
    menus = saved(tmp_path / "a.txt", "menu\n" * 1000)
    text = saved(tmp_path / "b.txt", "menu\n" * 1000 + long + "menu\n" * 1000 + long + "end")
    assert documents([menus, text], distinct_lines=True) == ["menu\n", long + long + "end"]


def test_rows_keep_their_columns_and_pairs_are_refused(tmp_path):
    records = [{"text": text, "n": at} for at, text in enumerate(["a\nb", "a", "", "b\nc"])]
    corpus = Corpus.of(saved(tmp_path / "a.jsonl", as_json_lines(records)), distinct_lines=True)
    found = [(each.text, each.columns["n"]) for each in tokstudio.read_documents(corpus)]
    assert found == [("a\nb", 0), ("", 2), ("c", 3)]
    with pytest.raises(CorpusError, match="pairs"):
        list(tokstudio.read_documents(corpus, pair_field="n"))


def test_no_line_is_both_trained_on_and_held_out(tmp_path):
    path = saved(tmp_path / "a.txt", "".join(f"{number % 50}\n" for number in range(500)))
    options = {"documents": "line", "held_out": 0.3, "distinct_lines": True}
    both = segments(path, **options) + segments(path, "held_out", **options)
    assert sorted(map(int, both)) == list(range(50))


def test_past_the_bound_it_starts_again_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DISTINCT_LINES", 100)
    path = saved(tmp_path / "a.txt", "".join(f"menu\n{number}\n" for number in range(250)))
    text, record = read(Corpus.of(path, distinct_lines=True))
    assert text.replace("menu\n", "").split() == list(map(str, range(250)))
    assert text.count("menu") == 3
    assert any("up to 3 times" in note for note in record.notes())


def test_the_counts_are_the_same_on_any_number_of_threads(tmp_path, monkeypatch):
    shrink(monkeypatch, BLOCK_BYTES=700, _ENOUGH_BYTES=900)
    text = some_text(random.Random(0), 5000)
    corpus = Corpus.of(saved(tmp_path / "a.txt", text), documents="line", distinct_lines=True)
    found = []
    for threads in (1, 4):
        counts = count(Reader(corpus).batches(), Pipeline(), threads=threads)
        found.append({counts.piece(at): times for at, times in enumerate(counts.counts.tolist())})
    assert found[0] == found[1]
    assert {times for piece, times in found[0].items() if piece.strip()} == {1}


def test_the_survey_shows_the_share_and_the_commonest(tmp_path):
    path = saved(tmp_path / "a.txt", "Home\n\none\nHome\nTerms\n\ntwo\nTerms\nHome\nthree\n")
    found = survey(Corpus.of(path)).statistics
    assert (found.repeated_lines, found.common_lines) == (3 / 8, (("Home", 3), ("Terms", 2)))
