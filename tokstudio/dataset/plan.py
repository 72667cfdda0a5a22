"""Settings, checked against a tokenizer and with nothing left to a default."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tokstudio.dataset.settings import LONGEST_ROW, DatasetError, EncodeSettings
from tokstudio.display import counted
from tokstudio.recipe.problems import Fix
from tokstudio.tokenizer.post_processor import Slot
from tokstudio.tokenizer.roles import Role
from tokstudio.tokenizer.tokenizer import Tokenizer

_USUAL_LENGTH = 1024


@dataclass(frozen=True)
class Plan:
    """Making one raises `DatasetError` if the settings cannot work with this tokenizer."""

    settings: EncodeSettings
    framing: Framing

    def __post_init__(self) -> None:
        self._check_mode()
        self._check_tokens()
        if not self.packs:
            self._check_room()

    @property
    def packs(self) -> bool:
        return self.settings.mode == "pack"

    @property
    def pads(self) -> bool:
        return self.settings.padding != "none"

    @property
    def texts(self) -> int:
        return 2 if self.settings.pair_field else 1

    @property
    def is_limited(self) -> bool:
        return bool(self.settings.max_length or self.framing.max_length)

    @property
    def length(self) -> int:
        return min(self.settings.max_length or self.framing.max_length or LONGEST_ROW, LONGEST_ROW)

    @property
    def template(self) -> tuple[Slot, ...]:
        return self.framing.templates[self.texts == 2, self.settings.special_tokens]

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """The template, and for packing the separator unless the template ends with it."""
        if not self.packs or self.separator is None:
            return self.template
        last = self.template[-1]
        is_there = last.text is None and last.token == self.separator[1]
        return self.template if is_there else (*self.template, Slot(None, self.separator[1]))

    @property
    def specials(self) -> int:
        return len(self.slots) - self.texts

    @property
    def room(self) -> int:
        """The tokens of text that a row can hold."""
        return self.length - self.specials

    @property
    def has_type_ids(self) -> bool:
        return self.framing.has_type_ids and not self.packs

    @property
    def separator(self) -> tuple[str, int] | None:
        return self.framing.separator

    @property
    def pad(self) -> tuple[str, int] | None:
        return self.framing.roles.get("pad") or self.framing.roles.get("eos")

    def notes(self) -> list[str]:
        """What the user should know about the choices that were made for them."""
        notes = []
        if self.pads and self.pad and "pad" not in self.framing.roles:
            notes.append(f"The tokenizer has no padding token, so {self.pad[0]} pads the rows.")
        if not self.is_limited:
            notes.append("The tokenizer states no length limit, so each document is one row.")
        elif (limit := self.framing.max_length) and self.length > limit:
            notes.append(f"Rows may be longer than the tokenizer's limit of {limit:,} tokens.")
        return notes

    def _check_mode(self) -> None:
        settings = self.settings
        if settings.stride and settings.mode != "chunk":
            raise DatasetError(
                "A stride is the overlap of chunks, and does nothing in truncation or packing.",
                "Cut long documents into chunks, or leave the stride out.",
                Fix("Remove the stride", {"stride": 0}),
            )
        if settings.shorten != "longest_first" and not settings.pair_field:
            raise DatasetError(
                "There are no pairs, so the choice of which text to cut would do nothing.",
                "Name the second text, or leave that choice out.",
                Fix("Leave it out", {"shorten": "longest_first"}),
            )
        if settings.drop_remainder and not self.packs:
            raise DatasetError(
                "Only packing leaves a short last block to drop.",
                "Pack the documents, or leave that option out.",
                Fix("Keep the last block", {"drop_remainder": False}),
            )
        if self.packs and settings.pair_field:
            raise DatasetError(
                "Pairs cannot be packed.",
                "Cut them into chunks, or leave the second text out.",
                Fix("Cut into chunks", {"mode": "chunk"}),
            )
        if not self.is_limited and (self.pads or settings.stride or settings.mode != "chunk"):
            raise DatasetError(
                "These settings need a maximum length, and the tokenizer states none.",
                "Give the length that your model takes.",
                Fix(f"Use {_USUAL_LENGTH:,}", {"max_length": _USUAL_LENGTH}),
            )

    def _check_tokens(self) -> None:
        if (self.texts == 2, self.settings.special_tokens) not in self.framing.templates:
            raise DatasetError(
                "The tokenizer's template fails, or does not use each text exactly once.",
                "Correct the template, so that the length of a row can be kept to.",
            )
        name_it = "Name one in its tokenizer_config.json"
        if self.packs and self.separator is None:
            raise DatasetError(
                "Packing puts an end token between documents, and the tokenizer has none.",
                f"{name_it} (eos_token), or cut documents into chunks.",
                Fix("Cut into chunks", {"mode": "chunk"}),
            )
        if self.pads and self.pad is None:
            raise DatasetError(
                "The tokenizer has no padding token, and no end token to stand in for it.",
                f"{name_it} (pad_token), or do not pad.",
                Fix("Do not pad", {"padding": "none"}),
            )

    def _check_room(self) -> None:
        specials = counted(self.specials, "special token")
        if self.room < self.texts:
            least = self.specials + self.texts
            raise DatasetError(
                f"A length of {self.length:,} leaves no room for text beside {specials}.",
                f"The least length that works is {least}.",
                Fix(f"Use {least}", {"max_length": least}),
            )
        if self.settings.stride >= self.room:
            beside = f" beside {specials}" if self.specials else ""
            raise stride_error(
                self.settings.stride,
                f"a row of {self.length:,} holds {counted(self.room, 'token')} of text{beside}",
                self.room - 1,
            )


def stride_error(stride: int, reason: str, largest: int) -> DatasetError:
    return DatasetError(
        f"A stride of {stride:,} leaves no room for new tokens: {reason}.",
        f"The largest stride that fits is {largest}.",
        Fix(f"Use {largest:,}", {"stride": largest}),
    )


@dataclass(frozen=True)
class Framing:
    """What rows need of a tokenizer. The window holds it, to check settings on every keystroke."""

    #: By (is a pair, with special tokens). Absent where the template is broken or repeats a text.
    templates: Mapping[tuple[bool, bool], tuple[Slot, ...]]
    has_type_ids: bool
    #: The text and the id of each role's token.
    roles: Mapping[Role, tuple[str, int]]
    max_length: int | None
    largest_id: int
    #: What packing puts between documents.
    separator: tuple[str, int] | None

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> Framing:
        templates = {
            (pair, special): slots
            for pair in (False, True)
            for special in (False, True)
            if (slots := tokenizer.post_processor.slots(pair=pair, special_tokens=special))
        }
        vocab, end = tokenizer.ids, tokenizer.document_end
        in_templates = [s.token for slots in templates.values() for s in slots if s.text is None]
        return cls(
            templates,
            tokenizer.post_processor.has_type_ids,
            {role: (text, vocab[text]) for role, text in tokenizer.roles.items() if text in vocab},
            tokenizer.max_length,
            max([0, *vocab.values(), *in_templates]),
            (end, vocab[end]) if end else None,
        )
