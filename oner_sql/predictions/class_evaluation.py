"""How often predicted classes are right."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from oner_sql.display import formats
from oner_sql.display.blocks import Block, Paragraph, Table, TableColumn, abridged, named_figures
from oner_sql.display.formats import amount, fixed, label, percent, whole
from oner_sql.metrics.measures import ACCURACY, BALANCED_ACCURACY, Measurement
from oner_sql.predictions.confusion import CONFUSION_FIGURES, ConfusionEvaluation
from oner_sql.predictions.evaluation import LINES_SHOWN
from oner_sql.predictions.records import ClassFold
from oner_sql.schema.columns import Value

# With more classes, a confusion matrix is too wide to print.
_MATRIX_CLASSES = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class ClassEvaluation(ConfusionEvaluation):
    """The evaluation of rules that each predict a class."""

    all_figures = CONFUSION_FIGURES
    main_figures = ("correct", "accuracy", "balanced_accuracy", "baseline")

    @property
    def measure(self) -> Measurement:
        if self.is_balanced:
            baseline = BALANCED_ACCURACY.baseline(self._label_weights)
            return Measurement(BALANCED_ACCURACY, self.balanced_accuracy, baseline)
        return Measurement(ACCURACY, self.accuracy, self.baseline)

    @property
    def scarcest_rows(self) -> int:
        if self.is_balanced:
            return min(rows for rows in map(sum, self.rows) if rows)
        return self.total

    def as_fold(self, feature: str | None, rules: int, zeror_correct: int) -> ClassFold:
        return ClassFold(feature, rules, self.total, self.correct, self.accuracy, zeror_correct)

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each class."""
        return [{"class": name, **each._asdict()} for name, each in self.per_class.items()]

    def _tables_as_json(self) -> dict[str, Any]:
        return self._matrix_as_json()

    @property
    def rows_right(self) -> str:
        """The rows that are right, in words."""
        return f"{self.correct:,} of {self.total:,} rows right"

    @property
    def weight_right(self) -> str:
        """Their weight, in words."""
        return f"{amount(self.correct_weight)} of {amount(self.total_weight)}"

    def in_one_line(self) -> str:
        return (
            f"{self.rows_right} ({percent(self.accuracy)}), baseline {percent(self.baseline)}, "
            f"balanced accuracy {percent(self.balanced_accuracy)}"
        )

    def _figure_blocks(self) -> list[Block]:
        what = f"{len(self.folds)}-fold cross-validation" if self.folds else "Accuracy"
        lead = f"{what}: {self.rows_right} ({percent(self.correct / self.total)})."
        blocks: list[Block] = [Paragraph(lead, "lead")]
        if self.weighted:
            by_weight = f"By weight: {self.weight_right} ({percent(self.accuracy)})."
            blocks.append(Paragraph(f"{by_weight} The shares below are by weight."))
        blocks.append(self._figures_table())
        return [*blocks, *self._matrices(), self._per_class_table()]

    def _figures_table(self) -> Table:
        low, high = map(percent, self.confidence_interval)
        reduction = f"{self.error_reduction:.4g} (p-value {formats.p_value(self.p_value)})"
        return named_figures(
            [
                ("Accuracy", f"{percent(self.accuracy)} (95% interval {low} to {high})"),
                ("Baseline (ZeroR)" if self.folds else "Baseline", percent(self.baseline)),
                ("Error rate", percent(self.error_rate)),
                ("Error reduction", reduction),
                ("Balanced accuracy", percent(self.balanced_accuracy)),
                ("Kappa", fixed(self.kappa)),
            ]
        )

    def _matrices(self) -> Iterator[Table]:
        if len(self.labels) <= _MATRIX_CLASSES:
            yield _matrix("Confusion matrix (a row per actual class)", self.confusion, amount)
            yield _matrix("The same in shares", self.confusion_shares, percent)

    def _per_class_table(self) -> Table:
        rows = [
            [label(name), whole(count), *map(fixed, shares)]
            for name, (count, *shares) in self.per_class.items()
        ]
        headers = ["Class", "Rows", "Precision", "Recall", "F1", "ROC area"]
        return abridged(Table("By class", headers, rows, "lrrrrr"), 2 * LINES_SHOWN, "classes")

    def _fold_columns(self) -> list[TableColumn]:
        return [
            self._fold_column("Right", "correct"),
            self._fold_column("Rows", "total"),
            self._fold_column("Accuracy", "accuracy", percent),
            self._fold_column("ZeroR right", "zeror_correct"),
        ]


def _matrix(
    title: str, by_actual: Mapping[Value, Mapping[Value, float]], write: Callable[[float], str]
) -> Table:
    """Return a confusion matrix with the sums of its rows and of its columns."""
    answers = list(next(iter(by_actual.values())))
    rows = [[*row.values(), sum(row.values())] for row in by_actual.values()]
    rows.append([sum(column) for column in zip(*rows, strict=True)])
    names = [*map(label, by_actual), "Sum"]
    cells = [[name, *map(write, row)] for name, row in zip(names, rows, strict=True)]
    headers = ["Predicted:", *map(label, answers), "Sum"]
    return Table(title, headers, cells, "l" + "r" * (len(answers) + 1))
