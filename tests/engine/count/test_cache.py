import os
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

from tests.support.pipelines import FIRST_ADDED_ID, as_counter, pipeline_with, plain
from tokstudio.corpus.reader import Reader
from tokstudio.engine.count import cache, store
from tokstudio.engine.count.cache import count_corpus
from tokstudio.recipe.corpus import Corpus
from tokstudio.recipe.recipe import Recipe
from tokstudio.workflows.train import train

PIPELINE = pipeline_with([], plain("Whitespace"), ["<s>", "</s>"])


@pytest.fixture
def counting(monkeypatch):
    spy = Mock(wraps=cache.count)
    monkeypatch.setattr(cache, "count", spy)
    return spy


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("one two two <s>\n")
    return path


def counted(file, pipeline=PIPELINE, **options):
    counts, record = count_corpus(Corpus.of(file), pipeline, **{"cache": True} | options)
    return as_counter(counts), counts.text_bytes, counts.byte_level, record


def test_the_second_time_gives_the_same_without_counting(file, counting):
    assert counted(file) == counted(file)
    assert counting.call_count == 1


def test_the_first_time_reads_the_corpus_once(file, monkeypatch):
    passes, through = [], Reader._through
    monkeypatch.setattr(Reader, "_through", lambda *args: passes.append(1) or through(*args))
    counted(file)
    assert len(passes) == 1


def test_without_the_cache_nothing_is_read_or_written(file, counting):
    counted(file, cache=False)
    assert store.usage().entries == 0
    counted(file)
    counted(file, cache=False)
    assert counting.call_count == 3


def test_an_edit_that_keeps_size_and_time_is_noticed(file):
    counted(file)
    before = file.stat()
    file.write_text("one six six <s>\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counted(file)[0] == {b"one": 1, b"six": 2, FIRST_ADDED_ID: 1}


def test_a_copy_is_served_under_its_own_name(file, counting):
    counted(file)
    record = counted(shutil.copy(file, file.with_name("copy.txt")))[-1]
    assert (counting.call_count, record.sources[0].name) == (1, "copy.txt")


def test_tokens_may_change_their_ids(file, counting):
    counted(file)
    found = counted(file, pipeline_with([], plain("Whitespace"), ["</s>", "<s>"]))[0]
    assert (counting.call_count, found[FIRST_ADDED_ID + 1], found[FIRST_ADDED_ID]) == (1, 1, 0)


def test_whatever_changes_the_pieces_counts_again(file, counting):
    counted(file)
    counted(file, pipeline_with(plain("Lowercase"), plain("Whitespace"), ["<s>", "</s>"]))
    counted(file, pipeline_with([], [], ["<s>", "</s>"]))
    counted(file, pipeline_with([], plain("Whitespace"), ["<s>", "two"]))
    counted(file, pipeline_with([], plain("Whitespace"), [("<s>", ["lstrip"]), "</s>"]))
    count_corpus(Corpus.of(file, documents="line"), PIPELINE, cache=True)
    assert counting.call_count == 6


def test_size_model_and_template_do_not(english_file, counting):
    recipe = Recipe.from_preset("bert", corpus=[english_file], vocab_size=500)
    train(recipe)
    train(recipe.updated({"model.vocab_size": 600, "template.kind": "none"}))
    words = recipe.replace(model={"type": "WordLevel"})
    assert train(words).trained == train(words, cache=False).trained
    assert counting.call_count == 2


def test_damage_anywhere_is_repaired(file):
    expected = counted(file)
    (entry,) = store.cache_folder().iterdir()
    whole = entry.read_bytes()
    for at in [*range(0, len(whole), 13), len(whole) - 1]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            entry.write_bytes(damaged)
            assert counted(file) == expected
            assert len(entry.read_bytes()) == len(whole) and entry.read_bytes() != damaged


def test_the_entry_used_longest_ago_makes_room(tmp_path, counting, monkeypatch):
    a, b, c = files = [tmp_path / f"{name}.txt" for name in "abc"]
    for path in files:
        path.write_text(path.stem)
    counted(a), counted(b)
    for entry in store.cache_folder().iterdir():
        os.utime(entry, (0, 0))
    monkeypatch.setattr(store, "LIMIT", store.usage().size)
    counted(a), counted(c), counted(a), counted(c)
    assert (counting.call_count, store.usage().entries) == (3, 2)

    b.write_text(" ".join(map(str, range(1000))))
    counted(b), counted(a), counted(c)
    assert (counting.call_count, store.usage().entries) == (4, 2)


def test_a_cache_that_cannot_be_written_does_not_stop_training(file):
    store.cache_folder().parent.write_text("in the way")
    assert counted(file)[0][b"two"] == 2


def test_the_command_shows_and_clears_it(file, cli):
    assert cli("cache").out.startswith("0 entries, 0 bytes of at most 4 GB")
    counted(file)
    (store.cache_folder() / "notes.txt").write_text("not ours")
    assert cli("cache").out.startswith("1 entry")
    assert cli("cache", "--clear").out.startswith("Removed 1 entry")
    assert [path.name for path in store.cache_folder().iterdir()] == ["notes.txt"]


def test_the_store_is_light_enough_for_the_window():
    code = "import sys, tokstudio.engine.count.store; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
