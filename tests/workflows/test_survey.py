import gzip
import pickle
import random
import shutil

import pytest

from tests.support.corpus import as_json_lines, saved
from tokstudio.corpus.errors import EncodingError, FieldError
from tokstudio.corpus.survey.browsing import look_into
from tokstudio.recipe.corpus import Corpus
from tokstudio.workflows.queries.survey import survey


def described(path, **options):
    return survey(Corpus.of(path, **options)).statistics


def shown(path):
    corpus = Corpus.of(path)
    return look_into(corpus, corpus.sources[0]).documents


def test_a_small_corpus_is_described_exactly(tmp_path):
    texts = ["the heron", "the heron", "the egret and the цапля", "", "x" * 700]
    path = saved(tmp_path / "a.jsonl", as_json_lines({"body": text} for text in texts))
    result = pickle.loads(pickle.dumps(survey(Corpus.of(path))))
    (source,), found = result.sources, result.statistics
    assert (source.formats, source.fields, source.encodings) == (("JSON",), ("body",), ("utf-8",))
    assert shown(path)[:3] == tuple(texts[:3])
    assert (found.documents, found.exact, found.duplicates) == (4, True, 0.25)
    assert found.text_bytes == len("".join(texts).encode())
    assert dict(found.scripts) == pytest.approx({"Latin": 730 / 735, "Cyrillic": 5 / 735})
    assert {size: count for size, count in found.lengths if count} == {10: 2, 50: 1, 1000: 1}
    assert (found.common_words[:2], found.word_counts[:2]) == (("the", "heron"), ((1, 4), (2, 2)))


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_large_file_is_estimated(tmp_path, english, name):
    data = english.encode() * 40
    path = saved(tmp_path / name, gzip.compress(data, 1) if name.endswith("gz") else data)
    found = described(path, documents="line")
    assert not found.exact
    assert found.text_bytes == pytest.approx(len(data), rel=0.2)
    assert found.documents == pytest.approx(data.count(b"\n"), rel=0.2)
    assert (described(path).documents, described(path).lengths_of) == (1, "Line")


def test_a_fault_in_a_part_that_was_jumped_to_has_its_true_line(tmp_path):
    path = saved(tmp_path / "a.txt", b"a line\n" * 1_500_000 + b"caf\xff\n" * 200_000)
    (source,) = survey(Corpus.of(path)).sources
    assert isinstance(source.error, EncodingError)
    assert "line 1,500,001:" in source.error.cause
    assert shown(path)[0].startswith("a line\n")


def test_each_source_has_its_own_error(tmp_path, english_file):
    paths = [saved(tmp_path / "a.csv", "a,b\nx,y\n"), tmp_path / "gone", saved(tmp_path / "e", "")]
    result = survey(Corpus.of([*paths, english_file]))
    unclear, gone, empty, good = result.sources
    assert isinstance(unclear.error, FieldError)
    assert [candidate.example for candidate in unclear.candidates] == ["x", "y"]
    assert "does not exist" in gone.error.cause
    assert "It is empty" in empty.error.cause
    assert (good.error, result.statistics.text_bytes) == (None, good.size)


def sequences(letters):
    chance = random.Random(1)
    return "".join(f">s{n}\n{''.join(chance.choices(letters, k=80))}\n" for n in range(50))


@pytest.mark.parametrize(
    ("text", "preset", "reason"),
    [
        (sequences("ACGTacgt"), "dna", "nucleotide"),
        (sequences("ACDEFGHIKLMNPQRSTVWY"), "protein", "amino"),
        ("CC(=O)Oc1ccccc1C(=O)O\nOCCl\nC[NH3+]\nCCO\n", "smiles", "SMILES"),
        ("def f(x):\n    return x\ny = f(1)\n", "bytelevel", "source code"),
        ("A heron 一只白鹭站在河边\n", "bytelevel", "mixes Han and Latin"),
        ("cat\nheron\ncoot\n", "bytelevel", "any character"),
        ("12 34\n", "bytelevel", "any character"),
    ],
    ids=lambda value: value[:12],
)
def test_the_suggested_preset(tmp_path, text, preset, reason):
    suggestion = described(saved(tmp_path / "a.txt", text)).suggestion
    assert suggestion.preset == preset
    assert reason in suggestion.reason


def test_the_suggested_size_grows_with_varied_text_only(tmp_path, english):
    texts = [english[:5000], english, "the same few words " * 100_000]
    sizes = [described(saved(tmp_path / "a.txt", text)).suggestion.vocab_size for text in texts]
    assert sizes == [500, 4000, 1000]


ALPHABETS = {"Latin": "abcde", "Cyrillic": "абвгд", "Han": "一二三四五", "Greek": "αβγδε"}


def written_in(script, size):
    line = f"{ALPHABETS[script]} " * 8 + "\n"
    return line * (size // len(line.encode()))


@pytest.mark.parametrize(
    "layout",
    [
        [("Latin", 12_000_000), ("Cyrillic", 2_500_000), ("Han", 900_000), ("Greek", 90_000)],
        [("Greek", 20_000)] * 150 + [("Latin", 9_000_000)] + [("Han", 20_000)] * 150,
        [("Cyrillic", 600_000)] * 12 + [("Latin", 500_000)] * 20,
        [("Han", 1_500_000), ("Latin", 700_000)],
    ],
    ids=["unequal", "one large among small", "many large", "seen whole"],
)
def test_scripts_follow_the_true_sizes_within_the_stated_error(tmp_path, layout):
    texts = [written_in(*each) for each in layout]
    paths = [saved(tmp_path / "d" / f"{n:03}.txt", text) for n, text in enumerate(texts)]
    whole = "".join(texts)
    letters = {script: whole.count(alphabet) for script, alphabet in ALPHABETS.items()}
    for corpus in (tmp_path / "d", paths, saved(tmp_path / "one.txt", whole)):
        found = described(corpus)
        assert found.scripts_error < (0.2 if len(layout) > 4 else 0.1)
        for script, count in letters.items():
            share = dict(found.scripts).get(script, 0)
            assert abs(share - count / sum(letters.values())) <= found.scripts_error + 1e-9
        assert found.text_bytes == pytest.approx(len(whole.encode()), rel=0.01)


def test_no_error_is_stated_for_a_file_whose_start_alone_was_seen(tmp_path):
    data = (written_in("Latin", 9_000_000) + written_in("Greek", 9_000_000)).encode()
    assert described(saved(tmp_path / "a.txt.gz", gzip.compress(data, 1))).scripts_error is None


def test_a_zip_of_very_many_files_is_estimated_from_its_first(tmp_path, monkeypatch):
    monkeypatch.setattr("tokstudio.corpus.survey.glimpse._MOST_MEMBERS", 50)
    for index in range(1000):
        saved(tmp_path / "in" / f"{index}.txt", "The heron waits.")
    found = described(shutil.make_archive(tmp_path / "in", "zip", tmp_path / "in"))
    assert not found.exact
    assert (found.documents, found.text_bytes) == pytest.approx((1000, 16_000), rel=0.05)


def test_a_long_text_is_shown_from_its_start(tmp_path, english):
    corpus = Corpus.of(saved(tmp_path / "a.txt", english), documents="paragraph")
    found = look_into(corpus, corpus.sources[0])
    assert not found.is_whole and len(found.documents) > 1
    assert len("".join(found.documents)) > 5000 and english.startswith("".join(found.documents))


def test_a_slow_list_of_members_is_cut_short_unless_all_are_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("tokstudio.corpus.survey.browsing._LISTING_SECONDS", -1)
    for name in "abc":
        saved(tmp_path / "in" / name, name)
    corpus = Corpus.of(shutil.make_archive(tmp_path / "in", "gztar", tmp_path, "in"))
    first, every = (look_into(corpus, corpus.sources[0], patient=each) for each in (False, True))
    assert (list(first.files), first.is_whole) == (["in/a"], False)
    assert (list(every.files), every.is_whole) == (["in/a", "in/b", "in/c"], True)
