"""Pipelines that tokenizers 1.0 is known to refuse or to run differently.

tokenizers 0.23 and transformers 4.57 and 5 run every pipeline alike. The tests check each rule here
against the real 1.0.
"""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.tokenizer.tokenizer import Tokenizer

OLDER_LIBRARIES = "transformers 4.57 and 5, and tokenizers 0.23"
ALL_LIBRARIES = f"{OLDER_LIBRARIES} and 1.0"


def caveats(tokenizer: Tokenizer) -> list[str]:
    """One sentence for each reason; none if the tokenizer gives the same ids everywhere."""
    if refusals := [
        *_model_refusals(tokenizer),
        *_step_refusals(tokenizer),
        *_template_refusals(tokenizer),
    ]:
        return [f"tokenizers 1.0 refuses it: {reason}." for reason in dict.fromkeys(refusals)]
    return [f"tokenizers 1.0 gives other ids {where}." for where in _differences(tokenizer)]


def _cuts_bytes(tokenizer: Tokenizer) -> bool:
    """The ByteLevel normalizer has none of the pre-tokenizer's limits."""
    return any(step["type"] == "ByteLevel" for step in tokenizer.pipeline.pre_tokenizers)


def _model_refusals(tokenizer: Tokenizer) -> Iterator[str]:
    model = tokenizer.vocabulary
    if model.dropout:
        yield "it has no BPE dropout"
    if _cuts_bytes(tokenizer) and not model.is_bpe:
        yield f"it runs ByteLevel only with BPE, not with {model.kind}"


def _step_refusals(tokenizer: Tokenizer) -> Iterator[str]:
    steps = tokenizer.pipeline.pre_tokenizers
    for index, step in enumerate(steps):
        before = [earlier["type"] for earlier in steps[:index]]
        if step["type"] == "ByteLevel":
            if index < len(steps) - 1:
                yield "for all but a few vocabularies, ByteLevel must be the last pre-tokenizer"
            if before and step["add_prefix_space"]:
                yield "ByteLevel cannot add a leading space after another pre-tokenizer"
        if step["type"] == "Metaspace" and before:
            if before != ["WhitespaceSplit"]:
                yield f"Metaspace cannot follow {before[-1]}; put it first"
            elif step.get("prepend_scheme") != "always":
                yield "Metaspace after WhitespaceSplit must always add its leading marker"


def _template_refusals(tokenizer: Tokenizer) -> Iterator[str]:
    steps = tokenizer.post_processor.steps
    if sum(step["type"] != "ByteLevel" for step in steps) > 1:
        yield "it takes only one template"
    if not tokenizer.post_processor.keeps_texts_in_order:
        yield "a template must hold $A once, and for a pair $B once after it"


def _differences(tokenizer: Tokenizer) -> Iterator[str]:
    steps = tokenizer.pipeline.pre_tokenizers
    if tokenizer.vocabulary.byte_fallback and _cuts_bytes(tokenizer):
        yield "for byte fallback after ByteLevel"
    strips = any(step.get("strip_left") for step in tokenizer.pipeline.normalizers)
    if strips and any(step.get("prepend_scheme") == "first" for step in steps):
        yield "for a text that starts with a space: after Strip, it adds Metaspace's marker"
