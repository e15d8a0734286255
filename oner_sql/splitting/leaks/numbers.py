"""The leak test for an amount: a column gives away whether it is zero, its size, or its rank."""

from dataclasses import replace

import numpy as np

from oner_sql.metrics.arrays import pairs_in_order
from oner_sql.metrics.measures import r_squared
from oner_sql.metrics.sums import MomentSums
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, even_starts, merge_runs, sum_runs
from oner_sql.splitting.leaks.checks import BY_PRESENCE, NEAR_PERFECT, LeakChecks
from oner_sql.splitting.leaks.classes import ClassLeakChecks

# The share of the target's variance that a leak leaves, and how far its rank correlation is from 1.
_VARIANCE_LEFT = 0.02
_DISORDER = 0.1
# Those checks have no p-value, so they need this many rows instead.
_LEAST_ROWS = 30
_LEAST_ROWS_OF_A_GROUP = 3
# Single rows would explain any target, so values are merged into runs of at least about this many
# rows. The variance is taken in at most the second number of runs, and the ranks in the third.
_ROWS_IN_A_RUN = 4
_MOST_RUNS = 2_000
_MOST_RUNS_RANKED = 48
# Sums of squares that cancel to within this share hold nothing but rounding.
_CANCELLED = 1e-11
# tanh(z times this) is near to 2 Φ(z) - 1, where Φ is the normal distribution function.
_TANH_SCALE = 0.85

_BY_ZEROS = "it gives away whether the target is zero"


class NumberLeakChecks(LeakChecks):
    """The checks for a column that tells a number's variance, its order or its zeros."""

    def reason(self, histogram: Histogram) -> str | None:
        sums = MomentSums.of(histogram.sums)
        if self._explains_the_variance(histogram):
            has_one_value = len(histogram.low) == 1 and not histogram.pooled.any()
            return BY_PRESENCE if has_one_value else NEAR_PERFECT
        # A heavy tail hides a copy from that check, but not from the ranks.
        if histogram.ordered and (
            self._has_the_same_order(histogram) or self._follows_row_by_row(histogram)
        ):
            return NEAR_PERFECT
        if not sums.has_zeros:
            return None
        of_zeros = ClassLeakChecks(self.strictness).reason(replace(histogram, sums=sums.by_zero()))
        return of_zeros if of_zeros in (None, BY_PRESENCE) else _BY_ZEROS

    def _observations(self, sums: MomentSums) -> float:
        return float(sums.rows.sum()) / self.strictness.rows_per_observation

    def _explains_the_variance(self, histogram: Histogram) -> bool:
        cells = MomentSums.of(histogram.cells[histogram.rows > 0])
        if histogram.ordered and len(cells):
            runs = int(min(self._observations(cells) // _ROWS_IN_A_RUN, _MOST_RUNS))
            cells = merge_runs(cells, even_starts(cells.rows, runs))
        groups = MomentSums.concatenated([cells, MomentSums.of(histogram.special_and_missing)])
        # One extreme row in a group of its own would explain nearly all.
        groups = groups[(groups.rows >= _LEAST_ROWS_OF_A_GROUP) & (groups.weight > 0)]
        observations = self._observations(groups)
        if observations < _LEAST_ROWS:
            return False
        explained = _adjusted_r2(groups, observations)
        return explained >= 1 - _VARIANCE_LEFT * self.strictness.slack

    def _has_the_same_order(self, histogram: Histogram) -> bool:
        """Return whether the column's values, but for zero, put the rows in the target's order."""
        is_used = histogram.cells.weight > 0
        if histogram.zero_cell is not None:  # which may stand for "none"
            is_used[histogram.zero_cell] = False
        cells = MomentSums.of(histogram.cells[is_used])
        observations = self._observations(cells)
        if observations < _LEAST_ROWS:
            return False
        starts = even_starts(
            cells.rows, int(min(observations // _ROWS_IN_A_RUN, _MOST_RUNS_RANKED))
        )
        values = sum_runs(np.where(histogram.pooled[is_used], 2, 1), starts)
        correlation = _rank_correlation(merge_runs(cells, starts), is_one_value=values == 1)
        return abs(correlation) >= 1 - _DISORDER * self.strictness.slack

    def _follows_row_by_row(self, histogram: Histogram) -> bool:
        """Return whether the target nearly always rises from one row to the next, or falls.

        A few wrong values spoil the variance of every run, but not this.
        """
        rows = MomentSums.of(histogram.cells[(histogram.rows == 1) & (histogram.cells.weight > 0)])
        if self._observations(rows) < _LEAST_ROWS:
            return False
        rises = np.sign(np.diff(rows.deviations / rows.weight))
        return bool(abs(rises.mean()) >= 1 - _DISORDER * self.strictness.slack)


def _adjusted_r2(groups: MomentSums, observations: float) -> float:
    """Return the share of the variance that the groups explain, allowing for their number."""
    overall = groups.total()
    if overall.squared_errors <= _CANCELLED * overall.squares or observations < 2 * len(groups):
        return 0.0
    within_groups = groups.squared_errors.sum() / (observations - len(groups))
    return float(r_squared(within_groups, overall.squared_errors / (observations - 1)))


def _rank_correlation(runs: MomentSums, is_one_value: Array) -> float:
    """Return about Kendall's tau between the column and the target, from runs in order.

    The target is taken to be normal within each run. Pairs of rows whose targets are equal do not
    count, and nor do those within a run of several values, whose order is not known.
    """
    weights = runs.weight
    means = runs.deviations / weights
    rounding = _CANCELLED * runs.squares / weights
    variances = np.maximum(runs.squared_errors / weights, 0)
    variances[variances <= rounding] = 0

    earlier, later = pairs_in_order(len(runs))
    rises = means[later] - means[earlier]
    spreads = np.sqrt(variances[later] + variances[earlier])
    is_tie = (spreads == 0) & (rises**2 <= rounding[later])
    shares = weights / weights.sum()
    pairs = np.where(is_tie, 0, shares[later] * shares[earlier])
    agreement = np.sign(rises)
    is_spread = spreads > 0
    agreement[is_spread] = np.tanh(_TANH_SCALE * rises[is_spread] / spreads[is_spread])
    # The column cannot order the rows that share its value.
    unordered = float((shares[is_one_value & (variances > 0)] ** 2).sum()) / 2
    counted = float(pairs.sum()) + unordered
    return float(pairs @ agreement) / counted if counted else 0.0
