"""Model-written conversations, and tables as `datasets`, pyarrow and Spark save them."""

import json
import random
import tarfile
import zipfile

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.corpus import any_size, as_csv, as_json_lines, documents, saved  # noqa: F401
from tokstudio.corpus.errors import FieldError, RecordError
from tokstudio.corpus.formats.conversations import messages
from tokstudio.corpus.reader import Reader
from tokstudio.recipe.corpus import Corpus
from tokstudio.recipe.recipe import Recipe

CALL = {"type": "function", "function": {"name": "tide", "arguments": '{"port": "Leith"}'}}
PICTURE = {"type": "image_url", "image_url": {"url": "heron.png"}}


def part(text):
    return {"type": "text", "text": text}


#: A field's name, its turns, and their roles and texts.
CHATS = {
    "tools": (
        "messages",
        [
            {"role": "user", "content": "When is high tide?"},
            {"role": "assistant", "content": None, "tool_calls": [CALL]},
            {"role": "assistant", "tool_calls": [CALL]},
            {"role": "tool", "name": "tide", "content": "At noon"},
        ],
        [("user", "When is high tide?"), ("assistant", ""), ("assistant", ""), ("tool", "At noon")],
    ),
    "sharegpt": (
        "conversations",
        [{"from": "human", "value": "2 + 2"}, {"from": "gpt", "value": "4"}],
        [("user", "2 + 2"), ("assistant", "4")],
    ),
    "merged": (
        "conversations",
        [{"from": "Ada", "value": "Hello"}, {"role": "assistant", "content": "Good day"}],
        [("Ada", "Hello"), ("assistant", "Good day")],
    ),
    "parts": (
        "messages",
        [{"role": "user", "content": [part("What is it?"), PICTURE, part("A bird?")]}],
        [("user", "What is it?\nA bird?")],
    ),
    "mixed": (
        "messages",
        [
            {"role": "system", "content": "Be brief"},
            {"role": "user", "content": [{"type": "tool_result", "content": [part("Noon")]}]},
            {"role": "tool", "content": {"höhe": 4}},
        ],
        [("system", "Be brief"), ("user", "Noon"), ("tool", '{"höhe": 4}')],
    ),
}


def write(records, folder, kind):
    if kind == "json":
        return saved(folder / "a.json", json.dumps(records, indent=1))
    if kind == "jsonl":
        return saved(folder / "a.jsonl", as_json_lines(records))
    spelled = [
        {key: value if isinstance(value, str) else json.dumps(value) for key, value in each.items()}
        for each in records
    ]
    if kind == "csv":
        return saved(folder / "a.csv", as_csv([spelled[0], *(each.values() for each in spelled)]))
    if kind == "strings":
        pq.write_table(pa.Table.from_pylist(spelled), folder / "a.parquet")
        return folder / "a.parquet"
    features = {key: datasets.Json() for key in records[0]} if kind == "Json()" else None
    dataset = datasets.Dataset.from_list(
        records, features and datasets.Features(features), on_mixed_types="use_json"
    )
    if kind == "saved":
        dataset.save_to_disk(folder / "saved")
        return folder / "saved"
    dataset.to_parquet(folder / "a.parquet")
    return folder / "a.parquet"


@pytest.mark.parametrize("shape", CHATS)
def test_each_message_has_a_role_and_a_text(shape):
    _, turns, expected = CHATS[shape]
    assert messages(turns) == messages(json.dumps(turns)) == expected


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv", "strings", "parquet", "Json()", "saved"])
@pytest.mark.parametrize("shape", CHATS)
def test_a_conversation_needs_no_question(tmp_path, any_size, shape, kind):  # noqa: F811
    name, turns, expected = CHATS[shape]
    records = [{"id": "first-one", "source": "A forum", name: turns}] * 12
    assert (
        documents(write(records, tmp_path, kind)) == ["\n".join(text for _, text in expected)] * 12
    )


@pytest.mark.parametrize("kind", ["jsonl", "pyarrow"])
def test_random_conversations_give_their_messages(tmp_path, any_size, kind):  # noqa: F811
    rng = random.Random(0)
    plain = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good day"}]
    rare = [*CHATS["tools"][1], *CHATS["merged"][1]]
    chats = [rng.choices(plain, k=rng.randrange(4)) for _ in range(500)]
    for chat in rng.sample(chats[300:], 30):
        chat.append(rng.choice(rare))
    records = [{"messages": chat} for chat in chats]
    if kind == "pyarrow":
        pq.write_table(pa.table({"messages": chats}), path := tmp_path / "a.parquet")
    else:
        path = write(records, tmp_path, kind)
    said = [[turn.get("content") or turn.get("value", "") for turn in chat] for chat in chats]
    assert documents(path) == list(map("\n".join, said))


def test_two_conversations_are_a_question_and_both_can_be_taken(tmp_path):
    record = {"chosen": CHATS["tools"][1], "rejected": CHATS["merged"][1]}
    path = write([record], tmp_path, "jsonl")
    with pytest.raises(FieldError) as asked:
        documents(path)
    names = [each.name for each in asked.value.candidates]
    assert names == ["chosen.content", "rejected.value"]
    assert documents(path, text_field=names) == ["When is high tide?\n\n\nAt noon\nHello\nGood day"]


def test_text_that_only_sometimes_spells_a_conversation_stays_as_it_is(tmp_path):
    texts = [json.dumps(CHATS["merged"][1]), "Plain words"]
    assert documents(write([{"body": text} for text in texts], tmp_path, "jsonl")) == texts


def test_a_message_of_unknown_shape_is_a_bad_record(tmp_path):
    chats = [[{"role": "user", "content": content}] for content in ("Hello", {"words": "Hi"})]
    with pytest.raises(RecordError, match=r"line 2: the field 'messages\.content' is not text"):
        documents(write([{"messages": chat} for chat in chats], tmp_path, "jsonl"))


def test_json_columns_give_their_text(tmp_path):
    texts = ['She said "wait"\nin Zürich', "Herons"]
    assert documents(write([{"text": text} for text in texts], tmp_path, "Json()")) == texts
    path = write([{"page": {"body": text, "n": 1}} for text in texts], tmp_path, "Json()")
    assert documents(path) == documents(path, text_field="page.body") == texts


def test_the_keys_of_a_map_are_fields(tmp_path):
    pairs = [{"en": "heron", "de": "Reiher"}, {"en": "egret"}, None]
    table = pa.table({"translation": pa.array(pairs, pa.map_(pa.string(), pa.string()))})
    pq.write_table(table, path := tmp_path / "a.parquet")
    with pytest.raises(FieldError, match=r"translation\.de: Reiher"):
        documents(path)
    both = ["translation.en", "translation.de"]
    assert documents(path, text_field=both) == ["heron\nReiher", "egret", ""]


def packed(folder, kind):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    names = [path.relative_to(folder.parent).as_posix() for path in files]
    if "zip" in kind:
        with zipfile.ZipFile(target := folder.with_suffix(".zip"), "w") as archive:
            slash = "\\" if "windows" in kind else "/"
            archive.writestr(f"in{slash}", "")
            for path, name in zip(files, names, strict=True):
                archive.writestr(name.replace("/", slash), path.read_bytes())
        return target
    if "tar" in kind:
        with tarfile.open(target := folder.with_suffix(".tgz"), "w:gz") as archive:
            for path, name in sorted(zip(files, names, strict=True), key=ORDERS[kind]):
                archive.add(path, name)
        return target
    return folder


ORDERS = {"tar": None, "tar, test first": lambda pair: ("/test/" not in pair[1], pair[1])}
PACKINGS = ["folder", "zip", "windows zip", *ORDERS]


def left_out(path):
    reader = Reader(Corpus.of(path))
    list(reader.batches())
    return {each.reason for each in reader.record.sources[0].account.left_out}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("partitions", [None, ["lang"]])
def test_a_parquet_folder_gives_what_pyarrow_reads(tmp_path, packing, partitions):
    folder, found = tmp_path / "in", []
    table = pa.table({"text": ["heron", "Reiher"], "lang": ["en", "de"]})
    pq.write_to_dataset(table, folder, partitions, metadata_collector=found)
    schema = found[0].schema.to_arrow_schema()
    pq.write_metadata(schema, folder / "_common_metadata")
    pq.write_metadata(schema, folder / "_metadata", metadata_collector=found)
    saved(folder / "_delta_log" / "0.json", '{"add": {"path": "a", "stats": "b"}}\n' * 2)
    for name in ("_committed_1", "_started_1", "_SUCCESS"):
        saved(folder / name, '{"added": ["part-0"]}')
    beside = next(folder.rglob("*.parquet")).parent
    pq.write_table(table, beside / "_old.parquet")
    expected = pq.read_table(folder)["text"].to_pylist()
    saved(beside / "__init__.py", "import this")
    assert sorted(documents(packed(folder, packing))) == sorted([*expected, "import this"])


def test_an_underscore_means_nothing_among_other_files(tmp_path):
    for name in ("_notes.txt", "_posts/a.md"):
        saved(tmp_path / name, name)
    assert documents(tmp_path) == ["_notes.txt", "_posts/a.md"]


def save_splits(folder, *names):
    splits = {name: datasets.Dataset.from_dict({"text": [f"For {name}"]}) for name in names}
    datasets.DatasetDict(splits).save_to_disk(folder)
    return folder


@pytest.mark.parametrize("packing", PACKINGS)
def test_of_a_saved_dataset_dict_the_training_split_is_read(tmp_path, packing):
    folder = save_splits(tmp_path / "in", "train", "test", "validation", "extra")
    saved(folder / ".git" / "config", "[core]")
    path = packed(folder, packing)
    assert documents(path) == ["For train"]
    assert left_out(path) == {"not the training split", "dataset metadata", "hidden"}


def test_other_splits_are_read_when_named_or_when_there_is_no_training_split(tmp_path):
    assert documents(save_splits(tmp_path / "a", "train", "test") / "test") == ["For test"]
    assert documents(save_splits(tmp_path / "b", "de", "en")) == ["For de", "For en"]
    for name in ("train", "test"):
        saved(tmp_path / "c" / name / "a.txt", name)
    assert documents(tmp_path / "c") == ["test", "train"]


def test_a_recipe_of_format_1_reads_what_it_did(tmp_path):
    save_splits(tmp_path / "splits", "train", "test")
    write([{"text": "Zürich"}], tmp_path / "table", "Json()")
    saved(tmp_path / "table" / "_committed_1", "added")
    write([{"messages": CHATS["parts"][1]}], tmp_path, "jsonl")
    packed(saved(tmp_path / "in" / ".git" / "config", "[core]").parents[1], "windows zip")
    names = ("splits", "table", "a.jsonl", "in.zip")
    sources = "".join(f'[[corpus.sources]]\nlocation = "{name}"\n' for name in names)
    recipe = Recipe.load(saved(tmp_path / "old.toml", f"format = 1\n{sources}"))
    recipe.save(tmp_path / "new.toml")
    assert documents(Recipe.load(tmp_path / "new.toml").corpus) == [
        *(
            "For test",
            "For train",
            "added",
            json.dumps("Zürich"),
            "What is it?\n\nA bird?",
            "[core]",
        )
    ]
