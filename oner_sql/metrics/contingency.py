"""Tests, intervals and evidence on count tables. SciPy is imported late, as it is slow to load."""

import math
from typing import NamedTuple

import numpy as np

from oner_sql.metrics.arrays import sum_of_last_axis
from oner_sql.metrics.tolerances import TINY
from oner_sql.rules.stats import tidy
from oner_sql.schema.ordinals import Array

Z_95 = 1.959963984540054


class ChiSquared(NamedTuple):
    statistic: float
    df: int
    p_value: float
    # Still tells tables apart where the p-value underflows to 0.
    log_p: float


def chi_squared(table: Array) -> ChiSquared:
    """Return Pearson's test of independence, with Yates's correction for 2 by 2."""
    from scipy.special import chdtrc

    table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    if df == 0:
        return ChiSquared(0.0, 0, 1.0, 0.0)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    gaps = np.maximum(np.abs(table - expected) - (0.5 if df == 1 else 0.0), 0.0)
    statistic = math.fsum((gaps**2 / expected).ravel())
    p_value = float(chdtrc(df, statistic))
    if p_value > TINY:
        return ChiSquared(statistic, df, p_value, math.log(p_value))
    # The leading term of the incomplete gamma function's continued fraction.
    a, x = df / 2, statistic / 2
    log_p = a * math.log(x) - x - math.lgamma(a) - math.log(x - a + 1)
    return ChiSquared(statistic, df, p_value, log_p)


def binomial_tail(successes: int, trials: int, rate: float) -> float:
    """Return the chance of at least so many successes."""
    from scipy.special import betainc

    return float(betainc(successes, trials - successes + 1, rate)) if successes else 1.0


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share."""
    spread = Z_95**2 / trials
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(max(share * (1 - share), 0) * spread + spread**2 / 4) / (1 + spread)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def error_reduction(accuracy: float, baseline: float) -> float:
    """Return the share of the baseline's errors that are removed."""
    return (accuracy - baseline) / (1 - baseline) if baseline < 1 else 0.0


class Evidence(NamedTuple):
    """How well some groups tell one class from the rest."""

    weights_of_evidence: list[float]
    information_value: float


def weight_of_evidence(rows: Array, table: Array) -> Evidence | None:
    """Return each group's ln(share of the second class / share of the first), and the IV.

    `table` is the weight of the `rows`. There is no evidence unless both classes have weight.
    """
    totals = table.sum(axis=0)
    if not totals.all():
        return None
    filled = table.sum(axis=1) > 0
    lacks = table[filled] == 0
    # Half a row of each class keeps the logarithm finite.
    half_row = table.sum() / rows.sum() / 2
    shares = (table[filled] + np.where(lacks.any(axis=1), half_row, 0)[:, None]) / totals
    # In a rare class, that half row can outweigh a small group. It is no evidence for the class.
    least, most = np.where(lacks[:, 0], 0, -np.inf), np.where(lacks[:, 1], 0, np.inf)
    evidence = np.zeros(len(table))
    evidence[filled] = np.clip(np.log(shares[:, 1] / shares[:, 0]), least, most)
    information_value = float((shares[:, 1] - shares[:, 0]) @ evidence[filled])
    return Evidence([tidy(each) for each in evidence.tolist()], information_value)


def n_log_n(n: Array) -> Array:
    return np.asarray(n * np.log(np.where(n > 0, n, 1)))


def total_entropy(weights: Array) -> Array:
    """Return the entropy in nats of the classes on the last axis, times their total weight."""
    return np.asarray(n_log_n(sum_of_last_axis(weights)) - sum_of_last_axis(n_log_n(weights)))
