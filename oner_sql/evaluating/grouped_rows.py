"""Has the engine sum a source's rows by segment, by actual class and by any breakdown."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, invalid_counts, invalid_weights, vast_target
from oner_sql.metrics.paired import PairedGroups
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import Predictor
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, Value
from oner_sql.schema.ordinals import Array
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.relations import Scan
from oner_sql.sql.segment_sums import Binding, Breakdown, name_for, sums_statement

# A source may have this many labels, those of training included.
_MOST_LABELS = 2 * limits.MAX_CLASSES
_MOST_NUMBERS = 200 * limits.MAX_AUDIT_GROUPS


class SegmentSums(NamedTuple):
    """Some rows by segment. The last label in `sums` stands for none."""

    sums: Sums

    @property
    def labelled(self) -> Sums:
        return self.sums.with_array(self.sums.array[..., :-1])

    @property
    def rows(self) -> Array:
        return self.sums.rows

    @property
    def unlabelled(self) -> int:
        return int(self.sums.rows_by_class[:, -1].sum())


class GroupedRows(Struct, frozen=True):
    """The groups that the engine found. Each list and array has an entry for each group."""

    predictors: Sequence[Predictor]
    # For each predictor, the position of the group's segment.
    segments: Sequence[Array]
    # The group's label, or None if it has none.
    actual: list[Value]
    # Its value in the breakdown.
    by: list[Value]
    # The statement's sums, by their names.
    totals: Mapping[str, Array]

    @property
    def rows(self) -> Array:
        return self.totals["total_rows"]

    @property
    def breakdown_values(self) -> list[Value]:
        """The distinct values of `by` in ascending order, with None last."""
        return sorted(set(self.by), key=lambda value: (value is None, value)) or [None]

    def labels(self, position: int) -> list[Value]:
        """Return one predictor's classes, and then any others that the source has."""
        known = self.predictors[position].target.labels
        return [*known, *sorted(set(self.actual) - {*known, None})]

    def _by_group(self, position: int) -> Array:
        """Return one predictor's sums, by group and sum. Without labels only the rows are known."""
        sums = self.predictors[position].sums
        terms = {name: self.totals.get(name_for(f"total_{name}", position)) for name in sums.terms}
        counted = {name: total for name, total in terms.items() if total is not None}
        weight = self.totals.get("total_weight", np.zeros(len(self.actual)))
        return sums.arranged(self.rows, counted, weight).T

    def by_value_and_segment(self, position: int) -> Sums:
        """Return one predictor's sums by the breakdown's value and by segment.

        The labels are those of `labels`, and then one for the rows that have none.
        """
        predictor, by_group = self.predictors[position], self._by_group(position)
        values, labels = self.breakdown_values, self.labels(position)
        shape = (len(values), len(predictor.partition), by_group.shape[1], len(labels) + 1)
        if (
            len(labels) > _MOST_LABELS
            or len(values) * len(predictor.partition) > limits.MAX_AUDIT_GROUPS
            or math.prod(shape) > _MOST_NUMBERS
        ):
            raise _too_many_groups()
        array = np.zeros(shape)
        index = (
            _positions(self.by, values),
            self.segments[position],
            _positions(self.actual, [*labels, None]),
        )
        np.add.at(array.swapaxes(2, 3), index, by_group)
        return predictor.sums(array)

    def paired(self) -> PairedGroups:
        """Return the labelled groups, where there are two predictors: an old one and a new."""
        kept = np.flatnonzero([label is not None for label in self.actual])
        labels = self.labels(0)
        return PairedGroups(
            old_segment=self.segments[0][kept],
            new_segment=self.segments[1][kept],
            label=_positions([self.actual[i] for i in kept.tolist()], labels),
            labels=labels,
            sums=self.predictors[0].sums(self._by_group(0)[kept, :, None]),
            squared_weights=self.totals.get("weight_squares", self.rows)[kept],
        )


def group_rows(
    engine: Engine,
    scan: Scan,
    predictors: Sequence[Predictor],
    binding: Binding,
    breakdown: Breakdown | None = None,
) -> GroupedRows:
    """Return the rows grouped by all the predictors' segments at once, from one statement."""
    limit = limits.MAX_AUDIT_GROUPS
    sql, names = sums_statement(engine.writer, predictors, scan, binding, breakdown, limit)
    fetched = engine.rows(sql)
    if len(fetched) >= limit:
        raise _too_many_groups()
    columns = {name: [row[position] for row in fetched] for position, name in enumerate(names)}
    segments = [
        each.partition.positions(np.array(columns.pop(name_for("rule_number", at)), dtype=np.intp))
        for at, each in enumerate(predictors)
    ]
    actual: list[Value] = [None] * len(fetched)
    if binding.has_labels:
        kind = _kind_of_labels(engine, predictors[0], binding)
        actual = _values(engine, columns.pop("actual_class"), kind)
    by: list[Value] = [None] * len(fetched)
    if breakdown is not None:
        by = _values(engine, columns.pop("segment_key"), breakdown.kind)
    totals = {name: np.array([float(v or 0) for v in each]) for name, each in columns.items()}
    if binding.count is not None and totals["invalid_counts"].any():
        raise invalid_counts(binding.count.name)
    is_labelled = np.array([label is not None for label in actual], dtype=bool)
    _check_labelled({k: v[is_labelled] for k, v in totals.items()}, predictors[0], binding)
    finite = {name: np.nan_to_num(each) for name, each in totals.items()}
    return GroupedRows(predictors, segments, actual, by, finite)


def rows_by_segment(
    engine: Engine, scan: Scan, predictor: Predictor, count: Column | None
) -> Array:
    """Return how many of a scan's rows fall in each segment, labelled or not."""
    grouped = group_rows(engine, scan, [predictor], Binding(count=count))
    return np.bincount(grouped.segments[0], grouped.rows, len(predictor.partition))


def _kind_of_labels(engine: Engine, predictor: Predictor, binding: Binding) -> Kind:
    if not predictor.has_classes:
        return Kind.INTEGER
    _, kind = CaseBuilder(engine.writer, binding.columns).actual(predictor)
    return kind


def _values(engine: Engine, fetched: Sequence[Any], kind: Kind) -> list[Value]:
    ordinals = (engine.ordinal(each, kind) for each in fetched)
    return [None if ordinal is None else kind.to_value(ordinal) for ordinal in ordinals]


def _check_labelled(totals: Mapping[str, Array], predictor: Predictor, binding: Binding) -> None:
    """Refuse labelled rows whose weights or targets cannot be summed."""
    if binding.weight is not None and totals["invalid_weights"].any():
        raise invalid_weights(binding.weight.name)
    if not all(np.isfinite(each).all() for each in totals.values()):
        raise vast_target(predictor.target.column.name)


def _too_many_groups() -> InputError:
    return InputError(
        f"rules, classes and segments make more than {limits.MAX_AUDIT_GROUPS:,} groups, or the "
        "target has too many values; check the target, or split by a coarser --by or --period"
    )


def _positions(values: Sequence[Value], among: Sequence[Value]) -> Array:
    position_of = {value: position for position, value in enumerate(among)}
    return np.array([position_of[value] for value in values], dtype=np.intp)
