"""The one number that stands for each of a column's bins in a scorecard's regression.

For a rate it is the bin's weight of evidence, and for a mean its distance from the overall mean.
The regression multiplies all of a column's by one factor above zero, so its points keep the
column's own order of risk. A value that training never met has none, and so is neutral.
"""

from typing import NamedTuple

import numpy as np

from oner_sql.learning.assembling import LearnedTree
from oner_sql.predictions import Predictor
from oner_sql.rules.clauses import Range
from oner_sql.rules.paths import clauses_of
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.candidates import Candidate

# A bin's rate or mean is pulled towards the overall one by this many observations.
_PRIOR_OBSERVATIONS = 2
# The best of many cuts fits noise about as well as so many parameters that were fixed in advance.
_PARAMETERS_PER_CUT = 2


class ColumnEvidence(NamedTuple):
    """One column's bins, as a candidate for the card."""

    bins: LearnedTree
    # By segment.
    values: Array
    # The nats by which the values seem better on the training rows than they are on new ones. By
    # Akaike's argument, that is the number of parameters which they took from those rows.
    optimism: float
    # The part of that which comes from sorting many levels, beyond what as many cuts would take.
    level_optimism: float


def evidence_of(bins: LearnedTree, split: Candidate, is_monotonic: bool) -> ColumnEvidence | None:
    """Return a column's evidence, or None if its bins all have the same rate or mean."""
    predictor = bins.tree.predictor
    weights = np.array([outcome.stats.weight for outcome in predictor.outcomes], dtype=float)
    filled = np.flatnonzero(weights)
    averages, observations = predictor.averages[filled], weights / split.criterion.scale.typical
    if averages.min() == averages.max():
        return None
    trust = observations[filled] / (observations[filled] + _PRIOR_OBSERVATIONS)
    gaps = _in_order_of(averages, (averages - predictor.overall) * trust, weights[filled])
    values = np.zeros(len(weights))
    values[filled] = _log_odds_ratios(gaps, predictor.overall) if predictor.has_classes else gaps
    if is_monotonic:
        _fill_empty_intervals(values, weights, predictor)
    optimism = _optimism(split)
    level_optimism = max(optimism - _PARAMETERS_PER_CUT * (len(filled) - 1), 0)
    return ColumnEvidence(bins, values, optimism, level_optimism)


def _in_order_of(averages: Array, gaps: Array, weights: Array) -> Array:
    """Return the gaps, pooling any that shrinking has put out of their averages' order."""
    _, rank = np.unique(averages, return_inverse=True)
    totals, sizes = np.bincount(rank, gaps * weights), np.bincount(rank, weights)
    by_rank = totals / sizes
    if (np.diff(by_rank) < 0).any():
        from scipy.optimize import isotonic_regression  # slow to load, and seldom needed

        by_rank = isotonic_regression(by_rank, weights=sizes).x
    return np.asarray(by_rank[rank])


def _log_odds_ratios(gaps: Array, overall: float) -> Array:
    """Return the weights of evidence of rates that are so far above the overall one."""
    nearly_all = 1 - 1e-15  # on vast counts, rounding can undo the shrinking
    down, up = np.maximum(gaps / overall, -nearly_all), np.minimum(gaps / (1 - overall), nearly_all)
    return np.asarray(np.log1p(down) - np.log1p(-up))


def _fill_empty_intervals(values: Array, weights: Array, predictor: Predictor) -> None:
    """Give an interval of the user's that has no rows a value between those of its neighbours."""
    paths = (segment.path for segment in predictor.partition.segments)
    intervals = np.flatnonzero([isinstance(clauses_of(path)[0], Range) for path in paths])
    filled = intervals[weights[intervals] > 0]
    if len(filled):
        values[intervals] = np.interp(intervals, filled, values[filled])


def _optimism(split: Candidate) -> float:
    """Return the parameters of a column's bins, with the search for them counted in."""
    ordinary = int(np.count_nonzero(split.ordinary_groups.rows))
    set_apart = int(np.count_nonzero(split.groups.rows)) - max(ordinary, 1)
    if ordinary < 2:
        return set_apart
    searched: float = _PARAMETERS_PER_CUT * (ordinary - 1)
    if not split.grouping.is_ordered:
        searched = 2 * split.grouping.log_choices_of_values(ordinary, split.values)
    return set_apart + min(max(searched, ordinary - 1), split.values - 1)
