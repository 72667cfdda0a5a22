"""What an extracting process is asked and answers. It starts often, so this imports little."""

from __future__ import annotations

from typing import NamedTuple


class Request(NamedTuple):
    #: As `filetypes.document_format` names it.
    format: str
    data: bytes
    #: The encoding that the user chose, if any.
    encoding: str
    #: The most bytes that the document may unpack to.
    allowed: int


class Extracted(NamedTuple):
    #: Valid UTF-8 with LF line ends.
    text: bytes = b""
    #: The encoding of a web page, and whether it is a guess at one that is not Unicode.
    encoding: str = ""
    is_guess: bool = False
    #: The parts that are left out: their unit, the reason and their number.
    left_out: tuple[tuple[str, str, int], ...] = ()
    unpacked: int = 0
    #: If there is no text to be had: what the file is instead, and the remedy.
    fault: str = ""
    remedy: str = ""
    #: False if another try might end otherwise.
    is_lasting: bool = True


class Unreadable(Exception):
    """Its arguments are those of `Extracted.fault` and `remedy`."""


class Overgrown(Exception):
    """Its argument is how many bytes the document unpacks to, at the least."""


def encoded(text: str) -> bytes:
    """With one line end at the end. A soft hyphen is layout, and would cut its word."""
    text = text.replace("\xad", "").replace("\r", "").strip()
    return text.encode() + b"\n" if text else b""
