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
from oner_sql.splitting.groupings import MISSING

# A bin's mean is pulled towards the overall one by this many observations.
_PRIOR_OBSERVATIONS = 2
# A weight of evidence has a normal prior about 0, with this variance. At even odds that too is
# worth two observations, and it keeps a few rows of a rare class from earning extreme points.
_PRIOR_VARIANCE = 2
_WIDEST_EVIDENCE = 40
_HALVINGS = 44
# Missing or special values need so many observations for a place in their column's order of risk,
# or for a rate half as many of the rarer class. With fewer, their evidence fades to neutral.
_OBSERVATIONS_FOR_A_PLACE = 10
# The best of many cuts fits noise about as well as so many parameters that were fixed in advance.
_PARAMETERS_PER_CUT = 3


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
    averages, overall = predictor.averages[filled], predictor.overall
    if averages.min() == averages.max():
        return None
    observations = weights[filled] / split.criterion.scale.typical
    support = observations / _OBSERVATIONS_FOR_A_PLACE
    if predictor.has_classes:
        shrunk = _weights_of_evidence(averages, observations, overall)
        support *= 2 * _share_of_rarer_class(averages, overall)
    else:
        shrunk = (averages - overall) * observations / (observations + _PRIOR_OBSERVATIONS)
    is_thin = _are_set_apart(split) & (support < 1)
    shrunk[~is_thin] = _in_order_of(averages[~is_thin], shrunk[~is_thin], weights[filled][~is_thin])
    shrunk[is_thin] *= support[is_thin]
    values = np.zeros(len(weights))
    values[filled] = shrunk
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


def _weights_of_evidence(rates: Array, observations: Array, overall: float) -> Array:
    """Return the likeliest gap between each bin's log odds and the overall ones, by bisection."""
    overall_odds, found = overall / (1 - overall), np.zeros(len(rates))
    for halvings in range(1, _HALVINGS):
        odds = overall_odds * np.exp(found)
        slope = observations * (rates - odds / (1 + odds)) - found / _PRIOR_VARIANCE
        found += np.sign(slope) * _WIDEST_EVIDENCE / 2**halvings
    return found


def _share_of_rarer_class(rates: Array, overall: float) -> Array:
    """Return that class's share of each bin, as seen or as expected, whichever is more."""
    seen, expected = (rates, overall) if overall <= 0.5 else (1 - rates, 1 - overall)
    return np.asarray(np.maximum(seen, expected))


def _are_set_apart(split: Candidate) -> Array:
    """Return for each bin that has any weight whether it is of missing or special values."""
    is_apart = np.arange(len(split.groups)) < split.specials
    is_apart[MISSING] = True
    return np.asarray(is_apart[split.groups.weight > 0])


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
