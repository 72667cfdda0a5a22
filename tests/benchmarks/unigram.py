"""Unigram training: speed beside BPE and SentencePiece, and held-out tokens beside the library's.

python -m tests.benchmarks.unigram CORPUS... [--parts whole peer quality] [--megabytes 20]

`whole` trains on all of each corpus, and on its first 3 MB. The other parts sample it in passages
from end to end. The library gets less text, being far slower.
"""

import argparse
import os
import tempfile
from pathlib import Path

from tests.benchmarks.harness import head, machine, measure, print_table

PASSAGE_BYTES = 20_000


def recipe(path, size):
    from tokstudio import Recipe

    return Recipe.from_preset("unigram", path, vocab_size=size, documents="line")


def ours(path, size):
    import tokstudio

    return tokstudio.train(recipe(path, size), cache=False).trained


def preset(path, size, name="unigram"):
    import tokstudio

    tokstudio.train(tokstudio.Recipe.from_preset(name, path, vocab_size=size), cache=False)


def library(path, size):
    from tests.support.oracle import library_vocabulary
    from tokstudio.recipe.assembly.assemble import assemble

    with path.open(encoding="utf-8", newline="\n") as lines:
        return assemble(recipe(path, size), library_vocabulary(recipe(path, size), lines))


def sentencepiece(path, size):
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=path,
        model_prefix=path.with_suffix(""),
        model_type="unigram",
        vocab_size=size,
        character_coverage=1.0,
        hard_vocab_limit=False,
        num_threads=os.cpu_count(),
    )


def sample(corpus, megabytes, folder):
    """A file of training text, and lines from the passages between that are held out."""
    with corpus.open("rb") as source:
        passages = list(iter(lambda: b"".join(source.readlines(PASSAGE_BYTES)), b""))
    step = max(round(corpus.stat().st_size / megabytes / 1e6), 2)
    training = Path(folder, f"{megabytes}-{corpus.name}")
    training.write_bytes(b"".join(passages[::step]))
    return training, b"".join(passages[step // 2 :: 4 * step]).decode().splitlines(keepends=True)


def timed(contender, training, size, **options):
    small = head(training, 20_000, training.parent)
    return measure(contender, training, size, warm_up=(small, size), **options)


def whole_row(corpus, size, folder):
    small, start = head(corpus, 20_000, folder), head(corpus, 3_000_000, folder)
    unigram, bpe, little = (
        measure(preset, path, size, name, warm_up=(small, size, name), repeats=3)
        for path, name in ((corpus, "unigram"), (corpus, "bytelevel"), (start, "unigram"))
    )
    return corpus.name, unigram.seconds, round(unigram.above_idle_mb), bpe.seconds, little.seconds


def speed_row(corpus, megabytes, size, folder):
    training, _ = sample(corpus, megabytes, folder)
    mine, peer = timed(ours, training, size, repeats=2), timed(sentencepiece, training, size)
    figures = mine.seconds, peer.seconds, f"{peer.seconds / mine.seconds:.1f}x"
    memory = round(mine.above_idle_mb), round(peer.above_idle_mb)
    return corpus.name, training.stat().st_size / 1e6, *figures, *memory


def quality_row(corpus, megabytes, size, folder):
    training, held_out = sample(corpus, megabytes, folder)
    mine, peer = timed(ours, training, size), measure(library, training, size)
    sizes = [run.result.tokenizer.get_vocab_size() for run in (mine, peer)]
    tokens = [
        sum(map(len, run.result.tokenizer.encode_batch_fast(held_out, add_special_tokens=False)))
        for run in (mine, peer)
    ]
    change = f"{tokens[0] / tokens[1] - 1:+.1%}"
    megabytes = training.stat().st_size / 1e6
    return (
        corpus.name,
        megabytes,
        "{:,} / {:,}".format(*sizes),
        *tokens,
        change,
        mine.seconds,
        peer.seconds,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parts = ["whole", "peer", "quality"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--megabytes", type=float, default=20)
    parser.add_argument("--vocab-size", type=int, default=32_000)
    parser.add_argument("--library-megabytes", type=float, default=4)
    parser.add_argument("--library-vocab-size", type=int, default=16_000)
    given = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        if "whole" in given.parts:
            print_table(
                f"Whole corpora with {given.vocab_size:,} tokens",
                ["Corpus", "Unigram, s", "Above idle, MB", "Byte-level BPE, s", "Unigram, 3 MB, s"],
                (whole_row(each, given.vocab_size, folder) for each in given.corpora),
            )
        if "peer" in given.parts:
            options = given.megabytes, given.vocab_size, folder
            print_table(
                f"Unigram with {given.vocab_size:,} tokens, beside SentencePiece",
                ["Corpus", "MB", "Ours, s", "Theirs, s", "Speed-up", "Ours, MB", "Theirs, MB"],
                (speed_row(each, *options) for each in given.corpora),
            )
        if "quality" in given.parts:
            options = given.library_megabytes, given.library_vocab_size, folder
            print_table(
                "Held-out tokens, beside the library's trainer on the same pipeline",
                ["Corpus", "MB", "Sizes", "Ours", "Library", "Change", "Ours, s", "Library, s"],
                (quality_row(each, *options) for each in given.corpora),
            )


if __name__ == "__main__":
    main()
