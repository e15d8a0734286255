"""Compares two predictors on the same rows."""

import math
from dataclasses import replace

import numpy as np

from oner_sql.errors import InputError, quoted
from oner_sql.evaluating import keyed_rows
from oner_sql.evaluating.evaluate import required_evaluation
from oner_sql.evaluating.grouped_rows import GroupedRows, group_rows
from oner_sql.metrics import paired
from oner_sql.metrics.contingency import Z_95
from oner_sql.predictions import Predictor, saved_name
from oner_sql.results.comparison import Comparison
from oner_sql.schema.columns import spell
from oner_sql.scoring.binding import NewRows, TargetUse, bound


def compare(old: Predictor, new: Predictor, rows: NewRows) -> Comparison:
    """Return what the new predictor gains. Both must have passed `check_comparable`."""
    with bound([old, new], rows, TargetUse.REQUIRED) as (source, binding):
        grouped = group_rows(source.engine, source.scan, [old, new], binding)
        results = [required_evaluation(grouped, position) for position in (0, 1)]
        as_one = keyed_rows.rows_per_observation(source, binding, grouped)
    before, after = (replace(each, rows_per_observation=as_one) for each in results)
    after.check_can_compare()
    gain = after.measure.reached - before.measure.reached
    groups = grouped.paired()
    groups = groups._replace(squared_weights=groups.squared_weights * as_one)
    variance = new.gain_variance(old, groups, after)
    margin = Z_95 * math.sqrt(variance)
    return Comparison(
        old=before,
        new=after,
        gain=gain,
        confidence_interval=(gain - margin, gain + margin),
        by_chance=paired.gain_by_chance(
            gain, variance, after.total / as_one, after.scarcest_rows / as_one
        ),
        calibration_loss=new.calibration_loss(old, groups),
        changed=_changed_rows(grouped),
        total=int(grouped.rows.sum()),
        notes=tuple(dict.fromkeys((*source.notes, *before.notes, *after.notes))),
    )


def _changed_rows(grouped: GroupedRows) -> int:
    """Return how many rows get different predictions from the two predictors."""
    old, new = (
        np.array(predictor.predictions, object)[segments]
        for predictor, segments in zip(grouped.predictors, grouped.segments, strict=True)
    )
    return int(grouped.rows[np.not_equal(old, new)].sum())


def check_comparable(old: Predictor, new: Predictor) -> None:
    """Refuse two predictors that answer different questions, or read a column differently."""
    # The aspects that only one kind has come after the measure and the kind, which then differ.
    for (what, before), after in zip(_aspects(old).items(), _aspects(new).values(), strict=False):
        if before != after:
            raise InputError(
                f"the models have different {what}, {before} and {after}; fit the new one for the "
                "same question as the old, or evaluate each by itself"
            )
    kinds = {column.name: column.kind for column in old.partition.sources}
    for column in new.partition.sources:
        kind = kinds.get(column.name, column.kind)
        if kind is not column.kind and not (kind.numeric and column.kind.numeric):
            raise InputError(
                f"one model reads {quoted(column.name)} as {kind} and the other as {column.kind}; "
                "evaluate each by itself"
            )


def _aspects(predictor: Predictor) -> dict[str, str]:
    """Return what makes up the question that a predictor answers."""
    target = predictor.target
    return {
        "targets": quoted(target.column.name.casefold()),
        "measures": predictor.measure.name,
        "kinds of prediction": saved_name(type(predictor)),
        "kinds of target": "numbers" if target.column.kind.numeric else target.column.kind,
        "cuts of the target": ", ".join(map(spell, target.cuts or ())) or "none",
        **predictor.comparable_aspects(),
        "weights": "none" if predictor.weight is None else quoted(predictor.weight),
    }
