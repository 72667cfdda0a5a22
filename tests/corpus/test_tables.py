import csv
import json
import pickle
import random

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.corpus import AWKWARD, as_csv, as_json_lines, documents, saved, segments, shrink
from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError, DamagedError, FieldError, RecordError, TooLongError
from tokstudio.corpus.reader import Reader
from tokstudio.recipe.corpus import Corpus

TEXTS = AWKWARD * 12
RECORDS = [{"id": index, "Text": text, "who": "Ada"} for index, text in enumerate(TEXTS)]
CELLS = [list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]
TABLE = pa.Table.from_pylist(RECORDS)


def workbook(path, *sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def arrow_stream(path):
    with pa.ipc.new_stream(path, TABLE.schema) as writer:
        writer.write_table(TABLE, 7)


def typed(kind):
    return lambda path: pq.write_table(TABLE.set_column(1, "Text", TABLE["Text"].cast(kind)), path)


def text_file(content):
    return lambda path: saved(path, content)


SAVERS = {
    "lines.jsonl": text_file(as_json_lines(RECORDS)),
    "lines.json": text_file(as_json_lines(RECORDS)),
    "gaps.NDJSON": text_file("\ufeff" + as_json_lines(RECORDS).replace("\n", "\r\n \r\n").strip()),
    "utf16.jsonl": text_file(as_json_lines(RECORDS).encode("utf-16")),
    "list.json": text_file(json.dumps(RECORDS)),
    "list.jsonl": text_file(json.dumps(RECORDS, indent=2)),
    "pretty.json": text_file("\n".join(json.dumps(record, indent=1) for record in RECORDS)),
    "wrapped.json": text_file(json.dumps({"version": 1, "data": RECORDS})),
    "columns.json": text_file(json.dumps(TABLE.to_pydict())),
    "split.json": text_file(json.dumps({"columns": CELLS[0], "data": CELLS[1:]})),
    "index.json": text_file(json.dumps(dict(enumerate(RECORDS)))),
    "by-id.json": text_file(json.dumps({f"doc-{each['id']}": each for each in RECORDS})),
    "splits.json": text_file(json.dumps({"train": RECORDS[:50], "test": RECORDS[50:]})),
    "deep.json": text_file(json.dumps({"response": {"count": 96, "items": RECORDS}})),
    "pandas.json": text_file(
        json.dumps({name: dict(enumerate(cells)) for name, cells in TABLE.to_pydict().items()})
    ),
    "comma.csv": text_file(as_csv(CELLS)),
    "semicolon.CSV": text_file("\ufeffsep=;\n" + as_csv(CELLS, delimiter=";")),
    "tab.tsv": text_file(as_csv(CELLS, delimiter="\t", quoting=1).replace("\r\n", "\r")),
    "tab.csv": text_file(as_csv(CELLS, delimiter="\t").rstrip().encode("utf-16")),
    "padded.csv": text_file(as_csv(CELLS, quoting=1).replace('","', '", "')),
    "title.csv": text_file(as_csv([["Herons, 2024"], [], ["", "", ""], *CELLS, []])),
    "sheet.xlsx": lambda path: workbook(path, CELLS),
    "sheets.XLSX": lambda path: workbook(
        path, [["Title"], [], *CELLS[:9]], [], [["n"], [3]], [CELLS[0], *CELLS[9:]]
    ),
    "groups.parquet": lambda path: pq.write_table(TABLE, path, row_group_size=10),
    "no-extension": lambda path: pq.write_table(TABLE, path),
    "large.parquet": typed(pa.large_string()),
    "view.parquet": typed(pa.string_view()),
    "dictionary.parquet": typed(pa.dictionary(pa.int32(), pa.string())),
    "bytes.parquet": typed(pa.binary()),
    "file.feather": lambda path: pa.feather.write_feather(TABLE, path, chunksize=10),
    "stream.arrow": arrow_stream,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_documents_and_columns(tmp_path, name, any_size):
    SAVERS[name](tmp_path / name)
    assert segments(tmp_path / name) == TEXTS
    parts = list(Reader(Corpus.of(tmp_path / name)).rows(pair_field="who"))
    ids = [row for rows in parts for row in rows.columns.to_pylist()]
    assert [str(row["id"]) for row in ids] == [str(index) for index in range(len(TEXTS))]
    assert set(ids[0]) == {"id"}
    assert [text for rows in parts for text in rows.pairs.texts()] == ["Ada"] * len(TEXTS)
    assert [index for rows in parts for index in rows.indices] == list(range(len(TEXTS)))


@given(
    texts=st.lists(st.text('a,;"\n\t é', max_size=30), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t"),
    block=st.integers(16, 200),
)
def test_csv_agrees_with_the_writer(tmp_path_factory, texts, separator, block):
    texts = ["x", *texts]
    content = as_csv([["n", "text"], *enumerate(texts)], delimiter=separator)
    with pytest.MonkeyPatch.context() as monkeypatch:
        shrink(monkeypatch, BLOCK_BYTES=block, LARGE_BYTES=block)
        assert documents(saved(tmp_path_factory.getbasetemp() / "any.csv", content)) == texts


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,review,day\n1,Good,2024-01-02\n2,Bad,2024-01-03T10:00\n", ["Good", "Bad"]),
        ("text\nOne, two\nThree, four\n", ["One, two", "Three, four"]),
        ('review\n"One, two"\nThree\nFour\n', ["One, two", "Three", "Four"]),
        (",review\n0,Good\n1,Bad\n", ["Good", "Bad"]),
        ("Survey;;\n\nid;answer;age\n1;Yes, gladly;3,5\n2;No;4,5\n", ["Yes, gladly", "No"]),
        ("1,It was good.\n0,It was bad.\n", ["It was good.", "It was bad."]),
        ('n\ttext\n1\t"No," she said\n2\tA 5" disk\n', ['"No," she said', 'A 5" disk']),
        ("n,text,more\n1,Short row\n2,,\n3,Spare cell,x,\n", ["Short row", "", "Spare cell"]),
        ('n, text\n1, Plain\n2, "With, comma"\n', ["Plain", "With, comma"]),
        (
            "n,day,said\n1,3 Jan 2024,Yes\n2,May 4 2024,No\n#N/A,,NA\nTotal,,\n",
            ["Yes", "No", "NA", ""],
        ),
        ('n, text\n1,"With, comma"\n2, Plain\n3, More\n', ["With, comma", "Plain", "More"]),
        ("text,text\nFirst,Second\n", ["First"]),
    ],
)
def test_csv_as_people_write_it(tmp_path, content, expected):
    assert documents(saved(tmp_path / "a.csv", content)) == expected


def test_a_row_that_may_be_data_is_named_when_taken_for_a_header(tmp_path):
    path = saved(tmp_path / "a.csv", "apple\nbanana\ncherry\n")
    reader = Reader(Corpus.of(path))
    assert [batch.texts() for batch in reader.batches()] == [["banana", "cherry"]]
    assert """'apple', taken for a header; --text-field "column 1\"""" in reader.record.notes()[0]
    assert documents(path, text_field="column 1") == ["apple", "banana", "cherry"]


@pytest.mark.parametrize("content", ["id,review\n1,Good\n", "TEXT\nGood\n"])
def test_a_sure_header_needs_no_note(tmp_path, content):
    reader = Reader(Corpus.of(saved(tmp_path / "a.csv", content)))
    assert [batch.texts() for batch in reader.batches()] == [["Good"]]
    assert reader.record.notes() == []


def test_a_first_row_whose_label_comes_again_is_data(tmp_path):
    with pytest.raises(FieldError, match="column 1: pos"):
        documents(saved(tmp_path / "a.csv", "pos,great film\nneg,awful\npos,fine\n"))


def test_quotes_do_not_join_the_rows_of_an_unquoted_tsv(tmp_path, any_size):
    texts = ['"It began', "and went on", 'to the end"'] * 20
    content = "n\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert documents(saved(tmp_path / "a.tsv", content)) == texts


def test_nan_in_json_is_an_empty_cell(tmp_path, any_size):
    records = [{"text": "One"}, {"text": float("nan")}] * 20
    assert documents(saved(tmp_path / "a.jsonl", as_json_lines(records))) == ["One", ""] * 20


def test_irregular_quotes_in_a_large_csv_lose_nothing(tmp_path, any_size):
    rows = ['"Two\nlines"', 'A 5" disk', '"No" she said'] * 100
    path = saved(tmp_path / "a.csv", "text,n\n" + "".join(f"{row},1\n" for row in rows))
    assert documents(path) == ["Two\nlines", 'A 5" disk', '"No" she said'] * 100


def test_a_sheet_of_notes_is_left_out_and_listed(tmp_path):
    reviews = [["n", "review"], *[[1, "Good"]] * 6]
    path = workbook(tmp_path / "a.xlsx", [["Notes"], ["Exported today"]], reviews, reviews[:2])
    reader = Reader(Corpus.of(path))
    assert [text for batch in reader.batches() for text in batch.texts()] == ["Good"] * 7
    assert reader.record.notes() == ["Left out: a.xlsx, sheet 'Sheet' (no text column)."]


def test_a_table_of_numbers_has_no_text(tmp_path):
    pq.write_table(pa.table({"n": [7]}), path := tmp_path / "a.parquet")
    with pytest.raises(FieldError, match="no field that holds text"):
        segments(path)
    assert segments(path, text_field="n") == ["7"]


def test_other_csv_columns_become_numbers_only_if_that_changes_nothing(tmp_path):
    path = saved(tmp_path / "a.csv", "text,label,score,code,issue\na,1,2.0,007,1.10\nb,,0.5,8,2\n")
    (rows,) = Reader(Corpus.of(path)).rows()
    expected = {"label": [1, None], "score": [2, 0.5], "code": ["007", "8"], "issue": ["1.10", "2"]}
    assert rows.columns.to_pydict() == expected
    assert rows.columns["label"].type == pa.int64()


def test_too_many_columns_are_refused(tmp_path):
    with pytest.raises(CorpusError, match="more than 16,384 columns"):
        segments(saved(tmp_path / "a.csv", "," * 20_000 + "text\na\n"))


def test_a_value_called_text_is_not_a_header(tmp_path):
    path = saved(tmp_path / "a.csv", "kind,body\nimage,A heron\ntext,Hello\ntext,Again\n")
    assert documents(path, text_field="body") == ["A heron", "Hello", "Again"]
    with pytest.raises(FieldError):
        documents(path)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_several_text_fields_are_listed_with_examples(tmp_path, kind):
    path, record = tmp_path / f"a.{kind}", {"n": 1, "title": "Herons", "body": "They wait."}
    cells = [list(record), list(record.values())]
    match kind:
        case "parquet":
            pq.write_table(pa.Table.from_pylist([record]), path)
        case "xlsx":
            workbook(path, cells)
        case _:
            saved(path, as_csv(cells) if kind == "csv" else as_json_lines([record]))
    with pytest.raises(FieldError, match=r"(?s)--text-field.*title: Herons.*body: They") as caught:
        documents(path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert ([item.name for item in error.candidates], error.source) == (["title", "body"], 0)
    assert documents(path, text_field="BODY") == ["They wait."]
    with pytest.raises(FieldError, match="has no field 'bdy'"):
        documents(path, text_field="bdy")


CHAT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good day"}]


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("record", "field", "expected"),
    [
        ({"n": 1, "meta": {"page": {"body": "Deep"}}}, "", "Deep"),
        ({"tag": "x", "meta": {"body": "Deep"}}, "meta.body", "Deep"),
        ({"a.b": "Dotted", "c": "x"}, "a.b", "Dotted"),
        ({"messages": CHAT}, "", "Hello\nGood day"),
        ({"tag": "x", "messages": CHAT}, "messages", "Hello\nGood day"),
        ({"conversations": [{"from": "human", "value": "Hi"}]}, "", "Hi"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}, "", "Hi"),
        ({"messages": [*CHAT, {"role": "tool", "content": None}]}, "", "Hello\nGood day\n"),
        ({"text": ["One", "Two"]}, "", "One\nTwo"),
        ({"text": 42}, "", "42"),
    ],
)
def test_nested_fields_and_chats(tmp_path, any_size, kind, record, field, expected):
    path = tmp_path / f"a.{kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist([record] * 60), path)
    else:
        saved(path, as_json_lines([record] * 60))
    assert segments(path, text_field=field) == documents(path, text_field=field) == [expected] * 60


def test_bare_strings_and_bare_chats(tmp_path):
    assert documents(saved(tmp_path / "a.json", '["One", "Two"]')) == ["One", "Two"]
    path = saved(tmp_path / "b.jsonl", as_json_lines([CHAT, CHAT]))
    assert documents(path) == ["Hello\nGood day"] * 2


def test_empty_cells_keep_their_rows_for_encoding_but_are_not_trained_on(tmp_path, any_size):
    texts = ["a", None, "", "b"] * 50
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    saved(tmp_path / "a.jsonl", as_json_lines({"text": text} for text in texts))
    assert documents(tmp_path) == ["a", "", "", "b"] * 100
    assert segments(tmp_path) == ["a", "b"] * 100


def test_rows_that_are_empty_all_across_are_no_documents(tmp_path, any_size):
    path = saved(tmp_path / "a.csv", "id;text;label\n" + "1;a;x\n;;\n2;;y\n" * 50 + ";;\n" * 200)
    parts = list(Reader(Corpus.of(path)).rows())
    assert [text for rows in parts for text in rows.batch.texts()] == ["a", ""] * 50
    assert [n for rows in parts for n in rows.columns["id"].to_pylist()] == [1, 2] * 50
    assert [index for rows in parts for index in rows.indices] == list(range(100))


def test_json_columns_keep_their_values_when_types_change(tmp_path, any_size):
    extras = [{"day": "2024-01-02", "n": 1}] * 40 + [{"day": None, "n": 1.5, "new": [1]}] * 40
    path = saved(tmp_path / "a.jsonl", as_json_lines({"text": "x"} | extra for extra in extras))
    found = [row for rows in Reader(Corpus.of(path)).rows() for row in rows.columns.to_pylist()]
    assert [{"new": None} | row for row in found] == [{"new": None} | extra for extra in extras]


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("a.jsonl", '{"text": "cut', "not valid JSON"),
        ("a.jsonl", '{"other": "x"}', "the field 'text' is missing"),
        ("a.jsonl", '{"text": {"a": 1}}', "the field 'text' is not text"),
        ("a.jsonl", r'{"text": "\udc00"}', "not valid JSON"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "nesting limit"),
        ("a.csv", "1,too,many", "the row has 3 cells"),
        ("a.csv", "lonely", "the field 'text' is missing"),
        ("a.csv", '1,"never closed', "not closed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_is_named_or_skipped(tmp_path, any_size, name, bad, message):
    good, first = ("1,good", "n,text") if name == "a.csv" else ['{"text": "good"}'] * 2
    path = saved(tmp_path / name, "\n".join([first, *[good] * 498, bad, *[good] * 100]))
    with pytest.raises(RecordError, match=f"{name}, line 500: .*{message}.*--skip-bad"):
        segments(path)
    reader = Reader(Corpus.of(path, skip_bad=True))
    texts = [text for batch in reader.batches() for text in batch.texts()]
    assert texts == ["good"] * (598 + (name == "a.jsonl"))
    assert reader.record.skipped_records == 1


def test_lines_are_counted_through_cells_that_span_lines(tmp_path, any_size):
    path = saved(tmp_path / "a.csv", "n,text\n" + '1,"two\nlines"\n' * 400 + "1,2,3\n")
    with pytest.raises(RecordError, match="line 802:"):
        segments(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[\n" + '{"text": "a"},\n' * 99 + '{"text": a}]', "line 101: not valid JSON"),
        ("[\n" + '{"text": "a"},\n' * 99 + '{"text": "a"}', "ends early"),
        ("[" * 100_000, "Nested too deeply"),
        ('[{"text": "a"},\n{"text": "\\ud800"}]', "line 2: the field 'text' is not valid Unicode"),
        ("not JSON at all", "line 1: not valid JSON"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_broken_json_document_names_its_line(tmp_path, any_size, content, message):
    with pytest.raises(CorpusError, match=message):
        segments(saved(tmp_path / "a.json", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "' + "a" * 9000),
        ("a.json", '[\n"' + "a" * 9000),
        ("a.csv", 'n,text\n1,"' + "a\n" * 9000),
    ],
    ids=["lines", "document", "csv"],
)
def test_a_record_over_the_limit_is_refused(tmp_path, monkeypatch, name, content):
    shrink(monkeypatch, BLOCK_BYTES=400, LARGE_BYTES=100)
    monkeypatch.setattr(limits, "RECORD_BYTES", 4000)
    with pytest.raises(TooLongError, match="line 2: this record is longer than the limit of 4 KB"):
        segments(saved(tmp_path / name, content))


def test_invalid_utf8_in_parquet_names_its_row(tmp_path):
    column = pa.array([b"good", b"\xff", b"fine"]).view(pa.string())
    pq.write_table(pa.table({"text": column, "n": [1, 2, 3]}), tmp_path / "a.parquet")
    with pytest.raises(RecordError, match="row 2: the field 'text' is not valid UTF-8"):
        segments(tmp_path)
    (rows,) = Reader(Corpus.of(tmp_path, skip_bad=True)).rows()
    assert (rows.batch.texts(), rows.columns["n"].to_pylist()) == (["good", "fine"], [1, 3])


@pytest.mark.parametrize("name", ["groups.parquet", "file.feather", "stream.arrow", "sheet.xlsx"])
def test_a_cut_off_table_is_refused(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    with pytest.raises(DamagedError, match=f"{name} is cut off"):
        segments(saved(path, path.read_bytes()[:-301]))


def test_the_format_can_be_chosen(tmp_path):
    line = '{"text": "a"}\n'
    assert documents(saved(tmp_path / "a.txt", line * 2), format="json") == ["a", "a"]
    assert documents(saved(tmp_path / "a.jsonl", line), format="text") == [line]


def test_plain_text_has_no_pairs(english_file):
    with pytest.raises(FieldError, match="not a table"):
        list(Reader(Corpus.of(english_file)).rows(pair_field="answer"))


def test_a_folder_saved_by_datasets(tmp_path):
    import datasets

    splits = {"train": datasets.Dataset.from_list(RECORDS)}
    datasets.DatasetDict(splits).save_to_disk(tmp_path / "saved", num_shards={"train": 3})
    assert documents(tmp_path / "saved") == TEXTS


def test_a_csv_whose_first_row_is_longer_than_a_block(tmp_path):
    texts = ["word " * 440_000, *["short"] * 999]
    saved(tmp_path / "a.csv", as_csv([["id", "text"], *enumerate(texts)]))
    saved(tmp_path / "b.txt", "Beside it")
    limit = csv.field_size_limit()
    assert documents(tmp_path) == [*texts, "Beside it"]
    assert csv.field_size_limit() == limit < len(texts[0])


@pytest.mark.parametrize("long_line", [0, 1])
def test_json_lines_with_an_early_line_that_is_longer_than_a_block(tmp_path, long_line):
    lines = ['{"text": "a"}'] * 3 + ["broken"]
    lines[long_line] = json.dumps({"text": "word " * 440_000})
    with pytest.raises(RecordError, match="line 4"):
        segments(saved(tmp_path / "a.json", "\n".join(lines)))


@pytest.mark.parametrize("count", [400, 20_000])
@pytest.mark.parametrize("bad", ['{"text":"a"}{"text":"b"}', '{"text":"a"}{"text":\n"b"}'])
def test_two_objects_on_a_line_are_an_error_at_any_size(tmp_path, count, bad):
    path = saved(tmp_path / "a.jsonl", '{"text":"good"}\n' * count + bad + "\n")
    with pytest.raises(RecordError, match=f"line {count + 1:,}: not valid JSON"):
        segments(path)


def test_a_late_cell_keeps_its_whole_column_as_spelled(tmp_path, any_size):
    rows = [["Some text", "2.0", "", "1"]] * 300 + [["The last", "2.0-beta", "7", "1.5"]]
    saved(tmp_path / "a.csv", as_csv([["text", "version", "rare", "score"], *rows[:200]]))
    saved(tmp_path / "b.csv", as_csv([["text", "version", "rare", "score"], *rows[200:]]))
    table = pa.concat_tables(part.columns for part in Reader(Corpus.of(tmp_path)).rows())
    assert table.to_pydict() == {
        "version": [row[1] for row in rows],
        "rare": [None] * 300 + [7],
        "score": [1.0] * 300 + [1.5],
    }


def outcome(path, **options):
    """The documents and the number of bad records, or else the error."""
    reader = Reader(Corpus.of(path, **options))
    try:
        texts = [text for batch in reader.batches() for text in batch.texts()]
    except CorpusError as error:
        return str(error)
    return texts, reader.record.skipped_records, reader.record.sources[0].account.read


def assert_one_answer(path, good, odd, seed, **options):
    """A seeded mix of good and odd lines reads alike whole, and in blocks as a large file does."""
    chance = random.Random(seed)
    for _ in range(60):
        lines = [chance.choice(odd) if chance.random() < 0.15 else good[-1] for _ in range(40)]
        saved(path, "\n".join([*good, *[good[-1]] * 200, *lines]) + chance.choice(["", "\n"]))
        options["skip_bad"] = chance.random() < 0.8
        whole = outcome(path, **options)
        with pytest.MonkeyPatch.context() as monkeypatch:
            shrink(monkeypatch, BLOCK_BYTES=chance.randint(60, 300), LARGE_BYTES=50)
            assert outcome(path, **options) == whole, lines


@pytest.mark.parametrize("separator", [",", "\t", ", "])
def test_odd_csv_gives_one_answer_at_any_size(tmp_path, separator):
    odd = [
        '1|"Come in."',
        '1|"open',
        '1|close"',
        '1|"two\nlines"',
        '1|"a|b"',
        '1|"No" she',
        '1|5" disk',
        '"',
        "",
    ]
    odd += ["1", "1|2|3", "1|x|", " ", '1|""', '1|"a""b"', "|", "\ufeff1|x", '\ufeff"1|"|x']
    good, odd = (
        [line.replace("|", separator) for line in each] for each in (["n|text", "1|ok"], odd)
    )
    assert_one_answer(tmp_path / "a.csv", good, odd, separator)


@pytest.mark.parametrize(
    ("field", "good"),
    [("a", '"ok"'), ("a", '["ok"]'), ("a.b", '{"b":"ok"}'), ("a.b", '[{"b":"ok"}]')],
)
def test_odd_json_lines_give_one_answer_at_any_size(tmp_path, field, good):
    values = ["null", "1", "[]", "[null]", "{}", "[{}]", '{"b":null}', '[{"b":null}]', '"\\udc00"']
    line = f'{{"a":{good}}}'
    odd = [f'{{"a":{value}}}' for value in values]
    odd += [f'{{"a":{good},"x":{value}}}' for value in ("NaN", "1e999", '"\\ud800"', '"\\udc00"')]
    odd += [
        "",
        " ",
        "null",
        "{}",
        line * 2,
        line + " ",
        line + ",",
        "\ufeff" + line,
        line[:-1],
        "}",
    ]
    assert_one_answer(tmp_path / "a.jsonl", [line], odd, good, text_field=field)


@pytest.mark.parametrize("field", ["", "text"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("place", [1, 2, 3])
def test_an_early_row_that_starts_with_text_is_data(tmp_path, field, gap, place):
    lines = ["kind,message", "image,a heron", "link,see here"]
    lines.insert(place, "text,hello there")
    path = saved(tmp_path / "a.csv", gap.join(lines))
    with pytest.raises(FieldError) as caught:
        documents(path, text_field=field)
    assert [each.name for each in caught.value.candidates] == ["kind", "message"]
    assert documents(path, text_field="message") == [line.split(",")[1] for line in lines[1:]]


@pytest.mark.parametrize(
    "content", ["Exported,today\nid,text\n1,Good\n", "Exported,today\n\nwho,text\nAda,Good\n"]
)
def test_a_title_as_wide_as_the_table_is_no_header(tmp_path, content):
    assert documents(saved(tmp_path / "a.csv", content)) == ["Good"]


@pytest.mark.parametrize("name", SAVERS)
def test_several_text_fields_are_joined(tmp_path, name, any_size):
    SAVERS[name](tmp_path / name)
    expected = [f"Ada\n{text}" for text in TEXTS]
    assert segments(tmp_path / name, text_field=["who", "Text"]) == expected
    assert documents(tmp_path / name, text_field=("who", "text", "who")) == expected


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_nested_and_empty_fields_among_several(tmp_path, any_size, kind):
    records = [{"q": q, "a": {"x": "One", "y": "Two"}} for q in ("Ask", "", None)] * 40
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    else:
        saved(tmp_path / "a.jsonl", as_json_lines(records))
    assert segments(tmp_path, text_field=["q", "a.y"]) == ["Ask\nTwo", "Two", "Two"] * 40
    assert segments(tmp_path, text_field=["a.x", "a.y"]) == ["One\nTwo"] * 120
    with pytest.raises(FieldError, match="no field 'z'"):
        segments(tmp_path, text_field=["q", "z"])


@pytest.mark.parametrize("before", ["", "1\t"])
@pytest.mark.parametrize("telling", ['"Wait," she said.', 'He said "no".', '"It began'])
@pytest.mark.parametrize("between", [0, 300])
def test_a_tsv_that_quotes_nothing_keeps_every_quote(tmp_path, any_size, before, telling, between):
    texts = ['"Come in."', *["Plain words"] * between, telling, '"Go on."']
    content = "\n".join(["n\ttext" if before else "text", *(before + text for text in texts)])
    assert documents(saved(tmp_path / "a.tsv", content)) == texts


@pytest.mark.parametrize("telling", ['Say "no"', "Two\nlines", "A\ttab"])
def test_a_tsv_that_quotes_loses_its_quotes(tmp_path, any_size, telling):
    content = 'n\ttext\n1\t"One, two"\n' + as_csv(
        [*[[1, "Plain"]] * 99, [1, telling]], delimiter="\t"
    )
    assert documents(saved(tmp_path / "a.tsv", content)) == ["One, two", *["Plain"] * 99, telling]


def test_quotes_still_hold_a_row_together_where_others_are_text(tmp_path, any_size):
    content = "n\ttext\n" + '1\tA 5" disk\n2\t"Two\nlines"\n3\t"A\ttab"\n' * 30
    assert (
        documents(saved(tmp_path / "a.tsv", content)) == ['A 5" disk', "Two\nlines", "A\ttab"] * 30
    )


@pytest.mark.parametrize("suffix", ["jsonl", "json"])
@pytest.mark.parametrize(
    "values",
    [
        ["2.0", "1", "1.10", '"2.0-beta"'],
        ['"beta"', '"rc"', '"final"', "1.10"],
        ["1.5", "2.50", "1e3", "true"],
    ],
    ids=["text last", "number last", "truth last"],
)
def test_a_json_column_of_mixed_values_stays_as_spelled(tmp_path, any_size, suffix, values):
    values = [*values[:-1] * 50, values[-1]]
    lines = [f'{{"text": "t{n}", "v": {value}}}' for n, value in enumerate(values)]
    saved(tmp_path / "a.txt", "Before")
    saved(
        tmp_path / f"b.{suffix}", "\n".join(lines) if suffix == "jsonl" else f"[{','.join(lines)}]"
    )
    parts = list(Reader(Corpus.of(tmp_path)).rows())
    texts = [text for rows in parts for text in rows.batch.texts()]
    assert texts == ["Before", *(f"t{n}" for n in range(len(values)))]
    cells = [cell for rows in parts if rows.columns for cell in rows.columns["v"].to_pylist()]
    assert cells == [value.strip('"') for value in values]


def test_keys_that_differ_from_row_to_row_are_kept_as_json(tmp_path):
    metas = [{f"key{n}": n} for n in range(1000)]
    path = saved(tmp_path / "a.jsonl", as_json_lines({"text": "x", "meta": m} for m in metas))
    (rows,) = Reader(Corpus.of(path)).rows()
    assert list(map(json.loads, rows.columns["meta"].to_pylist())) == metas
    saved(path, as_json_lines({"text": "x"} | meta for meta in metas))
    with pytest.raises(CorpusError, match=r"1,001 different fields.*--no-other-columns"):
        documents(path)
    assert sum(rows.documents for rows in Reader(Corpus.of(path)).rows(other_columns=False)) == 1000
