"""Every request to the Hub goes through `call`: time-outs, Cancel, and errors in plain words."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import httpx2
from huggingface_hub import constants, errors, get_session, hf_raise_for_status
from huggingface_hub.utils.tqdm import disable_progress_bars

from tokstudio.display import printable, without_secrets
from tokstudio.errors import Cancelled
from tokstudio.hub.errors import Busy, HubError, HubUnavailable, NotOnHub, SignInNeeded
from tokstudio.hub.stores import gated
from tokstudio.hub.waiting import asked_wait
from tokstudio.progress import REPORT_INTERVAL, Progress

T = TypeVar("T")

_FAILURES = (
    httpx2.HTTPError,
    httpx2.InvalidURL,
    OSError,
    ValueError,
    KeyError,
    RuntimeError,
    errors.XetDownloadError,
)
_RETRY = "Try again in a few minutes."
_TO_READ = "Sign in with `hf auth login`; for a gated repository, also accept its terms on the Hub."
_TO_WRITE = "Use a token with write access, from an account that may write there."

#: The library has one client and one set of settings, which the host program may be using too.
#: What the calls under way have changed in them is undone when the last one ends.
_calls: set[threading.Event] = set()
_undo = ExitStack()
_lock = threading.Lock()
#: Set on the thread of a `call`; the event says that its caller has stopped waiting.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def call(work: Callable[[], T], subject: str, progress: Progress, *, token: str = "") -> T:
    """Run requests about `subject` on a thread, so that Cancel need not wait for the server.

    `token`, which only uploads have, is kept out of messages. The client's own errors may quote
    it, so they are dropped, not chained.
    """
    progress.check()
    outcome: Future[T] = Future()
    abandoned = threading.Event()

    def run() -> None:
        _abandoned.set(abandoned)
        try:
            _hook_client()
            outcome.set_result(work())
        except _FAILURES as error:
            outcome.set_exception(_explained(error, subject, token))
        except BaseException as error:
            outcome.set_exception(error)

    def watch() -> None:
        with _borrowed(abandoned):
            threading.Thread(target=run, name="hub", daemon=True).start()
            # After a failed connection the library sleeps, and then makes a new client.
            while not wait([outcome], REPORT_INTERVAL).done:
                with suppress(*_FAILURES):
                    _hook_client()

    watcher = threading.Thread(target=watch, name="hub", daemon=True)
    watcher.start()
    try:
        while watcher.is_alive():
            progress.check()
            watcher.join(REPORT_INTERVAL)
    finally:
        abandoned.set()
    return outcome.result()


@contextmanager
def _borrowed(key: threading.Event) -> Iterator[None]:
    with _lock:
        if not _calls:
            logger, telemetry = logging.getLogger("huggingface_hub"), "HF_HUB_DISABLE_TELEMETRY"
            _undo.callback(logger.setLevel, logger.level)
            _undo.callback(setattr, constants, telemetry, getattr(constants, telemetry))
            _undo.enter_context(disable_progress_bars())
            logger.setLevel(logging.ERROR)
            constants.HF_HUB_DISABLE_TELEMETRY = True
        _calls.add(key)
    try:
        yield
    finally:
        with _lock:
            _calls.remove(key)
            if not _calls:
                _undo.close()


def _hook_client() -> None:
    with _lock:
        for event, hook in (("request", _before_request), ("response", _after_response)):
            if hook not in (hooks := get_session().event_hooks[event]):
                hooks.append(hook)
                _undo.callback(hooks.remove, hook)


def _before_request(request: httpx2.Request) -> None:
    """A call's requests never wait for ever, and none is sent after Cancel."""
    if (abandoned := _abandoned.get()) is None:
        return
    if abandoned.is_set():
        raise Cancelled
    # The library passes timeout=None with most API requests, which overrides a default.
    if request.extensions["timeout"]["read"] is None:
        patience = 3 * constants.HF_HUB_DOWNLOAD_TIMEOUT
        request.extensions["timeout"] = httpx2.Timeout(patience).as_dict()


def _after_response(response: httpx2.Response) -> None:
    # WORKAROUND: the library parses this reply as JSON before it looks at the status.
    if _abandoned.get() and response.is_server_error and "/validate-yaml" in response.url.path:
        response.read()
        hf_raise_for_status(response)


def _explained(error: BaseException, subject: str, token: str) -> HubError:
    def quoted(text: object) -> str:
        hidden = str(text).replace(token, "(your token)") if token else str(text)
        return printable(" ".join(without_secrets(hidden).split()))[:300].rstrip(".")

    match error:
        case errors.LocalEntryNotFoundError() | RuntimeError() if error.__cause__:
            return _explained(error.__cause__, subject, token)
        case errors.OfflineModeIsEnabled():
            return HubUnavailable(
                "Offline mode is on, so the Hub cannot be reached.",
                "Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, and start tokstudio again.",
            )
        case errors.HfHubHTTPError():
            reason = quoted(error.server_message or "no reason given")
            return _refused(error, subject, reason, uploading=bool(token))
        case ValueError(__cause__=errors.BadRequestError()):
            return HubError(
                f"The Hub rejects the model card: {quoted(error)}.",
                "Correct its licence and languages, and export again.",
            )
        case httpx2.TimeoutException():
            return HubUnavailable("The Hub did not answer in time.", _RETRY)
        case httpx2.RemoteProtocolError() | httpx2.ReadError():
            return Busy("The Hub could not be reached: the connection broke off.", _RETRY)
        case httpx2.TransportError():
            return HubUnavailable(
                "The Hub could not be reached.",
                "Check your network connection and proxy, and try again.",
            )
        case OSError(errno=int()):
            return HubError(
                f"Could not keep the Hub's files on this computer: {quoted(error.strerror)}.",
                f"Free some space in {constants.HF_HOME}, or set HF_HOME to another folder.",
            )
    return HubError(f"The request about {subject} failed: {quoted(error)}.", _RETRY)


def _refused(
    error: errors.HfHubHTTPError, subject: str, reason: str, *, uploading: bool
) -> HubError:
    remedy = _TO_WRITE if uploading else _TO_READ
    status = error.response.status_code
    if isinstance(error, errors.GatedRepoError):
        if subject.startswith("dataset "):
            return gated(subject.removeprefix("dataset "))
        return SignInNeeded(f"The {subject} is gated.", _TO_READ)
    if isinstance(error, errors.RevisionNotFoundError):
        return NotOnHub(
            f"The {subject} has no such revision.", "Give a branch, a tag or a commit after the @."
        )
    if isinstance(error, errors.RepositoryNotFoundError):
        return NotOnHub(
            f"The Hub has no {subject}, or it is private.",
            "Check the spelling. For a private one, sign in with `hf auth login`.",
        )
    if status == 401:
        return SignInNeeded(
            "The Hub does not accept the access token: it is wrong, expired or revoked.",
            remedy,
        )
    if status == 403:
        return SignInNeeded(f"The Hub denied access to {subject}: {reason}.", remedy)
    if status in (409, 412):
        return HubError(f"Someone changed {subject} a moment ago.", "Try again to see the changes.")
    seconds = asked_wait(error.response.headers)
    if status == 429:
        return Busy("The Hub has had too many requests from you (HTTP 429).", _RETRY, seconds)
    if status == 408 or status >= 500:
        return Busy(f"The Hub has a problem of its own (HTTP {status}).", _RETRY, seconds)
    return HubError(f"The Hub refused the request about {subject} (HTTP {status}): {reason}.")
