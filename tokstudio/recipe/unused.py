"""Which settings of a recipe have no effect. They are refused, and no export states them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from tokstudio.recipe.base import OVERRIDES, Answers
from tokstudio.recipe.corpus import NO_COUNTS, Corpus, Reading
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.problems import Problem, RecipeError

if TYPE_CHECKING:
    from tokstudio.recipe.recipe import Recipe

#: Pairs of a setting's dotted path and why it has no effect.
Reasons = Iterator[tuple[str, str]]

_ALWAYS = ("extend", "shrink", "retrain")
#: The actions that use each setting of a recipe with a base. What is not here is refused, so a
#: new option is too, until adapting uses it.
_USED_WITH_A_BASE = {
    "corpus": _ALWAYS,
    "card": _ALWAYS,
    "carried": _ALWAYS,
    "whole_words": _ALWAYS,
    "model.vocab_size": ("shrink", "retrain"),
    "base.tokenizer": _ALWAYS,
    "base.casing": _ALWAYS,
    "base.split": _ALWAYS,
    "base.special": _ALWAYS,
    "base.template": _ALWAYS,
    "base.action": _ALWAYS,
    "base.rename": _ALWAYS,
    "base.max_length": _ALWAYS,
    "base.padding_side": _ALWAYS,
    "base.add": ("extend",),
    "base.min_frequency": ("extend", "retrain"),
}
_KEPT = "The tokenizer that you start from decides this. To choose it, train a new one."
_NO_NEW_SPECIALS = "Adapting keeps the special tokens. To use a reserved one, rename it."
_NO_NEW_CHAT = "Adapting keeps the tokenizer's chat format. To choose one, train a new tokenizer."
_WHY_NOT_WITH_A_BASE = {
    "special_tokens": _NO_NEW_SPECIALS,
    "marker_sets": _NO_NEW_SPECIALS,
    "spare_slots": _NO_NEW_SPECIALS,
    "template.chat": _NO_NEW_CHAT,
    "template.chat_template": _NO_NEW_CHAT,
    "model.vocab_size": "Extending adds to the old size. Give the number of tokens to add.",
    "base.add": "Only extending adds tokens. Give the vocabulary size.",
    "base.min_frequency": "Shrinking learns nothing, so there is no minimum to apply.",
} | {old: f"With a tokenizer to start from, set base.{name}." for name, old in OVERRIDES.items()}

_BINARY = {"Parquet", "Arrow", "Excel"}
_TABLES = {"JSON", "CSV", *_BINARY}

_UNREAD = Reading()


def unused(recipe: Recipe, read: Reading = _UNREAD) -> dict[str, str]:
    """Why each setting without an effect has none, whatever its value."""
    spans_words = recipe.base is None and getattr(recipe.model, "superword_share", 0) > 0
    found = dict(unused_of_corpus(recipe.corpus, read))
    if spans_words:  # Their second stage draws a sample of its own.
        found.pop("corpus.seed", None)
    return found | dict(_when_adapting(recipe) if recipe.base else _when_training(recipe))


def idle(recipe: Recipe, read: Reading = _UNREAD) -> dict[str, str]:
    """Those of `unused` that someone chose: they are neither a default nor the preset's value."""
    found = {
        path: why
        for path, why in unused(recipe, read).items()
        if path != "preset" and not is_default(recipe, path)
    }
    if found and recipe.preset in PRESETS:
        preset = recipe.from_preset(recipe.preset)
        return {p: why for p, why in found.items() if value_at(recipe, p) != value_at(preset, p)}
    return found


def require_used(recipe: Recipe, read: Reading = _UNREAD) -> None:
    refuse({p: why for p, why in idle(recipe, read).items() if p not in recipe.carried})


def require_used_by_base(recipe: Recipe, paths: Collection[str]) -> None:
    """For settings that are asked for by name: a base does not follow even their defaults."""
    if recipe.base:
        refuse({path: why for path, why in _when_adapting(recipe) if path in paths})


def require_corpus_used(corpus: Corpus, read: Reading = _UNREAD) -> None:
    refuse(
        {
            path: why
            for path, why in unused_of_corpus(corpus, read)
            if not is_default(corpus, path.removeprefix("corpus."))
        }
    )


def refuse(reasons: Mapping[str, str]) -> None:
    if reasons:
        raise RecipeError(
            Problem(path, f"This setting would have no effect. {why}")
            for path, why in reasons.items()
        )


def carrying(recipe: Recipe) -> Recipe:
    """The recipe as a draft: what has no effect, or may turn out to have none, is not refused."""
    count = len(recipe.corpus.sources)
    extremes = (Reading([[kind]] * count, True) for kind in ("text", "Parquet"))
    paths = {path: None for read in extremes for path in idle(recipe, read)}
    return recipe.model_copy(update={"carried": tuple(paths)})


def value_at(options: object, path: str) -> object:
    """None where the path leads nowhere."""

    def step(node: Any, key: str) -> object:
        if isinstance(node, tuple):
            return node[int(key)] if key.isdecimal() and int(key) < len(node) else None
        return getattr(node, key, None)

    return reduce(step, path.split("."), options)


def is_default(options: object, path: str) -> bool:
    group, _, name = path.rpartition(".")
    owner: Any = value_at(options, group) if group else options
    # Each kind of model is its own default type, but a recipe's default kind is BPE.
    default = "BPE" if path == "model.type" else type(owner).model_fields[name].default
    return bool(getattr(owner, name) == default)


def unused_of_corpus(corpus: Corpus, read: Reading = _UNREAD) -> Reasons:
    if not corpus.sources:
        for name in Corpus.model_fields:
            yield f"corpus.{name}", "There is no corpus to read."
        return
    formats, holds_out = read.formats, corpus.held_out and not read.nothing_held_out
    if read.nothing_held_out:
        yield "corpus.held_out", "There are too few documents to hold one out. Cut them into lines."
    if not (corpus.sample_bytes or holds_out or any(s.weight % 1 for s in corpus.sources)):
        yield "corpus.seed", "Nothing is drawn: there is no sample and no held-out share."
    yield from _unused_of_datasets(corpus)
    if len(formats) != len(corpus.sources) or not all(formats):
        return
    sources = list(zip(corpus.sources, map(set, formats), strict=True))
    unspaced = read.has_counts and corpus.documents == "sequence"
    if all(kinds <= _TABLES for _, kinds in sources) and not unspaced:
        yield "corpus.documents", "It cuts plain text; in a table, each record is a document."
    if all(kinds <= _BINARY for _, kinds in sources):
        yield "corpus.format", "Parquet, Arrow and Excel files are always read as what they are."
    readers = {
        "text_field": (
            [bool(kinds & _TABLES) for _, kinds in sources],
            "The text is not in a table, so it has no fields. If it is, name its format.",
        ),
        "encoding": (
            [s.kind in ("path", "hub", "url") and not kinds <= _BINARY for s, kinds in sources],
            "Only text files have an encoding to choose.",
        ),
    }
    # To turn counts off is what keeps a list in a text file from being a table.
    if NO_COUNTS not in (corpus.count_field, *(source.count_field for source in corpus.sources)):
        readers["count_field"] = readers["text_field"]
    for name, (uses, why) in readers.items():
        yield from _unused_by_sources(corpus, name, uses, why)


def _unused_of_datasets(corpus: Corpus) -> Reasons:
    has_card = [source.kind == "hub" and not source.by_names for source in corpus.sources]
    users = {
        "subset": (
            [source.has_subsets for source in corpus.sources],
            "Only a Hub dataset has subsets, and only if no path follows its name.",
        ),
        "split": (has_card, "Only a Hub dataset has splits."),
    }
    for name, (uses, why) in users.items():
        yield from _unused_by_sources(corpus, name, uses, why)
    for at, source in enumerate(corpus.sources):
        if source.kind != "hub":
            yield f"corpus.sources.{at}.revision", "Only a Hub dataset has revisions."
            yield f"corpus.sources.{at}.by_names", "It is for a Hub dataset."
        if source.kind != "url":
            for name in ("secret_url", "has_secret"):
                yield f"corpus.sources.{at}.{name}", "It is for an address."


def _unused_by_sources(corpus: Corpus, name: str, uses: Sequence[bool], why: str) -> Reasons:
    """Of a setting that each source may override."""
    own = [bool(getattr(source, name)) for source in corpus.sources]
    yield from ((f"corpus.sources.{at}.{name}", why) for at, use in enumerate(uses) if not use)
    if not any(uses):
        yield f"corpus.{name}", why
    elif all(has_own for has_own, use in zip(own, uses, strict=True) if use):
        yield f"corpus.{name}", "Each source has its own."


def _when_training(recipe: Recipe) -> Reasons:
    template, model = recipe.template, recipe.model
    if template.kind != "custom":
        for name in ("single", "pair"):
            yield f"template.{name}", "It needs the template kind custom."
    if template.chat == "none":
        yield "template.legacy_chat", "It needs a chat format."
    if template.chat != "custom":
        yield "template.chat_template", "It needs the chat format custom."
    if getattr(model, "superword_share", None) == 0:
        for name in ("superword_max_words", "superword_split"):
            yield f"model.{name}", "It needs a superword share above 0."
    steps = (*recipe.normalizers, *recipe.pre_tokenizers)
    if hasattr(model, "limit_alphabet") and any(step.type == "ByteLevel" for step in steps):
        yield "model.limit_alphabet", "At byte level, the alphabet is always the 256 bytes."


def _when_adapting(recipe: Recipe) -> Reasons:
    assert recipe.base
    action = recipe.base.action
    for name, value in recipe:
        is_group = name in ("base", "model", "template")
        for path in [f"{name}.{key}" for key, _ in value] if is_group else [name]:
            if action not in _USED_WITH_A_BASE.get(path, ()):
                yield path, _WHY_NOT_WITH_A_BASE.get(path, _KEPT)
    for name in Answers.model_fields.keys() - recipe.base.given():
        yield f"base.{name}", "It answers nothing."
    if action == "extend" and not recipe.base.add:
        yield "base.min_frequency", "No token is learned. Give the number of tokens to add."
