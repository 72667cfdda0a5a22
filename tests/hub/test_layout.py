"""Which files of a dataset are read. `datasets` is the oracle, on the same files in a folder."""

import io
import random
import zipfile
from pathlib import Path

import pytest

from tests.support.corpus import documents, saved
from tests.support.remote import as_parquet, card
from tokstudio import Corpus, Recipe, Source
from tokstudio.corpus.files.listing import list_files
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.sources import Visit
from tokstudio.hub.errors import HubError, NotOnHub
from tokstudio.workflows.queries.remote import offers

NAME = "hf://datasets/ada/text"


def content(path):
    """A file that holds its own path."""
    if path.endswith(".zip"):
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            archive.writestr("rows.csv", f"text\n{path}\n")
        return out.getvalue()
    if path.endswith(".parquet"):
        return as_parquet({"text": [path]})
    if path.endswith((".json", ".jsonl")):
        return f'{{"text": "{path}"}}\n'
    return f"text\n{path}\n" if path.endswith(".csv") else path


def publish(hub, paths, *configs):
    files = {path: content(path) for path in paths.split()}
    files |= {"README.md": card(*configs) if configs else "About it."}
    hub.add("ada/text", files, kind="dataset")
    return files


def split(name, path):
    return {"split": name, "path": path}


def config(name, files=None, **more):
    return {"config_name": name, **({"data_files": files} if files else {}), **more}


LAYOUTS = [
    ("data.csv",),
    ("a.csv b.csv deep/er/c.csv .hidden/d.csv __pycache__/e.csv .f.csv config.json",),
    ("train.csv test.csv validation.csv",),
    ("my_train_file.csv my_test_file.csv dev1.csv constraints.csv testing.csv training.csv",),
    ("train_0.jsonl train_10.jsonl train_2.jsonl a-train.jsonl eval.jsonl",),
    ("data/train/b.csv data/train/a.csv data/test/a.csv data/valid_set/a.csv train.csv",),
    ("en-train/x.txt training2/y.txt pretrain/z.txt val/x.txt",),
    ("data/train-00000-of-00002.parquet data/train-00001-of-00002.parquet train_stats.json",),
    ("data/random-00000-of-00001.csv data/train-00000-of-00001-ab12.csv test.csv",),
    ("train.zip requirements.txt",),
    ("a.parquet b.parquet notes.txt load.py",),
    ("a.jsonl b.csv",),
    ("test.csv",),
    (
        "data.csv holdout.csv",
        config("default", [split("train", "data.csv"), split("test", "holdout.csv")]),
    ),
    (
        "data/abc.csv data/def.csv holdout/ghi.csv",
        config("default", [split("train", ["data/def.csv", "data/abc.csv"]), split("x", "h*/*")]),
    ),
    ("main.csv more.csv", config("main", "main.csv", default=True), config("more", "more.csv")),
    ("en/a.csv fr/a.csv", config("en", "en/*"), config("fr", "fr/*"), config("default", "*/*")),
    ("en/a.csv fr/a.csv", config("en", ["en/*.csv"]), config("fr", ["./fr/**"])),
    (
        "en/train.csv en/test.csv fr/train.csv",
        config("en", data_dir="en"),
        config("fr", data_dir="fr"),
    ),
    ("en/a.csv en/b.csv a.csv", config("only", "*.csv", data_dir="en")),
    ("x/1/a.csv x/2/b.csv x/c.csv x/3/.d.csv", config("default", "x/**/*.csv")),
    ("x/1/a.csv x/2/b.csv x/c.csv", config("default", "x/[2-3]/?.csv")),
    ("train.csv test.csv", config("default", sep=",")),
]


def oracle(folder, files, *, data_dir=None):
    """The files of each split of each subset, and the default subset."""
    import datasets

    for name, data in files.items():
        saved(folder / name, data)

    def builder(name):
        options = {"cache_dir": str(folder.parent / "cache"), "data_dir": data_dir}
        return datasets.load_dataset_builder(str(folder), name, **options)

    found = {
        (name, str(split)): list(dict.fromkeys(str(Path(p).relative_to(folder)) for p in paths))
        for name in (["default"] if data_dir else datasets.get_dataset_config_names(str(folder)))
        for split, paths in builder(None if data_dir else name).config.data_files.items()
    }
    try:
        return found, builder(None).config.name
    except ValueError:
        return found, None


def ours(location="ada/text"):
    found = offers(Source(kind="hub", location=location))
    files = {
        (each.subset or "default", each.split): [
            file.inside for file in list_files(Visit(Corpus(), each.source))
        ]
        for each in found
    }
    assert [each.files for each in found] == list(map(len, files.values()))
    return files, next((each.subset or "default" for each in found if each.is_default), None)


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[0][:30])
def test_the_files_that_load_dataset_reads(hub, tmp_path, layout):
    expected, default = oracle(tmp_path / "text", publish(hub, *layout))
    assert ours() == (expected, default)
    assert hub.fetched() == 0
    if default:
        paths = expected.get((default, "train")) or expected[default, "test"]
        assert documents(NAME) == paths


def test_random_names_fall_into_the_same_splits(hub, tmp_path):
    chance = random.Random(0)
    words = ["train", "training", "test", "dev", "val", "eval", "x", "pre", "1", "-", "_", "/", "/"]
    for trial in range(12):
        names = ("".join(chance.choices(words, k=4)).strip("/_") + ".csv" for _ in range(5))
        paths = " ".join({name.replace("//", "/") for name in names} - {".csv"})
        expected, _ = oracle(tmp_path / f"t{trial}", publish(hub, paths))
        assert ours()[0] == expected


def test_a_folder_is_a_data_dir(hub, tmp_path):
    files = publish(hub, "en/train.csv en/test.csv english/train.csv")
    assert ours("ada/text/en")[0] == oracle(tmp_path / "text", files, data_dir="en")[0]


@pytest.mark.parametrize(
    ("paths", "data"),
    [
        ("part-0.jsonl part-1.jsonl train_stats.json", "part-0.jsonl part-1.jsonl"),
        ("data.zip requirements.txt LICENSE.txt", "data.zip"),
    ],
)
def test_a_stray_file_is_not_the_corpus_though_load_dataset_would_take_it(hub, paths, data):
    publish(hub, paths)
    assert documents(NAME) == data.split()


def test_a_file_in_another_format_is_in_the_account(hub):
    publish(hub, "a.parquet b.parquet notes.txt")
    list((reader := Reader(Corpus.of(NAME))).batches())
    assert "notes.txt (not in the dataset's main format)" in reader.record.notes()[0]
    assert documents(NAME, include="*.txt") == ["notes.txt"]


@pytest.mark.parametrize(
    ("rest", "paths"),
    [
        ("/en/test.csv", "en/test.csv"),
        ("/*/test.csv", "en/test.csv fr/test.csv"),
        ("/**.csv", "en/test.csv en/train.csv fr/test.csv"),
        ("@v1", "old.csv"),
        ("@refs/convert/parquet/default", "default/train/0000.parquet"),
        ("@refs%2Fconvert%2Fparquet/default/*/*.parquet", "default/train/0000.parquet"),
    ],
)
def test_files_patterns_and_revisions(hub, rest, paths):
    publish(hub, "en/train.csv en/test.csv fr/test.csv")
    converted = "default/train/0000.parquet"
    hub.repos["dataset", "ada/text"].revisions = {
        "v1": {"old.csv": content("old.csv").encode()},
        "refs/convert/parquet": {converted: content(converted)},
    }
    assert documents(NAME + rest) == paths.split()


def test_a_choice_that_is_missing_or_wrong_lists_the_right_ones(hub):
    publish(hub, "en/a.csv no/a.csv", config("en", "en/*"), config("no", "no/*"))
    with pytest.raises(HubError, match=r"none is its default.*--subset: en, no$"):
        documents(NAME)
    with pytest.raises(HubError, match=r"no subset 'fr'.*en, no$"):
        documents(NAME, subset="fr")
    with pytest.raises(HubError, match=r"no split 'test'.*--split: train$"):
        documents(NAME, subset="en", split="test")
    with pytest.raises(NotOnHub, match="no such revision"):
        documents(f"{NAME}@v9")
    with pytest.raises(HubError, match="no data files at de/"):
        documents(f"{NAME}/de/*")
    own = Source(kind="hub", location="ada/text", subset="no")
    assert documents([NAME, own], subset="en") == ["en/a.csv", "no/a.csv"]


@pytest.mark.parametrize("top", ["configs: [", "configs: 3", "configs: [{data_files: [{a: b}]}]"])
def test_a_damaged_card_says_how_to_do_without_it(hub, top):
    hub.add("ada/text", {"README.md": f"---\n{top}\n---\n", "a.txt": "a"}, kind="dataset")
    with pytest.raises(HubError, match="Name the files yourself"):
        documents(NAME)
    assert documents(f"{NAME}/*.txt") == ["a"]


def test_a_recipe_of_format_1_reads_what_it_read(hub, tmp_path):
    held = [split("train", "data.csv"), split("test", "holdout.jsonl")]
    files = publish(hub, "data.csv holdout.jsonl more.zip", config("default", held))
    old = 'format = 1\ncorpus = { sources = [{ kind = "hub", location = "ada/text" }] }'
    Recipe.load(saved(tmp_path / "old.toml", old)).save(tmp_path / "new.toml")
    corpus = Recipe.load(tmp_path / "new.toml").corpus
    assert documents(corpus) == ["data.csv", "holdout.jsonl"]
    # Its hash was that of the same files in a folder.
    for name in ("data.csv", "holdout.jsonl"):
        saved(tmp_path / "copy" / name, files[name])
    readers = [Reader(corpus), Reader(Corpus.of(tmp_path / "copy"))]
    assert len({r.fingerprint() and r.record.sources[0].hash for r in readers}) == 1
