"""A tokenizer taken apart, so that its vocabulary can be changed and all else follows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Ids, Ints
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.merge.grow import Rules
from tokstudio.engine.unigram.pruning import barring_score
from tokstudio.errors import TokstudioError
from tokstudio.progress import Progress
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.byte_alphabet import BYTE_CHARS, BYTE_TOKENS
from tokstudio.recipe.steps import Spec, flatten
from tokstudio.recipe.vocabulary import Vocabulary

#: The most ids without a token that are filled with placeholders.
_MOST_GAPS = 100_000


class Draft:
    """One list of all tokens, the model's and the added ones. A token's id is its index."""

    def __init__(self, bundle: Bundle) -> None:
        _require_one_token_an_id(bundle)
        self._origin = bundle
        # Written anew by the library, a file of any age has one shape and its true added ids.
        self.spec: Spec = json.loads(bundle.tokenizer.to_str())
        self.model: Spec = self.spec["model"]
        self.kind: str = self.model["type"]
        self.rules = Rules(
            self.model.get("continuing_subword_prefix") or "",
            self.model.get("end_of_word_suffix") or "",
        )
        steps = flatten(self.spec["normalizer"]) + flatten(self.spec["pre_tokenizer"])
        self._byte_level = any(step["type"] == "ByteLevel" for step in steps)
        self.added: dict[str, Spec] = {each["content"]: each for each in self.spec["added_tokens"]}
        self.merges = [(left, right) for left, right in self.model.get("merges", ())]
        self.unknown: str | None = self.model.get("unk_token")
        self.scores: dict[str, float] = {}
        vocab = self.model["vocab"]
        if self.kind == "Unigram":
            self.scores = dict(vocab)
            by_id = dict(enumerate(token for token, _ in vocab))
            self.unknown = by_id.get(self.model["unk_id"])
        else:
            by_id = {token_id: token for token, token_id in vocab.items()}
        #: The added tokens that the model itself does not know.
        self.outside = self.added.keys() - by_id.values()
        by_id |= {each["id"]: text for text, each in self.added.items()}
        self._set_tokens(
            by_id.get(index) or f"<|unused_{index}|>" for index in range(max(by_id, default=-1) + 1)
        )

    def __len__(self) -> int:
        return len(self.tokens)

    def _set_tokens(self, tokens: Iterable[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: index for index, token in enumerate(self.tokens)}

    def append(self, token: str) -> None:
        """Give the token the next id, unless it has one."""
        if token not in self.ids:
            self.ids[token] = len(self.tokens)
            self.tokens.append(token)

    def add_outside(self, entry: Spec) -> None:
        """Add an added token: one that is cut out of the text before the model sees it."""
        if entry["content"] not in self.ids:
            self.outside.add(entry["content"])
        self.append(entry["content"])
        self.added[entry["content"]] = entry

    def remove(self, dropped: set[str]) -> None:
        """Drop tokens and the merges that name them. Later ids move down."""
        self._set_tokens(token for token in self.tokens if token not in dropped)
        self.scores = {token: score for token, score in self.scores.items() if token in self.ids}
        self.merges = [
            pair for pair in self.merges if dropped.isdisjoint((*pair, self.join(*pair)))
        ]

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._set_tokens(vocabulary.tokens)
        self.merges = list(vocabulary.merges)
        self.scores = dict(zip(vocabulary.tokens, vocabulary.scores, strict=False))

    def rename(self, names: Mapping[str, str]) -> None:
        """Change the text of tokens that are in no merge, wherever tokenizer.json names them."""
        self._set_tokens(names.get(token, token) for token in self.tokens)
        self.added = {names.get(text, text): entry for text, entry in self.added.items()}
        self.outside = {names.get(text, text) for text in self.outside}
        self.unknown = self.unknown and names.get(self.unknown, self.unknown)
        self.scores = {token: score for token, score in self.scores.items() if token not in names}
        for holder, key in self._template_slots():
            holder[key] = names.get(holder[key], holder[key])
        for step in self._templates():
            for part in (*step["single"], *step["pair"]):
                if special := part.get("SpecialToken"):
                    special["id"] = names.get(special["id"], special["id"])
            renamed = {names.get(name, name): each for name, each in step["special_tokens"].items()}
            step["special_tokens"] = {name: each | {"id": name} for name, each in renamed.items()}

    def reserved(self) -> list[str]:
        """The tokens that the pipeline needs, whatever the text: special, added and byte tokens."""
        named = {self.unknown, *self._origin.roles.values(), *self.added}
        named.update(holder[key] for holder, key in self._template_slots())
        first = [token for token in self.tokens if token in named]
        return first + [token for token in self.byte_tokens() if token not in named]

    def byte_tokens(self) -> list[str]:
        fallback = self.model.get("byte_fallback")
        return [token for token in BYTE_TOKENS if fallback and token in self.ids]

    def join(self, left: str, right: str) -> str:
        """The token that a merge makes."""
        return left + right[len(self.rules.prefix) :]

    def is_letter(self, token: str) -> bool:
        """Whether the token is one character of the alphabet, with or without a word marker."""
        return self.kind != "WordLevel" and len(self.rules.bare(token)) == 1

    def longest_matches(self, token: str, *, shorter: bool = False) -> list[int]:
        """The ids that spell a token, longest match first; with `shorter`, not its own."""
        prefix, ids = self.rules.prefix, []
        marker = prefix if token.startswith(prefix) and token != prefix else ""
        rest = token[len(marker) :]
        longest = len(rest) - shorter
        while rest:
            size = next((n for n in range(longest, 0, -1) if marker + rest[:n] in self.ids), 0)
            if size:
                ids.append(self.ids[marker + rest[:size]])
            marker, rest = prefix, rest[size or 1 :]
            longest = len(rest)
        return ids

    def garbles(self, text: str) -> bool:
        """Whether the decoder would take a letter of this added token, such as "ö", for a byte."""
        return self._byte_level and any(not char.isascii() and char in BYTE_CHARS for char in text)

    def encode(self, counts: Counts, progress: Progress) -> tuple[Ids, Ints]:
        encoder = PieceEncoder({"model": self._model_spec() | {"dropout": None}})
        return encoder.encode(counts.data, counts.offsets, counts.byte_level, progress=progress)

    def uses(self, counts: Counts, progress: Progress) -> NDArray[np.int64]:
        """How often the model gives each id for the counted text."""
        ids, bounds = self.encode(counts, progress)
        uses = np.zeros(len(self), np.int64)
        np.add.at(uses, ids, np.repeat(counts.counts, np.diff(bounds)))
        return uses

    def bundle(self) -> Bundle:
        self._look_up_template_ids()
        added: list[Spec] = [
            entry | {"id": self.ids[t], "content": t} for t, entry in self.added.items()
        ]
        added.sort(key=lambda entry: entry["id"])
        parts = {"added_tokens": added, "model": self._model_spec()}
        return self._origin.with_spec(self.spec | parts)

    def _model_spec(self) -> Spec:
        # The library numbers an added token from the end of the model's vocabulary, whatever id
        # the file states. So one that has tokens after it must become an entry of the model.
        size = len(self.tokens)
        while size and self.tokens[size - 1] in self.outside:
            size -= 1
        tokens = self.tokens[:size]
        if self.kind == "Unigram":
            vocab = [(token, barring_score(token, self.scores)) for token in tokens]
            return self.model | {"vocab": vocab, "unk_id": self.ids.get(self.unknown or "")}
        merges = {"merges": self.merges} if self.kind == "BPE" else {}
        ids = {token: index for index, token in enumerate(tokens)}
        return self.model | {"vocab": ids, "unk_token": self.unknown} | merges

    def _templates(self) -> list[Spec]:
        return [step for step in flatten(self.spec["post_processor"]) if "special_tokens" in step]

    def _frames(self) -> list[list[Any]]:
        """The [token, id] pairs of BERT's and RoBERTa's own post-processors."""
        steps = flatten(self.spec["post_processor"])
        return [step[role] for step in steps for role in ("cls", "sep") if role in step]

    def _template_slots(self) -> Iterator[tuple[list[str], int]]:
        """Each list and index at which the post-processor names a token."""
        for step in self._templates():
            for each in step["special_tokens"].values():
                yield from ((each["tokens"], index) for index in range(len(each["tokens"])))
        yield from ((frame, 0) for frame in self._frames())

    def _look_up_template_ids(self) -> None:
        for holder, key in self._template_slots():
            if holder[key] not in self.ids:
                raise TokstudioError(
                    f"The template adds {holder[key]!r}, which is not in the vocabulary.",
                    "Correct the post-processor in tokenizer.json.",
                )
        for step in self._templates():
            for each in step["special_tokens"].values():
                each["ids"] = [self.ids[token] for token in each["tokens"]]
        for frame in self._frames():
            frame[1] = self.ids[frame[0]]


def _require_one_token_an_id(bundle: Bundle) -> None:
    ids = bundle.tokenizer.get_vocab().values()
    if len(set(ids)) < len(ids) or max(ids, default=0) > len(ids) + _MOST_GAPS:
        raise TokstudioError(
            "This tokenizer's ids are broken: two tokens share one, or most have no token.",
            "A health check shows which. Start from a sound copy of it.",
        )
