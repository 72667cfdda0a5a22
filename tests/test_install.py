"""The wheel, in a new environment outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

OPEN_AND_TRAIN = """
import sys
from PySide6.QtWidgets import QApplication
import tokstudio
from tokstudio.gui.app import open_window

if __name__ == "__main__":
    assert tokstudio.__file__.startswith(sys.prefix)
    app = QApplication([])
    window = open_window()
    assert window.isVisible() and not window.windowIcon().isNull()
    studio = window.studio
    studio.set_recipe(tokstudio.Recipe.from_preset("gpt2", sys.argv[1], vocab_size=500))
    studio.training.failed.connect(print)
    studio.training.running_changed.connect(lambda running: running or app.exit())
    studio.train()
    app.exec()
    print(studio.result.record.vocab_size)
    window.close()
"""


@pytest.mark.environments
def test_the_wheel_opens_the_window_and_trains(tmp_path, english_file):
    def run(*command):
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    uv = (sys.executable, "-m", "uv")
    run(*uv, "build", "--out-dir", "dist", ROOT)  # The wheel is built from the source archive.
    run(*uv, "venv", "--python", sys.executable, "env")
    (wheel,) = tmp_path.glob("dist/*.whl")
    run(*uv, "pip", "install", "--python", "env", "-c", ROOT / "packaging/constraints.txt", wheel)
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")

    (tmp_path / "drive.py").write_text(OPEN_AND_TRAIN)
    assert run(programs / "python", "drive.py", english_file).strip() == "500"
    run(programs / "tokstudio", "train", english_file, "-o", "out", "--vocab-size", "2000")
    shown = json.loads(run(programs / "tokstudio", "preview", "out", "the class", "--json"))
    assert shown["tokens"] == ["the", "Ġclass"]
