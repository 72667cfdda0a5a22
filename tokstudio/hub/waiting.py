"""Waiting for a server: with progress, with Cancel, and through its busy moments."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from tokstudio.hub.errors import Busy
from tokstudio.progress import REPORT_INTERVAL, Progress

T = TypeVar("T")

WAITING = "Waiting for the server"
#: The seconds before each new try: of a job's first request, and once there is work to lose.
BRIEFLY = (1, 2, 4, 8, 8)
AT_LENGTH = (1, 2, 4, 8, 16, 30, 60, 60, 60, 60)
_LONGEST_WAIT = 3600


def patiently(attempt: Callable[[], T], progress: Progress, waits: Sequence[int] = BRIEFLY) -> T:
    """Try until the server is no longer busy. A wait that it asks for counts before ours."""
    for seconds in waits:
        try:
            return attempt()
        except Busy as busy:
            if busy.seconds > _LONGEST_WAIT:
                raise
            seconds = busy.seconds or seconds
        pause(seconds, progress)
    return attempt()


def pause(seconds: float, progress: Progress) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        progress.report(WAITING, seconds - left, seconds)
        time.sleep(min(left, REPORT_INTERVAL))


def asked_wait(headers: Mapping[str, str]) -> int:
    """The seconds that a refusal asks for, and one to spare; 0 if it names none."""
    named = {name.lower(): value for name, value in headers.items()}
    found = re.search(r"r=0\s*;\s*t=(\d{1,9})", named.get("ratelimit", "")) or re.fullmatch(
        r"(\d{1,9})", named.get("retry-after", "")
    )
    return int(found[1]) + 1 if found else 0


def begin(work: Callable[[], T]) -> Future[T]:
    """Run on a thread that neither Cancel nor the program's end has to wait for."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="hub", daemon=True).start()
    return outcome


def awaited(outcome: Future[T], progress: Progress) -> T:
    while not wait([outcome], REPORT_INTERVAL).done:
        progress.check()
    return outcome.result()
