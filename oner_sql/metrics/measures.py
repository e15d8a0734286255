"""The measures that rules are judged by, each written once.

The formulas use an `Arithmetic`, so the same line runs on NumPy arrays and becomes SQL in the dbt
test. A `Measure` applies one to a table with a row for each segment. Evaluations and rankings call
the formulas with totals of their own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from oner_sql.display.formats import Format, fixed, percent
from oner_sql.metrics.arithmetic import ON_ARRAYS, Arithmetic, Operand
from oner_sql.schema.ordinals import Array


class TrainingColumns(NamedTuple):
    """What each segment was in training. The dbt test has columns of these names."""

    # Its share of all the rows in the training source.
    training_share: Operand
    # 1 or 0.
    is_fallback: Operand
    # Its rate or its mean.
    rule_level: Operand
    # What its `hits` came to for each unit of weight, and the variance of one row's.
    expected: Operand
    expected_variance: Operand
    training_rows: Operand


class ObservedColumns(NamedTuple):
    """What each segment's labelled rows hold. The dbt test has columns of these names."""

    labelled: Operand
    labelled_weight: Operand
    # The sum that the rule's figure comes from. It is, by the kind of prediction:
    #   a class: the weight of the rows in the class that the rule predicts;
    #   a rate: the weight of the rows in the positive class;
    #   a mean: the weighted sum of the errors, which are deviations from `rule_level`.
    hits: Operand
    # That sum with each row's part squared, which for a 0 or a 1 is `hits` again.
    squares: Operand
    # For balanced accuracy: `hits` and `labelled_weight` with each class's total counted as 1.
    recall: Operand = None
    classes: Operand = None


class SegmentTable(NamedTuple):
    """The columns that a formula may read."""

    trained: TrainingColumns
    observed: ObservedColumns
    # Each segment's share of all the rows now, labelled or not.
    row_share: Operand
    # The rate or the mean of all the training rows.
    overall: float


# A function that gives each segment's part in some figure.
SegmentFormula: TypeAlias = Callable[[SegmentTable, Arithmetic], Operand]


@dataclass(frozen=True)
class Aggregate:
    """A figure that is the sum, or the largest, of one term for each segment."""

    name: str
    term: SegmentFormula
    combine: Literal["sum", "max"]

    def of(self, table: SegmentTable) -> float | None:
        """Return the figure from a table of arrays, or None if no term is known."""
        terms = self.term(table, ON_ARRAYS)
        known = terms[~np.isnan(terms)]
        if not len(known):
            return None
        return float(known.sum() if self.combine == "sum" else known.max())


@dataclass(frozen=True, repr=False)
class Measure(Aggregate):
    """A figure of how good predictions are. More is better."""

    format: Format
    # What one answer for all the rows reaches, given the total weight of each class.
    baseline: Callable[[Array], float]
    # Whether it reads `recall` and `classes`, which cost a query a window function.
    needs_class_totals: bool = False

    def __repr__(self) -> str:
        return f"Measure({self.name!r})"


class Measurement(NamedTuple):
    """What some predictions reached in a measure, beside what one answer for all rows does."""

    measure: Measure
    reached: float
    baseline: float

    @property
    def name(self) -> str:
        return self.measure.name

    @property
    def gain(self) -> float:
        return self.reached - self.baseline

    @property
    def reached_text(self) -> str:
        return self.measure.format(self.reached)

    @property
    def baseline_text(self) -> str:
        return self.measure.format(self.baseline)


def accuracy(right: Operand, total: Operand, arithmetic: Arithmetic = ON_ARRAYS) -> Operand:
    """Return the share of the weight that is predicted rightly."""
    return arithmetic.ratio(right, total)


def balanced_accuracy(right_by_class: Array, weight_by_class: Array) -> float:
    """Return the accuracy with the weight of each class that occurs counted as 1."""
    occurs = weight_by_class > 0
    recalls = right_by_class[occurs] / weight_by_class[occurs]
    return float(accuracy(recalls.sum(), len(recalls)))


def _accuracy_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    observed = table.observed
    return accuracy(observed.hits, arithmetic.total(observed.labelled_weight), arithmetic)


def _balanced_accuracy_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    observed = table.observed
    return accuracy(observed.recall, arithmetic.total(observed.classes), arithmetic)


def _ordered_pairs(
    positives: Operand, negatives: Operand, scores: Operand, arithmetic: Arithmetic
) -> Operand:
    """Return each segment's part in the AUC: the pairs in which its positive row scores higher."""
    pairs = positives * arithmetic.below(negatives, scores)
    return arithmetic.ratio(pairs, arithmetic.total(positives) * arithmetic.total(negatives))


def _auc_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    positives = table.observed.hits
    negatives = table.observed.labelled_weight - positives
    return _ordered_pairs(positives, negatives, table.trained.rule_level, arithmetic)


def roc_area(scores: Array, positives: Array, negatives: Array) -> float | None:
    """Return the AUC of groups of rows that share a score, or None if a class has no weight."""
    if not positives.sum() or not negatives.sum():
        return None
    # As shares, the tiniest weights still have a product.
    shares = positives / positives.sum(), negatives / negatives.sum()
    return float(_ordered_pairs(*shares, scores, ON_ARRAYS).sum())


def r_squared(
    squared_error: Operand, spread: Operand, arithmetic: Arithmetic = ON_ARRAYS
) -> Operand:
    """Return R², where `spread` is the sum of squared deviations from the target's own mean."""
    return 1 - arithmetic.ratio(squared_error, spread)


def _r2_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    """Return the whole R² beside each segment."""
    weight = table.observed.labelled_weight
    errors = table.observed.hits
    squares = table.observed.squares
    # Each segment's errors become deviations from one centre, so that they can be added.
    offset = table.trained.rule_level - table.overall
    deviations = arithmetic.total(errors + weight * offset)
    squared_deviations = arithmetic.total(squares + offset * (errors * 2 + weight * offset))
    spread = squared_deviations - arithmetic.ratio(
        deviations * deviations, arithmetic.total(weight)
    )
    return r_squared(arithmetic.total(squares), spread, arithmetic)


def _largest_share(weight_by_class: Array) -> float:
    return float(weight_by_class.max() / weight_by_class.sum())


def _even_share(weight_by_class: Array) -> float:
    return 1 / int(np.count_nonzero(weight_by_class))


def _half(weight_by_class: Array) -> float:
    return 0.5


def _zero(weight_by_class: Array) -> float:
    return 0.0


ACCURACY = Measure("accuracy", _accuracy_terms, "sum", percent, _largest_share)
BALANCED_ACCURACY = Measure(
    "balanced accuracy",
    _balanced_accuracy_terms,
    "sum",
    percent,
    _even_share,
    needs_class_totals=True,
)
AUC = Measure("AUC", _auc_terms, "sum", fixed, _half)
R2 = Measure("R²", _r2_terms, "max", fixed, _zero)
