"""A tokenizer's model: its tokens, with their merges or scores, and its options."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

from tokstudio.tokenizer.backend import Json, as_rewritten, collector_paused
from tokstudio.tokenizer.spelling import BYTE_TOKENS, WordMarkers

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ModelKind = Literal["BPE", "WordPiece", "WordLevel", "Unigram"]
Pair = tuple[str, str]


@dataclass(frozen=True)
class Learned:
    """What training gives. Tokens are spelled as in tokenizer.json, and an id is an index."""

    tokens: Sequence[str]
    #: BPE only.
    merges: Sequence[Pair] = ()
    #: Unigram only: each token's log probability.
    scores: Sequence[float] = ()
    #: Why there are fewer tokens than were asked for, as a sentence; else empty.
    shortfall: str = ""
    #: BPE only: pairs of a vocabulary size and the bytes per token of the training text at it.
    curve: Sequence[tuple[int, float]] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """It is shared, so nothing in it may be changed."""

    #: The rest of the model, as tokenizer.json has it. An empty "vocab" keeps that key's place.
    options: Json
    #: In the order of their ids.
    tokens: Sequence[str]
    merges: Sequence[Pair] = ()
    #: As they are written. `scores` has them as the library reads them.
    written_scores: Sequence[float] = ()
    #: Each token's id, where a faulty file does not number them 0 to n-1.
    irregular_ids: Sequence[int] = ()
    #: True where the scores have been through the library, or are exact in a few digits.
    scores_are_exact: bool = field(default=False, kw_only=True)
    #: The first columns of `merge_ids`, where they are known from an earlier vocabulary.
    known_merge_ids: NDArray[np.int32] | None = field(default=None, kw_only=True)

    @classmethod
    def parse(cls, model: Json) -> Vocabulary:
        """From a file of any age."""
        vocab = model["vocab"]
        # Early files, such as GPT-2's and BERT's, state neither the model's type nor its defaults.
        blank = {key: type(model[key])() for key in ("vocab", "merges") if key in model}
        options = as_rewritten(model=model | blank | {"unk_id": None})["model"] | {"vocab": None}
        options.pop("merges", None)
        if isinstance(vocab, list):
            options["unk_id"] = model.get("unk_id")
            return cls(options, [entry[0] for entry in vocab], (), [entry[1] for entry in vocab])
        tokens, ids = list(vocab), list(vocab.values())
        if ids != (regular := list(range(len(ids)))):
            tokens.sort(key=vocab.__getitem__)
            ids.sort()
        merges = _pairs(model.get("merges", ()))
        parsed = cls(options, tokens, merges, (), () if ids == regular else ids)
        vars(parsed)["ids"] = vocab
        return parsed

    def json(self) -> Json:
        if self.kind == "Unigram":
            entries = zip(self.tokens, self.written_scores, strict=True)
            return self.options | {"vocab": list(entries)}
        return self.options | {"vocab": self.ids} | ({"merges": self.merges} if self.is_bpe else {})

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def numbers(self) -> Sequence[int]:
        """The id of each of `tokens`."""
        return self.irregular_ids or range(len(self))

    @cached_property
    def ids(self) -> Mapping[str, int]:
        return dict(zip(self.tokens, self.numbers, strict=True))

    @property
    def kind(self) -> ModelKind:
        return cast(ModelKind, self.options["type"])

    @property
    def is_bpe(self) -> bool:
        return self.kind == "BPE"

    @cached_property
    def markers(self) -> WordMarkers:
        names = ("continuing_subword_prefix", "end_of_word_suffix")
        return WordMarkers(*(self.options.get(name) or "" for name in names))

    @property
    def unknown(self) -> str | None:
        """The token that the model gives for what it cannot spell. It may have no id."""
        index = self.options.get("unk_id")
        return self.options.get("unk_token") if index is None else self.tokens[index]

    @property
    def unknown_id(self) -> int | None:
        name = self.options.get("unk_token")
        return self.options.get("unk_id") if name is None else self.ids.get(name)

    @property
    def fuses_unknown(self) -> bool:
        return bool(self.options.get("fuse_unk"))

    @property
    def byte_fallback(self) -> bool:
        return bool(self.options.get("byte_fallback"))

    @property
    def whole_first(self) -> bool:
        """Whether BPE takes a piece that is a token as it is, without merging."""
        return bool(self.options.get("ignore_merges"))

    @property
    def dropout(self) -> float:
        return self.options.get("dropout") or 0

    @property
    def longest_word(self) -> int:
        """WordPiece gives the unknown token for a piece with more characters."""
        return int(self.options["max_input_chars_per_word"])

    @cached_property
    def scores(self) -> Sequence[float]:
        return self.written_scores if self.scores_are_exact else as_read(self.written_scores)

    @cached_property
    def merge_ids(self) -> NDArray[np.int32]:
        """Three rows, and a column for each merge: its left and right ids and the id it makes."""
        import numpy as np  # The window holds tokenizers, and must start without it.

        known = np.empty((3, 0), np.int32) if self.known_merge_ids is None else self.known_merge_ids
        merges = self.merges[known.shape[1] :]
        lefts, rights = [pair[0] for pair in merges], [pair[1] for pair in merges]
        join = self.markers.join if self.markers.prefix else operator.add
        tokens = itertools.chain(lefts, rights, map(join, lefts, rights))
        return np.hstack(
            [known, np.fromiter(map(self.ids.__getitem__, tokens), np.int32).reshape(3, -1)]
        )

    @cached_property
    def ranks(self) -> Mapping[Pair, int]:
        """Each merge's place in the list."""
        return dict(zip(self.merges, itertools.count()))

    def symbols(self, piece: str) -> list[str]:
        """The tokens that BPE starts from: one a character, or what stands in for it."""
        symbols: list[str] = []
        for letter in self.markers.letters(piece):
            fallback = [BYTE_TOKENS[byte] for byte in letter.encode()]
            if letter in self.ids:
                symbols.append(letter)
            elif self.byte_fallback and all(token in self.ids for token in fallback):
                symbols += fallback
            elif self.unknown and not (self.fuses_unknown and symbols[-1:] == [self.unknown]):
                symbols.append(self.unknown)
        return symbols


def merge_steps(
    tokens: list[str], ranks: Mapping[Pair, int], markers: WordMarkers
) -> Iterator[tuple[int, int]]:
    """BPE on one piece, in place, for the few whose merges must be followed one by one.

    After each merge it yields that merge's rank, and the index of the token that it made.
    """
    while found := [
        (ranks[pair], index)
        for index, pair in enumerate(itertools.pairwise(tokens))
        if pair in ranks
    ]:
        rank, index = min(found)
        tokens[index : index + 2] = [markers.join(*tokens[index : index + 2])]
        yield rank, index


@collector_paused()
def as_read(scores: Sequence[float]) -> list[float]:
    """The library reads some numbers one bit off, and that bit settles near ties."""
    model = {"type": "Unigram", "vocab": [("", score) for score in scores]}
    return [entry[1] for entry in as_rewritten(model=model)["model"]["vocab"]]


def _pairs(merges: Sequence[str] | Sequence[list[str]]) -> list[Pair]:
    """Older files spell a merge as one string with a space in it."""
    if merges and isinstance(merges[0], str):
        lines = cast(Sequence[str], merges)
        merges = [line.split(" ") for line in lines if not line.startswith("#version")]
    return cast(list[Pair], list(map(tuple, merges)))
