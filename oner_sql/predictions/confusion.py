"""The evaluation of predictions for a target with classes, from its confusion matrix."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from oner_sql.display.blocks import Table, figure_column
from oner_sql.display.charts import CaptureChart, TopTenth
from oner_sql.display.formats import clipped, fixed, label, percent, plural
from oner_sql.metrics import contingency, gains, measures
from oner_sql.predictions.evaluation import TOP_TENTH, Evaluation
from oner_sql.schema.columns import Value, jsonable
from oner_sql.schema.ordinals import Array

CONFUSION_FIGURES = (
    "correct",
    "correct_weight",
    "accuracy",
    "confidence_interval",
    "error_rate",
    "balanced_accuracy",
    "baseline",
    "base_rate",
    "error_reduction",
    "p_value",
    "kappa",
)


class ClassMetrics(NamedTuple):
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    roc_area: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class ConfusionEvaluation(Evaluation):
    """The figures of a target with classes. A rate counts here as its rule's likeliest class."""

    foreign_figures: ClassVar[Mapping[str, tuple[str, str]]] = dict.fromkeys(
        ("rmse", "mae", "r2"), ("errors of size", "objective mean")
    )

    # The classes of training, then any others that these rows have.
    labels: tuple[Value, ...]
    # Both matrices have a row for each actual label, and a column for each predicted one and
    # then one for NULL.
    rows: tuple[tuple[int, ...], ...]
    weights: tuple[tuple[float, ...], ...]
    # For each label against the rest.
    roc_areas: tuple[float | None, ...]
    # The position of the positive class.
    positive: int
    # Whether the rules were learned with class weights.
    is_balanced: bool
    # After cross-validation, ZeroR's accuracy over the same folds.
    zeror_accuracy: float | None = None

    @cached_property
    def _weights(self) -> Array:
        return np.array(self.weights)

    @property
    def _label_weights(self) -> Array:
        return np.asarray(self._weights.sum(axis=1))

    @property
    def total(self) -> int:
        return int(np.sum(self.rows))

    @property
    def total_weight(self) -> float:
        return float(self._weights.sum())

    @property
    def weighted(self) -> bool:
        return self.rows != self.weights

    @property
    def correct(self) -> int:
        return int(np.trace(np.array(self.rows)))

    @property
    def correct_weight(self) -> float:
        return float(np.trace(self._weights))

    @property
    def accuracy(self) -> float:
        return float(measures.accuracy(self.correct_weight, self.total_weight))

    @property
    def error_rate(self) -> float:
        return 1 - self.accuracy

    @property
    def balanced_accuracy(self) -> float:
        return measures.balanced_accuracy(np.diagonal(self._weights), self._label_weights)

    @property
    def base_rate(self) -> float:
        """The share of the commonest label among these rows."""
        return float(self._label_weights.max() / self.total_weight)

    @property
    def baseline(self) -> float:
        return self.base_rate if self.zeror_accuracy is None else self.zeror_accuracy

    @property
    def error_reduction(self) -> float:
        return contingency.error_reduction(self.accuracy, self.base_rate)

    @property
    def _trials(self) -> int:
        return math.ceil(self.total / self.rows_per_observation)

    @property
    def p_value(self) -> float:
        """The chance of this many right answers at the base rate."""
        trials = self._trials
        return contingency.binomial_tail(round(self.accuracy * trials), trials, self.base_rate)

    @property
    def confidence_interval(self) -> tuple[float, float]:
        return contingency.wilson_interval(self.accuracy, self._trials)

    @property
    def kappa(self) -> float:
        shares = self._weights / self.total_weight
        by_chance = float(shares.sum(axis=1) @ shares.sum(axis=0)[:-1])
        return contingency.error_reduction(self.accuracy, by_chance)

    @property
    def auc(self) -> float | None:
        """The AUC for the positive class. It is None if these rows are all of it, or none are."""
        return self.roc_areas[self.positive]

    @property
    def log_loss(self) -> float:
        return gains.log_loss(self._recorded_groups)

    @property
    def brier(self) -> float:
        return gains.brier(self._recorded_groups)

    @property
    def ks(self) -> float | None:
        """The Kolmogorov-Smirnov statistic of the predicted rates. It is None where `auc` is."""
        return gains.ks(self._recorded_groups)

    @property
    def confusion(self) -> dict[Value, dict[Value, int]]:
        """The rows, as `confusion[actual][predicted]`. None is there if it was predicted."""
        return self._by_label(self.rows)

    @property
    def confusion_shares(self) -> dict[Value, dict[Value, float]]:
        return self._by_label((self._weights / self.total_weight).tolist())

    def _by_label(self, matrix: Sequence[Sequence[Any]]) -> dict[Value, dict[Value, Any]]:
        answers = list(self.labels)
        if any(row[-1] for row in self.rows):
            answers.append(None)
        return {
            actual: dict(zip(answers, row, strict=False))
            for actual, row in zip(self.labels, matrix, strict=True)
        }

    @property
    def per_class(self) -> dict[Value, ClassMetrics]:
        right = np.diagonal(self._weights).tolist()
        actual = self._label_weights.tolist()
        predicted = self._weights.sum(axis=0).tolist()
        return {
            name: ClassMetrics(
                rows=sum(self.rows[i]),
                precision=_ratio(right[i], predicted[i]),
                recall=_ratio(right[i], actual[i]),
                f1=_ratio(2 * right[i], actual[i] + predicted[i]),
                roc_area=self.roc_areas[i],
            )
            for i, name in enumerate(self.labels)
        }

    def _matrix_as_json(self) -> dict[str, Any]:
        return {
            "labels": [jsonable(name) for name in self.labels],
            "confusion": [list(row.values()) for row in self.confusion.values()],
            "per_class": [
                {"class": jsonable(name), **each._asdict()} for name, each in self.per_class.items()
            ],
        }

    def gains_table(self) -> Table:
        lines = self._tenths
        captured = figure_column("Captured", (percent(line.captured) for line in lines))
        lift = figure_column("Lift", (fixed(line.lift, 2) for line in lines))
        return self._gains_table(percent, [captured, lift])

    def chart(self) -> CaptureChart:
        positive = label(self.labels[self.positive])
        at_best = top_tenth = None
        lift = self.lift(TOP_TENTH)
        if lift is not None:
            at_best = [(0, 0), (gains.overall(self.groups).mean, 1), (1, 1)]
            captured = lift / 10
            meaning = f"Top tenth: {percent(captured)}, lift {fixed(lift, 2)}"
            top_tenth = TopTenth(TOP_TENTH, captured, meaning)
        return CaptureChart(
            title=(
                f"Gains for {clipped(positive)}\n"
                f"AUC {fixed(self.auc)} on {plural(self.total, 'row')}"
            ),
            unit=self._chart_unit,
            positive=positive,
            by_rules=list(zip(*gains.curve(self.gains), strict=True)),
            at_random=[(0, 0), (1, 1)],
            at_best=at_best,
            top_tenth=top_tenth,
        )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
