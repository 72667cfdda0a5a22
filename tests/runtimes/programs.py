"""The programs that `python packaging/run.py runtimes` installs, and how to ask them for ids."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.environments import ROOT

FOLDER = Path(os.environ.get("TOKSTUDIO_RUNTIMES") or ROOT / ".venv-runtimes").resolve()
LLAMA_TOKENIZE = FOLDER / "llama.cpp/bin/llama-tokenize"
#: Has PyTorch, transformers and sentencepiece, but not tokstudio.
TORCH_PYTHON = FOLDER / "python/bin/python"
#: llama.cpp's sources, with convert_hf_to_gguf.py and gguf-py.
LLAMA_SOURCES = FOLDER / "converter"
NODE_MODULES = FOLDER / "javascript/node_modules"
NEEDED = (LLAMA_TOKENIZE, TORCH_PYTHON, LLAMA_SOURCES, NODE_MODULES)


def run(*command, text="", **options):
    """What the command prints. Bytes go both ways, so that no line end is changed."""
    done = subprocess.run(command, input=text.encode(), capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
    return done.stdout.decode(errors="replace")


def llama_cpp_ids(gguf, texts, *, bos=False):
    """Special tokens in a text are read as such. With `bos`, the file says what is added."""
    options = ["--ids", "--stdin", "--no-escape", *([] if bos else ["--no-bos"])]
    return [json.loads(run(LLAMA_TOKENIZE, "-m", gguf, *options, text=text)) for text in texts]


def javascript_answers(question):
    """For each name's (export folder, texts): "ids" and "decoded" texts, or why it "refused"."""
    script = Path(__file__).with_name("ask_javascript.cjs")
    variables = os.environ | {"NODE_PATH": str(NODE_MODULES)}
    return json.loads(run("node", script, text=json.dumps(question, default=str), env=variables))
