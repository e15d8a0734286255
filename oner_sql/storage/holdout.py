"""The evaluation of a holdout, or of a card in training, as it is saved for every kind."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import msgspec

from oner_sql.metrics.gains import PredictionGroup
from oner_sql.predictions import Predictor, saved_name
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.numeric import LARGEST_AVERAGE
from oner_sql.rules.stats import Amount, Count, Finite
from oner_sql.schema import limits
from oner_sql.schema.checks import require
from oner_sql.schema.columns import Value, jsonable


@dataclass(frozen=True, kw_only=True)
class _SavedHoldout:
    """The fields of every kind of `Evaluation`. Those that a kind lacks are empty."""

    labels: tuple[Value, ...]
    rows: tuple[tuple[Count, ...], ...]
    weights: tuple[tuple[Amount, ...], ...]
    roc_areas: tuple[Finite | None, ...]
    predicts: str = "class"
    positive: Count = 0
    groups: tuple[PredictionGroup, ...] = ()
    is_balanced: bool = False
    unlabelled: Count = 0
    rows_per_observation: Annotated[float, msgspec.Meta(ge=1, le=limits.MAX_COUNTED_ROWS)] = 1.0
    folds: tuple[()] = ()
    zeror_accuracy: Finite | None = None
    notes: tuple[str, ...] = ()


_EMPTY = _SavedHoldout(labels=(), rows=(), weights=(), roc_areas=())


@dataclass(frozen=True)
class _Document:
    """The place of an evaluation in a file, which an error names."""

    holdout: _SavedHoldout | None = None


def main_figures(result: Evaluation) -> dict[str, Any]:
    """Return the figures that a saved model has, for programs that read it."""
    return {name: getattr(result, name) for name in ("total", *result.main_figures)}


def to_json(holdout: Evaluation, predictor: Predictor) -> dict[str, Any]:
    own = {field.name: getattr(holdout, field.name) for field in fields(holdout)}
    own["labels"] = tuple(map(jsonable, predictor.target.classes))
    saved = replace(_EMPTY, **own, predicts=saved_name(type(predictor)))
    return {**main_figures(holdout), **msgspec.to_builtins(saved)}


def from_json(record: Any, predictor: Predictor) -> Evaluation | None:
    """Return a saved evaluation, or None for none. Raises ValueError if it is damaged."""
    saved = msgspec.convert({"holdout": record}, _Document).holdout
    if saved is None:
        return None
    for group in saved.groups:
        largest = max(abs(group.predicted), abs(group.observed.mean))
        require(largest < LARGEST_AVERAGE, "a mean is too large")
    require(_suits(saved, predictor), "the holdout is not whole")
    saved = replace(saved, labels=predictor.target.classes)
    kind = predictor.evaluation
    holdout = kind(**{field.name: getattr(saved, field.name) for field in fields(kind)})
    require(holdout.total and holdout.total_weight, "the holdout is not whole")
    return holdout


def _suits(saved: _SavedHoldout, predictor: Predictor) -> bool:
    """Return whether a holdout is of this predictor's kind and shape."""
    target = predictor.target
    sizes = {len(saved.rows), len(saved.weights), len(saved.roc_areas)}
    sizes.update(len(row) - 1 for row in (*saved.rows, *saved.weights))
    # Format 1 saved no groups, and had only classes.
    lacks_groups = predictor.predicts_numbers and not saved.groups
    return (
        sizes == {len(target.classes)}
        and (saved.predicts, saved.positive) == (saved_name(type(predictor)), target.positive)
        and all(group.observed.weight for group in saved.groups)
        and not lacks_groups
    )
