"""The log-likelihood of class shares: of one class against the rest, or of them all."""

from functools import cached_property

import numpy as np

from oner_sql.metrics.stats import total_entropy
from oner_sql.metrics.tally import WEIGHT, against_rest
from oner_sql.rules.stats import tidy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria.base import Likelihood

# A level's rate is shrunk towards the node's by this many rows.
_PRIOR_ROWS = 2
_CLASSES_TO_ORDER_BY = 4


class Entropy(Likelihood):
    predicts = "rate"

    def statistics(self, tally: Array) -> Array:
        return np.asarray(tally[..., WEIGHT, :] * self.rows_per_weight)

    def score(self, statistics: Array) -> Array:
        return self.rounded(-total_entropy(statistics), self.loss)

    def predict(self, tally: Array) -> float:
        return tidy(float(tally[WEIGHT, self.target.positive] / tally[WEIGHT].sum()))

    @property
    def penalty(self) -> float:
        return self.nats * self._freedom

    @cached_property
    def _freedom(self) -> int:
        return max(int(np.count_nonzero(self.statistics(self.node))) - 1, 1)

    @cached_property
    def loss(self) -> float:
        return tidy(float(total_entropy(self.statistics(self.node))))

    @cached_property
    def _root_nats(self) -> float:
        return tidy(float(total_entropy(self.statistics(self.root))))

    def level_charge(self, statistics: Array, groups: int) -> float:
        return self.nats_for_levels(len(statistics), groups)

    def orders(self, statistics: Array) -> list[Array]:
        overall = statistics.sum(axis=0) / max(statistics.sum(), 1e-300)
        shares = (statistics + _PRIOR_ROWS * overall) / (
            statistics.sum(axis=1, keepdims=True) + _PRIOR_ROWS
        )
        largest = np.argsort(-overall.round(9), kind="stable")[: np.count_nonzero(overall)]
        if len(largest) <= 2:
            return [shares[:, largest.max(initial=0)]]
        by_likeliest = shares.argmax(axis=1) + shares.max(axis=1) / 2
        return [*shares.T[largest[:_CLASSES_TO_ORDER_BY]], by_likeliest]

    def trend(self, statistics: Array) -> tuple[Array, Array]:
        weight = statistics.sum(axis=-1)
        return statistics[..., -1] / np.maximum(weight, 1e-300), weight


class BinaryEntropy(Entropy):
    def statistics(self, tally: Array) -> Array:
        return against_rest(super().statistics(tally), self.target.positive)
