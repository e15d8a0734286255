"""The signs in a column's histogram that it gives the answer away. Each must be beyond chance."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from oner_sql.metrics import contingency, significance
from oner_sql.metrics.measures import r_squared
from oner_sql.metrics.sums import MomentSums, Sums, against_rest
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, even_starts, merge_runs

NEAR_PERFECT = "it predicts almost perfectly"
_BY_PRESENCE = "whether it is missing gives the answer away"
_RARE_CLASS = "it picks out a rare class almost perfectly"

# A sample only says which columns to count in full, so it lets this many times the errors pass.
_SAMPLE_SLACK = 3
# The p-value that a sign needs, before allowing for the columns that were searched.
_P_VALUE_OF_A_SIGN = 0.001
# One or two odd rows are no pattern, however well they match a class as small.
_LEAST_ROWS_OF_A_PATTERN = 3

# Rules are near perfect if they leave the first share of the baseline's errors, or the second
# share while getting at most the third share of the rows wrong.
_ERRORS_LEFT = 0.025
_ERRORS_LEFT_IF_FEW = 0.2
_FEW_ERRORS = 0.01

# Presence marks a class out if it gets fewer rows wrong than this share of the smaller side.
_MISMATCH = 0.1
# Presence is met in one class alone if other classes add at most the first share to its rows,
# and those are at least the second share of the class, and this many.
_STRAYS = 0.01
_LEAST_SHARE_OF_THE_CLASS = 0.05
_LEAST_ROWS_IN_ONE_CLASS = 10
# Honest columns are also met alone in a class with a larger share than this.
_COMMON_CLASS = 0.6
# Values pick out a rare class if their recall less their false positive rate is this near to 1.
_SEPARATION_LEFT = 0.04
# Each rare class takes a pass over the histogram, so only this many are checked.
_MOST_RARE_CLASSES = 20

# The share of a numeric target's variance that a leak leaves: by its presence, and by its values.
_VARIANCE_LEFT_BY_PRESENCE = 0.1
_VARIANCE_LEFT_BY_VALUES = 0.02
# The checks on a number have no p-value, so they need this many rows instead.
_LEAST_ROWS_OF_A_NUMBER = 30
# Single rows would explain any target, so values are merged into runs of at least about this many
# rows, and into at most so many runs.
_ROWS_IN_A_RUN = 4
_MOST_RUNS = 2_000
# A copy orders the rows as the target does, but for this share of disagreement.
_DISORDER = 0.05
# Sums of squares that cancel to within this share hold nothing but rounding.
_CANCELLED = 1e-11
# A share, or a chance, that is exactly on its limit must pass in spite of this much rounding.
_SHARE_ROUNDING = 1e-12
_CHANCE_ROUNDING = 1e-9


def is_near_perfect(accuracy: float, baseline: float) -> bool:
    """Return whether an accuracy is too good to be true, given that of the commonest class."""
    left = 1 - contingency.error_reduction(accuracy, baseline)
    if left <= _ERRORS_LEFT + _SHARE_ROUNDING:
        return True
    return 1 - accuracy <= _FEW_ERRORS + _SHARE_ROUNDING and left <= _ERRORS_LEFT_IF_FEW


@dataclass(frozen=True)
class LeakChecks(ABC):
    """Leak checks look for what a column's rules cannot show. A criterion names its own.

    Each check returns the reason to give the user, or None.
    """

    # Whether the checks need a cell for each value, so that a coarse histogram will not do.
    needs_fine_cells: ClassVar[bool] = False

    # How many columns are checked, which makes a chance match likelier.
    columns: int
    # The tolerances are multiplied by this.
    slack: float = 1
    # Whether a sign must be beyond chance. In a sample, a suspicion is enough.
    needs_proof: bool = True

    @classmethod
    def for_sample(cls) -> Self:
        """Return checks that are loose enough to let no leak pass in a sample."""
        return cls(columns=1, slack=_SAMPLE_SLACK, needs_proof=False)

    def by_presence(self, histogram: Histogram) -> str | None:
        """Return a reason if the target can be told from whether the column is missing."""
        missing = histogram.missing
        if not missing.rows:
            return None
        totals = histogram.sums.total()
        present = totals - missing
        least_rows = _LEAST_ROWS_OF_A_PATTERN if self.needs_proof else 1
        if min(float(missing.rows), float(present.rows)) < least_rows:
            return None
        return _BY_PRESENCE if self._presence_tells(missing, present, totals) else None

    @abstractmethod
    def _presence_tells(self, missing: Sums, present: Sums, totals: Sums) -> bool:
        """Return whether the rows with and without a value differ too plainly."""

    @abstractmethod
    def by_values(self, histogram: Histogram) -> str | None:
        """Return a reason if the target can be told from the column's values."""


class ClassLeakChecks(LeakChecks):
    """The checks for a column whose presence marks out a class, or whose values pick one out."""

    def _presence_tells(self, missing: Sums, present: Sums, totals: Sums) -> bool:
        for side in (missing, present):
            for label in self._classes_marked_by(side, totals):
                if not self.needs_proof or self._match_is_beyond_chance(side, totals, label):
                    return True
        return False

    def _classes_marked_by(self, side: Sums, totals: Sums) -> list[int]:
        """Return the classes that these rows nearly match, or that alone hold these rows."""
        slack, sizes = self.slack, totals.weight_by_class
        hits = side.weight_by_class
        strays = hits.sum() - hits
        smaller_side = np.minimum(sizes, sizes.sum() - sizes)
        matches = sizes - hits + strays < _MISMATCH * slack * smaller_side
        is_met_alone = (
            (strays <= _STRAYS * slack * hits)
            & (hits * slack >= _LEAST_SHARE_OF_THE_CLASS * sizes)
            & (side.rows_by_class * slack >= _LEAST_ROWS_IN_ONE_CLASS)
            & (sizes <= _COMMON_CLASS * sizes.sum())
        )
        is_pattern = side.rows_by_class >= _LEAST_ROWS_OF_A_PATTERN
        return list(np.flatnonzero((matches | is_met_alone) & is_pattern).tolist())

    def _match_is_beyond_chance(self, side: Sums, totals: Sums, label: int) -> bool:
        by_side = np.stack([side.rows_by_class, totals.rows_by_class - side.rows_by_class])
        table = against_rest(by_side, label)
        # Few columns have as many gaps as a class has rows, so an exact match is no search.
        is_exact = not table[0, 0] and not table[1, 1]
        most = significance.LEVEL if is_exact else _P_VALUE_OF_A_SIGN / self.columns
        return _hypergeometric_chance(table) <= most * (1 + _CHANCE_ROUNDING)

    def by_values(self, histogram: Histogram) -> str | None:
        totals = histogram.sums.total()
        sizes = totals.weight_by_class
        half_a_mean_class = sizes.sum() / np.count_nonzero(sizes) / 2
        is_rare = (sizes > 0) & (sizes <= half_a_mean_class)
        rare = np.flatnonzero(is_rare & (totals.rows_by_class >= _LEAST_ROWS_OF_A_PATTERN))
        for label in rare[:_MOST_RARE_CLASSES].tolist():
            if self._picks_out(histogram, sizes, label):
                return _RARE_CLASS
        return None

    def _picks_out(self, histogram: Histogram, sizes: Array, label: int) -> bool:
        """Return whether some values hold nearly all of a class, and little of the others."""
        shares = against_rest(histogram.sums.weight_by_class, label) / against_rest(sizes, label)
        leads = shares[:, 1] - shares[:, 0]
        is_marked, log_choices = _slots_with_most_lead(histogram, leads)
        if 1 - leads[is_marked].sum() > _SEPARATION_LEFT * self.slack:
            return False
        if not self.needs_proof:
            return True
        rows = against_rest(histogram.sums.rows_by_class, label)
        table = np.stack([rows[is_marked].sum(axis=0), rows[~is_marked].sum(axis=0)])
        log_choices = min(log_choices, len(leads) * math.log(2)) + math.log(self.columns)
        return significance.log_bayes_factor_of_counts(table) - log_choices >= -math.log(
            _P_VALUE_OF_A_SIGN
        )


def _slots_with_most_lead(histogram: Histogram, leads: Array) -> tuple[Array, float]:
    """Return the slots whose leads have the largest sum, and the log of the ways to pick them.

    The cells of an ordered column must form one interval.
    """
    is_marked = leads > 0
    cells = len(histogram.low)
    if not histogram.ordered or not cells:
        return is_marked, int(is_marked.sum()) * math.log(len(leads))
    running = np.concatenate([[0], np.cumsum(leads[:cells])])
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    is_marked[:cells] = False
    is_marked[start:end] = True
    return is_marked, 2 * math.log(cells + 1) + len(leads) - cells


def _hypergeometric_chance(table: Array) -> float:
    """Return the chance of a table given its margins, which is nearly all of an extreme tail."""
    above = [*table.sum(axis=0), *table.sum(axis=1)]
    below = [*table.ravel(), table.sum()]
    return math.exp(sum(math.lgamma(n + 1) for n in above) - sum(math.lgamma(n + 1) for n in below))


class NumberLeakChecks(LeakChecks):
    """The checks for a column that explains nearly all of a number's variance, or its order."""

    needs_fine_cells = True

    def _presence_tells(self, missing: Sums, present: Sums, totals: Sums) -> bool:
        explained = _adjusted_r2(
            MomentSums.stacked([MomentSums.of(missing), MomentSums.of(present)])
        )
        is_enough = bool(totals.rows >= _LEAST_ROWS_OF_A_NUMBER)
        return is_enough and explained >= 1 - _VARIANCE_LEFT_BY_PRESENCE * self.slack

    def by_values(self, histogram: Histogram) -> str | None:
        if histogram.rows.sum() < _LEAST_ROWS_OF_A_NUMBER:
            return None
        is_filled = histogram.rows > 0
        cells, rows = MomentSums.of(histogram.cells[is_filled]), histogram.rows[is_filled]
        if self._explains_the_target(histogram, cells, rows):
            return NEAR_PERFECT
        # A heavy tail hides a copy from that test, but not from the order of single rows.
        if histogram.ordered and self._is_in_order(cells[(rows == 1) & (cells.weight > 0)]):
            return NEAR_PERFECT
        return None

    def _explains_the_target(self, histogram: Histogram, cells: MomentSums, rows: Array) -> bool:
        if histogram.ordered:
            runs = int(min(rows.sum() // _ROWS_IN_A_RUN, _MOST_RUNS))
            cells = merge_runs(cells, even_starts(rows, runs))
        groups = MomentSums.concatenated([cells, MomentSums.of(histogram.special_and_missing)])
        return _adjusted_r2(groups) >= 1 - _VARIANCE_LEFT_BY_VALUES * self.slack

    def _is_in_order(self, single_rows: MomentSums) -> bool:
        """Return whether the target nearly always rises from one row to the next, or falls."""
        changes = np.sign(np.diff(single_rows.deviations / single_rows.weight))
        if len(changes) < _LEAST_ROWS_OF_A_NUMBER:
            return False
        return bool(abs(changes.mean()) >= 1 - _DISORDER * self.slack)


def _adjusted_r2(groups: MomentSums) -> float:
    """Return the share of the variance that the groups explain, allowing for their number."""
    groups = groups[groups.weight > 0]
    rows, weights = groups.rows.sum(), groups.weight
    squares = groups.squares.sum()
    about_the_mean = squares - groups.deviations.sum() ** 2 / weights.sum()
    if about_the_mean <= _CANCELLED * squares or rows < 2 * len(groups):
        return 0.0
    within_groups = (groups.squares - groups.deviations**2 / weights).sum()
    return float(r_squared(within_groups / (rows - len(groups)), about_the_mean / (rows - 1)))
