"""What a token stands for, and how it is shown. Ids and bytes remain the truth."""

from __future__ import annotations

import codecs
from dataclasses import dataclass
from typing import NamedTuple

from tokstudio.display import visible

_SHOWN_AS_THEY_ARE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(256) if byte not in _SHOWN_AS_THEY_ARE]

#: The character that stands for each byte in a byte-level vocabulary.
BYTE_CHARS = "".join(chr(256 + _MOVED.index(b)) if b in _MOVED else chr(b) for b in range(256))
_BYTE_OF = {ord(char): byte for byte, char in enumerate(BYTE_CHARS)}

#: The token that stands for each byte under byte fallback.
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))
_FALLBACK_BYTES = {token: bytes([byte]) for byte, token in enumerate(BYTE_TOKENS)}


def to_byte_chars(data: bytes) -> str:
    """`b" a"` gives "Ġa"."""
    return data.decode("latin-1").translate(BYTE_CHARS)


def from_byte_chars(token: str) -> bytes:
    """As the library decodes: a token with a character outside the alphabet is plain text."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF)[0]
    except UnicodeEncodeError:
        return token.encode()


class WordMarkers(NamedTuple):
    """What marks a token that continues a word, such as "##", and one that ends it: "</w>"."""

    prefix: str = ""
    suffix: str = ""

    def mark(self, text: str, *, starts: bool, ends: bool) -> str:
        """The token for a text that stands at such a place in its word."""
        return self.prefix * (not starts) + text + self.suffix * ends

    def letters(self, text: str, *, starts: bool = True, ends: bool = True) -> list[str]:
        """A token for each character."""
        letters = [self.prefix + char for char in text]
        if text:
            letters[0] = self.mark(text[0], starts=starts, ends=False)
            letters[-1] += self.suffix * ends
        return letters

    def continues(self, token: str) -> bool:
        return bool(self.prefix) and token != self.prefix and token.startswith(self.prefix)

    def bare(self, token: str) -> str:
        """Without its markers. A token that is nothing but a marker, such as "##", is text."""
        token = token.removeprefix(self.prefix) or token
        return token.removesuffix(self.suffix) or token

    def join(self, left: str, right: str) -> str:
        """The token that a merge makes."""
        return left + right[len(self.prefix) :]


class Parts(NamedTuple):
    """A token taken apart: "##ing" is the prefix "##", the bytes b"ing" and no suffix."""

    prefix: str
    data: bytes
    suffix: str


@dataclass(frozen=True)
class Spelling:
    """The conventions by which one tokenizer writes its tokens."""

    byte_level: bool = False
    #: What stands for a space, such as "▁"; empty if nothing does.
    space: str = ""
    #: Added tokens, which are written as plain text whatever the model does.
    added: frozenset[str] = frozenset()
    byte_fallback: bool = False
    markers: WordMarkers = WordMarkers()  # noqa: RUF009 (it is immutable)

    def parts(self, token: str) -> Parts:
        """The token's word markers, and the bytes between them. A space marker is kept."""
        if token in self.added:
            return Parts("", token.encode(), "")
        prefix = self.markers.prefix * self.markers.continues(token)
        suffix = token[len(prefix) + len(self.markers.bare(token)) :]
        return Parts(prefix, self._data(token), suffix)

    def _data(self, token: str) -> bytes:
        if token in self.added:
            return token.encode()
        if self.byte_fallback and token in _FALLBACK_BYTES:
            return _FALLBACK_BYTES[token]
        text = self.markers.bare(token)
        return from_byte_chars(text) if self.byte_level else text.encode()

    def bytes_of(self, token: str) -> bytes:
        """The text that the token stands for: "Ġthe" and "▁the" both give b" the"."""
        data = self._data(token)
        return data.replace(self.space.encode(), b" ") if self.space else data

    def text_of(self, token: str) -> str:
        """`bytes_of` as text, with U+FFFD for part of a character."""
        return self.bytes_of(token).decode("utf-8", "replace")

    def readable(self, *tokens: str) -> str:
        r"""One token, or several that share a character, for people to read.

        "Ġcaf" gives "·caf", "▁the" and "##ing" keep their markers, and half a character is "\xc3".
        """
        parts = [self.parts(token) for token in tokens]
        text = b"".join(part.data for part in parts).decode(errors="backslashreplace")
        return visible(parts[0].prefix + text + parts[-1].suffix)

    def garbles(self, text: str) -> bool:
        """Whether the decoder would take a letter of this added token, such as "ö", for a byte."""
        return self.byte_level and any(not char.isascii() and char in BYTE_CHARS for char in text)
