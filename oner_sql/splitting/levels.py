"""Sorting a column's levels into sets that share a rule."""

from collections.abc import Sequence

import numpy as np

from oner_sql.metrics.tally import ROWS
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.candidates import UNSEEN, Goal, Partition
from oner_sql.splitting.criteria.accuracy import Accuracy
from oner_sql.splitting.criteria.base import Likelihood
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.runs import Runs

# With more levels, OneR ranks a column by its leave-one-out count, so that memorising loses.
TRUSTED = 20


def each_alone(histogram: Histogram) -> Array:
    filled = histogram.rows > 0
    return np.where(filled, np.cumsum(filled) - 1, UNSEEN)


def as_given(histogram: Histogram, groups: Sequence[Sequence[Ordinal]]) -> Array:
    """The levels that the user did not name form one more set."""
    named = {level: position for position, group in enumerate(groups) for level in group}
    sets = np.array([named.get(level, len(groups)) for level in histogram.low.tolist()], np.intp)
    return _numbered(histogram, sets[histogram.rows > 0])


def memorised(histogram: Histogram, objective: Accuracy, table: Array) -> float:
    """The weight that is wrong when each row is predicted from the other rows of its level."""
    statistics, rows = objective.statistics(histogram.sums.array), histogram.sums.array[:, ROWS]
    slots, top = np.arange(len(statistics)), statistics.argmax(axis=1)
    without = statistics.copy()
    without[slots, top] -= statistics[slots, top] / np.maximum(rows[slots, top], 1)
    predicted = np.where(without.max(axis=1) > 0, without.argmax(axis=1), objective.majority)
    # Only levels that share a rule by their own class have been memorised in full.
    lost = float(statistics[slots, top] @ (predicted != top))
    given_up = float(statistics.max(axis=1).sum() - objective.statistics(table).max(axis=1).sum())
    return max(lost - given_up, 0.0)


def best_sets(histogram: Histogram, goal: Goal, most: int) -> Partition:
    objective, filled = goal.objective, histogram.rows > 0
    statistics, rows = objective.statistics(histogram.cells.array[filled]), histogram.rows[filled]
    if len(rows) < 2 or most < 2:
        return Partition(sets=_numbered(histogram, np.zeros(len(rows), np.intp)))
    if isinstance(objective, Accuracy):
        sets = _by_class(objective, statistics, rows, most, goal.min_rows)
    else:
        assert isinstance(objective, Likelihood)
        found = [
            _in_order(goal, key, statistics, rows, most) for key in objective.orders(statistics)
        ]
        net, sets = max(found, key=lambda each: each[0])
        is_noise = net <= objective.level_charge(statistics, int(sets.max()) + 1)
        if is_noise and not goal.is_fork:
            sets[:] = 0
    return Partition(sets=_numbered(histogram, sets))


def _in_order(
    goal: Goal, key: Array, statistics: Array, rows: Array, most: int
) -> tuple[float, Array]:
    order = np.argsort(key.round(9), kind="stable")
    runs = Runs(goal.objective, statistics[order], rows[order], goal.min_rows)
    starts = runs.best(most, 1 + goal.is_fork)
    return runs.net(starts), np.searchsorted(starts, np.argsort(order), side="right")


def _by_class(
    objective: Accuracy, statistics: Array, rows: Array, most: int, least_rows: float
) -> Array:
    """Each level goes to its heaviest class, among those that are worth a rule."""
    # Ties go to the first class in this order.
    classes = np.argsort(-statistics.sum(axis=0), kind="stable")
    while True:
        among = statistics[:, classes]
        sets = among.argmax(axis=1)
        used = np.unique(sets)
        if len(used) < len(classes):
            classes = classes[used]
            continue
        if len(classes) == 1:
            return np.asarray(sets)
        second, first = np.partition(among, -2, axis=1)[:, -2:].T
        worth = np.bincount(sets, first - second)
        small = np.bincount(sets, rows) < least_rows
        weakest = int(np.where(small, -1, worth)[::-1].argmin())
        weakest = len(classes) - 1 - weakest
        if not small.any() and len(classes) <= most and worth[weakest] > objective.penalty:
            return np.asarray(sets)
        classes = np.delete(classes, weakest)


def _numbered(histogram: Histogram, sets: Array) -> Array:
    """For every cell, with the sets in the order of their first levels."""
    _, firsts, inverse = np.unique(sets, return_index=True, return_inverse=True)
    numbered = np.full(len(histogram.low), UNSEEN)
    numbered[histogram.rows > 0] = np.argsort(np.argsort(firsts))[inverse]
    return numbered
