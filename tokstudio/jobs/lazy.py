"""Naming a function or class without importing its module: `lazy.workflows.check.check`.

To mypy, `lazy` is the package itself, so names, arguments and results are checked. At run time
the module is imported by whichever process calls or unpickles the name.
"""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING, cast


class _Name:
    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> _Name:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Name(f"{self._path}.{name}")

    def __call__(self, *args: object, **kwargs: object) -> object:
        return pkgutil.resolve_name(self._entry_point())(*args, **kwargs)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return pkgutil.resolve_name, (self._entry_point(),)

    def _entry_point(self) -> str:
        return ":".join(self._path.rsplit(".", 1))


def module_of(name: object) -> str:
    """The module that a name from `lazy` will import."""
    return cast("_Name", name)._path.rpartition(".")[0]


if TYPE_CHECKING:
    # mypy finds a module under `lazy` only if it is imported here, or where the name is used.
    import tokstudio.analysis.collisions
    import tokstudio.corpus.survey.browsing
    import tokstudio.corpus.survey.glimpse
    import tokstudio.engine.count.store
    import tokstudio.hub.fetched
    import tokstudio.hub.upload
    import tokstudio.publish.verify
    import tokstudio.recipe.chat.template
    import tokstudio.runs.store
    import tokstudio.workflows.check
    import tokstudio.workflows.check_fit
    import tokstudio.workflows.compare
    import tokstudio.workflows.convert
    import tokstudio.workflows.encode
    import tokstudio.workflows.open
    import tokstudio.workflows.preview
    import tokstudio.workflows.push
    import tokstudio.workflows.queries.changes
    import tokstudio.workflows.queries.inspect
    import tokstudio.workflows.queries.rehearsal
    import tokstudio.workflows.queries.remote
    import tokstudio.workflows.queries.runs
    import tokstudio.workflows.queries.sizing
    import tokstudio.workflows.queries.survey
    import tokstudio.workflows.queries.sweep
    import tokstudio.workflows.queries.usage
    import tokstudio.workflows.queries.warm_up
    import tokstudio.workflows.result
    import tokstudio.workflows.suiting
    import tokstudio.workflows.train

    lazy = tokstudio
else:
    lazy = _Name("tokstudio")
