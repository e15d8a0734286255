"""From a fit or bins to JSON."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from oner_sql.errors import InputError
from oner_sql.results.bins import Bins
from oner_sql.results.fit import Fit
from oner_sql.results.tree import Tree
from oner_sql.schema import limits
from oner_sql.schema.columns import jsonable
from oner_sql.storage import holdout
from oner_sql.storage.values import converted_bins, converted_fit

MODEL, BINNING = "oner_sql model", "oner_sql binning"
FORMAT_VERSION = 2
_LINE_WIDTH = 240


def to_dict(saved: Fit | Bins) -> dict[str, Any]:
    def as_json(kind: object, value: Any) -> Any:
        return jsonable(value)

    if isinstance(saved, Bins):
        fields = msgspec.to_builtins(converted_bins(saved, as_json))
        return {"format": BINNING, "format_version": FORMAT_VERSION, **fields}
    fields = msgspec.to_builtins(converted_fit(saved, as_json))
    if saved.holdout is not None:
        fields["holdout"] = holdout.to_json(saved.holdout, saved.tree.predictor)
    return {"format": MODEL, "format_version": FORMAT_VERSION, **_for_readers(saved.tree), **fields}


def _for_readers(tree: Tree) -> dict[str, Any]:
    """Return what follows from the tree, for programs that read a model without walking it."""
    predictor, split = tree.predictor, tree.partition.first_split
    return {
        "target": tree.target.column.name,
        "classes": [jsonable(label) for label in tree.target.classes],
        **holdout.main_figures(predictor.training),
        "beats_baseline": tree.beats_baseline,
        "feature": None if split is None else split.feature.name,
        "features": [column.name for column in tree.partition.sources],
        "cuts": [] if split is None else [jsonable(cut) for cut in split.cuts],
        "rules": [_rule(record) for record in predictor.rule_records(predictor.saved_figures)],
    }


def _rule(record: dict[str, Any]) -> dict[str, Any]:
    """Return a rule's record as JSON holds it, with any figure by class as a list."""
    record["prediction"] = jsonable(record["prediction"])
    return {k: list(v.values()) if isinstance(v, Mapping) else v for k, v in record.items()}


def dumps(document: Mapping[str, Any]) -> str:
    """Return JSON with one field, or one short record, on a line, so that it diffs well."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def spelled(value: Any, indent: str) -> str:
        is_records = isinstance(value, list | tuple) and value and isinstance(value[0], dict)
        is_nested = isinstance(value, dict) and any(
            isinstance(v, dict | list | tuple) and v for v in value.values()
        )
        if is_records:
            lines = [spelled(each, indent + "  ") for each in value]
        elif not indent or (is_nested and len(encode(value)) > _LINE_WIDTH and "cuts" not in value):
            lines = [f"{encode(str(k))}: {spelled(v, indent + '  ')}" for k, v in value.items()]
        else:
            return encode(value)
        opening, closing = "[]" if is_records else "{}"
        return (
            f"{opening}\n"
            + ",\n".join(f"{indent}  {line}" for line in lines)
            + f"\n{indent}{closing}"
        )

    return spelled(dict(document), "") + "\n"


def to_text(saved: Fit | Bins) -> str:
    text = dumps(to_dict(saved))
    if len(text.encode()) > limits.MAX_MODEL_BYTES:
        raise InputError(
            f"the model is larger than {limits.MAX_MODEL_BYTES // 2**20} MB; "
            "learn fewer rules with the default method or a larger --min-bucket"
        )
    return text
