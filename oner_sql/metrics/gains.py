"""Gains, lift and errors, from groups of rows that share a predicted rate or mean."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from oner_sql.metrics.measures import r_squared
from oner_sql.rules.stats import Amount, Finite, Moments


@dataclass(frozen=True)
class PredictionGroup:
    """The rows that share one prediction."""

    predicted: Finite
    # Of the target or, for a rate, of whether a row is positive.
    observed: Moments
    # Set where the rows are a band of a card's scores, and `predicted` is only their mean.
    band_error: Amount | None = None

    @property
    def squared_error(self) -> float:
        """The weighted sum of the rows' squared errors."""
        if self.band_error is not None:
            return self.band_error
        seen = self.observed
        return seen.squares + seen.weight * (seen.mean - self.predicted) ** 2


class Gain(NamedTuple):
    """A group, and all those that were predicted higher."""

    predicted: float
    rows: int
    observed: float
    # These three are cumulative: the share of the weight, that of the target's total, and their
    # ratio. The last two are None unless that total is above zero.
    share: float
    captured: float | None
    lift: float | None


def merged(groups: Iterable[PredictionGroup]) -> tuple[PredictionGroup, ...]:
    """Return one group for each distinct prediction, from the highest down."""
    observed: dict[float, Moments] = {}
    for group in groups:
        if group.predicted in observed:
            observed[group.predicted] += group.observed
        else:
            observed[group.predicted] = group.observed
    return tuple(PredictionGroup(each, observed[each]) for each in sorted(observed, reverse=True))


def overall(groups: Sequence[PredictionGroup]) -> Moments:
    """Return the moments of all the groups' rows together."""
    return reduce(add, (group.observed for group in groups))


def squared_error(groups: Sequence[PredictionGroup]) -> float:
    """Return the weighted sum of the squared errors."""
    return math.fsum(group.squared_error for group in groups)


def r2(groups: Sequence[PredictionGroup]) -> float:
    """Return R². As in scikit-learn, a constant target gives 1 if it is met exactly, and else 0."""
    spread = overall(groups).squares
    error = squared_error(groups)
    if not spread:
        return 0.0 if error else 1.0
    return float(r_squared(error, spread))


def log_loss(groups: Sequence[PredictionGroup]) -> float:
    """Return the log loss. As in scikit-learn, a rate is never taken to be quite 0 or 1."""
    least = sys.float_info.epsilon
    loss = 0.0
    for group in groups:
        rate = min(max(group.predicted, least), 1 - least)
        seen = group.observed
        loss -= seen.weight * (seen.mean * math.log(rate) + (1 - seen.mean) * math.log1p(-rate))
    return loss / overall(groups).weight


def brier(groups: Sequence[PredictionGroup]) -> float:
    """Return the mean squared error of a rate. Whether a row is positive has variance p(1 - p)."""
    spread = math.fsum(g.observed.weight * g.observed.mean * (1 - g.observed.mean) for g in groups)
    return (spread + squared_error(groups)) / overall(groups).weight


def ks(groups: Sequence[PredictionGroup]) -> float | None:
    """Return the widest gap between the shares of the positive and the other rows above a rate."""
    positives = np.cumsum([g.observed.weight * g.observed.mean for g in groups])
    others = np.cumsum([g.observed.weight * (1 - g.observed.mean) for g in groups])
    if not (positives[-1] and others[-1]):
        return None
    return float(np.abs(positives / positives[-1] - others / others[-1]).max())


def cumulative(groups: Sequence[PredictionGroup]) -> list[Gain]:
    """Return a line of the gains table for each group."""
    weights = np.cumsum([group.observed.weight for group in groups])
    shares = (weights / weights[-1]).tolist()
    totals = np.cumsum([group.observed.weight * group.observed.mean for group in groups]).tolist()
    lines = []
    for group, share, total in zip(groups, shares, totals, strict=True):
        captured = lift = None
        if totals[-1] > 0:
            captured = total / totals[-1]
            lift = captured / share
        seen = group.observed
        lines.append(Gain(group.predicted, seen.rows, seen.mean, share, captured, lift))
    return lines


def in_tenths(groups: Sequence[PredictionGroup]) -> list[Gain]:
    """Return a line for each tenth of the weight. A group that spans two is divided evenly."""
    by_group = np.array(
        [
            (seen.weight, seen.rows, seen.weight * predicted, seen.weight * seen.mean)
            for predicted, seen in ((group.predicted, group.observed) for group in groups)
        ]
    )
    running = np.concatenate([np.zeros((1, 4)), np.cumsum(by_group, axis=0)]).T
    ends = np.linspace(0, running[0, -1], 11)
    by_tenth = [np.diff(np.interp(ends, running[0], each)).tolist() for each in running]
    tenths = [
        PredictionGroup(predicted / weight, Moments(round(rows), weight, total / weight, 0.0, 0.0))
        for weight, rows, predicted, total in zip(*by_tenth, strict=True)
    ]
    return cumulative(tenths)


def curve(lines: Sequence[Gain]) -> tuple[list[float], list[float]]:
    """Return the cumulative shares of the weight and of what is captured, both from zero."""
    return [0, *(line.share for line in lines)], [0, *(line.captured or 0 for line in lines)]


def lift_in_top(groups: Sequence[PredictionGroup], share: float) -> float | None:
    """Return the lift in a top share. A group that it ends in counts in part, as if at random."""
    lines = cumulative(groups)
    if lines[-1].captured is None:
        return None
    return float(np.interp(share, *curve(lines))) / share
