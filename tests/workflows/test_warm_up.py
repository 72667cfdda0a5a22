import subprocess
import sys

import pytest

from tokstudio.engine.count import store
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.workflows.queries.warm_up import warm_up


def test_no_preset_has_to_compile_afterwards(english, tmp_path, pytestconfig):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text(english[:60_000] + "Ünïcode 中文 [UNK] <s>", "utf-8")
    command = [sys.executable, "-m", "tests.support.kernels", str(corpus)]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_it_gives_way_and_caches_no_counts():
    stages = set()
    progress = Progress(lambda update: stages.add(update.stage), cancelled=lambda: len(stages) > 2)
    with pytest.raises(Cancelled):
        warm_up(progress)
    assert store.usage().entries == 0
