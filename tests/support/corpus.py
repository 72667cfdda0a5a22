"""Reading a corpus back as documents, and saving the same documents in many formats."""

import csv
import io
import json
import sys

import pytest

from tokstudio.corpus.reader import Reader
from tokstudio.recipe.corpus import Corpus

#: Model-written, with what trips readers up: separators, quotes, line breaks and look-alikes.
AWKWARD = [
    "The heron stood still, then struck; nothing.",
    'She said "not yet"\nand waited\n\nfor the tide.',
    "NA",
    "null",
    "007",
    "2024-01-02",
    "  café\tau lait, 你好 🦆 ",
    '"quoted from end to end"',
]


def documents(paths, **options):
    """Each document, put together again from its segments."""
    found = []
    for rows in Reader(Corpus.of(paths, **options)).rows():
        for text, continues in zip(rows.batch.texts(), rows.continues, strict=True):
            found.append(found.pop() + text if continues else text)
    return found


def segments(paths, part="train", **options):
    """What training is given, with each segment as many times as it counts."""
    batches = Reader(Corpus.of(paths, **options), part=part).batches()
    return [text for batch in batches for text in batch.texts() * batch.weight]


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def shrink(monkeypatch, **sizes):
    """Set the reader's sizes wherever they are used, so that small files cross many boundaries."""
    import tokstudio.corpus.formats.columnar
    import tokstudio.corpus.formats.delimited
    import tokstudio.corpus.formats.json_lines  # noqa: F401

    modules = [
        module for name, module in sys.modules.items() if name.startswith("tokstudio.corpus")
    ]
    for name, size in sizes.items():
        users = [module for module in modules if hasattr(module, name)]
        assert users, name
        for module in users:
            monkeypatch.setattr(module, name, size)


@pytest.fixture(params=["whole", "in blocks"])
def any_size(request, monkeypatch):
    """Run a test as it is, and again with its files treated as large ones are."""
    if request.param == "in blocks":
        shrink(monkeypatch, BLOCK_BYTES=400, LARGE_BYTES=100, COMPILED_BYTES=100)
