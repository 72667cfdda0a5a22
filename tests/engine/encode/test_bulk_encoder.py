import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from tests.support.json_edits import added_token, from_json, json_of, rewritten
from tests.support.recipes import trained_on
from tokstudio.analysis.probes import PROBES
from tokstudio.corpus.batch import Batch
from tokstudio.engine.encode import bulk, seams
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.encode.pieces import MARK
from tokstudio.engine.encode.seams import LongDocument, encode_segment
from tokstudio.engine.messages import EncodeError
from tokstudio.recipe.presets import PRESETS
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Tokenizer

BASES = "".join(random.Random(0).choices("ACGT", k=30_000))


def split(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
#: Pipelines of other people's tokenizers, as a preset and what is changed in its tokenizer.json.
OTHERS = {
    "llama 2": (
        "sentencepiece",
        {
            "normalizer": {
                "type": "Sequence",
                "normalizers": [{"type": "Prepend", "prepend": "▁"}, SPACES],
            },
            "pre_tokenizer": None,
        },
    ),
    "mistral": (
        "sentencepiece",
        {
            "pre_tokenizer": {
                "type": "Metaspace",
                "replacement": "▁",
                "prepend_scheme": "first",
                "split": False,
            }
        },
    ),
    "prefix space": (
        "gpt2",
        {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}},
    ),
    "strip": ("gpt2", {"normalizer": {"type": "Strip", "strip_left": True, "strip_right": True}}),
    "scripts": ("bpe", {"pre_tokenizer": {"type": "UnicodeScripts"}}),
    "quotes": ("bpe", {"pre_tokenizer": split(r'"[^"]{0,200}"|\w+')}),
}


@pytest.fixture(scope="module")
def subject_of(english):
    @cache
    def subject_of(name):
        if name in OTHERS:
            base = subject_of(OTHERS[name][0])
            return rewritten(base, json_of(base) | OTHERS[name][1])
        text = BASES if name.startswith("dna") else english[:30_000]
        small = PRESETS[name].values["model"].get("vocab_size", 9999) <= 8192
        return trained_on(text, name, **({} if small else {"vocab_size": 700})).trained

    return subject_of


def lists(runs):
    ids, offsets = runs
    return [ids[start:end].tolist() for start, end in itertools.pairwise(offsets)]


def library(subject, texts):
    return [item.ids for item in subject.tokenizer.encode_batch(texts, add_special_tokens=False)]


def awkward(rng, english, subject, parts):
    added = [token["content"] for token in json_of(subject)["added_tokens"]]
    runs = [" " * 300, "\n" * 40, "7" * 1000, "a" * 700, BASES[:900], "語" * 200]

    def part():
        start = rng.randrange(len(english))
        return rng.choice([english[start : start + 400], *map(rng.choice, (PROBES, added, runs))])

    return "".join(part() for _ in range(parts))


@pytest.mark.parametrize("name", [*PRESETS, *OTHERS])
def test_texts_get_the_ids_of_the_library(name, subject_of, english, monkeypatch):
    monkeypatch.setattr(bulk, "_BLOCK", 2000)
    monkeypatch.setattr(bulk, "_MOST_PIECES", 300)
    subject, rng = subject_of(name), random.Random(name)
    batches = [
        [awkward(rng, english, subject, rng.randint(0, 5)) for _ in range(12)] for _ in "abcd"
    ]
    encoder = BulkEncoder(subject)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(encoder.encode, map(Batch.of, batches)))
    assert list(map(lists, results)) == [library(subject, texts) for texts in batches]


def in_segments(encoder, text, cuts):
    """The ids that each segment releases, and those that are left at the end."""
    document, before, given = LongDocument(encoder), b"", []
    for start, end in itertools.pairwise([0, *cuts, len(text)]):
        given.append(document.add(encode_segment(encoder, before, text[start:end].encode())))
        before = text[start:end].encode()
    return [*given, document.finish()]


@pytest.mark.parametrize("name", [*PRESETS, *OTHERS])
def test_a_document_cut_anywhere_gets_the_ids_of_the_whole(name, subject_of, english, monkeypatch):
    monkeypatch.setattr(seams, "OVERLAP", 1024)
    subject = subject_of(name)
    encoder = BulkEncoder(subject)
    for seed in range(4):
        rng = random.Random(seed)
        text = awkward(rng, english, subject, 100)
        given = in_segments(encoder, text, sorted(rng.sample(range(1, len(text)), 14)))
        assert np.concatenate(given).tolist() == library(subject, [text])[0], seed


@pytest.mark.parametrize("name", ["bytelevel", "unigram", "bert", "llama 2", "dna", "dna-kmer"])
def test_no_more_than_a_segment_is_held_back(name, subject_of, english, monkeypatch):
    monkeypatch.setattr(seams, "OVERLAP", 1024)
    text = (BASES if name.startswith("dna") else english)[:30_000]
    given = in_segments(BulkEncoder(subject_of(name)), text, range(3001, 29_000, 3001))
    assert max(map(len, given)) < sum(map(len, given)) / 6


def bpe_of(merges, **options):
    tokens = [*BYTE_TOKENS, "a", "b", "c", *map("".join, merges)]
    model = {"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges}
    return Tokenizer(json.dumps({"model": model | {"byte_fallback": True} | options}))


def test_a_long_piece_is_cut_only_between_characters_that_no_token_joins():
    ids, _ = BulkEncoder(bpe_of([["a", "b"]])).encode(Batch.of(["abc" * 9]), marked=True)
    assert ids.tolist() == [259 | MARK, 258 | MARK] * 9


@pytest.mark.parametrize(
    "subject",
    [
        bpe_of([["a", "<0x78>"]]),
        bpe_of([["a", "b"]], byte_fallback=False),
        bpe_of([["a", "b"]], end_of_word_suffix="c"),
    ],
    ids=["merged bytes", "dropped characters", "suffix"],
)
def test_a_long_piece_stays_whole_where_a_cut_would_show(subject):
    texts = ["axbc" * 9]
    assert lists(BulkEncoder(subject).encode(Batch.of(texts))) == library(subject, texts)


def test_dropout_draws_anew_for_each_occurrence(subject_of):
    subject = subject_of("gpt2")
    encoder = BulkEncoder(
        rewritten(
            subject, json_of(subject) | {"model": json_of(subject)["model"] | {"dropout": 0.3}}
        )
    )
    assert len(set(map(tuple, lists(encoder.encode(Batch.of([" the statement"] * 50)))))) > 3
    text = "the statement " * 100
    given = in_segments(encoder, text, [500, 900])
    assert subject.tokenizer.decode(np.concatenate(given).tolist()) == text


def test_the_encoder_works_on_after_an_error():
    model = {"type": "WordLevel", "vocab": {"a": 0, "b": 1}, "unk_token": "?"}
    encoder = BulkEncoder(from_json(pre_tokenizer={"type": "Whitespace"}, model=model))
    with pytest.raises(EncodeError):
        encoder.encode(Batch.of(["b c a"]))
    assert lists(encoder.encode(Batch.of(["a b", ""]))) == [[0, 1], []]


def test_added_tokens_get_the_ids_of_the_library_and_not_those_of_the_file():
    stated = {"<x>": 500, "b": 7, "": 3}
    tokens = [added_token(text, number, special=True) for text, number in stated.items()]
    base, texts = bpe_of([]), ["a<x>b"]
    subject = rewritten(base, json_of(base) | {"added_tokens": tokens})
    assert lists(BulkEncoder(subject).encode(Batch.of(texts))) == library(subject, texts)
