"""Draws a random sample of rows, whose weighted counts estimate the whole table's.

Each class has a step, which is the weight that one sampled row stands for. A row of weight w is
kept with the chance w / step, and then counts as the larger of the two. So heavy rows are always
kept, and no row that chance decides on counts for more than its step.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct, structs

from oner_sql.counting.counter import RowCounter
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.parsing import Axis
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.ordinals import Array
from oner_sql.sql import samples

# A larger sample costs more itself, and leaves fewer columns to count in full. For one node, the
# balance is struck at `factor * rows ** exponent`, within these bounds.
_SIZE_FACTOR = 1.6
_SIZE_EXPONENT = 0.6
_MIN_SIZE = 4_000
_MAX_SIZE = 20_000
# Several nodes share a sample, which grows by this power of their number, up to so many nodes.
_NODES_EXPONENT = 0.4
_MAX_NODES_FOR_SIZE = 9
# The LIMIT is this many times the rows that are expected, so that chance never reaches it.
_LIMIT_SLACK = 2

# Each class that is treated apart adds a branch to a CASE that every row goes through.
_MAX_DENSER_CLASSES = 20
_MAX_NUMBERED_CLASSES = 20
# A rare class is drawn densely enough to get an even share of the sample, divided by this.
_RARE_SHARE_DIVISOR = 4
# A class without weight still needs a step above zero: this share of the largest.
_MIN_STEP_SHARE = 1e-9
# Steps are rounded, so that they are short in the SQL.
_STEP_DIGITS = 3


class Sample(Struct, frozen=True):
    """A sample is the counts of a random draw of rows, weighted to stand for all of them."""

    # By class: the weight that one sampled row stands for.
    steps: Array
    # Each column's counts in each node. Those with too many levels are not here.
    counts: dict[Column, list[ColumnCounts]]


def draw(nodes: NodeCounts, columns: Sequence[Column]) -> Sample:
    """Return the columns' counts, by value, in a random sample of the nodes' rows."""
    counter = nodes.counter
    totals = counter.totals.total(axis=(0, 1))
    rows_in_nodes = totals.rows_by_class.sum()
    weights = totals.weight_by_class
    size = _sample_size(rows_in_nodes, counter.rows.node_count)
    rarest = np.argsort(weights, kind="stable")[:_MAX_DENSER_CLASSES]
    steps = _steps(weights, rarest, size)

    # Rows outside the nodes are drawn too, and the rarest classes add rows of their own.
    max_rows = int(_LIMIT_SLACK * size * counter.size / rows_in_nodes)
    max_rows += int(weights[rarest] @ (1 / steps[rarest]))
    sample_counter = _sample_counter(counter, steps, min(max_rows, counter.size))

    rows_per_node = int(size) // counter.rows.node_count
    requests = []
    for column in columns:
        request = nodes.profile.request_by_value(column, max_rows)
        requests.append(structs.replace(request, expected=min(request.expected, rows_per_node)))
    counted = zip(columns, sample_counter.count(requests, "Sampling"), strict=True)
    return Sample(steps, {column: counts for column, counts in counted if counts is not None})


def _sample_size(rows: float, nodes: int) -> float:
    """Return how many of the nodes' rows to draw."""
    for_one_node = min(max(_SIZE_FACTOR * rows**_SIZE_EXPONENT, _MIN_SIZE), _MAX_SIZE)
    size: float = for_one_node * min(nodes, _MAX_NODES_FOR_SIZE) ** _NODES_EXPONENT
    return min(size, rows)


def _steps(weights: Array, rarest: Array, size: float) -> Array:
    """Return each class's step, given its weight. The `rarest` classes may get smaller steps."""
    classes = len(weights)
    steps = np.full(classes, weights.sum() / size)
    denser_steps = _RARE_SHARE_DIVISOR * classes * weights[rarest] / size
    steps[rarest] = np.minimum(steps[rarest], denser_steps)
    positive_steps = np.maximum(steps, steps.max() * _MIN_STEP_SHARE)
    return np.array([float(f"{step:.{_STEP_DIGITS}g}") for step in positive_steps])


def _sample_counter(counter: RowCounter, steps: Array, limit: int) -> RowCounter:
    """Return a counter whose statements each count a fresh sample of at most `limit` rows."""
    writer = counter.engine.writer
    classes = counter.classes
    step_by_class = dict(zip(classes.positions, steps.tolist(), strict=True))
    rows = samples.sampled(writer, counter.rows, classes.kind, step_by_class, limit)
    if classes.kind is Kind.TEXT and len(classes) <= _MAX_NUMBERED_CLASSES:
        # A sample's result is long, and numbers are much quicker to fetch than text.
        rows = samples.with_numbered_classes(writer, rows, classes.kind, list(classes.positions))
        classes = Axis.numbered(len(classes))
    return replace(counter, rows=rows, classes=classes, known_totals=None)
