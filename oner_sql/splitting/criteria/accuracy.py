"""OneR's own objective: the weight of the rows that the rules get right."""

import math
from functools import cached_property

import numpy as np

from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria.base import Criterion, Likelihood
from oner_sql.splitting.criteria.entropy import Entropy
from oner_sql.splitting.methods.optimal import cut_penalty, on_grid

_MASS_BITS = 40
# A rule that gains less is not worth reading, however sure it is.
_LEAST_SHARE_OF_PENALTY = 1 / 3


class Accuracy(Criterion):
    predicts = "class"

    def statistics(self, tally: Array) -> Array:
        if self.class_weight is None and tally.shape[-2] == 1:
            return tally[..., ROWS, :]
        # On a binary grid, sums are exact, and the order in which the engine added is forgotten.
        total = float(self.root[WEIGHT] @ self.rows_per_weight)
        step = 2.0 ** (math.frexp(total)[1] - _MASS_BITS)
        return np.asarray(np.round(tally[..., WEIGHT, :] * self.rows_per_weight / step) * step)

    def score(self, statistics: Array) -> Array:
        return np.asarray(statistics.max(axis=-1))

    def predict(self, tally: Array) -> Value:
        is_node = np.array_equal(tally, self.node)
        return self.target.classes[
            self.majority if is_node else int(self.statistics(tally).argmax())
        ]

    @cached_property
    def total(self) -> float:
        return float(self.statistics(self.node).sum())

    @cached_property
    def majority(self) -> int:
        """The heaviest class. Balanced classes are all as heavy, so the commonest wins there."""
        is_level = self.class_weight == "balanced" and np.array_equal(self.node, self.root)
        return int((self.node[WEIGHT] if is_level else self.statistics(self.node)).argmax())

    @property
    def loss(self) -> float:
        return self.total - self.leaf_score

    @cached_property
    def penalty(self) -> float:
        """The table's, or less in a node whose few errors leave less to chance."""
        classes = int(np.count_nonzero(self.root[WEIGHT]))
        noise = self.scale.typical / self.scale.unit
        table_errors, errors = (
            float(m.sum() - m.max()) for m in map(self.statistics, (self.root, self.node))
        )
        table = cut_penalty(table_errors, classes, noise)
        standard_error = on_grid(1 + math.sqrt(errors * noise / 2))
        own = max(cut_penalty(errors, classes, noise), standard_error)
        return min(table, max(own, on_grid(table * _LEAST_SHARE_OF_PENALTY)))

    def level_charge(self, statistics: Array, groups: int) -> float:
        """Stein's estimate of what picking each level's likelier class gains by chance."""
        if groups < 2:
            return 0.0
        second, first = np.sort(statistics, axis=1)[:, -2:].T
        spread = np.sqrt(np.maximum(first + second, 1e-9) * self.scale.typical / self.scale.unit)
        optimism = spread * np.exp(-(((first - second) / spread) ** 2) / 2) * math.sqrt(2 / math.pi)
        return round(float(optimism.sum()) * (1 - groups / len(statistics)), 6)

    def share(self, gain: float) -> float:
        return (self.leaf_score + gain) / self.total

    @cached_property
    def fork(self) -> Likelihood:
        return self.recast(Entropy)
