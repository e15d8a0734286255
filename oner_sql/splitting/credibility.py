"""What a column's groups of levels can be expected to hold on new rows.

Sorting many small levels by their own rows finds differences that are only luck. So each level is
pulled towards the mean of the levels, by the share of its difference that chance accounts for.
Actuaries call what is left its credibility.
"""

from dataclasses import replace

import numpy as np

from oner_sql.metrics.sums import Sums
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.histogram import Histogram

# Levels are taken as they are if there are at most so many, or if chance accounts for less than
# this share of their differences.
_FEW_LEVELS = 10
_NEGLIGIBLE_CHANCE = 0.05


def expected_groups(split: Candidate, histogram: Histogram) -> Sums:
    """Return the sums of a split's groups, as new rows would fill them."""
    if split.grouping.is_ordered or split.rules < 2:
        return split.groups
    slots = np.flatnonzero(histogram.cells.weight > 0)
    levels, criterion = histogram.sums[slots], split.criterion.likelihood
    if len(slots) <= _FEW_LEVELS:
        return split.groups
    row_weight = criterion.scale.typical
    by_chance = (len(levels) - 1) * _luck_of_a_level(levels, row_weight)
    if by_chance < _NEGLIGIBLE_CHANCE * _between(levels):
        return split.groups

    # A level that is beyond chance on its own keeps its figures, and says nothing of the others.
    slots = slots[~criterion.levels_that_stand_out(criterion.statistics(levels))]
    if len(slots) < 2:
        return split.groups
    totals = histogram.sums.target_totals.copy()
    totals[slots] = _pulled_together(histogram.sums[slots], row_weight)
    expected = replace(histogram, sums=histogram.sums.with_target_totals(totals))
    return split.grouping.group_sums(expected)


def _between(levels: Sums) -> float:
    """Return the squared error that the levels' own shares, or means, explain."""
    return float(levels.total().squared_errors - levels.squared_errors.sum())


def _luck_of_a_level(levels: Sums, row_weight: float) -> float:
    """Return the squared error that each level explains by chance."""
    overall = levels.total()
    degrees_of_freedom = float(overall.weight) / row_weight - len(levels)
    if degrees_of_freedom < len(levels) / 2:  # too few rows share a level to tell their spread
        return float(overall.squared_errors / overall.weight) * row_weight
    return float(levels.squared_errors.sum()) / degrees_of_freedom


def _pulled_together(levels: Sums, row_weight: float) -> Array:
    """Return the levels' target totals, each pulled towards their mean as far as it is luck."""
    weights, overall = levels.weight[:, None], levels.total()
    luck = _luck_of_a_level(levels, row_weight)
    at_the_mean = weights * overall.target_totals / overall.weight
    beyond_luck = _between(levels) - (len(levels) - 1) * luck
    if beyond_luck <= 0:
        return np.asarray(at_the_mean)
    # The usual estimate, from an analysis of variance, of how the levels' true figures vary.
    shares = weights / overall.weight
    variance = beyond_luck / float((weights * (1 - shares)).sum())
    credibility = weights * variance / (weights * variance + luck)
    return np.asarray(at_the_mean + credibility * (levels.target_totals - at_the_mean))
