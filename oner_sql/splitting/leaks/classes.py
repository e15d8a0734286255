"""The leak test for classes: some of a column's values give one class away.

The values may be the missing ones, zero, some levels or an interval. They give a class away if
their rows are nearly all of it and hold much of it, or if they match it almost exactly.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oner_sql.metrics import contingency, significance
from oner_sql.metrics.sums import Sums, against_rest
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.leaks.checks import BY_PRESENCE, BY_VALUES, NEAR_PERFECT, LeakChecks

# The p-value that a sign needs, before allowing for the columns that were searched.
_P_VALUE_OF_A_SIGN = 0.001
# One or two odd rows are no pattern, however well they match a class as small.
_LEAST_ROWS_OF_A_PATTERN = 3

# Values are pure if the other classes have at most this share of their rows.
_STRAYS = 0.01
# Pure values need these rows, and this share of their class. An interval needs the larger share, as
# the far end of any strong column is pure.
_LEAST_ROWS = 20
_LEAST_SHARE = 0.05
_LEAST_SHARE_OF_AN_INTERVAL = 0.2
# A class is common above this many times the mean class, and rare up to the second.
_COMMON_CLASS = 1.2
_RARE_CLASS = 0.5
# Honest values are often pure in a common class, so there they need this share of it.
_LEAST_SHARE_OF_A_COMMON_CLASS = 0.5

# Values match a class if the share of it that they miss, plus their share of the other classes, is
# at most the first; or if they get fewer rows wrong than the second share of the smaller side.
_SEPARATION_LEFT = 0.06
_MISMATCH = 0.1
# Each class that is searched for takes a pass over the histogram, so only this many are.
_MOST_CLASSES_SEARCHED = 20

# Rules are near perfect if they leave the first share of the baseline's errors, or the second
# share while getting at most the third share of the rows wrong.
_ERRORS_LEFT = 0.025
_ERRORS_LEFT_IF_FEW = 0.2
_FEW_ERRORS = 0.01
# A share, or a chance, that is exactly on its limit must pass in spite of this much rounding.
_ROUNDING = 1e-9


def is_near_perfect(accuracy: float, baseline: float) -> bool:
    """Return whether an accuracy is too good to be true, given that of the commonest class."""
    left = 1 - contingency.error_reduction(accuracy, baseline)
    if left <= _ERRORS_LEFT + _ROUNDING:
        return True
    return 1 - accuracy <= _FEW_ERRORS + _ROUNDING and left <= _ERRORS_LEFT_IF_FEW


class _Values(NamedTuple):
    """Some of a column's values, which may give a class away."""

    sums: Sums
    reason: str = BY_VALUES
    # The class that they were searched for, and the log of the ways they could have been chosen.
    label: int | None = None
    log_choices: float = 0.0
    is_interval: bool = False
    # Whether they may include levels that are too small to be called pure.
    has_small_levels: bool = False


class ClassLeakChecks(LeakChecks):
    """The checks for a column of which some values give a class away."""

    def reason(self, histogram: Histogram) -> str | None:
        totals = histogram.sums.total()
        if np.count_nonzero(totals.weight_by_class) < 2:
            return None
        for values in self._values_to_try(histogram, totals):
            matches, is_pure = self._matches(values, totals), self._is_pure(values, totals)
            for label in np.flatnonzero(matches | is_pure).tolist():
                if values.label in (None, label) and self._is_beyond_chance(values, totals, label):
                    is_whole_story = matches[label] and values.reason == BY_VALUES
                    return NEAR_PERFECT if is_whole_story else values.reason
        return None

    # Which values are tried

    def _values_to_try(self, histogram: Histogram, totals: Sums) -> Iterator[_Values]:
        for slot, reason in _marked_slots(histogram):
            yield _Values(histogram.sums[slot], reason)
            yield _Values(totals - histogram.sums[slot], reason)
        for label in _classes_to_search(histogram, totals):
            yield from self._searched_values(histogram, totals, label)

    def _searched_values(self, histogram: Histogram, totals: Sums, label: int) -> Iterator[_Values]:
        """Yield the values that best match a class, and the pure ones that hold most of it."""
        slack, sizes = self.strictness.slack, against_rest(totals.weight_by_class, label)
        hits = histogram.sums.weight_by_class[:, label]
        strays = histogram.sums.weight - hits

        def best_by(worth: Array) -> _Values:
            is_chosen, log_choices = _slots_of_most_worth(histogram, worth)
            sums = histogram.sums[is_chosen].total()
            return _Values(sums, BY_VALUES, label, log_choices, histogram.ordered)

        leads = hits / sizes[1] - strays / sizes[0]
        if np.maximum(leads, 0).sum() >= 1 - 2 * _MISMATCH * slack:  # or none could match
            yield best_by(leads)._replace(has_small_levels=not histogram.ordered)

        # A stray costs half of what purity allows, so that values on that limit still gain.
        purity = hits - strays / (2 * _STRAYS * slack)
        if not histogram.ordered:
            purity[self._observations(histogram.sums.rows) < _LEAST_ROWS] = 0
        if (purity > 0).any():
            yield best_by(purity)

    # The test, for every class at once

    def _matches(self, values: _Values, totals: Sums) -> Array:
        """Return the classes of which the values hold nearly all, and little else."""
        slack, sizes = self.strictness.slack, totals.weight_by_class
        others = sizes.sum() - sizes
        hits = values.sums.weight_by_class
        missed, strays = sizes - hits, hits.sum() - hits
        separates = missed * others + strays * sizes <= _SEPARATION_LEFT * slack * sizes * others
        agrees = missed + strays < _MISMATCH * slack * np.minimum(sizes, others)
        rows = values.sums.rows_by_class
        is_pattern = np.minimum(rows, totals.rows - rows) >= _LEAST_ROWS_OF_A_PATTERN
        return np.asarray((separates | agrees) & is_pattern & (sizes > 0))

    def _is_pure(self, values: _Values, totals: Sums) -> Array:
        """Return the classes that have nearly all of the values' rows, and much of themselves."""
        slack, sizes = self.strictness.slack, totals.weight_by_class
        hits = values.sums.weight_by_class
        observations = float(self._observations(values.sums.rows))
        if observations < _LEAST_ROWS or values.has_small_levels:
            return np.zeros(len(sizes), dtype=bool)
        least_share, tolerated = _LEAST_SHARE, _STRAYS * slack + _ROUNDING
        if values.is_interval:
            least_share = _LEAST_SHARE_OF_AN_INTERVAL
            tolerated -= 1 / observations  # for the stray that its end was placed to leave out
        is_pure: Array = hits.sum() - hits <= tolerated * hits.sum()
        if not is_pure.any():
            return is_pure

        # A common class is pure by its size alone, so the others must be all but absent there.
        other_rows = totals.rows - totals.rows_by_class
        stray_rows = values.sums.rows - values.sums.rows_by_class
        share = hits / np.where(sizes > 0, sizes, np.inf)
        others_avoid = stray_rows + 1 <= _STRAYS * slack * share * other_rows
        holds_much = np.where(
            sizes > _COMMON_CLASS * _mean_class(totals),
            others_avoid & (share * slack >= _LEAST_SHARE_OF_A_COMMON_CLASS),
            share * slack >= least_share - _ROUNDING,
        )
        return np.asarray(is_pure & holds_much)

    def _observations(self, rows: Array) -> Array:
        return np.asarray(rows * self.strictness.slack / self.strictness.rows_per_observation)

    def _is_beyond_chance(self, values: _Values, totals: Sums, label: int) -> bool:
        if not self.strictness.needs_proof:
            return True
        by_side = np.stack([values.sums.rows_by_class, (totals - values.sums).rows_by_class])
        table = self._observations(against_rest(by_side, label))
        # Few columns have as many gaps as a class has rows, so an exact match is no search.
        is_exact = values.reason == BY_PRESENCE and not table[0, 0] and not table[1, 1]
        most = significance.LEVEL if is_exact else _P_VALUE_OF_A_SIGN / self.strictness.columns
        return _log_hypergeometric(table) + values.log_choices <= math.log(most) + _ROUNDING


def _mean_class(totals: Sums) -> float:
    return float(totals.weight / np.count_nonzero(totals.weight_by_class))


def _marked_slots(histogram: Histogram) -> Iterator[tuple[int, str]]:
    """Yield the slots that may mean "none", each with the reason to give if it is a leak.

    They are the missing values, the special ones, and zero or else the commonest level.
    """
    if histogram.missing.rows:
        yield -1, BY_PRESENCE
    cells = len(histogram.low)
    for slot in range(cells, cells + len(histogram.special)):
        yield slot, BY_VALUES
    if histogram.ordered and (zero := histogram.zero_cell) is not None:
        yield zero, BY_VALUES
    elif cells and not histogram.ordered:
        yield int(histogram.rows.argmax()), BY_VALUES


def _classes_to_search(histogram: Histogram, totals: Sums) -> list[int]:
    """Return the smallest classes. Of more than two, an honest interval may well hold one alone."""
    sizes = totals.weight_by_class
    is_searched = sizes > 0
    if histogram.ordered and np.count_nonzero(sizes) > 2:
        is_searched &= sizes <= _RARE_CLASS * _mean_class(totals)
    smallest_first = np.argsort(totals.rows_by_class, kind="stable")
    return list(smallest_first[is_searched[smallest_first]][:_MOST_CLASSES_SEARCHED].tolist())


def _slots_of_most_worth(histogram: Histogram, worth: Array) -> tuple[Array, float]:
    """Return the slots whose worth has the largest sum, and the log of the ways to pick them.

    The cells of an ordered column must form one interval.
    """
    is_chosen = worth > 0
    cells = len(histogram.low)
    if not histogram.ordered or not cells:
        return is_chosen, min(int(is_chosen.sum()) * math.log(len(worth)), len(worth) * math.log(2))
    running = np.concatenate([[0], np.cumsum(worth[:cells])])
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    is_chosen[:cells] = False
    is_chosen[start:end] = True
    return is_chosen, 2 * math.log(cells + 1) + len(worth) - cells


def _log_hypergeometric(table: Array) -> float:
    """Return the log chance of a table given its margins, which is most of an extreme tail."""
    above = [*table.sum(axis=0), *table.sum(axis=1)]
    below = [*table.ravel(), table.sum()]
    return sum(math.lgamma(n + 1) for n in above) - sum(math.lgamma(n + 1) for n in below)
