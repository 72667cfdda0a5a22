"""Counting speed for many pipelines, and a check of every step on every code point.

    python -m tests.benchmarks.counting CORPUS... [--sweep]

Each corpus is a UTF-8 text file, read with one document a line. The library is timed on the
first 10 MB, with a word list for a model, because that training is all counting.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks.harness import head, machine, measure, print_table
from tests.support import pipelines as steps
from tests.support.pipelines import byte_level, metaspace, pipeline_with, plain, replace, split
from tokstudio.recipe.splits import JOINERS

LIBRARY_BYTES = 10_000_000
_STRIP = {"type": "Strip", "strip_left": True, "strip_right": True}
PIPELINES = {
    "gpt2": pipeline_with([], [byte_level()]),
    "bytelevel": pipeline_with([], [split(JOINERS), byte_level(False)]),
    "sentencepiece": pipeline_with([], [metaspace("never")]),
    "bert": pipeline_with([steps.bert_normalizer(strip=False)], plain("BertPreTokenizer")),
    "unigram": pipeline_with(plain("NFKC"), [metaspace("always")]),
    "scripts": pipeline_with([], plain("UnicodeScripts", "Whitespace")),
    "backreference": pipeline_with([], [split(r"(\W)\1*|\w+")]),
    "graphemes in Split (library)": pipeline_with([], [split(r"\w+|\X")]),
    "line breaks in Replace (library)": pipeline_with([replace(r"\R", " ")], plain("Whitespace")),
    "Strip, then marker at the start (library)": pipeline_with([_STRIP], [metaspace("first")]),
}


def ours(path, name):
    from tokstudio.engine.count.cache import count_corpus
    from tokstudio.recipe.corpus import Corpus

    corpus = Corpus.of(path, documents="line")
    return len(count_corpus(corpus, PIPELINES[name], cache=False)[0])


def library(path, name):
    from tokenizers import Tokenizer, trainers

    model = {"type": "WordLevel", "vocab": {}, "unk_token": "?"}
    tokenizer = Tokenizer.from_str(json.dumps(PIPELINES[name].json() | {"model": model}))
    tokenizer.train([str(path)], trainers.WordLevelTrainer(show_progress=False))


def speeds(path, folder):
    tiny, short = head(path, 100_000, folder), head(path, LIBRARY_BYTES, folder)
    for name in PIPELINES:
        text = short if name.endswith("(library)") else path
        us = measure(ours, text, name, warm_up=(tiny, name), repeats=2)
        theirs = measure(library, short, name, warm_up=(tiny, name))
        rates = text.stat().st_size / 1e6 / us.seconds, short.stat().st_size / 1e6 / theirs.seconds
        yield [name, *rates, rates[0] / rates[1], us.result, round(us.above_idle_mb)]


def sweep():
    texts = steps.code_points("a{0}{0}\u0323 ", every=True)
    specs = [pipeline_with([step]) for step in steps.NORMALIZERS]
    for pipeline in specs + [pipeline_with([], [step]) for step in steps.PRE_TOKENIZERS]:
        for first in range(0, len(texts), 256):
            steps.assert_same_pieces(pipeline, texts[first : first + 256])
        (step,) = pipeline["normalizer"]["normalizers"] + pipeline["pre_tokenizer"]["pretokenizers"]
        yield [f"`{json.dumps(step)}`".replace("|", r"\|"), "identical"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="*", type=Path)
    parser.add_argument("--sweep", action="store_true", help="slow: the library sets the pace")
    options = parser.parse_args()
    print(machine())
    headings = ["pipeline", "MB/s", "library, MB/s", "times faster", "pieces", "above idle, MB"]
    with tempfile.TemporaryDirectory() as folder:
        for path in options.corpora:
            print_table(f"Reading and counting {path.stem}", headings, speeds(path, folder))
    if options.sweep:
        print_table("Every code point", ["step", "pieces"], sweep())


if __name__ == "__main__":
    main()
