"""Web pages, word processors' files, books and PDFs, which are extracted while reading goes on."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from tokstudio.corpus import limits
from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.errors import NotTextError
from tokstudio.corpus.extraction.messages import Extracted, Request
from tokstudio.corpus.files.decoding import chosen_encoding
from tokstudio.corpus.files.streams import Entry, Tracked
from tokstudio.corpus.formats.plain import text_rows
from tokstudio.corpus.ledger import FileSums
from tokstudio.corpus.record import Unit
from tokstudio.corpus.segments import whole_documents
from tokstudio.corpus.sources import Visit
from tokstudio.display import byte_size
from tokstudio.filetypes import PAGES

if TYPE_CHECKING:
    from tokstudio.corpus.extraction.pool import Pool

#: How much goes to a process at once, and how far reading runs ahead. Neither depends on the
#: number of cores, so the order of the account does not.
_PARCEL_BYTES = 1_000_000
_AHEAD_BYTES = 32_000_000
#: Even an empty file counts for this much.
_LEAST_BYTES = 8000


class Document(NamedTuple):
    """Stands in the place of its rows until `extracted` has them."""

    request: Request
    sums: FileSums
    size: int
    origin: Tracked
    depth: int


def read_document(entry: Entry, name: str, visit: Visit) -> Document:
    blocks, size = [], 0
    for block in entry.blocks():
        blocks.append(block)
        if max(entry.size, size := size + len(block)) > limits.DOCUMENT_BYTES:
            kind = f"a document of more than {byte_size(limits.DOCUMENT_BYTES)}"
            raise NotTextError(entry.label, kind, "Split it, or save its text as a .txt file.")
    encoding = chosen_encoding(visit) if name in PAGES else ""
    allowed = limits.unpacked_bytes(min(size, entry.origin.file.size))
    request = Request(name, b"".join(blocks), encoding, min(allowed, limits.DOCUMENT_PARTS_BYTES))
    return Document(request, visit.ledger.file, entry.size, entry.origin, entry.depth)


@dataclass
class _Parcel:
    """A run of parts, whose documents one process extracts."""

    parts: list[Rows | Document] = field(default_factory=list)
    weight: int = 0
    future: Future[list[Extracted]] | None = None


def extracted(
    parts: Iterable[Rows | Document], visit: Visit, *, ahead: bool = True
) -> Generator[Rows]:
    """The rows in their order. Without `ahead`, no part is taken before the last one is done."""
    parcels: deque[_Parcel] = deque()
    parcel, waiting = _Parcel(), 0
    pool: Pool | None = None

    def send(pool: Pool) -> None:
        requests = [part.request for part in parcel.parts if isinstance(part, Document)]
        parcel.future = pool.submit(requests)
        parcels.append(parcel)

    with ExitStack() as stack:
        for part in parts:
            if isinstance(part, Rows) and not waiting:
                yield part
                continue
            if not pool:
                from tokstudio.corpus.extraction.pool import Pool

                pool = stack.enter_context(closing(Pool(visit.progress)))
            parcel.parts.append(part)
            parcel.weight += (weight := _weight(part))
            waiting += weight
            if parcel.weight >= _PARCEL_BYTES or not ahead:
                send(pool)
                parcel = _Parcel()
                while waiting > _AHEAD_BYTES * ahead:
                    waiting -= parcels[0].weight
                    yield from _opened(parcels.popleft(), pool, visit)
        if pool:
            send(pool)
            while parcels:
                yield from _opened(parcels.popleft(), pool, visit)


def _weight(part: Rows | Document) -> int:
    """Its bytes, but more for a packed one, which is slow, and less for a large, to fill cores."""
    if isinstance(part, Rows):
        return max(_LEAST_BYTES, len(part.batch.data))
    size = len(part.request.data)
    work = size if part.request.format in PAGES else 8 * size
    return max(_LEAST_BYTES, min(work, _PARCEL_BYTES), size // 16)


def _opened(parcel: _Parcel, pool: Pool, visit: Visit) -> Iterator[Rows]:
    assert parcel.future
    answers = iter(pool.result(parcel.future))
    for part in parcel.parts:
        if isinstance(part, Rows):
            yield part
            continue
        # The reader is further on by now, and may be in the middle of another file.
        current, visit.ledger.file = visit.ledger.file, part.sums
        rows = _rows(part, next(answers), visit)
        visit.ledger.file = current
        yield from rows


def _rows(document: Document, found: Extracted, visit: Visit) -> Iterable[Rows]:
    sums, ledger = document.sums, visit.ledger
    if found.unpacked > document.request.allowed:
        found = found._replace(
            fault=f"a document that unpacks to more than {byte_size(document.request.allowed)}",
            remedy="If you trust it, save its text as a .txt file and add that.",
        )
    if found.unpacked and document.depth:
        document.origin.unpacked(min(found.unpacked, document.request.allowed), document.depth)
    if found.fault:
        if not sums.inside:
            raise NotTextError(sums.label, found.fault, found.remedy)
        ledger.leave_file(sums.inside, found.fault, document.size)
        return []
    if found.encoding:
        visit.encodings[found.encoding] = None
    if found.is_guess:
        ledger.guess(found.encoding)
    for unit, reason, count in found.left_out:
        ledger.leave_parts(cast(Unit, unit), reason, count)
    sums.documents = bool(found.text)
    ledger.close_file(document.size)
    if visit.corpus.documents == "file" and found.text:  # The same, but quicker for small pages.
        text = np.frombuffer(found.text, np.uint8)
        return [whole_documents(Batch(text, np.array((0, len(text)), np.int64)))]
    return text_rows([found.text], visit.corpus.documents)
