"""The parts of a source's address: a Hub dataset's revision, and what is secret in a URL."""

from __future__ import annotations

import re
from urllib.parse import unquote

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
#: A key may hold a slash, but digits before one are a port.
_LOGIN = re.compile(r"^[^/?#]*@|^[^/:?#\[]*:(?!\d*(?:[/?#]|$))[^@]*@")
_REVISION = re.compile(r"([^/@]+/[^/@]+)@(refs/(?:convert|pr)/[^/]+|[^/]*)(.*)", re.DOTALL)
_PAGE = re.compile(
    r"https?://[^/]+/datasets/(?P<name>[^/?#]+/[^/?#]+)"
    r"(?:/(?:tree|blob|resolve)/(?P<revision>[^/?#]+)(?P<inside>/[^?#]*)?)?"
)


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


def public_url(url: str) -> str:
    """Without its password and its query. Any query may be a key, so none is told apart."""
    scheme, _, rest = url.strip().partition("://")
    scheme, rest = scheme.lower(), _LOGIN.sub("", rest)
    # In a bucket, ? may be a pattern and # part of a name.
    query = r"[?#]" if scheme.startswith("http") else r"\?(?=[^/?]*=)"
    return f"{scheme}://{re.split(query, rest)[0]}"


def split_revision(location: str) -> tuple[str, str]:
    """ "owner/name@v1/data" as "owner/name/data" and "v1"."""
    found = _REVISION.fullmatch(location)
    return (found[1] + found[3], unquote(found[2])) if found else (location, "")


def dataset_of_page(url: str) -> str:
    """What the address of a dataset's page, or of a file on it, names; "" for any other."""
    if not (page := _PAGE.match(url)):
        return ""
    revision = f"@{page['revision']}" if page["revision"] not in (None, "main") else ""
    return page["name"] + revision + unquote(page["inside"] or "").rstrip("/")
