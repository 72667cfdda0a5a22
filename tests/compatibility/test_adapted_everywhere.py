"""Whole words and extended vocabularies give the same ids in the other library versions."""

from pathlib import Path

import pytest

import tokstudio
from tests.support.adapting import base, pasted, russian
from tests.support.environments import environment, run_in

pytestmark = pytest.mark.environments

HERE = Path(__file__).parent
KINDS = ["bytelevel", "sentencepiece", "llama", "suffix", "bert", "wordlevel", "unigram fallback"]
WORDS = ["fjörd", "arb", "C++", "COVID-19", "кто-то"]
TEXTS = [*WORDS, "a " + " ".join(WORDS), "(C++), xC++ harbour COVID-1984 <0x41>", russian(2, 30)]


@pytest.fixture(scope="module")
def results():
    """Extended after the words, so that their added tokens lie among the model's own."""
    worded = {kind: tokstudio.extend(base(kind), whole_words=WORDS) for kind in KINDS}
    text = pasted(russian(1))
    return {kind: tokstudio.extend(each, text, 100, cache=False) for kind, each in worded.items()}


def expected_ids(result):
    return [encoding.ids for encoding in result.tokenizer.encode_batch(TEXTS)]


def test_transformers_4(results, tmp_path):
    folders = {kind: str(each.save_pretrained(tmp_path / kind)) for kind, each in results.items()}
    question = {kind: (folder, TEXTS) for kind, folder in folders.items()}
    reply = run_in(environment("transformers-4"), HERE / "ask_transformers.py", question)
    for kind, result in results.items():
        ids, answer = expected_ids(result), reply["answers"][kind]
        assert answer["ids"] == ids
        assert answer["decoded"] == result.tokenizer.decode_batch(ids, skip_special_tokens=False)


def test_tokenizers_1(results):
    question = {kind: (each.trained.tokenizer_json, TEXTS) for kind, each in results.items()}
    reply = run_in(environment("tokenizers-1"), HERE / "ask_tokenizers.py", question)
    for kind, result in results.items():
        assert reply["answers"][kind].get("ids") == expected_ids(result)
