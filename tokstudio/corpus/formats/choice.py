"""Which format an entry is in. A format's libraries are imported only when it is met."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial

import numpy as np

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import FieldError, NotTextError
from tokstudio.corpus.files.decoding import first_text
from tokstudio.corpus.files.streams import BLOCK_BYTES, Entry, Tracked
from tokstudio.corpus.files.unpacking import read_entries
from tokstudio.corpus.formats.counts import is_list_in_text, without_totals
from tokstudio.corpus.formats.documents import Document, extracted, read_document
from tokstudio.corpus.formats.fields import EXAMPLE_RECORDS
from tokstudio.corpus.formats.plain import read_fasta, read_fastq, read_plain, read_smiles
from tokstudio.corpus.formats.transcripts import read_conllu, read_subtitles
from tokstudio.corpus.ledger import FileSums
from tokstudio.corpus.sources import Visit
from tokstudio.filetypes import PAGES, TRANSCRIPTS, document_format, format_of, without_compression

_UNTABLED = {
    "SRT": read_subtitles,
    "VTT": read_subtitles,
    "CoNLL-U": read_conllu,
    "text": read_plain,
    "FASTA": read_fasta,
    "FASTQ": read_fastq,
    "SMILES": read_smiles,
}
_BINARY = ("Parquet", "Arrow", "Excel")
_PACKED = ("DOCX", "ODT", "EPUB", "PDF")
_PAGE_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html\b)")
_CHOSEN = {"html": "HTML", "text": "text", "json": "JSON", "csv": "CSV", "fasta": "FASTA"}
#: How files start that would pass for text, or whose remedy is not the usual one.
_UNREADABLE = {
    b"version https://git-lfs.github.com/": ("a Git LFS pointer", "Run `git lfs pull` beside it."),
    b"{\\rtf1": ("a Rich Text document", ""),
    b"7z\xbc\xaf": ("a 7-Zip archive", "Unpack it and add the result."),
    b"Rar!\x1a\x07": ("a RAR archive", "Unpack it and add the result."),
}


def read_file(tracked: Tracked, visit: Visit) -> Generator[Rows]:
    """One file's rows, with nothing read ahead of them."""
    with closing(read_parts(tracked, visit)) as parts:
        yield from extracted(parts, visit, ahead=False)


def read_parts(tracked: Tracked, visit: Visit) -> Generator[Rows | Document]:
    """For `extracted`, which takes the documents of many files at once."""
    return read_entries(tracked, visit, _read_entry)


def _read_entry(entry: Entry, visit: Visit) -> Iterator[Rows | Document]:
    sums = visit.ledger.file = FileSums(entry.inside, entry.label)
    if not entry.head:
        visit.ledger.close_file(entry.size)
        return
    for start, (kind, remedy) in _UNREADABLE.items():
        if entry.head.startswith(start):
            raise NotTextError(entry.label, kind, remedy)
    name = _format(entry, visit)
    visit.formats[name] = None
    is_document = name in PAGES or name in _PACKED
    if visit.pair_field and (is_document or name in _UNTABLED):
        raise FieldError(
            f"{entry.label} is not a table, so it has no field {visit.pair_field!r}.",
            "Pairs need a CSV, JSON, Parquet, Arrow or Excel file.",
            (),
        )
    if is_document:
        yield read_document(entry, name, visit)
        return
    is_plain, text_bytes = name == "text" or name in TRANSCRIPTS, 0
    for rows in without_totals(_reader(name)(entry, visit), visit):
        sums.documents += rows.documents
        text_bytes += len(rows.batch.data)
        if not is_plain:
            sums.empty += int(np.count_nonzero(np.diff(rows.batch.offsets)[~rows.continues] == 0))
        yield rows
    if name in _UNTABLED:
        # These say nothing of how many records they have.
        sums.held = sums.left_out + (0 if is_plain else sums.documents)
        is_verbatim = name == "text" and visit.corpus.documents != "sequence"
        sums.parsed = text_bytes if is_verbatim else sums.decoded
    if not entry.origin.skimmed:
        _require_all_read(entry, name, sums)
    sums.has_records = not is_plain
    if not entry.origin.file.span:  # Whoever joins the spans does that.
        visit.ledger.close_file(entry.size)


def _require_all_read(entry: Entry, name: str, sums: FileSums) -> None:
    """Every format passes through here, so none can stop early or lose a record unnoticed."""
    for check in sums.checks:
        check()
    if name not in _BINARY:
        rest = sum(map(len, iter(partial(entry.read, BLOCK_BYTES), b"")))
        sums.require("bytes of text", sums.decoded + rest, sums.parsed)
    if name != "text" and name not in TRANSCRIPTS:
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
    if document := _document_format(entry, visit):
        return document
    if visit.corpus.format != "auto":
        return _CHOSEN[visit.corpus.format]
    is_json = without_compression(entry.name).endswith(".json")
    if is_json and entry.neighbours.json_is_code and not visit.text_fields:
        return "text"
    if named not in ("", "text"):
        return named
    if _is_frequency_list(entry, visit):
        return "CSV"
    is_fasta = visit.corpus.documents == "sequence" and entry.first_byte == b">"
    return "FASTA" if is_fasta else "text"


def _document_format(entry: Entry, visit: Visit) -> str:
    """The format, if the entry is a document whose words are to be extracted."""
    corpus = visit.corpus
    name = "PDF" if entry.head.startswith(b"%PDF-") else document_format(entry.name)
    if name in _PACKED and corpus.extract == "never":
        if not entry.head.startswith((b"%PDF-", b"PK\3\4")):
            return ""
        kind = "a PDF" if name == "PDF" else "an office document"
        raise NotTextError(
            entry.label, kind, 'To read it, set "Extract words" (--extract) to always.'
        )
    if name in _PACKED:
        return name
    if corpus.format != "auto":
        return ""
    # A mirror of a site names its pages as their addresses do.
    if not name and _PAGE_START.match(entry.head):
        stem = entry.name.replace("\\", "/").rpartition("/")[2]
        is_bare = entry.origin.file.content is None and ("." not in stem or "?" in stem)
        name = "HTML" if is_bare else ""
    is_code = name in PAGES and corpus.extract == "auto" and entry.neighbours.pages_are_code
    if name and (is_code or corpus.extract == "never"):
        visit.ledger.keep_markup()
        return ""
    return name


def _is_frequency_list(entry: Entry, visit: Visit) -> bool:
    if b"\t" not in entry.head[:1000] or not without_compression(entry.name).endswith(".txt"):
        return False
    return is_list_in_text(first_text(entry, visit, 100 * EXAMPLE_RECORDS), EXAMPLE_RECORDS, visit)
