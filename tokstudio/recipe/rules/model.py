"""Rules that tie the model and its options to the pipeline."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.recipe import splits
from tokstudio.recipe.assembly.derived import (
    effective_model,
    has_byte_fallback,
    is_byte_level,
    keeps_spaces,
    pieces,
)
from tokstudio.recipe.models import Bpe, Unigram, WordLevel, WordPiece
from tokstudio.recipe.pre_tokenizers import BertPreTokenizer, ByteLevel, Metaspace, Split
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.problems import Fix, Problem, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import BackendError

_PREFIX = "model.continuing_subword_prefix"
_SUFFIX = "model.end_of_word_suffix"


def model_problems(recipe: Recipe) -> Iterator[Problem]:
    model = recipe.model
    if has_byte_fallback(recipe) and is_byte_level(recipe):
        message = "A byte-level pipeline already spells every character."
        yield set_it("model.byte_fallback", message, "Turn it off", False)
    if isinstance(model, WordLevel | WordPiece) and not recipe.pre_tokenizers:
        message = f"{model.type} needs words. Without a step, each text is one unknown token."
        fix = Fix("Add BertPreTokenizer", {"pre_tokenizers": [BertPreTokenizer()]})
        yield Problem("pre_tokenizers", message, fix)
    match model:
        case Bpe():
            yield from _bpe_problems(recipe, model)
        case WordPiece(continuing_subword_prefix="") if not keeps_spaces(recipe):
            yield set_it(_PREFIX, "Without a prefix, decoding cannot join words.", "Use ##", "##")
        case WordPiece() if recipe.pre_tokenizers and not is_byte_level(recipe):
            yield from _long_run_advice(recipe, model.max_input_chars_per_word)
        case Unigram() if not keeps_spaces(recipe):
            kept = [step for step in recipe.pre_tokenizers if not isinstance(step, Metaspace)]
            steps = [*kept, Metaspace(prepend_scheme="always")]
            message = "Spaces are dropped, and Unigram has no way to mark where a word starts."
            fix = Fix("End with Metaspace", {"pre_tokenizers": steps})
            yield Problem("pre_tokenizers", message, fix)
    yield from _marker_advice(recipe)


def _bpe_problems(recipe: Recipe, model: Bpe) -> Iterator[Problem]:
    prefix, suffix = model.continuing_subword_prefix, model.end_of_word_suffix
    if keeps_spaces(recipe):
        message = "This pipeline keeps spaces in its tokens, so words need no marker."
        for field, marker in ((_PREFIX, prefix), (_SUFFIX, suffix)):
            if marker:
                yield set_it(field, message, "Remove it", "")
    elif prefix and (suffix or model.byte_fallback):
        other = "a suffix" if suffix else "byte fallback"
        yield set_it(_PREFIX, f"A prefix cannot be decoded together with {other}.", "Remove it", "")
    if suffix and model.ignore_merges:
        message = (
            "The look-up leaves the suffix off, so a word such as “in” gets the token that starts"
            " “into”, and decodes as part of the next word."
        )
        yield set_it("model.ignore_merges", message, "Turn it off", False, blocks=False)
    plain_bytes = (
        s for s in recipe.pre_tokenizers if isinstance(s, ByteLevel) and not s.add_prefix_space
    )
    if model.superword_share and not any(plain_bytes):
        fix = Fix(
            "Use the byte-level split",
            {
                "normalizers": [step for step in recipe.normalizers if step.type != "ByteLevel"],
                "pre_tokenizers": PRESETS["superword"].values["pre_tokenizers"],
            },
        )
        yield Problem(
            "model.superword_share",
            "Superwords need a ByteLevel pre-tokenizer that adds no space.",
            fix,
        )
    if model.dropout:
        message = "With dropout, one text gets different ids each time, in every program."
        yield set_it("model.dropout", message, "Turn it off", 0, blocks=False)


def _long_run_advice(recipe: Recipe, longest: int) -> Iterator[Problem]:
    try:
        found = pieces("ก" * (longest + 1), (), recipe.pre_tokenizers)
    except BackendError:
        return
    if any(len(piece) > longest for piece in found):
        message = f"A run of over {longest:,} characters, as is common in Thai, becomes unknown."
        steps = [
            *recipe.pre_tokenizers,
            Split(pattern=splits.long_runs(min(longest, splits.LONGEST_RUN))),
        ]
        fix = Fix("Cut long runs", {"pre_tokenizers": steps})
        yield Problem("model.max_input_chars_per_word", message, fix, blocks=False)


def _marker_advice(recipe: Recipe) -> Iterator[Problem]:
    model = effective_model(recipe)
    for field in (_PREFIX, _SUFFIX):
        marker = getattr(model, field.removeprefix("model."), "")
        try:
            found = pieces(marker * 2, recipe.normalizers, recipe.pre_tokenizers)
        except BackendError:
            return
        if marker and any(marker in piece for piece in found):
            message = f"Where a text itself holds {marker}, decoding takes that for the marker."
            yield Problem(field, message, blocks=False)
