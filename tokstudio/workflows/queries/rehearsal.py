"""The wizard's live examples: what a recipe does to a text, mostly before it is trained."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokstudio.analysis.trace import Span, text_spans, trace
from tokstudio.errors import TokstudioError
from tokstudio.publish.runtimes.table import Verdict, verdicts
from tokstudio.recipe.assembly.assemble import assemble, decoder_of, pipeline_of, reserved_tokens
from tokstudio.recipe.assembly.derived import effective_model, is_byte_level
from tokstudio.recipe.assembly.template import TEXTS, Part, layouts
from tokstudio.recipe.chat.template import try_chat
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import backend_errors, backend_of
from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.spelling import BYTE_CHARS, Spelling
from tokstudio.tokenizer.tokenizer import Tokenizer, spelling_of
from tokstudio.tokenizer.vocabulary import Learned
from tokstudio.workflows.open import open_tokenizer


@dataclass(frozen=True)
class Rehearsal:
    normalized: str
    pieces: list[Span]
    #: What decoding gives back, if the vocabulary knows every piece.
    decoded: str


def rehearse(recipe: Recipe, text: str) -> Rehearsal:
    with backend_errors():
        traced = trace(pipeline_of(recipe), text)
        return Rehearsal(traced.normalized, traced.pieces, _round_trip(recipe)(text))


def changed_lines(recipe: Recipe, lines: Sequence[str]) -> list[int]:
    """The indices of the lines that decoding would not give back exactly."""
    with backend_errors():
        round_trip = _round_trip(recipe)
        return [index for index, line in enumerate(lines) if round_trip(line) != line]


def _round_trip(recipe: Recipe) -> Callable[[str], str]:
    pipeline, decoder = pipeline_of(recipe), backend_of(decoder=decoder_of(recipe)).decoder
    suffix = getattr(effective_model(recipe), "end_of_word_suffix", "")

    def round_trip(text: str) -> str:
        tokens = [piece + suffix for piece in pipeline.cut(text)]
        return str(decoder.decode(tokens)) if decoder and tokens else " ".join(tokens)

    return round_trip


def spelling(recipe: Recipe) -> Spelling:
    """How the result will write its tokens."""
    base = recipe.base
    return open_tokenizer(base.source).spelling if base else spelling_of(pipeline_of(recipe))


def expected_verdicts(recipe: Recipe) -> list[Verdict]:
    """Where the result will run, told from a tokenizer that has learned nothing yet."""
    tokens = [*reserved_tokens(recipe), *(BYTE_CHARS if is_byte_level(recipe) else ())]
    tokens = list(dict.fromkeys(tokens))
    with backend_errors():
        blank = assemble(recipe, Learned(tokens, scores=[0.0] * len(tokens)))
        pipeline = blank.pipeline
        # A whole word that the steps cut apart can only be an added token.
        words = (word for word in map(str.strip, recipe.whole_words) if word not in blank.ids)
        if word := next((each for each in words if len(pipeline.cut(each)) > 1), ""):
            added = AddedToken(len(tokens), word, single_word=True, special=False)
            pipeline = replace(pipeline, added=(*pipeline.added, added))
        return verdicts(blank.with_contents(blank.contents._replace(pipeline=pipeline)))


def newest_tokens(tokenizer: Tokenizer, count: int) -> list[str]:
    """The tokens with the highest ids, highest first, for people to read."""
    return [
        tokenizer.spelling.readable(token) for token in tokenizer.tokens[: -count - 1 : -1] if token
    ]


def templated(recipe: Recipe, first: str, second: str) -> tuple[list[Span], list[Span]]:
    """A single text and a pair in the template. Pieces stand in for tokens, over their type ids."""
    with backend_errors():
        pipeline = pipeline_of(recipe)
        pieces = dict(zip(TEXTS, (trace(pipeline, t).pieces for t in (first, second)), strict=True))

    def spans(parts: list[Part]) -> list[Span]:
        return [
            span._replace(caption=str(part.type_id))
            for part in parts
            for span in pieces.get(part.name, [Span(part.name, "special", sequence=None)])
        ]

    single, pair = layouts(recipe)
    if recipe.template.kind == "none":
        pair = [Part("$A"), Part("$B", 1)]  # What the library does without a template.
    return spans(single), spans(pair)


def preview_chat(recipe: Recipe, trained: Tokenizer | None = None) -> list[Span]:
    """The conversation's tokens, or before training its pieces, captioned with the mask."""
    _, rendered, error = try_chat(recipe)
    if rendered is None:
        raise TokstudioError(error)
    if trained is None:
        with backend_errors():
            spans = trace(pipeline_of(recipe), rendered.text).pieces
    else:
        spans = text_spans(trained, rendered.text)
    if not rendered.assistant:
        return spans
    return [
        span._replace(caption=str(int(any(span.overlaps(*part) for part in rendered.assistant))))
        for span in spans
    ]
