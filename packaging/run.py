"""Set up an environment in the checkout, then open the app, run the tests or build the bundle.

    python packaging/run.py app [ARGUMENTS]     the window, or any tokstudio command
    python packaging/run.py test [ARGUMENTS]    the tests, headless; arguments go to pytest
    python packaging/run.py bounds [ARGUMENTS]  the kernels' tests, with every index checked
    python packaging/run.py runtimes ...        the tests in llama.cpp, Node and PyTorch
    python packaging/run.py lint                ruff, mypy and the import contract
    python packaging/run.py bench NAME ...      a benchmark of tests/benchmarks
    python packaging/run.py bundle              the desktop bundle, in dist/

It needs only Python and pip, so it imports nothing but the standard library.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from runtimes import install as install_runtimes

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
KERNEL_TESTS = ["tests/test_jit.py", "tests/engine", "tests/corpus", "tests/analysis"]

_LOAD_QT = """
import ctypes, pathlib, PySide6.QtWidgets
ctypes.CDLL(str(pathlib.Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqxcb.so"))
"""


def environment(name: str, extras: str = "") -> Path:
    """The folder of an environment's programs. It is installed again when the pins change."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    inputs = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    wanted, stamp = hashlib.sha256(inputs).hexdigest(), folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {folder}. This takes a minute or two, once.", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        pip = [sys.executable, "-m", "pip", "--python", folder, "install", "--quiet"]
        subprocess.run([*pip, "-c", CONSTRAINTS, "-e", f".{extras}"], cwd=ROOT, check=True)
        stamp.write_text(wanted)
    return programs


def install_qt_libraries(programs: Path) -> None:
    """On Debian and Ubuntu, install the system libraries that Qt lacks, if it lacks any."""
    if not shutil.which("apt-get"):
        return
    if subprocess.run([programs / "python", "-c", _LOAD_QT], capture_output=True).returncode == 0:
        return
    packages = (ROOT / "resources" / "debian-packages.txt").read_text().split()
    print("Qt needs these system packages:", *packages, file=sys.stderr)
    is_root = os.geteuid() == 0
    if is_root or (sys.stdin.isatty() and input("Install them with sudo? [y/N] ").lower() == "y"):
        apt = ["apt-get", "-qq"] if is_root else ["sudo", "apt-get", "-qq"]
        subprocess.run([*apt, "update"])
        subprocess.run([*apt, "install", "--yes", *packages], check=True)


def app(arguments: list[str]) -> None:
    programs = environment(".venv-app")
    if not arguments and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        install_qt_libraries(programs)
    subprocess.run([programs / "tokstudio", *arguments], check=True)


def test(arguments: list[str]) -> None:
    programs = environment(".venv", "[dev,cluster,cloud]")
    install_qt_libraries(programs)
    subprocess.run([programs / "python", "-m", "pytest", *arguments], cwd=ROOT, check=True)


def bounds(arguments: list[str]) -> None:
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    test([*KERNEL_TESTS, "-m", "not environments", *arguments])


def runtimes(arguments: list[str]) -> None:
    install_runtimes()
    test(["tests/runtimes", *arguments])


def lint(_: list[str]) -> None:
    programs = environment(".venv", "[dev,cluster,cloud]")
    for command in ("ruff check", "ruff format --check", "mypy", "lint-imports"):
        program, *arguments = command.split()
        subprocess.run([programs / program, *arguments], cwd=ROOT, check=True)


def bench(arguments: list[str]) -> None:
    programs = environment(".venv-bench", "[dev,bench]")
    name, *rest = arguments or ["training", "--help"]
    command = [programs / "python", "-m", f"tests.benchmarks.{name}", *rest]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)


def bundle(arguments: list[str]) -> None:
    # An environment of its own, so that no development tool ends up in the bundle.
    programs = environment(".venv-bundle", "[bundle]")
    install_qt_libraries(programs)
    script = ROOT / "packaging" / "bundle.py"
    subprocess.run([programs / "python", script, *arguments], cwd=ROOT, check=True)


def main() -> int | str | None:
    if sys.version_info < (3, 11):  # noqa: UP036
        return "tokstudio needs Python 3.11 or newer."
    commands = {each.__name__: each for each in (app, test, bounds, runtimes, lint, bench, bundle)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        return __doc__
    try:
        commands[sys.argv[1]](sys.argv[2:])
    except subprocess.CalledProcessError as error:
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
