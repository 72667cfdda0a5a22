"""Compiles every kernel before the user needs it, by running tiny jobs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tokstudio.corpus import repeats
from tokstudio.corpus.batch import Batch
from tokstudio.corpus.files import scan_kernels
from tokstudio.engine.count.counting import count
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.learn import learn
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.verify import preload
from tokstudio.recipe.corpus import Source
from tokstudio.recipe.models import Bpe
from tokstudio.recipe.pre_tokenizers import FixedLength, Split, UnicodeScripts
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.workflows.compare import compare
from tokstudio.workflows.train import train

_TEXT = "Warm up, café: the warmer the better.\n<|endoftext|> [UNK] <unk> the war" + "m" * 100
_UNSEEN = " 新"
#: Between them, these presets use every model and every kind of stage that presets have.
_PRESETS = ("bytelevel", "sentencepiece", "bert", "wordlevel", "bpe", "unigram", "superword")
#: No preset has these steps, but many published tokenizers do.
_AS_T5 = {"normalizers": [{"type": "NFKC"}], "pre_tokenizers.0.prepend_scheme": "always"}


def warm_up(progress: Progress = SILENT) -> None:
    """The most needed come first, and `progress` can stop it between any two jobs.

    It imports transformers as `preload` does, so it is for tokstudio's own processes only.
    """
    jobs: list[Callable[[], object]] = [
        partial(_train, _PRESETS[0], progress),
        _grow_a_table,
        scan_kernels.warm_up,
        preload,
        *(partial(_train, preset, progress) for preset in _PRESETS[1:]),
        *(partial(_use, preset, progress) for preset in _PRESETS),
        repeats.warm_up,
        _cut_in_rare_ways,
        _merge_in_wide_cells,
    ]
    for done, job in enumerate(jobs):
        progress.report("Compiling", done, len(jobs))
        job()


def _recipe(preset: str) -> Recipe:
    corpus, steps = [Source(kind="text", location=_TEXT)], _AS_T5 if preset == "unigram" else {}
    return Recipe.from_preset(preset, corpus=corpus, vocab_size=300).updated(steps)


def _train(preset: str, progress: Progress) -> None:
    train(_recipe(preset), cache=False, progress=progress)


def _use(preset: str, progress: Progress) -> None:
    recipe = _recipe(preset)
    result = train(recipe, cache=False, progress=progress)
    compare([result], [Source(kind="text", location=_TEXT + _UNSEEN)], progress=progress)
    BulkEncoder(result.trained).encode(Batch.of([_TEXT]))


def _grow_a_table() -> None:
    count([Batch.of(map(str, range(5000)))], Pipeline())


def _cut_in_rare_ways() -> None:
    steps = (FixedLength(), UnicodeScripts(), Split(pattern=r"(.)\1"))
    for step in steps:
        count([Batch.of([_TEXT])], Pipeline(pre_tokenizer=step.as_json()))


def _merge_in_wide_cells() -> None:
    """A vocabulary of more than 65,535 has kernels of its own."""
    for byte_level in (True, False):
        learn(Counts.of({b"ab" * 33_000: 1}, byte_level=byte_level), Bpe(vocab_size=70_000), [])
