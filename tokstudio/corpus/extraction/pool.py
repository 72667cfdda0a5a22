"""Extracting on all cores, in processes that can be killed and whose crashes cost one document.

They are plain subprocesses: those of `multiprocessing` would run the user's script again.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

import psutil
import xxhash

from tokstudio.corpus import limits
from tokstudio.corpus.extraction import store
from tokstudio.corpus.extraction.messages import Extracted, Request
from tokstudio.files import own_program
from tokstudio.machine import thread_pool
from tokstudio.progress import Progress

_POLL = 0.05
#: On Linux, a parcel then passes in a few writes.
_PIPE_BYTES = 1 << 19


class Pool:
    """A process starts when a text is wanted that is not in the store and the others are busy."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._threads = thread_pool()
        self._processes: dict[int, _Process] = {}
        self._starting = threading.Lock()
        self._closed = False

    def submit(self, requests: Sequence[Request]) -> Future[list[Extracted]]:
        return self._threads.submit(self._extract, requests)

    def result(self, future: Future[list[Extracted]]) -> list[Extracted]:
        while True:
            self._progress.check()
            with suppress(TimeoutError):
                return future.result(_POLL)
            for process in list(self._processes.values()):
                process.watch()

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for process in list(self._processes.values()):
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.close()

    def _extract(self, requests: Sequence[Request]) -> list[Extracted]:
        keys = [
            xxhash.xxh3_128_digest(each.data) + f"{each.format} {each.encoding}".encode()
            for each in requests
        ]
        known = store.load(keys)
        wanted = {key: each for key, each in zip(keys, requests, strict=True) if key not in known}
        if wanted:
            known |= zip(wanted, self._answers(list(wanted.values())), strict=True)
            store.save((key, known[key]) for key in wanted if known[key].is_lasting)
        return [known[key] for key in keys]

    def _answers(self, requests: list[Request]) -> list[Extracted]:
        thread = threading.get_ident()
        with self._starting:
            if self._closed:
                raise RuntimeError("The pool is closed.")
            if thread not in self._processes:
                self._processes[thread] = _Process()
        if answers := self._processes[thread].ask(requests):
            return answers
        self._processes.pop(thread).close()
        if len(requests) > 1:
            return [self._answers([each])[0] for each in requests]
        fault = f"a {requests[0].format} file that crashes its reader or takes it past its limits"
        return [Extracted(fault=fault, remedy="Save it again, or in parts.", is_lasting=False)]


class _Process:
    def __init__(self) -> None:
        command, environment = own_program("--extract-documents")
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            env=environment,
            pipesize=_PIPE_BYTES,
        )
        #: The bytes that it is working on, and its processor time when it was first seen at them.
        self._size = 0
        self._since: float | None = None

    def ask(self, requests: list[Request]) -> list[Extracted]:
        """Nothing if the process ends first."""
        assert self._child.stdin and self._child.stdout
        self._size, self._since = sum(len(each.data) for each in requests), None
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            pickle.dump(requests, self._child.stdin)
            self._child.stdin.flush()
            answers: list[Extracted] = pickle.load(self._child.stdout)
            return answers
        self._child.wait()
        self._complaints.seek(0)
        if b"Traceback" in (complaint := self._complaints.read()):  # The fault is ours.
            raise RuntimeError(complaint.decode(errors="replace"))
        return []

    def watch(self) -> None:
        """Kill it if it is past a limit. Processor time, so that a busy machine refuses nothing."""
        with suppress(psutil.Error):
            family = self._family()
            seconds = sum(sum(each.cpu_times()[:2]) for each in family)
            memory = sum(each.memory_info().rss for each in family)
            since = self._since = self._since or seconds
            megabytes = self._size / 1e6
            if seconds - since > limits.EXTRACTION_SECONDS * (1 + megabytes) or (
                memory > limits.EXTRACTION_BYTES + 30 * self._size
            ):
                self.kill()

    def kill(self) -> None:
        with suppress(psutil.Error):
            for each in self._family() if self._child.poll() is None else ():
                each.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._complaints, self._child:
            pass
        self._child.wait()

    def _family(self) -> list[psutil.Process]:
        started = psutil.Process(self._child.pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        return [*started.children(), started] if sys.platform == "win32" else [started]
