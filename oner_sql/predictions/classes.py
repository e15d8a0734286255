"""Predicting a class, as OneR does: each segment answers with its heaviest one."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from oner_sql.display.blocks import Block, Paragraph, TableColumn, figure_column, text_column
from oner_sql.display.charts import Legend, MosaicBand, MosaicChart
from oner_sql.display.formats import clipped, joined, label, percent, whole
from oner_sql.errors import quoted
from oner_sql.metrics import claims, contingency, paired
from oner_sql.metrics.drift import ROUNDING
from oner_sql.metrics.measures import ACCURACY, BALANCED_ACCURACY, Measure, SegmentTable
from oner_sql.metrics.paired import PairedGroups
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import rule_groups
from oner_sql.predictions.audit_records import ClassGroupAudit, ClassRuleAudit, RuleAudit
from oner_sql.predictions.class_evaluation import ClassEvaluation
from oner_sql.predictions.class_target import ClassTargetPredictor
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.predictor import Fields
from oner_sql.predictions.records import Ranked
from oner_sql.predictions.rule_groups import RuleGroup
from oner_sql.predictions.rule_table import rules_table, size_columns
from oner_sql.predictions.words import ColumnSpec, RuleSet
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.stats import ClassCounts
from oner_sql.rules.target import Target
from oner_sql.schema.checks import require
from oner_sql.schema.columns import Kind, Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Accuracy

# A mosaic has about this many bands, of which the heaviest levels may have these to themselves.
_MOSAIC_BANDS = 16
_MOSAIC_LEVELS = 10
# The position of a label that is none of a model's classes. -1 is that of no answer.
_UNKNOWN_CLASS = -2
_FEW_CLASSES = 8
_SCORE = ColumnSpec("Score", "score", percent)


class ClassPredictor(ClassTargetPredictor):
    """Answers with a class. It is judged by accuracy, which is balanced under class weights."""

    noun = "class"
    audited_attribute = "accuracy"
    criterion = Accuracy
    evaluation = ClassEvaluation
    predicts_numbers = False
    record_attributes = ("correct", "weight", "accuracy", "share")
    saved_attributes = ("share", "counts")
    counts_correct = True
    constant_answer = "its majority class"
    report_ranking_columns = (_SCORE,)

    @classmethod
    def value_kind(cls, target: Target) -> Kind:
        return target.kind

    def _positions_of(self, labels: Sequence[Value], otherwise: int) -> Array:
        positions = {name: position for position, name in enumerate(self.target.classes)}
        return np.array([positions.get(name, otherwise) for name in labels])

    def likeliest_classes(self) -> Array:
        return self._positions_of(self.predictions, otherwise=-1)

    def distinct_answers(self) -> tuple[Array, Array]:
        classes = self.target.classes
        if not self.answered.all():
            return np.array([*classes, None], dtype=object), self._likeliest
        is_native = self.target.kind in (Kind.INTEGER, Kind.FLOAT, Kind.BOOLEAN)
        return np.array(classes, dtype=None if is_native else object), self._likeliest

    def _held_out_figure(self, positions: Sequence[int], held_out: ClassCounts) -> float:
        answered = (position for position in positions if self._likeliest[position] >= 0)
        right = sum(self.outcomes[at].held_out.weights[self._likeliest[at]] for at in answered)
        return float(right / held_out.weight)

    # Measures

    @property
    def measure(self) -> Measure:
        return ACCURACY if self.class_weights is None else BALANCED_ACCURACY

    @property
    def is_useful(self) -> bool:
        class_weights = np.array(self.class_weights or 1.0)
        is_tree = len(self.partition.features) > 1
        flattery = claims.FLATTERY_OF_A_TREE if is_tree else claims.FLATTERY_OF_ONE_SPLIT
        return claims.beats_majority(
            self.counts, self.weights, class_weights, self._likeliest, self.design_effect, flattery
        )

    @property
    def adds_nothing(self) -> bool:
        is_no_better = not self.class_weights and self.training.accuracy <= self.training.baseline
        return super().adds_nothing or is_no_better

    def _are_right(self, segments: Array, groups: PairedGroups) -> Array:
        actual = self._positions_of(groups.labels, _UNKNOWN_CLASS)[groups.label]
        return np.asarray(self._likeliest[segments] == actual, dtype=float)

    def gain_variance(self, old: Self, groups: PairedGroups, result: Evaluation) -> float:
        before = old._are_right(groups.old_segment, groups)
        after = self._are_right(groups.new_segment, groups)
        # Balanced accuracy is a mean over the classes, and accuracy one over all the rows.
        strata = groups.label if self.measure is BALANCED_ACCURACY else np.zeros_like(groups.label)
        share = 1 / int(np.count_nonzero(np.bincount(strata, groups.sums.weight)))
        return paired.variance_in_strata(after - before, strata, share, groups)

    def group_audit(self, common: Fields, segments: SegmentTable) -> ClassGroupAudit:
        return ClassGroupAudit(
            **common,
            accuracy=ACCURACY.of(segments),
            balanced_accuracy=BALANCED_ACCURACY.of(segments),
        )

    def rule_audit(
        self, common: Fields, position: int, labelled: Sums, observed: float | None
    ) -> ClassRuleAudit:
        answer = self._likeliest[position]
        rule = self.all_rules[position]
        return ClassRuleAudit(
            **common,
            correct=int(labelled.rows_by_class[position, answer]) if answer >= 0 else 0,
            accuracy=observed,
            training_correct=rule.correct,
            training_accuracy=rule.accuracy,
        )

    @classmethod
    def check_prediction(cls, leaf: Leaf, target: Target) -> None:
        is_class = leaf.prediction in (None, *target.classes)
        require(is_class, f"the prediction {quoted(leaf.prediction, 40)} is no class")

    # Words

    def training_result(self) -> str:
        result, measure = self.training, self.training_measure
        right = result.rows_right
        if self.class_weights:
            against = f"against {measure.baseline_text} with no rule"
            right = f"{measure.name} {measure.reached_text}, {against}; {right}"
        if self.weight is None:
            return f"{right} ({percent(result.accuracy)})"
        share = f"{percent(result.accuracy)} of the weight in {self.weight}"
        return f"{right}, and {share} ({result.weight_right})"

    def baseline_sentences(self) -> Iterator[str]:
        result, classes = self.training, self.target.classes
        commonest = int(self.weights.sum(axis=0).argmax())
        gets = percent(result.baseline)
        if not self.weight:
            gets = f"{self.counts[:, commonest].sum():,} of {result.total:,} ({gets})"
        yield f"The baseline, always {label(classes[commonest])}, gets {gets}."
        if self.weight and not self.class_weights:
            yield (
                f"Balanced accuracy is {percent(result.balanced_accuracy)}, against the "
                f"baseline's {percent(1 / len(classes))}."
            )

    def baseline_card(self) -> tuple[str, str]:
        return self.training_measure.baseline_text, "with no rule at all"

    def measure_caption(self) -> str:
        measure = self.training_measure
        return f"{measure.name} {measure.reached_text} (baseline {measure.baseline_text})"

    def advice(self, balanced: Self | None, has_columns: bool) -> Iterator[Block]:
        target = self.target
        if balanced is not None:
            accuracy = balanced._weight_right(range(len(balanced.rules))) / balanced.stats.weight
            yield Paragraph(
                'The classes are uneven. With --class-weight balanced (class_weight="balanced"), '
                f"{balanced.partition.features[0].name} tells them apart: balanced accuracy "
                f"{percent(balanced.training_measure.reached)} against "
                f"{percent(self.training.balanced_accuracy)}, accuracy {percent(accuracy)}."
            )
            yield rules_table(balanced)
        if has_columns and claims.are_uneven(self.weights.sum(axis=0)) and not self.is_useful:
            yield Paragraph(
                "Accuracy sees little where classes are uneven. For the rate of "
                f"{target.event(target.positive)} under each rule, use --objective rate "
                '(objective="rate").'
            )
        if target.cuts is not None and target.column.kind.numeric:
            yield Paragraph(
                f"{target.column.name} was cut into {len(target.classes)} classes. To predict the "
                'number itself, use --objective mean (objective="mean").'
            )

    def _weight_right(self, positions: Sequence[int]) -> float:
        """Return the weight of the training rows that some rules get right."""
        rules = [self.rules[position] for position in positions]
        return float(sum(rule.accuracy * rule.weight for rule in rules if rule.weight))

    def rule_groups(self, most: int, kept_apart: int = 0) -> list[RuleGroup]:
        """Return the rules. Of more than `most` levels, those of one class are taken together."""
        split = self.partition.first_split
        is_of_levels = split is not None and not split.ordered and len(self.partition.features) == 1
        if len(self.rules) <= most or not is_of_levels:
            return super().rule_groups(most)
        (feature,) = self.partition.features
        return rule_groups.levels_by_prediction(
            self.rules, feature, self.target.classes, kept_apart
        )

    def rule_columns(self, groups: Sequence[RuleGroup]) -> list[TableColumn]:
        columns = [
            text_column("Then", (label(group.prediction) for group in groups)),
            *size_columns(self.rules, groups),
            figure_column("Accuracy", (percent(self._accuracy_of(group)) for group in groups)),
        ]
        if self.class_of_evidence(groups) is not None:
            columns.append(self._evidence_column(groups))
        return columns

    def class_of_evidence(self, groups: Sequence[RuleGroup]) -> str | None:
        position = self.target.evidence_for
        if position is None or self.evidence is None:
            return None
        if len(self.target.classes) != 2 or len(groups) < 2:
            return None
        return label(self.target.classes[position])

    def _accuracy_of(self, group: RuleGroup) -> float | None:
        weight = sum(self.rules[position].weight for position in group.positions)
        if not weight or group.prediction is None:
            return None
        return self._weight_right(group.positions) / weight

    def _evidence_column(self, groups: Sequence[RuleGroup]) -> TableColumn:
        rows = np.array([group.total(self.counts) for group in groups])
        weights = np.array([group.total(self.weights) for group in groups])
        order = [0, 1] if self.target.evidence_for == 1 else [1, 0]
        evidence = contingency.weight_of_evidence(rows[:, order], weights[:, order])
        assert evidence is not None
        return figure_column("WoE", (f"{each:+.2f}" for each in evidence.weights_of_evidence))

    def fit_ranking_columns(self, entries: Sequence[Ranked]) -> list[ColumnSpec]:
        figures = [
            ColumnSpec("Right", "correct", whole),
            ColumnSpec("Accuracy", "accuracy", percent),
        ]
        if self.class_weights or self.weight:
            figures.append(ColumnSpec("Balanced", "balanced_accuracy", percent))
        if any(abs(entry.score - (entry.accuracy or 0)) > ROUNDING for entry in entries):
            figures.append(_SCORE)
        return figures

    def ranking_remarks(self, entries: Sequence[Ranked]) -> Iterator[str]:
        baseline = self.training_measure.baseline
        ties = [entry for entry in entries if abs(entry.score - baseline) <= ROUNDING]
        # Rules that are of no use have this advice already.
        if len(ties) > 1 and self.is_useful and claims.are_uneven(self.weights.sum(axis=0)):
            yield (
                f"By accuracy, {joined([entry.feature for entry in ties])} only tie with the "
                'baseline. To see what they tell, use --objective rate (objective="rate").'
            )

    def reached_by(self, entry: Ranked) -> float | None:
        return entry.accuracy if self.measure is ACCURACY else entry.balanced_accuracy

    @property
    def audited_header(self) -> str:
        return "Accuracy"

    @property
    def shift_subject(self) -> str:
        return "share of its class"

    def group_audit_columns(self) -> list[ColumnSpec]:
        return [
            ColumnSpec("Accuracy", "accuracy", percent),
            ColumnSpec("Balanced", "balanced_accuracy", percent),
        ]

    def audited_answers(self, rules: Sequence[RuleAudit]) -> list[TableColumn]:
        return [text_column("Then", (label(rule.prediction) for rule in rules))]

    def sql_subject(self) -> str:
        return quoted(self.target.column.name)

    def sql_result(self) -> str:
        measure, reached, baseline = self.training_measure
        rows = f"{sum(rule.correct for rule in self.rules):,} of {self.training_rows:,} rows"
        return f"{measure.name} {reached:.1%} ({rows}); baseline {baseline:.1%}."

    def prediction_meaning(self) -> str:
        return f"The predicted {self.target.column.name}."

    @property
    def has_few_answers(self) -> bool:
        return len(self.target.classes) <= _FEW_CLASSES

    def leaf_answer(self, rule_set: RuleSet) -> tuple[str, str]:
        predictions = {self.rules[position].prediction for position in rule_set.rules}
        answer = label(*predictions) if len(predictions) == 1 else "(several)"
        if not rule_set.stats.weight:
            return answer, ""
        return (
            answer,
            f"{percent(self._weight_right(rule_set.rules) / rule_set.stats.weight)} right",
        )

    def leaf_bar(self, rule_set: RuleSet) -> Sequence[float]:
        return tuple(rule_set.stats.weights)

    def bar_scale(self, leaves: Sequence[RuleSet]) -> Legend:
        return self.legend()

    def tree_hint(self) -> str:
        return (
            "Each rule ends in the class that it predicts. "
            f"Colours show the true {self.target.column.name}."
        )

    def mosaic(self, caption: str) -> MosaicChart:
        features, classes = self.partition.features, self.target.classes
        groups = self.rule_groups(_MOSAIC_BANDS, kept_apart=_MOSAIC_LEVELS)
        if len(features) == 1:
            groups = rule_groups.with_wider_intervals(groups, self.rules, _MOSAIC_BANDS)
        bands = []
        for group in groups:
            weights = group.total(self.weights).tolist()
            predicted = None if group.prediction is None else classes.index(group.prediction)
            if any(weights):
                bands.append(MosaicBand(group.condition, group.name, weights, predicted))
        feature = clipped(", ".join(each.name for each in features), 60) or "no column"
        title = f"{clipped(self.target.column.name)} by {feature}\n{caption}"
        return MosaicChart(title, feature, bands, self.legend(), self.stats.weight)
