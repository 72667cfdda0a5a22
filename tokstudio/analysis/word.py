"""One word: how BPE builds it, and why text that looks the same gets different ids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tokstudio.analysis.trace import Span, text_spans, trace
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import merge_steps

MAX_WORD_LENGTH = 64
_MAX_LOOK_ALIKES = 30
CONTEXTS = {"At the start": "", "After a space": "a ", "After punctuation": "("}


class LookAlike(NamedTuple):
    id: int
    label: str
    #: How it differs from the token that was asked about; empty for that token itself.
    difference: str


@dataclass(frozen=True)
class WordReport:
    #: The word's tokens in each place where it may stand.
    contexts: dict[str, list[Span]]
    #: The token in question comes first.
    look_alikes: list[LookAlike]
    #: None unless the model is BPE.
    trees: list[Node] | None


def explain_word(tokenizer: Tokenizer, word: str, token_id: int | None = None) -> WordReport:
    """Look-alikes are those of `token_id`, or else of the word's longest token."""
    word = word[:MAX_WORD_LENGTH]
    if token_id is None:
        ids = tokenizer.encode(word, template=False).ids
        token_id = max(ids, key=lambda each: len(tokenizer.texts[each].strip()), default=None)
    return WordReport(
        {
            name: _after(tokenizer, before, word.strip() or word)
            for name, before in CONTEXTS.items()
        },
        [] if token_id is None else look_alikes(tokenizer, token_id),
        _trees(tokenizer, word) if tokenizer.vocabulary.is_bpe else None,
    )


def _after(tokenizer: Tokenizer, before: str, word: str) -> list[Span]:
    spans = text_spans(tokenizer, before + word)
    # The letter before the space is only there to make it a space between words.
    return [span for span in spans if span.end > 1] if before.endswith(" ") else spans


def _trees(tokenizer: Tokenizer, word: str) -> list[Node]:
    trees: list[Node] = []
    for piece in trace(tokenizer.pipeline, word).pieces:
        whole = piece.kind == "special"
        trees += (
            [Node(piece.tokens[0], piece.label)] if whole else merge_trees(tokenizer, *piece.tokens)
        )
    return trees


def look_alikes(tokenizer: Tokenizer, token_id: int) -> list[LookAlike]:
    """The token, then those that differ from it only in spaces, case or word markers."""
    if not 0 <= token_id < len(tokenizer.tokens):
        return []
    bare = tokenizer.folded_texts[token_id].strip()
    others = [
        each
        for each, text in enumerate(tokenizer.folded_texts if bare and "\ufffd" not in bare else ())
        if text.strip() == bare and each != token_id
    ]
    return [
        LookAlike(
            each,
            tokenizer.spelling.readable(tokenizer.tokens[each]),
            _difference(tokenizer, token_id, each),
        )
        for each in [token_id, *others[:_MAX_LOOK_ALIKES]]
    ]


def _difference(tokenizer: Tokenizer, token_id: int, other_id: int) -> str:
    ours, theirs = _traits(tokenizer, token_id), _traits(tokenizer, other_id)
    found = [wording[theirs[wording]] for wording in ours if ours[wording] != theirs[wording]]
    if tokenizer.texts[token_id].strip() != tokenizer.texts[other_id].strip():
        found.append("other case")
    return ", ".join(found) or ("" if token_id == other_id else "other spacing")


def _traits(tokenizer: Tokenizer, token_id: int) -> dict[tuple[str, str], bool]:
    """Each trait is named by how to say that a token lacks it, and that it has it."""
    text, parts = tokenizer.texts[token_id], tokenizer.spelling.parts(tokenizer.tokens[token_id])
    return {
        ("no leading space", "leading space"): text[:1].isspace(),
        ("no trailing space", "trailing space"): text[-1:].isspace(),
        ("starts a word", "continues a word"): bool(parts.prefix),
        ("does not end a word", "ends a word"): bool(parts.suffix),
        ("learned token", "added token"): tokenizer.tokens[token_id] in tokenizer.spelling.added,
    }


class Node(NamedTuple):
    """A token. One that a merge made has two children, and that merge's place in the list."""

    token: str
    label: str
    rank: int | None = None
    children: tuple[Node, ...] = ()


def merge_trees(tokenizer: Tokenizer, piece: str) -> list[Node]:
    """One tree for each token that BPE gives the piece, leaving dropout aside."""
    vocabulary, readable = tokenizer.vocabulary, tokenizer.spelling.readable
    if vocabulary.whole_first and piece in vocabulary.ids:
        return [Node(piece, readable(piece))]
    tokens = vocabulary.symbols(piece)
    nodes = [Node(token, readable(token)) for token in tokens]
    for rank, at in merge_steps(tokens, vocabulary.ranks, vocabulary.markers):
        nodes[at : at + 2] = [
            Node(tokens[at], readable(tokens[at]), rank, tuple(nodes[at : at + 2]))
        ]
    return nodes
