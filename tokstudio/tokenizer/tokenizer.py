"""A finished tokenizer, ours or not: its tokenizer.json, and what transformers keeps beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import from_json
from tokenizers import Encoding

from tokstudio.errors import TokstudioError
from tokstudio.tokenizer.backend import (
    Backend,
    Json,
    as_rewritten,
    backend_errors,
    collector_paused,
    json_text,
)
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.post_processor import PostProcessor
from tokstudio.tokenizer.roles import DOCUMENT_END, END_OF_TURN, Role, usual_role
from tokstudio.tokenizer.spelling import BYTE_CHARS, BYTE_TOKENS, Spelling
from tokstudio.tokenizer.vocabulary import Vocabulary

#: The library needs about 90 bytes of memory for each byte that it encodes.
MAX_CHARACTERS = 4_000_000
MAX_ID = 20_000_000
_BROKEN = "The tokenizer is at fault: `tokstudio check` says how."


class Contents(NamedTuple):
    """What a tokenizer.json says."""

    pipeline: Pipeline
    vocabulary: Vocabulary
    post_processor: PostProcessor = PostProcessor()
    decoder: Json | None = None
    #: Settings that were baked into the file. Nothing here obeys them, and no export has them.
    truncation: Json | None = None
    padding: Json | None = None

    @classmethod
    def parse(cls, values: Json) -> Contents:
        """From a file of any age. This is the one place that knows the old spellings."""
        ends = as_rewritten(**{key: values.get(key) for key in ("post_processor", "decoder")})
        return cls(
            Pipeline.parse(values),
            Vocabulary.parse(values["model"]),
            PostProcessor(ends["post_processor"]),
            ends["decoder"],
            values.get("truncation"),
            values.get("padding"),
        )

    def json(self) -> Json:
        return {
            "version": "1.0",
            "truncation": self.truncation,
            "padding": self.padding,
            **self.pipeline.json(),
            "post_processor": self.post_processor.json,
            "decoder": self.decoder,
            "model": self.vocabulary.json(),
        }


@dataclass(frozen=True)
class Tokenizer:
    """Only the fields are the truth, and only they pass between processes.

    All else is worked out from them on first use, once, and must not be changed.
    """

    tokenizer_json: str = field(repr=False)
    roles: Mapping[Role, str] = field(default_factory=dict, hash=False)
    #: None where the tokenizer states no real limit.
    max_length: int | None = None
    padding_side: str = "right"
    chat_template: str | None = field(default=None, repr=False)
    #: What to call it in tables and plots.
    name: str = ""
    #: What a published tokenizer's config holds for its model, such as the name of an image token.
    model_settings: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    #: The files that it was opened from, if it had no tokenizer.json.
    converted_from: str = field(default="", compare=False)

    @classmethod
    def of(cls, contents: Contents, **settings: Any) -> Tokenizer:
        return cls("", **settings).with_contents(contents)

    def with_contents(self, contents: Contents) -> Tokenizer:
        """Another tokenizer.json under the same settings."""
        with collector_paused():
            text = json_text(contents.json())
        return replace(self, tokenizer_json=text).knowing(contents=contents)

    def with_settings(self, **settings: Any) -> Tokenizer:
        """The same tokenizer.json, which is not parsed again, under other settings."""
        known = {name: vars(self)[name] for name in ("contents", "backend") if name in vars(self)}
        return replace(self, **settings).knowing(**known)

    def knowing(self, **worked_out: object) -> Tokenizer:
        """Hand over what the caller has already worked out from the same tokenizer.json."""
        vars(self).update(worked_out)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def contents(self) -> Contents:
        with collector_paused(), backend_errors(_BROKEN):
            return Contents.parse(from_json(self.tokenizer_json, cache_strings=False))

    @cached_property
    def backend(self) -> Backend:
        """Slow to make for a large vocabulary. It neither truncates nor pads."""
        return self.new_backend()

    @cached_property
    def tokenizer(self) -> Backend:
        """For Python's callers: a backend of their own, which they may change."""
        return self.new_backend()

    def new_backend(self) -> Backend:
        backend: Backend = Backend.from_str(self.tokenizer_json)
        backend.no_truncation()
        backend.no_padding()
        return backend

    @property
    def steady(self) -> Tokenizer:
        """Without BPE dropout, so that it cuts each text in one way."""
        return self._without_dropout if self.vocabulary.dropout else self

    @cached_property
    def _without_dropout(self) -> Tokenizer:
        vocabulary = replace(self.vocabulary, options=self.vocabulary.options | {"dropout": None})
        return self.with_contents(self.contents._replace(vocabulary=vocabulary))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.contents.vocabulary

    @property
    def post_processor(self) -> PostProcessor:
        return self.contents.post_processor

    @cached_property
    def pipeline(self) -> Pipeline:
        """With the ids that the library gives added tokens, whatever the file states for them."""
        stated, ids = self.contents.pipeline, self.vocabulary.ids
        outside = [token for token in stated.added if ids.get(token.content) != token.id]
        if not self.vocabulary.irregular_ids and all(
            token.id == expected and token.content and token.content not in ids
            for expected, token in enumerate(outside, len(ids))
        ):
            return stated
        loaded = ((token, self.backend.token_to_id(token.content)) for token in stated.added)
        added = (token._replace(id=at) for token, at in loaded if token.content and at is not None)
        return replace(stated, added=tuple(added))

    @cached_property
    def spelling(self) -> Spelling:
        return spelling_of(self.pipeline, self.vocabulary)

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """Of every token, the model's and the added ones."""
        known = self.vocabulary.ids
        outside = {each.content: each.id for each in self.pipeline.added}
        return known if outside.items() <= known.items() else {**known, **outside}

    @property
    def size(self) -> int:
        """What `len(tokenizer)` gives in transformers."""
        return len(self.ids)

    @property
    def highest_id(self) -> int:
        return max([-1, *self.vocabulary.numbers[-1:], *(each.id for each in self.pipeline.added)])

    def require_usable_ids(self) -> None:
        if self.highest_id > MAX_ID:
            raise TokstudioError(
                f"An id of {self.highest_id:,} is too high for any model.", _BROKEN
            )

    @cached_property
    def tokens(self) -> Sequence[str]:
        """The token of each id, up to the highest. An id that no token has gives ""."""
        model, added = self.vocabulary, [(each.id, each.content) for each in self.pipeline.added]
        self.require_usable_ids()
        tokens = [] if model.irregular_ids else list(model.tokens)
        tokens += [""] * (self.highest_id + 1 - len(tokens))
        for token_id, token in [*zip(model.irregular_ids, model.tokens, strict=False), *added]:
            tokens[token_id] = token
        return tokens

    @cached_property
    def texts(self) -> Sequence[str]:
        """The text that each id stands for."""
        return list(map(self.spelling.text_of, self.tokens))

    @cached_property
    def folded_texts(self) -> Sequence[str]:
        """`texts` in one case, for searching."""
        return list(map(str.casefold, self.texts))

    @property
    def unknown_id(self) -> int | None:
        """Of the model's unknown token. A role of that name which it never gives is not one."""
        unknown = self.vocabulary.unknown
        return self.ids.get(unknown) if unknown else None

    @property
    def document_end(self) -> str | None:
        """The token that goes between documents. A chat model's eos token only ends a turn."""
        eos = self.roles.get("eos")
        added = (token.content for token in self.pipeline.added if eos == END_OF_TURN)
        usual = (text for text in added if usual_role(text) == "eos")
        stated = self.model_settings.get(DOCUMENT_END)
        choices = (stated, *usual, eos, self.roles.get("sep"))
        return next((text for text in choices if text in self.ids), None)

    @property
    def spells_everything(self) -> bool:
        """Whether the model has a token for every byte, wherever it stands."""
        model = self.vocabulary
        if model.kind not in ("BPE", "Unigram") or any(model.markers):
            return False
        if model.byte_fallback and all(token in model.ids for token in BYTE_TOKENS):
            return True
        in_bytes = self.pipeline.byte_level and not self.pipeline.space_characters
        return in_bytes and all(char in model.ids for char in BYTE_CHARS)

    def encode(self, text: str, pair: str | None = None, *, template: bool = True) -> Encoding:
        """For a text that is short enough to look at. The engine encodes corpora."""
        require_previewable(text + (pair or ""))
        with backend_errors(_BROKEN):
            encoding: Encoding = self.backend.encode(text, pair, add_special_tokens=template)
        return encoding

    def decode(self, ids: Sequence[int]) -> str:
        """With special tokens, since those that were typed are part of the text."""
        with backend_errors(_BROKEN):
            text: str = self.backend.decode(ids, skip_special_tokens=False)
        return text


def spelling_of(pipeline: Pipeline, vocabulary: Vocabulary | None = None) -> Spelling:
    """Without a vocabulary, the spelling of pieces: they have no word markers or byte tokens."""
    added = frozenset(token.content for token in pipeline.added)
    spelling = Spelling(pipeline.byte_level, pipeline.space_marker, added)
    if vocabulary is None:
        return spelling
    return replace(spelling, byte_fallback=vocabulary.byte_fallback, markers=vocabulary.markers)


def require_previewable(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise TokstudioError(
            f"The text has {len(text):,} characters; a preview takes {MAX_CHARACTERS:,}.",
            "Shorten it, or save it as a file and use Compare or Dataset.",
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TokstudioError(
            f"Character {error.start + 1} of the text is not valid Unicode.",
            "Remove it, or give the text as UTF-8.",
        ) from error
