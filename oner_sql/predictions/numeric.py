"""What predicting a rate and predicting a mean share: each prediction is a number."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from oner_sql.display.blocks import TableColumn, figure_column
from oner_sql.display.charts import ValueAxis
from oner_sql.display.formats import Format, capitalised, percent, plural
from oner_sql.metrics.sums import Sums
from oner_sql.predictions.predictor import Outcome, OwnStats, Predictor
from oner_sql.predictions.records import Ranked
from oner_sql.predictions.rule_groups import RuleGroup
from oner_sql.predictions.rule_table import size_columns
from oner_sql.predictions.words import ColumnSpec, RuleSet
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.points import Scores
from oner_sql.rules.target import Target
from oner_sql.schema.checks import require
from oner_sql.schema.columns import Kind
from oner_sql.schema.ordinals import Array

# Errors are squared, and must stay finite.
LARGEST_AVERAGE = 1e150


class NumericPredictor(Predictor):
    """A predictor that answers with each segment's own average."""

    predicts_numbers = True
    constant_answer = "one answer"
    # How an average is written where it stands alone.
    format_alone: ClassVar[Format]

    @classmethod
    def value_kind(cls, target: Target) -> Kind:
        return Kind.FLOAT

    def distinct_answers(self) -> tuple[Array, Array]:
        return np.unique(np.array(self.predictions, dtype=float), return_inverse=True)

    def by_score(self, scores: Scores) -> Self:
        """Return a predictor of the same target, with a segment for each of a card's scores."""
        some = self.training_sums[0]
        no_rows = (some - some).to_stats(centre=0.0)
        outcomes = (
            Outcome(prediction, no_rows, self._stats_averaging(prediction), left_out=0)
            for prediction in scores.scale.predictions(scores.totals).tolist()
        )
        return replace(self, partition=scores, outcomes=tuple(outcomes))

    @abstractmethod
    def _stats_averaging(self, prediction: float) -> OwnStats:
        """Return statistics of no rows, whose `average` is this prediction."""

    def unanswered_notes(self, sums: Sums) -> list[str]:
        rows = int(sums.rows[~self.answered].sum())
        if not rows:
            return []
        return [
            f"{rows:,} rows get no answer, and are measured as if they got their split's "
            f"{self.noun}."
        ]

    @classmethod
    def check_prediction(cls, leaf: Leaf, target: Target) -> None:
        if not leaf.stats.weight:
            return
        average = cls.average(leaf.stats, target)
        require(abs(average) < LARGEST_AVERAGE, "a mean is too large")
        is_own = leaf.prediction is None or math.isclose(leaf.prediction, average, rel_tol=1e-6)
        require(is_own, f"a prediction is not the {cls.noun} of its rule's rows")

    # Words

    @property
    def _overall_text(self) -> str:
        return type(self).format_alone(self.overall)

    @property
    def _overall_clause(self) -> str:
        by_weight = "" if self.weight is None else f", weighted by {self.weight},"
        return f"The overall {self.noun}{by_weight} is {self._overall_text}"

    @property
    def _size_clause(self) -> str:
        rules = plural(self.partition.listed_rules, self.partition.rule_noun)
        return f"with {rules} on {self.training_rows:,} rows"

    def baseline_card(self) -> tuple[str, str]:
        return self._overall_text, f"overall {self.noun}"

    def measure_caption(self) -> str:
        return f"{self.measure.name} {self.training_measure.reached_text}"

    def rule_columns(self, groups: Sequence[RuleGroup]) -> list[TableColumn]:
        write = self.figure_format
        averages = (write(getattr(rule, self.audited_attribute)) for rule in self.rules)
        return [
            *size_columns(self.rules, groups),
            figure_column("Share", (percent(rule.share) for rule in self.rules)),
            figure_column(capitalised(self.noun), averages),
        ]

    def fit_ranking_columns(self, entries: Sequence[Ranked]) -> list[ColumnSpec]:
        return [self.rank_columns[0]]

    def ranking_remarks(self, entries: Sequence[Ranked]) -> Iterator[str]:
        strengths = [entry.strength for entry in entries]
        if strengths != sorted(strengths, reverse=True):
            yield "They are in the order of their fit, less a charge for each extra rule."

    def reached_by(self, entry: Ranked) -> float:
        return entry.strength

    @property
    def audited_header(self) -> str:
        return capitalised(self.noun)

    @property
    def shift_subject(self) -> str:
        return self.noun

    def group_audit_columns(self) -> list[ColumnSpec]:
        return [ColumnSpec(self.measure.name, "reached", self.measure.format)]

    def sql_result(self) -> str:
        return f"{self.measure_caption()} on {self.training_rows:,} rows."

    def prediction_meaning(self) -> str:
        return f"The predicted {self.noun} of {self.target.column.name}."

    def tree_hint(self) -> str:
        return f"Each rule ends in its {self.noun}, and the dashed line is the overall one."

    def _average_of(self, rule_set: RuleSet) -> float:
        """Return the average of some rules' rows. A rule with no weight has that of its split."""
        if rule_set.stats.weight:
            return self.average(rule_set.stats, self.target)
        return float(self.averages[rule_set.rules[0]])

    def leaf_bar(self, rule_set: RuleSet) -> Sequence[float]:
        return [self._average_of(rule_set)]

    def bar_scale(self, leaves: Sequence[RuleSet]) -> ValueAxis:
        averages = [self.overall, *map(self._average_of, leaves)]
        low, high = self._axis_ends(min(averages), max(averages))
        return ValueAxis(capitalised(self.noun), low, high, self.overall, self._overall_text)

    def _axis_ends(self, low: float, high: float) -> tuple[float, float]:
        """Return the ends of an axis that holds these averages. Bars start at zero."""
        if low == high == 0:
            return 0, 1
        return min(low, 0), max(high, 0)
