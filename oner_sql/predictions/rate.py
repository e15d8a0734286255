"""Predicting a rate: the share of a segment's weight that is of the positive class."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oner_sql.display.blocks import Block, TableColumn, figure_column
from oner_sql.display.formats import fixed, label, percent
from oner_sql.errors import InputError, quoted
from oner_sql.metrics import paired
from oner_sql.metrics.contingency import Z_95
from oner_sql.metrics.measures import AUC, Measure, Measurement
from oner_sql.metrics.paired import PairedGroups
from oner_sql.metrics.sums import Sums
from oner_sql.predictions.audit_records import RateRuleAudit
from oner_sql.predictions.class_target import ClassTargetPredictor
from oner_sql.predictions.confusion import CONFUSION_FIGURES, ConfusionEvaluation
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.numeric import NumericPredictor
from oner_sql.predictions.predictor import Fields
from oner_sql.predictions.records import RateFold
from oner_sql.predictions.rule_groups import RuleGroup
from oner_sql.predictions.words import RuleSet
from oner_sql.rules.stats import ClassCounts
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Value, spell
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import BinaryEntropy


@dataclass(frozen=True, repr=False, kw_only=True)
class RateEvaluation(ConfusionEvaluation):
    """How well predicted rates sort the rows, and how near the truth they are."""

    all_figures = ("auc", "log_loss", "brier", "ks", *CONFUSION_FIGURES)
    main_figures = ("correct", "auc", "log_loss")

    @property
    def measure(self) -> Measurement:
        baseline = AUC.baseline(self._label_weights)
        return Measurement(AUC, baseline if self.auc is None else self.auc, baseline)

    @property
    def scarcest_rows(self) -> int:
        positives = sum(self.rows[self.positive])
        return min(positives, self.total - positives)

    def check_can_compare(self) -> None:
        if self.auc is None:
            raise InputError(
                "an AUC needs rows of the positive class and of others; "
                "check the source and --where"
            )

    def as_fold(self, feature: str | None, rules: int, zeror_correct: int) -> RateFold:
        return RateFold(
            feature, rules, self.total, self.correct, self.accuracy, zeror_correct, self.auc
        )

    def _tables_as_json(self) -> dict[str, Any]:
        return {**self._matrix_as_json(), **super()._tables_as_json()}

    def in_one_line(self) -> str:
        return (
            f"AUC {fixed(self.auc)} and a lift of {fixed(self.lift(), 2)} in the top tenth, "
            f"on {self.total:,} rows"
        )

    def _figure_blocks(self) -> list[Block]:
        finding = f"AUC {fixed(self.auc)} for the rate of {label(self.labels[self.positive])}"
        others = [
            ("Log loss", fixed(self.log_loss, 4)),
            ("Lift in the top tenth", fixed(self.lift(), 2)),
        ]
        return self._finding_and_gains(finding, others)

    def _fold_columns(self) -> list[TableColumn]:
        return [self._fold_column("Rows", "total"), self._fold_column("AUC", "auc", fixed)]


class RatePredictor(NumericPredictor, ClassTargetPredictor):
    """Answers with the rate of the positive class, and is judged by AUC."""

    noun = "rate"
    audited_attribute = "rate"
    criterion = BinaryEntropy
    evaluation = RateEvaluation
    record_attributes = ("weight", "rate", "lift", "share")
    saved_attributes = ("share", "rate", "lift", "counts")
    format_alone = percent

    def likeliest_classes(self) -> Array:
        return np.where(self.answered, self.class_shares().argmax(axis=1), -1)

    def _stats_averaging(self, prediction: float) -> ClassCounts:
        """The other classes share what is left as they did in all the training rows."""
        others = [0 if at == self.target.positive else w for at, w in enumerate(self.stats.weights)]
        total = sum(others) or 1
        shares = [(1 - prediction) * (weight / total) for weight in others]
        shares[self.target.positive] = prediction
        return ClassCounts((0,) * len(shares), tuple(shares))

    @property
    def watched_class(self) -> Value:
        return self.target.positive_class

    @property
    def measure(self) -> Measure:
        return AUC

    def comparable_aspects(self) -> dict[str, str]:
        return {"positive classes": quoted(spell(self.target.positive_class))}

    def _are_positive(self, groups: PairedGroups) -> Array:
        positive = self.target.positive_class
        return np.asarray(np.array([each == positive for each in groups.labels])[groups.label])

    def calibration_loss(self, old: Self, groups: PairedGroups) -> float:
        # Unlike the log loss, the Brier score is not decided by a few rows under a rate of 0 or 1.
        actual, weight = self._are_positive(groups), groups.sums.weight
        before = (old.averages[groups.old_segment] - actual) ** 2
        rises = (self.averages[groups.new_segment] - actual) ** 2 - before
        variance = paired.variance_in_strata(rises, np.zeros_like(groups.label), 1.0, groups)
        least_rise = float(np.average(rises, weights=weight)) - Z_95 * math.sqrt(variance)
        rate = float(np.average(actual, weights=weight))
        return max(least_rise, 0.0) / (rate * (1 - rate))

    def gain_variance(self, old: Self, groups: PairedGroups, result: Evaluation) -> float:
        is_positive, weight = self._are_positive(groups), groups.sums.weight
        before = paired.placements(old.averages[groups.old_segment], is_positive, weight)
        after = paired.placements(self.averages[groups.new_segment], is_positive, weight)
        return paired.variance_in_strata(after - before, is_positive.astype(int), 1.0, groups)

    def rule_audit(
        self, common: Fields, position: int, labelled: Sums, observed: float | None
    ) -> RateRuleAudit:
        trained = self.all_rules[position].rate
        return RateRuleAudit(**common, rate=observed, training_rate=trained)

    # Words

    @classmethod
    def subject(cls, target: Target) -> str:
        return f"the {cls.noun} of {target.event(target.positive)}"

    def training_result(self) -> str:
        return f"{self.measure_caption()}, {self._size_clause}"

    def baseline_sentences(self) -> Iterator[str]:
        sentence = self._overall_clause
        if self.partition.rule_count > 1:
            lift = fixed(self.training.lift(), 2)
            sentence += f"; in the top tenth of the rows it is {lift} times that"
        yield f"{sentence}."

    def rule_columns(self, groups: Sequence[RuleGroup]) -> list[TableColumn]:
        lift = figure_column("Lift", (fixed(rule.lift, 2) for rule in self.rules))
        return [*super().rule_columns(groups), lift]

    def sql_subject(self) -> str:
        positive = quoted(spell(self.target.positive_class))
        return f"the {self.noun} of {positive} in {quoted(self.target.column.name)}"

    def leaf_answer(self, rule_set: RuleSet) -> tuple[str, str]:
        rate = self._average_of(rule_set)
        lift = rate / self.overall if self.overall else None
        return percent(rate), f"lift {fixed(lift, 2)}"

    def tree_hint(self) -> str:
        return f"{super().tree_hint()} Lift is their ratio."
