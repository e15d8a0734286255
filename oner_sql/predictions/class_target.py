"""What predicting a class and predicting a rate share: a target that has classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from operator import add
from typing import ClassVar, Self, cast

import numpy as np

from oner_sql.display import formats
from oner_sql.display.blocks import Block, Paragraph, Table, TableColumn, abridged, figure_column
from oner_sql.display.charts import ClassRows, Legend, Trend
from oner_sql.display.formats import Format, amount, clipped, fixed, label, percent, whole
from oner_sql.metrics import contingency
from oner_sql.metrics.contingency import Evidence
from oner_sql.metrics.measures import ObservedColumns, roc_area
from oner_sql.metrics.sums import ClassSums
from oner_sql.predictions.confusion import ConfusionEvaluation
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.predictor import Predictor, TestedFold
from oner_sql.predictions.records import Bin, ClassBin, ClassRule, RateBin
from oner_sql.predictions.rule_table import SPARE_LINES
from oner_sql.predictions.words import ColumnSpec, RuleSet
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.stats import ClassCounts, Moments, tidy
from oner_sql.rules.target import Target
from oner_sql.schema.checks import require
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array

# A table of bins has room for the rows of this many classes.
_CLASSES_SHOWN = 12
# Shares that agree to this many decimals tie, whatever order the engine added in.
_SHARE_DECIMALS = 12


class ClassTargetPredictor(Predictor):
    """A predictor whose segments each know their rows and their weight by class."""

    sums = ClassSums
    evaluation: ClassVar[type[ConfusionEvaluation]]
    has_classes = True
    rank_columns = (ColumnSpec("AUC", "auc", fixed), ColumnSpec("IV", "information_value", fixed))

    @classmethod
    def average(cls, stats: ClassCounts, target: Target) -> float:
        return tidy(stats.weights[target.positive] / stats.weight)

    @cached_property
    def counts(self) -> Array:
        """The training rows by segment and class."""
        return np.array([each.stats.counts for each in self.outcomes], dtype=np.int64)

    @cached_property
    def weights(self) -> Array:
        """Their weight by segment and class."""
        return np.array([each.stats.weights for each in self.outcomes], dtype=float)

    @property
    def training_sums(self) -> ClassSums:
        return ClassSums(np.stack([self.counts, self.weights], axis=1))

    def class_shares(self) -> Array:
        weights = np.array([each.basis.weights for each in self.outcomes], dtype=float)
        weights[~self.answered] = np.nan
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def _likeliest(self) -> Array:
        return self.likeliest_classes()

    @property
    def _watched_positions(self) -> Array:
        """For each segment, the position of the class whose rows are its hits, or -1."""
        if self.watched_class is None:
            return self._likeliest
        return np.full(len(self.partition), self.target.positive)

    def _rule(self, position: int) -> ClassRule:
        own: ClassCounts = self.outcomes[position].stats
        answer = int(self._likeliest[position])
        correct, correct_weight = 0, 0.0
        if answer >= 0:
            correct, correct_weight = own.counts[answer], own.weights[answer]
        accuracy = rate = lift = None
        if own.weight:
            accuracy = correct_weight / own.weight
            rate = self.average(own, self.target)
            lift = rate / self.overall if self.overall else None
        return ClassRule(
            **self._rule_fields(position),
            counts=dict(zip(self.target.classes, own.counts, strict=True)),
            weights=dict(zip(self.target.classes, own.weights, strict=True)),
            correct=correct,
            accuracy=accuracy,
            rate=rate,
            lift=lift,
        )

    @cached_property
    def evidence(self) -> Evidence | None:
        position = self.target.evidence_for
        if position is None:
            return None
        sums = self.training_sums.against_rest(position)
        return contingency.weight_of_evidence(sums.rows_by_class, sums.weight_by_class)

    def encodings(self) -> Mapping[str, list[float]]:
        if self.evidence is None:
            return {}
        rates = self.class_shares()[:, self.target.evidence_for]
        return {"woe": self.evidence.weights_of_evidence, "rate": [*map(tidy, rates.tolist())]}

    def bins(self, labels: Sequence[str | None]) -> list[Bin]:
        encodings = self.encodings()
        bins = []
        for i, (name, rule) in enumerate(zip(labels, self.rules, strict=True)):
            common = (name, rule.condition, rule.rows, rule.share)
            if self.target.is_absent:
                bins.append(Bin(*common))
            elif not encodings:
                bins.append(ClassBin(*common, rule.counts))
            else:
                rate = encodings["rate"][i] if rule.weight else None
                bins.append(RateBin(*common, rule.counts, rate, encodings["woe"][i]))
        return bins

    # Measures

    def observed_columns(self, sums: ClassSums) -> ObservedColumns:
        weights = sums.weight_by_class
        totals = weights.sum(axis=0)
        shares_of_class = weights / np.where(totals > 0, totals, 1)
        watched = self._watched_positions

        def of_watched_class(by_class: Array) -> Array:
            return np.where(watched >= 0, by_class[np.arange(len(watched)), watched], 0.0)

        hits = of_watched_class(weights)
        return ObservedColumns(
            labelled=sums.rows,
            labelled_weight=sums.weight,
            hits=hits,
            squares=hits,
            recall=of_watched_class(shares_of_class),
            classes=shares_of_class.sum(axis=1),
        )

    def _observed(self, sums: ClassSums, predicted: float) -> Moments:
        weight = float(sums.weight)
        rate = float(sums.weight_by_class[self.target.positive]) / weight
        return Moments(int(sums.rows), tidy(weight), tidy(rate), 0.0, 0.0)

    @classmethod
    def evaluate_together(
        cls, tested: Sequence[tuple[Self, ClassSums]], labels: Sequence[Value]
    ) -> ConfusionEvaluation:
        predictors = [predictor for predictor, _ in tested]
        sums = ClassSums.concatenated([sums for _, sums in tested])
        # By predicted class, with the rows that get no answer (-1) last.
        matrix = sums.added_by(np.concatenate([p._likeliest for p in predictors]), len(labels) + 1)
        shares = np.concatenate([predictor.class_shares() for predictor in predictors])
        areas = _roc_areas(np.nan_to_num(shares).round(_SHARE_DECIMALS), sums.weight_by_class)
        return cls.evaluation(
            groups=cls._groups(tested),
            labels=tuple(labels),
            rows=tuple(map(tuple, matrix.rows_by_class.T.astype(np.int64).tolist())),
            weights=tuple(tuple(map(tidy, row)) for row in matrix.weight_by_class.T.tolist()),
            roc_areas=tuple(areas),
            positive=predictors[0].target.positive,
            is_balanced=predictors[0].class_weights is not None,
        )

    @classmethod
    def cross_validation(cls, tested: Sequence[TestedFold]) -> Evaluation:
        result = cast(ConfusionEvaluation, super().cross_validation(tested))
        zeror_accuracy = reduce(add, (fold.zeror_share for fold in tested))
        return replace(result, zeror_accuracy=zeror_accuracy)

    @classmethod
    def check_stats(cls, leaf: Leaf, target: Target) -> None:
        own, size = leaf.stats, len(target.classes)
        is_whole = isinstance(own, ClassCounts) and len(own.counts) == len(own.weights) == size
        require(is_whole, "a list of counts has the wrong length")

    @property
    def saved_totals(self) -> dict[str, int]:
        answered = np.flatnonzero(self._likeliest >= 0)
        correct = int(self.counts[answered, self._likeliest[answered]].sum())
        return {**super().saved_totals, "correct": correct}

    # Words

    @property
    def figure_format(self) -> Format:
        return percent

    def statistical_tests(self, most_rules: int) -> Iterator[Block]:
        test = contingency.chi_squared(self.weights)
        name = "Pearson's chi-squared test"
        if test.df == 1:
            name += " with Yates's correction"
        yield self._contingency_table(most_rules)
        yield Paragraph(
            f"{name}, which does not allow for the search: X-squared = {test.statistic:.5g}, "
            f"df = {test.df}, p-value {formats.p_value(test.p_value)}"
        )

    def _contingency_table(self, most: int) -> Table:
        groups = self.rule_groups(most)
        weights = np.array([group.total(self.weights) for group in groups])
        rows = []
        for group, by_class in zip(groups, weights, strict=True):
            cells = [amount(weight) for weight in by_class.tolist()]
            if by_class.any():
                cells[by_class.argmax()] = f"* {cells[by_class.argmax()]}"
            rows.append([group.name, *cells, amount(by_class.sum())])
        rows.append(["Sum", *map(amount, weights.sum(axis=0).tolist()), amount(weights.sum())])
        features = self.partition.features
        headers = [features[0].name if len(features) == 1 else ""]
        headers += [*map(label, self.target.classes), "Sum"]
        align = "l" + "r" * (len(headers) - 1)
        full = Table("Contingency table (* largest in its row)", headers, rows, align)
        return abridged(full, most + SPARE_LINES, "rules")

    def bin_columns(self, bins: Sequence[Bin]) -> list[TableColumn]:
        if self.target.is_absent:
            return []
        columns = [
            figure_column(label(name), [whole(each.counts[name]) for each in bins])
            for name in self.target.classes[:_CLASSES_SHOWN]
        ]
        if self.evidence is not None:
            columns.append(figure_column("Rate", (percent(each.rate) for each in bins)))
            columns.append(figure_column("WoE", (f"{each.woe:+.3f}" for each in bins)))
        return columns

    def legend(self) -> Legend:
        names = [label(name) for name in self.target.classes]
        return Legend(self.target.column.name, names, self.weights.sum(axis=0).tolist())

    def bins_detail(self, bins: Sequence[RuleSet]) -> Trend | ClassRows | None:
        position = self.target.evidence_for
        if position is not None:
            return Trend(
                title=f"Rate of {clipped(self.target.event(position), 32)}",
                values=[_share_of(position, each.stats) for each in bins],
                overall=float(self.weights[:, position].sum() / self.weights.sum()),
                format=percent,
                are_shares=True,
            )
        if self.target.is_absent:
            return None
        rows = [self.counts[list(each.rules)].sum(axis=0).tolist() for each in bins]
        return ClassRows(self.legend(), rows)


def _share_of(position: int, counts: ClassCounts) -> float:
    return counts.weights[position] / counts.weight if counts.weight else 0.0


def _roc_areas(shares: Array, weights: Array) -> list[float | None]:
    """Return each label's AUC against the rest. One that training never met has no shares."""
    others = weights.sum(axis=1, keepdims=True) - weights
    areas: list[float | None] = [None] * weights.shape[1]
    for i in range(shares.shape[1]):
        area = roc_area(shares[:, i], weights[:, i], others[:, i])
        areas[i] = None if area is None else tidy(area)
    return areas
