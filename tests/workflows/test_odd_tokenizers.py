"""Files and texts at the edge of what the library takes give its result, or a message."""

import json
import random

import pyarrow.parquet as pq
import pytest
from tokenizers import AddedToken

import tokstudio
from tests.support.specimens import specimen
from tokstudio import Source, TokstudioError
from tokstudio.corpus.batch import Batch
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.workflows.open import open_tokenizer


def pasted(text):
    return [Source(kind="text", location=text)]


def test_a_line_end_that_strips_both_sides_swallows_the_next(tmp_path):
    backend = specimen("gpt2").trained.new_backend()
    backend.add_tokens([AddedToken("\n", lstrip=True, rstrip=True)])
    tokstudio.encode(backend, pasted("a\n\n\nb"), tmp_path / "ids.parquet")
    ids = [backend.token_to_id(token) for token in "a\nb"]
    assert pq.read_table(tmp_path / "ids.parquet")["input_ids"].to_pylist() == [ids]
    assert tokstudio.compare(backend, pasted("a\n\n\nb"))[0].overall.tokens == 3


@pytest.mark.parametrize("seed", range(24))
def test_added_tokens_of_white_space_are_cut_as_the_library_cuts_them(seed):
    draw, backend = random.Random(seed), specimen("gpt2", 260).trained.new_backend()
    for content in draw.sample(["\n", "  ", "\t", " a", "b\n", "<x>"], 3):
        flags = {name: draw.random() < 0.5 for name in ("lstrip", "rstrip", "normalized")}
        # The library panics on white space that strips only to its left, after one that strips.
        flags["rstrip"] |= flags["lstrip"] and content.isspace()
        backend.add_tokens([AddedToken(content, **flags)])
    texts = ["".join(draw.choices(["a", "b", "\n", " ", "\t", "<x>"], k=9)) for _ in range(200)]
    ids, bounds = BulkEncoder(open_tokenizer(backend)).encode(Batch.of(texts))
    for text, start, end in zip(texts, bounds, bounds[1:], strict=False):
        assert ids[start:end].tolist() == backend.encode(text).ids, text


@pytest.mark.parametrize(("stated", "kept"), [(None, "right"), ("up", "right"), ("left", "left")])
def test_a_truncation_side_that_is_no_side_is_left_behind(stated, kept, tmp_path):
    folder = specimen("gpt2").save_pretrained(tmp_path / "base")
    config = folder / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"truncation_side": stated}))
    out = tokstudio.extend(folder, whole_words=["heron"]).save_pretrained(tmp_path / "out")
    assert json.loads((out / config.name).read_text())["truncation_side"] == kept


def with_id(number, tmp_path):
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "a": 1, "b": number}, "unk_token": "[UNK]"}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    return tmp_path / "tokenizer.json"


@pytest.mark.parametrize("number", [5, 2**30, 2**32 - 1])
def test_check_names_a_hole_in_the_ids(number, tmp_path):
    found = tokstudio.check(with_id(number, tmp_path), pasted("b"))
    (failed,) = [each for each in found if each.status == "fail"]
    assert (failed.name, f"{number}" in failed.example) == ("ids", True)


@pytest.mark.parametrize("number", [2**30, 2**31 + 5])
def test_an_id_that_no_model_could_take_is_refused(number, tmp_path):
    file = with_id(number, tmp_path)
    for job in (
        lambda: tokstudio.encode(file, pasted("b"), tmp_path / "ids.parquet"),
        lambda: tokstudio.compare(file, pasted("b")),
        lambda: tokstudio.extend(file, pasted("c"), 1),
        lambda: tokstudio.shrink(file, pasted("b"), 2),
    ):
        with pytest.raises(TokstudioError, match=r"too high|ids are broken"):
            job()


def test_an_endless_run_of_marks_is_refused(tmp_path):
    (tmp_path / "marks.txt").write_bytes(("a" + "\u0301" * 2_100_000).encode())
    with pytest.raises(TokstudioError, match="combining marks"):
        tokstudio.encode(specimen("unigram"), tmp_path / "marks.txt", tmp_path / "ids.parquet")
    assert not (tmp_path / "ids.parquet").exists()
