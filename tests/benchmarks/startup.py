"""A whole `tokstudio train` on a tiny file, beside a process that only loads its result.

python -m tests.benchmarks.startup CORPUS
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import head, machine, print_table, whole_command

LOAD = "from transformers import AutoTokenizer; AutoTokenizer.from_pretrained({!r})"


def loading(folder):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", LOAD.format(str(folder))], capture_output=True, check=True
    )
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tiny = head(options.corpus, 600, folder)
        outputs = [Path(folder, str(number)) for number in range(options.repeats + 1)]
        # In turns, so that both meet the same noise. The first turn may have to compile.
        turns = [
            (whole_command("train", tiny, "-o", output, "--no-cache"), loading(output))
            for output in outputs
        ]
    train, load = map(statistics.median, zip(*turns[1:], strict=True))
    print(machine())
    headings = ["`tokstudio train`, s", "Loading with AutoTokenizer, s", "Ratio"]
    print_table("From start to exit", headings, [[train, load, train / load]])


if __name__ == "__main__":
    main()
