"""Files on a web server, in S3, in Google Cloud Storage or on the Hub, through fsspec.

An address may hold a password or a signature, and the libraries' errors quote it. So those errors
are put in our own words and dropped, never chained.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from glob import has_magic
from typing import IO, Any, TypeVar
from urllib.parse import quote, unquote

from tokstudio.display import printable, without_secrets
from tokstudio.hub.errors import Busy, HubError, HubUnavailable, NotOnHub, SignInNeeded
from tokstudio.hub.names import endpoint
from tokstudio.hub.waiting import asked_wait, awaited, begin, patiently
from tokstudio.progress import Progress

T = TypeVar("T")

#: The seconds for which a server may say nothing.
PATIENCE = 30
_WEB = ("http", "https")
_BUCKETS = {"s3": "s3fs", "gs": "gcsfs"}
_CREDENTIALS = {
    "s3": "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, to an account that may "
    "read and list it. For a public bucket, set FSSPEC_S3_ANON=true.",
    "gs": "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
}
#: What the libraries call a connection that could not be made, and one that broke.
_UNREACHABLE = {"ClientConnectorError", "EndpointConnectionError", "ProxyConnectionError"}
_BROKEN = {"ClientConnectionError", "ClientPayloadError", "HTTPClientError", "IncompleteReadError"}
_BROKEN |= {"ConnectionError", "TimeoutError"}

# Their debugging lines quote addresses whole.
for _logger in ("fsspec", "fsspec.http"):
    logging.getLogger(_logger).addFilter(
        lambda line: not line.exc_info and without_secrets(text := line.getMessage()) == text
    )


@dataclass(frozen=True, slots=True)
class Remote:
    """One version of a file elsewhere. Any process can fetch it, with its own credentials."""

    #: What messages call it. It holds no secret.
    name: str
    url: str = field(repr=False)
    size: int
    #: Stands for the content. It is empty if the server gives nothing that would.
    version: str
    #: The name of the Hub dataset that it belongs to, if any.
    dataset: str = ""
    #: False if the server sends only the whole file.
    has_ranges: bool = True
    #: A whole copy in the Hub's own cache, if there was one.
    copy: str = ""
    #: Whether what is fetched may be kept on disk.
    keeps: bool = True

    def fetch(self, start: int, end: int) -> bytes:
        """One try at exactly these bytes."""
        with self.explained():
            if _scheme(self.url) in _WEB:
                with self._open(block_size=end - start, cache_type="none") as file:
                    file.seek(start)
                    data = file.read(end - start)
            else:
                data = _system(self.url).cat_file(self.url, start=start, end=end)
        if len(data) != end - start:
            raise self.changed_error()
        return bytes(data)

    def stream(self) -> IO[bytes]:
        """From the start, for a server without ranges."""
        return self._open(block_size=0)

    def explained(self) -> Any:
        return _explained(self.name, self.dataset, under_way=True)

    def has_changed(self, progress: Progress) -> bool:
        """A file of the Hub is named by its commit, and so cannot."""
        if self.dataset:
            return False
        now = _asked(partial(_info, self.url), self.name, progress)
        return (now["size"], _version(self.name, self.url, now)) != (self.size, self.version)

    def changed_error(self) -> HubError:
        return HubError(
            f"{self.name} changed while it was being read.",
            "Wait until nothing is writing to it, and start again.",
        )

    def _open(self, **options: object) -> IO[bytes]:
        # Sizes and ranges are of the file as it is stored, so it must not be packed on the way.
        headers = {"Accept-Encoding": "identity"}
        if self.dataset:
            from huggingface_hub import constants
            from huggingface_hub.utils._headers import get_token_to_send

            if constants.HF_HUB_OFFLINE:
                raise HubUnavailable(
                    f"Offline mode is on, and this part of {self.name} has not been fetched.",
                    "Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, and start tokstudio again.",
                )
            if token := get_token_to_send(None):
                headers["Authorization"] = f"Bearer {token}"
        file: IO[bytes] = _system(self.url).open(
            self.url, size=self.size, headers=headers, **options
        )
        return file


def find(name: str, url: str, progress: Progress) -> dict[str, Remote]:
    """The files at an address, by their paths inside it. A lone file has the empty path."""
    scheme = _scheme(url)
    if scheme not in (*_WEB, *_BUCKETS):
        raise HubError(
            f"{name} is at a kind of address that tokstudio does not read.",
            "It reads hf://datasets/, s3://, gs://, https:// and http://.",
        )
    if scheme in _WEB:
        url = quote(url, safe="%/:=&?~+!$,;'@()*[]")
        return {"": _web_file(name, url, progress)}
    if url != name:
        raise HubError(
            f"{name} was given with a key or a query, which such an address cannot take.",
            _CREDENTIALS[scheme],
        )
    root, found = _asked(partial(_objects, url), name, progress)
    if not found:
        raise _missing(name)
    files = {}
    for path, info in found.items():
        address = f"{scheme}://{path}"
        inside = path.removeprefix(root).lstrip("/")
        files[inside] = Remote(address, address, info["size"], _version(address, address, info))
    return files


def _objects(url: str) -> tuple[str, dict[str, dict[str, Any]]]:
    """The folder that an address means, and what is in it. A name counts before a pattern."""
    system, path = _system(url), url.partition("://")[2].rstrip("/")
    system.invalidate_cache()
    found = system.find(path, detail=True)
    if not found and has_magic(path):
        found = system.glob(path, detail=True)
        path = re.split(r"[*?[]", path)[0].rpartition("/")[0]
    return path, {
        name: info
        for name, info in found.items()
        if info["type"] == "file" and not name.endswith("/")
    }


def _web_file(name: str, url: str, progress: Progress) -> Remote:
    info = _asked(partial(_info, url), name, progress)
    if info["size"] is None:
        raise HubError(
            f"The server does not say how large {name} is.", "Download it, and add the file."
        )

    def has_ranges() -> bool:
        with _system(url).open(url, size=info["size"], block_size=1, cache_type="none") as file:
            try:
                file.seek(1)
                return len(file.read(1)) == 1
            except ValueError:
                return False

    ranges = info["size"] < 2 or _asked(has_ranges, name, progress)
    return Remote(unquote(name), url, info["size"], _version(name, url, info), has_ranges=ranges)


def _info(url: str) -> dict[str, Any]:
    (system := _system(url)).invalidate_cache()
    info: dict[str, Any] = system.info(url)
    return info


def _version(name: str, url: str, info: dict[str, Any]) -> str:
    """A date tells less than an ETag, so then the query counts too. Only a hash of it is kept."""
    import xxhash

    tag = info.get("ETag") or info.get("etag") or info.get("generation")
    if not (tag or info.get("Last-Modified")):
        return ""
    facts = (unquote(name), str(tag).strip('"')) if tag else (url, info["Last-Modified"])
    return xxhash.xxh3_128_hexdigest(ascii((facts, info["size"])).encode())


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def _system(url: str) -> Any:
    """fsspec keeps one for each process, and makes it with the user's own settings."""
    import fsspec

    if (scheme := _scheme(url)) in _WEB:
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(total=None, sock_connect=PATIENCE, sock_read=PATIENCE)
        client = {"trust_env": True, "timeout": timeout, "auto_decompress": False}
        return fsspec.filesystem("http", encoded=True, client_kwargs=client)
    if scheme == "gs":
        # It would tell Google which libraries call it, and ask what kind of machine this is.
        os.environ.setdefault("GCSFS_NO_TELEMETRY", "1")
    try:
        return fsspec.filesystem(scheme)
    except ImportError:
        raise HubError(
            f"Reading {scheme}:// needs {_BUCKETS[scheme]}, which is not installed.",
            f"Install tokstudio's cloud extra, or run: pip install {_BUCKETS[scheme]}",
        ) from None


def _asked(work: Callable[[], T], name: str, progress: Progress) -> T:
    def attempt() -> T:
        with _explained(name, "", under_way=False):
            return work()

    return patiently(lambda: awaited(begin(attempt), progress), progress)


@contextmanager
def _explained(name: str, dataset: str, *, under_way: bool) -> Iterator[None]:
    try:
        yield
    except (HubError, MemoryError):
        raise
    # aiohttp, botocore and Google's libraries have no base of their errors in common.
    except Exception as error:
        raise _in_words(error, name, dataset, under_way) from None


def _in_words(error: BaseException, name: str, dataset: str, under_way: bool) -> HubError:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    status = next(filter(None, map(_status, causes)), 0)
    headers = getattr(causes[-1], "headers", None) or {}
    retry = "Try again in a few minutes. What has been fetched is kept."
    if status in (408, 429) or status >= 500:
        return Busy(f"The server of {name} is busy (HTTP {status}).", retry, asked_wait(headers))
    if kinds & _UNREACHABLE:
        fault = "has a certificate that is not trusted" if "SSLError" in kinds else "is unreachable"
        return (Busy if under_way and "SSLError" not in kinds else HubUnavailable)(
            f"The server of {name} {fault}.", "Check the address, your connection and your proxy."
        )
    if kinds & _BROKEN:
        return Busy(f"The connection to {name} broke off or stalled.", retry, is_broken=True)
    if status in (401, 403) or kinds & {"PermissionError", "NoCredentialsError", "RefreshError"}:
        if dataset:
            return gated(dataset)
        signed = "If it takes a password or a signature, give the whole address, and a fresh one."
        return SignInNeeded(
            f"Access to {name} was denied.", _CREDENTIALS.get(_scheme(name), signed)
        )
    if status == 404 or isinstance(causes[-1], FileNotFoundError):
        return _missing(name)
    said = f"HTTP {status}" if status else " ".join(without_secrets(str(causes[-1])).split())
    return HubError(
        f"Could not read {name}: {printable(said)[:300].rstrip('.') or type(error).__name__}.",
        "Check the address.",
    )


def _status(error: BaseException) -> int:
    match getattr(error, "response", None):
        case {"ResponseMetadata": {"HTTPStatusCode": int(status)}}:
            return status
    if isinstance(error, OSError) and str(error).startswith("Forbidden"):  # As gcsfs says it.
        return 403
    found = getattr(error, "status", None) or getattr(error, "code", None)
    return found if isinstance(found, int) else 0


def _missing(name: str) -> HubError:
    return NotOnHub(f"There is nothing at {name}.", "Check the address.")


def gated(dataset: str) -> SignInNeeded:
    return SignInNeeded(
        f"The dataset {dataset} is gated or private, and you have no access to its files.",
        f"Ask for access or accept its terms at {endpoint()}/datasets/{dataset}, and sign in with "
        "`hf auth login` or HF_TOKEN.",
    )
