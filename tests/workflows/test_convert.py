import json
import re
from pathlib import Path

import pytest
import tiktoken
from tiktoken.load import load_tiktoken_bpe
from tokenizers import models

from tests.support.exports import contents, small_result
from tokstudio.analysis.probes import PROBES
from tokstudio.publish.changes import ExportError, WouldReplace
from tokstudio.workflows.convert import convert, portability


@pytest.mark.parametrize("preset", ["bytelevel", "gpt2", "superword"])
def test_tiktoken_reads_the_ranks_and_gives_the_same_ids(tmp_path, monkeypatch, english, preset):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    result = small_result(preset, 1000)
    ranks, settings = convert(result.trained, "tiktoken", tmp_path)
    theirs = tiktoken.Encoding(
        "mine", mergeable_ranks=load_tiktoken_bpe(str(ranks)), **json.loads(settings.read_bytes())
    )
    for text in [*PROBES, english[-50_000:], "one<|endoftext|>two"]:
        assert theirs.encode(text, allowed_special="all") == result.tokenizer.encode(text).ids


def test_the_manual_reads_new_ranks_after_converting_again(tmp_path, monkeypatch, english):
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
    (snippet,) = re.findall(r"```python\n([^`]*import tiktoken[^`]*)```", manual)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for size in (400, 600):
        result, names, text = small_result("gpt2", size), {}, english[:2000]
        convert(result, "tiktoken", "ranks", force=True)
        exec(snippet, names)
        assert names["encoding"].encode(text) == result.tokenizer.encode(text).ids


def test_a_pattern_that_tiktoken_runs_differently_is_refused(tmp_path):
    result = small_result(**{"pre_tokenizers.0.pattern": r"\p{L}+"})
    with pytest.raises(ExportError, match="tiktoken would give other ids"):
        convert(result.trained, "tiktoken", tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("preset", "to", "read"),
    [("gpt2", "merges", models.BPE.from_file), ("bert", "vocab", models.WordPiece.from_file)],
)
def test_the_library_reads_the_vocabulary_back(tmp_path, english, preset, to, read):
    subject = small_result(preset).trained
    again = subject.new_backend()
    again.model = read(*map(str, convert(subject, to, tmp_path)))
    assert again.get_vocab() == subject.tokenizer.get_vocab()
    assert again.encode(english[:5000]).ids == subject.tokenizer.encode(english[:5000]).ids


@pytest.mark.parametrize(
    ("preset", "possible"),
    [
        ("bytelevel", ["gguf", "merges", "tiktoken"]),
        ("bpe", ["merges"]),
        ("sentencepiece", ["gguf", "sentencepiece"]),  # Its merges hold line ends.
        ("wordlevel", ["vocab"]),
        ("unigram", ["gguf", "sentencepiece"]),
    ],
)
def test_formats_are_offered_where_the_model_allows(tmp_path, preset, possible):
    subject = small_result(preset, 600).trained
    problems = portability(subject).format_problems
    assert [name for name, problem in problems.items() if not problem] == possible
    with pytest.raises(ExportError, match="cannot be written as"):
        convert(subject, next(filter(problems.get, problems)), tmp_path)


def test_the_files_need_a_folder_of_their_own(tmp_path, cli):
    folder = small_result().save_pretrained(tmp_path / "export")
    before = contents(folder)
    assert "of their own" in cli("convert", folder, "--to", "merges", "-o", folder, "--force").err
    assert contents(folder) == before
    assert "Choose from" in cli("convert", folder, "--to", "onnx", "-o", tmp_path).err
    assert "merges.txt" in cli("convert", folder, "--to", "merges", "-o", tmp_path).out
    with pytest.raises(WouldReplace):
        convert(folder, "merges", tmp_path)
    convert(small_result("bpe").trained, "merges", tmp_path, force=True)
    assert b"</w>" in (tmp_path / "merges.txt").read_bytes()
