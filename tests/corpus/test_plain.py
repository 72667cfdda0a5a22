import itertools
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import pre_tokenizers

from tests.support.corpus import documents, saved, segments, shrink
from tokstudio.corpus.errors import CorpusError, EncodingError, NotTextError
from tokstudio.corpus.files import scan_kernels, scans
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.segments import SEGMENT_BYTES, cuts
from tokstudio.recipe.corpus import Corpus, Source

UNITS = {
    "file": lambda text: [text],
    "line": lambda text: re.findall(r".*\n|.+", text),
    "paragraph": lambda text: [part for part in re.split(r"(?<=\n\n)(?=[^\n])", text) if part],
    "sequence": lambda text: [line for line in text.split("\n") if line],
}
# Model-written.
LANGUAGES = {
    "cp1252": "Le garçon a préféré le café crème — “très bon”, dit-il à sa sœur aînée.\n",
    "cp1251": "Цапля стояла в воде и ждала, пока мимо проплывёт маленькая рыба.\n",
    "shift_jis": "川のそばに立っている鳥は、小さな魚が来るのを静かに待っていました。\n",
    "gb18030": "一只白鹭站在河边，安静地等待着小鱼从它的脚下游过去。\n",
}


@given(
    text=st.text("ab \n\n\né语🦆", max_size=120).map("x".__add__),
    unit=st.sampled_from(list(UNITS)),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.integers(4, 40),
)
def test_documents_are_the_same_however_saved_and_read(
    tmp_path_factory, text, unit, encoding, line_end, block
):
    path = saved(
        tmp_path_factory.getbasetemp() / "any.txt", text.replace("\n", line_end).encode(encoding)
    )
    with pytest.MonkeyPatch.context() as monkeypatch:
        shrink(monkeypatch, BLOCK_BYTES=block)
        assert documents(path, documents=unit, encoding=encoding) == UNITS[unit](text)


@pytest.mark.parametrize("encoding", LANGUAGES)
@pytest.mark.parametrize(
    "saved_as", ["legacy", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32-le"]
)
def test_the_encoding_is_detected(tmp_path, encoding, saved_as):
    text = LANGUAGES[encoding] * 3 + "The end of the story.\n"
    data = text.replace("\n", "\r\n").encode(encoding if saved_as == "legacy" else saved_as)
    assert documents(saved(tmp_path / "mes données" / "É 1.TXT", data)) == [text]


ASCII = "An ordinary line of English, with nothing to tell an encoding by.\n"


@pytest.mark.parametrize("encoding", LANGUAGES)
@pytest.mark.parametrize("lines_before", [300, 3_000])
def test_one_line_among_english_tells_the_encoding(tmp_path, encoding, lines_before):
    text = ASCII * lines_before + LANGUAGES[encoding] + ASCII * 300
    reader = Reader(Corpus.of(saved(tmp_path / "a.txt", text.encode(encoding))))
    assert "".join(part for batch in reader.batches() for part in batch.texts()) == text
    (note,) = reader.record.notes()
    assert note.startswith("Read a.txt as ")


@pytest.mark.parametrize("encoding", LANGUAGES)
@pytest.mark.parametrize("lines_before", [4_000, 40_000])
def test_an_encoding_that_shows_late_is_named_with_its_line(tmp_path, encoding, lines_before):
    text = ASCII * lines_before + LANGUAGES[encoding] + ASCII * 300
    path = saved(tmp_path / "a.txt", text.encode(encoding))
    with pytest.raises(EncodingError, match=f"line {lines_before + 1:,}: .*--encoding") as caught:
        documents(path)
    assert documents(path, encoding=caught.value.likely) == [text]


@pytest.mark.parametrize("line", ["naïve\n", "Price: £5\n", "It’s\n"])
def test_one_western_letter_among_english(tmp_path, line):
    text = ASCII * 3_000 + line + ASCII * 10
    assert documents(saved(tmp_path / "a.txt", text.encode("cp1252"))) == [text]


@pytest.mark.parametrize("stray", [b"\xff", b"\xff\xfe", b"\x80", b" \xc3("])
def test_a_stray_byte_deep_in_ascii_is_damage(tmp_path, stray):
    path = saved(tmp_path / "a.txt", ASCII.encode() * 4_000 + b"bad" + stray + b"byte\n")
    with pytest.raises(EncodingError, match="line 4,001"):
        documents(path)


def test_a_guessed_encoding_does_not_garble_utf8_further_on(tmp_path):
    line = LANGUAGES["cp1252"]
    data = (ASCII * 3_000 + line + ASCII * 40_000).encode("cp1252") + line.encode()
    with pytest.raises(CorpusError, match="start in cp1252 and to go on in UTF-8"):
        documents(saved(tmp_path / "a.txt", data))


@pytest.mark.parametrize("text", ["x ~{ab~} y", "C+AOk- z", "BZh is no archive", "PAR1 is a gene"])
def test_plain_ascii_is_never_taken_for_something_else(tmp_path, text):
    assert documents(saved(tmp_path / "a.txt", text)) == [text]


def test_a_source_encoding_beats_the_corpus_and_a_mark_beats_both(tmp_path):
    greek = Source(location=str(saved(tmp_path / "a.txt", b"\xe1")), encoding="cp1253")
    others = [saved(tmp_path / "b.txt", b"\xe1"), saved(tmp_path / "c.txt", "á".encode("utf-16"))]
    assert documents([greek, *others], encoding="cp1251") == ["α", "б", "á"]


@pytest.mark.parametrize("name", ["utf-9", "hex", "rot13", "\0"])
def test_an_unknown_encoding_is_explained(english_file, name):
    with pytest.raises(CorpusError, match="no text encoding"):
        documents(english_file, encoding=name)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_bad_byte_deep_in_a_file_names_its_line(tmp_path, line_end):
    lines = [b"an ordinary line of text"] * 150_000
    lines[100] = "a naïve line".encode()
    lines[123_455] = "Le garçon a préféré le café crème".encode("cp1252")
    path = saved(tmp_path / "deep.txt", line_end.join(lines))
    with pytest.raises(EncodingError, match=r"deep\.txt, line 123,456.*--encoding") as caught:
        segments(path)
    assert (caught.value.likely, caught.value.source) == ("cp1252", 0)
    assert "préféré" in "".join(segments(path, encoding=caught.value.likely))

    reader = Reader(Corpus.of(path, documents="line", skip_bad=True))
    assert sum(map(len, reader.batches())) == 149_999
    assert reader.record.skipped_records == 1


@pytest.mark.parametrize(
    "data",
    [
        "naïve café\nrésumé\n".encode() + b"\xff\n",
        "one\ntwo\n\ud800 three".encode("utf-16", "surrogatepass"),
        "é\né\né".encode()[:-1],
    ],
)
def test_damaged_unicode_is_reported_and_not_read_as_another_encoding(tmp_path, data):
    with pytest.raises(EncodingError, match="line 3"):
        documents(saved(tmp_path / "a.txt", data))


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.4\n1 0 obj\n", "a cut-off or damaged PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        (random.Random(1).randbytes(5000), "a binary file"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "a Git LFS pointer"),
        (rb"{\rtf1\ansi Hello}", "a Rich Text document"),
        (b"7z\xbc\xaf'\x1c\0\4", "a 7-Zip archive.*Unpack"),
    ],
    ids=["pdf", "png", "noise", "lfs", "rtf", "7z"],
)
@pytest.mark.parametrize("encoding", ["", "latin-1"])
def test_what_is_not_text_is_refused(tmp_path, data, kind, encoding):
    with pytest.raises(NotTextError, match=f"notes.txt is {kind}"):
        documents(saved(tmp_path / "notes.txt", data), encoding=encoding)


def test_long_documents_are_cut_at_the_same_places_however_saved(tmp_path, english):
    text = english * 8
    cut = segments(saved(tmp_path / "a.txt", text))
    assert "".join(cut) == text
    assert all(SEGMENT_BYTES <= len(part.encode()) <= 1.05 * SEGMENT_BYTES for part in cut[:-1])
    assert len(cut) == 4
    assert segments(saved(tmp_path / "b.txt", text.replace("\n", "\r\n").encode("utf-16"))) == cut
    cell = '"' + text.replace('"', '""') + '"'
    assert segments(saved(tmp_path / "c.csv", f"id,text\n1,{cell}\n")) == cut


@pytest.mark.parametrize("unit", UNITS)
def test_a_long_line_is_cut_between_characters(tmp_path, unit):
    text = "a" + "语" * 1_500_000
    cut = segments(saved(tmp_path / "a.txt", text), documents=unit)
    assert ("".join(cut), len(cut)) == (text, 5)


def test_cuts_leave_the_pieces_as_they_are(english):
    data = english.replace("\n\n", "\n\u3000").encode()[:120_000].rpartition(b"\n")[0]
    places = [0, *cuts(np.frombuffer(data, np.uint8), 0, len(data), 4000), len(data)]
    split = pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str
    parts = [data[start:end].decode() for start, end in itertools.pairwise(places)]
    assert len(parts) > 25
    assert [piece for part in parts for piece, _ in split(part)] == [
        piece for piece, _ in split(data.decode())
    ]


FASTA = ";made up\n>one first\nACGT\nacgt \n\n>empty\n>three\n" + "MKV>LLA\n" * 100 + ">four\nNN"


@pytest.mark.parametrize("block", [4, 7, 64, 4096])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fasta_records_are_documents(tmp_path, monkeypatch, block, line_end):
    shrink(monkeypatch, BLOCK_BYTES=block)
    path = saved(tmp_path / "a.FASTA", FASTA.replace("\n", line_end))
    assert segments(path) == ["ACGTacgt", "MKV>LLA" * 100, "NN"]


def test_fasta_headers_are_a_column(tmp_path):
    parts = Reader(Corpus.of(saved(tmp_path / "a.fa", FASTA + "\n>last\n"))).rows()
    found = [
        pair
        for rows in parts
        for pair in zip(rows.columns["header"].to_pylist(), rows.batch.texts(), strict=True)
    ]
    assert found[:2] == [("one first", "ACGTacgt"), ("empty", "")]
    assert found[3] == ("four", "NN")


def test_fasta_in_a_text_file_is_recognised_only_among_sequences(tmp_path):
    path = saved(tmp_path / "a.txt", ">a\nAC\nGT\n")
    assert documents(path, documents="sequence") == ["ACGT"]
    assert documents(path) == [">a\nAC\nGT\n"]


@pytest.mark.parametrize(
    "text",
    [
        "smiles id\nCCO 1\n  C#N 2\n",
        "# two molecules\n\nSMILES\nCCO\n# next\nC#N",
        "Name\tcanonical_smiles\nethyl alcohol\tCCO\n\tC#N\t3\n",
        "id smiles\r\n1 CCO\r\n2  C#N x\r\n",
        "smiles,name\nCCO,ethanol\nC#N,prussic acid\n",
        " CCO smiles_1\nC#N\n",
    ],
)
def test_a_smiles_file_gives_no_header_or_comment(text, tmp_path):
    assert segments(saved(tmp_path / "a.smi", text)) == ["CCO", "C#N"]


def test_a_smiles_file_gives_its_molecules_without_their_names(tmp_path):
    assert segments(saved(tmp_path / "a.smi", "CCO ethanol\nOCCl\t2\n\nN")) == ["CCO", "OCCl", "N"]


def test_fastq_gives_its_reads(tmp_path, any_size):
    record = "@read\nACGT\n+\n@III\n"
    assert segments(saved(tmp_path / "a.fastq", record * 100)) == ["ACGT"] * 100
    with pytest.raises(CorpusError, match="line 5"):
        segments(saved(tmp_path / "b.fastq", "@read\nAC\nGT\n+\nIIII\n"))


def test_a_small_text_file_imports_no_heavy_library(english_file):
    script = (
        "import sys; from tokstudio.corpus.reader import Reader, Corpus;"
        "list(Reader(Corpus.of(sys.argv[1], documents='line')).batches());"
        "print(*{'pyarrow', 'chardet', 'numba', 'xopen', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, english_file]).strip() == b""


@given(st.lists(st.sampled_from([b"\n", b"\n" * 70, b"a", b"\x8a" * 50])).map(b"".join))
def test_the_compiled_search_for_line_ends_agrees_with_numpy(content):
    data = np.frombuffer(content, np.uint8)
    assert scan_kernels.find_line_ends(data).tolist() == scans.line_ends(data).tolist()


def test_the_compiled_check_of_utf8_agrees_with_python():
    edges = bytes.fromhex("0a 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")
    chance, valid = random.Random(1), 0
    for first, second, more in itertools.product(edges, edges, range(4)):
        for before, after in [(0, 0), *((chance.randint(59, 65), n) for n in (0, 1, 70))]:
            content = b"\n" * before + bytes([first, second]) + b"\x80" * more + b"a" * after
            data = np.frombuffer(content, np.uint8)
            expected = scans.count_valid_lines(data)
            assert scan_kernels.count_valid_lines(data) == expected, content
            valid += expected >= 0
    assert valid > 100


def test_an_old_word_file_is_named_with_its_remedy(tmp_path):
    old = saved(tmp_path / "Notes.DOC", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(1000))
    with pytest.raises(NotTextError, match=r"Word file in the old format.*Save it as \.docx"):
        documents(old)
    assert documents(saved(tmp_path / "manual.doc", "Plain text.")) == ["Plain text."]
