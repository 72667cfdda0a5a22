"""The inside of a worker process: it runs one job after another until its parent goes."""

from __future__ import annotations

import inspect
import multiprocessing
import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from tokstudio.corpus.extraction import store
from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.jobs.messages import Command, Failed, Fault, Finished, Outcome, Request, Stopped
from tokstudio.machine import using_threads
from tokstudio.progress import Progress, Update


class Channel(Protocol):
    """One end of a `multiprocessing.Pipe`, whose class differs between systems."""

    def send_bytes(self, buf: bytes, /) -> None: ...
    def recv_bytes(self) -> bytes: ...
    def poll(self, timeout: float, /) -> bool: ...
    def close(self) -> None: ...


def serve(channel: Channel, warm_up: bytes | None) -> None:
    # Ctrl+C in the terminal reaches the whole process group; the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent ends a daemon when it exits, but a daemon may not start processes of its own.
    multiprocessing.current_process().daemon = False
    _Server(channel).run(warm_up)


class _Server:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._sending = threading.Lock()
        self._requests: queue.SimpleQueue[tuple[bytes, set[Command]]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, warm_up: bytes | None) -> None:
        while True:
            if warm_up and self._requests.empty() and self._warmed_up(warm_up):
                warm_up = None
            # WORKAROUND: tokenizers keeps each BPE model's cache until its thread ends.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(self._answer, *self._requests.get()).result()

    def _listen(self) -> None:
        commands: set[Command] = set()
        with suppress(EOFError, OSError):
            while True:
                message = pickle.loads(self._channel.recv_bytes())
                if isinstance(message, Command):
                    commands.add(message)
                else:
                    commands = set()
                    self._requests.put((message, commands))
        store.remove_shared()  # A window that was killed has not done so.
        os._exit(0)  # The parent has gone, so nobody wants the job's result.

    def _warmed_up(self, request: bytes) -> bool:
        """Warm-up gives way to a real job at its next check, and is taken up again afterwards.

        If it fails, the job that needs the same code will fail too, where the user can see it.
        """
        progress = Progress(cancelled=lambda: not self._requests.empty())
        return not isinstance(_outcome(lambda: call(pickle.loads(request), progress)), Stopped)

    def _answer(self, request: bytes, commands: set[Command]) -> None:
        progress = Progress(
            self._send,
            cancelled=lambda: Command.CANCEL in commands,
            keep_requested=lambda: Command.KEEP in commands,
        )
        outcome = _outcome(lambda: call(pickle.loads(request), progress))
        try:
            self._send(outcome)
        except Exception as error:  # The result cannot be pickled.
            self._send(Failed(Fault(error, traceback.format_exc())))

    def _send(self, message: Update | Outcome) -> None:
        data = pickle.dumps(message)
        with self._sending, suppress(OSError):
            self._channel.send_bytes(data)


def call(request: Request, progress: Progress) -> object:
    progress.check()
    reports = "progress" in inspect.signature(request.job).parameters
    with using_threads(request.threads):
        return request.job(
            *request.args, **request.kwargs, **({"progress": progress} if reports else {})
        )


def _outcome(job: Callable[[], object]) -> Outcome:
    try:
        return Finished(job())
    except Cancelled:
        return Stopped()
    except TokstudioError as error:
        return Failed(error)
    except MemoryError:
        remedy = "Close other programs, or use a sample of the corpus."
        return Failed(TokstudioError("There is not enough free memory for this job.", remedy))
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        return Failed(Fault(error, traceback.format_exc()))
