"""What neither a vocabulary nor a config says, and so is asked. The window imports this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokstudio.recipe.base import Answers
from tokstudio.recipe.options import without_stacked_repeats
from tokstudio.recipe.pre_tokenizers import (
    BertPreTokenizer,
    ByteLevel,
    Metaspace,
    PreTokenizer,
    Split,
)
from tokstudio.recipe.splits import NAMED_SPLITS, NamedSplit
from tokstudio.tokenizer.reading import NotATokenizer

_SPLITS = NAMED_SPLITS | {
    "bert": NamedSplit("BERT", "Words, with each punctuation mark apart.", (BertPreTokenizer(),)),
    "marker-first": NamedSplit(
        "SentencePiece, leading ▁",
        "Keeps each space as ▁, and puts one before the text.",
        (Metaspace(prepend_scheme="first"),),
    ),
}
BYTE_SPLITS = {name: s for name, s in _SPLITS.items() if isinstance(s.steps[-1], ByteLevel)}
TEXT_SPLITS = {name: split for name, split in _SPLITS.items() if name not in BYTE_SPLITS}
#: For a SentencePiece model whose config names a class that only its own code can run.
OWN_SPLIT = {
    "own": NamedSplit("The model's own", "SentencePiece's pieces and ids, without the class.", ())
}


@dataclass(frozen=True)
class Questions:
    """By the names of the fields of `Answers`."""

    needed: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    splits: Mapping[str, NamedSplit] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return self.needed + self.optional

    @property
    def takes_pattern(self) -> bool:
        return self.splits != OWN_SPLIT

    def require_answered(self, answers: Answers, title: str, reason: str = "") -> None:
        refuse_answers(answers, title, self.names)
        if answers.split and answers.split not in self.splits:
            # A pattern of letters alone is a mistyped name.
            is_name = answers.split.replace("-", "").replace("_", "").isalnum()
            if is_name or not self.takes_pattern:
                cause = f"{title} cannot be opened with the split {answers.split}."
                raise Unanswered(cause, self._remedy(["split"]), self)
        if missing := [name for name in self.needed if not getattr(answers, name)]:
            unsaid = " or ".join(_UNSAID[name] for name in missing)
            cause = (
                f"{title} is only a vocabulary, with no tokenizer.json: nothing says {unsaid}. "
                + (reason or "A wrong guess would give other ids, or only unknown tokens.")
            )
            raise Unanswered(cause, self._remedy(missing), self)

    def _remedy(self, names: list[str]) -> str:
        splits = ", ".join(self.splits) + ", or a regular expression" * self.takes_pattern
        values = {"casing": "keep or lower", "split": splits}
        flags = " and ".join(f"--vocab-{name} ({values[name]})" for name in names)
        arguments = ", ".join(f"{name}=..." for name in names)
        keys = " and ".join(f"base.{name}" for name in names)
        return (
            f"Give {flags}. In Python, give tokstudio.VocabularyFile(path, {arguments}); "
            f"in a recipe, {keys}."
        )

    def steps(self, split: str) -> tuple[PreTokenizer, ...]:
        """The pre-tokenizers for a name, or for a pattern whose matches are the pieces."""
        if split in self.splits:
            return self.splits[split].steps
        pattern = without_stacked_repeats(split)  # As tiktoken's patterns mean them.
        if self.splits.keys() <= BYTE_SPLITS.keys():
            return Split(pattern=pattern), ByteLevel(use_regex=False)
        return (Split(pattern=pattern, behavior="Removed", invert=True),)


_UNSAID = {"casing": "whether text is put in lower case", "split": "how text is cut into pieces"}


class Unanswered(NotATokenizer):
    """The vocabulary opens once its `questions` are answered."""

    def __init__(self, cause: str, remedy: str, questions: Questions) -> None:
        super().__init__(cause, remedy)
        self.questions = questions


def refuse_answers(answers: Answers, title: str, but: tuple[str, ...] = ()) -> None:
    if idle := [name for name in answers.given() if name not in but]:
        raise NotATokenizer(
            f"{title} settles its {idle[0]} itself, so that answer would have no effect.",
            f"Leave out --vocab-{idle[0]}, {idle[0]}= or base.{idle[0]}.",
        )
