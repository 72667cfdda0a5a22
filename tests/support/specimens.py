"""Small tokenizers of every kind, each trained once for the whole test run."""

import json
from functools import cache
from pydoc_data.topics import topics

from hypothesis import strategies as st

from tests.support.recipes import AS_T5, trained_on
from tokstudio.runs.store import RunStore
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.open import SavedRun

PRESETS = ("bytelevel", "gpt2", "sentencepiece", "bpe", "bert", "wordlevel", "unigram")
TEXT = "\n".join(topics.values())[:60_000] + "\nReply: the Token token\nA Reply: café token\n" * 40

_PARTS = ["the", " token", "Café", "🦙", "中文", " ", "\n", "\xa0", "שלום", "[SEP]", "</s>"]
AWKWARD_TEXTS = st.lists(st.sampled_from(_PARTS) | st.text(max_size=4), max_size=8).map("".join)


@cache
def specimen(preset="bytelevel", vocab_size=900):
    options = AS_T5 if preset == "unigram" else {}  # No preset has these awkward steps.
    return trained_on(TEXT, preset, vocab_size=vocab_size, **options)


def specimen_tokenizer(preset="bytelevel"):
    return specimen(preset).trained


def word_list(vocab, **model):
    """A tokenizer that splits at whitespace and has exactly this vocabulary."""
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]", **model}
    spec = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "added_tokens": [], "model": model}
    return Tokenizer(json.dumps(spec))


def saved(result, name=""):
    return SavedRun(RunStore().save(result.trained, result.record, result.attachments, name=name))
