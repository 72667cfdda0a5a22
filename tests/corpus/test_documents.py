"""Web pages, word processors' files, books, PDFs, subtitles and CoNLL-U. All are model-written."""

import gzip
import io
import os
import signal
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress

import psutil
import pytest

import tokstudio
from tests.support.corpus import documents, saved, segments
from tests.support.documents import docx, epub, odt, package, pdf, word_paragraph
from tokstudio.corpus import limits
from tokstudio.corpus.batch import in_order
from tokstudio.corpus.errors import CorpusError, NotTextError, RecordError
from tokstudio.corpus.extraction import pool, store
from tokstudio.corpus.extraction.legibility import legible
from tokstudio.corpus.extraction.messages import Request, Unreadable
from tokstudio.corpus.extraction.serving import extract
from tokstudio.corpus.reader import Reader
from tokstudio.engine.count.cache import count_corpus
from tokstudio.errors import Cancelled
from tokstudio.files import app_folder
from tokstudio.machine import using_threads
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.workflows.queries.survey import survey

TEXT = "The heron waits.\n\nबगुला ينتظر\n"
PAGE = (
    "<!DOCTYPE html><title>Tab</title><style>p {color: red}</style><script>var div;</script>"
    "<div class=a><p>The he<b>r&shy;on</b>\n waits.</p><p>&nbsp;</p><p>बग<i>ुला</i> ينتظر</div>"
)
SRT = (
    "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}The he<i>ron</i> waits.\r\n\r\n"
    "2\r\n00:00:03,000 --> 00:00:04,000\r\nबगुला ينتظر"
)
VTT = (
    "WEBVTT\nKind: captions\n\nSTYLE\n::cue {color: red}\n\nfirst\n00:01.000 --> 00:02.000 line:0\n"
    "<v Ann>The <00:01.300>heron <00:01.600><c>waits</c>&#46;\n\nNOTE cut this\n\n"
    "second\n00:03.000 --> 00:04.000\nबगुला ينتظر\n"
)


def token(number, form, misc="_"):
    return f"{number}\t{form}\tlemma\tNOUN\t_\tCase=Nom\t0\troot\t_\t{misc}\n"


CONLLU = (
    f"# newdoc\n# text = The heron waits.\n# text_en = no\n{token(1, 'The')}\n"
    f"# newpar\n{token('1-2', 'बगुला')}{token(1, 'ब')}{token(2, 'गुला')}{token('2.1', 'meant')}"
    f"{token(3, 'ين', 'SpaceAfter=No')}{token(4, 'تظر')}"
)
FILES = {
    "a.html": PAGE.encode(),
    "b.DOCX": docx(word_paragraph("The he", "ron waits.") + word_paragraph("बग", "ुला ينتظر")),
    "c.odt": odt(
        "<text:h>The he<text:span>ron</text:span><text:s/>waits.</text:h><text:p/>"
        "<text:p>बगुला ينتظر</text:p>"
    ),
    "d.epub": epub("<p>The heron waits.</p>", "<p>बगुला ينتظر</p>"),
    "e.srt": SRT.encode("utf-16"),
    "f.vtt": VTT.encode(),
    "g.conllu.gz": gzip.compress(CONLLU.encode()),
    "h.mht": b"Content-Type: multipart/related; boundary=x\n\n--x\nContent-Type: text/html\n\n"
    + PAGE.encode()
    + b"\n--x--\n",
    "i": PAGE.encode(),
}


def stored(place, files):
    """As a folder, or as the archive that the name says."""
    if place.suffix == ".zip":
        return saved(place, package(files))
    if place.suffix == ".tgz":
        with tarfile.open(place, "w:gz") as archive:
            for name, content in files.items():
                data = content.encode() if isinstance(content, str) else content
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return place
    for name, content in files.items():
        saved(place / name, content)
    return place


def read(path, **options):
    reader = Reader(Corpus.of(path, **options))
    texts = [text for batch in reader.batches() for text in batch.texts()]
    return texts, reader.record


def left_out(record):
    return {item.name: item.reason for item in record.sources[0].account.left_out}


def words(name, data, encoding=""):
    found = extract(Request(name, data, encoding, 10**6))
    return found.fault or found.text.decode()


def pages(folder, count):
    """With texts that no other test has had extracted."""
    texts = [f"{folder} {number} {'heron ' * (number % 50)}waits\n" for number in range(count)]
    for number, text in enumerate(texts):
        is_plain = number % 7 == 3
        saved(
            folder / f"{number:05}.{'txt' if is_plain else 'html'}", "<p>" * (not is_plain) + text
        )
    return texts


everywhere = pytest.mark.parametrize("place", ["folder", "a.zip", "a.tgz"])


@everywhere
def test_every_format_gives_its_words_and_paragraphs(tmp_path, place):
    texts, record = read(stored(tmp_path / place, FILES))
    assert dict(zip(FILES, texts, strict=True)) == dict.fromkeys(FILES, TEXT)
    assert record.summary().endswith("Nothing was left out.")


def test_documents_are_cut_as_plain_text_is(tmp_path):
    folder, plain = stored(tmp_path / "all", FILES), saved(tmp_path / "a.txt", TEXT)
    for unit in ("paragraph", "line", "sequence"):
        assert documents(folder, documents=unit) == documents(plain, documents=unit) * len(FILES)


def test_the_commonest_words_are_neither_markup_nor_time_codes(tmp_path):
    def vocabulary(corpus):
        recipe = tokstudio.Recipe.from_preset("wordlevel", corpus, vocab_size=500)
        return set(tokstudio.train(recipe, cache=False).tokenizer.get_vocab())

    plain = saved(tmp_path / "a.txt", TEXT * len(FILES))
    assert vocabulary(stored(tmp_path / "all", FILES)) == vocabulary(plain) >= {"heron"}


@pytest.mark.parametrize(
    ("text", "declaration", "encoding"),
    [
        ("Цапля", '<meta charset="koi8-r">', "koi8-r"),
        ("“café”", "<meta http-equiv=content-type content='a; charset=ISO-8859-1'>", "cp1252"),
        ("مالك", "<!-- <meta charset=big5> --><?xml encoding='iso-8859-6'?>", "iso-8859-6"),
        ("鷺①", f"<script>{' ' * 3000}</script><meta charset=Shift_JIS>", "cp932"),
        ("さぎ", "<meta charset=iso-2022-jp>", "iso2022_jp"),
        ("Цапля", "<meta charset=windows-1251>", "utf-8"),
        ("Цапля", "<meta charset=windows-1251>", "utf-16"),
        ("Серая цапля стоит в воде и долго ждёт рыбу.", "<meta charset=utf-8>", "cp1251"),
    ],
    ids=lambda value: value[:12],
)
def test_a_page_is_read_in_its_encoding(text, declaration, encoding):
    assert words("HTML", f"{declaration}<p>{text}".encode(encoding)) == f"{text}\n"


def test_a_wrong_declaration_can_be_overruled_and_bad_bytes_count_only_in_text():
    assert words("HTML", "<meta charset=latin1>Цапля".encode("koi8-r"), "koi8-r") == "Цапля\n"
    start = "<p>बगुला बगुला".encode()
    assert words("HTML", start + b"<!-- \xff -->") == "बगुला बगुला\n"
    assert words("HTML", start + b"\xff") == "a page that is not valid utf-8"


def test_words_of_a_page_are_neither_joined_nor_interrupted():
    page = "<summary>one</summary>two <ruby>漢<rt>かん</rt></ruby>字<table><td>a<td>b"
    assert words("HTML", page.encode()).split() == ["one", "two", "漢字", "a", "b"]


def test_word_gives_the_text_as_it_stands_with_its_boxes_and_notes():
    box = f"<w:txbxContent>{word_paragraph('Box')}</w:txbxContent>"
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>he</w:t></w:r>"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "<w:del><w:r><w:br/><w:delText>n</w:delText></w:r></w:del><w:instrText>PAGE</w:instrText>"
        "<w:ins><w:r><w:t>ron</w:t><w:tab/><w:t>x</w:t></w:r></w:ins></w:p>"
        f"<w:tbl><w:tr><w:tc>{word_paragraph('Cell')}</w:tc></w:tr></w:tbl>"
    )
    assert words("DOCX", docx(body, word_paragraph("Note"))) == "heron\tx\n\nBox\n\nCell\n\nNote\n"


def test_odt_leaves_out_comments_and_deleted_text():
    body = (
        "<text:tracked-changes><text:p>gone</text:p></text:tracked-changes>"
        "<text:p>he<office:annotation><text:p>why?</text:p></office:annotation>ron<text:note>"
        "<text:note-citation>1</text:note-citation><text:p>Note</text:p></text:note></text:p>"
    )
    assert words("ODT", odt(body)) == "heron\n\nNote\n"


def test_a_pdf_gives_paragraphs_and_names_its_scanned_pages(tmp_path):
    lines = [
        "The heron stood in the shallows and waited for a",
        "fish, and nothing in the whole marsh could dis-",
        "tract it from the water, until the tide had turned",
        "again.",
        "It flew home over the reeds, as slowly as it came",
        "",
        "The end",
    ]
    texts, record = read(saved(tmp_path / "a.pdf", pdf(lines, None)))
    first = " ".join(lines[:4]).replace("- ", "")
    assert texts == [f"{first}\n\n{lines[4]}\n\nThe end\n"]
    assert record.notes() == ["Left out: a.pdf, 1 page (scanned, with no text layer)."]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("مدرسة كبيرة في المدينة القديمة"[::-1], "backwards"),
        ("שלום לכם ילדים טובים"[::-1], "backwards"),
        ("Then the heron left the Marsh"[::-1], "backwards"),
        ("िहन्दी की िकताब मेज़ पर रखी है", "garbled"),
        ("रेकॉड\x04 की सं\x15या तय करता है", "garbled"),
        ("Hkkjr ,d fo'kky ns'k gS vkSj ;g cgqr lqanj gS", "garbled"),
        ("7KH\x03KHURQ\x03ZDLWV", "garbled"),
    ],
    ids=range(7),
)
def test_a_text_layer_that_gives_no_real_words_is_refused(text, fault):
    with pytest.raises(Unreadable, match=fault):
        legible(f"{text} " * 3)


def test_only_garbled_words_are_taken_from_a_sound_text(english):
    sound = f"{english} हिन्दी की किताब مدرسة كبيرة وLinux שלום Strč prst skrz krk 鷺が待つ "
    assert legible(sound) == (sound, 0)
    assert legible(f"e\x0ect {sound}") == (sound, 1)
    # Where many words of a script are plainly wrong, the others cannot be trusted.
    assert legible(f"{'िकताब मेज़ ' * 3}{english}") == (english, 6)


FAULTY = {
    "scan.pdf": (pdf(None), "a scanned PDF with no text layer"),
    "locked.pdf": (pdf(["a"], locked=True), "a PDF that is locked with a password"),
    "cut.pdf": (pdf(["a"])[:60], "a cut-off or damaged PDF file"),
    "turned.pdf": (
        pdf(["retaw eht ni noreh eht dna hsif eht"]),
        "a PDF whose text layer gives words spelled backwards",
    ),
    "cut.docx": (FILES["b.DOCX"][:-40], "a cut-off or damaged DOCX file"),
    "locked.docx": (
        b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        "a Word file that is locked with a password",
    ),
    "locked.odt": (odt("", "<encryption-data/>"), "an ODT file that is locked with a password"),
    "locked.epub": (epub("a", locked="part%200.xhtml"), "a book that is locked with DRM"),
    "notes.srt": (b"Only notes", "a subtitle file with no time codes"),
}


def test_a_file_without_text_to_be_had_is_named_with_its_cause(tmp_path):
    files = {name: data for name, (data, _) in FAULTY.items()}
    texts, record = read(stored(tmp_path, files | {"a.html": PAGE, "empty.html": "<p>"}))
    causes = {name: cause for name, (_, cause) in FAULTY.items()}
    assert (texts, left_out(record)) == ([TEXT], causes | {"empty.html": "no text in it"})
    with pytest.raises(NotTextError, match=r"scan\.pdf is a scanned PDF.*OCR"):
        read(tmp_path / "scan.pdf")


def test_a_bad_line_of_conllu_is_a_bad_record(tmp_path):
    path = saved(tmp_path / "a.conllu", f"{token(1, 'one')}2 two\n")
    with pytest.raises(RecordError, match=r"line 2: .* ten columns"):
        read(path)
    texts, record = read(path, skip_bad=True)
    assert (texts, record.skipped_records) == (["one\n"], 1)


def test_the_limits_on_unpacking_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 100_000)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 5)
    with pytest.raises(NotTextError, match="unpacks to more than 100 KB"):
        read(saved(tmp_path / "a.docx", docx(word_paragraph("a" * 200_000))))
    many = {f"{number}.docx": docx(word_paragraph("a" * 90_000)) for number in range(3)}
    with pytest.raises(CorpusError, match=r"a\.zip unpacks to more than 100 KB"):
        read(stored(tmp_path / "a.zip", many))
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    with pytest.raises(NotTextError, match="a document of more than 10 bytes"):
        read(saved(tmp_path / "a.html", PAGE))


def test_a_document_that_ends_its_process_costs_no_other(tmp_path, monkeypatch):
    texts, ask = pages(tmp_path, 3), pool._Process.ask

    def crashing(process, requests):
        if any(b"fatal" in each.data for each in requests):
            process.kill()
        return ask(process, requests)

    monkeypatch.setattr(pool._Process, "ask", crashing)
    saved(tmp_path / "00000a.html", "fatal")
    found, record = read(tmp_path)
    assert found == texts
    assert "crashes its reader" in left_out(record)["00000a.html"]


def test_a_document_that_takes_too_much_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 0)
    with pytest.raises(NotTextError, match="past its limits"):
        read(saved(tmp_path / "a.docx", docx(word_paragraph("a") * 500_000)))


@everywhere
def test_the_scripts_and_styles_of_saved_pages_are_left_out(tmp_path, place):
    parts = dict.fromkeys(("a_files/b.js", "a_files/c.js", "a_files/d", "e.css"), "var div;")
    path = stored(tmp_path / place, {"a.html": PAGE, **parts})
    texts, record = read(path)
    assert (texts, set(left_out(record))) == ([TEXT], set(parts))
    assert read(path, include="*.js")[0] == ["var div;"] * 2


@everywhere
def test_among_source_code_a_page_is_source_code(tmp_path, place):
    path = stored(tmp_path / place, {"a.html": PAGE, "b.css": "p {}", "c.py": "pass"})
    texts, record = read(path)
    assert texts == [PAGE, "p {}", "pass"]
    assert "Read 1 file as source code" in record.summary()
    assert read(path, extract="always")[0] == [TEXT, "p {}", "pass"]
    assert read(path, include="*.html")[0] == [TEXT]


def test_the_format_can_be_chosen(tmp_path):
    folder = stored(tmp_path / "a", {"a.html": PAGE, "b.docx": FILES["b.DOCX"], "c.vtt": VTT})
    assert segments(folder, format="text") == [PAGE, TEXT, VTT]
    assert segments(saved(tmp_path / "a.aspx", PAGE), format="html") == [TEXT]


def test_a_recipe_of_format_1_reads_what_it_read(tmp_path):
    plain = {"a.html": PAGE, "a_files/b.js": "var div;", "c.vtt": VTT, "d.conllu": CONLLU}
    packed = {"e.docx": FILES["b.DOCX"], "f.pdf": pdf(["a"]), "g.epub": FILES["d.epub"]}
    stored(tmp_path / "texts", plain | packed)
    path = saved(tmp_path / "old.toml", 'format = 1\n[[corpus.sources]]\nlocation = "texts"\n')
    tokstudio.Recipe.load(path).save(path)
    texts, record = read(tokstudio.Recipe.load(path).corpus)
    assert (sorted(texts), set(left_out(record))) == (sorted(plain.values()), set(packed))


def test_the_order_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("tokstudio.corpus.formats.documents._PARCEL_BYTES", 30_000)
    monkeypatch.setattr("tokstudio.corpus.formats.documents._AHEAD_BYTES", 200_000)
    for cores in (1, 3):
        texts = pages(tmp_path / str(cores), 200)
        with using_threads(cores):
            assert read(tmp_path / str(cores))[0] == texts


def test_nothing_is_extracted_twice_or_left_on_disk(tmp_path, monkeypatch):
    asked, ask = [], pool._Process.ask
    monkeypatch.setattr(pool._Process, "ask", lambda it, some: asked.extend(some) or ask(it, some))
    pages(tmp_path, 3)
    corpus = Corpus.of(tmp_path, sample_bytes=10_000)
    assert survey(corpus).sources[0].formats == ("HTML",)
    read(corpus)
    assert len(asked) == 3
    assert not (app_folder("cache") / "texts").exists()
    saved(tmp_path / "00000.html", f"{tmp_path} has changed")
    assert read(corpus)[0][0] == f"{tmp_path} has changed\n"


def test_a_windows_workers_share_texts_until_it_closes(tmp_path):
    """The first is a script with no guard, which must run once."""
    texts, parent = pages(tmp_path / "pages", 2), app_folder("cache") / "texts"
    reading = f"import tokstudio; print(*tokstudio.read_documents({str(tmp_path / 'pages')!r}))"
    no_processes = "from tokstudio.corpus.extraction import pool; pool._Process = None\n"
    stale = saved(parent / str(2**31 - 1) / "texts", "left by a power cut")
    with store.shared():
        assert not stale.exists()
        for code in (reading, no_processes + reading):
            command = [sys.executable, saved(tmp_path / "script.py", code)]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            printed = subprocess.check_output(command, text=True, env=environment)
            assert printed.count(texts[1].strip()) == 1
    assert not any(parent.iterdir())


def test_cancel_ends_the_processes_at_once(tmp_path):
    path = saved(tmp_path / "a.docx", docx(word_paragraph("b") * 500_000))
    before = set(psutil.Process().children())

    def started():
        return set(psutil.Process().children()) - before

    with pytest.raises(Cancelled):
        list(Reader(Corpus.of(path), progress=Progress(cancelled=started)).batches())
    assert not started()


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pthread_kill.")
def test_ctrl_c_reaches_the_thread_that_waits_for_a_document(tmp_path, monkeypatch, request):
    # A shell starts a background job with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    ask, answers = pool._Process.ask, []

    def endless(process, requests):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process._child.wait(30)
        answers.append(ask(process, requests))
        return answers[-1]

    monkeypatch.setattr(pool._Process, "ask", endless)
    pages(tmp_path, 1)
    with pytest.raises(KeyboardInterrupt):
        count_corpus(Corpus.of(tmp_path), Pipeline())
    assert answers == [[]]


def test_work_that_is_ahead_can_be_closed_on_one_of_its_own_threads():
    started, taken, closed = (threading.Event() for _ in range(3))

    def work(item):
        if item:
            started.set()
            taken.wait(10)
            results.close()
            closed.set()

    results = in_order(work, range(2), 1)
    next(results)
    started.wait(10)
    taken.set()
    assert closed.wait(10)
