"""Which format an entry is in. A format's libraries are imported only when it is met."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from functools import partial

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import FieldError, NotTextError
from tokstudio.corpus.files.streams import BLOCK_BYTES, Entry, Tracked
from tokstudio.corpus.files.unpacking import read_entries
from tokstudio.corpus.formats.plain import read_fasta, read_fastq, read_plain, read_smiles
from tokstudio.corpus.ledger import FileSums
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import format_of, without_compression

_UNTABLED = {"text": read_plain, "FASTA": read_fasta, "FASTQ": read_fastq, "SMILES": read_smiles}
_BINARY = ("Parquet", "Arrow", "Excel")
_CHOSEN = {"text": "text", "json": "JSON", "csv": "CSV", "fasta": "FASTA"}
#: How files start that would pass for text, or whose remedy is not the usual one.
_UNREADABLE = {
    b"version https://git-lfs.github.com/": ("a Git LFS pointer", "Run `git lfs pull` beside it."),
    b"%PDF-": ("a PDF", ""),
    b"{\\rtf1": ("a Rich Text document", ""),
    b"7z\xbc\xaf": ("a 7-Zip archive", "Unpack it and add the result."),
    b"Rar!\x1a\x07": ("a RAR archive", "Unpack it and add the result."),
}


def read_file(tracked: Tracked, visit: Visit) -> Generator[Rows]:
    return read_entries(tracked, visit, _read_entry)


def _read_entry(entry: Entry, visit: Visit) -> Iterator[Rows]:
    sums = visit.ledger.file = FileSums(entry.inside, entry.label)
    if not entry.head:
        visit.ledger.close_file(entry.size, has_records=False)
        return
    for start, (kind, remedy) in _UNREADABLE.items():
        if entry.head.startswith(start):
            raise NotTextError(entry.label, kind, remedy)
    name = _format(entry, visit)
    visit.formats[name] = None
    if visit.pair_field and name in _UNTABLED:
        raise FieldError(
            f"{entry.label} is not a table, so it has no field {visit.pair_field!r}.",
            "Pairs need a CSV, JSON, Parquet, Arrow or Excel file.",
            (),
        )
    is_plain, text_bytes = name == "text", 0
    for rows in _reader(name)(entry, visit):
        sums.documents += rows.documents
        text_bytes += len(rows.batch.data)
        if not is_plain:
            sums.empty += int(np.count_nonzero(np.diff(rows.batch.offsets)[~rows.continues] == 0))
        yield rows
    if name in _UNTABLED:
        # These say nothing of how many records they have.
        sums.held = sums.left_out + (0 if is_plain else sums.documents)
        is_verbatim = is_plain and visit.corpus.documents != "sequence"
        sums.parsed = text_bytes if is_verbatim else sums.decoded
    if not entry.origin.skimmed:
        _require_all_read(entry, name, sums)
    visit.ledger.close_file(entry.size, has_records=not is_plain)


def _require_all_read(entry: Entry, name: str, sums: FileSums) -> None:
    """Every format passes through here, so none can stop early or lose a record unnoticed."""
    if name not in _BINARY:
        rest = sum(map(len, iter(partial(entry.read, BLOCK_BYTES), b"")))
        sums.require("bytes of text", sums.decoded + rest, sums.parsed)
    if name != "text":
        sums.require("records", sums.held, sums.documents + sums.blank + sums.left_out)


def _reader(name: str) -> Callable[[Entry, Visit], Iterator[Rows]]:
    match name:
        case "JSON":
            from tokstudio.corpus.formats.json_lines import read_json as read
        case "CSV":
            from tokstudio.corpus.formats.delimited import read_delimited as read
        case "Parquet":
            from tokstudio.corpus.formats.columnar import read_parquet as read
        case "Arrow":
            from tokstudio.corpus.formats.columnar import read_arrow as read
        case "Excel":
            from tokstudio.corpus.formats.workbook import read_workbook as read
        case _:
            return _UNTABLED[name]
    return read


def _format(entry: Entry, visit: Visit) -> str:
    if entry.head.startswith(b"PAR1\x15"):
        return "Parquet"
    if entry.head.startswith(b"ARROW1\0\0"):
        return "Arrow"
    if (named := format_of(entry.name)) in _BINARY:
        return named
    if visit.corpus.format != "auto":
        return _CHOSEN[visit.corpus.format]
    is_json = without_compression(entry.name).endswith(".json")
    if is_json and entry.among_code and not visit.text_fields:
        return "text"
    if named not in ("", "text"):
        return named
    is_fasta = visit.corpus.documents == "sequence" and entry.first_byte == b">"
    return "FASTA" if is_fasta else "text"
