"""A random sample of single rows, whose weighted counts estimate those of the whole table.

A row of weight w is kept with the chance w / step, and then counts as the larger of the two. So
heavy rows are always kept, and no row that chance decides on counts for more than its step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oner_sql.counting.counter import RowCounter
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.parsing import Axis
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.ordinals import Array
from oner_sql.sql import samples

_LEAST_ROWS, _MOST_ROWS = 4_000, 20_000
_CLASSES_APART = 20


@dataclass(frozen=True)
class Sample:
    # By class.
    steps: Array
    # Each column's counts in each node. Those with too many levels are not here.
    counts: dict[Column, list[ColumnCounts]]


def draw(nodes: NodeCounts, columns: Sequence[Column]) -> Sample:
    counter, profile = nodes.counter, nodes.profile
    totals = counter.totals.total(axis=(0, 1))
    # A larger sample costs more itself, and leaves fewer columns to count.
    per_level = min(max(1.6 * totals.class_rows.sum() ** 0.6, _LEAST_ROWS), _MOST_ROWS)
    wanted = min(per_level * min(counter.rows.nodes, 9) ** 0.4, totals.class_rows.sum())
    weights = totals.class_weights
    steps = np.full(len(weights), weights.sum() / wanted)
    # A rare class is drawn more densely, up to a quarter of an even share of the sample.
    rare = np.argsort(weights, kind="stable")[:_CLASSES_APART]
    steps[rare] = np.minimum(steps[rare], 4 * len(weights) * weights[rare] / wanted)
    steps = np.array([float(f"{step:.3g}") for step in np.maximum(steps, steps.max() * 1e-9)])
    # Rows outside the nodes are drawn too, and each class is at most all of them.
    size = int(2 * wanted * counter.size / totals.class_rows.sum()) + int(
        weights[rare] @ (1 / steps[rare])
    )
    sampled = _sampled(counter, steps, min(size, counter.size))
    requests = [profile.by_value(column, size) for column in columns]
    requests = [
        replace(each, expected=min(each.expected, int(wanted) // counter.rows.nodes))
        for each in requests
    ]
    found = zip(columns, sampled.count(requests, "Sampling"), strict=True)
    return Sample(steps, {column: counts for column, counts in found if counts is not None})


def _sampled(counter: RowCounter, steps: Array, size: int) -> RowCounter:
    writer, classes = counter.engine.writer, counter.classes
    by_class = dict(zip(classes.positions, steps.tolist(), strict=True))
    rows = samples.sampled(writer, counter.rows, classes.kind, by_class, size)
    if classes.kind is Kind.TEXT and len(classes) <= _CLASSES_APART:
        # A sample's result is long, and numbers are much quicker to fetch than text.
        rows = samples.with_numbered_classes(writer, rows, classes.kind, list(classes.positions))
        classes = Axis.numbered(len(classes))
    return replace(counter, rows=rows, classes=classes, known_totals=None)
