"""Build, inspect and publish tokenizers. Names are imported on first use, to start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

from tokstudio.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from tokstudio.dataset.documents import read_documents as read_documents
    from tokstudio.errors import Cancelled as Cancelled
    from tokstudio.errors import TokstudioError as TokstudioError
    from tokstudio.progress import Progress as Progress
    from tokstudio.recipe.corpus import Corpus as Corpus
    from tokstudio.recipe.corpus import Source as Source
    from tokstudio.recipe.problems import RecipeError as RecipeError
    from tokstudio.recipe.recipe import Recipe as Recipe
    from tokstudio.workflows.adapt import extend as extend
    from tokstudio.workflows.adapt import retrain as retrain
    from tokstudio.workflows.adapt import shrink as shrink
    from tokstudio.workflows.check import check as check
    from tokstudio.workflows.check_fit import check_fit as check_fit
    from tokstudio.workflows.compare import compare as compare
    from tokstudio.workflows.encode import encode as encode
    from tokstudio.workflows.open import open_tokenizer as open_tokenizer
    from tokstudio.workflows.preview import preview as preview
    from tokstudio.workflows.push import push as push
    from tokstudio.workflows.result import TrainResult as TrainResult
    from tokstudio.workflows.train import train as train

_HOMES = {
    "Cancelled": "errors",
    "Corpus": "recipe.corpus",
    "Progress": "progress",
    "Recipe": "recipe.recipe",
    "RecipeError": "recipe.problems",
    "Source": "recipe.corpus",
    "TokstudioError": "errors",
    "TrainResult": "workflows.result",
    "check": "workflows.check",
    "check_fit": "workflows.check_fit",
    "compare": "workflows.compare",
    "encode": "workflows.encode",
    "extend": "workflows.adapt",
    "open_tokenizer": "workflows.open",
    "preview": "workflows.preview",
    "push": "workflows.push",
    "read_documents": "dataset.documents",
    "retrain": "workflows.adapt",
    "shrink": "workflows.adapt",
    "train": "workflows.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokstudio' has no attribute {name!r}")
    return getattr(import_module(f"tokstudio.{_HOMES[name]}"), name)
