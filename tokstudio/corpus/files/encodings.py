"""Which encoding a file is in."""

from __future__ import annotations

import codecs
import re

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.sources import ENCODINGS

EVIDENCE_BYTES = 200_000
#: So few bytes say less than the language around them does.
_FEW_CLUES = 2
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_LONG_ASCII = re.compile(rb"(?<![\0-\x7f])([\0-\x7f]{80})[\0-\x7f]+([\0-\x7f]{80})")
#: Letters in a word, or the quotes, dashes and signs of the Windows code pages.
_WRITING = re.compile(rb"[A-Za-z][\xc0-\xfd]|[\xc0-\xfd][A-Za-z\x80-\xfd]|[\x85\x91-\x97\xa0-\xbf]")


def canonical(encoding: str) -> str:
    """Python's own name for an encoding that the user typed."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CorpusError(
            f"There is no text encoding {encoding!r}.", f"Usual ones are: {', '.join(ENCODINGS)}."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def detect(data: bytes) -> tuple[str, str]:
    """The encoding of these bytes ("" if they are not text), and their media type."""
    head = data[:EVIDENCE_BYTES]
    is_plain = b"\0" not in head and not head.startswith(b"%PDF-")
    if is_plain:
        head = _from_first_clue(data)
        if _is_utf8(head):
            return "utf-8", "text/plain"
    import chardet

    evidence = _without_filler(head) if is_plain else head
    found = chardet.detect(evidence, include_encodings=ENCODINGS, compat_names=False)
    return canonical(found["encoding"]) if found["encoding"] else "", found["mime_type"] or ""


def detect_after_ascii(data: bytes) -> str:
    """The encoding of a long file, from the first of its blocks that is not ASCII.

    An odd byte there may be damage, which is reported if the file is taken for UTF-8.
    """
    clues = _from_first_clue(data)
    if _is_utf8(clues) or b"\0" in clues or not _WRITING.search(clues):
        return "utf-8"
    return detect(clues)[0] or "utf-8"


def _from_first_clue(data: bytes) -> bytes:
    first = None if data.isascii() else _NOT_ASCII.search(data)
    start = max(0, first.start() - 80) if first else 0
    return data[start : start + EVIDENCE_BYTES]


def _without_filler(data: bytes) -> bytes:
    """Among pages of English, chardet takes a Russian or Chinese line for Western letters."""
    if len(data) - len(data.decode("ascii", "ignore")) <= _FEW_CLUES:
        return data
    lines = (line for line in data.splitlines(keepends=True) if not line.isascii())
    return _LONG_ASCII.sub(rb"\1\2", b"".join(lines))


def _is_utf8(head: bytes) -> bool:
    """True also for UTF-8 with a few bad bytes, which must be reported and not read as cp1252."""
    if head.isascii():
        return True
    text, used = codecs.utf_8_decode(head, "ignore", len(head) < EVIDENCE_BYTES)
    bad = used - len(text.encode())
    return bad <= len(text) - len(text.encode("ascii", "ignore"))
