import bz2
import io
import lzma
import os
import struct
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.test_sources import tarred, zipped
from tests.corpus.test_tables import SAVERS, TEXTS, workbook
from tests.support.corpus import documents, saved, segments
from tokstudio.corpus.errors import CorpusError, DamagedError, UnaccountedError
from tokstudio.corpus.files import unpacking
from tokstudio.corpus.formats import choice, delimited
from tokstudio.corpus.ledger import MOST_NAMED
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.record import Amounts
from tokstudio.recipe.corpus import Corpus

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def record_of(paths, **options):
    reader = Reader(Corpus.of(paths, **options))
    list(reader.batches())
    return reader.record


def test_the_account_of_a_folder_in_figures_and_in_words(tmp_path):
    files = {
        ".git/config": b"x",
        "a.txt": b"one",
        "b.csv": b"Title\nn,text\n1,two\n2,\n3,too,many\n",
        "header.csv": b"n,text\n",
        "in.zip": zipped({"c.txt": b"three", "logo.png": PNG}),
    }
    for name, content in files.items():
        saved(tmp_path / "data" / name, content)
    record = record_of(tmp_path / "data", skip_bad=True)
    account = record.sources[0].account
    assert account.found == Amounts(files=5, size=3 + 33 + 7 + 5 + 16, records=4)
    assert account.read == Amounts(files=3, size=3 + 33 + 5, records=2)
    assert record.summary() == (
        "Read 3 files (41 bytes) with 2 records, of which 1 without text. "
        "Left out 1 folder, 2 files and 2 records."
    )
    assert record.beside_account([*record.notes(), "Other"]) == ["Other"] != record.notes()
    assert record.details() == [
        "data: Found 5 files (64 bytes) with 4 records.",
        "  Left out: b.csv, 1 record (above the header)",
        "  Left out: b.csv, line 5: the row has 3 cells and the header 2 (cannot be read)",
        "  Left out: header.csv (no text in it), 7 bytes",
        "  Left out: in.zip/logo.png (an image), 16 bytes",
        "  Left out: .git/ (hidden)",
    ]


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_accounts_for_every_record(tmp_path, name, any_size):
    SAVERS[name](tmp_path / name)
    account = record_of(tmp_path / name).sources[0].account
    assert account.read.records - account.empty_records == len(TEXTS)
    reader = Reader(Corpus.of(tmp_path / name))
    list(reader.rows())
    assert reader.record.sources[0].account == account


def stops_early(parts):
    return iter(())


def drops_one(parts):
    for rows in parts:
        yield rows.select(pa.array(range(rows.documents)).to_numpy() != 1)


@pytest.mark.parametrize("fault", [stops_early, drops_one])
@pytest.mark.parametrize(
    "name", ["lines.jsonl", "list.json", "comma.csv", "sheet.xlsx", "groups.parquet", "a.txt"]
)
def test_a_format_that_loses_text_is_caught(tmp_path, monkeypatch, name, fault):
    SAVERS.get(name, lambda path: saved(path, "one\ntwo\nthree\n"))(tmp_path / name)
    saved(tmp_path / "z.md", "Beside it")
    sound = choice._reader

    def faulty(entry, visit, kind):
        parts = iter(sound(kind)(entry, visit))
        return fault(iter(list(parts))) if entry.name.endswith(name) else parts

    monkeypatch.setattr(choice, "_reader", lambda kind: lambda *given: faulty(*given, kind))
    with pytest.raises(UnaccountedError, match=f"{name} holds"):
        segments(tmp_path, documents="line")


def test_a_table_that_is_given_up_after_its_start_is_caught(tmp_path, monkeypatch, any_size):
    monkeypatch.setattr(delimited, "find_header", lambda *_: None)
    with pytest.raises(UnaccountedError, match="holds 7,007 bytes of text"):
        segments(saved(tmp_path / "a.csv", "n,text\n" + "1,word\n" * 1000))


def test_a_member_that_is_passed_over_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_wanted", lambda _, name, *rest: name != "b.txt")
    with pytest.raises(UnaccountedError, match="holds 2 files, but reading it accounts for 1"):
        segments(saved(tmp_path / "a.zip", zipped({"a.txt": b"one", "b.txt": b"two"})))


def test_many_left_out_are_counted_and_a_few_are_named(tmp_path):
    path = saved(tmp_path / "a.jsonl", '{"text": "a"}\n' + "broken\n" * 1000)
    record = record_of(path, skip_bad=True)
    assert record.skipped_records == 1000
    assert record.details()[MOST_NAMED + 1 :] == ["  Left out: 900 more records (cannot be read)"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", " \n", "It is empty"),
        ("a.csv", "id,text\n", "no text in it"),
        ("a.csv", "id,text\n1,\n2,\n", "empty in 2 records"),
        ("a.jsonl", '{"text": \n', "Skipped 1 bad record"),
        ("a.zip", zipped({"logo.png": PNG}), "an image"),
    ],
    ids=["blank", "header", "empty cells", "bad", "images"],
)
def test_a_source_without_text_is_an_error_beside_others(tmp_path, name, content, reason):
    sources = [saved(tmp_path / "b.txt", "Text"), saved(tmp_path / name, content)]
    with pytest.raises(CorpusError, match=f"no text in {name}.*{reason}") as caught:
        segments(sources, skip_bad=True)
    assert caught.value.source == 1


def test_a_table_below_many_empty_rows_is_not_dropped(tmp_path):
    rows = [[]] * 400 + [["text"], ["One"]]
    assert documents(workbook(tmp_path / "a.xlsx", rows)) == ["One"]
    saved(tmp_path / "b.csv", "\n" * 400 + "text\nTwo\n")
    with pytest.raises(CorpusError, match="starts with 300 empty rows"):
        documents(tmp_path)


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress], ids=["bz2", "xz"])
def test_every_stream_of_a_compressed_file_is_read(tmp_path, english, compress):
    parts = [english[start : start + 2000] for start in range(0, 20_000, 2000)]
    streams = [compress(part.encode()) for part in parts]
    for padding in (b"", b"\0" * 4, b"\0" * 100_000):
        path = saved(tmp_path / "a.txt", padding.join(streams) + padding)
        assert documents(path) == ["".join(parts)]
    for position in (0, 2, 5, 12, 40):
        data = bytearray(b"".join(streams))
        data[len(streams[0]) + position] ^= 0x55
        with pytest.raises(DamagedError):
            documents(saved(tmp_path / "a.txt", data))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_archives_that_were_joined_are_not_half_read(tmp_path, pack):
    with pytest.raises(DamagedError):
        documents(saved(tmp_path / "a", pack({"a.txt": b"one"}) + pack({"b.txt": b"two"})))


def test_a_zip_file_must_list_as_many_members_as_it_says(tmp_path):
    data = bytearray(zipped({"a.txt": b"one", "b.txt": b"two"}))
    # A longer comment in the first entry of the directory swallows the second.
    struct.pack_into("<H", data, data.index(b"PK\1\2") + 32, 51)
    with pytest.raises(DamagedError, match="has 2 members, and lists 1"):
        documents(saved(tmp_path / "a.zip", data))


def test_arrow_streams_that_were_joined_are_all_read(tmp_path):
    SAVERS["stream.arrow"](path := tmp_path / "a.arrow")
    assert documents(saved(path, path.read_bytes() * 2)) == TEXTS * 2


def test_a_workbook_with_a_bad_checksum_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["text"], ["heron"]])
    with zipfile.ZipFile(path) as packed, zipfile.ZipFile(out := io.BytesIO(), "w") as stored:
        for name in packed.namelist():
            stored.writestr(name, packed.read(name))
    assert documents(saved(path, out.getvalue())) == ["heron"]
    with pytest.raises(DamagedError, match="CRC"):
        documents(saved(path, out.getvalue().replace(b"heron", b"baron")))


def test_parquet_with_a_bad_checksum_is_refused(tmp_path):
    table, path = pa.table({"text": ["a", "heron", "z"]}), tmp_path / "a.parquet"
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    assert documents(path) == ["a", "heron", "z"]
    with pytest.raises(DamagedError, match="CRC"):
        documents(saved(path, path.read_bytes().replace(b"heron", b"baron")))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names.")
@pytest.mark.parametrize("name", ["groups.parquet", "file.feather", "sheet.xlsx"])
def test_a_table_whose_name_is_not_utf8(tmp_path, name):
    SAVERS[name](tmp_path / name)
    path = (tmp_path / name).rename(tmp_path / (os.fsdecode(b"caf\xe9") + name))
    assert documents(path) == documents(tmp_path) == TEXTS
    assert record_of(tmp_path).model_dump_json()


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "One"
    book.active["CU999999"].number_format = "0.00"
    book.save(tmp_path / "formatted.xlsx")
    assert documents(tmp_path / "formatted.xlsx") == ["One"]
    book.active["CU999999"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(
        CorpusError, match="only 3 values, but they reach to row 999,999 and column 99"
    ):
        documents(tmp_path / "a.xlsx")


def test_a_stray_cell_in_an_opendocument_sheet(tmp_path):
    def ods(last):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        gap = '<table:table-cell table:number-columns-repeated="98"/>'
        rows = [
            ("", cell.format("text")),
            ("", cell.format("One")),
            (' table:number-rows-repeated="999996"', gap),
            ("", gap + (cell.format(last) if last else "")),
        ]
        body = "".join(
            f"<table:table-row{extra}>{cells}</table:table-row>" for extra, cells in rows
        )
        content = (
            '<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x"><office:body>'
            f'<office:spreadsheet><table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>"
        )
        files = {
            "content.xml": content,
            "META-INF/manifest.xml": "<manifest/>",
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        }
        return saved(tmp_path / "a.ods", zipped(files))

    assert documents(ods("")) == ["One"]
    with pytest.raises(CorpusError, match="row 999,999 and column 99"):
        documents(ods("stray"))


def test_clutter_does_not_hide_a_document_that_is_left_out(tmp_path):
    for name in ("a.txt", *(f".{number}" for number in range(20))):
        saved(tmp_path / name, "Text.")
    saved(tmp_path / "z.rtf", r"{\rtf1 Text.}")
    assert record_of(tmp_path).notes()[0].startswith("Left out: z.rtf")
