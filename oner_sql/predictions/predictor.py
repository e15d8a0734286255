"""The base of every kind of prediction."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from oner_sql.errors import InputError
from oner_sql.metrics import gains
from oner_sql.metrics.arithmetic import Formula
from oner_sql.metrics.contingency import Evidence
from oner_sql.metrics.gains import PredictionGroup
from oner_sql.metrics.measures import (
    Measure,
    Measurement,
    ObservedColumns,
    SegmentTable,
    TrainingColumns,
)
from oner_sql.metrics.paired import PairedGroups
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import rule_groups
from oner_sql.predictions.audit_records import GroupAudit, RuleAudit
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.records import Bin, Rule
from oner_sql.predictions.rule_groups import RuleGroup
from oner_sql.predictions.words import Words
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.partition import Partition
from oner_sql.rules.stats import Moments
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Kind, Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion

# These are Any, as each kind of prediction narrows them to its own types.
OwnSums = Any
OwnStats = Any
# The fields of a record that every kind has.
Fields = Mapping[str, Any]


class Outcome(NamedTuple):
    """What training found in one segment."""

    # None where the segment gets no answer.
    prediction: Value
    stats: OwnStats
    # The statistics that its answer rests on: its own, or its split's if it has no weight.
    basis: OwnStats
    # Rows of the source that fall here and were not learned from.
    left_out: int
    # The statistics of its rows in a holdout, if there was one.
    held_out: OwnStats = None


class TestedFold(NamedTuple):
    """One fold's rows, and the predictor that was learned without them."""

    predictor: "Predictor"
    sums: Sums
    # The fold's rows in the class that was heaviest elsewhere, and their share of all the weight.
    zeror_correct: int
    zeror_share: float


@dataclass(frozen=True)
class Predictor(Words):
    """Predictions for the segments of a partition, with the training rows behind them.

    Each subclass is one kind of prediction, and owns all that differs between kinds: its sums,
    its criterion, its measure, its checks and its words. Arrays and sums are by segment.
    """

    # What the engine adds up, and what splits are chosen by.
    sums: ClassVar[type[Sums]]
    criterion: ClassVar[type[Criterion]]
    evaluation: ClassVar[type[Evaluation]]
    # Whether the target is read as classes, and not as a number.
    has_classes: ClassVar[bool]
    # Whether a prediction is a number, and not a class.
    predicts_numbers: ClassVar[bool]
    # For a numeric target: a static method that gives what is predicted, if not its own value.
    target_formula: ClassVar[Formula | None] = None
    # The attribute, of this kind's `Rule` and `RuleAudit`, that an audit follows.
    audited_attribute: ClassVar[str]
    # Whether the audit query also counts each rule's `correct` rows.
    counts_correct: ClassVar[bool] = False
    # The attributes of a rule, after its rows, that `Model.records` and a saved model give.
    record_attributes: ClassVar[tuple[str, ...]]
    saved_attributes: ClassVar[tuple[str, ...]]

    partition: Partition
    outcomes: tuple[Outcome, ...]
    # The statistics of all the training rows.
    stats: OwnStats
    target: Target
    # The name of the weight column.
    weight: str | None = None
    # One weight for each class, where class weights were asked for.
    class_weights: tuple[float, ...] | None = None
    # How many rows carry the information of one, given uneven weights and any key.
    design_effect: float = 1.0
    # The names of the count column and of the key.
    count: str | None = None
    key: str | None = None
    # The evaluation in training, where the segments are a card's scores and keep no rows.
    on_record: Evaluation | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Leave what is cached out of a pickle, which cannot hold its formulas."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # Predictions, and the training rows

    @classmethod
    @abstractmethod
    def value_kind(cls, target: Target) -> Kind:
        """Return the kind of value that is predicted."""

    @classmethod
    @abstractmethod
    def average(cls, stats: OwnStats, target: Target) -> float:
        """Return the rate of the positive class, or the mean, in rows that have some weight."""

    @cached_property
    def training_rows(self) -> int:
        return int(self.stats.rows)

    @cached_property
    def overall(self) -> float:
        """The rate or the mean of all the training rows."""
        return self.average(self.stats, self.target)

    @cached_property
    def averages(self) -> Array:
        """The rate or the mean that each segment's answer rests on."""
        return np.array([self.average(each.basis, self.target) for each in self.outcomes])

    @property
    def predictions(self) -> list[Value]:
        return [each.prediction for each in self.outcomes]

    @cached_property
    def answered(self) -> Array:
        """Whether each segment gets an answer."""
        return np.array([prediction is not None for prediction in self.predictions])

    @cached_property
    def population(self) -> Array:
        """All rows of the training source, those that were not learned from included."""
        return np.array([each.stats.rows + each.left_out for each in self.outcomes])

    @property
    @abstractmethod
    def training_sums(self) -> Sums:
        """The training rows' sums, with any deviations taken from each segment's average."""

    @cached_property
    def all_rules(self) -> list[Rule]:
        """A rule for each segment, the fallbacks included."""
        return [self._rule(position) for position in range(len(self.partition))]

    @cached_property
    def rules(self) -> list[Rule]:
        return self.all_rules[: self.partition.rule_count]

    @abstractmethod
    def _rule(self, position: int) -> Rule:
        """Return a segment's rule, from `_rule_fields` and this kind's own figures."""

    def _rule_fields(self, position: int) -> Fields:
        segment = self.partition.segments[position]
        prediction, stats, *_ = self.outcomes[position]
        return {
            "condition": segment.condition,
            "prediction": prediction,
            "rows": stats.rows,
            "share": stats.rows / self.training_rows,
            "weight": stats.weight,
            "path": segment.path,
            "holdout": self.held_out_figure([position]),
        }

    @property
    def has_holdout(self) -> bool:
        """Whether the segments know their rows in a holdout."""
        return all(each.held_out is not None for each in self.outcomes)

    def held_out_figure(self, positions: Sequence[int]) -> float | None:
        """Return some segments' accuracy, rate or mean in a holdout, or None without any weight."""
        held_out = [self.outcomes[position].held_out for position in positions]
        if None in held_out or not any(each.weight for each in held_out):
            return None
        return self._held_out_figure(positions, reduce(add, held_out))

    def _held_out_figure(self, positions: Sequence[int], held_out: OwnStats) -> float:
        return self.average(held_out, self.target)

    def rule_records(self, attributes: Sequence[str]) -> list[dict[str, Any]]:
        """Return a record for each rule, with these attributes and any weight of evidence."""
        names = ("condition", "prediction", "rows", *attributes)
        if self.has_holdout:
            names += ("holdout",)
        records = [{name: getattr(rule, name) for name in names} for rule in self.rules]
        if self.evidence is not None:
            for record, each in zip(records, self.evidence.weights_of_evidence, strict=False):
                record["weight_of_evidence"] = each
        return records

    @abstractmethod
    def bins(self, labels: Sequence[str | None]) -> list[Bin]:
        """Return the rules as bins with these labels."""

    @abstractmethod
    def encodings(self) -> Mapping[str, list[float]]:
        """Return the numbers that may stand for each segment, by the name that users give."""

    @property
    def evidence(self) -> Evidence | None:
        """The weights of evidence, where one class is in question."""
        return None

    @abstractmethod
    def distinct_answers(self) -> tuple[Array, Array]:
        """Return the predictions that `predict` may give, and each segment's position in them."""

    def class_shares(self) -> Array:
        """Return each class's share of each segment, or NaN where there is no answer."""
        raise InputError(
            f"the model predicts a {self.noun}, which has no probabilities; drop that option"
        )

    def likeliest_classes(self) -> Array:
        """Return the position of the class that counts as each segment's answer, or -1."""
        raise InputError(
            f"a {self.noun} is never simply right or wrong; score the rows with --rule-number, "
            "and compare the prediction with the target"
        )

    @property
    def watched_class(self) -> Value:
        """The class that an audit counts under every rule, if that is the same for all."""
        return None

    # Measures

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """What the rules were chosen for."""

    @abstractmethod
    def observed_columns(self, sums: OwnSums) -> ObservedColumns:
        """Return what the measures need of some labelled rows' sums."""

    @cached_property
    def training_columns(self) -> TrainingColumns:
        observed = self.observed_columns(self.training_sums)
        weight = np.where(observed.labelled_weight > 0, observed.labelled_weight, 1)
        expected = observed.hits / weight
        are_fallbacks = np.arange(len(self.partition)) >= self.partition.rule_count
        return TrainingColumns(
            training_share=self.population / self.population.sum(),
            is_fallback=are_fallbacks.astype(float),
            rule_level=self.averages,
            expected=expected,
            expected_variance=np.maximum(observed.squares / weight - expected**2, 0),
            training_rows=observed.labelled,
        )

    def segment_table(self, labelled: Sums, rows: Array) -> SegmentTable:
        """Return what the formulas read of some rows. `rows` counts the unlabelled too."""
        observed = self.observed_columns(labelled)
        shares = rows / max(rows.sum(), 1)
        return SegmentTable(self.training_columns, observed, shares, self.overall)

    @cached_property
    def training_measure(self) -> Measurement:
        """The measure in training, by the formula that an audit compares it with."""
        if self.on_record is not None:
            return self.on_record.measure
        sums = self.training_sums
        baseline = self.measure.baseline(sums.weight_by_class.sum(axis=0))
        reached = self.measure.of(self.segment_table(sums, self.population))
        return Measurement(self.measure, baseline if reached is None else reached, baseline)

    @property
    def is_useful(self) -> bool:
        """Whether the rules beat one answer for all rows by a margin that is worth deploying."""
        return True

    @property
    def adds_nothing(self) -> bool:
        """Whether the rules do no better in training than one answer for all rows."""
        return self.partition.rule_count == 1

    # Evaluating

    @cached_property
    def training(self) -> Any:
        """The `Evaluation` on the training rows."""
        return self.on_record or self.evaluate(self.training_sums)

    def evaluate(self, sums: Sums, labels: Sequence[Value] = ()) -> Evaluation:
        """Return the evaluation of some labelled rows. `labels` may name classes beyond ours."""
        return self.evaluate_together([(self, sums)], labels or self.target.classes)

    @classmethod
    @abstractmethod
    def evaluate_together(
        cls, tested: Sequence[tuple[Self, OwnSums]], labels: Sequence[Value]
    ) -> Evaluation:
        """Return one evaluation of several predictors, each with the rows that it was tested on."""

    @classmethod
    def cross_validation(cls, tested: Sequence[TestedFold]) -> Evaluation:
        """Return the evaluation of all the folds together, with a line for each."""
        pairs: list[tuple[Any, Sums]] = [(fold.predictor, fold.sums) for fold in tested]
        folds = []
        for predictor, sums, zeror_correct, _ in tested:
            split, rules = predictor.partition.first_split, predictor.partition.listed_rules
            feature = None if split is None else split.feature.name
            folds.append(predictor.evaluate(sums).as_fold(feature, rules, zeror_correct))
        together = cls.evaluate_together(pairs, tested[0].predictor.target.classes)
        return replace(together, folds=tuple(folds))

    @classmethod
    def _groups(cls, tested: Sequence[tuple[Self, Sums]]) -> tuple[PredictionGroup, ...]:
        """Return the tested rows by their predicted rate or mean."""
        found = []
        for predictor, sums in tested:
            for position in np.flatnonzero(sums.weight).tolist():
                predicted = float(predictor.averages[position])
                found.append(
                    PredictionGroup(predicted, predictor._observed(sums[position], predicted))
                )
        return gains.merged(found)

    @abstractmethod
    def _observed(self, sums: OwnSums, predicted: float) -> Moments:
        """Return the moments of the target in one segment's rows."""

    def unanswered_notes(self, sums: Sums) -> list[str]:
        """Return what an evaluation must say of the rows that get no answer."""
        return []

    def comparable_aspects(self) -> dict[str, str]:
        """Return what must be the same in two models of this kind for them to be compared."""
        return {}

    @abstractmethod
    def gain_variance(self, old: Self, groups: PairedGroups, result: Any) -> float:
        """Return the variance of our gain over `old`, given our evaluation on the same rows."""

    def calibration_loss(self, old: Self, groups: PairedGroups) -> float:
        """Return how much further from the truth than `old`'s our predictions surely are.

        It is a share of the target's variance, and 0 where the measure already allows for it.
        """
        return 0.0

    # This kind's part in an audit. `predictions.auditing` has the rest.

    @property
    def row_range(self) -> float:
        """About the most by which one row's value can differ from the rest: 1, for a 0 or a 1."""
        return 1

    def group_audit(self, common: Fields, segments: SegmentTable) -> GroupAudit:
        """Return a group's audit, from the fields that all kinds have and any of this kind's."""
        return GroupAudit(**common)

    @abstractmethod
    def rule_audit(
        self, common: Fields, position: int, labelled: Sums, observed: float | None
    ) -> RuleAudit:
        """Return a rule's audit, from the fields that all kinds have and this kind's.

        `observed` is the rule's `hits` over its weight, or None if it has no labelled weight.
        """

    # Checks on a saved model. The two on a leaf raise ValueError with what is wrong.

    @classmethod
    @abstractmethod
    def check_stats(cls, leaf: Leaf, target: Target) -> None:
        """Check that its statistics are of this kind, and whole."""

    @classmethod
    @abstractmethod
    def check_prediction(cls, leaf: Leaf, target: Target) -> None:
        """Check that its prediction is one that its statistics could give."""

    @property
    def saved_totals(self) -> dict[str, int]:
        """The totals that a saved model repeats, and that must agree with its leaves."""
        return {"total": self.training_rows}

    def rule_groups(self, most: int) -> list[RuleGroup]:
        """Return the rules, with some taken together if there are more than `most`."""
        return rule_groups.one_each(self.rules, self.partition.features)
