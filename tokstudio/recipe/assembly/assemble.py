"""A recipe and a learned vocabulary, put together as a standard tokenizer.json."""

from __future__ import annotations

from dataclasses import replace

import regex

from tokstudio.recipe.assembly.derived import (
    effective_model,
    has_byte_fallback,
    is_byte_level,
    keeps_spaces,
    space_marker,
    special_tokens,
    steps_pipeline,
)
from tokstudio.recipe.assembly.template import post_processor_of
from tokstudio.recipe.chat.template import chat_template, end_of_turn
from tokstudio.recipe.models import Bpe, Model, Unigram, WordLevel, WordPiece
from tokstudio.recipe.normalizers import Prepend
from tokstudio.recipe.pre_tokenizers import ByteLevel, Metaspace
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.splits import NAMED_SPLITS
from tokstudio.tokenizer.backend import Json, sequence
from tokstudio.tokenizer.pipeline import AddedToken, Pipeline
from tokstudio.tokenizer.roles import DOCUMENT_END
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Contents, Tokenizer
from tokstudio.tokenizer.vocabulary import Learned, Vocabulary


def reserved_tokens(recipe: Recipe) -> list[str]:
    """The tokens that take the first ids, whatever the corpus holds."""
    specials = [token.text for token in special_tokens(recipe)]
    return [*specials, *BYTE_TOKENS] if has_byte_fallback(recipe) else specials


def pipeline_of(recipe: Recipe) -> Pipeline:
    """All that it takes to cut a corpus into pieces."""
    added = tuple(
        AddedToken(at, token.text, special=not token.plain)
        for at, token in enumerate(special_tokens(recipe))
    )
    return replace(steps_pipeline(recipe.normalizers, recipe.pre_tokenizers), added=added)


def superword_pipeline(recipe: Recipe) -> Pipeline:
    """With the looser split that a superword tokenizer is exported with."""
    assert isinstance(recipe.model, Bpe)
    steps = NAMED_SPLITS[recipe.model.superword_split].steps
    return pipeline_of(recipe.replace(pre_tokenizers=steps))


def has_superwords(recipe: Recipe) -> bool:
    return isinstance(recipe.model, Bpe) and recipe.model.superword_share > 0


def assemble(recipe: Recipe, learned: Learned) -> Tokenizer:
    """`learned` starts with the recipe's `reserved_tokens`."""
    roles = {role: token.text for token in special_tokens(recipe) for role in token.roles}
    pipeline = superword_pipeline(recipe) if has_superwords(recipe) else pipeline_of(recipe)
    vocabulary = vocabulary_of(effective_model(recipe), learned, roles.get("unk"))
    end = document_end(recipe)
    post_processor = post_processor_of(recipe, {each.content: each.id for each in pipeline.added})
    return Tokenizer.of(
        Contents(pipeline, vocabulary, post_processor, decoder_of(recipe)),
        roles=roles,
        max_length=recipe.template.max_length,
        padding_side=recipe.template.padding_side,
        chat_template=chat_template(recipe),
        model_settings={DOCUMENT_END: end} if end else {},
    )


def document_end(recipe: Recipe) -> str | None:
    """The token that goes on ending documents, where the chat format takes the eos role."""
    turn, own = end_of_turn(recipe), recipe.token_for("eos") or recipe.token_for("sep")
    return own if turn and own != turn else None


def vocabulary_of(model: Model, learned: Learned, unknown: str | None) -> Vocabulary:
    options = _model_options(model, learned, unknown)
    # Training gives scores in 256ths, which every library reads exactly.
    return Vocabulary(
        options, learned.tokens, learned.merges, learned.scores, scores_are_exact=True
    )


def _model_options(model: Model, learned: Learned, unknown: str | None) -> Json:
    match model:
        case Bpe():
            return {
                "type": "BPE",
                "dropout": model.dropout or None,
                "unk_token": unknown,
                "continuing_subword_prefix": model.continuing_subword_prefix or None,
                "end_of_word_suffix": model.end_of_word_suffix or None,
                "fuse_unk": False,
                "byte_fallback": model.byte_fallback,
                "ignore_merges": model.ignore_merges,
            }
        case WordPiece():
            return {
                "type": "WordPiece",
                "unk_token": unknown,
                "continuing_subword_prefix": model.continuing_subword_prefix,
                "max_input_chars_per_word": model.max_input_chars_per_word,
            }
        case WordLevel():
            return {"type": "WordLevel", "vocab": None, "unk_token": unknown}
        case Unigram():
            return {
                "type": "Unigram",
                "unk_id": None if unknown is None else learned.tokens.index(unknown),
                "vocab": None,
                "byte_fallback": model.byte_fallback,
            }


_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": True,
    "use_regex": True,
}


def decoder_of(recipe: Recipe) -> Json | None:
    """None means the library's default, which puts a space between tokens."""
    model = effective_model(recipe)
    prefix = getattr(model, "continuing_subword_prefix", "")
    steps: list[Json] = [{"type": "ByteFallback"}] if has_byte_fallback(recipe) else []
    if keeps_spaces(recipe):
        if prefix:
            steps.append(_replace({"Regex": rf"\A{regex.escape(prefix)}(?=[\s\S])"}, ""))
        steps.append(_BYTE_LEVEL if is_byte_level(recipe) else {"type": "Fuse"})
    elif suffix := getattr(model, "end_of_word_suffix", ""):
        steps.append({"type": "BPEDecoder", "suffix": suffix})
    elif prefix:
        steps.append({"type": "WordPiece", "prefix": prefix, "cleanup": False})
    else:
        return None
    return sequence(steps + _restore_spaces(recipe), "decoders")


def _restore_spaces(recipe: Recipe) -> list[Json]:
    # The library's Metaspace decoder is not used: it drops every marker in a text's first token.
    marker = space_marker(recipe)
    steps = [] if marker == " " else [_replace({"String": marker}, " ")]
    if keeps_spaces(recipe) and _adds_leading_space(recipe, marker):
        steps.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return steps


def _adds_leading_space(recipe: Recipe, marker: str) -> bool:
    for step in (*recipe.normalizers, *recipe.pre_tokenizers):
        match step:
            case ByteLevel(add_prefix_space=True) | Metaspace(prepend_scheme="first" | "always"):
                return True
            case Prepend(prepend=text) if text in (" ", marker):
                return True
    return False


def _replace(pattern: Json, content: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}
