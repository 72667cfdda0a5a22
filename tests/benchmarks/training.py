"""Training speed and memory, beside the tokenizers library, gigabpe and gigatoken.

    python -m tests.benchmarks.training CORPUS... [--parts peers exact pipelines scaling superwords]

Each corpus is a UTF-8 text file, read with one document a line. One whose name starts with "dna"
is trained with the dna preset, and takes part in `scaling` alone.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks.harness import (
    head,
    machine,
    measure,
    print_table,
    whole_command,
    whole_process,
)

SIZE = 32_000
WARM_UP_BYTES = 200_000


def _split(pattern):
    steps = [{"type": "Split", "pattern": pattern}, {"type": "ByteLevel", "use_regex": False}]
    return "gpt2", {"pre_tokenizers": steps}


#: Pipelines beside the presets: the preset that each starts from, and what it changes.
CUSTOM = {
    "regex": _split(r" ?\p{Lu}?\p{Ll}+| ?\p{L}+|\d{1,2}| ?[^\s\w]+|\s+"),
    "backreference": _split(r"(\W)\1+| ?\w+|\W"),
    "nfkc-lowercase": ("gpt2", {"normalizers": [{"type": "NFKC"}, {"type": "Lowercase"}]}),
    "scripts": (
        "wordlevel",
        {"pre_tokenizers": [{"type": "WhitespaceSplit"}, {"type": "UnicodeScripts"}]},
    ),
}
PIPELINES = ["gpt2", "bytelevel", "sentencepiece", "wordlevel", "bert", "bpe", *CUSTOM]


def recipe_for(path, pipeline, **options):
    from tokstudio import Recipe

    if pipeline == "dna":
        return Recipe.from_preset("dna", [path])
    preset, changes = CUSTOM.get(pipeline, (pipeline, {}))
    recipe = Recipe.from_preset(preset, [path], vocab_size=SIZE, documents="line")
    # The peers have no minimum frequency, and the library is given the recipe's.
    recipe = recipe.with_options(min_frequency=1)
    return recipe.with_options(**options).updated(changes)


def ours(path, pipeline="gpt2"):
    import tokstudio

    return tokstudio.train(recipe_for(path, pipeline), cache=False).trained.tokenizer_json


def library(path, pipeline="gpt2"):
    from tests.support.oracle import library_trainer

    tokenizer, trainer = library_trainer(recipe_for(path, pipeline))
    tokenizer.train([str(path)], trainer)
    return tokenizer.to_str()


def gigabpe(path):
    import gigabpe

    gigabpe.train_bpe([str(path)], SIZE, special_tokens=["<|endoftext|>"], pretokenizer="bytelevel")


def gigatoken(path):
    import gigatoken

    gigatoken.train_bpe(str(path), SIZE, ["<|endoftext|>"], separator=b"\n")


def learned(tokenizer_json):
    model = json.loads(tokenizer_json)["model"]
    return model["vocab"], model.get("merges")


class Benchmark:
    def __init__(self, corpora, folder, repeats, pipelines):
        self.corpora, self.folder = corpora, folder
        self.texts = [path for path in corpora if not path.name.startswith("dna")]
        self.repeats, self.pipeline_names = repeats, pipelines

    def warm(self, contender, path, *args):
        warm_up = head(path, WARM_UP_BYTES, self.folder), *args
        return measure(contender, path, *args, warm_up=warm_up, repeats=self.repeats)

    def peers(self):
        def row(path):
            us, *peers = (self.warm(contender, path) for contender in (ours, gigabpe, gigatoken))
            options = "--preset", "gpt2", "--documents", "line", "--no-cache"
            output = tempfile.mkdtemp(dir=self.folder)
            return [
                path.stem,
                round(path.stat().st_size / 1e6),
                *(measured.seconds for measured in (us, *peers)),
                min(peer.seconds for peer in peers) / us.seconds,
                round(us.above_idle_mb),
                *(round(peer.peak_mb) for peer in peers),
                whole_command("train", path, "-o", output, *options),
                whole_process(gigabpe, path),
            ]

        headings = ["corpus", "MB", "tokstudio, s", "gigabpe, s", "gigatoken, s", "times faster"]
        headings += ["tokstudio above idle, MB", "gigabpe peak, MB", "gigatoken peak, MB"]
        headings += ["whole command with checks and export, s", "whole gigabpe process, s"]
        print_table("The gpt2 preset beside its peers", headings, map(row, self.texts))

    def exact(self):
        self._beside_library("The gpt2 preset beside the library", self.texts, ["gpt2"])

    def pipelines(self):
        self._beside_library("Pipelines beside the library", self.texts[:1], self.pipeline_names)

    def _beside_library(self, title, paths, pipelines):
        def rows():
            for path in paths:
                plain = self.warm(ours, path)
                for pipeline in pipelines:
                    us = plain if pipeline == "gpt2" else self.warm(ours, path, pipeline)
                    warm_up = head(path, WARM_UP_BYTES, self.folder), pipeline
                    theirs = measure(library, path, pipeline, warm_up=warm_up)
                    yield [
                        path.stem,
                        pipeline,
                        us.seconds,
                        us.seconds / plain.seconds,
                        theirs.seconds,
                        theirs.seconds / us.seconds,
                        round(us.above_idle_mb),
                        round(theirs.above_idle_mb),
                        _agreement(learned(us.result), learned(theirs.result)),
                    ]

        headings = ["corpus", "pipeline", "tokstudio, s", "against our gpt2", "library, s"]
        headings += ["times faster", "tokstudio, MB", "library, MB", "vocabulary and merges"]
        print_table(title, headings, rows())

    def scaling(self):
        def row(path):
            pipeline = "gpt2" if path in self.texts else "dna"
            tenth = head(path, path.stat().st_size // 10, self.folder)
            small, large = (self.warm(ours, part, pipeline) for part in (tenth, path))
            times = [small.seconds, large.seconds, large.seconds / small.seconds]
            return [path.stem, *times, round(small.above_idle_mb), round(large.above_idle_mb)]

        headings = ["corpus", "a tenth, s", "all, s", "ratio", "a tenth, MB", "all, MB"]
        print_table("Ten times the input", headings, map(row, self.corpora))

    def superwords(self):
        def row(path, documents):
            plain, spanning = (
                measure(
                    train_holding_out,
                    *(path, preset, documents),
                    warm_up=(head(path, 10 * WARM_UP_BYTES, self.folder), preset, documents),
                    summary=held_out_tokens,
                )
                for preset in ("bytelevel", "superword")
            )
            return [
                path.stem,
                documents,
                plain.result,
                spanning.result,
                f"{1 - spanning.result / plain.result:.1%}",
                plain.seconds,
                spanning.seconds,
                round(spanning.above_idle_mb),
            ]

        headings = ["corpus", "document", "bytelevel tokens", "superword tokens", "fewer"]
        headings += ["bytelevel, s", "superword, s", "superword, MB"]
        rows = (row(path, documents) for path in self.texts for documents in ("file", "line"))
        print_table("Superwords, on held-out text", headings, rows)


def train_holding_out(path, preset, documents):
    import tokstudio

    share = min(0.1, 4e6 / path.stat().st_size)
    recipe = recipe_for(path, preset, documents=documents, held_out=share)
    return tokstudio.train(recipe, cache=False)


def held_out_tokens(result):
    """Counted by the library, which must also decode every text exactly."""
    from tokstudio.corpus.reader import Reader

    total = 0
    for batch in Reader(result.record.recipe.corpus, part="held_out").batches():
        texts = batch.texts()
        ids = [encoding.ids for encoding in result.tokenizer.encode_batch_fast(texts)]
        assert result.tokenizer.decode_batch(ids, skip_special_tokens=False) == texts
        total += sum(map(len, ids))
    return total


def _agreement(us, theirs):
    shared = len(us[0].keys() & theirs[0].keys())
    return "identical" if us == theirs else f"{shared:,} of {len(us[0]):,} tokens shared"


def main():
    parts = ["peers", "exact", "pipelines", "scaling", "superwords"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--pipelines",
        nargs="+",
        choices=PIPELINES,
        default=PIPELINES,
        help="for the part of that name, which reads only the first corpus",
    )
    parser.add_argument("--repeats", type=int, default=3, help="the library always runs once")
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options.corpora, folder, options.repeats, options.pipelines)
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
