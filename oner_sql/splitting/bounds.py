"""Limits on what a column can gain in the whole table, from its histogram in a random sample.

A column's true best split is fixed before the sample is drawn, and the sample's best split does
at least as well on the sample. So a Chernoff bound for that one split holds for the column.

Every bound takes a risk term, which is its allowance for an unlucky sample: the smaller the risk,
the larger the term. docs/methods.md calls it S. Bounds are in the criterion's unit.
"""

import math
from typing import NamedTuple

import numpy as np

from oner_sql.schema.ordinals import Array

# A tilt is the free parameter of a Chernoff bound: a larger one inflates the sample's gain more,
# and adds less for the risk. These share the risk, so the best may be chosen after the sample.
TILTS = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5)


class CutLimits(NamedTuple):
    """The limits on the search that will cut an ordered column, which a bound must allow for."""

    # The most cuts that it can make, or None for any number.
    most: int | None
    # How many of its cuts may have no penalty.
    free_cuts: int = 0
    # Whether it always makes the best single cut.
    is_binary: bool = False


class GainEstimate(NamedTuple):
    """A gain estimate is a quick guess from a few cells, which proves nothing."""

    gain: float
    # About what the bound on the gain will be.
    bound: float


# What is known of a column whose sample cannot be used: it has no lead, and is not ruled out.
NO_ESTIMATE = GainEstimate(gain=-math.inf, bound=math.inf)


def risk_term_for(step: float, risk: float, searches: int = 1) -> float:
    """Return the risk term that keeps the chance that any of so many bounds fails within `risk`.

    `step` is the most that a sampled row counts for, unless it was certain to be drawn.
    """
    return step * math.log(searches * len(TILTS) / risk)


def tilted_gains(counts: Array, majority: int, tilts: Array) -> Array:
    """Return, by tilt, slot and class, what predicting that class gains over the majority class.

    The rows that it wins are counted up, and those that it loses are counted down. A split's true
    gain is at most the sum of its slots' tilted gains, plus the risk term over the tilt.
    """
    tilts = tilts[:, None, None]
    won = -np.log1p(-tilts) / tilts * counts
    lost = np.log1p(tilts) / tilts * counts[:, [majority]]
    gains = won - lost
    gains[..., majority] = 0
    return np.asarray(gains)


def entropy_bound(sample_gain: float, least_share: float, risk_term: float) -> float:
    """Return the most nats that a split can gain, given the share of the node's rarest class.

    The sample limits a Rényi divergence, and the largest likelihood ratio ties that to the gain.
    """
    ratio = max(1 / least_share, 2)
    return min(
        (tilt * sample_gain + risk_term)
        * (ratio * math.log(ratio) - ratio + 1)
        / ((1 - tilt) * ratio + tilt - math.pow(ratio, 1 - tilt))
        for tilt in TILTS
    )


def squared_error_bound(sample_gain: float, largest_deviation: float, risk_term: float) -> float:
    """Return the most squared error that a split can remove, by Bernstein's inequality.

    A heavy tail makes it too wide to rule anything out.
    """
    risk_term *= largest_deviation**2
    return (math.sqrt(2 * risk_term) + math.sqrt(4 * risk_term + sample_gain)) ** 2
