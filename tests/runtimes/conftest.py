import pytest

from tests.runtimes.programs import NEEDED


@pytest.fixture(scope="session", autouse=True)
def installed():
    """A runtime that is missing is a failure, never a skip."""
    if missing := [str(path) for path in NEEDED if not path.exists()]:
        pytest.exit(f"Missing: {', '.join(missing)}. Run: python packaging/run.py runtimes", 1)
