"""The recipe: everything that decides what a trained tokenizer is."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import field_validator

from tokstudio.files import StrPath
from tokstudio.recipe import storage
from tokstudio.recipe.base import OVERRIDES, Base
from tokstudio.recipe.card import Card
from tokstudio.recipe.corpus import Corpus, CorpusLike
from tokstudio.recipe.models import Bpe, Model
from tokstudio.recipe.normalizers import Normalizer
from tokstudio.recipe.options import Options, explained, option
from tokstudio.recipe.pre_tokenizers import PreTokenizer
from tokstudio.recipe.presets import DEFAULT_PRESET, find_preset
from tokstudio.recipe.problems import Problem, RecipeError
from tokstudio.recipe.splits import NAMED_SPLITS
from tokstudio.recipe.template import MarkerSet, SpecialToken, Template
from tokstudio.recipe.unused import carrying, require_used_by_base, value_at
from tokstudio.tokenizer.roles import Role


class Recipe(Options):
    """A frozen description of a tokenizer and of the text it learns from."""

    #: The preset that the recipe started from. It is a label, and decides nothing.
    preset: str = ""
    corpus: Corpus = Corpus()
    #: With a base, most other settings have no effect: see `unused`.
    base: Base | None = None
    model: Model = Bpe()
    normalizers: tuple[Normalizer, ...] = ()
    suit_languages: bool = option(
        False,
        "Suit the languages",
        "Adds the steps that lower case or NFKC needs in the corpus's languages, such as Turkish.",
    )
    pre_tokenizers: tuple[PreTokenizer, ...] = ()
    special_tokens: tuple[SpecialToken, ...] = ()
    marker_sets: tuple[MarkerSet, ...] = option(
        (),
        "Usual sets",
        "The markers that servers look for, under their usual names.",
        choices={"tools": "Tool calls", "thinking": "Thinking", "fim": "Fill in the middle"},
    )
    spare_slots: int = option(
        0,
        "Spare slots",
        "Placeholder tokens that you can rename later without resizing a model.",
        ge=0,
        le=10_000,
        zero="None",
    )
    whole_words: tuple[str, ...] = option(
        (), "Whole words", "Words that must each be a single token.", multiline=True
    )
    template: Template = Template()
    card: Card = Card()
    #: The paths of settings that a draft keeps although they may have no effect. Any other such
    #: setting is refused. Like a comment, it does not make two recipes differ.
    carried: tuple[str, ...] = ()

    @field_validator("model", mode="before")
    @classmethod
    def _bpe_by_default(cls, model: object) -> object:
        return {"type": "BPE", **model} if isinstance(model, dict) else model

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self._settings() == other._settings()

    def __hash__(self) -> int:
        return hash(self._settings())

    def _settings(self) -> tuple[object, ...]:
        return tuple(value for name, value in self if name != "carried")

    @classmethod
    def from_preset(
        cls,
        name: str = DEFAULT_PRESET,
        corpus: CorpusLike = (),
        **options: object,
    ) -> Recipe:
        """A preset's recipe. `options` are as for `with_options`."""
        preset = find_preset(name)
        with explained():
            corpus = Corpus.of(corpus)
            if preset.documents == "sequence":
                corpus = corpus.replace(documents="sequence")
            values = {"preset": name, "corpus": corpus, "suit_languages": True, **preset.values}
            recipe = cls.model_validate(values)
        return recipe.with_options(**options)

    @classmethod
    def load(cls, path: StrPath) -> Recipe:
        """Open a saved recipe. Relative corpus paths count from the file's folder."""
        with explained(f"{path}: "):
            version, values = storage.read(path)
            recipe = cls.model_validate(values)
        return carrying(recipe) if version < 2 else recipe  # Format 1 refused no idle setting.

    def save(self, path: StrPath) -> None:
        from tokstudio.corpus.protection import protect

        protect([Path(path)], self.corpus)
        storage.write(path, self.model_dump(mode="json", exclude_none=True))

    def to_toml(self) -> str:
        return storage.dumps(self.model_dump(mode="json", exclude_none=True))

    def with_options(self, **options: object) -> Recipe:
        """A copy with options set by their own names: `vocab_size=8000, documents="line"`.

        `pre_split` sets the pre-tokenizers to those of a named split.
        """
        if "pre_split" in options:
            options["pre_tokenizers"] = _split_steps(options)
        groups: dict[str, Options] = {
            "": self,
            "model.": self.model,
            "corpus.": self.corpus,
            "template.": self.template,
            "card.": self.card,
        }
        paths = {
            name: prefix + name
            for prefix, group in groups.items()
            for name in type(group).model_fields
        }
        if options.get("base", self.base) is not None:
            paths |= {name: f"base.{name}" for name in OVERRIDES}
        if unknown := [name for name in options if name not in paths]:
            known = ", ".join(sorted(paths))
            raise RecipeError(
                Problem(name, f"This recipe has no such option. It has: {known}.")
                for name in unknown
            )
        corpus = options.get("corpus")
        silent = isinstance(corpus, Corpus) and "documents" not in corpus.model_fields_set
        if silent and self.corpus.documents == "sequence":
            options.setdefault("documents", "sequence")
        changes = {paths[name]: value for name, value in options.items()}
        # A whole group is set before the options in it.
        recipe = self.updated(dict(sorted(changes.items(), key=lambda item: "." in item[0])))
        require_used_by_base(recipe, changes)
        return recipe

    def updated(self, changes: Mapping[str, object]) -> Recipe:
        """A validated copy with values set by dotted path: `{"pre_tokenizers.0.regex": True}`."""
        tree: Any = self
        for path, value in changes.items():
            tree = _with_value(tree, path.split("."), value)
        with explained():
            recipe = Recipe.model_validate(tree)
        # A setting that is changed is meant to have an effect.
        changed = {at for at in self.carried if value_at(recipe, at) != value_at(self, at)}
        kept = tuple(at for at in recipe.carried if at not in changed)
        return recipe.model_copy(update={"carried": kept})

    def token_for(self, role: Role) -> str | None:
        """The special token that has this role."""
        return next((token.text for token in self.special_tokens if role in token.roles), None)


def _split_steps(options: dict[str, object]) -> tuple[PreTokenizer, ...]:
    name = str(options.pop("pre_split"))
    if "pre_tokenizers" in options:
        raise RecipeError(
            [Problem("pre_split", "It sets pre_tokenizers. Give only one of the two.")]
        )
    if name not in NAMED_SPLITS:
        message = f"There is no split {name!r}. Choose from: {', '.join(NAMED_SPLITS)}."
        raise RecipeError([Problem("pre_split", message)])
    return NAMED_SPLITS[name].steps


def _with_value(node: Any, path: list[str], value: object) -> object:
    if not path:
        return value
    key: str | int = int(path[0]) if isinstance(node, tuple | list) else path[0]
    copy: Any = list(node) if isinstance(key, int) else dict(node)
    copy[key] = _with_value(copy[key], path[1:], value) if path[1:] else value
    return copy
