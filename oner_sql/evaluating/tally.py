"""The one query behind evaluating, auditing and comparing: rows by rule, class and segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, invalid_weights, quoted
from oner_sql.rules.tree import Tree
from oner_sql.schema import limits
from oner_sql.schema.columns import Kind, Value
from oner_sql.schema.ordinals import Array
from oner_sql.sql import auditing
from oner_sql.sql.auditing import Binding, Segment
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.relations import Scan


@dataclass(frozen=True)
class Tally:
    """A row for each group that the engine found."""

    trees: Sequence[Tree]
    # By (tree, group).
    leaves: Array
    # Each group's class, or None; for a mean, 0 stands for any value.
    actual: list[Value]
    parts: list[Value]
    sums: dict[str, Array]

    @property
    def segments(self) -> list[Value]:
        return sorted(set(self.parts), key=lambda part: (part is None, part)) or [None]

    def labels(self, position: int = 0) -> list[Value]:
        """That tree's classes, then any others that the source has."""
        classes = self.trees[position].target.classes or (0,)
        return [*classes, *sorted(set(self.actual) - {*classes, None})]

    def measures(self, position: int = 0) -> Array:
        """By (group, measure)."""
        suffix = f"_{position + 1}" if position else ""
        moments = [f"total_{name}{suffix}" for name in ("sum", "squares", "distance")]
        names = ["total_rows", *moments * (not self.trees[position].target.classes), "total_weight"]
        return np.array([self.sums.get(name, np.zeros(len(self.actual))) for name in names]).T

    def counts(self, position: int = 0) -> Array:
        """By (segment, leaf, measure, label). The last label stands for none."""
        labels, segments, measures = self.labels(position), self.segments, self.measures(position)
        shape = (
            len(segments),
            len(self.trees[position].places),
            measures.shape[1],
            len(labels) + 1,
        )
        most = limits.MAX_AUDIT_GROUPS
        if (
            len(labels) > 2 * limits.MAX_CLASSES
            or shape[0] * shape[1] > most
            or math.prod(shape) > 200 * most
        ):
            raise _too_many()
        counts = np.zeros(shape)
        at = (
            places(self.parts, segments),
            self.leaves[position],
            places(self.actual, [*labels, None]),
        )
        np.add.at(counts.swapaxes(2, 3), at, measures)
        return counts


def tally(
    engine: Engine,
    scan: Scan,
    trees: Sequence[Tree],
    binding: Binding,
    segment: tuple[Segment, Kind] | None = None,
) -> Tally:
    most, target = limits.MAX_AUDIT_GROUPS, trees[0].target
    sql, names = auditing.tally_query(
        engine.writer, trees, scan, binding, segment and segment[0], most
    )
    fetched = engine.rows(sql)
    if len(fetched) >= most:
        raise _too_many()
    columns = {name: [row[position] for row in fetched] for position, name in enumerate(names)}

    def values(name: str, kind: Kind) -> list[Value]:
        ordinals = (engine.ordinal(each, kind) for each in columns.pop(name, [None] * len(fetched)))
        return [None if each is None else kind.to_value(each) for each in ordinals]

    is_classed = binding.has_labels and target.classes
    actual = values(
        "actual_class",
        CaseBuilder(engine.writer, binding.columns).class_of(target)[1]
        if is_classed
        else Kind.INTEGER,
    )
    parts = values("segment_key", segment[1] if segment else Kind.INTEGER)
    leaves = np.array([columns.pop(name) for name in names[: len(trees)]], dtype=np.intp) - 1
    sums = {name: np.array([float(v or 0) for v in each]) for name, each in columns.items()}
    is_labelled = np.array([label is not None for label in actual], dtype=bool)
    if (
        binding.weight is not None
        and (sums["valid_weights"] < sums["total_rows"])[is_labelled].any()
    ):
        raise invalid_weights(binding.weight.name)
    if not all(np.isfinite(each[is_labelled]).all() for each in sums.values()):
        name = quoted(target.column.name)
        raise InputError(
            f"the target {name} has infinite or vast values; leave them out with --where"
        )
    return Tally(
        trees, leaves, actual, parts, {name: np.nan_to_num(each) for name, each in sums.items()}
    )


def _too_many() -> InputError:
    return InputError(
        f"rules, classes and segments make more than {limits.MAX_AUDIT_GROUPS:,} groups, or the "
        "target has too many values; check the target, or split by a coarser --by or --period"
    )


def places(values: Sequence[Value], among: Sequence[Value]) -> Array:
    place = {value: position for position, value in enumerate(among)}
    return np.array([place[value] for value in values], dtype=np.intp)


def rows_by_rule(engine: Engine, scan: Scan, tree: Tree) -> Array:
    found = tally(engine, scan, [tree], Binding())
    return np.bincount(found.leaves[0], found.sums["total_rows"], len(tree.places))
