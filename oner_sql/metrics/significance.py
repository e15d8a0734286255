"""Whether a split could be chance, given all the others that were tried.

The Bayes factor of some groups is how much likelier the data are if the groups differ than if the
target was shuffled. Under a shuffle, the factor of fixed groups has a mean of at most 1, and so
does the average over all the splits that a search could return. By Markov's inequality, the number
of those splits over the factor is a valid p-value.
"""

import math
from collections.abc import Sequence

import numpy as np

from oner_sql.metrics.sums import MomentSums, Sums
from oner_sql.metrics.tolerances import TINY
from oner_sql.schema.ordinals import Array

# The significance level: a split is beyond chance if its p-value is at most this.
LEVEL = 0.05
# The priors: how near a group's class shares are expected to be to the overall ones, in rows for
# each class.
_CONCENTRATIONS = (0.3, 3, 30, 300)
# What a group pays for the direction of its mean's gap, and the most that it can cost in all.
_NATS_FOR_A_GAP = 2
_MOST_NATS_LOST = 1
# A column can show that rows are copies if it has this many values.
_LEAST_VALUES = 30
# With more rows for each value than this, a column may as well be a code that decides the target.
_FEW_COPIES = 10
# A second column is just the same if it has this share of the first one's values.
_TWIN_SHARE = 0.9
# A variance of at most this share of the squared mean is nothing but rounding.
_CANCELLED = 1e-12


def p_value(log_bayes_factor: float, log_choices: float) -> float:
    """Return the p-value of a split that was the best of exp(`log_choices`), to three digits."""
    return float(f"{math.exp(min(log_choices - log_bayes_factor, 0)):.3g}")


def log_cuttings(values: float, cuts: int) -> float:
    """Return the log of the ways to place so many cuts. Fewer cuts get more of the prior."""
    gaps = max(values - 1, cuts)
    ways = math.lgamma(gaps + 1) - math.lgamma(cuts + 1) - math.lgamma(gaps - cuts + 1)
    return ways + math.log((cuts + 1) * max(cuts, 1))


def log_bayes_factor_for_classes(groups: Sums, row_weight: float = 1.0) -> float:
    """Return the log Bayes factor for groups that differ in their classes.

    `row_weight` is the weight that counts as one observation.
    """
    weights = groups.weight
    per_weight = _observations(groups, row_weight) / np.where(weights > 0, weights, 1)
    return log_bayes_factor_of_counts(groups.weight_by_class * per_weight[:, None])


def log_bayes_factor_of_counts(counts: Array) -> float:
    """Return the log Bayes factor of counts by group and class, under Dirichlet priors."""
    counts = counts[counts.sum(axis=1) > 0][:, counts.sum(axis=0) > 0]
    if min(counts.shape) < 2:
        return 0.0
    totals = counts.sum(axis=0)
    largest = int(counts.sum(axis=1).argmax())
    others = np.delete(counts, largest, axis=0)

    def log_chance_of_others(concentration: float) -> float:
        strength = concentration * len(totals)
        prior = strength * totals / totals.sum()
        by_class = _log_gamma(others + prior) - _log_gamma(prior)
        by_group = _log_gamma(others.sum(axis=1) + strength) - math.lgamma(strength)
        return float(by_class.sum() - by_group.sum())

    log_chances = [log_chance_of_others(each) for each in _CONCENTRATIONS]
    log_mean_chance = np.logaddexp.reduce(log_chances) - math.log(len(_CONCENTRATIONS))
    # The largest group holds whatever the others leave.
    rest = _log_orderings(totals) - _log_orderings(counts[largest])
    return float(log_mean_chance + rest)


def log_bayes_factor_for_means(groups: MomentSums, row_weight: float, reach: float) -> float:
    """Return the log Bayes factor for groups that differ in their means, by Bennett's bound.

    No row's target may be further than `reach` from the overall mean.
    """
    weights = groups.weight
    mean = groups.deviations.sum() / weights.sum()
    variance = groups.squares.sum() / weights.sum() - mean**2
    is_filled = weights > 0
    if variance <= _CANCELLED * mean**2 or is_filled.sum() < 2:
        return 0.0
    rows = _observations(groups, row_weight)[is_filled]
    gaps = np.abs(groups.deviations[is_filled] / weights[is_filled] - mean) * reach / variance
    exponents = rows * variance / reach**2 * ((1 + gaps) * np.log1p(gaps) - gaps)
    # Each group pays for the rough size of its gap, and for its direction.
    net = exponents - np.log1p(exponents) / 2 - _NATS_FOR_A_GAP
    return float(np.maximum(net, -_MOST_NATS_LOST).sum())


def _observations(groups: Sums, row_weight: float) -> Array:
    """Return how many observations each group counts as, which is never more than its rows."""
    return np.asarray(np.minimum(groups.weight / row_weight, groups.rows))


def _log_gamma(values: Array) -> Array:
    """Return `lgamma` of each value. Loading SciPy's would double the time of a short command."""
    distinct, inverse = np.unique(values, return_inverse=True)
    logs = np.array([math.lgamma(each) for each in distinct.tolist()])
    return logs[inverse.reshape(values.shape)]


def _log_orderings(counts: Array) -> float:
    """Return the log of the ways to order rows with these counts by class."""
    return math.lgamma(counts.sum() + 1) - float(_log_gamma(counts + 1).sum())


def copies_per_row(columns: Sequence[Sums]) -> float:
    """Return about how many copies there are of each row, from some columns' sums by value.

    Copies show as many values whose rows all share a target. Where each value has many rows, the
    column may as well be a code that decides the target, unless another column is just the same.
    """
    if not columns:
        return 1.0
    finest, *others = sorted(columns, key=len, reverse=True)
    if len(finest) < _LEAST_VALUES or not finest.groups_are_pure():
        return 1.0
    rows_per_value = float(finest.rows_by_class.sum() / len(finest))
    if rows_per_value <= _FEW_COPIES:
        return rows_per_value
    if others and _is_twin(others[0], finest) and _is_scattered(finest):
        return rows_per_value
    return 1.0


def _is_twin(values: Sums, finest: Sums) -> bool:
    return len(values) >= _TWIN_SHARE * len(finest) and values.groups_are_pure()


def _is_scattered(values: Sums) -> bool:
    """Return whether neighbouring values differ in their targets about as much as any two do."""
    means = values.target_totals / np.maximum(values.weight[:, None], TINY)
    between_neighbours = (np.diff(means, axis=0) ** 2).mean(axis=0).sum()
    return bool(between_neighbours >= means.var(axis=0).sum())
