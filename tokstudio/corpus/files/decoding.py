"""Bytes in any encoding and with any line ends, to valid UTF-8 with LF."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tokstudio.corpus import limits
from tokstudio.corpus.encodings import ENCODINGS, marked_encoding
from tokstudio.corpus.errors import CorpusError, EncodingError, NotTextError, TooLongError
from tokstudio.corpus.files.scans import scans_for
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.sources import Visit

#: From this size on, a faster library repays the time it takes to import.
LARGE_BYTES = 1_000_000
_WINDOWS = 48
#: Each is a request.
_REMOTE_WINDOWS = 12
_EVIDENCE_BYTES = 200_000
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_LONG_ASCII = re.compile(rb"(?<![\0-\x7f])([\0-\x7f]{80})[\0-\x7f]+([\0-\x7f]{80})")
_WIDE = ("utf-16", "utf-32")
_MEDIA = {"image": "an image", "audio": "a sound file", "video": "a video"}

# A byte that does not decode becomes a lone surrogate, which is not valid UTF-8 either. So one
# check finds the line for every encoding.
codecs.register_error("tokstudio.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


#: Each row after the number of the line it starts on; None for one whose quotes are broken.
Lines = list[tuple[int, Sequence[str] | None]]


@dataclass(frozen=True, slots=True)
class Block:
    """Valid UTF-8 that ends with a whole line, unless a line is longer than a block."""

    data: bytes
    #: The number of its first line in the file, and how many line ends it spans there.
    line: int
    lines: int
    #: A CSV file's rows, if they had to be parsed to find the block's end.
    cells: Lines | None = None

    def after(self, position: int) -> Block:
        """The block from `position` on, which must be near its start or its end to be quick."""
        rest = self.data[position:]
        if position < len(rest):
            before = self.data.count(b"\n", 0, position)
        else:
            before = self.lines - rest.count(b"\n")
        return Block(rest, self.line + before, self.lines - before)


def text_blocks(entry: Entry, visit: Visit, *, spread: bool = False) -> Iterator[Block]:
    """The entry's text. `spread` says that the format survives a glimpse's jumping about."""
    (encoding, is_guess), blocks = _encoding(entry, visit), entry.blocks()
    visit.encodings[encoding] = None
    if spread and entry.is_file and not encoding.startswith(_WIDE):
        blocks = _windows(entry, visit.glimpse) or blocks
    if is_guess:
        visit.ledger.guess(encoding)
        blocks = _unmixed(blocks, encoding, entry.label)
    if encoding != "utf-8":
        blocks = _transcoded(blocks, encoding, entry.label)
    count_valid_lines, span = scans_for(entry, visit).count_valid_lines, entry.origin.span
    line = span.line if span else 1
    for index, data in enumerate(_whole_lines(blocks)):
        if not index and not (span and span.start):
            data = data.removeprefix(codecs.BOM_UTF8)
        lines = count_valid_lines(np.frombuffer(data, np.uint8))
        if lines < 0:
            lines = data.count(b"\n")
            bad = Block(data, line, lines)
            data = b"".join(_valid_lines(bad, encoding, entry.label, visit))
        if span:
            is_last = span.kept and entry.origin.tell() == span.stop
            data = data[0 if index else span.skipped : span.kept if is_last else None]
        visit.ledger.file.decoded += len(data)
        yield Block(data, line, lines)
        line += lines


def first_text(entry: Entry, visit: Visit, size: int) -> str:
    """About the first `size` bytes, read leniently, to tell a format by."""
    encoding, _ = _encoding(entry, visit)
    return entry.head[:size].decode(encoding, "replace").removeprefix("\ufeff")


def joined(blocks: Sequence[Block]) -> Block:
    data = b"".join(block.data for block in blocks)
    return Block(data, blocks[0].line if blocks else 1, sum(block.lines for block in blocks))


def opening(blocks: Iterator[Block], lines: int = 2) -> Block:
    """The text from which a table's layout is told. It is all there is, unless it is large."""
    taken, size = [], 0
    for block in blocks:
        taken.append(block)
        size, lines = size + len(block.data), lines - block.lines
        if size >= LARGE_BYTES and lines <= 0:
            break
    return joined(taken)


def record_blocks(blocks: Iterable[Block], label: str) -> Iterator[Block]:
    """The same text in blocks of whole lines, however long, up to the limit for one record."""
    parts: list[Block] = []
    for block in blocks:
        parts.append(block)
        if block.data.endswith(b"\n"):
            yield joined(parts)
            parts = []
        elif sum(len(part.data) for part in parts) > limits.RECORD_BYTES:
            raise TooLongError(f"{label}, line {block.line:,}")
    if parts:
        yield joined(parts)


def chosen_encoding(visit: Visit) -> str:
    """What the user chose for a file without a byte order mark, or ""."""
    chosen = _canonical(visit.encoding) if visit.encoding else ""
    return f"{chosen}-le" if chosen in _WIDE else chosen


def _encoding(entry: Entry, visit: Visit) -> tuple[str, bool]:
    """The entry's encoding, and whether it is a guess at one that is not Unicode."""
    # A byte order mark is surer than a setting, which may be meant for the other files.
    if marked := marked_encoding(entry.head):
        return marked, False
    if (chosen := chosen_encoding(visit)).startswith(_WIDE):
        return chosen, False
    detected, media_type = detect(entry.head)
    if not detected and entry.name.lower().endswith(".doc"):
        raise NotTextError(entry.label, "a Word file in the old format", "Save it as .docx.")
    if not detected:
        raise NotTextError(entry.label, _MEDIA.get(media_type.partition("/")[0], "a binary file"))
    return chosen or detected, not (chosen or detected.startswith("utf"))


def detect(data: bytes) -> tuple[str, str]:
    """The encoding in which these bytes start ("" if they are not text), and their media type."""
    evidence = data[:_EVIDENCE_BYTES]
    if b"\0" not in evidence:
        if evidence.isascii() or not (first := _NOT_ASCII.search(evidence)):
            return "utf-8", ""
        start = max(0, first.start() - 80)
        evidence = data[start : start + _EVIDENCE_BYTES]
        # For one bad byte in UTF-8, which must be reported, chardet would answer cp1252.
        text, used = codecs.utf_8_decode(evidence, "ignore", len(evidence) < _EVIDENCE_BYTES)
        if used - len(text.encode()) <= len(text) - len(text.encode("ascii", "ignore")):
            return "utf-8", ""
        # So it would for a Russian line among pages of English. A letter or two need the English.
        if len(_NOT_ASCII.findall(evidence)) > 2:
            lines = (line for line in evidence.splitlines(keepends=True) if not line.isascii())
            evidence = _LONG_ASCII.sub(rb"\1\2", b"".join(lines))
    import chardet

    found = chardet.detect(evidence, include_encodings=ENCODINGS, compat_names=False)
    return _canonical(found["encoding"]) if found["encoding"] else "", found["mime_type"] or ""


def _canonical(encoding: str) -> str:
    """Python's own name for an encoding that the user typed."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CorpusError(
            f"There is no text encoding {encoding!r}.", f"Usual ones are: {', '.join(ENCODINGS)}."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _windows(entry: Entry, budget: int) -> Iterator[bytes] | None:
    """Runs of whole lines from all over a file, or None if all of it is within the budget."""
    size, remote = entry.origin.length, entry.origin.file.remote
    if not 0 < budget < size // 2 or (remote and not remote.has_ranges):
        return None
    count = _REMOTE_WINDOWS if remote else _WINDOWS
    starts = [size * index // count for index in range(count)]
    entry.origin.expect((start, start + budget // count) for start in starts)

    def window(index: int) -> bytes:
        entry.origin.seek(starts[index])
        data = entry.origin.read(budget // count)
        return data[data.find(b"\n") + 1 if index else 0 : data.rfind(b"\n") + 1]

    windows = list(map(window, range(count)))
    if sum(map(bool, windows)) > count // 4:
        entry.origin.consumed, entry.origin.skimmed = sum(map(len, windows)), True
        return filter(None, windows)
    # The lines are longer than the windows, so the file is read from its start after all.
    entry.origin.consumed = entry.origin.seek(len(entry.head))
    return None


def _unmixed(blocks: Iterable[bytes], guess: str, label: str) -> Iterator[bytes]:
    for block in blocks:
        if not block.isascii() and _decodes(block):
            raise CorpusError(
                f"{label} seems to start in {guess} and to go on in UTF-8.",
                "Choose its encoding (--encoding). With utf-8, the lines that differ are named.",
            )
        yield block


def _transcoded(blocks: Iterable[bytes], encoding: str, label: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, encoding, "tokstudio.mark"):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise CorpusError(
            f"{label} cannot be read as {encoding}: {error}.", "Choose another encoding."
        ) from error


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text with LF line ends, cut after a line, or else between two characters."""
    rest = b""
    for block in blocks:
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1 or _last_character(block)
        if cut:
            yield _with_lf(b"".join((rest, memoryview(block)[:cut])) if rest else block[:cut])
            rest = b""
        rest += block[cut:]
    if rest:
        yield _with_lf(rest)


def _last_character(block: bytes) -> int:
    start = len(block) - 1
    while start > max(0, len(block) - 4) and block[start] & 0xC0 == 0x80:
        start -= 1
    return start


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _valid_lines(block: Block, encoding: str, label: str, visit: Visit) -> Iterator[bytes]:
    lines = block.data.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if _decodes(line):
            yield line
            continue
        likely = ""
        if encoding == "utf-8" and not visit.corpus.skip_bad:
            likely = detect(b"".join(lines[index:]))[0]
        place = f"{label}, line {block.line + index:,}"
        visit.ledger.file.held += 1
        visit.reject(EncodingError(place, encoding, "" if likely == encoding else likely))


def _decodes(line: bytes) -> bool:
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True
