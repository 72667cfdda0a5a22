"""Training a Unigram model: estimate the candidates' probabilities, drop the least useful, repeat.

Each estimate counts the one cut that encoding would choose (Viterbi EM). Counts and costs are
whole numbers, so the result cannot depend on the order in which threads add them up.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from tokstudio.display import counted
from tokstudio.engine.arrays import Flags, Ints
from tokstudio.engine.counts import Counts
from tokstudio.engine.messages import require_room, shortfall
from tokstudio.engine.unigram.lattice import Costs, Lattice
from tokstudio.engine.unigram.seeds import STAGE as SEEDING
from tokstudio.engine.unigram.seeds import highest, seed
from tokstudio.engine.unigram.symbols import read_symbols, single_runs
from tokstudio.machine import thread_count, thread_pool
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.models import Unigram
from tokstudio.tokenizer.vocabulary import Learned

STAGE = "Pruning candidates"
EXHAUSTED = "no other string is common enough in the corpus, so more would need more text"

#: With many more, rare whole words crowd out the subwords that unseen text needs.
SEEDS_PER_TOKEN = 6
#: Costs count in 1/256 of a nat. Such scores survive JSON and add up exactly in any library.
NAT = 256
#: While pruning, each token in a cut costs this much besides its improbability. Likelihood alone
#: favours many short, common tokens, and so makes texts longer.
TOKEN_PRICE = 10 * NAT
#: Added to each count, so that a candidate that no cut uses yet keeps a chance.
PRIOR = 0.5


def learn_unigram(
    counts: Counts,
    model: Unigram,
    reserved: Sequence[str],
    *,
    required: str = "",
    threads: int | None = None,
    progress: Progress = SILENT,
) -> Learned:
    """`reserved` take the first ids. The characters of `required` get tokens even if unseen."""
    progress.report(SEEDING)
    # The library matches reserved tokens in ordinary text too. Text can avoid one only by way
    # of its characters, so those belong to the alphabet.
    text = read_symbols(counts, {*required, *"".join(reserved)}, progress)
    least = len({*reserved, *text.alphabet})
    needs = f"{counted(len(reserved), 'reserved token')} and the alphabet"
    require_room(model.vocab_size, least, needs)
    room = model.vocab_size - least
    threads = threads or thread_count()
    with thread_pool(threads) as pool:
        longest = model.max_piece_length if room else 0
        singles = single_runs(counts, text) if model.bars_singles else None
        wanted, rarest = SEEDS_PER_TOKEN * room, max(2, model.min_frequency)
        lattice = seed(
            text, wanted, longest, reserved, pool, progress, threads, rarest=rarest, singles=singles
        )
        _prune(lattice, len(text.alphabet) + room, model, pool, progress)
        costs = _reachable(lattice, _costs(lattice.uses), pool)
    scores = dict(zip(lattice.tokens(), (-costs / NAT).tolist(), strict=True))
    barred = {token: barring_score(token, scores) for token in reserved}
    learned = sorted(sorted(scores.keys() - barred.keys()), key=scores.__getitem__, reverse=True)
    return Learned(
        [*reserved, *learned],
        scores=[*barred.values(), *map(scores.__getitem__, learned)],
        shortfall=shortfall(len(reserved) + len(learned), model.vocab_size, EXHAUSTED),
    )


def barring_score(token: str, scores: dict[str, float]) -> float:
    """A score at which text that spells `token` is better cut into its characters."""
    if token in scores:
        return scores[token]
    return sum(scores.get(char, 0.0) for char in token) - 1


def _prune(lattice: Lattice, size: int, model: Unigram, pool: Executor, progress: Progress) -> None:
    letters = len(lattice.text.alphabet)
    sizes = [len(lattice)]
    while sizes[-1] > size:
        sizes.append(max(size, letters + int((sizes[-1] - letters) * model.shrinking_factor)))
    for done, next_size in enumerate(sizes[1:]):
        progress.report(STAGE, done, len(sizes), "rounds")
        for _ in range(model.n_sub_iterations):
            lattice.count_uses(_costs(lattice.uses) + TOKEN_PRICE, pool, progress)
        hurried = progress.keep_requested()
        lattice.keep(_most_useful(lattice, size if hurried else next_size, pool), pool, progress)
        if hurried:
            break
    progress.report(STAGE, len(sizes) - 1, len(sizes), "rounds")
    for _ in range(model.n_sub_iterations):
        lattice.count_uses(_costs(lattice.uses) + TOKEN_PRICE, pool, progress)


def _costs(uses: Ints) -> Costs:
    weights = uses + PRIOR
    total = int(uses.sum()) + PRIOR * len(uses)
    costs: Costs = np.rint(NAT * np.log(total / weights)).clip(min=1).astype(np.int32)
    return costs


def _most_useful(lattice: Lattice, count: int, pool: Executor) -> Flags:
    """The alphabet, and the candidates without which the text would cost most."""
    loss = (lattice.uses + PRIOR) * lattice.savings(_costs(lattice.uses) + TOKEN_PRICE, pool)
    loss[: len(lattice.text.alphabet)] = np.inf
    return highest(loss, lattice.hashes, count)


def _reachable(lattice: Lattice, costs: Costs, pool: Executor) -> Costs:
    """The costs, lowered where needed so that each token is the best cut of its own text."""
    letters = len(lattice.text.alphabet)
    while (lacking := (1 - lattice.savings(costs, pool)[letters:]).clip(min=0)).any():
        costs[letters:] -= lacking
    return costs
