"""The text layer of a PDF, with its lines put together into paragraphs."""

from __future__ import annotations

import ctypes
import re
import unicodedata
from contextlib import closing
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from tokstudio.corpus.extraction.legibility import legible
from tokstudio.corpus.extraction.messages import Extracted, Overgrown, Request, Unreadable, encoded

_LIGATURES_AND_FORMS = re.compile("[\ufb00-\ufdef\ufe70-\ufefc]+")
#: What PDFium gives for a hyphen at the end of a line, which it then joins to the next.
_HYPHENATED = re.compile("\ufffe(.?)")
_SENTENCE_END = re.compile("[.!?:。！？।؟۔][\"'”’»)」]?$")
#: Thai, Lao, Chinese and Japanese, in which a line may end anywhere.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]{2}")
#: A page with a picture and no more characters than this, such as a stamp, is a scan.
_STAMP = 40


def extract_pdf(request: Request) -> Extracted:
    try:
        document = pdfium.PdfDocument(request.data)
    except pdfium.PdfiumError as error:
        if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise
        raise Unreadable(
            "a PDF that is locked with a password",
            "Open it with its password, and save a copy without one.",
        ) from error
    pages, scans, size = [], 0, 0
    with document:
        for page in document:
            with closing(page):
                text = _page_text(page.get_textpage())
                if len(text) <= _STAMP and _is_picture(page):
                    scans += 1
                elif text:
                    pages.append(text)
            if (size := size + len(text)) > request.allowed:
                raise Overgrown(size)
    if not pages:
        raise Unreadable(
            "a scanned PDF with no text layer" if scans else "a PDF with no text layer",
            "Run it through text recognition (OCR), and add the result.",
        )
    text = _HYPHENATED.sub(_rejoined, "\n\n".join(pages))
    text = _LIGATURES_AND_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text, garbled = legible(text)
    left_out = (("page", "scanned, with no text layer", scans), ("word", "garbled", garbled))
    return Extracted(encoded(text), left_out=tuple(each for each in left_out if each[2]))


def _is_picture(page: pdfium.PdfPage) -> bool:
    return any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))


def _rejoined(found: re.Match[str]) -> str:
    return found[1] if found[1].islower() else f"-{found[1]}"


def _page_text(page: pdfium.PdfTextPage) -> str:
    lines, heights, position = [], [], 0
    for line in page.get_text_range(errors="replace").split("\r\n"):
        # Other white space may be a letter that has lost its meaning, which must be noticed.
        if stripped := line.strip(" "):
            last = position + len(line.rstrip(" ").encode("utf-16-le")) // 2 - 1
            lines.append(stripped)
            heights.append((_height(page, position), _height(page, last)))
        position += len(line.encode("utf-16-le")) // 2 + 2
    if len(lines) < 2:
        return "".join(lines)
    gaps = [above[1] - below[0] for above, below in pairwise(heights)]
    usual_gap, full = median(gaps), sorted(map(len, lines))[len(lines) * 3 // 4]
    parts = [lines[0]]
    for (line, after), gap in zip(pairwise(lines), gaps, strict=True):
        is_short = len(line) < 0.8 * full
        if gap > 1.25 * usual_gap or (is_short and _SENTENCE_END.search(line)):
            parts.append("\n\n")
        elif is_short:
            parts.append("\n")
        elif not _UNSPACED.match(line[-1] + after[0]):
            parts.append(" ")
        parts.append(after)
    return "".join(parts)


def _height(page: pdfium.PdfTextPage, position: int) -> float:
    """Of the baseline of the character at this place in the page's text."""
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page, raw.FPDFText_GetCharIndexFromTextIndex(page, position), x, y)
    return y.value
