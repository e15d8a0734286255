"""The splitters whose split stands alone: as OneR's rules, or as one column's bins."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from oner_sql.errors import InputError, quoted
from oner_sql.metrics.sums import Sums
from oner_sql.schema.columns import Column
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.bounds import CutLimits
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.groupings import Grouping, IntervalGrouping
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.methods import METHODS, PublishedMethod
from oner_sql.splitting.splitters.splitter import Splitter

# Finer cells can change the winner of a local method among columns this near to the best, as a
# share of the rows.
_LOCAL_REACH = 0.02


class OneRSplitter(Splitter):
    """A OneR splitter finds the rules of a model of one split.

    The user's cuts are used as they are, and every special value gets a rule.
    """

    is_prunable: ClassVar[bool] = False

    @property
    def is_unlimited_oner(self) -> bool:
        return self.max_rules is None

    def check_given_cuts(self, candidate: Candidate) -> None:
        column = candidate.column
        if column not in self.constraints.cuts and column not in self.constraints.level_sets:
            return
        option = self._broken_option(candidate)
        if option is not None:
            raise InputError(
                f"the cuts given for {quoted(column.name)} break {option}; "
                "change the one or the other"
            )

    def _broken_option(self, candidate: Candidate) -> str | None:
        """Return the first option that the user gave and the split breaks. Defaults give way."""
        options, column = self.options, candidate.column
        if options.max_rules is not None and candidate.rules > options.max_rules:
            return "max_rules"
        if self.min_rows is not None and candidate.ordinary_groups.rows.min() < self.min_rows:
            return "min_share"
        if column in self.constraints.monotonic and not self._is_monotonic(candidate):
            return "monotonic"
        return None

    def _is_monotonic(self, candidate: Candidate) -> bool:
        likelihood = self.criterion.likelihood
        predictions, weights = likelihood.trend(likelihood.statistics(candidate.groups_in_order))
        changes = np.diff(predictions[weights > 0])
        never_falls, never_rises = bool((changes >= 0).all()), bool((changes <= 0).all())
        rises = self.constraints.monotonic[candidate.column]
        if rises is None:
            return never_falls or never_rises
        return never_falls if rises else never_rises

    def _net_gain(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        return self.criterion.net_of_only_split(gain, histogram, grouping, groups)

    def _which_specials_are_rules(self, histogram: Histogram) -> Array:
        return np.ones(len(histogram.special), dtype=bool)

    def _given_grouping(self, histogram: Histogram) -> Grouping | None:
        if histogram.column in self.constraints.cuts:
            return IntervalGrouping(self.constraints.cuts[histogram.column])
        return super()._given_grouping(histogram)

    def _search(self, histogram: Histogram) -> Candidate | None:
        grouping = self.criterion.grouping_without_limits(histogram)
        if grouping is not None and not self.ample_rows:
            candidate = self.assess(histogram, grouping)
            if self._is_within_limits(candidate):
                return candidate
        return super()._search(histogram)


class BinSplitter(OneRSplitter):
    """A bin splitter finds one column's bins. The missing values always get their own."""

    # The `cuts` and the labels of bins are read off the lists.
    lists_levels: ClassVar[bool] = True

    @property
    def refinement_rounds(self) -> int:
        # Bins have no best column, so there is nothing to refine for a criterion that refines
        # only that one.
        if self.criterion.refinement_reach == 0:
            return 0
        return super().refinement_rounds

    def _groupings_to_try(self, histogram: Histogram) -> list[Grouping]:
        room = self._room(histogram)
        if histogram.missing.rows:
            room -= 1
        return [self._best_grouping(histogram, room)]

    def _has_rows_enough(self, candidate: Candidate) -> bool:
        return True  # the search has seen to that, wherever it had a choice


class PublishedSplitter(OneRSplitter):
    """A published splitter cuts ordered columns by a published method, with no penalty."""

    @property
    def _method(self) -> PublishedMethod:
        method = METHODS[self.options.method]
        assert isinstance(method, PublishedMethod)
        return method

    def for_fewer_rules(self, rules: int) -> Sequence[Splitter]:
        return ()  # its cuts are the method's

    @property
    def refinement_rounds(self) -> int:
        return 1

    def needs_finer_cells(self, candidate: Candidate, histogram: Histogram, behind: float) -> bool:
        if not self._method.is_local:
            return False
        return bool(
            behind <= _LOCAL_REACH * self.criterion.counts_for_refinement(histogram.sums).sum()
        )

    def cut_limits(self, column: Column) -> CutLimits:
        given = len(self.constraints.cuts.get(column, ()))
        bins = self.options.bin_count
        classes = len(self.criterion.node_sums.rows_by_class)
        return CutLimits(most=max(given, bins), free_cuts=given + max(bins, classes))

    def _net_gain(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        return gain

    def _given_grouping(self, histogram: Histogram) -> Grouping | None:
        given = super()._given_grouping(histogram)
        if given is not None or not histogram.ordered:
            return given
        method = self._method
        cells, rows = self.criterion.filled_cells(histogram)
        cuts = method.cuts(cells, self.options) if len(rows) > 1 else []
        return IntervalGrouping(cuts, method.closed)


class PublishedBinSplitter(PublishedSplitter, BinSplitter):
    """A splitter of bins that cuts by a published method, and groups levels by the criterion."""

    def needs_finer_cells(self, candidate: Candidate, histogram: Histogram, behind: float) -> bool:
        return self._method.is_local  # however far behind, as columns do not compete
