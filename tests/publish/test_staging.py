"""A full disk or a kill at any step of replacing an export."""

import errno
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from tests.support.exports import contents
from tokstudio.files import WriteError
from tokstudio.publish.changes import ExportError, Folder, plan_changes
from tokstudio.publish.staging import install, recover, staged, write_files
from tokstudio.tokenizer.filenames import LOADED_FILES

WEIGHTS = {"model.safetensors": b"weights"}
OLD = dict.fromkeys(["tokenizer.json", "tokenizer_config.json", "chat_template.jinja"], b"old")
NEW = dict.fromkeys(["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"], b"new")
RETRAINED = OLD | {"tokenizer.json": b"new"}
STEPS = [(os, "replace"), (os, "unlink"), (os, "fsync"), (shutil, "copy2"), (Path, "write_bytes")]


def old_export(folder):
    folder.mkdir()
    write_files(folder, OLD | WEIGHTS)
    return folder


def replace_export(folder, files, before_step=lambda: None):
    """`before_step` is called ahead of every change to the disk."""

    def watched(step):
        return lambda *args, **kwargs: (before_step(), step(*args, **kwargs))[1]

    with staged(folder) as stage, pytest.MonkeyPatch.context() as patch:
        for owner, name in STEPS:
            patch.setattr(owner, name, watched(getattr(owner, name)))
        write_files(stage, files)
        install(stage, plan_changes(files, Folder(folder)))


def states_on_the_way(tmp_path, files):
    """Copies of the folder as a kill before each step would leave it."""
    folder, states = old_export(tmp_path / "export"), []
    replace_export(folder, files, lambda: states.append(contents(folder)))
    assert contents(folder) == files | WEIGHTS
    return states


def loaded(state):
    return {name: state[name] for name in LOADED_FILES if name in state}


def test_a_full_disk_at_any_step_changes_nothing(tmp_path):
    for failing in count():
        folder, steps = old_export(tmp_path / str(failing)), count()

        def step(failing=failing, steps=steps):
            if next(steps) >= failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with suppress(WriteError):
            replace_export(folder, NEW, step)
            break
        assert contents(folder) == OLD | WEIGHTS
    assert failing > 10


def test_after_a_kill_nothing_mixed_loads_and_the_old_export_comes_back(tmp_path):
    for number, state in enumerate(states_on_the_way(tmp_path, NEW)):
        assert "tokenizer.json" not in state or loaded(state) in (OLD, NEW)
        folder = tmp_path / str(number)
        for name, data in state.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        recover(folder)
        assert {n: d for n, d in contents(folder).items() if "/" not in n} == OLD | WEIGHTS
        replace_export(folder, NEW)
        assert contents(folder) == NEW | WEIGHTS


def test_a_new_vocabulary_alone_loads_at_every_moment(tmp_path):
    assert all(
        loaded(state) in (OLD, RETRAINED) for state in states_on_the_way(tmp_path, RETRAINED)
    )


def test_two_exports_cannot_write_at_once(tmp_path):
    with staged(tmp_path) as stage:
        with pytest.raises(ExportError, match="Another export"), staged(tmp_path):
            pass
        assert stage.is_dir()
