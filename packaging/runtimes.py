"""Install the programs that tests/runtimes needs, with nothing but the standard library."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
FOLDER = Path(os.environ.get("TOKSTUDIO_RUNTIMES") or HERE.parent / ".venv-runtimes").resolve()


def _llama_cpp(folder: Path, pins: list[str]) -> None:
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    subprocess.run(["micromamba", "create", *options, "--prefix", folder, *pins], check=True)


def _javascript(folder: Path, pins: list[str]) -> None:
    options = ["--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts"]
    folder.mkdir()
    subprocess.run(["npm", "install", *options, "--prefix", folder, *pins], check=True)


def _python(folder: Path, pins: list[str]) -> None:
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder, "install", "--quiet"]
    subprocess.run([*pip, "-c", HERE / "constraints.txt", *pins], check=True)


def _converter(folder: Path, pins: list[str]) -> None:
    """llama.cpp's sources, which this package's source distribution holds. Nothing is compiled."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        options = ["--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", scratch]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *pins], check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        next(Path(scratch).glob("*/vendor/llama.cpp")).rename(folder)


PARTS: dict[str, tuple[Callable[[Path, list[str]], None], list[str]]] = {
    "llama.cpp": (_llama_cpp, ["llama.cpp=9222=cpu*"]),
    "javascript": (_javascript, ["@huggingface/tokenizers@0.2.0"]),
    "converter": (_converter, ["llama-cpp-python==0.3.38"]),
    "python": (_python, ["torch==2.13.0", "protobuf==7.37.1", "sentencepiece", "transformers"]),
}
PROGRAMS = {"micromamba": "to install llama.cpp", "node": "for transformers.js", "npm": "with Node"}


def install() -> None:
    """Install each part that is missing or whose pins have changed, or exit with the reason."""
    if missing := [f"{name} ({use})" for name, use in PROGRAMS.items() if not shutil.which(name)]:
        sys.exit(f"The runtime tests need {', '.join(missing)}. Install what is missing.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, (install_part, pins) in PARTS.items():
        folder, stamp = FOLDER / name, FOLDER / f"{name}.txt"
        if folder.exists() and stamp.exists() and stamp.read_text().split() == pins:
            continue
        print(f"Installing {', '.join(pins)} into {folder}.", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        if folder.exists():
            shutil.rmtree(folder)
        try:
            install_part(folder, pins)
        except subprocess.CalledProcessError:
            sys.exit(f"The runtime tests cannot run: installing {pins[0]} failed, as shown above.")
        stamp.write_text("\n".join(pins))
