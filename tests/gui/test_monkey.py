"""Random use of the whole window. `TOKSTUDIO_TEST_MONKEYS=1-20` runs those seeds instead."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tests.support.gui import PATIENCE
from tests.support.monkey import fence
from tokstudio import Recipe, Source
from tokstudio.gui.window import WORKSPACES

FIRST, _, LAST = os.environ.get("TOKSTUDIO_TEST_MONKEYS", "0").partition("-")


@pytest.fixture
def python(tmp_path, hub):
    """Runs code in a fenced process, whose working, home and temporary folder is `tmp_path`."""
    (tmp_path / "sitecustomize.py").write_text(fence.sitecustomize(tmp_path), encoding="utf-8")
    folders = dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TOKSTUDIO_HOME"], str(tmp_path))
    path = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    environment = os.environ | folders | {"PYTHONPATH": path, "PYTHONUTF8": "1"}

    def python(code):
        command = [sys.executable, "-X", "faulthandler", "-W", "error", "-c", code]
        with (log := tmp_path / "monkey.log").open("wb") as output:
            try:
                status = subprocess.call(
                    command,
                    cwd=tmp_path,
                    env=environment,
                    stdout=output,
                    stderr=output,
                    timeout=2 * PATIENCE / 1000,
                )
            except subprocess.TimeoutExpired:
                status = "a hang"
        return status, log.read_text(encoding="utf-8", errors="replace")

    return python


@pytest.fixture
def playthings(tmp_path, hub, english):
    """Files to open, sound and damaged, and a Hub with a tokenizer and a dataset."""
    text = english[:12_000] + "\nCafé 価格は高いです。\n"
    rows = "".join(json.dumps({"a": line, "b": line}) + "\n" for line in text.splitlines()[:50])
    tiny = Tokenizer(models.BPE())
    tiny.pre_tokenizer, tiny.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=300, initial_alphabet=alphabet, show_progress=False)
    tiny.train_from_iterator([text], trainer)
    files = {
        "text/long.txt": text,
        "text/short.txt": "One Line\n",
        "empty.txt": "",
        "rows.jsonl": rows,
        "damaged.json": "{",
        "damaged.toml": "format = [",
        "tiny/tokenizer.json": tiny.to_str(),
    }
    for name, content in files.items():
        (path := tmp_path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    (tmp_path / "out").mkdir()
    long, short = tmp_path / "files/text/long.txt", Source(kind="text", location="One Line")
    for preset in ("bytelevel", "bert", "sentencepiece", "unigram", "bpe", "wordlevel"):
        own = Source(kind="text", location=f"Only {preset}, and Nothing Else.")
        recipe = Recipe.from_preset(preset, [own, long], vocab_size=400)
        recipe.save(tmp_path / "sound" / f"{preset}.toml")
        Recipe.from_preset(preset, [short], vocab_size=300).save(
            tmp_path / "files" / f"{preset}.toml"
        )
    hub.add("ada/tiny", tmp_path / "files" / "tiny")
    hub.add("ada/text", {"train.txt": text}, kind="dataset")
    hub.sign_in()


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_nothing_that_a_monkey_does_is_a_fault(python, playthings, seed):
    status, log = python(f"from tests.support.monkey.run import main; main({seed})")
    if status or "FAULT" in log or "Traceback" in log:
        pytest.fail(f"Seed {seed} ended with {status}, after these actions:\n{log}", pytrace=False)
    assert all(f"go to {key}: " in log for key in WORKSPACES)


def test_the_fence_refuses_a_file_outside_it(python, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "file"
    status, log = python(f"open('inside', 'w').close(); print('done'); open({str(outside)!r}, 'w')")
    assert status and log.startswith("done\nFAULT") and not outside.exists()
