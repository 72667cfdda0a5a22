"""Published vocabularies, opened without their tokenizer.json, which is then the oracle."""

import shutil
import unicodedata

import pytest
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer

import tokstudio
from tests.runtimes.samples import PASSAGES, expected_ids, published
from tests.support.adapting import russian
from tokstudio import VocabularyFile, open_tokenizer

ANSWERS = {
    "google-t5/t5-small": {},
    "FacebookAI/xlm-roberta-base": {},
    "openai-community/gpt2": {"split": "gpt2"},
    "FacebookAI/roberta-base": {"split": "gpt2", "template": "roberta"},
    "google-bert/bert-base-uncased": {"casing": "lower"},
}
TEXTS = [passage.strip() for passage in PASSAGES]


def copy_of(name, folder, *without):
    return shutil.copytree(published(name), folder, ignore=shutil.ignore_patterns(*without))


@pytest.mark.parametrize("name", ANSWERS)
def test_with_its_configs(name, tmp_path):
    whole = open_tokenizer(published(name))
    opened = open_tokenizer(copy_of(name, tmp_path / "bare", "tokenizer.json"))
    assert (opened.ids, opened.max_length) == (whole.ids, whole.max_length)
    # A published tokenizer.json loses marks that are not composed, where SentencePiece does not.
    texts = [unicodedata.normalize("NFC", text) for text in TEXTS]
    assert expected_ids(opened, texts) == expected_ids(whole, texts)


@pytest.mark.parametrize("name", ANSWERS)
def test_alone_and_extended(name, tmp_path):
    folder = copy_of(name, tmp_path / "bare", "tokenizer*.json", "config.json", "special*")
    source = VocabularyFile(folder, **ANSWERS[name])
    opened = open_tokenizer(source)
    if model := next(folder.glob("*.model"), None):
        assert expected_ids(opened, TEXTS) == SentencePieceProcessor(str(model)).encode(TEXTS)
    else:
        assert expected_ids(opened, TEXTS) == expected_ids(open_tokenizer(published(name)), TEXTS)
    text = russian(1, 600)
    (tmp_path / "text.txt").write_text(text, encoding="utf-8")
    result = tokstudio.extend(source, tmp_path / "text.txt", 50)
    loaded = AutoTokenizer.from_pretrained(result.save_pretrained(tmp_path / "out"))
    assert opened.ids.items() < loaded.get_vocab().items()
    assert max(loaded.encode(text)) >= opened.size
