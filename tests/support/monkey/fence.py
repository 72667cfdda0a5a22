"""Keeps the monkey's processes to the stand-in Hub and to their own files."""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES = ("os.mkdir", "os.rename", "shutil.rmtree")


def sitecustomize(folder):
    """A module that puts the fence around every Python process that has it on its path."""
    return f"from {__name__} import install\ninstall({str(folder)!r})\n"


def install(folder):
    hub = urlsplit(os.environ["HF_ENDPOINT"])
    own = (folder, os.environ["HF_HOME"], "/dev", os.environ.get("NUMBA_CACHE_DIR", folder))
    own = [os.path.realpath(each) for each in own]

    def is_foreign(path):
        if isinstance(path, int):
            return False
        path = Path(os.path.realpath(os.fsdecode(path)))
        return "__pycache__" not in path.parts and not any(map(path.is_relative_to, own))

    def trespasses(event, args):
        if event == "socket.connect":
            return args[1] != (hub.hostname, hub.port)
        if event in ("socket.getaddrinfo", "socket.gethostbyname"):
            return args[0] != hub.hostname
        if event == "open":
            return args[2] & _WRITING and is_foreign(args[0])
        return event in _CHANGES and is_foreign(args[0]) and not is_made(event, args[0])

    def is_made(event, path):
        return event == "os.mkdir" and Path(os.fsdecode(path)).is_dir()

    def refuse(event, args):
        if trespasses(event, args):
            # Printed as well, since the caller may swallow the error.
            print(message := f"FAULT: outside the fence: {event} {args}", flush=True)
            raise RuntimeError(message)

    sys.addaudithook(refuse)
