"""The search for a column's best split, in the steps that each sort of splitter may change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar, TypeVar

import numpy as np

from oner_sql.metrics.sums import Sums
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import Options
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import reasons, resolution, stray_levels
from oner_sql.splitting.bounds import CutLimits
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.constraints import Constraints
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.groupings import MISSING, UNSEEN, Grouping, IntervalGrouping, LevelGrouping
from oner_sql.splitting.histogram import Cells, Histogram, cells_below, sum_runs
from oner_sql.splitting.methods import points
from oner_sql.splitting.runs import GroupLimits, RunSearch

_Other = TypeVar("_Other", bound="Splitter")

# More rules than any split can have. It is an integer, so that rules can be subtracted from it.
_NO_LIMIT = 10**9
# Each round counts the table again, so there are few.
_REFINEMENT_ROUNDS = 3
# Where rules are rationed, a split is also tried at each smaller size up to this. Each size takes a
# search of its own, so this allows at most ten more in a node.
_LARGEST_SMALLER_SPLIT = 11
# A group of less than an ample size must gain this many nats more than the logarithm of its
# column's values, and this share of the loss besides.
_NATS_FOR_A_SMALL_GROUP = 6
_LOSS_FOR_A_SMALL_GROUP = 0.0002
# Ordered levels are also cut into up to so many runs fewer, to leave rules for other levels.
_RULES_KEPT_FOR_STRAYS = 2
# A prediction that is on the end of its range must pass in spite of this share of rounding.
_PREDICTION_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Splitter:
    """A splitter finds each column's best split in one node, by one criterion and within limits."""

    # How many intervals or sets of levels it wants.
    fewest_groups: ClassVar[int] = 1
    most_groups: ClassVar[int] = _NO_LIMIT
    # Whether pruning may drop its splits, because they gain too little or have too many rules.
    is_prunable: ClassVar[bool] = True
    # Whether its sets of levels are always listed, so that no other kind of test may take one over.
    lists_levels: ClassVar[bool] = False

    criterion: Criterion
    options: Options
    constraints: Constraints = field(default_factory=Constraints)
    max_rules: int | None = None
    # The fewest rows that an interval or a set of levels may have. None leaves it to the criterion.
    min_rows: float | None = None
    # One with fewer rows than this is made only for evidence that is beyond chance, and matters.
    ample_rows: float = 0
    # Whose histograms it is to be given: the node's position among those that are counted
    # together, and the fold whose rows are left out.
    node_position: int = 0
    held_out: int | None = None
    # The least and the most that a group may predict, so that the splits above stay monotonic.
    prediction_range: tuple[float, float] | None = None

    @property
    def least_rows(self) -> float:
        """The fewest rows that an interval or a set of levels may have."""
        return self.criterion.least_rows if self.min_rows is None else self.min_rows

    def best_split(self, histogram: Histogram) -> Candidate | None:
        """Return the column's best split, or None if it has none. `why_no_split` then says why."""
        if self._why_unusable(histogram) is not None:
            return None
        given = self._given_grouping(histogram)
        if given is None:
            return self._search(histogram)
        candidate = self.assess(histogram, given)
        return candidate if self._keeps_to_range(candidate) else None

    def why_no_split(self, histogram: Histogram) -> str:
        """Return the reason to give for a column that has no best split."""
        reason = self._why_unusable(histogram)
        return reasons.NOT_WITHIN_LIMITS if reason is None else reason

    def assess(self, histogram: Histogram, grouping: Grouping) -> Candidate:
        """Return the split that a grouping makes, with its sums and its net gain."""
        if self.options.unseen == "null":
            grouping = grouping.within_range_of(histogram)
        groups = grouping.group_sums(histogram)
        score = float(self.criterion.score(self.criterion.statistics(groups)).sum())
        return Candidate(
            histogram.column,
            self.criterion,
            grouping,
            groups,
            is_rule=self._which_are_rules(histogram, groups),
            gain=self._net_gain(score - self.criterion.leaf_score, histogram, grouping, groups),
            values=int(np.where(histogram.pooled, histogram.rows, histogram.rows > 0).sum()),
            specials=len(histogram.special),
        )

    def recast(self, other: type[_Other], criterion: Criterion) -> _Other:
        """Return a splitter of another sort and criterion, with the same node and limits."""
        settings = {each.name: getattr(self, each.name) for each in fields(Splitter)}
        return other(**{**settings, "criterion": criterion})

    # What else learning asks of a splitter

    def check_given_cuts(self, candidate: Candidate) -> None:
        """Refuse a split whose cuts the user gave, if it breaks a limit that they gave too."""

    def for_fewer_rules(self, rules: int) -> Sequence["Splitter"]:
        """Return splitters for smaller splits than one with so many rules, if pruning needs any."""
        if self.max_rules is None:
            return ()
        largest = min(rules - 1, _LARGEST_SMALLER_SPLIT)
        return [replace(self, max_rules=size) for size in range(2, largest + 1)]

    @property
    def is_unlimited_oner(self) -> bool:
        """Whether its split is the whole model, and may have any number of rules."""
        return False

    def cut_limits(self, column: Column) -> CutLimits:
        """Return what the screening bound must know of the cuts that it could make."""
        if column in self.constraints.cuts:
            return CutLimits(most=max(len(self.constraints.cuts[column]), self.options.bin_count))
        return CutLimits(most=None if self.max_rules is None else self.max_rules - 1)

    @property
    def refinement_rounds(self) -> int:
        """How many times the cells near its cuts may be counted again, more finely."""
        return _REFINEMENT_ROUNDS

    def needs_finer_cells(self, candidate: Candidate, histogram: Histogram, behind: float) -> bool:
        """Return whether finer cells could matter to a split that is so far behind the best."""
        counts = self.criterion.counts_for_refinement(histogram.sums)
        loss = resolution.loss_at_cuts(histogram, candidate.grouping.cuts, counts)
        matters = bool(loss > resolution.TOLERATED_LOSS_AT_CUTS * counts.sum())
        return matters and behind <= self.criterion.refinement_reach * loss

    # The steps of assessing a grouping

    def _net_gain(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        return self.criterion.net_of_split(gain, histogram, grouping, groups)

    def _which_are_rules(self, histogram: Histogram, groups: Sums) -> Array:
        """Return which groups are rules: every interval, and other groups if they have rows."""
        is_rule = groups.rows > 0
        specials = len(histogram.special)
        if specials:
            is_rule[:specials] = self._which_specials_are_rules(histogram)
        if histogram.ordered:
            is_rule[specials:MISSING] = True
        return is_rule

    def _which_specials_are_rules(self, histogram: Histogram) -> Array:
        return histogram.special_sums.rows > 0

    # The steps of the search

    def _why_unusable(self, histogram: Histogram) -> str | None:
        """Return why the column cannot be split at all, or None if it can."""
        is_filled = histogram.rows > 0
        # A cell of several values counts as two, which is enough to tell it from one.
        cell_values = np.count_nonzero(is_filled) + np.count_nonzero(histogram.pooled[is_filled])
        values = cell_values + np.count_nonzero(histogram.special_sums.rows)
        if values == 0:
            return reasons.NO_VALUES
        if values == 1 and not histogram.missing.rows:
            return reasons.ONE_VALUE
        if not histogram.ordered and values > self.options.max_levels:
            return reasons.too_many_levels(self.options)
        return None

    def _given_grouping(self, histogram: Histogram) -> Grouping | None:
        """Return the grouping if it is already decided, so that there is nothing to search for."""
        level_sets = self.constraints.level_sets.get(histogram.column)
        if level_sets is None:
            return None
        given = LevelGrouping.as_given(histogram, level_sets)
        order = self.constraints.level_order(histogram)
        return given if order is None else given.in_order(order)

    def _search(self, histogram: Histogram) -> Candidate | None:
        candidates = [self.assess(histogram, each) for each in self._groupings_to_try(histogram)]
        allowed = filter(self._is_within_limits, candidates)
        return max(allowed, key=lambda each: each.gain, default=None)

    def _is_within_limits(self, candidate: Candidate) -> bool:
        if self.max_rules is not None and candidate.rules > self.max_rules:
            return False
        return self._has_rows_enough(candidate) and self._keeps_to_range(candidate)

    def _has_rows_enough(self, candidate: Candidate) -> bool:
        """Return whether every group is large enough. The user's limit spares missing values."""
        rows, missing_rows = candidate.ordinary_groups.rows, candidate.groups[MISSING].rows
        if 0 < missing_rows < min(self.criterion.least_rows, self.least_rows):
            return False
        return bool((rows[rows > 0] >= self.least_rows).all())

    def _keeps_to_range(self, candidate: Candidate) -> bool:
        if self.prediction_range is None:
            return True
        return bool(self._are_in_range(self.criterion.statistics(candidate.groups)).all())

    def _are_in_range(self, statistics: Array) -> Array:
        """Return which groups predict within `prediction_range`, or have no weight."""
        assert self.prediction_range is not None
        least, most = self.prediction_range
        predictions, weights = self.criterion.likelihood.trend(statistics)
        rounding = _PREDICTION_ROUNDING * np.abs(predictions)
        is_within = (predictions >= least - rounding) & (predictions <= most + rounding)
        return np.asarray(is_within | (weights <= 0))

    def _room(self, histogram: Histogram) -> int:
        """Return how many rules are left once the special values have theirs."""
        most = _NO_LIMIT if self.max_rules is None else self.max_rules
        return most - int(np.count_nonzero(self._which_specials_are_rules(histogram)))

    def _groupings_to_try(self, histogram: Histogram) -> list[Grouping]:
        """Return the best groupings with the missing values in another rule, and in their own."""
        room = self._room(histogram)
        best = self._best_grouping(histogram, min(room, self.most_groups))
        if not histogram.missing.rows:
            return [best]
        groupings = []
        ordinary = best.group_sums(histogram)[len(histogram.special) : MISSING]
        joined = self._group_for_missing(histogram, ordinary, best.is_ordered)
        if joined is not None:
            groupings.append(replace(best, missing_joins=joined))
        if len(ordinary) < room:
            groupings.append(best)
        else:
            groupings.append(self._best_grouping(histogram, room - 1))
        return groupings

    def _group_for_missing(
        self, histogram: Histogram, ordinary: Sums, is_ordered: bool
    ) -> int | None:
        """Return the ordinary group that suits the missing values best, if any may take them."""
        criterion = self.criterion
        statistics = criterion.statistics(ordinary)
        missing = criterion.statistics(histogram.missing)
        gains = criterion.score(statistics + missing) - criterion.score(statistics)
        is_monotonic = is_ordered and histogram.column in self.constraints.monotonic
        # Of groups with equal gains, the largest takes them.
        for group in np.lexsort((-ordinary.rows, -gains)).tolist():
            if not is_monotonic or stray_levels.keeps_trend(criterion, statistics, group, missing):
                return int(group)
        return None

    def _best_grouping(self, histogram: Histogram, most: int) -> Grouping:
        """Return the best grouping of the cells into at most so many groups."""
        limits = self._group_limits(histogram, most)
        if histogram.ordered:
            return self._best_intervals(histogram, limits)
        order = self.constraints.level_order(histogram)
        if order is None:
            return self._best_level_sets(histogram, limits)
        best = self._runs_of_levels(histogram, order, limits, most)
        strays = min(len(histogram.low) - len(order), _RULES_KEPT_FOR_STRAYS, most - 1)
        if strays < 1 or best.set_count < most:
            return best
        # Levels outside the order may have a better use for the last rules.
        others = (
            self._runs_of_levels(histogram, order, limits, most - kept)
            for kept in range(1, strays + 1)
        )
        found = [best, *(each for each in others if each.set_count >= self.fewest_groups)]
        return max(found, key=lambda each: self.assess(histogram, each).gain)

    def _group_limits(self, histogram: Histogram, most: int) -> GroupLimits:
        criterion, scale = self.criterion, self.criterion.scale
        nats = _NATS_FOR_A_SMALL_GROUP + math.log(len(histogram.low) + 1)
        beyond_chance = nats * criterion.score_of_a_nat * scale.typical / scale.unit
        return GroupLimits(
            most,
            self.fewest_groups,
            self.least_rows,
            self.ample_rows,
            small_group_charge=beyond_chance + _LOSS_FOR_A_SMALL_GROUP * criterion.loss,
            allows=None if self.prediction_range is None else self._are_in_range,
        )

    def _best_level_sets(self, histogram: Histogram, limits: GroupLimits) -> LevelGrouping:
        is_filled = histogram.rows > 0
        rows = histogram.rows[is_filled]
        if len(rows) < 2 or limits.most < 2:
            return LevelGrouping.from_labels(histogram, np.zeros(len(rows), np.intp))
        statistics = self.criterion.statistics(histogram.cells[is_filled])
        labels = self.criterion.level_sets(statistics, rows, limits)
        return LevelGrouping.from_labels(histogram, labels)

    def _best_intervals(self, histogram: Histogram, limits: GroupLimits) -> IntervalGrouping:
        column = histogram.column
        cells, rows = self.criterion.filled_cells(histogram)
        if len(rows) < 2 or limits.most < 2:
            return IntervalGrouping()
        search = RunSearch(self.criterion, cells.statistics, rows, limits)
        if column in self.constraints.cuts:
            cut_before = _cuts_by_cell(cells, self.constraints.cuts[column])
            starts = self._best_among(search, column, np.array(list(cut_before), dtype=np.intp))
            return IntervalGrouping([cut_before[start] for start in starts])
        return IntervalGrouping(points.cuts_before(cells, self._best_starts(search, column)))

    def _runs_of_levels(
        self, histogram: Histogram, order: list[int], limits: GroupLimits, most_runs: int
    ) -> LevelGrouping:
        """Return the best runs of neighbours, with any levels outside the order placed after."""
        criterion, column, rows = self.criterion, histogram.column, histogram.rows
        statistics = criterion.statistics(histogram.cells)
        filled = np.array(order, dtype=np.intp)[rows[order] > 0]
        heavy = np.flatnonzero(histogram.cells.weight[filled])  # no other level can begin a run
        starts = []
        if len(heavy) > 1 and most_runs > 1:
            within = limits._replace(most=most_runs)
            search = RunSearch(criterion, statistics[filled[heavy]], rows[filled[heavy]], within)
            starts = heavy[self._best_starts(search, column)].tolist()
        sets = np.full(len(rows), UNSEEN)
        sets[filled] = np.searchsorted(starts, np.arange(len(filled)), side="right")

        strays = np.flatnonzero((sets == UNSEEN) & (rows > 0))
        if len(strays):
            strays = strays[np.argsort(-rows[strays], kind="stable")]
            runs = statistics[filled]
            if len(filled):
                runs = sum_runs(runs, np.array(starts, dtype=np.intp))
            is_monotonic = column in self.constraints.monotonic
            sets[strays] = stray_levels.sets_for(
                statistics[strays], rows[strays], runs, criterion, limits, is_monotonic
            )
        return LevelGrouping(sets).in_order(order)

    def _best_starts(self, search: RunSearch, column: Column) -> list[int]:
        if column in self.constraints.monotonic:
            return self._best_among(search, column, np.arange(1, len(search.rows)))
        return self.criterion.interval_starts(search)

    def _best_among(self, search: RunSearch, column: Column, allowed: Array) -> list[int]:
        """Return the best of the allowed starts, under any constraint on the column's direction."""
        if column not in self.constraints.monotonic:
            return search.best_starts_among(allowed)

        rises = self.constraints.monotonic[column]
        directions = (True, False) if rises is None else (rises,)
        trend = self.criterion.likelihood.trend
        found = [search.best_monotonic_starts(allowed, trend, each) for each in directions]
        return max(
            found,
            key=lambda starts: (len(starts) + 1 >= self.fewest_groups, search.net_gain(starts)),
        )


def _cuts_by_cell(cells: Cells, cuts: Sequence[Ordinal]) -> dict[int, Ordinal]:
    """Return the cuts that have rows on both sides, by the cell that each comes before."""
    starts = cells_below(cells.high, cuts, cells.kind).tolist()
    return {
        start: cut for start, cut in zip(starts, cuts, strict=True) if 0 < start < len(cells.low)
    }
