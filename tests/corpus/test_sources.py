import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.corpus import documents, saved, segments
from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError, DamagedError, NotTextError
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.sources import source_name
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import Corpus, Source

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def parquet(*texts):
    pq.write_table(pa.table({"text": texts}), out := io.BytesIO())
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in reversed(files.items()):
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


FILES = {
    ".git/config": b"hidden",
    "a.txt": b"one",
    "empty.txt": b"",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "z.py": b"two",
    "data/b.jsonl.gz": gzip.compress(b'{"text": "three"}\n'),
    "data/c.parquet": parquet("four"),
    "data/d.zip": zipped({"e.txt": b"five"}),
}


@pytest.fixture(params=["folder", "zip", "tar", "tgz", "tar.zst"])
def collection(request, tmp_path):
    if request.param == "folder":
        for name, data in FILES.items():
            saved(tmp_path / name, data)
        return tmp_path
    data = zipped(FILES) if request.param == "zip" else tarred(FILES)
    compress = {"tgz": gzip.compress, "tar.zst": COMPRESSORS["zst"]}.get(request.param, bytes)
    return saved(tmp_path / f"all.{request.param}", compress(data))


def test_folders_and_archives_are_read_alike(collection, any_size):
    reader = Reader(Corpus.of(collection))
    texts = [text for batch in reader.batches() for text in batch.texts()]
    assert texts == ["one", "two", "three", "four", "five"]
    (account,) = (source.account for source in reader.record.sources)
    left_out = {item.name.partition("/")[0]: item.reason for item in account.left_out}
    assert left_out == {".git": "hidden", "logo.png": "an image"}
    assert "logo.png (an image)" in reader.record.notes()[0]
    assert (account.read.files, account.read.records) == (6, 2)
    assert reader.fingerprint() == Reader(Corpus.of(collection)).fingerprint()


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"include": "*.TXT"}, ["one", "five"]),
        ({"include": ["*.jsonl", "**/*.py"]}, ["two", "three"]),
        ({"exclude": "data/"}, ["one", "two"]),
        ({"include": "data", "exclude": "*.zip"}, ["three", "four"]),
    ],
)
def test_patterns(collection, patterns, expected):
    assert segments(collection, **patterns) == expected


@pytest.fixture
def docs(tmp_path, monkeypatch):
    for name in ("open.txt", "clients/a.txt", "clients/deep/b.log", "[old] café/c.txt"):
        saved(tmp_path / "work/docs" / name, name)
    (tmp_path / "link").symlink_to(tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / "work/docs"


@pytest.mark.parametrize("source", ["docs", "docs/", "{docs}", "../link/docs", "."])
@pytest.mark.parametrize(
    "pattern",
    [
        *("clients", "docs/clients", "./docs/clients/", "docs\\Clients", "docs/clients/*"),
        *("{docs}/clients", "~/work/docs/clients", "~/link/docs/clients", "../work/docs/clients"),
    ],
)
def test_a_pattern_may_be_a_path(docs, source, pattern):
    found = segments(source.format(docs=docs), exclude=pattern.format(docs=docs))
    assert found == ["open.txt", "[old] café/c.txt"]


def test_a_pattern_may_be_a_name_with_brackets_and_accents(docs):
    assert segments(docs, include="docs/[old] cafe\u0301") == ["[old] café/c.txt"]


@pytest.mark.parametrize("option", ["include", "exclude"])
@pytest.mark.parametrize("pattern", ["clinets", "other/clients", "work", "docs"])
def test_a_pattern_that_matches_nothing_is_refused_before_any_reading(docs, option, pattern):
    with pytest.raises(CorpusError, match=f"{option} pattern '{pattern}' matches nothing"):
        next(Reader(Corpus.of(docs, **{option: ["a.txt", pattern]})).batches())


def test_a_pattern_may_match_in_one_source_only_or_inside_what_is_left_out(docs, tmp_path):
    archive = saved(tmp_path / "a.zip", zipped({"in/z.md": b"no", "y.txt": b"yes"}))
    patterns = ["clients", "*.log", "*old*", "a.zip/in"]
    assert segments([docs, archive], exclude=patterns) == ["open.txt", "yes"]
    with pytest.raises(CorpusError, match="'out' matches nothing"):
        segments([docs, archive], exclude="out")


def test_json_in_a_project_of_code_is_code(tmp_path):
    for name in ("a.js", "b.js"):
        saved(tmp_path / name, "run()")
    saved(tmp_path / "package.json", settings := '{"name": "heron", "main": "a.js"}')
    assert documents(tmp_path) == ["run()", "run()", settings]


def test_links_that_loop_or_dangle_are_listed(tmp_path):
    saved(tmp_path / "a.txt", "one")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to(tmp_path / "nowhere")
    reader = Reader(Corpus.of(tmp_path))
    assert sum(map(len, reader.batches())) == 1
    assert [item.name for item in reader.record.sources[0].account.left_out] == ["gone", "loop"]


def test_many_small_files_arrive_in_few_batches(tmp_path):
    for index in range(1000):
        saved(tmp_path / f"{index:04}.txt", f"file {index}")
    (batch,) = Reader(Corpus.of(tmp_path)).batches()
    assert batch.texts() == [f"file {index}" for index in range(1000)]


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_compressed_files_whole_and_cut_off(tmp_path, english, kind):
    data = COMPRESSORS[kind](english[:50_000].encode())
    assert documents(saved(tmp_path / f"a.txt.{kind.upper()}", data * 2)) == [english[:50_000] * 2]
    with pytest.raises(DamagedError, match=f"b.{kind} is cut off"):
        documents(saved(tmp_path / f"b.{kind}", data[:-5]))


@pytest.mark.parametrize("size", [600, 1024, 1100, 1540])
def test_a_tar_file_cut_anywhere_is_refused(tmp_path, size):
    data = tarred({"a.txt": b"a" * 200, "b.txt": b"b" * 200})
    with pytest.raises(DamagedError):
        documents(saved(tmp_path / "a.tar", data[:size]))


def test_a_cut_off_zip_file_is_refused(tmp_path):
    with pytest.raises(DamagedError, match=r"a\.zip is cut off"):
        documents(saved(tmp_path / "a.zip", zipped(FILES)[:-30]))


def test_a_fault_in_a_member_names_the_archive_and_the_member(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.zip/in/b\.jsonl, line 2"):
        documents(saved(tmp_path / "a.zip", zipped({"in/b.jsonl": b'{"text": "a"}\n{'})))


def test_a_presentation_is_not_an_archive(tmp_path):
    with pytest.raises(NotTextError, match="office document"):
        documents(saved(tmp_path / "a.pptx", zipped({"ppt/presentation.xml": b"<w/>"})))


def test_bombs_and_deep_nesting_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 1_000_000)
    with pytest.raises(CorpusError, match="500 times its size"):
        segments(saved(tmp_path / "a.gz", gzip.compress(b"a" * 3_000_000)))
    data = b"text"
    for _ in range(limits.CONTAINER_DEPTH):
        data = gzip.compress(data)
    assert segments(saved(tmp_path / "b.gz", data)) == ["text"]
    with pytest.raises(CorpusError, match="levels deep"):
        segments(saved(tmp_path / "c.gz", gzip.compress(data)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", ""),
        ("a.txt", "\ufeff \n\n"),
        ("a.csv", "id,text\n"),
        ("a.json", "[]"),
        (".a", "x"),
    ],
)
def test_a_corpus_without_text_is_an_error(tmp_path, name, content):
    saved(tmp_path / name, content)
    with pytest.raises(CorpusError, match="There is no text in"):
        segments(tmp_path)


def test_a_missing_path_is_blamed_and_never_looked_up_on_the_hub(english_file, hub):
    with pytest.raises(CorpusError, match=r"ada/herons does not exist.*hf://") as caught:
        segments([english_file, "ada/herons"])
    assert (caught.value.source, hub.requests) == (1, [])


def test_a_hub_dataset(hub):
    files = {"README.md": "About", "data/a.parquet": parquet("one"), "b.jsonl": '{"text": "two"}'}
    hub.add("ada/herons", files, kind="dataset")
    assert documents("hf://datasets/ada/herons") == ["one"]
    assert documents("hf://datasets/ada/herons", include="*") == ["two", "one"]
    assert documents("hf://datasets/ada/herons", include="data") == ["one"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CorpusError, match="is a pipe"):
        segments(tmp_path / "pipe")


@pytest.mark.parametrize("event", ["changed", "was moved or deleted"])
@pytest.mark.parametrize("victim", ["a.txt", "b.txt"])
def test_a_file_that_changes_or_vanishes_meanwhile(tmp_path, english, event, victim):
    saved(tmp_path / "a.txt", english * 10)
    saved(tmp_path / "b.txt", "later")
    batches = Reader(Corpus.of(tmp_path)).batches()
    next(batches)
    if event == "changed":
        saved(tmp_path / victim, "other text")
    else:
        (tmp_path / victim).unlink()
    with pytest.raises(CorpusError, match=f"{victim} {event} while"):
        list(batches)


def test_pasted_text_and_the_sample(english):
    pasted = Source(kind="text", location="secret é\r\n")
    assert documents([pasted, "sample://python-docs"], encoding="cp1251") == ["secret é\n", english]
    assert source_name(pasted) == "Pasted text"


def test_the_record_and_the_progress(tmp_path, english_file):
    updates = []
    corpus = Corpus.of([english_file, saved(tmp_path / "b.txt", "one\r\ntwo")], documents="line")
    reader = Reader(corpus, progress=Progress(updates.append))
    assert [batch.source for batch in reader.batches()] == [0, 1]
    size, record = english_file.stat().st_size, reader.record
    assert [(each.name, each.size) for each in record.sources] == [
        ("english.txt", size),
        ("b.txt", 8),
    ]
    assert record.text_bytes == size + 7
    assert record.documents == len(english_file.read_bytes().splitlines()) + 2
    assert (updates[0].stage, updates[0].done, updates[0].total) == ("Reading", size, size + 8)


def test_cancel_is_not_mistaken_for_damage(tmp_path):
    answers = iter([False, False, True])
    path = saved(tmp_path / "a.tgz", gzip.compress(tarred(FILES)))
    progress = Progress(cancelled=lambda: next(answers, True))
    with pytest.raises(Cancelled):
        list(Reader(Corpus.of(path), progress=progress).batches())


def test_the_fingerprint_follows_content_and_options_but_not_place(tmp_path):
    def fingerprint(name="a.csv", content="text\nheron\n", part="train", weight="", **options):
        corpus = Corpus.of(f"{saved(tmp_path / name, content)}{weight}", **options)
        return Reader(corpus, part=part).fingerprint()

    assert fingerprint() == fingerprint("elsewhere/b.csv")
    others = [
        fingerprint(),
        fingerprint("a.txt"),
        fingerprint(content="text\negret\n"),
        fingerprint(part="held_out"),
        fingerprint(weight="::2"),
        fingerprint(documents="line"),
        fingerprint(held_out=0.1),
        fingerprint(held_out=0.1, seed=1),
    ]
    assert len(set(others)) == len(others)
