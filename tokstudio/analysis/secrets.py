"""Vocabulary entries that look like e-mail addresses or keys learned from a corpus."""

from __future__ import annotations

import re
from itertools import pairwise

from tokstudio.tokenizer.tokenizer import Tokenizer

# Letter case is ignored because the normalizer may have lowered it.
_KNOWN_SHAPES = re.compile(
    r"[a-z0-9]@[a-z0-9-]{1,63}\.[a-z]{2}"
    r"|\b(?:akia|asia)(?=[a-z]{0,15}[0-9])[a-z0-9]{16}\b"
    r"|\b(?:hf|gh[pousr]|npm)_[a-z0-9]{20}"
    r"|\b(?:sk-|[sr]k_live_|glpat-|github_pat_|xox[abprs]-)[\w-]{16}"
    r"|\baiza[\w-]{30}",
    re.IGNORECASE | re.ASCII,
)
_SHORTEST_KEY = 19
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")


def secret_like(tokenizer: Tokenizer) -> list[str]:
    """The text of each such entry, in id order."""
    # No spelling is shorter than its text, so most tokens need not be turned into text.
    tokens = (token for token in tokenizer.tokens if len(token) >= _SHORTEST_KEY or "@" in token)
    return [text.strip() for text in map(tokenizer.spelling.text_of, tokens) if looks_secret(text)]


def looks_secret(text: str) -> bool:
    return bool(_KNOWN_SHAPES.search(text)) or any(map(_looks_random, _LONG_RUN.findall(text)))


def _looks_random(run: str) -> bool:
    """Keys switch between capitals, small letters and digits far more often than names do."""
    kinds = [(char.isdigit(), char.isupper()) for char in run]
    switches = sum(left != right for left, right in pairwise(kinds))
    # A capital that starts a word of a camelCase name is no sign of randomness.
    switches -= 2 * len(re.findall(r"[A-Z](?=[a-z]{0,2}[aeiouy])[a-z]{3,}", run))
    return len(set(run)) >= 10 and switches >= 0.25 * len(run)
