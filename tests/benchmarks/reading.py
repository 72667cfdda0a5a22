"""How fast the reader is beside reading the bytes alone and beside pyarrow, and its memory.

    python -m tests.benchmarks.reading CORPUS...
    python -m tests.benchmarks.reading FOLDER

Each corpus is a UTF-8 text file. Its first 200 MB are also saved as JSON Lines, CSV and Parquet.
A folder has web pages in UTF-8, which are copied until there are 10,000 different ones.
"""

import codecs
import csv
import json
import multiprocessing
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks.harness import head, machine, measure, print_table

TABLE_BYTES = 200_000_000
DOCUMENT_BYTES = 2000
SMALL_FILES = 100_000
PAGES = 10_000
ONE_LINE_BYTES = 500_000_000


def ours(path, documents="file"):
    from tokstudio.corpus.reader import Reader
    from tokstudio.recipe.corpus import Corpus

    return sum(len(batch.data) for batch in Reader(Corpus.of(path, documents=documents)).batches())


def ours_with_numba(path):
    """As in training. Otherwise only files over a certain size would pay for loading Numba."""
    from tokstudio.corpus.files import scan_kernels

    scan_kernels.warm_up()
    return ours(path)


def read_and_validate(path):
    with Path(path).open("rb", buffering=0) as file:
        for _ in codecs.iterdecode(iter(lambda: file.read(1 << 20), b""), "utf-8"):
            pass


def arrow(path):
    """pyarrow's own reader for the whole file, with its threads and its default settings."""
    import pyarrow.csv
    import pyarrow.json
    import pyarrow.parquet

    if path.suffix == ".jsonl":
        return len(pyarrow.json.read_json(path))
    if path.suffix == ".csv":
        options = pyarrow.csv.ParseOptions(newlines_in_values=True)
        return len(pyarrow.csv.read_csv(path, parse_options=options))
    return len(pyarrow.parquet.read_table(path))


def page_text(path):
    from resiliparse.extract.html2text import extract_plain_text

    markup = Path(path).read_bytes().decode()
    return extract_plain_text(markup, list_bullets=False, alt_texts=False)


def resiliparse(folder):
    """The bare library on all cores, with the texts handed back in order."""
    with multiprocessing.get_context("spawn").Pool() as pool:
        return sum(map(len, pool.imap(page_text, sorted(map(str, folder.iterdir())), 64)))


def save_tables(text_file):
    import pyarrow as pa
    import pyarrow.parquet as pq

    with text_file.open(encoding="utf-8") as file:
        texts = list(iter(lambda: file.read(DOCUMENT_BYTES), ""))
    paths = [text_file.with_suffix(suffix) for suffix in (".jsonl", ".csv", ".parquet")]
    with paths[0].open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            print(json.dumps({"id": number, "text": text}, ensure_ascii=False), file=file)
    with paths[1].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("id", "text"), *enumerate(texts)])
    pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), paths[2])
    return paths


def rate(path, contender, *args):
    seconds = measure(contender, path, *args, warm_up=(path, *args), repeats=3).seconds
    return path.stat().st_size / seconds / 1e6


def plain_rows(corpora):
    for path in corpora:
        floor = rate(path, read_and_validate)
        for unit in ("file", "line"):
            speed = rate(path, ours, unit)
            yield path.name, unit, round(speed), round(floor), speed / floor


def table_rows(corpora, folder):
    for corpus in corpora:
        for path in save_tables(head(corpus, TABLE_BYTES, folder)):
            speed, peer = rate(path, ours), rate(path, arrow)
            yield corpus.name, path.suffix[1:], round(speed), round(peer), speed / peer
            path.unlink()


def memory_rows(corpus, folder):
    size = min(corpus.stat().st_size, 2 * TABLE_BYTES)
    small, large = (
        [path, *save_tables(path)] for path in (head(corpus, size // n, folder) for n in (10, 1))
    )
    for pair in zip(small, large, strict=True):
        peaks = [measure(ours_with_numba, path).peak_mb for path in pair]
        yield pair[0].suffix[1:], size // 10**7, *map(round, peaks), peaks[1] / peaks[0]


def extreme_rows(corpus, folder):
    text = head(corpus, 1_000_000, folder).read_text(encoding="utf-8").replace("\n", " ")
    one_line, many = folder / "one-line.txt", folder / "many"
    with one_line.open("wb") as file:
        while file.tell() < ONE_LINE_BYTES:
            file.write(text.encode())
    many.mkdir()
    for number in range(SMALL_FILES):
        (many / f"{number}.txt").write_bytes(text[number : number + 500].encode())
    for name, path in [("500 MB on one line", one_line), ("100,000 small files", many)]:
        measured = measure(ours, path, "line")
        yield name, measured.seconds, round(measured.peak_mb)


def page_rows(source, folder):
    pages, few = folder / "pages", folder / "few"
    pages.mkdir()
    few.mkdir()
    (few / "warm.html").write_text("<p>To import the reader")
    for number, path in enumerate(islice(cycle(sorted(source.rglob("*.html"))), PAGES)):
        (pages / f"{number:05}.html").write_bytes(path.read_bytes() + b"<!-- %d -->" % number)
    size = sum(path.stat().st_size for path in pages.iterdir())
    # Each try has a process of its own, which has extracted none of the pages yet.
    tries = [
        [measure(each, pages, warm_up=(few,)).seconds for each in (ours, resiliparse)]
        for _ in range(3)
    ]
    first, bare = map(min, zip(*tries, strict=True))
    again = measure(ours, pages, warm_up=(pages,)).seconds
    yield PAGES, round(size / 1e6), first, bare, first / bare, again


def main(corpora):
    print(machine())
    if corpora[0].is_dir():
        with tempfile.TemporaryDirectory() as name:
            headings = ["Pages", "MB", "tokstudio s", "resiliparse s", "Ratio", "Second pass s"]
            print_table("Web pages", headings, page_rows(corpora[0], Path(name)))
        return
    largest = max(corpora, key=lambda path: path.stat().st_size)
    headings = ["Corpus", "Documents", "tokstudio MB/s", "Read and validate MB/s", "Ratio"]
    print_table("Plain text", headings, plain_rows(corpora))
    with tempfile.TemporaryDirectory() as name:
        headings = ["Corpus", "Format", "tokstudio MB/s", "pyarrow MB/s", "Ratio"]
        print_table("Tables", headings, table_rows(corpora, Path(name)))
        headings = ["Format", "Text MB", "Peak MB", "Peak MB at ten times the text", "Ratio"]
        print_table(f"Memory on {largest.name}", headings, memory_rows(largest, Path(name)))
        print_table("Extremes", ["Input", "Seconds", "Peak MB"], extreme_rows(largest, Path(name)))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
