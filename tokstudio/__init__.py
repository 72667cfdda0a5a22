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
    from tokstudio.recipe.base import VocabularyFile as VocabularyFile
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

_NAMES = {
    "dataset.documents": "read_documents",
    "errors": "Cancelled TokstudioError",
    "progress": "Progress",
    "recipe.base": "VocabularyFile",
    "recipe.corpus": "Corpus Source",
    "recipe.problems": "RecipeError",
    "recipe.recipe": "Recipe",
    "workflows.adapt": "extend retrain shrink",
    "workflows.open": "open_tokenizer",
    "workflows.result": "TrainResult",
}
_VERBS = ("check", "check_fit", "compare", "encode", "preview", "push", "train")
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
_HOMES |= {verb: f"workflows.{verb}" for verb in _VERBS}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokstudio' has no attribute {name!r}")
    return getattr(import_module(f"tokstudio.{_HOMES[name]}"), name)
