"""Whether a model can take the rows: the causes of "index out of range in self"."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tokstudio.analysis.finding import Finding
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.settings import DatasetError
from tokstudio.files import read_bytes

Config = dict[str, Any]

_CONFIG_BYTES = 50_000_000
_POSITION_KEYS = (
    "max_position_embeddings",
    "n_positions",
    "max_seq_len",
    "max_sequence_length",
    "seq_length",
    "n_ctx",
)
#: These number their positions from the padding id plus one, so two of them are never used.
_ROBERTA_STYLE = {
    *("camembert", "data2vec-text", "esm", "ibert", "layoutlmv3", "lilt", "longformer", "luke"),
    *("mpnet", "roberta", "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "xmod"),
}
#: These list a length that they were trained on, but have no table of positions.
_RELATIVE = {"t5", "mt5", "umt5", "longt5"}


def read_config(path: Path) -> Config:
    """A model's config.json, or its text part if the model takes images or sound too."""
    remedy = "Give a model's config.json, its folder or its Hub name."
    try:
        config = json.loads(read_bytes(path, _CONFIG_BYTES))
    except OSError as error:
        raise DatasetError(f"Could not read {path}: {error.strerror}.", remedy) from error
    except (ValueError, RecursionError) as error:
        raise DatasetError(f"{path} is not a JSON file.", remedy) from error
    match config:
        case {"text_config": {"vocab_size": int()} as inner}:
            return dict(inner)
        case {"vocab_size": int()}:
            return dict(config)
    raise DatasetError(f"{path} is not a model's configuration: it has no vocab_size.", remedy)


def positions(config: Config) -> int | None:
    """The most tokens that the model takes, if it has such a limit."""
    listed = next((config[key] for key in _POSITION_KEYS if type(config.get(key)) is int), 0)
    kind = str(config.get("model_type"))
    if listed <= 0 or kind in _RELATIVE:
        return None
    return int(listed) - 2 * (kind in _ROBERTA_STYLE)


def fit(plan: Plan, config: Config) -> list[Finding]:
    findings = [_vocabulary(plan, config), _length(plan, config)]
    types = config.get("type_vocab_size")
    if plan.has_type_ids and isinstance(types, int) and types > 0:
        findings.append(_type_ids(plan, types))
    return findings


def _vocabulary(plan: Plan, config: Config) -> Finding:
    largest, rows = plan.framing.largest_id, config["vocab_size"]
    detail = f"The largest id is {largest:,}, and the model has {rows:,} embedding rows."
    if largest < rows:
        return Finding("vocabulary", "pass", detail)
    return Finding(
        "vocabulary",
        "fail",
        detail,
        remedy=f"Call model.resize_token_embeddings({largest + 1}), "
        f"or for a new model set vocab_size={largest + 1}.",
    )


def _length(plan: Plan, config: Config) -> Finding:
    limit = positions(config)
    if limit is None:
        return Finding("length", "pass", "The model states no limit on its positions.")
    rows = f"Rows have up to {plan.length:,} tokens" if plan.is_limited else "Rows have no limit"
    detail = f"{rows}, and the model takes {limit:,}."
    if str(config.get("model_type")) in _ROBERTA_STYLE:
        detail += f" It lists {limit + 2:,} positions, but models of its kind reserve two."
    if plan.length <= limit:
        return Finding("length", "pass", detail)
    return Finding("length", "fail", detail, remedy=f"Set the maximum length to {limit}.")


def _type_ids(plan: Plan, types: int) -> Finding:
    chunks = plan.settings.mode == "chunk"
    largest = max(max(slot.type_id, slot.later_type_id * chunks) for slot in plan.slots)
    detail = f"The largest type id is {largest}, and the model's type_vocab_size is {types}."
    if largest < types:
        return Finding("type_ids", "pass", detail)
    return Finding(
        "type_ids",
        "fail",
        detail,
        remedy='Call dataset.remove_columns("token_type_ids"), '
        f"or for a new model set type_vocab_size={largest + 1}.",
    )
