"""The table behind "Runs in". tests/runtimes holds each answer against its program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tokstudio.publish.gguf import gguf_obstacle
from tokstudio.publish.obstacles import Obstacle
from tokstudio.publish.runtimes import javascript, tiktoken, tokenizers_1
from tokstudio.publish.sentencepiece import sentencepiece_obstacle
from tokstudio.tokenizer.tokenizer import Tokenizer

#: "almost" gives other ids only for a few named characters. "untested" may or may not run.
Answer = Literal["yes", "almost", "untested", "no"]
Rule = Callable[[Tokenizer], Obstacle | None]


def _first(obstacles: Callable[[Tokenizer], Iterable[Obstacle]]) -> Rule:
    return lambda tokenizer: next(iter(obstacles(tokenizer)), None)


#: For each program, the rules that give another answer than yes. The first that applies decides.
RUNTIMES: dict[str, Mapping[Answer, Rule]] = {
    "transformers 5": {},
    "transformers 4": {},
    "tokenizers 1.0": {"no": _first(tokenizers_1.obstacles)},
    "transformers.js": {
        "no": _first(javascript.obstacles),
        "untested": _first(javascript.doubts),
        "almost": javascript.exception,
    },
    "llama.cpp": {"no": gguf_obstacle},
    "tiktoken": {"no": _first(tiktoken.obstacles), "untested": _first(tiktoken.doubts)},
    "SentencePiece": {"no": sentencepiece_obstacle},
}


@dataclass(frozen=True)
class Verdict:
    """Whether a program gives this tokenizer's ids. All but a yes has a reason and a fix."""

    runtime: str
    answer: Answer = "yes"
    reason: str = ""
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.runtime}: {self.answer}. {self.reason} {self.fix}".rstrip()


def verdicts(tokenizer: Tokenizer) -> list[Verdict]:
    """One for each program. The tokenizer need not be trained yet."""
    return [_verdict(runtime, tokenizer) for runtime in RUNTIMES]


def _verdict(runtime: str, tokenizer: Tokenizer) -> Verdict:
    for answer, rule in RUNTIMES[runtime].items():
        if obstacle := rule(tokenizer):
            return Verdict(runtime, answer, *obstacle)
    return Verdict(runtime)


def summary(found: Sequence[Verdict]) -> list[str]:
    """A line that names each yes, and then a line for each other answer."""
    sure = ", ".join(each.runtime for each in found if each.answer == "yes")
    return [f"The same ids in {sure}.", *(str(each) for each in found if each.answer != "yes")]
