"""Squared error, as the log-likelihood of a normal target whose variance is learned too."""

import math
from functools import cached_property

import numpy as np

from oner_sql.metrics.tally import SQUARES, SUM, WEIGHT
from oner_sql.rules.stats import Moments, tidy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import resolution
from oner_sql.splitting.criteria.base import Likelihood
from oner_sql.splitting.histogram import Histogram

_PRIOR_ROWS = 2
# Sums of squares that cancel to within this share hold nothing but rounding.
_CANCELLED = 1e-11


class SquaredError(Likelihood):
    """Mass is (deviations from the node's mean, weight), and the score is the squares explained."""

    predicts = "mean"

    @staticmethod
    def cell_risks(histogram: Histogram, table_rows: int) -> resolution.CellRisks:
        return resolution.risks_for_numbers(histogram, table_rows)

    @cached_property
    def _mean(self) -> float:
        return float(self.node[SUM, 0] / self.node[WEIGHT, 0])

    @cached_property
    def _rows(self) -> float:
        return tidy(float(self.node[WEIGHT, 0] / self.scale.unit))

    def statistics(self, tally: Array) -> Array:
        weight = tally[..., WEIGHT, 0]
        centred = tally[..., SUM, 0] - weight * self._mean
        return np.stack([centred / self.scale.unit, weight / self.scale.unit], axis=-1)

    def score(self, statistics: Array) -> Array:
        weight = np.where(statistics[..., 1] > 1e-12 * self._rows, statistics[..., 1], np.inf)
        return self.rounded(statistics[..., 0] ** 2 / weight * (self.loss > 0), self.loss)

    def predict(self, tally: Array) -> float:
        stats = self.stats(tally)
        assert isinstance(stats, Moments)
        return stats.mean

    @cached_property
    def loss(self) -> float:
        squares = self.node[SQUARES, 0]
        spread = squares - self.node[SUM, 0] * self._mean
        return float(f"{spread / self.scale.unit:.7g}") if spread > _CANCELLED * squares else 0.0

    @property
    def _root_nats(self) -> float:
        return tidy(float(self.root[WEIGHT, 0] / self.scale.unit / 2))

    @property
    def penalty(self) -> float:
        return -self.loss * math.expm1(-2 * self.nats / self._rows)

    def net(self, gain: float, extra_rules: int) -> float:
        """The charge is in proportion to the error that is left, which is the noise."""
        left = max(self.loss - gain, 1e-7 * self.loss)
        return self.loss - left * math.exp(min(2 * self.nats * extra_rules / self._rows, 50))

    def level_charge(self, statistics: Array, groups: int) -> float:
        left = max(self.loss - float(self.score(statistics).sum()), 0)
        spare = self._rows - len(statistics)
        variance = left / spare if spare >= len(statistics) / 2 else self.loss / self._rows
        return 2 * variance * self.nats_for_levels(len(statistics), groups)

    def orders(self, statistics: Array) -> list[Array]:
        spread = math.sqrt(self.loss / self._rows) or 1.0
        return [statistics[:, 0] / (statistics[:, 1] + _PRIOR_ROWS) / spread]

    def trend(self, statistics: Array) -> tuple[Array, Array]:
        return statistics[..., 0] / np.maximum(statistics[..., 1], 1e-300), statistics[..., 1]
