import gzip

import pytest

from tests.support.corpus import as_csv, as_json_lines, saved
from tokstudio.cli.corpus_options import _OPTIONS
from tokstudio.recipe.corpus import Corpus
from tokstudio.runs.store import RunStore


@pytest.fixture
def train(cli, tmp_path):
    def run(*arguments):
        return cli("train", *arguments, "-o", tmp_path / "out", "--vocab-size", 400, "--force")

    return run


def test_every_corpus_option_is_on_the_command_line():
    assert set(_OPTIONS) == set(Corpus.model_fields) - {"sources", "thinned_from"}


def test_the_same_text_gives_the_same_bytes_however_it_was_saved(train, tmp_path, english):
    texts = english[:30_000].split("\n\n")
    cells = [["n", "Text"], *enumerate(texts)]
    files = {
        "a.jsonl": as_json_lines({"text": text} for text in texts),
        "b é.CSV": as_csv([["A title"], [], *cells, ["", ""]], delimiter=";").encode("cp1252"),
        "c.tsv.gz": gzip.compress(as_csv(cells, delimiter="\t").encode("utf-16")),
    }
    results = set()
    for name, content in files.items():
        assert train(saved(tmp_path / name, content)).code == 0
        results.add((tmp_path / "out" / "tokenizer.json").read_bytes())
    assert len(results) == 1


def test_options_and_weights_reach_the_recipe(train, tmp_path, english_file):
    options = "--sample 100KB --held-out 0.1 --seed 3 --exclude a --exclude b --skip-bad"
    for name in ("a", "b", "c"):
        saved(tmp_path / "data" / name, english_file.read_bytes())
    assert train(f"{tmp_path / 'data'}::2.5", *options.split()).code == 0
    corpus = RunStore().runs()[0].record.recipe.corpus
    assert (corpus.sample_bytes, corpus.held_out, corpus.seed) == (100_000, 0.1, 3)
    assert (corpus.exclude, corpus.skip_bad, corpus.sources[0].weight) == (("a", "b"), True, 2.5)


def test_several_text_fields_are_listed(train, tmp_path):
    ran = train(saved(tmp_path / "a.csv", "title,body\nHerons,They wait\n"))
    assert ran.code != 0
    assert all(part in ran.err for part in ("--text-field", "title: Herons", "body: They wait"))


@pytest.mark.parametrize(
    ("weight", "options", "named"),
    [
        ("", ["--documents", "page"], "--documents"),
        ("", ["--sample", "lots"], "--sample"),
        ("", ["--held-out", "5"], "--held-out"),
        ("::0", [], "weight"),
    ],
)
def test_a_bad_value_is_explained(train, english_file, weight, options, named):
    ran = train(f"{english_file}{weight}", *options)
    assert ran.code != 0
    assert named in ran.err
