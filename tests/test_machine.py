import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import proclimits
import pytest

import tokstudio
from tokstudio import Recipe, RecipeError, TokstudioError, machine
from tokstudio.corpus.batch import in_order
from tokstudio.jobs.messages import Request
from tokstudio.jobs.server import call
from tokstudio.machine import thread_count, using_threads
from tokstudio.progress import SILENT, Progress


@pytest.mark.parametrize(("cores", "quota", "expected"), [(96, None, 96), (96, 2.5, 3), (2, 16, 2)])
def test_the_default_honours_affinity_and_quota(monkeypatch, cores, quota, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)), raising=False)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    monkeypatch.setattr(machine, "_quota", machine._quota.__wrapped__)
    assert thread_count() == expected


def test_jobs_side_by_side_keep_their_own_number_in_their_pools():
    together = threading.Barrier(2)

    def job(count):
        with using_threads(count):
            together.wait()
            return set(in_order(lambda _: thread_count(), range(20)))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(job, (3, 37))) == [{3}, {37}]
    assert call(Request(thread_count, threads=11), SILENT) == 11 != thread_count()


@pytest.mark.parametrize("preset", ["bytelevel", "bert", "unigram"])
def test_threads_reach_the_work_and_change_no_result(english_file, preset):
    recipe, seen, trained = Recipe.from_preset(preset, [english_file], vocab_size=600), set(), set()
    for count in (1, 33):
        progress = Progress(lambda _, count=count: seen.add((count, thread_count())))
        result = tokstudio.train(recipe, cache=False, threads=count, progress=progress)
        trained.add(result.tokenizer.to_str())
    assert seen == {(1, 1), (33, 33)} and len(trained) == 1


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", True, 10**6])
def test_every_verb_refuses_a_number_that_is_none(count):
    calls = {"train": 1, "extend": 1, "shrink": 3, "retrain": 3, "encode": 3, "check": 1}
    for verb, arguments in (calls | {"compare": 2}).items():
        with pytest.raises(TokstudioError, match="number of threads"):
            getattr(tokstudio, verb)(*["unused"] * arguments, threads=count)


def test_the_command_line(cli, english_file, tmp_path, monkeypatch):
    def stop(*_, **__):
        raise TokstudioError(f"On {thread_count()} threads.")

    monkeypatch.setattr("tokstudio.workflows.train.train_and_save", stop)
    command = ["train", english_file, "-o", tmp_path / "out", "--threads"]
    assert "On 13 threads" in cli(*command, 13).err
    assert "from 1 to 1,024" in cli(*command, 0).err


@pytest.mark.parametrize("cached", [False, True])
def test_a_containers_memory_limit_stops_unigram_first(monkeypatch, tmp_path, cached):
    corpus = tmp_path / "numbers.txt"
    corpus.write_text(" ".join(f"{number:040}" for number in range(5000)))
    split = {"pre_tokenizers": [{"type": "Metaspace"}]}
    bpe, unigram = (
        Recipe.from_preset(preset, [corpus], vocab_size=400).updated(split)
        for preset in ("sentencepiece", "unigram")
    )
    if cached:
        tokstudio.train(unigram)
        monkeypatch.setattr("tokstudio.engine.count.cache.count", None)
    budget = SimpleNamespace(available=4_000_000)
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: budget)
    with pytest.raises(RecipeError, match=r"4(\.0)? MB of memory") as raised:
        tokstudio.train(unigram, cache=cached)
    if not cached:
        tokstudio.train(bpe, cache=False)
        tokstudio.train(unigram.updated(raised.value.problems[0].fix.changes), cache=False)
