import pickle
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import tokstudio
from tokstudio.display import counted
from tokstudio.jobs.lazy import lazy, module_of


def test_a_name_stands_for_its_function_once_called_or_unpickled():
    name = lazy.display.counted
    assert name(2, "token") == "2 tokens"
    assert pickle.loads(pickle.dumps(name)) is counted
    assert module_of(name) == "tokstudio.display"


def test_naming_and_sending_a_job_imports_nothing_of_it():
    program = (
        "import pickle, sys; from tokstudio.jobs.lazy import lazy;"
        "pickle.dumps(lazy.workflows.train.train); print('tokstudio.workflows' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_every_job_and_page_that_is_named_exists():
    sources = [path.read_text("utf-8") for path in Path(tokstudio.__file__).parent.rglob("*.py")]
    names = {
        name for text in sources for name in re.findall(r"(?<![.\w])lazy\.(\w+\.[\w.]+)", text)
    }
    assert len(names) > 40
    assert all(callable(pickle.loads(pickle.dumps(attrgetter(name)(lazy)))) for name in names)
