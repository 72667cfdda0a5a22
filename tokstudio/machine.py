"""How much of this machine a job may use: its threads and its memory, also inside a container."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from tokstudio.errors import TokstudioError

P = ParamSpec("P")
Result = TypeVar("Result")

#: More is a slip of the hand, and each thread takes memory.
MOST_THREADS = 1024

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The number that the running job was given, or else the cores that this process may use."""
    if chosen := _chosen.get():
        return chosen
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(cores, math.ceil(_quota() or cores))


@cache
def _quota() -> float | None:
    import proclimits

    return proclimits.get_cpu_limit()


@contextmanager
def using_threads(count: object) -> Iterator[None]:
    """For this thread and its pools, so jobs side by side keep their own. None changes nothing."""
    if count is not None and not (type(count) is int and 1 <= count <= MOST_THREADS):
        raise TokstudioError(
            f"The number of threads cannot be {count!r}.",
            f"Give a whole number from 1 to {MOST_THREADS:,}, or leave it out to use every core.",
        )
    before = _chosen.set(count or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(before)


def takes_threads(job: Callable[P, Result]) -> Callable[P, Result]:
    """Makes the keyword `threads`, which the job declares, hold for all that it calls."""

    @wraps(job)
    def run(*args: P.args, **kwargs: P.kwargs) -> Result:
        with using_threads(kwargs.get("threads")):
            return job(*args, **kwargs)

    return run


def thread_pool(size: int | None = None) -> ThreadPoolExecutor:
    """By default as large as the job may use. Its threads belong to the same job."""
    count = thread_count()
    return ThreadPoolExecutor(size or count, initializer=_chosen.set, initargs=(count,))


def free_memory() -> int:
    """The bytes that this process can still take before the machine or its container runs out."""
    import proclimits
    import psutil

    free, budget = psutil.virtual_memory().available, proclimits.get_memory_budget()
    return free if budget is None else min(free, budget.available)
