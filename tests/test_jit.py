import os
import subprocess
import sys

import numpy as np

from tokstudio import jit
from tokstudio.jit import (
    at_least_bits,
    count_ones,
    equal_bits,
    least_sum,
    load_word,
    prefetch,
    store_word,
    trailing_zeros,
)


@jit.lean_kernel
def _instructions(data, wide):
    prefetch(data, 10**9)
    store_word(data, 1, load_word(data, 70))
    bits = equal_bits(data, 2, 71)
    return bits, at_least_bits(wide, 1, 40_000), trailing_zeros(bits), count_ones(bits)


def test_instructions():
    data, wide = np.arange(80, dtype=np.uint8), np.arange(0, 65_000, 1000, dtype=np.uint16)
    data[65] = 71
    assert _instructions(data, wide) == (1 | 1 << 63, 2**64 - 2**39, 0, 2)
    assert data[:10].tolist() == [0, *range(70, 78), 9]


@jit.lean_kernel
def _least_sum(costs, totals, origin):
    return least_sum(costs, 1, totals, 2, origin)


def test_the_least_sum_passes_over_zeros_and_takes_the_first_of_equals():
    costs, totals = np.zeros(17, np.uint16), np.full(18, 2**31 - 2, np.int32)
    costs[[0, 3, 6, 16]] = 1, 9, 7, 7
    assert _least_sum(costs, totals, 2**31 - 2) == (7, 5)
    totals[17] -= 10
    assert _least_sum(costs, totals, 2**31 - 2) == (-3, 15)


def _write(folder, number):
    header = "from tokstudio.jit import kernel\n"
    (folder / "inner.py").write_text(f"{header}@kernel\ndef inner(): return {number}\n")
    (folder / "outer.py").write_text(
        f"{header}from inner import inner\n@kernel\ndef outer(): return inner()\n"
        "print(outer(), len(outer.stats.cache_hits))"
    )


def _run(folder):
    """What the kernel returned, and whether its code came from the cache."""
    home = str(folder / "home")
    variables = os.environ | {"XDG_CACHE_HOME": home, "HOME": home, "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "outer.py"]
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).split()


def test_code_is_cached_away_from_an_unwritable_folder_and_renewed_with_what_it_calls(tmp_path):
    # A file in the way stops even the superuser from making the cache folder.
    (tmp_path / "__pycache__").touch()
    _write(tmp_path, 1)
    assert [_run(tmp_path), _run(tmp_path)] == [["1", "0"], ["1", "1"]]
    _write(tmp_path, 2)
    assert _run(tmp_path) == ["2", "0"]
