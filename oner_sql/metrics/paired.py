"""The variance of the difference between two models' measures on the same rows.

Each measure is, to first order, a weighted mean of one term per row. Rows that share both rules
and their class share their terms, so the sums of those groups are enough.
"""

import math
from typing import NamedTuple

import numpy as np

from oner_sql.metrics.arithmetic import running_with_half_ties
from oner_sql.metrics.contingency import Z_95
from oner_sql.metrics.sums import MomentSums, Sums
from oner_sql.metrics.tolerances import TINY
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array


class PairedGroups(NamedTuple):
    """Labelled rows, in groups that share their segment under each model and their label."""

    old_segment: Array
    new_segment: Array
    # Each group's position among `labels`.
    label: Array
    labels: list[Value]
    # With any deviations taken from the old model's predictions.
    sums: Sums
    squared_weights: Array


def gain_by_chance(gain: float, variance: float, rows: float, scarcest_rows: float) -> float:
    """Return how far from the true gain chance could put this one, at the 95% level.

    A few rows that all agree show no variance. So the gain's own size is added to it, with a
    correction for continuity, as in McNemar's test. On many rows neither matters.
    """
    if not gain and not variance:
        return 0.0
    return Z_95 * math.sqrt(variance + gain**2 / scarcest_rows) + 1 / rows


def variance_in_strata(
    differences: Array, strata: Array, stratum_share: float, groups: PairedGroups
) -> float:
    """Return the variance of a sum of the strata's mean differences, each times `stratum_share`."""
    weight = groups.sums.weight
    totals = np.maximum(np.bincount(strata, weight), TINY)
    centred = differences - (np.bincount(strata, weight * differences) / totals)[strata]
    return float(groups.squared_weights @ (stratum_share * centred / totals[strata]) ** 2)


def placements(scores: Array, is_positive: Array, weight: Array) -> Array:
    """Return DeLong's terms: the share of the other class that each group is in order with."""
    _, rank = np.unique(scores, return_inverse=True)

    def share_below(is_of_class: Array) -> Array:
        tied = np.bincount(rank, np.where(is_of_class, weight, 0))
        return np.asarray(running_with_half_ties(tied) / max(tied.sum(), TINY))[rank]

    return np.where(is_positive, share_below(~is_positive), 1 - share_below(is_positive))


def r2_variance(gaps: Array, errors: MomentSums, squared_weights: Array, spread: float) -> float:
    """Return the variance of a gain in R², from each group's new prediction less its old one.

    The target's own spread is taken as given, as its variance would need higher moments.
    """
    if not spread:
        return 0.0
    weight = errors.weight
    # A row's squared error falls by gap * (2 * error - gap).
    falls = gaps * (2 * errors.deviations - gaps * weight)
    squared_falls = gaps**2 * (4 * errors.squares - 4 * gaps * errors.deviations + gaps**2 * weight)
    mean = falls.sum() / weight.sum()
    about_mean = np.maximum(squared_falls - 2 * mean * falls + mean**2 * weight, 0)
    return float(about_mean @ (squared_weights / np.maximum(weight, TINY)) / spread**2)
