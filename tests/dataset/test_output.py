import subprocess
import sys

import pytest

import tokstudio
from tests.support.exports import small_result
from tokstudio import files


@pytest.fixture
def encode(tmp_path):
    (tmp_path / "a.txt").write_text("Some text.\n")

    def run(output, while_saving=lambda: None, **options):
        progress = tokstudio.Progress(lambda update: update.stage == "Saving" and while_saving())
        tokstudio.encode(small_result(), tmp_path / "a.txt", output, progress=progress, **options)

    return run


@pytest.mark.parametrize("name", ["ids.npy", "ids.parquet"])
def test_the_file_that_is_written_is_the_one_that_stays(encode, tmp_path, name):
    output, seen = tmp_path / "out" / name, []
    encode(output, lambda: seen.extend(p.stat().st_ino for p in output.parent.glob("*.partial")))
    assert [path.stat().st_ino for path in output.parent.iterdir()] == seen


def test_a_second_job_for_the_same_file_is_refused(encode, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PATIENCE", 0)
    output, other = tmp_path / "out/ids.npy", tmp_path / "out/other.npy"

    def second_jobs():
        with pytest.raises(tokstudio.TokstudioError, match="another job is writing"):
            encode(output, force=True)
        encode(other)

    encode(output, second_jobs)
    assert sorted(output.parent.iterdir()) == [output, other]
    assert output.read_bytes() == other.read_bytes()


def test_a_file_that_appears_meanwhile_is_not_replaced(encode, tmp_path):
    output = tmp_path / "out/ids.npy"
    with pytest.raises(tokstudio.TokstudioError, match="exists"):
        encode(output, lambda: output.write_text("theirs"))
    assert [path.read_text() for path in output.parent.iterdir()] == ["theirs"]


@pytest.mark.parametrize("name", ["ids.npy", "other.npy"])
def test_what_a_kill_leaves_is_cleared_by_the_next_job(encode, tmp_path, name):
    folder = tmp_path / "out"
    killed = (
        "import os, sys\nfrom tokstudio.files import atomic_path\n"
        "with atomic_path(sys.argv[1]) as path: path.write_text('half'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed, folder / "ids.npy"])
    assert [path.read_text() for path in folder.glob(".*.partial")] == ["half"]
    encode(folder / name)
    assert list(folder.iterdir()) == [folder / name]


def test_documents_are_read_from_a_plain_path(tmp_path):
    (tmp_path / "a.txt").write_text("Some text.")
    assert [each.text for each in tokstudio.read_documents(tmp_path / "a.txt")] == ["Some text."]
