"""The columns that a scorecard's regression chooses among, with what it must allow for in each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oner_sql.counting.products import ProductCounter, ProductSums
from oner_sql.learning.cards import selection
from oner_sql.learning.cards.evidence import ColumnEvidence
from oner_sql.learning.cards.selection import Quadratic
from oner_sql.metrics.tolerances import TINY
from oner_sql.schema.ordinals import Array

# The sums grow with the square of the columns. So only this many more than a card may have are
# shortlisted, and the others challenge them so many at a time.
SPARE_COLUMNS = 14
CHALLENGERS = 16
# A column must add so many nats, which noise seldom does, and this share of the loss.
_NATS_TO_ENTER = 5.0
_USEFUL_SHARE = 0.0001
# With less loss than this, a table can prove few of its real columns, and does better to take weak
# ones on trust. The nats then fall with the square of its loss.
_AMPLE_LOSS = 1_200
# Even an exact fit is taken to leave this share of the target's variance.
_LEAST_VARIANCE_LEFT = 1e-6


@dataclass(frozen=True)
class Shortlist:
    """A shortlist is some of a counter's columns. Its arrays begin with the intercept's entry."""

    counter: ProductCounter
    # All the counter's columns, the strongest first, and the numbers of those on the list.
    candidates: Sequence[ColumnEvidence]
    columns: Sequence[int]

    @property
    def optimism(self) -> Array:
        """What each unit of a factor seems to gain only because these rows chose the bins.

        The values fit these rows' noise, so that gain grows in step with the factor. It is
        therefore taken off the gradient.
        """
        return np.array([0, *(each.optimism * self.counter.share for each in self._listed)])

    @property
    def level_optimism(self) -> Array:
        """The part of that which the factors themselves allow for."""
        return np.array([0, *(each.level_optimism * self.counter.share for each in self._listed)])

    @property
    def largest_values(self) -> Array:
        """The most that each unit of a factor can add to a row, or take from it."""
        return np.array([1, *(np.abs(each.values).max() for each in self._listed)])

    @property
    def _listed(self) -> list[ColumnEvidence]:
        return [self.candidates[column] for column in self.columns]


def shortlist(
    counter: ProductCounter, candidates: Sequence[ColumnEvidence], max_features: int
) -> Shortlist:
    """Return the columns that add most to each other by least squares, then the strongest."""
    size = max_features + SPARE_COLUMNS
    everyone = list(range(len(candidates)))
    kept = everyone[:size]
    for start in range(size, len(everyone), CHALLENGERS):
        pool = Shortlist(counter, candidates, kept + everyone[start : start + CHALLENGERS])
        sums = counter.sums(pool.columns, None)
        quadratic = of_least_squares(sums, variance_left(sums, None)).less(pool.optimism)
        chosen = selection.additions(quadratic, [], size, least_gain=0)
        in_turn = dict.fromkeys([*(pool.columns[at - 1] for at in chosen), *pool.columns])
        kept = sorted(list(in_turn)[:size])
    return Shortlist(counter, candidates, kept)


def challenges(candidates: int, max_features: int) -> int:
    """Return how many times the shortlist of so many columns is challenged."""
    return math.ceil(max(candidates - max_features - SPARE_COLUMNS, 0) / CHALLENGERS)


def least_gain(loss: float) -> float:
    """Return the nats that a column must add, where the loss with no columns is so many."""
    return max(_NATS_TO_ENTER * min(loss / _AMPLE_LOSS, 1) ** 2, _USEFUL_SHARE * loss)


def of_least_squares(sums: ProductSums, variance: float) -> Quadratic:
    """Return the quadratic of least squares in nats, where errors have this variance.

    It is about the target's mean, so that its gains are small numbers that compare well.
    """
    pull = sums.residuals - sums.hessian[0] * sums.residuals[0] / sums.hessian[0, 0]
    return Quadratic(pull / variance, sums.hessian / variance, ridge=0.0)


def variance_left(sums: ProductSums, coefficients: Array | None) -> float:
    """Return the variance of the errors under coefficients of that quadratic, or under none."""
    observations = float(sums.hessian[0, 0])
    squares = 2 * sums.loss - float(sums.residuals[0]) ** 2 / observations
    explained = 0.0 if coefficients is None else 2 * of_least_squares(sums, 1.0).gain(coefficients)
    return max(squares - explained, _LEAST_VARIANCE_LEFT * squares, TINY) / observations
