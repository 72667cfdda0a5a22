"""Which format an entry is in. A format's libraries are imported only when it is met."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Generator, Iterator

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import FieldError, NotTextError
from tokstudio.corpus.files.listing import without_compression
from tokstudio.corpus.files.streams import Entry, Tracked
from tokstudio.corpus.files.unpacking import read_entries
from tokstudio.corpus.formats.plain import read_plain
from tokstudio.corpus.formats.sequences import read_fasta, read_fastq, read_smiles
from tokstudio.corpus.sources import Visit

_BINARY_EXTENSIONS = {
    "parquet": "Parquet",
    **dict.fromkeys(("arrow", "feather"), "Arrow"),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "Excel"),
}
_TEXT_EXTENSIONS = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), "JSON"),
    **dict.fromkeys(("csv", "tsv"), "CSV"),
    **dict.fromkeys(("fasta", "fa", "fna", "faa", "ffn", "fas"), "FASTA"),
    **dict.fromkeys(("fastq", "fq"), "FASTQ"),
    **dict.fromkeys(("smi", "smiles"), "SMILES"),
}
_UNTABLED = {"text": read_plain, "FASTA": read_fasta, "FASTQ": read_fastq, "SMILES": read_smiles}
_CHOSEN = {"text": "text", "json": "JSON", "csv": "CSV", "fasta": "FASTA"}
#: How files start that would pass for text, or whose remedy is not the usual one.
_UNREADABLE = {
    b"version https://git-lfs.github.com/": ("a Git LFS pointer", "Run `git lfs pull` beside it."),
    b"%PDF-": ("a PDF", ""),
    b"{\\rtf1": ("a Rich Text document", ""),
    b"7z\xbc\xaf": ("a 7-Zip archive", "Unpack it and add the result."),
    b"Rar!\x1a\x07": ("a RAR archive", "Unpack it and add the result."),
}
#: What may come before the first character, in UTF-8 or UTF-16.
_PADDING = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"


def read_file(tracked: Tracked, visit: Visit) -> Generator[Rows]:
    return read_entries(tracked, visit, _read_entry)


def _read_entry(entry: Entry, visit: Visit) -> Iterator[Rows]:
    if not entry.head:
        return iter(())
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
    return _reader(name)(entry, visit)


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
    extension = without_compression(entry.name).rpartition(".")[2]
    if entry.head.startswith(b"PAR1\x15"):
        return "Parquet"
    if entry.head.startswith(b"ARROW1\0\0"):
        return "Arrow"
    if extension in _BINARY_EXTENSIONS:
        return _BINARY_EXTENSIONS[extension]
    if visit.corpus.format != "auto":
        return _CHOSEN[visit.corpus.format]
    if extension == "json" and entry.among_code and not visit.text_field:
        return "text"
    if extension in _TEXT_EXTENSIONS:
        return _TEXT_EXTENSIONS[extension]
    is_fasta = visit.corpus.documents == "sequence" and entry.head.lstrip(_PADDING)[:1] == b">"
    return "FASTA" if is_fasta else "text"
