"""What the criteria share whose score is a log-likelihood, up to a factor."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from oner_sql.metrics.sums import Sums
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.bounds import CutLimits, GainEstimate
from oner_sql.splitting.criteria.criterion import Criterion
from oner_sql.splitting.criteria.penalties import FOR_BINS, FOR_RULES, Penalties
from oner_sql.splitting.histogram import Histogram, even_starts, merge_runs
from oner_sql.splitting.runs import GroupLimits, RunSearch

# Whole weights up to about this many times the least are taken for counts of rows.
_LARGEST_COUNT = 10
# Scores keep this many binary digits of the node's loss, and sort keys this many decimals.
_SCORE_BITS = 32
_KEY_DECIMALS = 9
# A smaller loss counts as this, so that the spacing of the scores' grid does not underflow.
_LEAST_LOSS = 1e-280
# For a bound, a sample's cells are merged into about this many runs.
_RUNS_OF_A_SAMPLE = 400


def order_by(key: Array) -> Array:
    """Return the order of levels by a key, in which differences from rounding decide no tie."""
    return np.argsort(key.round(_KEY_DECIMALS), kind="stable")


class _SampleGain(NamedTuple):
    """The gain of some groups in a sample, and the most that any split could add there."""

    gain: float
    slack: float


@dataclass(frozen=True, eq=False)
class Likelihood(Criterion):
    """A likelihood is a criterion under which groups can be put in order, by a rate or a mean."""

    # A likelihood can always gain a little from one more rule.
    default_max_rules: ClassVar[int | None] = 8
    bins_levels: ClassVar[bool] = True

    penalties: Penalties = FOR_RULES

    @abstractmethod
    def sort_keys(self, statistics: Array) -> list[Array]:
        """Return keys to sort levels by, so that those that behave alike are neighbours."""

    @abstractmethod
    def trend(self, statistics: Array) -> tuple[Array, Array]:
        """Return each group's prediction, up to a constant, and its weight."""

    @abstractmethod
    def group_losses(self, groups: Sums) -> Array:
        """Return the loss that is left in each group, as `loss` is in the node."""

    @property
    @abstractmethod
    def table_nats(self) -> float:
        """The loss of the whole table with no rules, in nats."""

    @abstractmethod
    def gain_in_sample(self, statistics: Array) -> float:
        """Return what the groups of a sample gain over one leaf."""

    @abstractmethod
    def bound_from_sample(self, sample_gain: float, sample: Sums, risk_term: float) -> float:
        """Return the most that a split gains in the node, if it gains no more in the sample."""

    @property
    def likelihood(self) -> Self:
        return self

    def rounded(self, scores: Array) -> Array:
        """Return scores on a binary grid, so that the engine's order of adding decides no tie."""
        spacing = 2.0 ** (math.frexp(max(self.loss, _LEAST_LOSS))[1] - _SCORE_BITS)
        return np.asarray(np.rint(scores / spacing) * spacing)

    # Penalties

    def for_bins(self) -> Self:
        return replace(self, penalties=FOR_BINS)

    @cached_property
    def penalty_in_nats(self) -> float:
        """The penalty for an extra rule, before it is turned into the unit of the score."""
        return self.penalties.per_rule(float(self.root_sums.rows), self.table_nats, self._noise)

    def level_penalty_in_nats(self, levels: int, sets: int) -> float:
        """Return Akaike's penalty for the levels that were sorted into sets."""
        if sets < 2:
            return 0.0
        per_level = min(self._noise, self.penalty_in_nats) * self.penalties.per_level
        return per_level * (levels - sets)

    @cached_property
    def _noise(self) -> float:
        """How many times more a split gains by chance because the weights are uneven."""
        ratio = self.scale.typical / self.scale.unit
        are_counts = self.scale.whole and ratio <= _LARGEST_COUNT
        return 1.0 if are_counts else ratio

    # Sets of levels

    def level_sets(self, statistics: Array, rows: Array, limits: GroupLimits) -> Array:
        """Return the best runs of the sorted levels, or one set if they are no better than luck."""
        keys = self.sort_keys(statistics)
        found = [self._runs_of_levels(key, statistics, rows, limits) for key in keys]
        net_gain, sets = max(found, key=lambda each: each[0])
        may_be_one_set = limits.fewest < 2
        if may_be_one_set and net_gain <= self.level_penalty(statistics, int(sets.max()) + 1):
            return np.zeros_like(sets)
        return sets

    def _runs_of_levels(
        self, key: Array, statistics: Array, rows: Array, limits: GroupLimits
    ) -> tuple[float, Array]:
        """Return the net gain of the best runs in the key's order, and each level's run."""
        order = order_by(key)
        search = RunSearch(self, statistics[order], rows[order], limits)
        starts = search.best_starts()
        return search.net_gain(starts), np.searchsorted(starts, np.argsort(order), side="right")

    # Screening

    def estimate_gain(self, coarse: Histogram, limits: CutLimits, risk_term: float) -> GainEstimate:
        gain, slack = self._best_in_sample(coarse, limits)
        return GainEstimate(gain, self.bound_from_sample(gain + slack, coarse.sums, risk_term))

    def gain_bound(
        self, fine: Histogram, coarse: Histogram, limits: CutLimits, risk_term: float
    ) -> float:
        gain, slack = self._best_in_sample(fine, limits)
        return self.bound_from_sample(gain + slack, fine.sums, risk_term)

    def _best_in_sample(self, histogram: Histogram, limits: CutLimits) -> _SampleGain:
        """Return a gain and a slack whose sum no split within the limits beats in the sample."""
        is_filled = histogram.rows > 0
        groups, rows = histogram.cells[is_filled], histogram.rows[is_filled]
        slack = 0.0
        if histogram.ordered and limits.is_binary and len(rows):
            search = RunSearch(self, self.statistics(groups), rows, GroupLimits(most=2, fewest=2))
            groups = merge_runs(groups, np.array(search.best_starts()))
        elif histogram.ordered and len(rows) > _RUNS_OF_A_SAMPLE:
            starts = even_starts(rows, _RUNS_OF_A_SAMPLE)
            groups = merge_runs(groups, starts)
            # A cut inside a run can gain at most the loss that is left in it.
            has_several_cells = np.diff(starts, prepend=0, append=len(rows)) > 1
            largest_losses = np.sort(self.group_losses(groups[has_several_cells]))[::-1]
            cuts = len(groups) - 1 if limits.most is None else limits.most
            slack = float(largest_losses[:cuts].sum())
        groups = groups.concatenated([groups, histogram.special_and_missing])
        return _SampleGain(self.gain_in_sample(self.statistics(groups)), slack)
