"""The most that the reader takes. Each limit is far above what real corpora need."""

#: Bytes in one JSON value, table row or cell. Plain text and FASTA have no limit.
RECORD_BYTES = 256_000_000
#: Columns of a CSV file, which is as many as a spreadsheet can have.
COLUMNS = 16_384
#: Archives and compressed files inside each other.
CONTAINER_DEPTH = 4
#: A file may always unpack to `EXPANSION_FLOOR` bytes, and beyond that to this many times its size.
EXPANSION_RATIO = 500
EXPANSION_FLOOR = 256_000_000
#: Bytes of a web page, a word processor's file, a book or a PDF, and of the parts with its text.
DOCUMENT_BYTES = 500_000_000
DOCUMENT_PARTS_BYTES = 1_000_000_000
#: Extracting one may take these seconds, and as many more for each megabyte; and this memory,
#: beside a multiple of its size.
EXTRACTION_SECONDS = 20.0
EXTRACTION_BYTES = 2_000_000_000
#: Unpacked bytes of a workbook, which can only be loaded a whole sheet at a time.
WORKBOOK_BYTES = 2_000_000_000
#: A table may have this many cells for each one that holds a value. A sheet may always span
#: `SHEET_CELLS_FLOOR` cells, and JSON records may always have `SPARSE_FIELDS` fields among them.
SPARSENESS = 20
SHEET_CELLS_FLOOR = 5_000_000
SPARSE_FIELDS = 200
#: Bytes of text that frequency lists may stand for, with weights. Sums of up to 90 times as much,
#: as after a normalizer that spells characters out, still fit in 64 bits.
COUNTED_BYTES = 10**17
#: Distinct lines that are remembered at once, in 268 MB.
DISTINCT_LINES = 25_000_000


def unpacked_bytes(packed: int) -> int:
    """The most that so many bytes may unpack to."""
    return max(EXPANSION_FLOOR, EXPANSION_RATIO * packed)
