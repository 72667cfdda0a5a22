"""A recipe and a learned vocabulary, put together as a standard tokenizer.json."""

from __future__ import annotations

from tokstudio.recipe import splits
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.byte_alphabet import BYTE_TOKENS
from tokstudio.recipe.chat.template import chat_template
from tokstudio.recipe.decoder import decoder_spec
from tokstudio.recipe.derived import effective_model, has_byte_fallback, special_tokens
from tokstudio.recipe.layout import post_processor_spec
from tokstudio.recipe.models import Bpe, Model, Unigram, WordLevel, WordPiece
from tokstudio.recipe.pipeline import steps_spec
from tokstudio.recipe.pre_tokenizers import ByteLevel, Split
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.steps import Spec, spec_json
from tokstudio.recipe.vocabulary import Vocabulary


def reserved_tokens(recipe: Recipe) -> list[str]:
    """The tokens that take the first ids, whatever the corpus holds."""
    specials = [token.text for token in special_tokens(recipe)]
    return [*specials, *BYTE_TOKENS] if has_byte_fallback(recipe) else specials


def added_token_spec(text: str, token_id: int, *, special: bool = True) -> Spec:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token_id, "content": text, **flags, "special": special}


def pipeline_spec(recipe: Recipe) -> Spec:
    """A tokenizer.json with an empty model: all that it takes to cut a corpus into pieces."""
    added = [added_token_spec(token.text, i) for i, token in enumerate(special_tokens(recipe))]
    return steps_spec(recipe.normalizers, recipe.pre_tokenizers) | {"added_tokens": added}


def superword_spec(recipe: Recipe) -> Spec:
    """As `pipeline_spec`, with the looser split that a superword tokenizer is exported with."""
    steps = (Split(pattern=splits.SUPERWORDS), ByteLevel(use_regex=False))
    return pipeline_spec(recipe.replace(pre_tokenizers=steps))


def has_superwords(recipe: Recipe) -> bool:
    return isinstance(recipe.model, Bpe) and recipe.model.superword_share > 0


def assemble(recipe: Recipe, vocabulary: Vocabulary) -> Bundle:
    """`vocabulary` starts with the recipe's `reserved_tokens`."""
    specials = special_tokens(recipe)
    roles = {role: token.text for token in specials for role in token.roles}
    spec = superword_spec(recipe) if has_superwords(recipe) else pipeline_spec(recipe)
    spec["post_processor"] = post_processor_spec(
        recipe, {token.text: token_id for token_id, token in enumerate(specials)}
    )
    spec["decoder"] = decoder_spec(recipe)
    spec["model"] = model_spec(effective_model(recipe), vocabulary, roles.get("unk"))
    return Bundle(
        spec_json(spec),
        roles=roles,
        max_length=recipe.template.max_length,
        padding_side=recipe.template.padding_side,
        chat_template=chat_template(recipe),
    )


def model_spec(model: Model, vocabulary: Vocabulary, unknown: str | None) -> Spec:
    tokens = vocabulary.tokens
    ids = dict(zip(tokens, range(len(tokens)), strict=True))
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
                "vocab": ids,
                "merges": list(vocabulary.merges),
            }
        case WordPiece():
            return {
                "type": "WordPiece",
                "unk_token": unknown,
                "continuing_subword_prefix": model.continuing_subword_prefix,
                "max_input_chars_per_word": model.max_input_chars_per_word,
                "vocab": ids,
            }
        case WordLevel():
            return {"type": "WordLevel", "vocab": ids, "unk_token": unknown}
        case Unigram():
            return {
                "type": "Unigram",
                "unk_id": None if unknown is None else ids[unknown],
                "vocab": list(zip(tokens, vocabulary.scores, strict=True)),
                "byte_fallback": model.byte_fallback,
            }
