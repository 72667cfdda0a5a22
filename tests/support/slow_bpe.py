"""BPE as the textbook has it: count every pair, merge the commonest, and start again."""

from collections import Counter
from itertools import pairwise


def slow_merges(
    words, tokens, size, *, prefix="", min_frequency=1, allowed=lambda token: True, times=None
):
    """`words` maps tuples of tokens to counts. None stands for a symbol that never merges.

    With `times`, the same without weights, a pair must really occur twice.
    """
    tokens, merges = list(tokens), []
    while len(tokens) < size:
        pairs, real = _pairs(words), _pairs(times or {})
        ranked = sorted(
            (pair for pair in pairs if real[pair] != 1),
            key=lambda pair: (-pairs[pair], *map(tokens.index, pair)),
        )
        for pair in ranked:
            token = pair[0] + pair[1][len(prefix) :]
            if pairs[pair] >= min_frequency and token not in tokens and allowed(token):
                break
        else:
            break
        tokens.append(token)
        merges.append(pair)
        words, times = (_all_merged(each, pair, token) for each in (words, times or {}))
    return tokens, merges


def _pairs(words):
    pairs = Counter()
    for word, count in words.items():
        for pair in pairwise(word):
            if None not in pair:
                pairs[pair] += count
    return pairs


def _all_merged(words, pair, token):
    merged = Counter()
    for word, count in words.items():
        merged[_merged(word, pair, token)] += count
    return merged


def _merged(word, pair, token):
    result = []
    for symbol in word:
        if result and (result[-1], symbol) == pair:
            result[-1] = token
        else:
            result.append(symbol)
    return tuple(result)
