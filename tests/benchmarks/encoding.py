"""Encoding a corpus, beside datasets.map, tokenizers 1.0 and gigatoken.

    python -m tests.benchmarks.encoding CORPUS... [--tokenizers PRESET_OR_NAME...] [--lines N...]

Each preset is trained on the corpus first. Every timed run starts with a new tokenizer, so no
contender has seen a word before.

From file to file, both sides load the tokenizer, read Parquet, and write chunks to Parquet.
datasets.map gets every nth document, and its time is scaled up to the whole corpus, with what it
takes for a single document counted only once. In encoding alone, the tokenizer is loaded and the
text is in memory, in the form that each contender takes quickest.
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import head, machine, measure, print_table, whole_command
from tests.support.environments import environment, run_in

PRESETS = ["gpt2", "bytelevel", "sentencepiece", "bert", "unigram"]
CHUNKS = {"max_length": 1024, "stride": 128}
LIBRARY_ONLY = "library only"
REPEATS = 2
GROUP_BYTES = 4_000_000
#: Text in one call of tokenizers 1.0.
BATCH_MB = 8
TRAINING_BYTES = 20_000_000


def documents(path, lines):
    with Path(path).open(encoding="utf-8") as file:
        return list(iter(lambda: "".join(itertools.islice(file, lines)), ""))


def as_parquet(texts, name, folder):
    """The file, and the megabytes of text in it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    target, size = Path(folder, f"{name}.parquet"), sum(len(text.encode()) for text in texts)
    rows = max(1, len(texts) * GROUP_BYTES // size)
    pq.write_table(pa.table({"text": texts}), target, row_group_size=rows)
    return target, size / 1e6


def prepared(name, corpus, folder):
    """The folder of a preset that is trained on the corpus, or of any other tokenizer."""
    import tokstudio
    from tokstudio.hub.download import tokenizer_files
    from tokstudio.recipe.presets import PRESETS

    if name != LIBRARY_ONLY and name not in PRESETS:
        return Path(name) if Path(name).exists() else tokenizer_files(name)
    preset = "gpt2" if name == LIBRARY_ONLY else name
    text = head(corpus, TRAINING_BYTES, folder) if preset == "unigram" else corpus
    recipe = tokstudio.Recipe.from_preset(preset, corpus=[text], documents="line")
    if name == LIBRARY_ONLY:  # Dropout is random, so nothing can be looked up.
        recipe = recipe.updated({"model.dropout": 0.01})
    target = Path(tempfile.mkdtemp(dir=folder))
    tokstudio.train(recipe, cache=False).save_pretrained(target)
    return target


def our_file(tokenizer, source, output):
    from tokstudio.dataset.passes import cached_encoder
    from tokstudio.workflows import encode

    cached_encoder.cache_clear()
    return encode.encode(tokenizer, source, output, force=True, **CHUNKS).totals.rows


def mapped_file(tokenizer, source, output):
    os.environ["TRANSFORMERS_NO_ADVISORY_WARNINGS"] = "1"
    import datasets
    from transformers import AutoTokenizer

    loaded = AutoTokenizer.from_pretrained(tokenizer)
    with tempfile.TemporaryDirectory(dir=Path(output).parent) as cache:
        dataset = datasets.Dataset.from_parquet(str(source), cache_dir=cache)
        dataset = dataset.map(
            lambda batch: loaded(
                batch["text"], truncation=True, return_overflowing_tokens=True, **CHUNKS
            ),
            batched=True,
            remove_columns=dataset.column_names,
        )
        dataset.to_parquet(output)
        return len(dataset)


def mapped_seconds(tokenizer, sources, output):
    """The seconds for each source, after a first run that imports."""
    times = []
    for source in (sources[0], *sources):
        started = time.perf_counter()
        mapped_file(tokenizer, source, output)
        times.append(time.perf_counter() - started)
    return times[1:]


def our_ids(tokenizer, source):
    import tokstudio
    from tokstudio.corpus.reader import Reader
    from tokstudio.dataset.documents import encoded
    from tokstudio.engine.encode.bulk import BulkEncoder
    from tokstudio.progress import SILENT

    opened = tokstudio.open_tokenizer(tokenizer)
    rows, runs = list(Reader(tokstudio.Corpus.of(source)).rows()), []
    list(encoded(BulkEncoder(opened), rows[:1], SILENT))  # Loads the compiled code.
    for _ in range(REPEATS):
        encoder, started = BulkEncoder(opened), time.perf_counter()
        tokens = sum(len(stretch.runs[0][0]) for stretch in encoded(encoder, rows, SILENT))
        runs.append((time.perf_counter() - started, tokens))
    return min(runs)


def gigatoken_ids(tokenizer, texts):
    import awkward
    import gigatoken

    texts, runs = awkward.Array(json.loads(Path(texts).read_bytes())), []
    for _ in range(REPEATS):
        try:
            loaded = gigatoken.Tokenizer(str(tokenizer))
        except Exception:  # It takes only some kinds of tokenizer.
            return None
        started = time.perf_counter()
        ids = loaded.encode_batch(texts, parallel=True)
        runs.append((time.perf_counter() - started, int(awkward.count(ids))))
    return min(runs)


def file_to_file(texts, source, tokenizers, folder, mapped_mb):
    sample, sample_mb = as_parquet(texts[:: max(1, round(source[1] / mapped_mb))], "sample", folder)
    single, _ = as_parquet([max(texts[:10], key=len)], "single", folder)
    output = Path(folder, "ids.parquet")
    options = [f"--{key.replace('_', '-')}={value}" for key, value in CHUNKS.items()]
    for name, tokenizer in tokenizers.items():
        file, size = (sample, sample_mb) if name == LIBRARY_ONLY else source
        warm_up = (tokenizer, sample if name != LIBRARY_ONLY else single, output)
        ours = measure(our_file, tokenizer, file, output, warm_up=warm_up, repeats=REPEATS).seconds
        command = whole_command("encode", tokenizer, file, "-o", output, "--force", *options)
        fixed, sampled = measure(mapped_seconds, tokenizer, (single, sample), output).result
        theirs = fixed + (sampled - fixed) * size / sample_mb
        yield name, size / ours, size / command, size / theirs, f"{theirs / ours:.1f}x"


def encoding_alone(texts, source, tokenizers, folder):
    script = Path(__file__).with_name("encoding_tokenizers_1.py")
    (parquet, size), listed = source, Path(folder, "texts.json")
    listed.write_text(json.dumps(texts))
    step = max(1, round(len(texts) * BATCH_MB / size))
    for name, tokenizer in tokenizers.items():
        if name == LIBRARY_ONLY:
            continue
        file = tokenizer / "tokenizer.json"
        seconds, tokens = measure(our_ids, tokenizer, parquet).result
        question = {"tokenizer": str(file), "texts": str(listed), "repeats": REPEATS, "step": step}
        peers = (
            run_in(environment("tokenizers-1"), script, question),
            measure(gigatoken_ids, file, listed).result,
        )
        cells = [name, size / seconds]
        for peer in peers:
            cells += [size / peer[0], f"{peer[0] / seconds:.2f}x"] if peer else ["refused", "-"]
        yield *cells, "yes" if all(peer[1] == tokens for peer in peers if peer) else "NO"


def speed(corpus, lines, tokenizers, folder, mapped_mb):
    texts = documents(corpus, lines)
    source = as_parquet(texts, "whole", folder)
    title = f"{corpus.name}, {source[1]:.0f} MB in {lines}-line documents"
    print_table(
        f"Parquet to Parquet, in MB of text a second: {title}",
        ["tokenizer", "tokstudio", "whole command", "datasets.map", "ratio"],
        file_to_file(texts, source, tokenizers, folder, mapped_mb),
    )
    peers = ["tokenizers 1.0", "ratio", "gigatoken", "ratio"]
    print_table(
        f"Encoding alone, in MB of text a second: {title}",
        ["tokenizer", "tokstudio", *peers, "same number of tokens"],
        encoding_alone(texts, source, tokenizers, folder),
    )


def memory(corpus, tokenizer, folder):
    """On one plain file as one document, the hardest case, and on the same text ten times."""
    tenth, output = head(corpus, 50_000_000, folder), Path(folder, "ids.parquet")
    whole = Path(folder, "ten-times.txt")
    whole.write_bytes(tenth.read_bytes() * 10)
    for text in (tenth, whole):
        run = measure(our_file, tokenizer, text, output, warm_up=(tokenizer, __file__, output))
        yield round(megabytes(text)), run.seconds, round(run.peak_mb), round(run.above_idle_mb)


def megabytes(path):
    return Path(path).stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS")
    parser.add_argument("--tokenizers", nargs="+", default=[*PRESETS, LIBRARY_ONLY])
    parser.add_argument("--mapped-mb", type=float, default=6, help="text for datasets.map")
    parser.add_argument("--lines", nargs="+", type=int, default=[100], help="lines in a document")
    arguments = parser.parse_args()
    print(machine())
    for corpus in arguments.corpora:
        with tempfile.TemporaryDirectory() as folder:
            tokenizers = {name: prepared(name, corpus, folder) for name in arguments.tokenizers}
            for lines in arguments.lines:
                speed(corpus, lines, tokenizers, folder, arguments.mapped_mb)
            print_table(
                f"Memory for one long document: {arguments.tokenizers[0]}",
                ["MB of text", "seconds", "peak MB", "MB above idle"],
                memory(corpus, tokenizers[arguments.tokenizers[0]], folder),
            )


if __name__ == "__main__":
    main()
