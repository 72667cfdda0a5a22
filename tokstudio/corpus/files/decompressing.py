"""The bytes of a compressed file: all its streams, or an error."""

from __future__ import annotations

import bz2
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

_CHUNK_BYTES = 1 << 16
_MOST_UNPACKED = 1 << 25
_Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor


def decompressed(stream: IO[bytes], kind: Any) -> IO[bytes]:
    """`kind` is "gz", "bz2", "xz" or "zst"."""
    if kind in ("bz2", "xz"):
        new = bz2.BZ2Decompressor if kind == "bz2" else lzma.LZMADecompressor
        return io.BufferedReader(_Streams(stream, new))
    from xopen import xopen

    return xopen(stream, "rb", threads=0, format=kind)


def unpacked_start(data: bytes, kind: str) -> tuple[bytes, int]:
    """What the start of a compressed file unpacks to, and how many of its bytes that took."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    makers: dict[str, Callable[[], Any]] = {
        "gz": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
        "bz2": bz2.BZ2Decompressor,
        "xz": lzma.LZMADecompressor,
        "zst": zstd.ZstdDecompressor,
    }
    text, rest = bytearray(), data
    # Reading the file in earnest says what is wrong with it.
    with suppress(zlib.error, lzma.LZMAError, zstd.ZstdError, OSError):
        while rest and len(text) < _MOST_UNPACKED:
            decompressor = makers[kind]()
            text += decompressor.decompress(rest, _MOST_UNPACKED - len(text))
            rest = decompressor.unused_data
    return bytes(text), len(data) - len(rest)


class _Streams(io.RawIOBase):
    """WORKAROUND: BZ2File and LZMAFile take a damaged later stream, or padding, for the end."""

    def __init__(self, stream: IO[bytes], new: Callable[[], _Decompressor]) -> None:
        self._stream, self._new = stream, new
        self._decompressor = new()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._after_padding()):
                    return 0
                self._decompressor = self._new()
            elif self._decompressor.needs_input and not (packed := self._stream.read(_CHUNK_BYTES)):
                raise EOFError("it ends before its last stream does")
            data = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _after_padding(self) -> bytes:
        rest = self._decompressor.unused_data.lstrip(b"\0")
        while not rest and (chunk := self._stream.read(_CHUNK_BYTES)):
            rest = chunk.lstrip(b"\0")
        return rest
