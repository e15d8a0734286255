"""Whether a split could be chance, given all the others that were tried.

Shuffle the target, and a fixed partition's Bayes factor has a mean of at most 1. So does the
average of those of all the partitions that a search could return. By Markov's inequality, one
over the partition's factor, times the number of partitions, is then a valid p-value.
"""

import math
from collections.abc import Sequence

import numpy as np

from oner_sql.metrics.tally import ROWS, SQUARES, SUM, WEIGHT
from oner_sql.schema.ordinals import Array

LEVEL = 0.05
# How near the overall class shares a rule's are expected to be, in rows per class.
_CONCENTRATIONS = (0.3, 3, 30, 300)
_MANY_VALUES = 30
_FEW_COPIES = 10


def _log_gamma(values: Array) -> Array:
    """SciPy's would double the time that a short command takes."""
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([math.lgamma(each) for each in distinct.tolist()])[
        inverse.reshape(values.shape)
    ]


def _log_orderings(counts: Array) -> float:
    return math.lgamma(counts.sum() + 1) - float(_log_gamma(counts + 1).sum())


def class_evidence(counts: Array) -> float:
    """The log Bayes factor of counts by (group, class), against a shuffle of the classes."""
    counts = counts[counts.sum(axis=1) > 0][:, counts.sum(axis=0) > 0]
    if min(counts.shape) < 2:
        return 0.0
    totals, largest = counts.sum(axis=0), int(counts.sum(axis=1).argmax())
    others = np.delete(counts, largest, axis=0)

    def log_chance(concentration: float) -> float:
        strength = concentration * len(totals)
        prior = strength * totals / totals.sum()
        drawn = _log_gamma(others + prior) - _log_gamma(prior)
        return float(
            drawn.sum() - (_log_gamma(others.sum(axis=1) + strength) - math.lgamma(strength)).sum()
        )

    chance = np.logaddexp.reduce([log_chance(each) for each in _CONCENTRATIONS])
    # The largest group holds whatever the others leave.
    rest = _log_orderings(totals) - _log_orderings(counts[largest])
    return float(chance - math.log(len(_CONCENTRATIONS)) + rest)


def mean_evidence(tally: Array, rows: Array, reach: float) -> float:
    """The same for a numeric target, by Bennett's bound: no value is beyond `reach` of the mean."""
    sums, squares, weights = (tally[:, measure, 0] for measure in (SUM, SQUARES, WEIGHT))
    mean = sums.sum() / weights.sum()
    variance = squares.sum() / weights.sum() - mean**2
    filled = weights > 0
    if variance <= 1e-12 * mean**2 or filled.sum() < 2:
        return 0.0
    gaps = np.abs(sums[filled] / weights[filled] - mean) * reach / variance
    exponents = rows[filled] * variance / reach**2 * ((1 + gaps) * np.log1p(gaps) - gaps)
    # Each group pays for the direction and the rough size of its gap.
    return float(np.maximum(exponents - np.log1p(exponents) / 2 - 2, -1).sum())


def p_value(
    tally: Array, log_choices: float, row_weight: float = 1.0, reach: float | None = None
) -> float:
    """For a tally by (group, measure, class) that was the best of exp(`log_choices`).

    `row_weight` is the weight that counts as one observation. `reach` marks a numeric target.
    """
    weights = tally[:, WEIGHT].sum(axis=1)
    rows = np.minimum(weights / row_weight, tally[:, ROWS].sum(axis=1))
    if reach is None:
        scale = rows / np.where(weights > 0, weights, 1)
        evidence = class_evidence(tally[:, WEIGHT] * scale[:, None])
    else:
        evidence = mean_evidence(tally, rows, reach)
    return float(f"{math.exp(min(log_choices - evidence, 0)):.3g}")


def copies(columns: Sequence[Array]) -> float:
    """About how many copies of each row there are, from columns' tallies by value.

    Copies show as many values whose rows all share a target. Where each has many rows, it may as
    well be a code that decides the target, unless another column is just the same.
    """
    finest, *others = sorted(columns, key=len, reverse=True) or [np.zeros((0, 1, 1))]
    if len(finest) < _MANY_VALUES or not _values_share_targets(finest):
        return 1.0
    per_value = float(finest[:, ROWS].sum() / len(finest))
    has_twin = any(
        len(each) >= 0.9 * len(finest) and _values_share_targets(each) for each in others[:1]
    )
    return per_value if per_value <= _FEW_COPIES or (has_twin and _is_scattered(finest)) else 1.0


def _values_share_targets(cells: Array) -> bool:
    rows = cells[:, ROWS]
    if cells.shape[1] > 2:  # a numeric target
        sums, squares, weights = (cells[:, measure, 0] for measure in (SUM, SQUARES, WEIGHT))
        return bool((squares - sums**2 / np.maximum(weights, 1e-300)).sum() <= 1e-9 * squares.sum())
    minority = rows.sum(axis=1) - rows[:, rows.sum(axis=0).argmax()]
    is_mixed = np.count_nonzero(rows, axis=1) > 1
    return bool(minority[is_mixed].sum() < 0.1 * minority[rows.sum(axis=1) > 1].sum())


def _is_scattered(cells: Array) -> bool:
    """Whether neighbouring values differ in their targets about as much as any two do."""
    totals = cells[:, SUM] if cells.shape[1] > 2 else cells[:, WEIGHT]
    levels = totals / np.maximum(cells[:, WEIGHT].sum(axis=1, keepdims=True), 1e-300)
    return bool((np.diff(levels, axis=0) ** 2).mean(axis=0).sum() >= levels.var(axis=0).sum())


def log_cuttings(values: float, cuts: int) -> float:
    """The ways to place that many cuts. Fewer cuts get more of the prior."""
    gaps = max(values - 1, cuts)
    ways = math.lgamma(gaps + 1) - math.lgamma(cuts + 1) - math.lgamma(gaps - cuts + 1)
    return ways + math.log((cuts + 1) * max(cuts, 1))
