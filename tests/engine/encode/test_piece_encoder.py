import itertools
import json
import random

import numpy as np
import pytest
from tokenizers import Tokenizer

from tests.support.json_edits import from_json
from tokstudio.corpus.batch import Batch
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.messages import EncodeError
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.tokenizer.spelling import BYTE_CHARS, BYTE_TOKENS, to_byte_chars
from tokstudio.tokenizer.vocabulary import Vocabulary

LETTERS = "aaabbc#é語😀"
STRANGERS = "zß字🎉"


def words(rng, count, letters=LETTERS + STRANGERS, longest=14):
    return ["".join(rng.choices(letters, k=rng.randint(1, longest))) for _ in range(count)]


def numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def some_bytes(rng):
    return rng.choice([list(BYTE_TOKENS), [t for t in BYTE_TOKENS if rng.random() < 0.8]])


def random_bpe(rng, alphabet=LETTERS):
    prefix, suffix = rng.choice(["", "", "##", "é"]), rng.choice(["", "", "</w>"])
    spellings = itertools.product(dict.fromkeys(["", prefix]), alphabet, ["", suffix])
    tokens = ["<unk>", *("".join(parts) for parts in spellings if rng.random() < 0.95)]
    fallback = some_bytes(rng)
    merges = []
    for _ in range(rng.randint(0, 150)):
        left, right = rng.choices(tokens + fallback[195:196], k=2)
        if right.startswith(prefix) and len(left + right) < 20:
            merges.append([left, right])
            tokens.append(left + right[len(prefix) :])
    if rng.random() < 0.3:
        rng.shuffle(merges)
    return {
        "type": "BPE",
        "vocab": numbered(tokens + fallback + words(rng, 20, longest=3)),
        "merges": merges if rng.random() < 0.5 else [" ".join(merge) for merge in merges],
        "unk_token": rng.choice([None, "<unk>", "<unk>"]),
        "continuing_subword_prefix": prefix or rng.choice([None, ""]),
        "end_of_word_suffix": suffix or rng.choice([None, ""]),
        **{flag: rng.random() < 0.5 for flag in ("fuse_unk", "byte_fallback", "ignore_merges")},
    }


def random_word_piece(rng):
    prefix = rng.choice(["##", "", "é"])
    stems = words(rng, 80, LETTERS, 4) + list(LETTERS * 2)
    return {
        "type": "WordPiece",
        "vocab": numbered(["[UNK]", "", *(rng.choice(["", prefix]) + stem for stem in stems)]),
        "unk_token": "[UNK]",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": rng.choice([1, 5, 100]),
    }


def random_word_level(rng):
    vocab = numbered([*words(rng, 300, longest=3), "[UNK]"])
    return {"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]"}


def random_unigram(rng):
    # Few distinct scores, so that ties are common.
    scores = [-rng.random() * 12 for _ in range(rng.choice([2, 50]))]
    tokens = [rng.choice(["<unk>", "ab", "z"]), *words(rng, 60, LETTERS, 4), "zz", "zßz"]
    return {
        "type": "Unigram",
        "vocab": [[token, rng.choice(scores)] for token in tokens + some_bytes(rng)],
        "unk_id": 0,
        "byte_fallback": rng.random() < 0.5,
    }


def ours(model, pieces, byte_level=False, **options):
    batch = Batch.of(pieces)
    encoder = PieceEncoder.of(Vocabulary.parse(model))
    ids, offsets = encoder.encode(batch.data, batch.offsets, byte_level, **options)
    return [ids[start:end].tolist() for start, end in itertools.pairwise(offsets)]


def theirs(model, pieces):
    library = Tokenizer.from_str(json.dumps({"model": model})).model
    return [[token.id for token in library.tokenize(piece)] for piece in pieces]


@pytest.mark.parametrize("make", [random_bpe, random_word_piece, random_word_level, random_unigram])
def test_random_models_give_the_ids_of_the_library(make):
    for seed in range(120):
        rng = random.Random(seed)
        model = make(rng)
        if seed % 4 == 0:
            del model["type"]
        pieces = words(rng, 60) + words(rng, 60, LETTERS) + words(rng, 5, "ab", 300)
        assert ours(model, pieces) == theirs(model, pieces), seed


def test_raw_bytes_are_spelled_in_the_byte_alphabet():
    for seed in range(20):
        rng = random.Random(seed)
        model = random_bpe(rng, to_byte_chars(" ab\né語".encode()))
        model["vocab"] = numbered([*model["vocab"], *BYTE_CHARS])
        pieces = words(rng, 100, " ab\né語\0😀")
        spelled = [to_byte_chars(piece.encode()) for piece in pieces]
        assert ours(model, pieces, byte_level=True) == theirs(model, spelled), seed


def test_a_piece_of_a_million_letters():
    tokens = ["".join(t) for size in (1, 2, 3) for t in itertools.product("ACGT", repeat=size)]
    merges = [[token[:-1], token[-1]] for token in tokens[4:]]
    model = {"type": "BPE", "vocab": numbered(tokens), "merges": merges}
    pieces = ["AC", "".join(random.Random(0).choices("ACGT", k=1_000_000)), "A" * 9]
    assert ours(model, pieces) == theirs(model, pieces)


def test_dropout_is_left_to_the_library():
    model = {"vocab": numbered(["a", "aa"]), "merges": [["a", "a"]], "dropout": 0.5}
    ids, offsets = BulkEncoder(from_json(model=model)).encode(Batch.of(["aa"] * 200))
    assert {tuple(run) for run in np.split(ids, offsets[1:-1])} == {(0, 0), (1,)}
    assert ours(model, ["aa"] * 200) == [[1]] * 200


@pytest.mark.parametrize(
    "model",
    [
        {"vocab": {"a": 0, "aa": 1}, "merges": [["a", "a"]], "unk_token": "?"},
        {"vocab": {"a": 0}, "unk_token": "?"},
        {"vocab": [["a", -1.0]], "unk_id": None},
    ],
)
def test_a_missing_unknown_token_is_an_error_only_when_needed(model):
    assert ours(model, ["a"]) == [[0]]
    with pytest.raises(EncodeError, match="azq"):
        ours(model, ["a", "azq"])


def test_no_pieces_and_cancel():
    model = random_word_level(random.Random(0))
    ids, offsets = PieceEncoder.of(Vocabulary.parse(model)).encode(
        np.zeros(0, np.uint8), np.zeros(1, np.int64), False
    )
    assert (ids.tolist(), offsets.tolist()) == ([], [0])
    with pytest.raises(Cancelled):
        ours(model, ["a"], progress=Progress(cancelled=lambda: True))
