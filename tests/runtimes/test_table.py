"""Each yes of "Runs in" is put to the program that it speaks of."""

import base64
import json
import sys
from functools import cache
from pprint import pformat

import pytest
import regex
import sentencepiece
import tiktoken

from tests.runtimes.cases import CASES, PUBLISHED, VARIED, result_of, tokenizer_of
from tests.runtimes.programs import javascript_answers, llama_cpp_ids
from tests.runtimes.samples import PASSAGES, PROBES, expected_ids, texts_for
from tests.support.environments import ROOT, environment, run_in
from tokstudio.publish.runtimes.table import RUNTIMES, verdicts
from tokstudio.publish.staging import write_files
from tokstudio.recipe.presets import PRESETS
from tokstudio.tokenizer.writing import files_of
from tokstudio.workflows.convert import convert
from tokstudio.workflows.queries.rehearsal import expected_verdicts

#: The words of each "almost", and the characters that they mean.
EXCEPTIONS = {
    "U+FEFF and U+0085": "[\ufeff\x85]",
    "Σ": "Σ",
    "above U+FFFF": "[\U00010000-\U0010ffff]",
    "numerals": r"(?![0-9])\p{N}",
}


@cache
def verdict(case, runtime):
    return next(each for each in verdicts(tokenizer_of(case)) if each.runtime == runtime)


def texts_of(case, runtime):
    """llama.cpp starts once for each text, so only the presets get them one by one."""
    texts = list(texts_for(case))
    if runtime == "llama.cpp" and case not in PRESETS:
        texts = [*texts[-2:], " ".join(PROBES), "", " "]
    if runtime != "SentencePiece":  # It never looks for special tokens.
        added = [token.content for token in tokenizer_of(case).pipeline.added[:6]]
        texts.append(f"load_rows {' and '.join(added)}x{''.join(added)} heron")
    if (said := verdict(case, runtime)).answer == "almost":
        excepted = "|".join(found for words, found in EXCEPTIONS.items() if words in said.reason)
        texts = [regex.sub(excepted, "", text) for text in texts]
    return texts


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    @cache
    def folder_of(case):
        folder = tmp_path_factory.mktemp("export")
        write_files(folder, files_of(tokenizer_of(case)))
        return folder

    return folder_of


def in_transformers_5(asked, python=sys.executable):
    question = {case: (str(folder), texts) for case, folder, texts in asked}
    return _ids(python, "runtimes/ask_auto_tokenizer.py", question)


def in_transformers_4(asked):
    return in_transformers_5(asked, environment("transformers-4"))


def in_tokenizers_1(asked):
    question = {case: (tokenizer_of(case).tokenizer_json, texts) for case, _, texts in asked}
    return _ids(environment("tokenizers-1"), "compatibility/ask_tokenizers.py", question)


def _ids(python, script, question):
    answers = run_in(python, ROOT / "tests" / script, question)["answers"]
    return [answers[case].get("ids", answers[case]) for case in question]


def in_javascript(asked):
    answers = javascript_answers({case: (folder, texts) for case, folder, texts in asked})
    return [answers[case].get("ids", answers[case]) for case, _, _ in asked]


def in_llama_cpp(asked):
    for case, folder, texts in asked:
        convert(tokenizer_of(case), "gguf", folder / "gguf")
        yield llama_cpp_ids(folder / "gguf/tokenizer.gguf", texts)


def in_tiktoken(asked):
    for case, folder, texts in asked:
        ranks, settings = convert(tokenizer_of(case), "tiktoken", folder / "tiktoken")
        lines = map(bytes.split, ranks.read_bytes().splitlines())
        ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
        encoding = tiktoken.Encoding(
            case, mergeable_ranks=ranks, **json.loads(settings.read_bytes())
        )
        yield [encoding.encode(text, allowed_special="all") for text in texts]


def in_sentencepiece(asked):
    for case, folder, texts in asked:
        (model,) = convert(tokenizer_of(case), "sentencepiece", folder / "sentencepiece")
        yield sentencepiece.SentencePieceProcessor(str(model)).encode(texts)


#: How to ask each program, and whether it is asked to apply the template.
PROGRAMS = {
    "transformers 5": (in_transformers_5, True),
    "transformers 4": (in_transformers_4, True),
    "tokenizers 1.0": (in_tokenizers_1, True),
    "transformers.js": (in_javascript, True),
    "llama.cpp": (in_llama_cpp, False),
    "tiktoken": (in_tiktoken, False),
    "SentencePiece": (in_sentencepiece, False),
}


def differences(runtime, cases, folders, texts_of=texts_of):
    """For each case that the program does not run alike, what shows it."""
    ask, template = PROGRAMS[runtime]
    asked = [(case, folders(case), texts_of(case, runtime)) for case in cases]
    found = {}
    for (case, _, texts), theirs in zip(asked, ask(asked), strict=True):
        ours = expected_ids(tokenizer_of(case), texts, template=template)
        if isinstance(theirs, dict):
            found[case] = theirs["refused"]
        elif wrong := [text for text, a, b in zip(texts, ours, theirs, strict=True) if a != b]:
            found[case] = min(wrong, key=len)[:100]
    return found


def answered(runtime, cases, *answers):
    return [case for case in cases if verdict(case, runtime).answer in answers]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_no_yes_is_contradicted(runtime, folders):
    cases = answered(runtime, CASES, "yes", "almost")
    assert len(cases) > 3
    assert not (found := differences(runtime, cases, folders)), pformat(found, width=200)


def test_the_defaults_run_everywhere():
    for runtime in RUNTIMES.keys() - {"SentencePiece"}:
        assert answered(runtime, ["bytelevel", "superword"], "yes") == ["bytelevel", "superword"]
    assert answered("transformers.js", ["bpe"], "yes")
    for runtime in ("llama.cpp", "tiktoken"):
        assert len(answered(runtime, [case for case in PUBLISHED if "gpt2" in case], "yes")) == 3


def test_what_javascript_is_denied_it_does_get_wrong(folders):
    cases = answered("transformers.js", [*PRESETS, *VARIED], "no")
    # A rule that is sound may still be too wary for one vocabulary.
    assert len(differences("transformers.js", cases, folders)) > 0.75 * len(cases)


def test_each_exception_is_real(folders):
    cases = ["split spaces", "lower case", "split smollm", "bpe FixedLength"]
    assert answered("transformers.js", cases, "almost") == cases
    texts = [*PASSAGES, *PROBES, "a \ufeff b \x85 c", "x ²"]
    assert list(differences("transformers.js", cases, folders, lambda *_: texts)) == cases


@pytest.mark.parametrize("case", [*PRESETS, *VARIED])
def test_the_answers_before_training_are_those_after_it(case):
    before = expected_verdicts(result_of(case).record.recipe)
    assert [each.answer for each in before] == [verdict(case, name).answer for name in RUNTIMES]
