"""Every job on a large vocabulary, in loads: the time of `tokenizers.Tokenizer.from_file`.

python -m tests.benchmarks.vocabularies CORPUS... [--tokenizers FOLDER...] [--jobs NAME...]

Without folders, it takes XLM-R and a 256,000-entry byte-level BPE that it trains on the corpora.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import tokenizers

import tokstudio
from tests.benchmarks.harness import machine, print_table, spread_sample

TEXT_BYTES = 3_000_000
JOBS = {
    "check": lambda folder, text, _: tokstudio.check(folder, text),
    "encode": lambda folder, text, out: tokstudio.encode(folder, text, out / "ids.parquet"),
    "extend": lambda folder, text, _: tokstudio.extend(folder, text, 2000, cache=False),
    "shrink": lambda folder, text, _: tokstudio.shrink(folder, text, 64_000, cache=False),
    "preview": lambda folder, _, __: tokstudio.preview(folder, "The heron follows the tide."),
    "compare": lambda folder, text, _: tokstudio.compare(folder, text),
    "extend and export": lambda *given: JOBS["extend"](*given).save_pretrained(given[2]),
}


def seconds(job, *args):
    """Each call opens the tokenizer anew. The first may compile, and is not counted."""
    times = []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            result = job(*args, Path(out))
            times.append(time.perf_counter() - started)
            del result
    return statistics.median(times[1:])


def row(folder, text, jobs):
    load = seconds(lambda _: tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")))
    return [folder.name, load, *(seconds(JOBS[job], folder, text) / load for job in jobs)]


def usual_tokenizers(corpora, scratch):
    from huggingface_hub import snapshot_download

    recipe = tokstudio.Recipe.from_preset(corpus=corpora, vocab_size=256_000)
    yield tokstudio.train(recipe, cache=False).save_pretrained(scratch / "bytelevel")
    name, files = "xlm-roberta-base", ["tokenizer*.json", "config.json"]
    snapshot_download(f"FacebookAI/{name}", allow_patterns=files, local_dir=scratch / name)
    yield scratch / name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--tokenizers", type=Path, nargs="+")
    parser.add_argument("--jobs", choices=JOBS, nargs="+", default=list(JOBS))
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TOKSTUDIO_HOME"] = scratch
        text = spread_sample(options.corpora[0], TEXT_BYTES, scratch)
        folders = options.tokenizers or usual_tokenizers(options.corpora, Path(scratch))
        rows = (row(folder, text, options.jobs) for folder in folders)
        print_table("Loads", ["Tokenizer", "One load, s", *options.jobs], rows)


if __name__ == "__main__":
    main()
