"""What every objective offers, and what those that are likelihoods share."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self, TypeVar

import numpy as np

from oner_sql.metrics.tally import ROWS, WEIGHT, as_stats
from oner_sql.rules.stats import Stats
from oner_sql.rules.target import Target
from oner_sql.rules.tree import Prediction
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import resolution
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.weights import WeightScale

_Other = TypeVar("_Other", bound="Criterion")

_LEAST_NATS = 3.0
_NATS_FOR_A_BIN = 0.5
# Whole weights up to about this many times the least are taken for counts of rows.
_LARGEST_COUNT = 10


@dataclass(frozen=True)
class Criterion(ABC):
    """One objective in one node. It scores statistics, which add."""

    predicts: ClassVar[Prediction]

    target: Target
    # Training rows by (measure, class): those that the tree is learned from, and this node's.
    root: Array
    node: Array
    scale: WeightScale
    # One weight per class, "balanced", or None.
    class_weight: tuple[float, ...] | str | None = None
    # For a numeric target: what its deviations are from, and its range.
    centre: float | None = None
    ends: tuple[float, float] = (0.0, 0.0)
    # Bins for one column are charged less than rules that compete with other columns'.
    for_bins: bool = False

    @staticmethod
    def cell_risks(histogram: Histogram, table_rows: int) -> resolution.CellRisks:
        """Return the signs that a histogram's cells hide a cut, and so should be counted again."""
        return resolution.risks_for_classes(histogram, table_rows)

    @abstractmethod
    def statistics(self, tally: Array) -> Array:
        """From (..., measure, class) to (..., anything)."""

    @abstractmethod
    def score(self, statistics: Array) -> Array:
        """How well one answer suits the statistics on the last axis. More is better."""

    @abstractmethod
    def predict(self, tally: Array) -> Value: ...

    @property
    @abstractmethod
    def penalty(self) -> float:
        """What an extra rule must gain."""

    @property
    @abstractmethod
    def loss(self) -> float:
        """The most that any rules could gain in this node."""

    @abstractmethod
    def level_charge(self, statistics: Array, groups: int) -> float:
        """What sorting these levels into that many groups gains by chance."""

    def net(self, gain: float, extra_rules: int) -> float:
        return gain - self.penalty * extra_rules

    def share(self, gain: float) -> float:
        """A net gain as the score that a ranking shows."""
        return round(gain / self.loss, 6) if self.loss else 0.0

    @property
    def fork(self) -> "Likelihood":
        """What chooses the split to go on below."""
        assert isinstance(self, Likelihood)
        return self

    def at(self, node: Array) -> Self:
        return replace(self, node=node)

    def recast(self, other: type[_Other]) -> _Other:
        return other(**{field.name: getattr(self, field.name) for field in fields(self)})

    def stats(self, tally: Array) -> Stats:
        return as_stats(tally, self.centre)

    @cached_property
    def leaf_score(self) -> float:
        return float(self.score(self.statistics(self.node)))

    @cached_property
    def class_weights(self) -> Array:
        weights = self.root[WEIGHT]
        if self.class_weight != "balanced":
            return np.array(self.class_weight or [1.0] * len(weights))
        present = weights > 0
        return np.where(present, weights.sum() / present.sum() / np.where(present, weights, 1), 0)

    @cached_property
    def rows_per_weight(self) -> Array:
        # In rows of the heaviest class, or each of those could pay for an interval of its own.
        return np.asarray(self.class_weights / (self.class_weights.max() * self.scale.unit))


class Likelihood(Criterion):
    """An objective whose score is a log-likelihood, up to a factor."""

    @abstractmethod
    def orders(self, statistics: Array) -> list[Array]:
        """Keys to sort levels by, so that those that behave alike are neighbours."""

    @abstractmethod
    def trend(self, statistics: Array) -> tuple[Array, Array]:
        """The prediction for each statistics, up to a constant, and its weight."""

    @property
    @abstractmethod
    def _root_nats(self) -> float:
        """The loss of the whole table with no rules."""

    @cached_property
    def _noise(self) -> float:
        """How much more uneven weights let a split gain by chance."""
        ratio = self.scale.typical / self.scale.unit
        return 1.0 if self.scale.whole and ratio <= _LARGEST_COUNT else ratio

    @cached_property
    def nats(self) -> float:
        """The charge for a rule. A large table can afford one that noise stays under."""
        if self.for_bins:
            return min(_NATS_FOR_A_BIN * self._noise, max(0.01 * self._root_nats, _NATS_FOR_A_BIN))
        strict = 6 + math.log(max(self.root[ROWS].sum(), 1)) / 2
        nats = min(max(0.005 * self._root_nats / self._noise, _LEAST_NATS), strict)
        return max(min(nats * self._noise, 0.01 * self._root_nats), _LEAST_NATS)

    def nats_for_levels(self, levels: int, groups: int) -> float:
        """Akaike's charge for each level whose place was learned."""
        per_level = min(self._noise, self.nats) * (0.5 if self.for_bins else 0.75)
        return per_level * (levels - groups) * (groups > 1)

    def rounded(self, score: Array, loss: float) -> Array:
        """On a binary grid, so that the order in which the engine added decides no tie."""
        step = 2.0 ** (math.frexp(max(loss, 1e-280))[1] - 32)
        return np.asarray(np.rint(score / step) * step)
