"""Extracted texts, kept by their documents' hashes for as long as the program runs, and no longer.

A process has a temporary database, which the system deletes however the process ends. A window's
workers share one in its folder. This module is light, so that the window can remove that.
"""

from __future__ import annotations

import atexit
import os
import pickle
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from tokstudio.corpus.extraction.messages import Extracted
from tokstudio.files import app_folder

_SHARED = "TOKSTUDIO_SHARED_TEXTS"
#: 4 GB at the most. Beyond that, or on a full disk, documents are extracted again.
_SETUP = """
    PRAGMA page_size = 32768; PRAGMA max_page_count = 122000;
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS texts (key BLOB PRIMARY KEY, extracted BLOB);
"""
_LOCK = threading.Lock()


def load(keys: Sequence[bytes]) -> dict[bytes, Extracted]:
    query = f"SELECT key, extracted FROM texts WHERE key IN ({','.join('?' * len(keys))})"
    with suppress(OSError, sqlite3.Error), _database() as database:
        return {key: pickle.loads(value) for key, value in database.execute(query, keys)}
    return {}


def save(items: Iterable[tuple[bytes, Extracted]]) -> None:
    rows = [(key, pickle.dumps(extracted)) for key, extracted in items]
    with suppress(OSError, sqlite3.Error), _database() as database, database:
        database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", rows)


@contextmanager
def shared() -> Iterator[None]:
    """Processes that are started inside this share their texts, which are removed at its end."""
    parent = app_folder("cache") / "texts"
    for left in parent.glob("*"):  # By a window that lost its power, or is still open.
        import psutil

        if left.name.isdigit() and not psutil.pid_exists(int(left.name)):
            shutil.rmtree(left, ignore_errors=True)
    os.environ[_SHARED] = str(parent / str(os.getpid()))
    remove_shared()
    try:
        yield
    finally:
        remove_shared()
        del os.environ[_SHARED]


def remove_shared() -> None:
    if folder := os.environ.get(_SHARED):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    with _LOCK:
        yield _connection(os.environ.get(_SHARED, ""))


@cache
def _connection(folder: str) -> sqlite3.Connection:
    if folder:
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(folder and Path(folder, "texts"), check_same_thread=False)
    atexit.register(database.close)
    database.executescript(_SETUP)
    return database
