"""Small tokenizers of every kind to start from, and a second language to adapt them to."""

import random
from functools import cache
from pydoc_data.topics import topics

from tests.support.json_edits import json_of, rewritten
from tests.support.recipes import AS_T5, trained_on
from tokstudio import Source
from tokstudio.recipe.pre_tokenizers import ByteLevel

ENGLISH = "\n".join(topics.values())[:60_000] + " the harbour, an arbiter, C++ and COVID-19"

KINDS = {
    "bytelevel": ("bytelevel", {}),
    "gpt2": ("gpt2", {}),
    "dropout": ("gpt2", {"dropout": 0.1}),
    "whole pieces": ("bytelevel", {"ignore_merges": True}),
    "sentencepiece": ("sentencepiece", {}),
    "llama": (
        "sentencepiece",
        {"normalizers": [{"type": "Replace", "pattern": " ", "regex": False, "content": "▁"}]},
    ),
    "superword": ("superword", {}),
    "suffix": ("bpe", {}),
    "prefix": ("bpe", {"end_of_word_suffix": "", "continuing_subword_prefix": "##"}),
    "bert": ("bert", {}),
    "wordlevel": ("wordlevel", {"min_frequency": 1}),
    "unigram": ("unigram", AS_T5),
    "unigram unmarked": ("unigram", {}),
    "unigram fallback": ("unigram", {"byte_fallback": True}),
    "byte unigram": ("unigram", {"normalizers": [], "pre_tokenizers": [ByteLevel()]}),
}


@cache
def base(kind):
    preset, options = KINDS[kind]
    subject = trained_on(ENGLISH, preset, vocab_size=900, **options).trained
    if kind == "llama":  # As converted SentencePiece models are: learned in words, never cut.
        return rewritten(subject, json_of(subject) | {"pre_tokenizer": None})
    return subject


def russian(seed, words=4000):
    """Made-up words of Russian syllables. Every seed draws on the same ones."""
    lexicon = random.Random(0)
    syllables = [c + v for c in "бвдклмнпрст" for v in "аеиоуя"]
    known = ["".join(lexicon.choices(syllables, k=lexicon.randint(1, 4))) for _ in range(600)]
    drawn = random.Random(seed).choices(known, [1 / rank for rank in range(1, 601)], k=words)
    return "\n".join(" ".join(drawn[at : at + 10]) + "." for at in range(0, words, 10))


def pasted(text):
    return [Source(kind="text", location=text)]


def ids_of(tokenizer, text):
    return tokenizer.encode(text, add_special_tokens=False).ids
