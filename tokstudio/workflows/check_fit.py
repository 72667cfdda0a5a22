"""What can be said of an encoding without doing it. None of this loads the engine."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from tokstudio.analysis.finding import Finding
from tokstudio.corpus.protection import protect
from tokstudio.dataset.fit import Config, fit, read_config
from tokstudio.dataset.output import is_npy
from tokstudio.dataset.plan import Framing, Plan
from tokstudio.dataset.script import loading, script
from tokstudio.dataset.settings import DatasetError, EncodeSettings
from tokstudio.errors import TokstudioError
from tokstudio.files import StrPath, user_path
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import NO_COUNTS, Corpus, Reading
from tokstudio.recipe.unused import refuse, require_corpus_used
from tokstudio.workflows.open import TokenizerSource, may_be_on_hub, open_tokenizer
from tokstudio.workflows.queries.survey import survey

_NPY_BLOCK = 1024


def plan_for(framing: Framing, output: StrPath, options: dict[str, object]) -> Plan:
    """A flat file is packed without being told, and needs no maximum length."""
    flat = is_npy(Path(output))
    settings = EncodeSettings.of({"mode": "pack", **options} if flat else options)
    if flat and (settings.mode != "pack" or settings.padding != "none"):
        raise DatasetError(
            "A .npy file holds packed ids, without rows or padding.",
            "Write a .parquet file, or pack the documents and do not pad.",
        )
    if flat and not (settings.max_length or framing.max_length):
        settings = settings.replace(max_length=_NPY_BLOCK)
    return Plan(settings, framing)


def require_all_used(corpus: Corpus, output: StrPath, options: Mapping[str, object]) -> None:
    """Refuse what can be told, before reading, to make no difference to the file."""
    require_corpus_used(corpus)
    weighted = (at for at, source in enumerate(corpus.sources) if source.weight != 1)
    readers = {f"sources.{at}.": each for at, each in enumerate(corpus.sources)} | {"": corpus}
    paths = [f"sources.{at}.weight" for at in weighted] + [
        f"{at}count_field"
        for at, each in readers.items()
        if each.count_field not in ("", NO_COUNTS)
    ]
    refuse({f"corpus.{path}": "Each document is written once." for path in paths})
    if is_npy(Path(output)) and options.get("max_length") and not options.get("drop_remainder"):
        refuse(
            {"max_length": "A .npy file has no rows. Add drop_remainder to end on a full block."}
        )


def framing_of(tokenizer: TokenizerSource) -> Framing:
    return Framing.of(open_tokenizer(tokenizer))


def check_fit(
    tokenizer: TokenizerSource,
    model: StrPath,
    output: StrPath = "",
    *,
    progress: Progress = SILENT,
    **options: object,
) -> list[Finding]:
    """Whether `model`, a config.json, its folder or a Hub name, takes what `encode` would write."""
    plan = plan_for(framing_of(tokenizer), output, options)
    return fit(plan, model_config(model, progress=progress))


def model_config(model: StrPath, *, progress: Progress = SILENT) -> Config:
    path = user_path(model)
    # Path's own tests raise on a name that is too long, for which `read_config` has a message.
    is_local = os.path.exists(path)  # noqa: PTH110
    if not is_local and isinstance(model, str) and may_be_on_hub(model):
        from tokstudio.hub import download

        progress.report(f"Fetching {model}")
        path = download.model_config(model, progress)
    return read_config(path / "config.json" if os.path.isdir(path) else path)  # noqa: PTH112


def as_code(
    tokenizer: TokenizerSource,
    name: str,
    corpus: Corpus,
    output: StrPath,
    *,
    draft: bool = False,
    progress: Progress = SILENT,
    **options: object,
) -> str:
    """The `datasets.map` script that writes the same rows. It loads the tokenizer from `name`."""
    opened = open_tokenizer(tokenizer)
    if opened.converted_from:
        raise TokstudioError(
            f"A script could not load {opened.converted_from} as it is opened here.",
            "Save it as a folder first, with `tokstudio extend TOKENIZER --max-length N -o DIR`.",
        )
    plan = plan_for(Framing.of(opened), output, options)
    protect([user_path(output)], corpus)
    if not draft:
        require_all_used(corpus, output, options)
    facts = survey(corpus, statistics=False, progress=progress).sources
    if error := next((each.error for each in facts if each.error), None):
        raise error
    if not draft:
        require_corpus_used(corpus, Reading([each.formats for each in facts]))
    return script(plan, name, loading(corpus, plan.settings.pair_field, facts), user_path(output))
