"""A smaller size of a saved BPE run, without training again."""

from __future__ import annotations

from tokstudio.analysis.lens import Lens
from tokstudio.analysis.preview import Preview, preview_text
from tokstudio.analysis.sizing import why_not_resizable
from tokstudio.engine.learn import truncate
from tokstudio.errors import TokstudioError
from tokstudio.recipe.assembly import assemble
from tokstudio.recipe.vocabulary import Vocabulary
from tokstudio.runs.store import RunStore
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.shelf import SavedRun, lens_of


def resized(run: SavedRun, size: int) -> TrainResult:
    """The tokenizer that training the run's recipe at `size` gives. Nothing is read or saved."""
    record, lens = RunStore().run(run.id).record, lens_of(run)
    if reason := why_not_resizable(record):
        raise TokstudioError(reason, "Sweep the sizes instead.")
    if size > record.vocab_size:
        raise TokstudioError(f"This run has {record.vocab_size:,} tokens.", "Train a larger one.")
    smaller = truncate(Vocabulary(lens.tokens, list(lens.merge_ranks), curve=record.curve), size)
    recipe = record.recipe.with_options(vocab_size=size)
    record = record.replace(
        recipe=recipe,
        vocab_size=size,
        curve=smaller.curve,
        bytes_per_token=dict(record.curve).get(size, 0),
        notes=(f"Cut from a run of {record.vocab_size:,} tokens.",),
    )
    return TrainResult(assemble(recipe, smaller), record)


def preview_at(run: SavedRun, size: int, text: str) -> Preview:
    return preview_text(Lens(resized(run, size).bundle), text)
