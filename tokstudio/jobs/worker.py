"""A long-lived worker process, seen from outside. One thread drives it."""

from __future__ import annotations

import math
import multiprocessing
import pickle
import time
import traceback
from collections.abc import Callable
from contextlib import suppress

from tokstudio.jobs.messages import (
    Command,
    Failed,
    Fault,
    Job,
    Outcome,
    Request,
    Stopped,
    WorkerDied,
)
from tokstudio.jobs.server import Channel, serve
from tokstudio.progress import Update

#: Seconds that a cancelled job has to stop by itself before its process is replaced.
GRACE = 0.3
_POLL = 0.02


class Control:
    """The user's say over one job. Any thread may use it."""

    def __init__(self) -> None:
        self.commands: frozenset[Command] = frozenset()
        self.deadline = math.inf

    @property
    def cancelled(self) -> bool:
        return Command.CANCEL in self.commands

    def cancel(self, grace: float = GRACE) -> None:
        self.deadline = min(self.deadline, time.monotonic() + grace)
        self.commands |= {Command.CANCEL}

    def keep(self) -> None:
        """Ask the job to finish now with what it has."""
        self.commands |= {Command.KEEP}


class Worker:
    """Runs jobs one at a time. A process that dies, or will not stop, is replaced."""

    def __init__(self, warm_up: Job | None = None) -> None:
        # Pickled, so that the process is listening before it imports anything for it.
        self._warm_up = pickle.dumps(Request(warm_up)) if warm_up else None
        self._child: _Child | None = None

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.process.pid if child else None

    def start(self) -> _Child:
        """Have a live process, which warms up while it has no job."""
        if self._child is None or not self._child.process.is_alive():
            self.close()
            self._child = _Child(self._warm_up)
        return self._child

    def run(self, request: Request, control: Control, listen: Callable[[Update], None]) -> Outcome:
        """Block until the job's one outcome. Never raises."""
        if control.cancelled:
            return Stopped()
        try:
            child = self.start()
            outcome = child.run(request, control, listen)
        except Exception as error:  # No process could be started, or a message not be pickled.
            self.close()
            return Failed(Fault(error, traceback.format_exc()))
        if outcome is None:
            self.close()
            return Stopped() if control.cancelled else Failed(WorkerDied(child.process.exitcode))
        return outcome

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child = None


class _Child:
    def __init__(self, warm_up: bytes | None) -> None:
        # Forking a process that has Qt's or Numba's threads is unsafe, and Windows cannot.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self._channel: Channel = ours
        self.process = context.Process(target=serve, args=(theirs, warm_up), daemon=True)
        with theirs:
            self.process.start()

    def run(
        self, request: Request, control: Control, listen: Callable[[Update], None]
    ) -> Outcome | None:
        """The job's outcome, or None if the process died or outstayed a Cancel."""
        sent: frozenset[Command] = frozenset()
        with suppress(EOFError, OSError):
            # Pickled twice, so that the thread that listens for Cancel never imports anything.
            self._send(pickle.dumps(request))
            while time.monotonic() < control.deadline:
                for command in control.commands - sent:
                    self._send(command)
                    sent |= {command}
                if self._channel.poll(_POLL):
                    message: Update | Outcome = pickle.loads(self._channel.recv_bytes())
                    if not isinstance(message, Update):
                        return message
                    listen(message)
                elif not self.process.is_alive():
                    break
        return None

    def kill(self) -> None:
        """End the process, and any that its job started."""
        import psutil

        descendants = []
        if self.process.is_alive():
            with suppress(psutil.Error):
                descendants = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        self.process.join()
        self._channel.close()

    def _send(self, message: bytes | Command) -> None:
        self._channel.send_bytes(pickle.dumps(message))
