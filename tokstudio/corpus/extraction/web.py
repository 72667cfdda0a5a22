"""Web pages: HTML, XHTML, and MHTML as browsers save a page in one file."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import map_encoding_to_html5

from tokstudio.corpus.encodings import marked_encoding
from tokstudio.corpus.extraction.messages import Extracted, Request, Unreadable, encoded

_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|$)|<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
#: The standard says 1024, but browsers also obey a declaration that comes later.
_HEAD_BYTES = 65_536
#: The web means by these names what Windows does, which has more characters.
_SUPERSETS = {
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
    "iso8859-11": "cp874",
}
#: XHTML may close these in their start tags. To an HTML parser they then hold the whole page.
_SELF_CLOSED = re.compile(rb"<(?:title|script|style|textarea|iframe|video|audio)\b[^<>]*/>")
#: WORKAROUND: resiliparse takes these for inline, and joins their words to those around.
_BLOCKS = re.compile(r"<(/?)(?:summary|legend)(?=[\s>])")
#: Word processors save an empty paragraph so.
_EMPTY_PARAGRAPHS = re.compile("\n(?:\xa0\n+)+")
#: Readings above a word and the source of a formula would stand inside or beside their words.
_SKIPPED = ("rt", "rp", "annotation", "noframes", "noembed")
#: Stands for bytes that do not decode. Unlike U+FFFD, it is not a character that pages hold.
_UNDECODED = "\ufdd0"

codecs.register_error("tokstudio.page", lambda error: (_UNDECODED, getattr(error, "end", 0)))


def extract_html(request: Request) -> Extracted:
    return extract_page(request.data, request.encoding)


def extract_xhtml(request: Request) -> Extracted:
    return extract_page(_SELF_CLOSED.sub(b"", request.data), request.encoding)


def extract_mhtml(request: Request) -> Extracted:
    from email import message_from_bytes

    for part in message_from_bytes(request.data).walk():
        data = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(data, bytes):
            return extract_page(data, request.encoding, part.get_content_charset(""))
    raise ValueError("there is no page in it")


def extract_page(data: bytes, chosen: str = "", declared: str = "") -> Extracted:
    markup, encoding, is_guess = _decoded(data, chosen, declared)
    if b"<summary" in data or b"<legend" in data:
        markup = _BLOCKS.sub(r"<\1div", markup)
    text = extract_plain_text(markup, list_bullets=False, alt_texts=False, skip_elements=_SKIPPED)
    if _UNDECODED in text:
        raise Unreadable(
            f"a page that is not valid {encoding}",
            "Correct it, or choose its encoding (--encoding).",
        )
    if "\xa0" in text:
        text = _EMPTY_PARAGRAPHS.sub("\n", text)
    return Extracted(encoded(text), encoding, is_guess)


def _decoded(data: bytes, chosen: str, declared: str) -> tuple[str, str, bool]:
    """The markup, its encoding, and whether that is a guess."""
    encoding, is_guess = marked_encoding(data), False
    if not encoding and b"\0" not in data[:1024] and b"\x1b" not in data:
        # Programs that save a page as UTF-8 often leave its old declaration in it.
        # UTF-16, which has zeros, and ISO-2022, which has escapes, would pass for it.
        with suppress(UnicodeDecodeError):
            return data.decode(), "utf-8", False
    if not (encoding := encoding or chosen or _declared(data, declared)):
        from tokstudio.corpus.files.decoding import detect

        if not (encoding := detect(data)[0]):
            raise Unreadable("a binary file", "Download, copy or save it again.")
        is_guess = not encoding.startswith("utf")
    return data.decode(encoding, "tokstudio.page").removeprefix("\ufeff"), encoding, is_guess


def _declared(data: bytes, label: str) -> str:
    """A claim to be Unicode counts for nothing here, as the bytes have shown otherwise."""
    labels = (found[1] for found in _DECLARATION.finditer(data, 0, _HEAD_BYTES) if found[1])
    name = map_encoding_to_html5(label or next(labels, b"").decode(), False) or ""
    return "" if name.startswith("utf") else _SUPERSETS.get(name, name)
