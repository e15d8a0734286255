"""Rules in few enough groups to read or to draw."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec import Struct

from oner_sql.predictions.records import Rule
from oner_sql.rules import paths
from oner_sql.rules.clauses import Clause, OneOf, Range
from oner_sql.schema.columns import Column, Value
from oner_sql.schema.ordinals import Array

_Clause = TypeVar("_Clause", bound=Clause)


class RuleGroup(Struct, frozen=True):
    """The rules on one line of a table, or in one band of a mosaic."""

    positions: Sequence[int]
    condition: str
    # For an axis: the condition without the feature's name, where there is only one feature.
    name: str
    # None where the rules differ in it, too.
    prediction: Value

    def total(self, by_segment: Array) -> Array:
        """Return the sum of its rules' entries in an array."""
        return np.asarray(by_segment[list(self.positions)].sum(axis=0))


def one_each(rules: Sequence[Rule], features: Sequence[Column]) -> list[RuleGroup]:
    """Return a group for each rule."""
    groups = []
    for position, rule in enumerate(rules):
        condition = paths.short_condition(rule.path)
        name = paths.short_label(paths.clauses_of(rule.path)) if len(features) == 1 else condition
        groups.append(RuleGroup([position], condition, name, rule.prediction))
    return groups


def levels_by_prediction(
    rules: Sequence[Rule], feature: Column, classes: Sequence[Value], kept_apart: int
) -> list[RuleGroup]:
    """Return one group for the levels of each class, but for the heaviest `kept_apart` levels."""
    groups = one_each(rules, [feature])
    levels = _sole_clauses(rules, OneOf)
    heaviest_first = sorted(levels, key=lambda position: -rules[position].weight)
    merged = [groups[position] for position in heaviest_first[:kept_apart]]
    predictions = [*classes, None]
    for prediction in predictions:
        members = [i for i in heaviest_first[kept_apart:] if rules[i].prediction == prediction]
        if len(members) == 1:
            merged.append(groups[members[0]])
        elif members:
            values = tuple(value for position in members for value in levels[position].values)
            condition = paths.short_condition({feature: (OneOf(values),)})
            noun = "other levels" if kept_apart else "levels"
            merged.append(RuleGroup(members, condition, f"{len(values):,} {noun}", prediction))
    order = {prediction: position for position, prediction in enumerate(predictions)}
    merged.sort(key=lambda group: order[group.prediction])
    return [*merged, *(group for position, group in enumerate(groups) if position not in levels)]


def with_wider_intervals(
    groups: Sequence[RuleGroup], rules: Sequence[Rule], most: int
) -> list[RuleGroup]:
    """Return one feature's groups, with a run of over `most` intervals joined into that many."""
    intervals = _sole_clauses(rules, Range)
    if len(intervals) <= most or len(intervals) != max(intervals) - min(intervals) + 1:
        return list(groups)
    wider = []
    for run in np.array_split(list(intervals), most):
        name = paths.spanning([intervals[position] for position in run.tolist()]).label()
        wider.append(RuleGroup(run.tolist(), name, name, None))
    return [*groups[: min(intervals)], *wider, *groups[max(intervals) + 1 :]]


def _sole_clauses(rules: Sequence[Rule], kind: type[_Clause]) -> dict[int, _Clause]:
    """Return, by position, the clause of each rule that has just one and of this kind."""
    found = {}
    for position, rule in enumerate(rules):
        clauses = paths.clauses_of(rule.path)
        if len(clauses) == 1 and isinstance(clauses[0], kind):
            found[position] = clauses[0]
    return found
