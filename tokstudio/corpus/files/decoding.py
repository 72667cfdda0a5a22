"""Bytes in any encoding and with any line ends, to valid UTF-8 with LF."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tokstudio.corpus import limits
from tokstudio.corpus.errors import CorpusError, EncodingError, NotTextError, TooLongError
from tokstudio.corpus.files import encodings
from tokstudio.corpus.files.scans import scans_for
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.sources import Visit

#: From this size on, a faster library repays the time it takes to import.
LARGE_BYTES = 1_000_000
_WINDOWS = 48
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

# A byte that does not decode becomes a lone surrogate, which is not valid UTF-8 either. So one
# check finds the line for every encoding.
codecs.register_error("tokstudio.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


@dataclass(frozen=True, slots=True)
class Block:
    """Valid UTF-8 that ends with a whole line, unless a line is longer than a block."""

    data: bytes
    #: The number of its first line in the file, and how many line ends it spans there.
    line: int
    lines: int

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
    decoder, blocks = _Decoder(entry, visit), entry.blocks()
    if spread and entry.is_file and not decoder.encoding.startswith(("utf-16", "utf-32")):
        blocks = _windows(entry, visit.glimpse) or blocks
    count_valid_lines, line = scans_for(entry, visit).count_valid_lines, 1
    for index, data in enumerate(_whole_lines(decoder.to_utf8(blocks))):
        if not index:
            data = data.removeprefix(codecs.BOM_UTF8)
        lines = count_valid_lines(np.frombuffer(data, np.uint8))
        if lines < 0:
            lines = data.count(b"\n")
            bad = Block(data, line, lines)
            data = b"".join(_valid_lines(bad, decoder.encoding, entry.label, visit))
        yield Block(data, line, lines)
        line += lines


def joined(blocks: Sequence[Block]) -> Block:
    data = b"".join(block.data for block in blocks)
    return Block(data, blocks[0].line if blocks else 1, sum(block.lines for block in blocks))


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


class _Decoder:
    """Settles an entry's encoding, which for a long run of ASCII can wait, and converts from it."""

    def __init__(self, entry: Entry, visit: Visit) -> None:
        self._entry, self._visit = entry, visit
        self.encoding = _stated_encoding(entry, visit)
        self._is_guessed = not self.encoding
        self._is_open = False
        if self.encoding.startswith(("utf-16", "utf-32")) or entry.head.startswith(codecs.BOM_UTF8):
            return
        detected, media_type = encodings.detect(entry.head)
        if not detected:
            raise NotTextError(entry.label, _described(media_type))
        if self._is_guessed:
            start = entry.head[: encodings.EVIDENCE_BYTES]
            is_long = len(start) == encodings.EVIDENCE_BYTES
            self._is_open = is_long and start.isascii() and b"\0" not in start
            self.encoding = "utf-8" if self._is_open else detected

    def to_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        met = self._visit.encodings
        is_first = self.encoding not in met
        met[self.encoding] = None
        for block in blocks if self._is_open else ():
            if not block.isascii():
                self.encoding = encodings.detect_after_ascii(block)
                blocks = chain([block], blocks)
                break
            yield block
        if self.encoding == "utf-8":
            yield from blocks
            return
        if self._is_open and is_first:
            del met["utf-8"]
        met[self.encoding] = None
        if self._is_guessed and not self.encoding.startswith("utf"):
            self._visit.guessed[self._entry.short_name] = self.encoding
            blocks = map(self._unmixed, blocks)
        yield from _transcoded(blocks, self.encoding, self._entry.label)

    def _unmixed(self, block: bytes) -> bytes:
        if not block.isascii() and _decodes(block):
            raise CorpusError(
                f"{self._entry.label} seems to start in {self.encoding} and to go on in UTF-8.",
                "Choose its encoding (--encoding). With utf-8, the lines that differ are named.",
            )
        return block


def _stated_encoding(entry: Entry, visit: Visit) -> str:
    # A byte order mark is surer than a setting, which may be meant for the other files.
    if marked := next((name for mark, name in _MARKS.items() if entry.head.startswith(mark)), ""):
        return marked
    chosen = encodings.canonical(visit.encoding) if visit.encoding else ""
    return f"{chosen}-le" if chosen in ("utf-16", "utf-32") else chosen


def _described(media_type: str) -> str:
    family, _, kind = media_type.partition("/")
    if kind == "pdf":
        return "a PDF"
    return {"image": "an image", "audio": "a sound file", "video": "a video"}.get(
        family, "a binary file"
    )


def _windows(entry: Entry, budget: int) -> Iterator[bytes] | None:
    """Runs of whole lines from all over a file, or None if all of it is within the budget."""
    size = entry.origin.file.size
    if not 0 < budget < size // 2:
        return None

    def window(index: int) -> bytes:
        entry.origin.seek(size * index // _WINDOWS)
        data = entry.origin.read(budget // _WINDOWS)
        return data[data.find(b"\n") + 1 if index else 0 : data.rfind(b"\n") + 1]

    windows = list(map(window, range(_WINDOWS)))
    if sum(map(bool, windows)) > _WINDOWS // 4:
        entry.origin.consumed, entry.origin.skimmed = sum(map(len, windows)), True
        return filter(None, windows)
    # The lines are longer than the windows, so the file is read from its start after all.
    entry.origin.consumed = entry.origin.seek(len(entry.head))
    return None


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
            likely, _ = encodings.detect(b"".join(lines[index:]))
        place = f"{label}, line {block.line + index:,}"
        visit.reject(EncodingError(place, encoding, "" if likely == encoding else likely))


def _decodes(line: bytes) -> bool:
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True
