"""Text among lines of annotation: SRT and WebVTT subtitles, and CoNLL-U treebanks."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator

from tokstudio.corpus.batch import Rows
from tokstudio.corpus.errors import NotTextError, RecordError
from tokstudio.corpus.files.decoding import record_blocks, text_blocks
from tokstudio.corpus.files.streams import Entry
from tokstudio.corpus.formats.plain import text_rows
from tokstudio.corpus.sources import Visit

_TIMING = re.compile(r"\s*-?\d+:\d[\d:,.]*\s*--?>\s*-?\d+:\d")
#: Readings above a word; tags, with the times of karaoke; positions in SubStation's style.
_CUE_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d+:[\d:.]+>|\{\\[^{}]*\}")
_TOKEN = re.compile(r"(\d+)(?:-(\d+)|(\.\d+))?\t([^\t]*)\t(?:[^\t]*\t){7}([^\t]*)$")
_SENTENCE = re.compile(r"#\s*text\s*=(.*)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)\b")
_GATHERED_BYTES = 1_000_000
#: Each line after its number.
Lines = Iterator[tuple[int, str]]


def read_subtitles(entry: Entry, visit: Visit) -> Iterator[Rows]:
    return _rows(_cues(_lines(entry, visit), entry), visit)


def read_conllu(entry: Entry, visit: Visit) -> Iterator[Rows]:
    return _rows(_sentences(_lines(entry, visit), entry, visit), visit)


def _lines(entry: Entry, visit: Visit) -> Lines:
    """With an empty one at the end."""
    for block in record_blocks(text_blocks(entry, visit), entry.label):
        yield from enumerate(block.data.decode().removesuffix("\n").split("\n"), block.line)
    yield 0, ""


def _rows(texts: Iterable[str], visit: Visit) -> Iterator[Rows]:
    def blocks() -> Iterator[bytes]:
        block = bytearray()
        for index, text in enumerate(texts):
            block += (text if index else text.lstrip("\n")).encode()
            if len(block) >= _GATHERED_BYTES:
                yield bytes(block)
                block.clear()
        yield bytes(block)

    return text_rows(blocks(), visit.corpus.documents)


def _cues(lines: Lines, entry: Entry) -> Iterator[str]:
    """Each cue is a paragraph. A line waits for the next, which may show that it is a label."""
    is_webvtt = has_cues = in_cue = False
    held, gap = "", ""
    for number, line in lines:
        is_webvtt = is_webvtt or (number == 1 and line.startswith("WEBVTT"))
        is_timing = bool(_TIMING.match(line))
        is_label = is_timing and held.strip().isdigit()
        if not is_label and (text := html.unescape(_CUE_MARKUP.sub("", held)).strip()):
            yield f"{gap}{text}\n"
            gap = ""
        if is_timing:
            has_cues, in_cue, gap = True, True, "\n"
        elif is_webvtt and not line:  # Names, notes and styles stand between its cues.
            in_cue = False
        held = line if in_cue and not is_timing else ""
    if not (has_cues or is_webvtt):
        raise NotTextError(
            entry.label, "a subtitle file with no time codes", "To read it all, use --format text."
        )


def _sentences(lines: Lines, entry: Entry, visit: Visit) -> Iterator[str]:
    """A sentence a line: as its comment gives it, or else as its tokens spell it."""
    stated, gap, covered = "", "", 0
    forms: list[str] = []
    for number, line in lines:
        if not line.strip():
            if text := stated or "".join(forms).strip():
                yield f"{gap}{text}\n"
                gap = ""
            stated, forms, covered = "", [], 0
        elif line.startswith("#"):
            gap = "\n" if _NEW_PARAGRAPH.match(line) else gap
            stated = found[1].strip() if (found := _SENTENCE.match(line)) else stated
        elif stated and line.count("\t") == 9:
            continue
        elif not (token := _TOKEN.match(line)):
            fault = "this line does not have the ten columns of CoNLL-U"
            visit.ledger.file.held += 1
            visit.reject(RecordError(f"{entry.label}, line {number:,}", fault))
        # A range is one written word, such as French "du". A decimal is a word that is only meant.
        elif not token[3] and int(token[1]) > covered:
            covered = int(token[2] or token[1])
            forms.append(token[4] if "SpaceAfter=No" in token[5] else f"{token[4]} ")
