"""Checks of what a tokenizer loses of a whole corpus."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.loss import REMEDIES, Kind, Loss
from tokstudio.errors import TokstudioError

_NAMES: dict[Kind, str] = {
    "unknown": "unknown_rate",
    "deleted": "deleted_text",
    "colliding": "colliding_words",
}


def losses(loss: Loss | TokstudioError | None, text: str) -> Iterator[Finding]:
    """`text` names what was measured."""
    if isinstance(loss, TokstudioError):
        yield Finding(
            "unknown_rate", "fail", f"The {text} cannot be encoded.", loss.cause, loss.remedy
        )
        return
    for kind, name in _NAMES.items():
        if loss is None:
            yield Finding(name, "pass", "Not measured: it takes a corpus.", measured=False)
        elif kind in loss.noticeable:
            yield Finding(
                name, "warn", loss.detail(kind, text), loss.examples[kind], REMEDIES[kind]
            )
        else:
            yield Finding(name, "pass", loss.detail(kind, text))
