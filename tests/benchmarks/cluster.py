"""A cluster on loopback beside local work: `python -m tests.benchmarks.cluster CORPUS`.

Every figure is warm, and the best of several runs. It needs two cores that it can pin workers to.
"""

import argparse
import os
import tempfile
import time

import psutil

import tokstudio
from tests.benchmarks.harness import machine, print_table
from tests.support.cluster import Processes
from tokstudio.engine.count.cache import count_corpus
from tokstudio.machine import using_threads
from tokstudio.recipe.assembly.assemble import pipeline_of

HEADINGS = ["", "Wall s", "Client CPU s", "Scheduler CPU s", "Workers CPU s"]


def timed(work, repeats, dask=None):
    groups = [[psutil.Process()], [], []]
    if dask:
        groups[1:] = (
            [psutil.Process(p.pid) for p in each] for each in ([dask.scheduler], dask.workers)
        )

    def clocks():
        used = (sum(sum(each.cpu_times()[:2]) for each in group) for group in groups)
        return time.perf_counter(), *used

    runs = []
    for _ in range(repeats + 1):
        before = clocks()
        work()
        runs.append([float(after - start) for start, after in zip(before, clocks(), strict=True)])
    return min(runs[1:])


def rows(recipe, repeats):
    pipeline, cores, files = pipeline_of(recipe), sorted(os.sched_getaffinity(0)), set()

    def train(**options):
        result = tokstudio.train(recipe, cache=False, **options)
        files.add(result.tokenizer.to_str())

    def count(cluster=None):
        count_corpus(recipe.corpus, pipeline, cluster=cluster)

    yield "Train, local, 2 threads", *timed(lambda: train(threads=2), repeats)
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as dask:
        dask.start(workers=1, threads=2)
        yield (
            "Train, 1 worker of 2 threads",
            *timed(lambda: train(cluster=dask.address), repeats, dask),
        )
    assert len(files) == 1
    with using_threads(1):
        yield "Count, local, 1 thread", *timed(count, repeats)
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as dask:
        dask.start(workers=0)
        for number, core in enumerate(cores[:2], 1):
            worker = psutil.Process(dask.add([folder]).workers[-1].pid)
            for thread in worker.threads():
                os.sched_setaffinity(thread.id, {core})
            yield f"Count, {number} of one core", *timed(lambda: count(dask.address), repeats, dask)


def growth(recipe, path):
    """How the distinct pieces grow with the text, in samples from all over it."""
    size = os.path.getsize(path)  # noqa: PTH202
    for part in (64, 16, 4, 1):
        corpus = recipe.corpus.replace(sample_bytes=size // part if part > 1 else 0)
        counts, _ = count_corpus(corpus, pipeline_of(recipe))
        yield counts.text_bytes / 1e6, len(counts), len(counts.data) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--documents", default="file")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--growth", action="store_true", help="only count distinct pieces")
    given = parser.parse_args()
    recipe = tokstudio.Recipe.from_preset("bytelevel", [given.corpus], documents=given.documents)
    print(machine())
    if given.growth:
        print_table("Growth", ["Text MB", "Pieces", "Their MB"], growth(recipe, given.corpus))
    else:
        print_table("Cluster", HEADINGS, rows(recipe, given.repeats))


if __name__ == "__main__":
    main()
