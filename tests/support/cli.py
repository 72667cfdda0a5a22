from contextlib import nullcontext
from dataclasses import dataclass

import pytest

from tokstudio.cli.main import main
from tokstudio.workflows.result import export


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run `tokstudio ARGUMENTS...` in this process."""
    # A second process for every export would be slow. Tests that run the program cover it.
    monkeypatch.setattr("tokstudio.cli.exporter.exporter", lambda: nullcontext(export))

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code or 0, *capfd.readouterr())

    return run
