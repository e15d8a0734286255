"""The ways in which a split groups one column's values: into intervals, or into sets of levels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from oner_sql.metrics import significance
from oner_sql.metrics.sums import Sums
from oner_sql.rules.tests import Closed
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, cells_below, sum_runs

# The positions of the last two groups of every grouping.
MISSING = -2
UNSEEN = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class _BaseGrouping(ABC):
    """A grouping puts each of a histogram's slots in one group.

    The groups are, in order: each special value, the ordinary groups (intervals or sets of levels),
    the missing values, and the values that training never met.
    """

    # The ordinary group that the missing values join, if they get no rule of their own.
    missing_joins: int | None = None

    def group_sums(self, histogram: Histogram) -> Sums:
        """Return the histogram's sums by group."""
        ordinary, unseen = self._ordinary_and_unseen(histogram)
        apart = histogram.special_and_missing.array
        special, missing = apart[:-1], apart[-1:]
        groups = np.concatenate([special, ordinary, missing, unseen[None]])
        if self.missing_joins is not None:
            groups[len(special) + self.missing_joins] += groups[MISSING]
            groups[MISSING] = 0
        return histogram.sums.with_array(groups)

    def log_choices(self, groups: int, values: int) -> float:
        """Return the log of the ways to put so many values, and any missing ones, in groups."""
        if self.missing_joins is None:
            return self.log_choices_of_values(groups, values)
        return math.log(groups + 1) + self.log_choices_of_values(groups, values)

    @property
    @abstractmethod
    def is_ordered(self) -> bool:
        """Whether the ordinary groups follow the values' own order, and were not sorted."""

    @abstractmethod
    def log_choices_of_values(self, groups: int, values: int) -> float:
        """Return the log of the ways to group so many values, leaving the missing ones aside."""

    @abstractmethod
    def within_range_of(self, histogram: Histogram) -> Self:
        """Return a copy of this grouping in which values beyond the histogram's count as unseen."""

    @abstractmethod
    def _ordinary_and_unseen(self, histogram: Histogram) -> tuple[Array, Array]:
        """Return the arrays of sums of the ordinary groups, and of the unseen values."""


@dataclass(frozen=True, eq=False)
class IntervalGrouping(_BaseGrouping):
    """An interval grouping cuts an ordered column. With no cuts it has one interval."""

    cuts: Sequence[Ordinal] = ()
    closed: Closed = "right"
    # The least and the greatest training value, if values beyond them count as unseen.
    bounds: tuple[Ordinal, Ordinal] | None = None

    @property
    def is_ordered(self) -> bool:
        return True

    def log_choices_of_values(self, groups: int, values: int) -> float:
        return significance.log_cuttings(values, groups - 1)

    def within_range_of(self, histogram: Histogram) -> Self:
        filled = np.flatnonzero(histogram.rows)
        if self.bounds is not None or not len(filled):
            return self
        bounds = histogram.low.item(filled[0]), histogram.high.item(filled[-1])
        return replace(self, bounds=bounds)

    def _ordinary_and_unseen(self, histogram: Histogram) -> tuple[Array, Array]:
        cells = histogram.cells.array
        starts = cells_below(histogram.high, self.cuts, histogram.column.kind, self.closed)
        if self.bounds is None:
            return sum_runs(cells, starts), np.zeros(cells.shape[1:])
        least, greatest = self.bounds
        is_beyond = (histogram.high < least) | (histogram.low > greatest)
        within = np.where(is_beyond[:, None, None], 0.0, cells)
        return sum_runs(within, starts), cells[is_beyond].sum(axis=0)


@dataclass(frozen=True, eq=False)
class LevelGrouping(_BaseGrouping):
    """A level grouping sorts a column's levels into sets."""

    # For each cell, the number of its set, or UNSEEN for a level without training rows.
    sets: Array
    # For each cell, its place in the levels' order, if they have one. The sets then follow it.
    places: Array | None = None
    # How many of the last sets have only levels that are outside that order.
    stray_sets: int = 0

    @classmethod
    def each_alone(cls, histogram: Histogram) -> Self:
        """Return the grouping that gives every level a set of its own."""
        is_filled = histogram.rows > 0
        return cls(np.where(is_filled, np.cumsum(is_filled) - 1, UNSEEN))

    @classmethod
    def from_labels(cls, histogram: Histogram, labels: Array) -> Self:
        """Return the grouping with a set for each label, given one for each level that has rows.

        The sets are numbered in the order of their first levels.
        """
        _, first_levels, label_of_level = np.unique(labels, return_index=True, return_inverse=True)
        set_of_label = np.argsort(np.argsort(first_levels))
        sets = np.full(len(histogram.low), UNSEEN)
        sets[histogram.rows > 0] = set_of_label[label_of_level]
        return cls(sets)

    @classmethod
    def as_given(cls, histogram: Histogram, given: Sequence[Sequence[Ordinal]]) -> Self:
        """Return the user's sets. The levels that they do not name form one more."""
        named = {level: label for label, levels in enumerate(given) for level in levels}
        labels = [named.get(level, len(given)) for level in histogram.low.tolist()]
        return cls.from_labels(histogram, np.array(labels, np.intp)[histogram.rows > 0])

    def in_order(self, order: Sequence[int]) -> Self:
        """Return the same sets, numbered by these cells' order. Any other cells come last."""
        places = np.full(len(self.sets), len(order))
        places[list(order)] = np.arange(len(order))
        by_place = self.sets[np.argsort(places, kind="stable")].tolist()
        numbers = {old: new for new, old in enumerate(dict.fromkeys(s for s in by_place if s >= 0))}
        sets = np.array([numbers.get(old, UNSEEN) for old in self.sets.tolist()], dtype=np.intp)
        stray_sets = len(numbers) - 1 - int(sets[list(order)].max(initial=UNSEEN))
        return replace(self, sets=sets, places=places, stray_sets=stray_sets)

    @property
    def is_ordered(self) -> bool:
        return self.places is not None

    @property
    def cuts(self) -> Sequence[Ordinal]:
        return ()

    @property
    def set_count(self) -> int:
        return int(self.sets.max(initial=UNSEEN)) + 1

    def log_choices_of_values(self, groups: int, values: int) -> float:
        if groups >= values:
            return 0.0
        if self.is_ordered:
            return significance.log_cuttings(values, groups - 1)
        # Either every level is given its set, or those outside the largest set are named.
        outside = values - int(np.bincount(self.sets[self.sets != UNSEEN]).max())
        log_ways = min(values * math.log(groups), outside * math.log(groups * values))
        return log_ways + math.log(groups * values)

    def within_range_of(self, histogram: Histogram) -> Self:
        return self  # levels without rows are unseen already

    def _ordinary_and_unseen(self, histogram: Histogram) -> tuple[Array, Array]:
        by_set = histogram.cells.added_by(self.sets, self.set_count + 1).array
        return by_set[:UNSEEN], by_set[UNSEEN]


Grouping: TypeAlias = IntervalGrouping | LevelGrouping
