"""Training several variants of one recipe, each saved as a run."""

from __future__ import annotations

from collections.abc import Sequence

from tokstudio.errors import TokstudioError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.unused import carrying
from tokstudio.runs.store import RunStore
from tokstudio.runs.variants import SweepOutcome, variant_name
from tokstudio.workflows.train import train


def sweep(
    recipes: Sequence[Recipe], *, cache: bool = True, progress: Progress = SILENT
) -> list[SweepOutcome]:
    """Train and save each recipe in turn. One that fails does not stop the others.

    Recipes with the same corpus and pipeline count it once, through the cache.
    """
    outcomes = []
    for number, recipe in enumerate(recipes, 1):
        name = variant_name(recipe)
        try:
            reporting = progress.relayed(label=f"{number} of {len(recipes)}, {name}")
            result = train(carrying(recipe), cache=cache, progress=reporting)
            run_id = RunStore().save(result.trained, result.record, result.attachments)
            outcomes.append(SweepOutcome(name, run_id=run_id))
        except TokstudioError as error:
            outcomes.append(SweepOutcome(name, problem=str(error)))
    return outcomes
