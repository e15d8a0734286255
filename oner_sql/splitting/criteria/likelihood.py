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
from oner_sql.splitting.criteria.criterion import TRUSTED_LEVELS, Criterion
from oner_sql.splitting.criteria.penalties import FOR_BINS, FOR_RULES, Penalties, nats_of_noise
from oner_sql.splitting.histogram import Histogram, even_starts, merge_runs
from oner_sql.splitting.runs import GroupLimits, RunSearch

# Scores keep this many binary digits of the node's loss, and sort keys this many decimals.
_SCORE_BITS = 32
_KEY_DECIMALS = 9
# A smaller loss counts as this, so that the spacing of the scores' grid does not underflow.
_LEAST_LOSS = 1e-280
# The best of many levels gains about the logarithm of their number by chance, and rarely this
# many nats more.
_NATS_TO_STAND_OUT = 3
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
        """Return each group's prediction, up to a constant of the whole tree, and its weight."""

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

    @cached_property
    def noise_in_nats(self) -> float:
        """The gain that a rule on noise stays under, even in a table too small to afford that."""
        return nats_of_noise(float(self.root_sums.rows)) * self._noise

    @property
    def gain_of_noise(self) -> float:
        """The same in the unit of the score."""
        return self.noise_in_nats * self.score_of_a_nat

    def gain_of_groups(self, statistics: Array) -> float:
        """Return what some groups gain over one that holds them all."""
        return float(self.score(statistics).sum() - self.score(statistics.sum(axis=0)))

    def level_penalty_in_nats(self, sets: Array) -> float:
        """Return the penalty for putting levels in these sets: Akaike's, for each that was sorted.

        Of many levels, it may cost less to name the few that are outside the largest set.
        """
        sizes = np.bincount(sets)
        chosen = len(sets) - len(sizes)
        if len(sets) <= TRUSTED_LEVELS:
            return min(self._noise, self.penalty_in_nats) * self.penalties.per_level * chosen
        by_sorting = self.penalties.per_level_of_many * chosen
        by_naming = math.log(len(sets)) * int(len(sets) - sizes.max())
        of_a_rule = FOR_RULES.per_rule(float(self.root_sums.rows), self.table_nats, self._noise)
        return min(self._noise, of_a_rule) * min(by_sorting, by_naming)

    @cached_property
    def _noise(self) -> float:
        """How many times more a split gains by chance because the weights are uneven."""
        return self.scale.typical / self.scale.unit

    # Sets of levels

    def level_sets(self, statistics: Array, rows: Array, limits: GroupLimits) -> Array:
        """Return the best runs of the sorted levels, or one set if they are no better than luck.

        Among many levels, those that stand out are also tried against all the others as one.
        """
        found = [self._runs_of_levels(statistics, rows, limits)]
        if (
            len(rows) > TRUSTED_LEVELS
            and (stands_out := self.levels_that_stand_out(statistics)).any()
        ):
            pools = np.where(stands_out, np.cumsum(stands_out), 0)
            pools -= pools.min()
            pooled = np.zeros((pools.max() + 1, statistics.shape[1]))
            np.add.at(pooled, pools, statistics)
            gain, set_of_pool = self._runs_of_levels(pooled, np.bincount(pools, rows), limits)
            found.append((gain, set_of_pool[pools]))

        net = [
            (gain - self.level_penalty(statistics, sets), sets)
            for gain, sets in found
            if sets.any()
        ]
        one_set = np.zeros(len(rows), np.intp)
        if limits.fewest < 2 or not net:
            net.insert(0, (0.0, one_set))
        return max(net, key=lambda each: each[0])[1]

    def levels_that_stand_out(self, statistics: Array) -> Array:
        """Return which levels each differ from all the others by more than the luckiest would."""
        total = statistics.sum(axis=0)
        gains = self.score(statistics) + self.score(total - statistics) - self.score(total)
        by_chance = (math.log(len(statistics)) + _NATS_TO_STAND_OUT) * self._noise
        return np.asarray(gains > by_chance * self.score_of_a_nat)

    def _runs_of_levels(
        self, statistics: Array, rows: Array, limits: GroupLimits
    ) -> tuple[float, Array]:
        """Return the net gain of the best runs in the order of any key, and each level's run."""
        found = []
        for key in self.sort_keys(statistics):
            order = order_by(key)
            search = RunSearch(self, statistics[order], rows[order], limits)
            starts = search.best_starts()
            runs = np.searchsorted(starts, np.argsort(order), side="right")
            found.append((search.net_gain(starts), runs))
        return max(found, key=lambda each: each[0])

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
            in_two = GroupLimits(most=2, fewest=2)
            search = RunSearch(self.trusting_few_rows(), self.statistics(groups), rows, in_two)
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
