"""A tokenizer taken apart, so that its vocabulary can be changed and all else follows."""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress, count, filterfalse, pairwise

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Flags, Ints
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.unigram.pruning import barring_score
from tokstudio.errors import TokstudioError
from tokstudio.progress import Progress
from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Contents, Tokenizer
from tokstudio.tokenizer.vocabulary import Learned, Pair, Vocabulary, as_read

#: The most ids without a token that are filled with placeholders.
_MOST_GAPS = 100_000


class Editor:
    """One list of all tokens, the model's and the added ones. A token's id is its index."""

    def __init__(self, origin: Tokenizer) -> None:
        _require_one_token_an_id(origin)
        self.origin, vocabulary = origin, origin.vocabulary
        self.kind, self.markers = vocabulary.kind, vocabulary.markers
        self.unknown = vocabulary.unknown
        self.merges = list(vocabulary.merges)
        self.added = {token.content: token for token in origin.pipeline.added}
        self.post_processor, self.decoder = origin.post_processor, origin.contents.decoder
        #: The added tokens that the model itself does not know.
        self._outside = {text for text in self.added if text not in vocabulary.ids}
        #: Scores that were worked out here, and that the library may read a little off.
        self._inexact: set[str] = set()
        self.tokens, self.ids = list(origin.tokens), dict(origin.ids)
        self._vocabulary: Vocabulary | None = vocabulary
        #: Of the first merges. Looking all of them up again would take as long as the learning.
        self._merge_ids = vocabulary.merge_ids
        if "" in self.tokens:
            self._set_tokens(token or f"<|unused_{at}|>" for at, token in enumerate(self.tokens))

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def scores(self) -> dict[str, float]:
        """Unigram's. Change them with `append` or `set_score`."""
        vocabulary = self.origin.vocabulary
        return dict(zip(vocabulary.tokens, vocabulary.scores, strict=False))

    def _set_tokens(self, tokens: Iterable[str]) -> None:
        self.tokens = list(tokens)
        self.ids = dict(zip(self.tokens, count()))
        self._vocabulary = None

    def append(self, token: str, score: float | None = None) -> None:
        """Give the token the next id, unless it has one. `score` is one that training gave."""
        self._vocabulary = None
        if token not in self.ids:
            self.ids[token] = len(self.tokens)
            self.tokens.append(token)
        if score is not None:
            self.scores[token] = score

    def set_score(self, token: str, score: float) -> None:
        self.append(token, score)
        self._inexact.add(token)

    def append_merge(self, pair: Pair) -> None:
        self.merges.append(pair)
        self.append(self.markers.join(*pair))

    def add_outside(self, token: AddedToken) -> None:
        """Add an added token: one that is cut out of the text before the model sees it."""
        if token.content not in self.ids:
            self._outside.add(token.content)
        self.append(token.content)
        self.added[token.content] = token

    def keep(self, kept: Flags) -> None:
        """Drop the other ids' tokens, and the merges that name them. Later ids move down."""
        merge_ids = self.vocabulary().merge_ids
        whole = np.flatnonzero(kept[merge_ids].all(axis=0))
        self.merges = [self.merges[rank] for rank in whole.tolist()]
        self._merge_ids = (np.cumsum(kept, dtype=np.int32) - 1)[merge_ids[:, whole]]
        self._set_tokens(compress(self.tokens, kept.tolist()))

    def grow_to(self, grown: Learned) -> None:
        """`grown` starts with the tokens that are here."""
        for token in grown.tokens[len(self) :]:
            self.append(token)
        if self.kind == "BPE":
            self.merges = list(grown.merges)

    def replace_with(self, learned: Learned) -> None:
        """`learned` holds the `reserved` tokens too."""
        self._set_tokens(learned.tokens)
        self.merges, self._merge_ids = list(learned.merges), self._merge_ids[:, :0]
        self.scores = dict(zip(learned.tokens, learned.scores, strict=False))
        self._outside.clear()

    def rename(self, names: Mapping[str, str]) -> None:
        """Change the text of tokens that are in no merge, wherever tokenizer.json names them."""
        self._set_tokens(names.get(token, token) for token in self.tokens)
        self.added = {names.get(text, text): token for text, token in self.added.items()}
        self._outside = {names.get(text, text) for text in self._outside}
        self.unknown = self.unknown and names.get(self.unknown, self.unknown)
        self.scores = {token: score for token, score in self.scores.items() if token not in names}
        self.post_processor = self.post_processor.renamed(names)

    def reserved(self) -> list[str]:
        """The tokens that the pipeline needs, whatever the text: special, added and byte tokens."""
        named = {self.unknown, *self.origin.roles.values(), *self.added}
        named.update(token for token, _ in self.post_processor.tokens)
        first = sorted(
            (t for t in named if t is not None and t in self.ids), key=self.ids.__getitem__
        )
        return first + [token for token in self.byte_tokens() if token not in named]

    def byte_tokens(self) -> list[str]:
        fallback = self.origin.vocabulary.byte_fallback
        return [token for token in BYTE_TOKENS if fallback and token in self.ids]

    def is_letter(self, token: str) -> bool:
        """Whether the token is one character of the alphabet, with or without a word marker."""
        return self.kind != "WordLevel" and len(self.markers.bare(token)) == 1

    def longest_matches(
        self, token: str, *, shorter: bool = False, among: Flags | None = None
    ) -> list[int]:
        """The ids that spell a token, longest match first; with `shorter`, not its own."""
        marker, ids = self.markers.prefix * self.markers.continues(token), []
        rest = token[len(marker) :]
        size = len(rest) - shorter
        while rest:
            while size:
                found = self.ids.get(marker + rest[:size])
                if found is not None and (among is None or among[found]):
                    ids.append(found)
                    break
                size -= 1
            marker, rest = self.markers.prefix, rest[size or 1 :]
            size = len(rest)
        return ids

    def uses(self, counts: Counts, progress: Progress) -> Ints:
        """How often the model gives each id for the counted text."""
        return PieceEncoder.of(self.vocabulary()).frequencies(counts, len(self), progress)

    def flags(self, tokens: Iterable[str]) -> Flags:
        """True at the ids of these tokens."""
        flags = np.zeros(len(self), np.bool_)
        flags[[self.ids[token] for token in tokens if token in self.ids]] = True
        return flags

    def vocabulary(self) -> Vocabulary:
        """The model as it is now. It is the same object until something changes."""
        if self._vocabulary is None:
            # The library numbers an added token from the end of the model's vocabulary, whatever
            # id the file states. So one that has tokens after it must become an entry of the model.
            size = len(self.tokens)
            while size and self.tokens[size - 1] in self._outside:
                size -= 1
            tokens, options = self.tokens[:size], self.origin.vocabulary.options
            if self.kind == "Unigram":
                options = options | {"unk_id": self.ids.get(self.unknown or "")}
                scores = self._scores_of(tokens)
                self._vocabulary = Vocabulary(options, tokens, (), scores, scores_are_exact=True)
            else:
                options = options | {"unk_token": self.unknown}
                self._vocabulary = Vocabulary(
                    options, tokens, list(self.merges), known_merge_ids=self._merge_ids
                )
        return self._vocabulary

    def _scores_of(self, tokens: list[str]) -> list[float]:
        scores = self.scores
        worked_out = [*self._inexact, *(token for token in self.added if token not in scores)]
        if worked_out:
            read = as_read([barring_score(token, scores) for token in worked_out])
            scores = scores | dict(zip(worked_out, read, strict=True))
        return [scores[t] if t in scores else barring_score(t, scores) for t in tokens]

    def tokenizer(self) -> Tokenizer:
        added = (each._replace(id=self.ids[t], content=t) for t, each in self.added.items())
        pipeline = replace(self.origin.pipeline, added=tuple(sorted(added)))
        post_processor = self.post_processor.renumbered(self.ids)
        contents = Contents(pipeline, self.vocabulary(), post_processor, self.decoder)
        return self.origin.with_contents(contents)


def _require_one_token_an_id(tokenizer: Tokenizer) -> None:
    ids = tokenizer.ids.values()
    if tokenizer.vocabulary.irregular_ids and (
        len(set(ids)) < len(ids) or max(ids) > len(ids) + _MOST_GAPS
    ):
        raise TokstudioError(
            "This tokenizer's ids are broken: two tokens share one, or most have no token.",
            "A health check shows which. Start from a sound copy of it.",
        )


def id_map(before: Tokenizer, after: Tokenizer) -> str:
    """JSON with the new id of each token that stayed, and the old tokens of each new one."""
    old, new = Editor(before), Editor(after)
    moves = zip(old.ids.values(), map(new.ids.get, old.ids), strict=True)
    kept = ", ".join([f'"{at}": {to}' for at, to in moves if to is not None])
    head = f'{{"old_size": {len(old)}, "new_size": {len(new)}, "old_to_new": {{{kept}}}'
    fresh = list(filterfalse(old.ids.__contains__, new.tokens))
    rows = []
    for token, ids in zip(fresh, _old_ids(old, fresh, new.added), strict=True):
        pieces = [old.tokens[each] for each in ids]
        entry = {"id": new.ids[token], "token": token, "old_ids": ids, "old_tokens": pieces}
        rows.append(json.dumps(entry, ensure_ascii=False))
    # A line for each new token, so that the file can be read and searched.
    return head + ',\n"new_tokens": [\n' + ",\n".join(rows) + "\n]}\n"


def _old_ids(old: Editor, tokens: list[str], added: Container[str]) -> Iterator[list[int]]:
    markers = old.markers
    # The model would cut a part of a word, such as "##ing", as if it were a whole one.
    words = [t for t in tokens if t not in added and t == markers.bare(t) + markers.suffix]
    batch = Batch.of(map(markers.bare, words))
    ids, bounds = PieceEncoder.of(old.origin.vocabulary).encode(batch.data, batch.offsets, False)
    of_word = dict(zip(words, pairwise(bounds.tolist()), strict=True))
    for token in tokens:
        if token in added:
            yield old.origin.steady.encode(token, template=False).ids
        elif token in of_word:
            yield ids[slice(*of_word[token])].tolist()
        else:
            yield old.longest_matches(token)
