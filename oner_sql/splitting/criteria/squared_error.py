"""Squared error, as the log-likelihood of a normal target whose variance is learned too."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oner_sql.metrics import significance
from oner_sql.metrics.measures import r_squared
from oner_sql.metrics.sums import MomentSums, Sums
from oner_sql.metrics.tolerances import TINY
from oner_sql.rules.stats import tidy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import bounds, resolution
from oner_sql.splitting.criteria.criterion import SCORE_DECIMALS, TRUSTED_LEVELS, RankingFigures
from oner_sql.splitting.criteria.likelihood import Likelihood
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.leaks.numbers import NumberLeakChecks

# A level's mean is shrunk towards the node's by this many rows.
_PRIOR_ROWS = 2
# Sums of squares that cancel to within this share hold nothing but rounding.
_CANCELLED = 1e-11
# A group with less than this share of the node's weight has none but for rounding.
_NO_WEIGHT = 1e-12
# Even perfect rules are taken to leave this share of the loss, so that they have a penalty.
_LEAST_LOSS_LEFT = 1e-7
# A penalty's exponent is capped, so that it cannot overflow in a node of very little weight.
_LARGEST_EXPONENT = 50
# The loss keeps this many significant digits, so that the engine's order of adding is forgotten.
_LOSS_DIGITS = 7
# A rule needs this many rows, or half the square root of the table's if that is fewer.
_LEAST_ROWS = 10
# It needs stronger evidence if it has under this many rows, and under this share of the table.
_AMPLE_ROWS = 30
_AMPLE_SHARE = 0.1
# The penalty for a rule covers a variance of up to this many times the node's.
_USUAL_VARIANCE = 2


@dataclass(frozen=True, eq=False)
class SquaredError(Likelihood):
    """Squared error scores a group by the squares that its own mean explains.

    It works on `MomentSums`. A group's statistics are the sum of its deviations from the node's
    mean, its weight, and the sum of their squares.

    A few extreme rows can lift a group's mean, but then they lift its variance too. So a group
    whose variance is far above the node's pays what noise of that variance could gain.
    """

    leak_checks = NumberLeakChecks

    doubts_few_rows: bool = True

    @cached_property
    def _mean_deviation(self) -> float:
        """The node's mean, less the centre that deviations are counted from."""
        return float(MomentSums.of(self.node_sums).deviations / self.node_sums.weight)

    @cached_property
    def _size(self) -> float:
        """The node's weight, in rows."""
        return tidy(float(self.node_sums.weight / self.scale.unit))

    @cached_property
    def _largest_deviation(self) -> float:
        """The furthest that any row's target can be from the node's mean."""
        low, high, centre = self.target_range
        mean = centre + self._mean_deviation
        return max(abs(low - mean), abs(high - mean))

    def statistics(self, sums: Sums) -> Array:
        moments, mean = MomentSums.of(sums), self._mean_deviation
        weight = sums.weight_by_class[..., 0]
        deviations = moments.deviations - weight * mean
        squares = moments.squares - mean * (moments.deviations + deviations)
        return np.asarray(np.stack([deviations, weight, squares], axis=-1) / self.scale.unit)

    def score(self, statistics: Array) -> Array:
        if not self.doubts_few_rows or not self.loss:
            return self._explained(statistics)
        weight = self._weight_to_divide_by(statistics)
        explained = statistics[..., 0] ** 2 / weight
        variance = (statistics[..., 2] - explained) / weight
        excess = np.maximum(variance - _USUAL_VARIANCE * self.loss / self._size, 0)
        return self.rounded(explained - 2 * self.noise_in_nats * excess)

    def _explained(self, statistics: Array) -> Array:
        """Return the squares that each group's own mean explains."""
        if not self.loss:
            return np.zeros(statistics.shape[:-1])
        return self.rounded(statistics[..., 0] ** 2 / self._weight_to_divide_by(statistics))

    def _weight_to_divide_by(self, statistics: Array) -> Array:
        weight = statistics[..., 1]
        return np.where(weight > _NO_WEIGHT * self._size, weight, np.inf)

    def predict(self, sums: Sums) -> float:
        return MomentSums.of(sums).to_stats(self.target_range.centre).mean

    @cached_property
    def loss(self) -> float:
        moments = MomentSums.of(self.node_sums)
        about_the_mean = float(moments.squares - moments.deviations * self._mean_deviation)
        if about_the_mean > _CANCELLED * moments.squares:
            return float(f"{about_the_mean / self.scale.unit:.{_LOSS_DIGITS}g}")
        return 0.0

    def group_losses(self, groups: Sums) -> Array:
        return np.asarray(MomentSums.of(groups).squared_errors / self.scale.unit)

    def sort_keys(self, statistics: Array) -> list[Array]:
        """Return each level's shrunken mean, in standard deviations from the node's."""
        deviations, weight = statistics[:, 0], statistics[:, 1]
        variance = self.loss / self._size
        standard_deviation = math.sqrt(variance) if variance else 1.0
        return [deviations / (weight + _PRIOR_ROWS) / standard_deviation]

    def trend(self, statistics: Array) -> tuple[Array, Array]:
        deviations, weight = statistics[..., 0], statistics[..., 1]
        return self._mean_deviation + deviations / np.maximum(weight, TINY), weight

    # Penalties. The log-likelihood is minus half the rows times the logarithm of the squared error,
    # so a penalty in nats is a factor on the error that is left.

    @property
    def table_nats(self) -> float:
        return tidy(float(self.root_sums.weight / self.scale.unit / 2))

    @property
    def penalty(self) -> float:
        return -self.loss * math.expm1(-2 * self.penalty_in_nats / self._size)

    @property
    def score_of_a_nat(self) -> float:
        return 2 * self.loss / self._size

    @cached_property
    def least_rows(self) -> float:
        if not self.doubts_few_rows:
            return 0.0
        rows_per_unit = self.scale.rows_per_unit
        observations = float(self.root_sums.rows) / rows_per_unit
        return math.ceil(min(math.sqrt(observations) / 2, _LEAST_ROWS) * rows_per_unit)

    @property
    def ample_rows(self) -> float:
        if not self.doubts_few_rows:
            return 0.0
        table_rows = float(self.root_sums.rows)
        return min(_AMPLE_ROWS * self.scale.rows_per_unit, _AMPLE_SHARE * table_rows)

    def trusting_few_rows(self) -> Self:
        return replace(self, doubts_few_rows=False)

    def net(self, gain: float, extra_rules: int) -> float:
        left = max(self.loss - gain, _LEAST_LOSS_LEFT * self.loss)
        exponent = 2 * self.penalty_in_nats * extra_rules / self._size
        return self.loss - left * math.exp(min(exponent, _LARGEST_EXPONENT))

    def level_penalty(self, statistics: Array, sets: Array) -> float:
        levels = len(statistics)
        degrees_of_freedom = self._size - levels
        # Among many levels, a heavy tail's rows have levels to themselves and show no spread.
        if levels <= TRUSTED_LEVELS and degrees_of_freedom >= levels / 2:
            within_levels = max(self.loss - float(self._explained(statistics).sum()), 0)
            variance = within_levels / degrees_of_freedom
        else:
            variance = self.loss / self._size
        return 2 * variance * self.level_penalty_in_nats(sets)

    # Large tables

    @staticmethod
    def cell_risks(histogram: Histogram, table_rows: int) -> resolution.CellRisks:
        return resolution.risks_for_numbers(histogram, table_rows)

    def gain_in_sample(self, statistics: Array) -> float:
        # The deviations are from the node's true mean, so the score of one leaf is zero.
        return float(self._explained(statistics).sum())

    def bound_from_sample(self, sample_gain: float, sample: Sums, risk_term: float) -> float:
        return bounds.squared_error_bound(sample_gain, self._largest_deviation, risk_term)

    # Figures that are shown

    def log_bayes_factor(self, groups: Sums, row_weight: float) -> float:
        moments = MomentSums.of(groups)
        return significance.log_bayes_factor_for_means(moments, row_weight, self._largest_deviation)

    def ranking_figures(self, groups: Sums) -> RankingFigures:
        if not self.loss:
            return {"r2": 0.0}
        # Bins keep their missing values apart, however few they are.
        enough = groups[groups.rows >= self.least_rows]
        explained = float(self._explained(self.statistics(enough)).sum())
        squared_error = max(self.loss - explained, 0.0)
        return {"r2": round(float(r_squared(squared_error, self.loss)), SCORE_DECIMALS)}
