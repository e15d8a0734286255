"""The methods of R's `optbin`: one cut between each two classes that are neighbours by mean."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from oner_sql.metrics.contingency import total_entropy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.methods.points import NumberLine

# These six are as in R's `glm`, whose results `logreg` reproduces.
_EPSILON = 2.0**-52
_MAX_LOG_ODDS = 30
_STARTING_ODDS = 3
_MAX_ITERATIONS = 25
_DEVIANCE_TOLERANCE = 1e-8
_DEVIANCE_OFFSET = 0.1

# Entropies that differ by less than this are a tie, which the first split wins.
_ENTROPY_TOLERANCE = 1e-13


class ClassPair(Struct, frozen=True):
    """A class pair holds the cells that have either of two classes, the lower mean's first."""

    low: Array
    high: Array
    # By (cell, class).
    weight_by_class: Array
    means: tuple[float, float]


# Returns the position of the cut between two classes.
PairCutter: TypeAlias = Callable[[ClassPair], float]


def raw_cuts(cut_pair: PairCutter, line: NumberLine) -> list[float]:
    """Return an unrounded cut between each two classes that are neighbours by mean."""
    means = _class_means(line)
    if len(means) == 1 and cut_pair is logreg:
        return list(means.values())
    classes_by_mean = sorted(means, key=lambda label: means[label])
    cuts = []
    for lower, upper in pairwise(classes_by_mean):
        weight_by_class = line.weight_by_class[:, [lower, upper]]
        has_either = weight_by_class.any(axis=1)
        pair = ClassPair(
            low=line.low[has_either],
            high=line.high[has_either],
            weight_by_class=weight_by_class[has_either],
            means=(means[lower], means[upper]),
        )
        cuts.append(cut_pair(pair))
    return cuts


def _class_means(line: NumberLine) -> dict[int, float]:
    """Return the mean value of each class that has any weight."""
    totals = line.weight_by_class.sum(axis=0)
    centres = line.centres
    means = {}
    for label in np.flatnonzero(totals).tolist():
        weighted_sum = np.sum(centres * line.weight_by_class[:, label], dtype=np.longdouble)
        means[label] = float(weighted_sum / totals[label])
    return means


def naive(pair: ClassPair) -> float:
    """Return the point halfway between the two classes' means."""
    return sum(pair.means) / 2


def logreg(pair: ClassPair) -> float:
    """Return the point between the means where a logistic regression gives even odds.

    It is fitted by iteratively reweighted least squares, step for step as in R. Classes that do
    not overlap have no best fit, so the answer then depends on where the iteration stops.
    """
    # There is one observation for each class in each cell.
    cell, is_upper = np.nonzero(pair.weight_by_class)
    if cell[0] == cell[-1]:
        return naive(pair)
    x = (pair.low[cell] + pair.high[cell]) / 2
    rows = pair.weight_by_class[cell, is_upper]

    log_odds = np.where(is_upper, math.log(_STARTING_ODDS), -math.log(_STARTING_ODDS))
    fit = _logistic_fit(log_odds, is_upper, rows)
    for _ in range(_MAX_ITERATIONS):
        response = log_odds + (is_upper - fit.probability) / fit.gradient
        weights = rows * fit.gradient**2 / (fit.probability * (1 - fit.probability))
        mean_x, mean_response, slope = _least_squares(x, response, weights)
        log_odds = mean_response + slope * (x - mean_x)
        previous_deviance = fit.deviance
        fit = _logistic_fit(log_odds, is_upper, rows)
        change = abs(fit.deviance - previous_deviance) / (abs(fit.deviance) + _DEVIANCE_OFFSET)
        if change < _DEVIANCE_TOLERANCE:
            break
    if slope == 0 or not math.isfinite(slope):
        return naive(pair)
    even_odds_at = float(mean_x - mean_response / slope)
    lower_mean, upper_mean = pair.means
    return min(max(even_odds_at, lower_mean), upper_mean)


class _LogisticFit(NamedTuple):
    # For each observation: the probability of the upper class, and its derivative by the log odds.
    probability: Array
    gradient: Array
    deviance: float


def _logistic_fit(log_odds: Array, is_upper: Array, rows: Array) -> _LogisticFit:
    """Return the probabilities that these log odds give, and how badly they fit the classes."""
    odds = np.exp(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
    is_extreme = np.abs(log_odds) > _MAX_LOG_ODDS
    odds[is_extreme] = _EPSILON ** -np.sign(log_odds[is_extreme])
    probability = odds / (1 + odds)
    gradient = np.where(is_extreme, _EPSILON, odds / (1 + odds) ** 2)
    likelihood = np.where(is_upper, probability, 1 - probability)
    deviance = -2 * np.sum(rows * np.log(likelihood))
    return _LogisticFit(probability, gradient, deviance)


def _least_squares(x: Array, y: Array, weights: Array) -> tuple[float, float, float]:
    """Return the weighted regression line of y on x, as x's mean, y's mean and the slope."""
    shares = weights / weights.sum()
    mean_x = np.sum(shares * x)
    mean_y = np.sum(shares * y)
    weighted_deviations = shares * (x - mean_x)
    covariance = np.sum(weighted_deviations * (y - mean_y))
    variance = np.sum(weighted_deviations * (x - mean_x))
    return mean_x, mean_y, covariance / variance


def infogain(pair: ClassPair) -> float:
    """Return the cut that leaves the least entropy. Unlike R, this tries every cut."""
    left = np.cumsum(pair.weight_by_class, axis=0)
    totals = left[-1]
    right = np.maximum(totals - left, 0)
    entropy = (total_entropy(left) + total_entropy(right)) / totals.sum()
    is_best = entropy <= entropy.min() + _ENTROPY_TOLERANCE
    last_on_left = int(np.argmax(is_best))
    # R cuts on a value that both classes share, and otherwise halfway to the next.
    is_shared = pair.weight_by_class[last_on_left].all()
    if is_shared or last_on_left == len(left) - 1:
        return float(pair.high[last_on_left])
    return float((pair.high[last_on_left] + pair.low[last_on_left + 1]) / 2)
