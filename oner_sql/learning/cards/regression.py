"""The regression that chooses a card's columns, and gives each one's evidence its factor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from oner_sql.counting.products import ProductCounter, statements_for
from oner_sql.engines.base import Engine
from oner_sql.learning.cards import logistic, selection, shortlist
from oner_sql.learning.cards.evidence import ColumnEvidence
from oner_sql.learning.cards.shortlist import CHALLENGERS, SPARE_COLUMNS, Shortlist
from oner_sql.schema.ordinals import Array


class Regression(NamedTuple):
    """The factor of each column that was chosen, by its position among the candidates."""

    factors: dict[int, float]
    # For a mean, the root of the mean squared error that is left.
    typical_error: float = 0.0


def regress(
    counter: ProductCounter,
    candidates: Sequence[ColumnEvidence],
    max_features: int,
    rate: float | None,
) -> Regression:
    """Return the regression on the counter's columns. `rate` is the overall one, or None."""
    if not candidates:
        return Regression({})
    listed, typical_error = shortlist.shortlist(counter, candidates, max_features), 0.0
    if rate is None:
        coefficients, typical_error = _least_squares(listed, max_features)
    else:
        coefficients = logistic.coefficients(listed, max_features, rate)
    by_column = zip(listed.columns, coefficients[1:].tolist(), strict=True)
    return Regression({at: factor for at, factor in by_column if factor > 0}, typical_error)


def most_reads(engine: Engine, candidates: int, max_features: int, is_rate: bool) -> int:
    """Return in how many statements at most a regression reads the source."""
    listed = min(max_features + SPARE_COLUMNS, candidates)
    challenges = shortlist.challenges(candidates, max_features)
    shortlisting = challenges * statements_for(engine, listed + CHALLENGERS)
    if is_rate and engine.keeps_rows:
        return shortlisting + 1
    steps = 1 + logistic.MOST_STEPS if is_rate else 1
    return shortlisting + steps * statements_for(engine, listed)


def _least_squares(listed: Shortlist, max_features: int) -> tuple[Array, float]:
    """Return the coefficients and the typical error, all from one statement's sums."""
    sums = listed.counter.sums(listed.columns, None)
    least_gain = shortlist.least_gain(loss=sums.hessian[0, 0] / 2)

    def solved(variance: float) -> Array:
        quadratic = shortlist.of_least_squares(sums, variance)
        chosen = selection.additions(quadratic.less(listed.optimism), [], max_features, least_gain)
        return quadratic.less(listed.level_optimism).best_in_order(chosen)

    # A gain in nats depends on the variance that is left, which a first round finds.
    first = solved(shortlist.variance_left(sums, None))
    coefficients = solved(shortlist.variance_left(sums, first))
    return coefficients, math.sqrt(shortlist.variance_left(sums, coefficients))
