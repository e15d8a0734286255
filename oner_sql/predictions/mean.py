"""Predicting a mean: the weighted mean of a numeric target in each segment."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from oner_sql.display.blocks import Block, Table, TableColumn, figure_column
from oner_sql.display.charts import MeansChart, Trend
from oner_sql.display.formats import (
    Format,
    capitalised,
    clipped,
    fixed,
    plural,
    quantity,
    quantity_among,
)
from oner_sql.errors import quoted
from oner_sql.metrics import gains, paired
from oner_sql.metrics.measures import R2, Measure, Measurement, ObservedColumns
from oner_sql.metrics.paired import PairedGroups
from oner_sql.metrics.sums import MomentSums, Sums
from oner_sql.predictions import score_bands
from oner_sql.predictions.audit_records import MeanRuleAudit
from oner_sql.predictions.confusion import CONFUSION_FIGURES
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.numeric import NumericPredictor
from oner_sql.predictions.predictor import Fields
from oner_sql.predictions.records import Bin, MeanBin, MeanFold, MeanRule
from oner_sql.predictions.words import ColumnSpec, RuleSet
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.points import Scores
from oner_sql.rules.stats import Moments
from oner_sql.rules.target import Target
from oner_sql.schema.checks import require
from oner_sql.schema.columns import Value
from oner_sql.splitting.criteria import SquaredError

# One row is taken to lie within this many standard deviations of the rest.
_ROW_RANGE = 3
# Bars start near the least mean, not at zero, if the means differ by under a tenth of their size.
# The shortest is then a quarter of their range.
_CLOSE_MEANS = 10
_SHORTEST_BAR = 1 / 4
_OF_CLASSES = (*CONFUSION_FIGURES, "auc", "confusion", "confusion_shares", "per_class")


@dataclass(frozen=True, repr=False, kw_only=True)
class MeanEvaluation(Evaluation):
    """How far predicted means are from the target's values."""

    all_figures = main_figures = ("rmse", "mae", "r2")
    foreign_figures: ClassVar[Mapping[str, tuple[str, str]]] = {
        **dict.fromkeys(_OF_CLASSES, ("classes to be right about", "objective accuracy or rate")),
        "log_loss": ("log loss", "objective rate"),
        "brier": ("Brier score", "objective rate"),
        "ks": ("KS statistic", "objective rate"),
    }

    @property
    def total(self) -> int:
        return gains.overall(self.groups).rows

    @property
    def total_weight(self) -> float:
        return gains.overall(self.groups).weight

    @property
    def weighted(self) -> bool:
        return self.total != self.total_weight

    @property
    def rmse(self) -> float:
        return math.sqrt(gains.squared_error(self.groups) / self.total_weight)

    @property
    def mae(self) -> float:
        return gains.overall(self.groups).absolute_error / self.total_weight

    @property
    def r2(self) -> float:
        return gains.r2(self.groups)

    @property
    def measure(self) -> Measurement:
        return Measurement(R2, self.r2, R2.baseline(np.array([self.total_weight])))

    def as_fold(self, feature: str | None, rules: int, zeror_correct: int) -> MeanFold:
        return MeanFold(feature, rules, self.total, self.r2)

    def in_one_line(self) -> str:
        return (
            f"R² {fixed(self.r2)}, RMSE {quantity(self.rmse)} and MAE {quantity(self.mae)}, "
            f"on {self.total:,} rows"
        )

    def _figure_blocks(self) -> list[Block]:
        errors = [("RMSE", quantity(self.rmse)), ("MAE", quantity(self.mae))]
        return self._finding_and_gains(f"R² {fixed(self.r2)}", errors)

    def _fold_columns(self) -> list[TableColumn]:
        return [self._fold_column("Rows", "total"), self._fold_column("R²", "r2", fixed)]

    def gains_table(self) -> Table:
        """Return the gains without what is captured, which misleads if amounts can be negative."""
        return self._gains_table(quantity_among(group.predicted for group in self.groups))

    def chart(self) -> MeansChart:
        lines = self.gains
        shares, _ = gains.curve(lines)
        return MeansChart(
            title=f"Means, by prediction\nR² {fixed(self.r2)} on {plural(self.total, 'row')}",
            unit=self._chart_unit,
            shares=shares,
            predicted=[line.predicted for line in lines],
            observed=[line.observed for line in lines],
            overall=gains.overall(self.groups).mean,
        )


class MeanPredictor(NumericPredictor):
    """Answers with the mean of the target, and is judged by R²."""

    noun = "mean"
    audited_attribute = "mean"
    sums = MomentSums
    criterion = SquaredError
    evaluation = MeanEvaluation
    has_classes = False
    record_attributes = ("weight", "mean", "share")
    saved_attributes = ("share", "mean")
    rank_columns = (ColumnSpec("R²", "r2", fixed),)
    format_alone = quantity

    @classmethod
    def average(cls, stats: Moments, target: Target) -> float:
        return stats.mean

    @property
    def training_sums(self) -> MomentSums:
        return MomentSums.about_own_means([outcome.stats for outcome in self.outcomes])

    def _stats_averaging(self, prediction: float) -> Moments:
        return Moments(rows=0, weight=1.0, mean=prediction, squares=0.0, absolute_error=0.0)

    def _rule(self, position: int) -> MeanRule:
        own = self.outcomes[position].stats
        return MeanRule(**self._rule_fields(position), mean=own.mean if own.weight else None)

    def bins(self, labels: Sequence[str | None]) -> list[Bin]:
        return [
            MeanBin(name, rule.condition, rule.rows, rule.share, rule.mean)
            for name, rule in zip(labels, self.rules, strict=True)
        ]

    def encodings(self) -> Mapping[str, list[float]]:
        return {"mean": self.averages.tolist()}

    # Measures

    @property
    def measure(self) -> Measure:
        return R2

    def observed_columns(self, sums: MomentSums) -> ObservedColumns:
        return ObservedColumns(sums.rows, sums.weight, hits=sums.deviations, squares=sums.squares)

    def _observed(self, sums: MomentSums, predicted: float) -> Moments:
        return sums.to_stats(predicted)

    @classmethod
    def evaluate_together(
        cls, tested: Sequence[tuple[Self, MomentSums]], labels: Sequence[Value]
    ) -> Evaluation:
        if not isinstance(tested[0][0].partition, Scores):
            return cls.evaluation(groups=cls._groups(tested))
        predictions = np.concatenate([predictor.averages for predictor, _ in tested])
        errors = MomentSums.concatenated([sums for _, sums in tested])
        return cls.evaluation(groups=score_bands.prediction_groups(predictions, errors))

    def gain_variance(self, old: Self, groups: PairedGroups, result: Evaluation) -> float:
        gaps = self.averages[groups.new_segment] - old.averages[groups.old_segment]
        spread = gains.overall(result.groups).squares
        errors = MomentSums.of(groups.sums)
        return paired.r2_variance(gaps, errors, groups.squared_weights, spread)

    @property
    def row_range(self) -> float:
        return float(_ROW_RANGE * (self.stats.squares / self.stats.weight) ** 0.5)

    def rule_audit(
        self, common: Fields, position: int, labelled: Sums, observed: float | None
    ) -> MeanRuleAudit:
        mean = None if observed is None else observed + float(self.averages[position])
        trained = self.all_rules[position].mean
        return MeanRuleAudit(**common, mean=mean, training_mean=trained)

    @classmethod
    def check_stats(cls, leaf: Leaf, target: Target) -> None:
        if not isinstance(leaf.stats, Moments):
            raise ValueError("a mean has no moments")
        if leaf.stats.weight:
            variance = leaf.stats.squares / leaf.stats.weight
            require(math.isfinite(variance), "a weight is too small for its rule's errors")

    # Words

    @cached_property
    def figure_format(self) -> Format:
        return quantity_among(self.averages)

    @classmethod
    def subject(cls, target: Target) -> str:
        name = target.column.name
        return name if cls.target_formula is None else f"the {cls.noun} of {name}"

    def training_result(self) -> str:
        error = f"a typical error (RMSE) of {quantity(self.training.rmse)}"
        return f"{self.measure_caption()} and {error}, {self._size_clause}"

    def baseline_sentences(self) -> Iterator[str]:
        yield f"{self._overall_clause}."

    def bin_columns(self, bins: Sequence[Bin]) -> list[TableColumn]:
        means = (self.figure_format(each.mean) for each in bins)
        return [figure_column(capitalised(self.noun), means)]

    def shift_text(self, shift: float) -> str:
        return quantity(shift)

    def sql_subject(self) -> str:
        return f"the {self.noun} of {quoted(self.target.column.name)}"

    def leaf_answer(self, rule_set: RuleSet) -> tuple[str, str]:
        return self.figure_format(self._average_of(rule_set)), ""

    def _axis_ends(self, low: float, high: float) -> tuple[float, float]:
        if not 0 < high - low < min(abs(low), abs(high)) / _CLOSE_MEANS:
            return super()._axis_ends(low, high)
        margin = (high - low) * _SHORTEST_BAR
        return (low - margin, high) if low > 0 else (low, high + margin)

    def bins_detail(self, bins: Sequence[RuleSet]) -> Trend:
        means = [self._average_of(each) for each in bins]
        title = f"{capitalised(self.noun)} of {clipped(self.target.column.name, 24)}"
        return Trend(title, means, self.overall, quantity_among(means), are_shares=False)
