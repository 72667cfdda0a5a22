"""Pipelines that tokenizers 1.0 refuses or runs differently. Version 0.23 runs them all."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.publish.obstacles import Obstacle
from tokstudio.tokenizer.tokenizer import Tokenizer


def obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    for reason, fix in (*_model_refusals(tokenizer), *_step_refusals(tokenizer)):
        yield Obstacle(f"tokenizers 1.0 refuses it: {reason}.", fix)
    if sum(step["type"] != "ByteLevel" for step in tokenizer.post_processor.steps) > 1:
        yield Obstacle("tokenizers 1.0 refuses two templates.", "Join them into one.")
    if not tokenizer.post_processor.keeps_texts_in_order:
        yield Obstacle(
            "tokenizers 1.0 refuses a template that repeats, omits or swaps its texts.",
            "Write $A once, and for a pair $B once after it.",
        )
    for where, fix in _differences(tokenizer):
        yield Obstacle(f"tokenizers 1.0 gives other ids {where}.", fix)


def _cuts_bytes(tokenizer: Tokenizer) -> bool:
    """The ByteLevel normalizer has none of the pre-tokenizer's limits."""
    return any(step["type"] == "ByteLevel" for step in tokenizer.pipeline.pre_tokenizers)


def _model_refusals(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    model = tokenizer.vocabulary
    if model.dropout:
        yield "it has no BPE dropout", "Turn dropout off."
    if _cuts_bytes(tokenizer) and not model.is_bpe:
        yield f"it runs ByteLevel only with BPE, not with {model.kind}", "Choose BPE."


def _step_refusals(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    steps = tokenizer.pipeline.pre_tokenizers
    for index, step in enumerate(steps):
        before = [earlier["type"] for earlier in steps[:index]]
        if step["type"] == "ByteLevel":
            if index < len(steps) - 1:
                yield "few vocabularies may have a step after ByteLevel", "Put ByteLevel last."
            if before and step["add_prefix_space"]:
                yield "ByteLevel cannot add a leading space after another step", "Add no space."
        if step["type"] == "Metaspace" and before:
            if before != ["WhitespaceSplit"]:
                yield f"Metaspace cannot follow {before[-1]}", "Put Metaspace first."
            elif step.get("prepend_scheme") != "always":
                reason = "Metaspace after WhitespaceSplit must always add its leading marker"
                yield reason, "Set that, or remove WhitespaceSplit."


def _differences(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    steps = tokenizer.pipeline.pre_tokenizers
    if tokenizer.vocabulary.byte_fallback and _cuts_bytes(tokenizer):
        yield "for byte fallback after ByteLevel", "Turn byte fallback off."
    strips = any(step.get("strip_left") for step in tokenizer.pipeline.normalizers)
    if strips and any(step.get("prepend_scheme") == "first" for step in steps):
        where = "for a text that starts with a space: after Strip, it adds Metaspace's marker"
        yield where, "Let Metaspace always add it."
