"""Trying a chat template that anyone may have written, in a process that is killed if it runs away.

It is a plain subprocess: one of `multiprocessing` would run the user's script a second time.
"""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tokstudio.files import own_program

CONVERSATION = (
    {"role": "user", "content": "What is a token?"},
    {"role": "assistant", "content": "A piece of text with an id."},
)
RUNAWAY = (
    "The template does too much work for a short conversation. "
    "Look for a huge number, or a loop or macro that never ends."
)
_LONGEST_TEMPLATE = 20_000
#: Of processor time, so that a busy machine refuses no sound template.
_SECONDS = 1.5
_BYTES = 250_000_000


class Rendered(NamedTuple):
    text: str = ""
    #: The ranges of `text` that were inside `{% generation %}`.
    assistant: tuple[tuple[int, int], ...] = ()


class Trial(NamedTuple):
    """With neither an example nor an error, it stands for a template that is yet to be tried."""

    #: What looks like a marker in the template, or in what it writes.
    markers: tuple[str, ...] = ()
    example: Rendered | None = None
    error: str = ""


def run_watched(source: str, tokens: Mapping[str, str]) -> Trial:
    """`sandbox.run`, within limits."""
    if len(source) > _LONGEST_TEMPLATE:
        return Trial(error=f"A template may have at most {_LONGEST_TEMPLATE:,} characters.")
    command, environment = own_program("--try-chat-template")
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
    ) as child:
        try:
            answer, complaint = _watch(child, json.dumps([source, tokens]).encode())
        finally:
            child.kill()
    if b"Traceback" in complaint:  # The fault is ours, not the template's.
        raise RuntimeError(complaint.decode(errors="replace"))
    if child.returncode or not answer:
        return Trial(error=RUNAWAY)
    markers, example, error = json.loads(answer)
    rendered = example and Rendered(example[0], tuple(map(tuple, example[1])))
    return Trial(tuple(markers), rendered, error)


def _watch(child: subprocess.Popen[bytes], request: bytes) -> tuple[bytes, bytes]:
    """The child's two outputs, or none as soon as it passes a limit."""
    import psutil

    assert child.stdin
    child.stdin.write(request)  # `communicate` drops what it has not sent when it times out.
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=0.02)
        with suppress(psutil.Error):  # It has just ended.
            started = psutil.Process(child.pid)
            # On Windows, a virtual environment's python.exe only launches the real one.
            for process in (started, *started.children()):
                if sum(process.cpu_times()[:2]) > _SECONDS or process.memory_info().rss > _BYTES:
                    return b"", b""
