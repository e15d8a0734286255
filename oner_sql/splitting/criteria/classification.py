"""What the criteria share whose target has classes."""

import math
from functools import cached_property

import numpy as np

from oner_sql.metrics import measures, significance
from oner_sql.metrics.sums import ClassSums, Sums
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import resolution
from oner_sql.splitting.criteria.criterion import Criterion, RankingFigures
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.leaks.classes import ClassLeakChecks

# Weighted counts keep this many binary digits of the table's total.
_COUNT_BITS = 40


class ClassCriterion(Criterion):
    """A class criterion works on `ClassSums`: the rows and the weight of each class."""

    leak_checks = ClassLeakChecks

    def weighted_counts(self, sums: Sums) -> Array:
        """Return, by group and class, the rows that the weights and class weights come to."""
        is_weighted = self.class_weight is not None or ClassSums.of(sums).is_weighted
        if self.scale.unit == 1 and not is_weighted:
            return sums.rows_by_class
        # On a binary grid, sums are exact, and the order in which the engine added is forgotten.
        spacing = self._grid_spacing
        return np.asarray(np.round(sums.weight_by_class * self.rows_per_weight / spacing) * spacing)

    @cached_property
    def _grid_spacing(self) -> float:
        total = float(self.root_sums.weight_by_class @ self.rows_per_weight)
        return 2.0 ** (math.frexp(total)[1] - _COUNT_BITS)

    @cached_property
    def majority(self) -> int:
        """The position of the node's heaviest class.

        At the root, balanced classes are all as heavy, so the commonest wins there.
        """
        if self.class_weight == "balanced" and np.array_equal(
            self.node_sums.array, self.root_sums.array
        ):
            return int(self.node_sums.weight_by_class.argmax())
        return int(self.weighted_counts(self.node_sums).argmax())

    @staticmethod
    def cell_risks(histogram: Histogram, table_rows: int) -> resolution.CellRisks:
        return resolution.risks_for_classes(histogram, table_rows)

    def log_bayes_factor(self, groups: Sums, row_weight: float) -> float:
        return significance.log_bayes_factor_for_classes(groups, row_weight)

    def ranking_figures(self, groups: Sums) -> RankingFigures:
        """Return how well the groups do if each predicts its heaviest class."""
        predicted = self.weighted_counts(groups).argmax(axis=1)
        right = np.arange(len(predicted)), predicted
        right_weights = groups.weight_by_class[right]
        class_totals = groups.weight_by_class.sum(axis=0)
        right_by_class = np.bincount(predicted, right_weights, len(class_totals))
        return {
            "correct": int(groups.rows_by_class[right].sum()),
            "accuracy": float(measures.accuracy(right_weights.sum(), class_totals.sum())),
            "balanced_accuracy": measures.balanced_accuracy(right_by_class, class_totals),
        }

    def estimated_figures(self, groups: Sums, table_rows: float) -> RankingFigures:
        figures = self.ranking_figures(groups)
        return {**figures, "correct": round(figures["accuracy"] * table_rows)}
