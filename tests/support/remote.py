"""Shards of numbered documents, so that a test can tell where in a dataset a text came from."""

import gzip
import io
import random
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.corpus import as_json_lines

SHARDS, ROWS = 8, 2000
_WORDS = ["".join(random.Random(n).choices("etaoinshrdlucmfw", k=2 + n % 8)) for n in range(20_000)]


@cache
def texts(shard, rows=ROWS):
    """About 1 KB each, starting with the shard's and the row's number."""
    chance = random.Random(shard)
    return [f"{shard} {row} {' '.join(chance.choices(_WORDS, k=150))}" for row in range(rows)]


def places(documents):
    return [tuple(map(int, text.split()[:2])) for text in documents]


def as_parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


@cache
def shard(number, extension):
    rows = texts(number)
    if extension == "parquet":
        # The other column is as large as the text, and must stay on the server.
        pages = [text[::-1] for text in rows]
        return as_parquet({"page": pages, "text": rows}, row_group_size=50)
    if extension == "txt":
        return "".join(f"{text}\n" for text in rows).encode()
    lines = as_json_lines({"text": text} for text in rows).encode()
    return gzip.compress(lines, 1, mtime=0) if extension.endswith("gz") else lines


def shards(extension, count=SHARDS):
    return {
        f"data/train-{n:05}-of-{count:05}.{extension}": shard(n, extension) for n in range(count)
    }


def card(*configs):
    import yaml

    return f"---\n{yaml.safe_dump({'configs': list(configs)})}---\nAbout it.\n"
