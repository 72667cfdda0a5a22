"""What passes between a worker process and whoever drives it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ParamSpec

from tokstudio.errors import TokstudioError

P = ParamSpec("P")
Job = Callable[..., object]


@dataclass(frozen=True)
class Request:
    """A call of a function. Named through `lazy`, it is imported only by the worker."""

    job: Job
    args: tuple[object, ...] = ()
    kwargs: Mapping[str, object] = field(default_factory=dict)
    #: How many threads the job may use, if not one for each core.
    threads: int | None = None

    @staticmethod
    def of(job: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> Request:
        """The way to make one whose arguments are type-checked."""
        return Request(job, args, kwargs)


class Command(enum.Enum):
    """Sent while a job runs."""

    CANCEL = enum.auto()
    KEEP = enum.auto()


@dataclass(frozen=True)
class Finished:
    value: object


@dataclass(frozen=True)
class Failed:
    error: TokstudioError


@dataclass(frozen=True)
class Stopped:
    """The job was cancelled."""


Outcome = Finished | Failed | Stopped


class WorkerDied(TokstudioError):
    """The process ended in the middle of a job."""

    def __init__(self, exit_code: int | None) -> None:
        super().__init__(
            f"The worker process stopped unexpectedly (exit code {exit_code}). "
            "It may have been killed, or have run out of memory.",
            "Your settings are kept. Try again; if it happens again, use a sample of the corpus.",
        )


class Fault(TokstudioError):
    """A bug in tokstudio. `details` is the traceback, for a report."""

    def __init__(self, error: BaseException, details: str) -> None:
        super().__init__(
            f"tokstudio hit an unexpected error ({type(error).__name__}: {str(error)[:300]}).",
            "Your settings are kept, and the details are in the log.",
        )
        self.details = details
