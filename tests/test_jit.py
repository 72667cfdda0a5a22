import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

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


FILES = {
    "numbers_.py": """
import typing, numpy as np
ONE, TEN, TABLE = 1, 10, np.full(2000, 100)
class Pair(typing.NamedTuple):
    left: int; right: int
""",
    "inner.py": """
import numbers_
from numbers_ import ONE, TABLE
from tokstudio.jit import inlined
@inlined
def inner(at): return ONE + numbers_.TEN + TABLE[at] + 1000
""",
    "main.py": """
from inner import inner
from numbers_ import Pair
from tokstudio.jit import kernel
@kernel
def outer(pair): return inner(pair.left)
print(outer(Pair(1000, 0)), "loaded" if outer.stats.cache_hits else "compiled")
""",
}
OVERRUNS = """
import numpy as np
from tokstudio.jit import equal_bits, inlined, kernel, lean_kernel, load_word, store_word
@inlined
def helper(data, at): data[np.uint64(at)] = 1
@kernel
def plain(data, more): return data[63 + more]
@lean_kernel
def lean(data, more): return data[63 + more]
@lean_kernel
def nested(data, more): helper(data, 63 + more)
@lean_kernel
def load(data, more): return load_word(data, 56 + more)
@lean_kernel
def store(data, more): store_word(data, 56 + more, 0)
@lean_kernel
def vector(data, more): return equal_bits(data, more, 0)
data = np.zeros(128, np.uint8)[:64]
for each in (plain, lean, nested, load, store, vector):
    each(data, 0)
    try:
        each(data, 1)
    except IndexError:
        print(each.__name__)
"""


@pytest.fixture
def program(tmp_path):
    """A folder with some kernels, and with its own copy of the module that compiles them."""
    (tmp_path / "tokstudio").mkdir()
    (tmp_path / "tokstudio/__init__.py").write_text(
        f"__path__.append({str(Path(jit.__file__).parent)!r})"
    )
    shutil.copy(jit.__file__, tmp_path / "tokstudio")
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def run(folder, before="", **variables):
    defaults = {"TOKSTUDIO_HOME": "home", "NUMBA_CACHE_DIR": "", "NUMBA_BOUNDSCHECK": "0"}
    command = [sys.executable, "-B", "-c", f"{before}\nimport main"]
    variables = os.environ | defaults | variables
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).strip()


def test_code_is_renewed_with_all_that_goes_into_it_and_with_nothing_else(program):
    assert run(program) == "1111 compiled"
    for name, old, new, expected in [
        ("numbers_.py", "import typing", "UNUSED = 5\nimport typing", "1111 loaded"),
        ("inner.py", "1000", "2000", "2111 compiled"),
        ("numbers_.py", "= 1,", "= 2,", "2112 compiled"),
        ("numbers_.py", " 10,", " 20,", "2122 compiled"),
        ("numbers_.py", "100)", "100)\nTABLE[1000] = 200", "2222 compiled"),
        ("numbers_.py", "left: int; right", "right: int; left", "2122 compiled"),
        ("tokstudio/jit.py", "nogil=True", "nogil=False", "2122 compiled"),
    ]:
        (program / name).write_text((program / name).read_text("utf-8").replace(old, new), "utf-8")
        assert run(program) == expected, new
    assert len(list(program.glob("__pycache__/main.outer-*"))) == 2  # An index, and the code.


def test_the_programs_of_a_bundle_share_their_code(program):
    frozen = "import sys, numba; sys.frozen = True; sys.executable = {!r}"
    assert run(program, frozen.format("main.py")) == "1111 compiled"
    assert run(program, frozen.format("inner.py")) == "1111 loaded"


def test_a_read_only_install_keeps_its_code_in_the_users_folder_or_nowhere(program):
    # A file in the way stops even the superuser from making a folder.
    (program / "__pycache__").touch()
    nowhere = {"HOME": str(program / "__pycache__"), "XDG_CACHE_HOME": ""}
    assert [run(program, **nowhere), run(program, **nowhere)] == ["1111 compiled", "1111 loaded"]
    assert list(program.glob("home/cache/kernels/*/main.outer-*.nbc"))
    assert run(program, **nowhere, TOKSTUDIO_HOME="__pycache__") == "1111 compiled"
    assert run(program, NUMBA_CACHE_DIR="chosen") == "1111 compiled"
    assert list(program.glob("chosen/*/main.outer-*.nbc"))


def test_bounds_checks_catch_every_kind_of_overrun_and_stay_out_of_normal_code(program):
    (program / "main.py").write_text(OVERRUNS)
    assert run(program) == ""
    assert run(program, NUMBA_BOUNDSCHECK="1").split() == [
        *("plain", "lean", "nested", "load", "store", "vector")
    ]
    assert run(program) == ""
