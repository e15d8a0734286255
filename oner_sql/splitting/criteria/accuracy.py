"""OneR's own criterion: the weight of the rows that the rules get right."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from oner_sql.metrics.claims import are_uneven
from oner_sql.metrics.sums import Sums
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import bounds
from oner_sql.splitting.bounds import CutLimits, GainEstimate
from oner_sql.splitting.criteria.classification import ClassCriterion
from oner_sql.splitting.criteria.criterion import TRUSTED_LEVELS
from oner_sql.splitting.criteria.entropy import Entropy
from oner_sql.splitting.groupings import MISSING, Grouping, IntervalGrouping, LevelGrouping
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.methods import optimal, points
from oner_sql.splitting.runs import GroupLimits, RunSearch

# A rule that gains less than this share of the table's penalty is not worth reading, however sure.
_LEAST_SHARE_OF_PENALTY = 1 / 3
# A column that removes this share of the errors may be a leak.
_ERRORS_REMOVED_BY_A_LEAK = 0.75
# A level without weight gets this variance, so that it can be divided by.
_LEAST_VARIANCE = 1e-9
# The penalty for levels is rounded, so that the order of adding decides no tie.
_PENALTY_DECIMALS = 6


class Accuracy(ClassCriterion):
    """Accuracy scores a group by its heaviest class. Its statistics are the weighted counts."""

    # The cost of coarse cells is only an estimate, so columns well behind the best get a chance.
    refinement_reach = 4
    scores_accuracy = True

    def statistics(self, sums: Sums) -> Array:
        return self.weighted_counts(sums)

    def score(self, statistics: Array) -> Array:
        return np.asarray(statistics.max(axis=-1))

    def predict(self, sums: Sums) -> Value:
        if np.array_equal(sums.array, self.node_sums.array):
            return self.target.classes[self.majority]
        return self.target.classes[int(self.statistics(sums).argmax())]

    @cached_property
    def _total(self) -> float:
        return float(self.node_statistics.sum())

    @property
    def loss(self) -> float:
        return self._total - self.leaf_score

    def ranking_score(self, gain: float) -> float:
        """Return the accuracy that is left after the penalties."""
        return (self.leaf_score + gain) / self._total

    @cached_property
    def likelihood(self) -> Entropy:
        return self.recast(Entropy)

    def balanced_alternative(self) -> Self | None:
        if self.class_weight is None and are_uneven(self.node_sums.weight_by_class):
            return replace(self, class_weight="balanced")
        return None

    # Penalties

    @cached_property
    def penalty(self) -> float:
        """The gain that an extra rule must beat. It is lower in a node with few errors."""
        classes = int(np.count_nonzero(self.root_sums.weight_by_class))
        noise = self.scale.typical / self.scale.unit
        of_table = optimal.cut_penalty(self._errors(self.root_sums), classes, noise)
        errors = self._errors(self.node_sums)
        as_own_table = optimal.cut_penalty(errors, classes, noise)
        standard_error = optimal.on_grid(1 + math.sqrt(errors * noise / 2))
        least = optimal.on_grid(of_table * _LEAST_SHARE_OF_PENALTY)
        return min(of_table, max(as_own_table, standard_error, least))

    def _errors(self, sums: Sums) -> float:
        counts = self.statistics(sums)
        return float(counts.sum() - counts.max())

    def level_penalty(self, statistics: Array, sets: Array) -> float:
        """Return Stein's estimate of what picking each level's likelier class gains by chance."""
        second, first = np.sort(statistics, axis=1)[:, -2:].T
        variance = (
            np.maximum(first + second, _LEAST_VARIANCE) * self.scale.typical / self.scale.unit
        )
        deviation = np.sqrt(variance)
        z = (first - second) / deviation
        optimism = deviation * np.exp(-(z**2) / 2) * math.sqrt(2 / math.pi)
        share_chosen = 1 - (int(sets.max()) + 1) / len(statistics)
        return round(float(optimism.sum()) * share_chosen, _PENALTY_DECIMALS)

    def net_of_only_split(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        """Return OneR's own net gain, in which levels and missing values get a rule for free."""
        if histogram.ordered:
            intervals = len(groups[len(histogram.special) : MISSING])
            return self.net(gain, intervals - 1)
        if np.count_nonzero(histogram.rows) > TRUSTED_LEVELS:
            return gain - self._memorised(histogram, groups)
        return gain

    def _memorised(self, histogram: Histogram, groups: Sums) -> float:
        """Return the weight that turns wrong if each row is predicted by the rest of its level."""
        counts = self.statistics(histogram.sums)
        predicted = counts.argmax(axis=1)
        right = np.arange(len(counts)), predicted
        less_one_row = counts.copy()
        # With a key, it is one entity's rows that are left out.
        observations = histogram.sums.rows_by_class[right] / self.scale.rows_per_unit
        less_one_row[right] -= counts[right] / np.maximum(observations, 1)
        has_other_rows = less_one_row.max(axis=1) > 0
        by_the_rest = np.where(has_other_rows, less_one_row.argmax(axis=1), self.majority)
        lost = float(counts[right] @ (by_the_rest != predicted))
        # Only levels that share a rule by their own class have been memorised in full.
        given_up = float(self.score(counts).sum() - self.score(self.statistics(groups)).sum())
        return max(lost - given_up, 0.0)

    # Searches

    def grouping_without_limits(self, histogram: Histogram) -> Grouping:
        """Return OneR's own rules: one for each level, or the best intervals of any number."""
        if not histogram.ordered:
            return LevelGrouping.each_alone(histogram)
        cells, rows = self.filled_cells(histogram)
        if not len(rows):
            return IntervalGrouping()
        starts = optimal.interval_starts(cells.statistics, self.penalty)
        return IntervalGrouping(points.cuts_before(cells, starts))

    def interval_starts(self, search: RunSearch) -> list[int]:
        """Return the exact optimum if it is within the limits, and otherwise search near it."""
        starts = optimal.interval_starts(search.statistics, self.penalty)
        if search.is_within_limits(starts):
            return starts
        return search.best_starts(hints=starts)

    def level_sets(self, statistics: Array, rows: Array, limits: GroupLimits) -> Array:
        """Return each level's heaviest class, among the classes that are worth a rule."""
        # Ties go to the first class in this order.
        classes = np.argsort(-statistics.sum(axis=0), kind="stable")
        while True:
            classes = classes[np.unique(statistics[:, classes].argmax(axis=1))]
            counts = statistics[:, classes]
            sets = np.asarray(counts.argmax(axis=1))
            unwanted = self._set_to_drop(counts, sets, rows, limits)
            if unwanted is None:
                return sets
            classes = np.delete(classes, unwanted)

    def _set_to_drop(
        self, counts: Array, sets: Array, rows: Array, limits: GroupLimits
    ) -> int | None:
        """Return the weakest set, or None if all are within the limits and pay for their rules.

        `counts` is by level and set: the level's count of the class that the set predicts.
        """
        set_count = int(counts.shape[1])
        if set_count == 1:
            return None
        second, first = np.partition(counts, -2, axis=1)[:, -2:].T
        worth = np.bincount(sets, first - second)
        is_too_small = np.bincount(sets, rows) < limits.min_rows
        # Of equally weak sets, the last goes.
        weakest = set_count - 1 - int(np.where(is_too_small, -1, worth)[::-1].argmin())
        if is_too_small.any() or set_count > limits.most or worth[weakest] <= self.penalty:
            return weakest
        return None

    # Large tables

    def counts_for_refinement(self, sums: Sums) -> Array:
        return self.statistics(sums)

    @property
    def gain_of_a_leak(self) -> float:
        return _ERRORS_REMOVED_BY_A_LEAK * self.loss

    def estimate_gain(self, coarse: Histogram, limits: CutLimits, risk_term: float) -> GainEstimate:
        counts = self.statistics(coarse.sums)
        gain = float(self.score(counts).sum() - counts[:, self._leaf_class].sum())
        return GainEstimate(gain, float(self._bounds_by_tilt(counts, risk_term).min()))

    def gain_bound(
        self, fine: Histogram, coarse: Histogram, limits: CutLimits, risk_term: float
    ) -> float:
        by_tilt = self._bounds_by_tilt(self.statistics(coarse.sums), risk_term)
        tilt = bounds.TILTS[int(by_tilt.argmin())]
        counts = self.statistics(fine.sums)
        (gains,) = bounds.tilted_gains(counts, self._leaf_class, np.array([tilt]))
        # Ordered cells pay for each change of class. Every other slot takes its best for free.
        ordered = len(fine.low) if fine.ordered else 0
        bound = float(gains[ordered:].max(axis=1).sum()) + risk_term / tilt
        if ordered:
            bound += optimal.best_score(gains[:ordered], self.penalty)
            bound += self.penalty * limits.free_cuts
        return bound

    @cached_property
    def _leaf_class(self) -> int:
        """The class whose count is the node's `leaf_score`, which gains are measured from."""
        return int(self.node_statistics.argmax())

    def _bounds_by_tilt(self, counts: Array, risk_term: float) -> Array:
        """Return the bound at each tilt, if every slot could have a rule for free."""
        tilts = np.array(bounds.TILTS)
        gains = bounds.tilted_gains(counts, self._leaf_class, tilts)
        return np.asarray(gains.max(axis=2).sum(axis=1) + risk_term / tilts)
