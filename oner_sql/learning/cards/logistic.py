"""A logistic regression by Newton's method, which takes a statement for each step.

The first steps also bring columns in, a few at a time, as what a column adds is judged best where
the others have already been fitted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oner_sql.learning.cards import selection
from oner_sql.learning.cards.selection import Quadratic
from oner_sql.learning.cards.shortlist import Shortlist, least_gain
from oner_sql.schema.ordinals import Array

MOST_STEPS = 12
# The share of the card's columns that may be in by each of the steps that choose.
_SHARES_BY_STEP = (0.6, 1.0, 1.0)
# As in scikit-learn, the loss has half the square of each factor added. That keeps points finite
# where the classes are perfectly separated.
_RIDGE = 1.0
# The method has settled once a step gains less than so many nats, or this share of the loss.
_SETTLED_NATS = 0.05
_SETTLED_SHARE = 1e-4
# A step that could take a row's log odds past this is halved untried, as EXP could overflow.
_LARGEST_LOGIT = 300
# A quadratic can tell what a column is worth only if it moves no row's log odds further than this.
_TRUSTED_LOGIT = 1.5


class _Point(NamedTuple):
    """Some coefficients, with the penalised loss there and its quadratic about them."""

    coefficients: Array
    loss: float
    quadratic: Quadratic

    @property
    def columns(self) -> list[int]:
        return _in_use(self.coefficients)


def coefficients(listed: Shortlist, max_features: int, rate: float) -> Array:
    """Return the intercept, and each listed column's factor, which is 0 unless it was chosen."""
    listed.counter.keep(listed.columns)
    only_intercept = np.zeros(len(listed.columns) + 1)
    only_intercept[0] = math.log(rate / (1 - rate))
    start = _point(listed, only_intercept, is_choosing=True)
    return _Descent(listed, max_features, start.loss).from_start(start, rate)


def _in_use(coefficients: Array) -> list[int]:
    return [position for position in np.flatnonzero(coefficients).tolist() if position]


def _point(listed: Shortlist, coefficients: Array, is_choosing: bool) -> _Point:
    """Return a point whose quadratic is in the columns in use or, to choose, in all of them."""
    size = len(coefficients)
    used = list(range(size)) if is_choosing else [0, *_in_use(coefficients)]
    sums = listed.counter.sums([listed.columns[at - 1] for at in used[1:]], coefficients[used])
    pull, hessian = np.zeros(size), np.zeros((size, size))
    pull[used] = sums.residuals + sums.hessian @ coefficients[used]
    hessian[np.ix_(used, used)] = sums.hessian
    penalty = (
        _RIDGE * coefficients[1:] @ coefficients[1:] / 2 + listed.level_optimism @ coefficients
    )
    return _Point(coefficients, sums.loss + float(penalty), Quadratic(pull, hessian, _RIDGE))


@dataclass(frozen=True)
class _Descent:
    """A descent takes Newton's steps, and halves any that does much worse than was foreseen."""

    listed: Shortlist
    max_features: int
    loss_with_no_columns: float

    def from_start(self, start: _Point, rate: float) -> Array:
        current, allowed_rise, step = start, 0.0, 1
        proposed = _first_guess(start.quadratic, self._columns_for(start, step=0), rate)
        for _ in range(MOST_STEPS):  # a step that is halved takes a statement too
            if not _in_use(proposed):
                return proposed
            while np.abs(proposed) @ self.listed.largest_values > _LARGEST_LOGIT:
                proposed = (proposed + current.coefficients) / 2
            reached = _point(self.listed, proposed, self._has_room(step, _in_use(proposed)))
            if reached.loss > current.loss + allowed_rise + self._negligible:
                proposed = (proposed + current.coefficients) / 2
                continue
            current = reached
            proposed, allowed_rise = self._newtons_step(current, step)
            if self._has_settled(current, proposed, step):
                return proposed
            step += 1
        return current.coefficients

    @property
    def _negligible(self) -> float:
        return max(_SETTLED_NATS, _SETTLED_SHARE * self.loss_with_no_columns)

    def _newtons_step(self, current: _Point, step: int) -> tuple[Array, float]:
        """Return the next coefficients, and how far letting columns go may raise the loss."""
        quadratic = current.quadratic.less(self.listed.level_optimism)
        proposed = quadratic.best_in_order(self._columns_for(current, step))
        foreseen_rise = quadratic.gain(current.coefficients) - quadratic.gain(proposed)
        return proposed, 2 * max(foreseen_rise, 0)

    def _has_settled(self, current: _Point, proposed: Array, step: int) -> bool:
        """Return whether the columns are final, and the proposed step gains next to nothing."""
        if _in_use(proposed) != current.columns:
            return False
        may_choose_again = step + 1 < len(_SHARES_BY_STEP)
        if may_choose_again and not self._has_room(step, current.columns):
            return False  # only the limit kept more columns out
        change = proposed - current.coefficients
        return bool(change @ current.quadratic.hessian @ change / 2 < self._negligible)

    def _most(self, step: int) -> int:
        """Return how many columns may be in after a step that chooses."""
        return math.ceil(_SHARES_BY_STEP[step] * self.max_features)

    def _has_room(self, step: int, columns: Sequence[int]) -> bool:
        return step < len(_SHARES_BY_STEP) and len(columns) < self._most(step)

    def _columns_for(self, point: _Point, step: int) -> list[int]:
        """Return the columns for the next step. One that leaves keeps its place until then."""
        listed, least = self.listed, least_gain(self.loss_with_no_columns)
        # A weak column must still gain once all its optimism is taken off. For a strong one the
        # quadratic is too rough to say, so it stays, and pays only what the final fit charges.
        is_weak = point.coefficients * listed.largest_values <= _TRUSTED_LOGIT
        quadratic = point.quadratic.less(np.where(is_weak, listed.optimism, listed.level_optimism))
        doubtful = [column for column in point.columns if is_weak[column]]
        kept = selection.needed(quadratic, point.columns, doubtful, least)
        if not self._has_room(step, point.columns):
            return kept
        room = self._most(step) - len(point.columns)
        return kept + selection.additions(quadratic, kept, room, least)


def _first_guess(at_no_columns: Quadratic, chosen: Sequence[int], rate: float) -> Array:
    """Return factors that take each column's evidence in full, less what it shares with others.

    This is Fisher's linear discriminant: the gap between the classes' mean evidence, which is
    about its variance within them, over the covariance within them. The factors are all 1 where
    the columns are independent within each class, which is then the answer. Newton's own first
    step would overshoot far where a class is rare.
    """
    intercept, hessian = math.log(rate / (1 - rate)), at_no_columns.hessian
    residuals = at_no_columns.pull - hessian[0] * intercept
    between_classes = np.outer(residuals, residuals) * rate * (1 - rate)
    within = hessian - (np.outer(hessian[0], hessian[0]) + between_classes) / hessian[0, 0]
    within[0], within[:, 0] = 0, 0  # the intercept plays no part here
    within[0, 0] = 1
    guess = Quadratic(np.diag(within) + _RIDGE, within, _RIDGE).best_in_order(chosen)
    guess[0] = intercept
    return guess
