import itertools
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import models

from tests.support.oracle import library_vocabulary
from tests.support.recipes import recipe_on, round_trip, trained_on
from tokstudio.engine.counts import Counts
from tokstudio.engine.unigram import lattice as lattices
from tokstudio.engine.unigram import seeds
from tokstudio.engine.unigram.pruning import learn_unigram
from tokstudio.engine.unigram.symbols import LONGEST_RUN, read_symbols
from tokstudio.errors import Cancelled
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.assembly.assemble import assemble
from tokstudio.recipe.models import Unigram
from tokstudio.recipe.problems import RecipeError
from tokstudio.tokenizer.spelling import BYTE_CHARS, BYTE_TOKENS

PIECES = st.dictionaries(st.text("abé\0𝄞", min_size=1, max_size=9), st.integers(1, 5), min_size=1)


def counts_of(pieces, **options):
    return Counts.of({piece.encode(): count for piece, count in pieces.items()}, **options)


def lattice_of(pieces, wanted, longest):
    with ThreadPoolExecutor(1) as pool:
        text = read_symbols(counts_of(pieces), "", SILENT)
        return seeds.seed(text, wanted, longest, [], pool, SILENT)


def model_of(vocabulary):
    return models.Unigram(list(zip(vocabulary.tokens, vocabulary.scores, strict=True)), None, False)


def cheapest(text, costs):
    totals = [0]
    for end in range(1, len(text) + 1):
        known = (start for start in range(end) if text[start:end] in costs)
        totals.append(min(totals[start] + costs[text[start:end]] for start in known))
    return totals[-1]


@pytest.fixture(scope="module")
def words(english):
    return Counter("▁" + word for word in english.split())


@given(PIECES, st.integers(1, 30), st.integers(2, 6))
def test_the_seeds_are_the_commonest_substrings_that_stand_alone(pieces, wanted, longest):
    found = Counter()
    for piece, count in pieces.items():
        for start, end in itertools.combinations(range(len(piece) + 1), 2):
            found[piece[start:end]] += count
    inside = {
        part for text, n in found.items() for part in (text[1:], text[:-1]) if found.get(part) == n
    }
    eligible = {
        text: count
        for text, count in found.items()
        if count > 1 and (len(text) == longest or (1 < len(text) < longest and text not in inside))
    }
    lattice = lattice_of(pieces, wanted, longest)
    uses = zip(lattice.tokens(), lattice.uses.tolist(), strict=True)
    chosen = {token: count for token, count in uses if len(token) > 1}
    assert chosen.items() <= eligible.items()
    assert sorted(chosen.values()) == sorted(eligible.values())[-wanted:]


def test_seeds_are_found_although_most_common_substrings_do_not_stand_alone():
    lattice = lattice_of({"abcde": 9, "xy": 3, "yz": 2}, 2, 6)
    assert lattice.tokens() == [*"abcdexyz", "xy", "abcde"]


@given(PIECES, st.randoms())
def test_the_lattice_finds_the_cheapest_cuts_after_pruning_too(pieces, rng):
    lattice = lattice_of(pieces, 40, 5)
    with ThreadPoolExecutor(1) as pool:
        kept = [len(token) == 1 or rng.random() < 0.6 for token in lattice.tokens()]
        lattice.keep(np.array(kept), pool, SILENT)
        costs = np.array([rng.randint(1, 50) for _ in range(len(lattice))], np.int32)
        lattice.count_uses(costs, pool, SILENT)
        savings = lattice.savings(costs, pool)
    prices = dict(zip(lattice.tokens(), costs.tolist(), strict=True))
    assert lattice.uses @ costs == sum(n * cheapest(text, prices) for text, n in pieces.items())
    for token, saving in zip(prices, savings, strict=True):
        if len(token) > 1:
            others = {text: price for text, price in prices.items() if text != token}
            assert saving == cheapest(token, others) - prices[token]


def test_cuts_are_cheapest_with_long_candidates_too():
    rng = random.Random(2)
    words = ["".join(rng.choices("abc", k=size)) for size in (1, 3, 16, 17, 32, 33, 40)]
    pieces = {"".join(rng.choices(words, k=8)): count for count in range(1, 30)}
    lattice = lattice_of(pieces, 10_000, 40)
    costs = np.array([rng.randint(1, 15_000) for _ in range(len(lattice))], np.int32)
    prices = dict(zip(lattice.tokens(), costs.tolist(), strict=True))
    with ThreadPoolExecutor(1) as pool:
        lattice.count_uses(costs, pool, SILENT)
    assert max(len(token) for token, n in zip(prices, lattice.uses, strict=True) if n) > 32
    assert lattice.uses @ costs == sum(n * cheapest(text, prices) for text, n in pieces.items())


def test_a_cut_stays_cheapest_when_the_cost_of_the_text_passes_32_bits():
    lattice = lattice_of({f"{'ab' * 32_000}{end}": 1 for end in "cdefghij"}, 1, 2)
    assert lattice.tokens()[-1] == "ab"
    with ThreadPoolExecutor(1) as pool:
        lattice.count_uses(np.full(len(lattice), 65_535, np.int32), pool, SILENT)
    assert lattice.uses[-1] == 8 * 32_000


@settings(max_examples=40)
@given(PIECES, st.integers(0, 25))
def test_every_token_is_the_best_cut_of_itself(pieces, room):
    size = len(set("".join(pieces))) + room
    vocabulary = learn_unigram(counts_of(pieces), Unigram(vocab_size=size), [])
    assert (len(vocabulary.tokens) < size) == bool(vocabulary.shortfall)
    model = model_of(vocabulary)
    for token in vocabulary.tokens:
        assert [each.value for each in model.tokenize(token)] == [token]


def test_threads_tasks_and_the_order_of_pieces_change_nothing(words, monkeypatch):
    model = Unigram(vocab_size=900)
    expected = learn_unigram(counts_of(words), model, ["<unk>"], threads=1)
    for module in (lattices, seeds):
        monkeypatch.setattr(module, "TASK_SIZE", 1000)
    shuffled = dict(random.Random(0).sample(list(words.items()), len(words)))
    assert learn_unigram(counts_of(shuffled), model, ["<unk>"], threads=3) == expected
    assert len(set(expected.tokens)) == 900
    assert sum(map(math.exp, expected.scores)) == pytest.approx(1, abs=0.02)


def test_held_out_text_is_shorter_than_with_the_library(english):
    lines = english.splitlines(keepends=True)
    held_out = lines[1200:1800]
    training = lines[:1200] + lines[1800:3500]
    recipe = recipe_on("".join(training), "unigram", vocab_size=800, documents="line")
    theirs = assemble(recipe, library_vocabulary(recipe, training)).tokenizer
    ours = trained_on("".join(training), "unigram", vocab_size=800, documents="line").tokenizer
    ours_total, theirs_total = (sum(map(len, t.encode_batch(held_out))) for t in (ours, theirs))
    assert ours_total < theirs_total


def test_too_small_a_size_names_the_least_that_works():
    counts = counts_of({"abcabc": 4})
    with pytest.raises(RecipeError) as refusal:
        learn_unigram(counts, Unigram(vocab_size=3), ["<a>"])
    assert refusal.value.problems[0].fix.changes == {"model.vocab_size": 6}
    assert len(learn_unigram(counts, Unigram(vocab_size=6), ["<a>"]).tokens) == 6


def test_no_token_is_longer_than_the_limit_or_spells_a_reserved_one():
    counts = counts_of({"<s>": 90, "abcdefgh": 80, "x<s>": 3})
    tokens = learn_unigram(counts, Unigram(vocab_size=60, max_piece_length=4), ["<s>"]).tokens
    assert tokens.count("<s>") == 1
    assert max(map(len, tokens)) == 4


def test_text_that_spells_a_reserved_token_stays_text():
    options = {"byte_fallback": True, "vocab_size": 400, "normalizers": [{"type": "NFKC"}]}
    tokenizer = trained_on("the tide, the tide and the heron", "unigram", **options).tokenizer
    for text in (*BYTE_TOKENS, "tide<0x41>é 𝄞"):
        assert round_trip(tokenizer, text) == text
    # NFKC turns these brackets into plain ones after special tokens have been cut out.
    ids = tokenizer.encode("＜/s＞＜unk＞", add_special_tokens=False).ids
    assert tokenizer.decode(ids) == "</s><unk>"


def test_at_byte_level_every_byte_is_in_the_alphabet():
    vocabulary = learn_unigram(counts_of({" é": 5}, byte_level=True), Unigram(vocab_size=257), [])
    assert set(vocabulary.tokens) == {*BYTE_CHARS, "ĠÃ©"}


def test_a_piece_of_many_runs_and_counts_past_32_bits():
    dna = "".join(random.Random(1).choices(["ACGTTGCA", "GG", "T"], k=LONGEST_RUN))
    vocabulary = learn_unigram(counts_of({dna: 1, "NN": 2**40}), Unigram(vocab_size=40), [])
    assert vocabulary.tokens[0] == "NN"
    assert len(model_of(vocabulary).tokenize(dna[:4000])) < 4000 / 5


@pytest.mark.parametrize("stage", ["Finding candidates", "Pruning candidates"])
def test_cancel_stops_each_stage(words, stage):
    seen = []
    progress = Progress(lambda update: seen.append(update.stage), cancelled=lambda: stage in seen)
    with pytest.raises(Cancelled):
        learn_unigram(counts_of(words), Unigram(vocab_size=500), [], progress=progress)
    assert seen[-1] == stage
