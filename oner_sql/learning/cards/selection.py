"""Chooses a card's columns on a quadratic model of the loss, which takes no statement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oner_sql.schema.ordinals import Array

# A column is taken for a copy if the others explain all but this share of its evidence.
_LEAST_NOVELTY = 0.02
# Gains that agree to this share tie, whatever order the engine added in. The first column wins.
_TOLERANCE = 1e-9


class _Trial(NamedTuple):
    """Some columns, and what they gain beyond the least that so many must."""

    worth: float
    columns: list[int]


@dataclass(frozen=True)
class Quadratic:
    """A quadratic says what any coefficients `b` gain, in nats: `pull @ b - b @ H @ b / 2`.

    `pull` is the gain's gradient where all coefficients are 0, and H is the Hessian with the ridge
    on its diagonal. Position 0 is the intercept, which is always in the model, and columns are
    known by their positions from 1.
    """

    pull: Array
    hessian: Array
    ridge: float

    def less(self, amounts: Array) -> "Quadratic":
        """Return the quadratic with so much taken off what each unit of a coefficient gains."""
        return Quadratic(self.pull - amounts, self.hessian, self.ridge)

    def gain(self, coefficients: Array) -> float:
        curved = coefficients @ self.hessian @ coefficients
        shrunk = self.ridge * coefficients[1:] @ coefficients[1:]
        return float(self.pull @ coefficients - (curved + shrunk) / 2)

    def best(self, columns: Sequence[int]) -> Array:
        """Return the best coefficients, with those of all other columns at zero."""
        used = [0, *columns]
        matrix = self.hessian[np.ix_(used, used)] + np.diag([0, *[self.ridge] * len(columns)])
        coefficients = np.zeros(len(self.pull))
        coefficients[used] = np.linalg.solve(matrix, self.pull[used])
        return coefficients

    def best_in_order(self, columns: Sequence[int]) -> Array:
        """Return the same, without any column whose points would run against its own evidence."""
        coefficients = self.best(columns)
        if (coefficients[list(columns)] > 0).all():
            return coefficients
        worst = min(columns, key=lambda column: coefficients[column])
        return self.best_in_order([column for column in columns if column != worst])

    def novel_columns(self, chosen: Sequence[int]) -> list[int]:
        """Return the other columns, less those that are as good as copies of the chosen."""
        own = self._left_by([0])
        is_novel = (self._left_by([0, *chosen]) > _LEAST_NOVELTY * own) & (own > 0)
        return [at for at in np.flatnonzero(is_novel).tolist() if at and at not in chosen]

    def _left_by(self, used: list[int]) -> Array:
        """Return the variance of each column that these do not explain."""
        across = self.hessian[used]
        explained = across * np.linalg.solve(self.hessian[np.ix_(used, used)], across)
        return np.asarray(np.diag(self.hessian) - explained.sum(axis=0))


def additions(
    quadratic: Quadratic, given: Sequence[int], most: int, least_gain: float
) -> list[int]:
    """Return up to so many more columns, each of which adds `least_gain` to all the others.

    Each step takes the column that adds most, and then lets go of any that it has made needless.
    """

    def worth(added: Sequence[int]) -> _Trial:
        coefficients = quadratic.best_in_order([*given, *added])
        kept = [column for column in added if coefficients[column]]
        return _Trial(quadratic.gain(coefficients) - least_gain * len(kept), kept)

    current = worth([])
    while len(current.columns) < most:
        novel = quadratic.novel_columns([*given, *current.columns])
        larger = _best((worth([*current.columns, new]) for new in novel), current)
        if larger is current:
            break
        current = _best(map(worth, _without_one(larger.columns, larger.columns[:-1])), larger)
    return current.columns


def needed(
    quadratic: Quadratic, columns: Sequence[int], doubtful: Sequence[int], least_gain: float
) -> list[int]:
    """Return the columns, less those of the doubtful ones that do not add `least_gain`."""

    def worth(kept: Sequence[int]) -> _Trial:
        gain = quadratic.gain(quadratic.best_in_order(kept))
        return _Trial(gain - least_gain * len(kept), list(kept))

    current = worth(columns)
    smaller = _best(map(worth, _without_one(columns, doubtful)), current)
    if smaller is current:
        return current.columns
    return needed(
        quadratic, smaller.columns, [c for c in doubtful if c in smaller.columns], least_gain
    )


def _without_one(columns: Sequence[int], among: Sequence[int]) -> list[list[int]]:
    """Return the columns with each of some left out in turn, the last of those first."""
    return [[column for column in columns if column != gone] for gone in reversed(among)]


def _best(trials: Iterable[_Trial], so_far: _Trial) -> _Trial:
    for trial in trials:
        if trial.worth > so_far.worth + _TOLERANCE * (abs(so_far.worth) + 1):
            so_far = trial
    return so_far
