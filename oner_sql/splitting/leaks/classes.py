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

_MISSING_SLOT = -1

# The p-value that a sign needs, before allowing for the columns that were searched.
_P_VALUE_OF_A_SIGN = 0.001
# One or two odd rows are no pattern, however well they match a class as small.
_LEAST_ROWS_OF_A_PATTERN = 3

# Values are pure if the other classes have at most this share of their rows.
_STRAYS = 0.01
# Pure values need these rows, and this share of their class. The more freely they were chosen, the
# larger the share.
_LEAST_ROWS = 20
_LEAST_SHARE = 0.05
_LEAST_SHARE_OF_AN_INTERVAL = 0.2
_LEAST_SHARE_OF_SMALL_LEVELS = 0.4
_NEVER_PURE = math.inf
# The far end of any strong column is pure, but fades out. So beside a pure interval, among half as
# many rows, the class may have at most this share.
_MOST_SHARE_BESIDE = 0.75
# A class is common above this many times the mean class, and rare up to the second.
_COMMON_CLASS = 1.2
_RARE_CLASS = 0.5
# Honest values are often pure in a common class, or in one of three or more that is not rare. So
# there they need these shares of it.
_LEAST_SHARE_OF_A_COMMON_CLASS = 0.5
_LEAST_SHARE_OF_ONE_OF_SEVERAL = 0.3
# In a sample, the square root of some values' rows may be this much too low: four standard errors.
_SAMPLE_ERRORS = 2

# Values match a class if the share of it that they miss, plus their share of the other classes, is
# at most this. An interval leaves the second at an AUC of about 0.99.
_SEPARATION_LEFT = 0.06
_SEPARATION_LEFT_BY_AN_INTERVAL = 0.1
# They also match if they get fewer rows wrong than this share of the smaller side.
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


class _Slots(NamedTuple):
    """Some of a histogram's slots, and the log of the ways they could have been chosen."""

    mask: Array
    log_choices: float


class _Values(NamedTuple):
    """Some of a column's values, which may give a class away."""

    sums: Sums
    # Whether they are the missing values, or all the others.
    is_presence: bool = False
    # The class that they were searched for, and the log of the ways they could have been chosen.
    label: int | None = None
    log_choices: float = 0.0
    is_interval: bool = False
    # The share of a class that they must hold, if they are to give it away by being pure.
    least_share: float = _LEAST_SHARE


class ClassLeakChecks(LeakChecks):
    """The checks for a column of which some values give a class away."""

    def reason(self, histogram: Histogram) -> str | None:
        totals = histogram.sums.total()
        classes = np.count_nonzero(totals.weight_by_class)
        if classes < 2:
            return None
        for values in self._values_to_try(histogram, totals):
            matches, is_pure = self._matches(values, totals), self._is_pure(values, totals)
            for label in np.flatnonzero(matches | is_pure).tolist():
                if values.label in (None, label) and self._is_beyond_chance(values, totals, label):
                    if values.is_presence:
                        return BY_PRESENCE
                    return NEAR_PERFECT if matches[label] and classes == 2 else BY_VALUES
        return None

    # Which values are tried

    def _values_to_try(self, histogram: Histogram, totals: Sums) -> Iterator[_Values]:
        for slot in _marked_slots(histogram):
            is_presence = slot == _MISSING_SLOT
            yield _Values(histogram.sums[slot], is_presence)
            yield _Values(totals - histogram.sums[slot], is_presence)
        for label in _classes_to_search(histogram, totals):
            yield from self._searched_values(histogram, totals, label)

    def _searched_values(self, histogram: Histogram, totals: Sums, label: int) -> Iterator[_Values]:
        """Yield the values that best match a class, and the pure ones that hold most of it."""
        slack, sizes = self.strictness.slack, against_rest(totals.weight_by_class, label)
        hits = histogram.sums.weight_by_class[:, label]
        strays = histogram.sums.weight - hits

        def chosen(slots: _Slots, least_share: float) -> _Values:
            sums, log_choices = histogram.sums[slots.mask].total(), slots.log_choices
            return _Values(sums, False, label, log_choices, histogram.ordered, least_share)

        leads = hits / sizes[1] - strays / sizes[0]
        if np.maximum(leads, 0).sum() >= 1 - 2 * _MISMATCH * slack:  # or none could match
            yield chosen(_slots_of_most_worth(histogram, leads), _NEVER_PURE)

        # A stray costs half of what purity allows, so that values on that limit still gain.
        purity = hits - strays / (2 * _STRAYS * slack)
        if not (purity > 0).any():
            return
        slots = _slots_of_most_worth(histogram, purity)
        if not histogram.ordered:
            yield chosen(slots, _LEAST_SHARE_OF_SMALL_LEVELS)
            is_large = self._observations(histogram.sums.rows) >= _LEAST_ROWS
            yield chosen(_slots_of_most_worth(histogram, purity * is_large), _LEAST_SHARE)
        elif not (self.strictness.needs_proof and _fades_out(histogram, slots.mask, label)):
            yield chosen(slots, _LEAST_SHARE_OF_AN_INTERVAL)

    # The test, for every class at once

    def _matches(self, values: _Values, totals: Sums) -> Array:
        """Return the classes of which the values hold nearly all, and little else."""
        slack, sizes = self.strictness.slack, totals.weight_by_class
        others = sizes.sum() - sizes
        hits = values.sums.weight_by_class
        missed, strays = sizes - hits, hits.sum() - hits
        left = _SEPARATION_LEFT_BY_AN_INTERVAL if values.is_interval else _SEPARATION_LEFT
        separates = missed * others + strays * sizes <= left * slack * sizes * others
        agrees = missed + strays < _MISMATCH * slack * np.minimum(sizes, others)
        rows = values.sums.rows_by_class
        is_pattern = np.minimum(rows, totals.rows - rows) >= _LEAST_ROWS_OF_A_PATTERN
        return np.asarray((separates | agrees) & is_pattern & (sizes > 0))

    def _is_pure(self, values: _Values, totals: Sums) -> Array:
        """Return the classes that have nearly all of the values' rows, and much of themselves."""
        slack, sizes = self.strictness.slack, totals.weight_by_class
        hits = values.sums.weight_by_class
        observations = float(self._observations(values.sums.rows))
        if observations < _LEAST_ROWS or values.least_share == _NEVER_PURE:
            return np.zeros(len(sizes), dtype=bool)
        tolerated = _STRAYS * slack + _ROUNDING
        if values.is_interval:
            tolerated -= 1 / observations  # for the stray that its end was placed to leave out
        is_pure: Array = hits.sum() - hits <= tolerated * hits.sum()
        if not is_pure.any():
            return is_pure

        # A common class is pure by its size alone, so the others must be all but absent there.
        other_rows = totals.rows - totals.rows_by_class
        stray_rows = values.sums.rows - values.sums.rows_by_class
        share = hits / np.where(sizes > 0, sizes, np.inf)
        others_avoid = stray_rows + 1 <= _STRAYS * slack * share * other_rows
        is_common = sizes > _COMMON_CLASS * _mean_class(totals)
        if not self.strictness.needs_proof:
            share = share * (1 + _SAMPLE_ERRORS / math.sqrt(float(values.sums.rows))) ** 2
        holds_much = share >= _least_shares(values, totals, is_common) - _ROUNDING
        return np.asarray(is_pure & holds_much & (others_avoid | ~is_common))

    def _observations(self, rows: Array) -> Array:
        return np.asarray(rows * self.strictness.slack / self.strictness.rows_per_observation)

    def _is_beyond_chance(self, values: _Values, totals: Sums, label: int) -> bool:
        if not self.strictness.needs_proof:
            return True
        by_side = np.stack([values.sums.rows_by_class, (totals - values.sums).rows_by_class])
        table = self._observations(against_rest(by_side, label))
        # Few columns have as many gaps as a class has rows, so an exact match is no search.
        is_exact = values.is_presence and not table[0, 0] and not table[1, 1]
        most = significance.LEVEL if is_exact else _P_VALUE_OF_A_SIGN / self.strictness.columns
        return _log_hypergeometric(table) + values.log_choices <= math.log(most) + _ROUNDING


def _least_shares(values: _Values, totals: Sums, is_common: Array) -> Array:
    """Return the share of each class that pure values must hold."""
    sizes = totals.weight_by_class
    least = np.full(len(sizes), values.least_share)
    if np.count_nonzero(sizes) > 2 and not values.is_presence:
        is_rare = sizes <= _RARE_CLASS * _mean_class(totals)
        least[~is_rare] = max(values.least_share, _LEAST_SHARE_OF_ONE_OF_SEVERAL)
    least[is_common] = _LEAST_SHARE_OF_A_COMMON_CLASS
    return least


def _mean_class(totals: Sums) -> float:
    return float(totals.weight / np.count_nonzero(totals.weight_by_class))


def _marked_slots(histogram: Histogram) -> Iterator[int]:
    """Yield the slots that may mean "none": missing, special, and zero or the commonest level."""
    if histogram.missing.rows:
        yield _MISSING_SLOT
    cells = len(histogram.low)
    yield from range(cells, cells + len(histogram.special))
    if histogram.ordered and (zero := histogram.zero_cell) is not None:
        yield zero
    elif cells and not histogram.ordered:
        yield int(histogram.rows.argmax())


def _classes_to_search(histogram: Histogram, totals: Sums) -> list[int]:
    """Return the smallest classes. Of more than two, an honest interval may well hold one alone."""
    sizes = totals.weight_by_class
    is_searched = sizes > 0
    if histogram.ordered and np.count_nonzero(sizes) > 2:
        is_searched &= sizes <= _RARE_CLASS * _mean_class(totals)
    smallest_first = np.argsort(totals.rows_by_class, kind="stable")
    return list(smallest_first[is_searched[smallest_first]][:_MOST_CLASSES_SEARCHED].tolist())


def _slots_of_most_worth(histogram: Histogram, worth: Array) -> _Slots:
    """Return the slots whose worth has the largest sum. Ordered cells must form one interval."""
    is_chosen = worth > 0
    cells = len(histogram.low)
    if not histogram.ordered or not cells:
        by_naming = int(is_chosen.sum()) * math.log(len(worth))
        return _Slots(is_chosen, min(by_naming, len(worth) * math.log(2)))
    running = np.concatenate([[0], np.cumsum(worth[:cells])])
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    is_chosen[:cells] = False
    is_chosen[start:end] = True
    return _Slots(is_chosen, 2 * math.log(cells + 1) + len(worth) - cells)


def _fades_out(histogram: Histogram, is_chosen: Array, label: int) -> bool:
    """Return whether a class also has most of the rows on some side of an interval."""
    inside = np.flatnonzero(is_chosen[: len(histogram.low)])
    if not len(inside):
        return False
    weights = histogram.cells.weight
    hits = histogram.cells.weight_by_class[:, label]
    below, above = np.arange(inside[0])[::-1], np.arange(inside[-1] + 1, len(weights))
    for outwards in (below, above):
        last = np.searchsorted(np.cumsum(weights[outwards]), weights[inside].sum() / 2)
        beside = outwards[: last + 1]
        if hits[beside].sum() > _MOST_SHARE_BESIDE * weights[beside].sum():
            return True
    return False


def _log_hypergeometric(table: Array) -> float:
    """Return the log chance of a table given its margins, which is most of an extreme tail."""
    above = [*table.sum(axis=0), *table.sum(axis=1)]
    below = [*table.ravel(), table.sum()]
    return sum(math.lgamma(n + 1) for n in above) - sum(math.lgamma(n + 1) for n in below)
