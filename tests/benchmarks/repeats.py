"""What it costs to count each distinct line once, and to train on a frequency list.

    python -m tests.benchmarks.repeats CORPUS...

The frequency list is that of the first corpus's words.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter

import tokstudio
from tests.benchmarks.harness import machine


def trained(path, runs=3, **options):
    """The least seconds, and the record."""
    recipe, seconds = tokstudio.Recipe.from_preset("bytelevel", path, **options), []
    for _ in range(runs):
        started = perf_counter()
        record = tokstudio.train(recipe, cache=False).record
        seconds.append(perf_counter() - started)
    return min(seconds), record.corpus


def main(paths):
    print(machine())
    for path in paths:
        plain, _ = trained(path)
        distinct, record = trained(path, distinct_lines=True)
        print(f"{path.name}: {plain:.2f} s; each line once {distinct:.2f} s. {record.summary()}")
    words = Counter(paths[0].read_text(encoding="utf-8").replace('"', " ").split())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "words.txt")
        for factor in (1, 10**8):
            lines = (f"{word}\t{count * factor}\n" for word, count in words.items())
            path.write_text("word\tcount\n" + "".join(lines), encoding="utf-8")
            print(f"{len(words):,} words, counts times {factor:,}: {trained(path)[0]:.2f} s")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
