"""Hashes by which a file is known to be as tokstudio wrote it: in a card, or in a list."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Collection, Mapping

_OPENING = b"<!-- Written by tokstudio, which replaces this card only while it is unedited: "


def sealed(card: bytes) -> bytes:
    return card + _OPENING + hash_of(card)[:16].encode() + b" -->\n"


def unsealed(card: bytes) -> bytes:
    return card.rpartition(_OPENING)[0]


def is_sealed(card: bytes) -> bool:
    card = card.replace(b"\r\n", b"\n")  # Git may change line ends on a checkout.
    return sealed(unsealed(card)) == card


def listing(hashes: Mapping[str, str]) -> str:
    return json.dumps(hashes, indent=2) + "\n"


def hashes_in(listed: bytes) -> dict[str, str]:
    """Empty if the list is damaged."""
    try:
        return dict(json.loads(listed))
    except (ValueError, TypeError, RecursionError):
        return {}


def unchanged(listed: bytes, names: Collection[str], read: Callable[[str], bytes]) -> list[str]:
    """Those of `names` that are in the list, and that nobody has edited."""
    hashes = hashes_in(listed)
    return [name for name in hashes if name in names and hash_of(read(name)) == hashes[name]]


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
