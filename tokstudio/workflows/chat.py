"""A preview of a recipe's chat format on an example conversation."""

from __future__ import annotations

from tokstudio.analysis.lens import Lens
from tokstudio.analysis.trace import Span, trace
from tokstudio.errors import TokstudioError
from tokstudio.recipe.assembly import pipeline_spec
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.chat.template import try_chat
from tokstudio.recipe.pipeline import library_errors
from tokstudio.recipe.recipe import Recipe


def preview_chat(recipe: Recipe, trained: Bundle | None = None) -> list[Span]:
    """The conversation's tokens, or before training its pieces, captioned with the mask."""
    _, rendered, error = try_chat(recipe)
    if rendered is None:
        raise TokstudioError(error)
    if trained is None:
        with library_errors():
            spans = trace(pipeline_spec(recipe), rendered.text).pieces
    else:
        lens = Lens(trained)
        spans = lens.spans(lens.encode(rendered.text, template=False))
    if not rendered.assistant:
        return spans
    return [
        span._replace(caption=str(int(any(span.overlaps(*part) for part in rendered.assistant))))
        for span in spans
    ]
