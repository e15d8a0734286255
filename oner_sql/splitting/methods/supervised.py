"""The methods of R's `optbin`: one cut between each two classes that are neighbours by mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oner_sql.metrics.stats import total_entropy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.methods.points import Line

_EPSILON = 2.0**-52
_MAX_LOG_ODDS = 30
_MAX_REGRESSIONS = 25


@dataclass(frozen=True)
class Pair:
    """The cells that hold either of two classes. The first class has the lower mean."""

    low: Array
    high: Array
    statistics: Array
    means: tuple[float, float]


def raw_cuts(between: Callable[[Pair], float], line: Line) -> list[float]:
    totals = line.statistics.sum(axis=0)
    centres = line.centres
    means = {
        label: float(
            np.sum(centres * line.statistics[:, label], dtype=np.longdouble) / totals[label]
        )
        for label in np.flatnonzero(totals).tolist()
    }
    if len(means) == 1 and between is logreg:
        return list(means.values())
    cuts = []
    for lower, upper in pairwise(sorted(means, key=means.__getitem__)):
        statistics = line.statistics[:, [lower, upper]]
        held = statistics.any(axis=1)
        pair = Pair(line.low[held], line.high[held], statistics[held], (means[lower], means[upper]))
        cuts.append(between(pair))
    return cuts


def naive(pair: Pair) -> float:
    return sum(pair.means) / 2


def logreg(pair: Pair) -> float:
    """Where the odds are even, by R's own iteration: classes that separate have no best fit."""
    cell, is_upper = np.nonzero(pair.statistics)
    if cell[0] == cell[-1]:
        return naive(pair)
    x, rows = (pair.low[cell] + pair.high[cell]) / 2, pair.statistics[cell, is_upper]

    def fit_of(log_odds: Array) -> tuple[Array, Array, float]:
        odds = np.exp(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
        extreme = np.abs(log_odds) > _MAX_LOG_ODDS
        odds[extreme] = _EPSILON ** -np.sign(log_odds[extreme])
        chance = odds / (1 + odds)
        gradient = np.where(extreme, _EPSILON, odds / (1 + odds) ** 2)
        return chance, gradient, -2 * np.sum(rows * np.log(np.where(is_upper, chance, 1 - chance)))

    log_odds = np.where(is_upper, math.log(3), -math.log(3))
    chance, gradient, deviance = fit_of(log_odds)
    for _ in range(_MAX_REGRESSIONS):
        response = log_odds + (is_upper - chance) / gradient
        weights = rows * gradient**2 / (chance * (1 - chance))
        weights /= weights.sum()
        mean_x, mean_response = np.sum(weights * x), np.sum(weights * response)
        leverage = weights * (x - mean_x)
        slope = np.sum(leverage * (response - mean_response)) / np.sum(leverage * (x - mean_x))
        log_odds = mean_response + slope * (x - mean_x)
        previous = deviance
        chance, gradient, deviance = fit_of(log_odds)
        if abs(deviance - previous) / (abs(deviance) + 0.1) < 1e-8:
            break
    if slope == 0 or not math.isfinite(slope):
        return naive(pair)
    return min(max(float(mean_x - mean_response / slope), pair.means[0]), pair.means[1])


def infogain(pair: Pair) -> float:
    """The split that leaves the least entropy. Unlike R, this tries every split."""
    left = np.cumsum(pair.statistics, axis=0)
    right = np.maximum(left[-1] - left, 0)
    remaining = (total_entropy(left) + total_entropy(right)) / left[-1].sum()
    split = int(np.argmax(remaining <= remaining.min() + 1e-13))
    # R cuts on a value that both classes share, and otherwise halfway to the next.
    if pair.statistics[split].all() or split == len(left) - 1:
        return float(pair.high[split])
    return float((pair.high[split] + pair.low[split + 1]) / 2)
