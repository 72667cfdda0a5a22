"""Dask clusters on loopback: of real processes, or of this process's threads."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Processes(ExitStack):
    """A real `dask scheduler` and its workers, each a process."""

    def __init__(self, folder):
        super().__init__()
        self._folder = Path(folder)
        self.workers = []

    def start(self, workers, threads=1):
        note = self._folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", note)
        while not (note.exists() and note.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(note.read_text())["address"]
        return self.add([self._folder] * workers, threads)

    def add(self, folders, threads=1):
        """A worker that runs in each folder."""
        options = ["--no-nanny", "--nthreads", threads, "--local-directory", self._folder]
        self.workers += [self._dask("worker", self.address, *options, cwd=cwd) for cwd in folders]
        if folders:
            with self.client() as client:
                client.wait_for_workers(len(self.workers), timeout=120)
        return self

    def client(self):
        import distributed

        return distributed.Client(self.address, set_as_default=False)

    def _dask(self, *arguments, cwd=None):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        # By default the scheduler tries for half a minute to fetch a result from a dead worker.
        impatient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
        process = subprocess.Popen(
            command, cwd=cwd or self._folder, env=impatient, stderr=subprocess.DEVNULL
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process
