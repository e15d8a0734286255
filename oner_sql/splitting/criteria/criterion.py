"""The interface of a criterion: all that learning must know about what is predicted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from oner_sql.metrics.sums import Sums
from oner_sql.rules.stats import Stats
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.bounds import CutLimits, GainEstimate
from oner_sql.splitting.groupings import Grouping, LevelGrouping
from oner_sql.splitting.histogram import Cells, Histogram
from oner_sql.splitting.leaks.checks import LeakChecks
from oner_sql.splitting.resolution import CellRisks
from oner_sql.splitting.runs import GroupLimits, RunSearch
from oner_sql.splitting.weights import WeightScale

if TYPE_CHECKING:
    from oner_sql.splitting.criteria.likelihood import Likelihood

_Other = TypeVar("_Other", bound="Criterion")

# A ranking's scores are rounded, so that every engine gives the same ones.
SCORE_DECIMALS = 6

# A column with more levels than this may win by memorising them, and is charged for that.
TRUSTED_LEVELS = 20

# Figures for a column's line in a ranking, by the names of the fields of `Ranked`.
RankingFigures: TypeAlias = Mapping[str, Any]


class TargetRange(NamedTuple):
    """The range of a numeric target, and the centre that its deviations are counted from."""

    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """A criterion scores the groups that a split makes of one node's rows.

    It turns sums into statistics, which add, and gives each group's statistics a score. A split's
    gain is the total of its groups' scores, less the score of the node as one leaf.

    To write one, start from `Likelihood`, which has the searches, the penalties and the bounds.
    """

    # The limit on rules where the user gives none.
    default_max_rules: ClassVar[int | None] = None
    leak_checks: ClassVar[type[LeakChecks]]
    # A column is counted more finely if it trails the best by at most this many times what its
    # cells may have cost it. At 0, only the best column is.
    refinement_reach: ClassVar[float] = 0
    # Whether a group's score is the weight that its heaviest class gets right, as in OneR.
    scores_accuracy: ClassVar[bool] = False
    # Whether it predicts the positive class's rate, so that weights of evidence are about that.
    is_about_positive_class: ClassVar[bool] = False
    # Whether `bin` groups a column's levels, which takes a rate or a mean to sort them by.
    bins_levels: ClassVar[bool] = False

    target: Target
    # The sums of all the rows that the tree is learned from, and of those in this node.
    root_sums: Sums
    node_sums: Sums
    scale: WeightScale
    # One weight for each class, "balanced", or None.
    class_weight: tuple[float, ...] | str | None = None
    target_range: TargetRange = field(default_factory=TargetRange)

    # Scores and predictions

    @abstractmethod
    def statistics(self, sums: Sums) -> Array:
        """Return each group's sufficient statistics, on the last axis."""

    @abstractmethod
    def score(self, statistics: Array) -> Array:
        """Return how well one prediction suits each group. More is better."""

    @abstractmethod
    def predict(self, sums: Sums) -> Value:
        """Return the prediction for one group."""

    @property
    @abstractmethod
    def loss(self) -> float:
        """The node's impurity times its size, which is the most that any rules could gain."""

    @cached_property
    def node_statistics(self) -> Array:
        """The statistics of all the node's rows."""
        return self.statistics(self.node_sums)

    @cached_property
    def leaf_score(self) -> float:
        """The score of the node if it is not split."""
        return float(self.score(self.node_statistics))

    def leaf_stats(self, sums: Sums) -> Stats:
        """Return one group's sums as a leaf keeps them."""
        return sums.to_stats(self.target_range.centre)

    @property
    def majority(self) -> int:
        """The position of the node's heaviest class. A numeric target has only one."""
        return 0

    @cached_property
    def class_weights(self) -> Array:
        """What each class's weight is multiplied by."""
        weights = self.root_sums.weight_by_class
        if self.class_weight is None:
            return np.ones(len(weights))
        if self.class_weight != "balanced":
            return np.array(self.class_weight)
        is_present = weights > 0
        mean_class = weights.sum() / is_present.sum()
        return np.where(is_present, mean_class / np.where(is_present, weights, 1), 0)

    @cached_property
    def rows_per_weight(self) -> Array:
        """For each class, how many rows one unit of its weight counts as.

        They are rows of the heaviest class, or each of those could pay for an interval of its own.
        """
        return np.asarray(self.class_weights / (self.class_weights.max() * self.scale.unit))

    # Penalties

    @property
    @abstractmethod
    def penalty(self) -> float:
        """The gain that an extra rule must beat."""

    @abstractmethod
    def level_penalty(self, statistics: Array, sets: Array) -> float:
        """Return what putting levels with these statistics in sets, from 0, gains by chance."""

    @property
    def score_of_a_nat(self) -> float:
        """About the gain that makes the data e times as likely."""
        return 1.0

    @property
    def least_rows(self) -> float:
        """The fewest rows that a rule may rest on, unless the user says otherwise."""
        return 0.0

    @property
    def ample_rows(self) -> float:
        """The rows below which a rule needs stronger evidence, unless the user says otherwise."""
        return 0.0

    def net(self, gain: float, extra_rules: int) -> float:
        """Return a gain less the penalty for so many rules beyond the first."""
        return gain - self.penalty * extra_rules

    def net_of_split(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        """Return a split's gain less the penalties for its rules, and for sorting any levels.

        The rules of special values are free, as the user asked for them.
        """
        chosen = groups[len(histogram.special) :]
        rules = int(np.count_nonzero(chosen.rows))
        gain = self.net(gain, max(rules - 1, 0))
        if not isinstance(grouping, LevelGrouping) or grouping.is_ordered or grouping.set_count < 2:
            return gain
        is_filled = histogram.rows > 0
        levels = self.statistics(histogram.cells[is_filled])
        return gain - self.level_penalty(levels, grouping.sets[is_filled])

    def net_of_only_split(
        self, gain: float, histogram: Histogram, grouping: Grouping, groups: Sums
    ) -> float:
        """Return the gain less the penalties of a split that is the whole model."""
        return self.net_of_split(gain, histogram, grouping, groups)

    # Searches

    def filled_cells(self, histogram: Histogram) -> tuple[Cells, Array]:
        """Return the cells that have any weight, as a binning method sees them, and their rows."""
        sums = histogram.cells
        size = sums.weight / self.scale.unit
        filled = slice(None) if size.all() else size > 0  # a slice saves the copies
        cells = Cells(
            histogram.column.kind,
            histogram.low[filled],
            histogram.high[filled],
            self.statistics(sums[filled]),
            size[filled],
            classes=int(np.count_nonzero(self.node_statistics)),
            has_missing=bool(histogram.missing.weight_by_class.any()),
        )
        return cells, histogram.rows[filled]

    def interval_starts(self, search: RunSearch) -> list[int]:
        """Return the first cell of each of the best intervals but the first."""
        return search.best_starts()

    @abstractmethod
    def level_sets(self, statistics: Array, rows: Array, limits: GroupLimits) -> Array:
        """Return a label for each of two or more levels. Equal labels make the best sets."""

    def grouping_without_limits(self, histogram: Histogram) -> Grouping | None:
        """Return the grouping that a model of one split takes if its limits allow, if any."""
        return None

    # Large tables

    @staticmethod
    @abstractmethod
    def cell_risks(histogram: Histogram, table_rows: int) -> CellRisks:
        """Return the signs that a histogram's cells hide a cut, and so should be counted again."""

    def counts_for_refinement(self, sums: Sums) -> Array:
        """Return, by group and class, the counts in which the cost of coarse cells is measured."""
        return sums.rows_by_class

    @abstractmethod
    def estimate_gain(self, coarse: Histogram, limits: CutLimits, risk_term: float) -> GainEstimate:
        """Return a quick estimate of a column's gain, from a sample's histogram of a few cells."""

    @abstractmethod
    def gain_bound(
        self, fine: Histogram, coarse: Histogram, limits: CutLimits, risk_term: float
    ) -> float:
        """Return the most that a column can gain in the whole node, from a sample's histograms.

        `splitting.bounds` explains the risk term, which sets the risk that this is wrong.
        """

    @property
    def gain_of_a_leak(self) -> float:
        """A column that may gain this much is counted in full, so that its leak flag is right."""
        return math.inf

    # Figures that are shown

    @abstractmethod
    def log_bayes_factor(self, groups: Sums, row_weight: float) -> float:
        """Return the log Bayes factor for groups that differ. `row_weight` is one observation."""

    def ranking_score(self, gain: float) -> float:
        """Return a net gain as the share that a ranking shows."""
        return round(gain / self.loss, SCORE_DECIMALS) if self.loss else 0.0

    @abstractmethod
    def ranking_figures(self, groups: Sums) -> RankingFigures:
        """Return the figures of a split with these groups."""

    def estimated_figures(self, groups: Sums, table_rows: float) -> RankingFigures:
        """Return a split's figures in a table of so many rows, from its groups in a sample."""
        return self.ranking_figures(groups)

    # Related criteria

    @property
    @abstractmethod
    def likelihood(self) -> "Likelihood":
        """The criterion that chooses this node's binary split, and that orders its groups."""

    def for_child(self, node_sums: Sums) -> Self:
        """Return this criterion for another node of the tree."""
        return replace(self, node_sums=node_sums)

    def for_own_table(self, rows: Sums) -> Self:
        """Return the criterion for some rows as a table of their own, with these class weights."""
        if self.class_weight is None:
            return replace(self, root_sums=rows, node_sums=rows)
        return replace(
            self, root_sums=rows, node_sums=rows, class_weight=tuple(self.class_weights.tolist())
        )

    def for_bins(self) -> Self:
        """Return the criterion for one column's bins, which compete with no other column's."""
        return self

    def trusting_few_rows(self) -> Self:
        """Return the criterion that counts a gain in full, however few rows make it."""
        return self

    def balanced_alternative(self) -> Self | None:
        """Return a criterion that would heed rare classes, if this one may drown them out."""
        return None

    def recast(self, other: type[_Other]) -> _Other:
        """Return a criterion of another type, for the same rows and the same type of sums."""
        return other(**{each.name: getattr(self, each.name) for each in fields(Criterion)})
