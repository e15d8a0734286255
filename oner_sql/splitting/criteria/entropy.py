"""The log-likelihood of class shares: of all the classes, or of one against the rest."""

from functools import cached_property

import numpy as np

from oner_sql.metrics.contingency import total_entropy
from oner_sql.metrics.sums import Sums, against_rest
from oner_sql.metrics.tolerances import TINY
from oner_sql.rules.stats import tidy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import bounds
from oner_sql.splitting.criteria.classification import ClassCriterion
from oner_sql.splitting.criteria.likelihood import Likelihood, order_by

# A level's class shares are shrunk towards the node's by this many rows.
_PRIOR_ROWS = 2
# Each order of the levels takes a search, so only this many classes give one.
_CLASSES_TO_SORT_BY = 4


class Entropy(ClassCriterion, Likelihood):
    """Entropy scores a group by how pure its classes are. Its statistics are their weights."""

    is_about_positive_class = True

    def statistics(self, sums: Sums) -> Array:
        return np.asarray(sums.weight_by_class * self.rows_per_weight)

    def score(self, statistics: Array) -> Array:
        return self.rounded(-total_entropy(statistics))

    def predict(self, sums: Sums) -> float:
        """Return the rate of the positive class."""
        return tidy(float(sums.weight_by_class[self.target.positive] / sums.weight))

    def group_losses(self, groups: Sums) -> Array:
        return total_entropy(self.statistics(groups))

    @cached_property
    def loss(self) -> float:
        return tidy(float(self.group_losses(self.node_sums)))

    @cached_property
    def table_nats(self) -> float:
        return tidy(float(self.group_losses(self.root_sums)))

    @cached_property
    def penalty(self) -> float:
        classes = int(np.count_nonzero(self.node_statistics))
        degrees_of_freedom = max(classes - 1, 1)
        return self.penalty_in_nats * degrees_of_freedom

    def level_penalty(self, statistics: Array, sets: Array) -> float:
        return self.level_penalty_in_nats(sets)

    def sort_keys(self, statistics: Array) -> list[Array]:
        """Return the share of one of two classes. With more classes no order is sure to be best.

        The keys are then the shares of the largest classes, and each level's likeliest class.
        """
        overall = statistics.sum(axis=0) / max(statistics.sum(), TINY)
        sizes = statistics.sum(axis=1, keepdims=True)
        shares = (statistics + _PRIOR_ROWS * overall) / (sizes + _PRIOR_ROWS)
        largest_first = order_by(-overall)[: np.count_nonzero(overall)]
        if len(largest_first) <= 2:
            return [shares[:, largest_first.max(initial=0)]]
        by_likeliest_class = shares.argmax(axis=1) + shares.max(axis=1) / 2
        return [*shares.T[largest_first[:_CLASSES_TO_SORT_BY]], by_likeliest_class]

    def trend(self, statistics: Array) -> tuple[Array, Array]:
        weight = statistics.sum(axis=-1)
        return statistics[..., -1] / np.maximum(weight, TINY), weight

    def gain_in_sample(self, statistics: Array) -> float:
        return self.gain_of_groups(statistics)

    def bound_from_sample(self, sample_gain: float, sample: Sums, risk_term: float) -> float:
        in_sample = self.statistics(sample).sum(axis=0)
        in_node = self.node_statistics
        is_present = in_node > 0
        shares = in_node[is_present] / in_node.sum()
        # The true gain is from the node's shares, which suit the sample less well than its own.
        misfit = -float(in_sample[is_present] @ np.log(shares)) - float(total_entropy(in_sample))
        return bounds.entropy_bound(sample_gain + misfit, float(shares.min()), risk_term)


class BinaryEntropy(Entropy):
    """Binary entropy knows two classes: all but the positive one, and the positive one."""

    def statistics(self, sums: Sums) -> Array:
        return against_rest(super().statistics(sums), self.target.positive)
