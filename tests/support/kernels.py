"""Run as a program: prints the kernels that real jobs compile although warm-up has run."""

import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from tokstudio.corpus.batch import Batch
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe
from tokstudio.workflows.compare import compare
from tokstudio.workflows.queries.warm_up import warm_up
from tokstudio.workflows.train import train


def ready():
    return {
        f"{kernel.__module__}.{kernel.__name__}{signature}"
        for name, module in list(sys.modules.items())
        if name.startswith("tokstudio.")
        for kernel in vars(module).values()
        if isinstance(kernel, Dispatcher)
        for signature in kernel.signatures
    }


def work(corpus):
    for preset in PRESETS:
        recipe = Recipe.from_preset(preset, corpus=[corpus], vocab_size=600)
        # The second time, the counts come from the cache.
        _, result = train(recipe), train(recipe)
        compare([result], corpus)
        BulkEncoder(result.trained).encode(Batch.of([Path(corpus).read_text("utf-8")]))


if __name__ == "__main__":
    warm_up()
    warm = ready()
    assert warm
    work(sys.argv[1])
    print(*sorted(ready() - warm), sep="\n", end="")
