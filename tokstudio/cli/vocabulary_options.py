"""The options that say what a bare vocabulary does not, for every command that opens one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tokstudio.cli.common import with_parameters

if TYPE_CHECKING:
    from tokstudio.recipe.base import VocabularyFile


def _option(kind: Any, metavar: str | None, text: str) -> Any:
    return Annotated[kind | None, typer.Option(metavar=metavar, help=text)]


_OPTIONS = {
    "casing": _option(Literal["keep", "lower"], None, "Whether a bare vocabulary is uncased."),
    "split": _option(str, "NAME", "Its split, such as gpt2 or llama3, or a regular expression."),
    "special": _option(list[str], "TEXT[=ID]", "A special token of it. May be repeated."),
    "template": _option(
        Literal["none", "bert", "roberta", "bos", "eos", "bos_eos"],
        "KIND",
        "What it puts around a text: none, bert, roberta, bos, eos or bos_eos.",
    ),
}


@dataclass(frozen=True)
class VocabularyOptions:
    given: Mapping[str, Any]

    def source(self, tokenizer: str) -> str | VocabularyFile:
        from tokstudio.recipe.base import VocabularyFile

        return VocabularyFile(tokenizer, **self.given) if self.given else tokenizer

    def sources(self, tokenizers: Sequence[str]) -> list[str | VocabularyFile]:
        """Of several, the answers go to those that cannot be opened without."""
        from tokstudio.workflows.open import answered

        return answered(tokenizers, self.given) if self.given else list(tokenizers)


def with_vocabulary_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's keyword parameter `vocabulary: VocabularyOptions` with the options."""

    @functools.wraps(command)
    def run(**values: object) -> None:
        given = {name: value for name in _OPTIONS if (value := values.pop(f"vocab_{name}"))}
        command(**values, vocabulary=VocabularyOptions(given))

    options = {f"vocab_{name}": option for name, option in _OPTIONS.items()}
    return with_parameters(run, command, "vocabulary", options)
