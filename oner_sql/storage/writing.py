"""From a fit or bins to JSON."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from oner_sql.errors import InputError
from oner_sql.results.bins import Bins
from oner_sql.results.fit import CardFit, Fit
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.schema import limits
from oner_sql.schema.columns import jsonable
from oner_sql.storage import holdout
from oner_sql.storage.values import converted_bins, converted_fit

MODEL, SCORECARD, BINNING = "oner_sql model", "oner_sql scorecard", "oner_sql binning"
FORMAT_VERSION = 2
_LINE_WIDTH = 240
_INDENT = "  "
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_dict(saved: Fit | Bins) -> dict[str, Any]:
    def as_json(kind: object, value: Any) -> Any:
        return jsonable(value)

    if isinstance(saved, Bins):
        fields = msgspec.to_builtins(converted_bins(saved, as_json))
        return {"format": BINNING, "format_version": FORMAT_VERSION, **fields}
    model = saved.model
    fields = msgspec.to_builtins(converted_fit(saved, as_json))
    if saved.holdout is not None:
        fields["holdout"] = holdout.to_json(saved.holdout, model.predictor)
    kind, first = MODEL, "tree"
    if isinstance(saved, CardFit):
        kind, first = SCORECARD, "card"
        fields["card"]["training"] = holdout.to_json(model.predictor.training, model.predictor)
    header = {"format": kind, "format_version": FORMAT_VERSION, **_for_readers(model)}
    return {**header, first: fields[first], **fields}


def _for_readers(model: Tree | Scorecard) -> dict[str, Any]:
    """Return what follows from a model, for programs that read it without walking it."""
    predictor, split = model.predictor, model.partition.first_split
    common = {
        "target": model.target.column.name,
        "classes": [jsonable(label) for label in model.target.classes],
        **holdout.main_figures(predictor.training),
        "beats_baseline": model.beats_baseline,
        "feature": None if split is None else split.feature.name,
        "features": [column.name for column in model.partition.sources],
    }
    if isinstance(model, Scorecard):
        return {**common, "base_points": model.base_points, "rules": model.rule_records()}
    return {
        **common,
        "cuts": [] if split is None else [jsonable(cut) for cut in split.cuts],
        "rules": [_rule(record) for record in predictor.rule_records(predictor.saved_attributes)],
    }


def _rule(record: dict[str, Any]) -> dict[str, Any]:
    """Return a rule's record as JSON holds it, with any figure by class as a list."""
    record["prediction"] = jsonable(record["prediction"])
    return {k: list(v.values()) if isinstance(v, Mapping) else v for k, v in record.items()}


def dumps(document: Mapping[str, Any]) -> str:
    """Return JSON with one field, or one short record, on a line, so that it diffs well."""
    return _fields(document, indent="") + "\n"


def _spelled(value: Any, indent: str) -> str:
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return _on_lines("[", [_spelled(each, indent + _INDENT) for each in value], "]", indent)
    if _is_long_and_nested(value):
        return _fields(value, indent)
    return _encode(value)


def _is_long_and_nested(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    # A line of the ranking or a target stays whole, however many cuts it has.
    if "cuts" in value:
        return False
    is_nested = any(isinstance(each, dict | list | tuple) and each for each in value.values())
    return is_nested and len(_encode(value)) > _LINE_WIDTH


def _fields(record: Mapping[Any, Any], indent: str) -> str:
    lines = [f"{_encode(str(k))}: {_spelled(v, indent + _INDENT)}" for k, v in record.items()]
    return _on_lines("{", lines, "}", indent)


def _on_lines(opening: str, items: list[str], closing: str, indent: str) -> str:
    body = ",\n".join(f"{indent}{_INDENT}{item}" for item in items)
    return f"{opening}\n{body}\n{indent}{closing}"


def to_text(saved: Fit | Bins) -> str:
    text = dumps(to_dict(saved))
    if len(text.encode()) > limits.MAX_MODEL_BYTES:
        raise InputError(
            f"the model is larger than {limits.MAX_MODEL_BYTES // 2**20} MB; "
            "learn fewer rules with the default method or a larger --min-bucket"
        )
    return text
