"""Whether a split could be chance, given all the others that were tried.

The Bayes factor of some groups is how much likelier the data are if the groups differ than if the
target was shuffled. Under a shuffle, the factor of fixed groups has a mean of at most 1, and so
does the average over all the splits that a search could return. By Markov's inequality, the number
of those splits over the factor is a valid p-value.
"""

import math

import numpy as np

from oner_sql.metrics.sums import MomentSums, Sums
from oner_sql.schema.ordinals import Array

# The significance level: a split is beyond chance if its p-value is at most this.
LEVEL = 0.05
# The priors: how near a group's class shares are expected to be to the overall ones, in rows for
# each class.
_CONCENTRATIONS = (0.3, 3, 30, 300)
# What a group pays for the direction of its mean's gap, and the most that it can cost in all.
_NATS_FOR_A_GAP = 2
_MOST_NATS_LOST = 1
# A group with fewer rows may be an outlier or two, and show no spread.
_LEAST_ROWS_FOR_A_SPREAD = 3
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
    """Return the log Bayes factor for groups that differ in their means.

    It is the mean of two. Bennett's bound suits many rows, none further than `reach` from the
    overall mean. Student's likelihood suits groups that lie far apart for their own spread.
    """
    rows = _observations(groups, row_weight)
    by_bennett = _log_factor_by_bennett(groups[rows > 0], rows[rows > 0], reach)
    has_spread = rows >= _LEAST_ROWS_FOR_A_SPREAD
    by_student = _log_factor_by_student(groups[has_spread], rows[has_spread])
    return float(np.logaddexp(by_bennett, by_student)) - math.log(2)


def _gaps_and_variance(groups: MomentSums) -> tuple[Array, float]:
    """Return how far each group's mean is from the overall one, and the variance of all rows.

    The variance is 0 if there is nothing to tell apart.
    """
    if len(groups) < 2:
        return np.zeros(len(groups)), 0.0
    overall = groups.total()
    mean = float(overall.deviations / overall.weight)
    variance = float(overall.squared_errors / overall.weight)
    gaps = np.abs(groups.deviations / groups.weight - mean)
    return gaps, variance if variance > _CANCELLED * mean**2 else 0.0


def _log_factor_by_bennett(groups: MomentSums, rows: Array, reach: float) -> float:
    gaps, variance = _gaps_and_variance(groups)
    if not variance:
        return 0.0
    gaps = gaps * reach / variance
    exponents = rows * variance / reach**2 * ((1 + gaps) * np.log1p(gaps) - gaps)
    # Each group pays for the rough size of its gap, and for its direction.
    net = exponents - np.log1p(exponents) / 2 - _NATS_FOR_A_GAP
    return float(np.maximum(net, -_MOST_NATS_LOST).sum())


def _log_factor_by_student(groups: MomentSums, rows: Array) -> float:
    gaps, variance = _gaps_and_variance(groups)
    if not variance:
        return 0.0
    # A group's own spread may be small by luck, so it is taken to be at least the pooled one.
    pooled = max(float(groups.squared_errors.sum() / groups.weight.sum()), _CANCELLED * variance)
    spreads = np.maximum(groups.squared_errors / groups.weight, pooled)
    separation = float(np.average(gaps**2 / spreads, weights=rows))
    nats = (rows.sum() - len(groups)) / 2 * math.log1p(separation)
    net = nats - (len(groups) - 1) * (math.log1p(nats) / 2 + _NATS_FOR_A_GAP)
    # No groups are less likely than one way in all to shuffle the rows among them.
    return min(float(net), _log_orderings(rows))


def _observations(groups: Sums, row_weight: float) -> Array:
    """Return how many observations each group counts as, which is never more than its rows."""
    return np.asarray(np.minimum(groups.weight / row_weight, groups.rows))


def _log_gamma(values: Array) -> Array:
    """Return `lgamma` of each value. Loading SciPy's would double the time of a short command."""
    distinct, inverse = np.unique(values, return_inverse=True)
    logs = np.array([math.lgamma(each) for each in distinct.tolist()])
    return logs[inverse.reshape(values.shape)]


def _log_orderings(counts: Array) -> float:
    """Return the log of the ways to order rows of some kinds, given the count of each kind."""
    return math.lgamma(counts.sum() + 1) - float(_log_gamma(counts + 1).sum())
