"""Which tables are frequency lists, and what their counts are, however they were saved."""

import csv
import gzip
import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from tests.support.corpus import any_size, as_csv, as_json_lines, documents, saved  # noqa: F401
from tokstudio.corpus.errors import BadCountError, CorpusError, CountColumnError
from tokstudio.corpus.reader import Reader
from tokstudio.recipe.corpus import Corpus, Source
from tokstudio.workflows.queries.survey import survey

#: Model-written. Among the words are the names of columns, a quote and what passes for missing.
WORDS = {"text": 2**40, "word": 1200, "count": 87, '"': 15, "null": 3, "café": 1}
WORDS |= {f"w{letter * size}": 40 + size for letter in "abcdefgh" for size in range(1, 9)}
SPACED = {f" {word}": count for word, count in WORDS.items()}


def occurrences(paths, part="train", **options):
    found = Counter()
    for batch in Reader(Corpus.of(paths, **options), part=part).batches():
        counts = [1] * len(batch) if batch.counts is None else batch.counts.tolist()
        for text, count in zip(batch.texts(), counts, strict=True):
            found[text] += count * batch.weight
    return found


def record(paths, **options):
    reader = Reader(Corpus.of(paths, **options))
    list(reader.batches())
    return reader.record


def sheet(folder, *cells, header=("word", "count")):
    rows = [(f"w{'x' * index}", cell) for index, cell in enumerate(cells)]
    return saved(folder / "list.csv", as_csv([header, *rows], delimiter=";"))


def workbook(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.usefixtures("any_size")
def test_every_format_gives_the_same_counts(tmp_path):
    rows, header = list(WORDS.items()), ("Word", "FREQ")
    records = [dict(zip(header, row, strict=True)) for row in rows]
    lines = "".join(f"{word}\t{count}\n" for word, count in rows)
    files = {
        "a.csv": as_csv([header, *rows]),
        "b.csv": as_csv([["My list"], [], header, *rows], delimiter=";"),
        "c.csv": as_csv([(count, word) for word, count in [("word", "Count"), *rows]]),
        "d.csv": as_csv([header, *rows, ("Total", sum(WORDS.values()))]),
        "a.jsonl": as_json_lines(records),
        "a.json": json.dumps([{"word": word, "count": float(count)} for word, count in rows]),
        "a.txt": lines,
        "b.txt": f"word\tfrequency\n{lines}".replace("\n", "\r\n").encode("utf-16"),
        "c.txt": f"# My list\n \n{lines}\n".replace("\n", "\t\n"),
        "d.txt": as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
        "a.txt.gz": gzip.compress(lines.encode()),
        "a.tsv": lines,
    }
    paths = [saved(tmp_path / name, content) for name, content in files.items()]
    paths.append(workbook(tmp_path / "a.xlsx", [header, *rows]))
    for name, kind in {"int": int, "float": float, "spelled": "{:,}".format}.items():
        paths.append(tmp_path / f"{name}.parquet")
        table = pa.table({"word": list(WORDS), "count": list(map(kind, WORDS.values()))})
        pq.write_table(table, paths[-1])
    for path in paths:
        assert occurrences(path) == SPACED, path.name
        assert "frequency list" in " ".join(record(path).notes())
        assert documents(path) == list(WORDS), path.name


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["1,200", "87"], [1200, 87]),
        (["1.200", "87"], [1200, 87]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "1.234,00"], [1234, 1234]),
        (["1,234", "12,34,567"], [1234, 1234567]),
        (["1 200", "1\xa0200", "1\u202f200,0", "1'200", " 1200 "], [1200] * 5),
        (["1200.0", "1200,00", "1,200.00", "1.2E+03", "+1200", "١٢٠٠"], [1200] * 6),
        (["1200.000", "5.000"], [1200, 5]),
        (["9007199254740993", "9,007,199,254,740,993.0"], [2**53 + 1] * 2),
        (["0", "7"], [7]),
    ],
)
def test_counts_as_spreadsheets_spell_them(tmp_path, cells, counts):
    assert list(occurrences(sheet(tmp_path, *cells)).values()) == counts


@pytest.mark.parametrize(
    "cells", [["1.200", "3.000"], ["1,200", "3,400"], ["1.125", "2"], ["5.000", "2", "1200.000"]]
)
def test_a_doubtful_count_is_named_with_its_line(tmp_path, cells):
    with pytest.raises(CountColumnError, match=rf"list.csv, line 2: .*'{cells[0]}'.* is ambiguous"):
        occurrences(sheet(tmp_path, *cells), skip_bad=True)


def test_a_fraction_that_is_stored_as_a_number_is_never_a_thousand(tmp_path):
    rows = [("word", "count"), ("a", 1.125), ("b", 2)]
    lines = as_json_lines({"word": word, "count": count} for word, count in rows[1:])
    for path in (workbook(tmp_path / "a.xlsx", rows), saved(tmp_path / "a.jsonl", lines)):
        with pytest.raises(CorpusError, match=r"'1\.125'"):
            occurrences(path)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("-3", "is negative"),
        ("", "is empty"),
        ("2.5", "is not a whole number"),
        ("0,125", "is not a whole number"),
        ("n/a", "is not a number"),
        ("0x10", "is not a number"),
        (str(2**63), "does not fit in 64 bits"),
    ],
)
def test_a_bad_count_is_named_or_skipped(tmp_path, cell, fault):
    path = sheet(tmp_path, *["5"] * 40, cell, "7")
    with pytest.raises(BadCountError, match=f"line 42: the count .*{fault}.*--count-field none"):
        occurrences(path)
    assert occurrences(path, skip_bad=True).total() == 207
    assert record(path, skip_bad=True).skipped_records == 1
    assert occurrences(path, count_field="none").total() == 42


@pytest.mark.parametrize(
    ("header", "texts", "offered"),
    [
        (("text", "count"), ["The heron waits.", "It strikes.", "It misses."], "count"),
        (("text", "count"), ["苍鹭在等。", "它出击了。", "它没抓到。"], "count"),
        (("text", "count"), ["red", "red", "blue", "red"], "count"),
        (("Wort", "Häufigkeit"), ["der", "die", "das"], "Häufigkeit"),
    ],
)
def test_other_tables_are_only_offered(tmp_path, header, texts, offered):
    path = saved(tmp_path / "a.csv", as_csv([header, *zip(texts, range(5, 99, 5), strict=False)]))
    assert occurrences(path) == Counter(texts)
    assert any(f"If {offered!r} of a.csv" in note for note in record(path).notes())
    assert occurrences(path, count_field=offered.upper()).total() == sum(
        range(5, 99, 5)[: len(texts)]
    )


@pytest.mark.parametrize(
    "content",
    [
        "a\t0\nb\t1\nc\t2\n",
        "good\t1\nbad\t0\nfine\t1\n",
        "good\t3\nbad\t-3\n",
        "good\t0.5\nfine\t0.25\n",
        "The heron waits.\t5\nIt strikes.\t2\n",
        "Contents\t5\n" + "The heron waits.\n" * 5,
        "1\t50\n2\t20\n",
    ],
)
def test_ids_labels_scores_and_prose_stay_text(tmp_path, content):
    assert documents(saved(tmp_path / "a.txt", content)) == [content]


def test_counts_can_be_turned_off_or_named_for_one_source(tmp_path):
    text = saved(tmp_path / "a.txt", "the\t12\nof\t5\n")
    assert (
        documents(text, count_field="none")
        == documents(text, format="text")
        == ["the\t12\nof\t5\n"]
    )
    table = sheet(tmp_path, "3", header=("word", "n"))
    assert occurrences([text, table], count_field="n") == {" the": 12, " of": 5, " w": 3}
    own = Source(location=str(table), count_field="n")
    assert occurrences([own], count_field="none") == {" w": 3}
    with pytest.raises(CountColumnError, match=r"no field 'm'.*one of 'n'"):
        occurrences(table, count_field="m")


def test_only_words_that_follow_a_space_in_running_text_get_one(tmp_path):
    path = saved(tmp_path / "a.txt", "".join(f"{word}\t5\n" for word in "a,(中ไ한🦆"))
    assert list(occurrences(path)) == [" a", ",", " (", "中", "ไ", " 한", " 🦆"]
    assert list(occurrences(path, documents="sequence")) == list("a,(中ไ한🦆")


def test_shares_divide_each_count(tmp_path):
    path = saved(tmp_path / "a.csv", as_csv([("word", "count"), *WORDS.items()]))
    trained, held = (occurrences(path, part, held_out=0.1) for part in ("train", "held_out"))
    assert trained + held == SPACED
    size = sum(len(word.encode()) * count for word, count in SPACED.items())
    assert record(path).text_bytes == size
    for found, share in (
        (held, 0.1),
        (occurrences(path, sample_bytes=size // 4), 0.25),
        (occurrences(f"{path}::2.5"), 2.5),
        (occurrences(f"{path}::0.5"), 0.5),
    ):
        assert all(abs(found[word] - share * count) <= 1 for word, count in SPACED.items())


def test_a_list_leaves_encode_and_training_agreed_on_later_text(tmp_path):
    lines = saved(tmp_path / "b.txt", "".join(f"line {number}\n" for number in range(200)))
    paths, options = [sheet(tmp_path, "5", "0", "7"), lines], {"held_out": 0.3, "documents": "line"}
    written = [text for text in documents(paths, **options) if text.startswith("line")]
    assert written == [text for text in occurrences(paths, **options) if text.startswith("line")]


def test_overflow_is_refused(tmp_path):
    path = sheet(tmp_path, 10**16)
    assert occurrences(f"{path}::5") == {" w": 5 * 10**16}
    for sources in ([f"{path}::1000"], [path] * 6, [sheet(tmp_path / "b", 2**63 - 1, 2**63 - 1)]):
        with pytest.raises(CorpusError, match="64 bits"):
            occurrences(sources)


def test_the_survey_goes_by_the_counts(tmp_path):
    found = survey(Corpus.of(saved(tmp_path / "a.txt", "ant\t2\nbee\t900\ncat\t40\n")))
    assert found.statistics.common_words == ("bee", "cat", "ant")
    assert found.statistics.text_bytes == found.sources[0].text_bytes == 4 * 942
