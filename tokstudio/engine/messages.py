"""What the engine tells the user. The window imports this module, so it stays light."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tokstudio.errors import TokstudioError
from tokstudio.recipe.problems import Fix, Problem, RecipeError

STOPPED = "training was stopped early"


def shortfall(size: int, wanted: int, cause: str) -> str:
    """The sentence for `Vocabulary.shortfall`."""
    if size >= wanted:
        return ""
    return f"The vocabulary has {size:,} of the {wanted:,} entries asked for: {cause}."


def require_room(size: int, least: int, needs: str, advice: str = "") -> None:
    """Refuse a size below `least`. `needs` names what takes up that many entries."""
    if size < least:
        message = f"A vocabulary of {size:,} is too small: {needs} need {least:,}. {advice}"
        fix = Fix(f"Set the size to {least:,}", {"model.vocab_size": least})
        raise RecipeError([Problem("model.vocab_size", message.strip(), fix)])


@dataclass(frozen=True)
class Live:
    size: int
    #: The last few tokens, oldest first, spelled as tokenizer.json spells them.
    newest: Sequence[str] = ()
    #: Pairs of a vocabulary size and the bytes per token of the training text at it.
    curve: Sequence[tuple[int, float]] = ()


class EncodeError(TokstudioError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The tokenizer cannot encode this text: {reason}.",
            "Use a tokenizer that has an unknown token, byte fallback or all 256 bytes.",
        )
