"""What the benchmarks share: each contender runs in a process of its own, and is watched from here.

A contender is a function at the top level of a module. It imports its library inside its body, so
that no process pays for another's imports, and what it takes and returns must be picklable.
"""

import contextlib
import multiprocessing
import os
import platform
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_INTERVAL = 0.005


@dataclass(frozen=True)
class Measurement:
    #: The quickest of the timed calls.
    seconds: float
    #: The most memory in use during the first timed call, child processes included, and how much
    #: of that came on top of the process as it stood before the call.
    peak_mb: float
    above_idle_mb: float
    #: What the contender returned, or what `summary` made of that.
    result: object


def measure(contender, *args, warm_up=None, repeats=1, summary=None):
    """Time `contender(*args)` in a new process.

    `warm_up` holds the arguments of a small first call that is not timed, which imports and
    compiles. `summary` is applied to the result, untimed, before it leaves the process.
    """
    with _new_process() as process:
        watched = psutil.Process(process.submit(os.getpid).result())
        if warm_up is not None:
            process.submit(_timed, contender, warm_up).result()
        idle = watched.memory_info().rss
        call = process.submit(_timed, contender, args)
        peak = max(idle, _peak(watched, call))
        times = [call.result()]
        result = process.submit(_take_result, summary).result()
        times += [process.submit(_timed, contender, args).result() for _ in range(repeats - 1)]
    return Measurement(min(times), peak / 1e6, (peak - idle) / 1e6, result)


def whole_process(contender, *args):
    """Seconds from the start of a new interpreter until it has run `contender` and exited."""
    started = time.perf_counter()
    with _new_process() as process:
        process.submit(_timed, contender, args).result()
    return time.perf_counter() - started


def whole_command(*arguments):
    """Seconds that `tokstudio ARGUMENTS` takes from start to exit."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "tokstudio", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started


def head(path, size, folder):
    """A copy in `folder` of about the first `size` bytes of a text file, in whole lines."""
    copy = Path(folder, f"{size}-{Path(path).name}")
    with Path(path).open("rb") as source:
        copy.write_bytes(source.read(size) + source.readline())
    return copy


def spread_sample(path, size, folder, passages=300):
    """A copy in `folder` of about `size` bytes of a text file, in passages from all over it."""
    copy, data = Path(folder, f"spread-{Path(path).name}"), Path(path).read_bytes()
    starts = range(0, len(data), max(len(data), size) // passages)
    text = "".join(data[at : at + size // passages].decode(errors="ignore") for at in starts)
    copy.write_text(text, encoding="utf-8")
    return copy


def print_table(title, headings, rows):
    """Print a Markdown table. `rows` may be a generator: each is shown as soon as it is ready."""
    print(f"\n### {title}\n")
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings), flush=True)
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def machine():
    """One line on the hardware, to print above the tables."""
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB,"
        f" Python {platform.python_version()}"
    )


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else str(value)


def _new_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _silence)


def _silence():
    """Keep what a library prints out of the tables. Its exceptions still reach the caller."""
    sink = os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 1)
    os.dup2(sink, 2)


_results = []


def _timed(contender, args):
    _results.clear()
    started = time.perf_counter()
    _results.append(contender(*args))
    return time.perf_counter() - started


def _take_result(summary):
    result = _results.pop()
    return summary(result) if summary else result


def _peak(process, call):
    peak = samples = 0
    while not wait([call], _SAMPLE_INTERVAL).done:
        with contextlib.suppress(psutil.NoSuchProcess):
            if samples % 50 == 0:  # Listing the children costs far more than a sample.
                family = [process, *process.children(recursive=True)]
            samples += 1
            peak = max(peak, sum(member.memory_info().rss for member in family))
    return peak
