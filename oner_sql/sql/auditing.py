"""The queries that users take away to check a model: the audit, and the test of its gates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from sqlglot import exp

from oner_sql.metrics.drift import ROUNDING, Gates
from oner_sql.metrics.measures import (
    ObservedColumns,
    SegmentTable,
    TrainingColumns,
)
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import gated_figures, watched_rules
from oner_sql.rules.stats import tidy
from oner_sql.schema.columns import Kind
from oner_sql.schema.ordinals import Array
from oner_sql.sql.case import prediction_literals, segment_numbers
from oner_sql.sql.formulas import InSql, Term
from oner_sql.sql.relations import Scan
from oner_sql.sql.segment_sums import Binding, Breakdown, SumsQuery
from oner_sql.sql.writer import Expression, Writer, cast, number, verbatim

Constants: TypeAlias = Mapping[str, Sequence[Expression]]
Context: TypeAlias = dict[str, Any]

AGGREGATES = {"sum": exp.Sum, "max": exp.Max}
# DROP is a keyword.
_FIGURE_NAMES = {"drop": "measure_drop"}


class AuditSteps(ABC):
    """The CTEs that count a model's rows by rule, which both its audit and its drift test read."""

    def __init__(self, writer: Writer, predictor: Predictor, scan: Scan, binding: Binding) -> None:
        self.writer = writer
        self.predictor = predictor
        self.scan = scan
        self.binding = binding

    @property
    @abstractmethod
    def parts(self) -> Sequence[Predictor]:
        """The partitions whose rules are audited. Each holds every row."""

    @abstractmethod
    def errors_are_from(self, part: Predictor) -> Array:
        """Return, for each of a part's rules, what a numeric target's errors are measured from."""

    @abstractmethod
    def render(self, breakdown: Breakdown | None, constants: Constants, **context: Any) -> Context:
        """Return the CTEs as `steps`, with all else that the templates take.

        `constants` are more columns, with a value for each rule of each part.
        """

    def gates(self, gates: Gates) -> tuple[dict[str, float], Context]:
        """Return the limits on each part's figures, and what the test needs for any others."""
        return gates.limits, {"is_card": False, "score_drop": None}

    def by_rule(self, column: Callable[[Predictor], Iterable[Expression]]) -> list[Expression]:
        """Return one column of constants, given how to get each part's."""
        return [value for part in self.parts for value in column(part)]

    def levels(self) -> list[Expression]:
        double = self.writer.double
        return self.by_rule(lambda part: map(double, self.errors_are_from(part).tolist()))

    def _context(
        self, query: SumsQuery, breakdown: Breakdown | None, constants: Constants
    ) -> Context:
        """Return what both kinds of steps take. `constants` must begin with the rules' numbers."""
        writer, predictor = self.writer, self.predictor
        if self.binding.has_labels:
            query.add_labels(writer.subject, predictor.sums.terms_for_splitting())
        if breakdown is not None:
            query.keys["audit_segment"] = breakdown.value
            query.keys["segment_key"] = breakdown.key
        (numbering, numbers), *others = constants.items()
        columns = {
            numbering: numbers,
            "rule_condition": self.by_rule(
                lambda part: (writer.string(rule.condition) for rule in part.all_rules)
            ),
            "prediction": self.by_rule(lambda part: prediction_literals(writer, part)),
            **dict(others),
        }
        kind = predictor.target.kind
        if predictor.watched_class is None:
            watched = writer.subject(verbatim("r.prediction"), kind)
        else:
            watched = writer.operand(predictor.watched_class, kind)
        class_key = verbatim("actual_class")
        if kind is Kind.FLOAT:  # BigQuery cannot partition by a double
            class_key = writer.ordinal(class_key, Kind.TEXT)
        return {
            **query.context(self.scan),
            "rules": writer.constants(columns),
            "watched": watched,
            "one": cast(number(1), "DOUBLE"),
            "is_split": breakdown is not None,
            "has_labels": self.binding.has_labels,
            "has_classes": predictor.has_classes,
            "by_class": False,
            "class_key": class_key,
            "copies": len(self.parts),
            "about": [],
        }


class TreeSteps(AuditSteps):
    """A tree is audited in one part."""

    @property
    def parts(self) -> Sequence[Predictor]:
        return [self.predictor]

    def errors_are_from(self, part: Predictor) -> Array:
        return part.averages

    def render(self, breakdown: Breakdown | None, constants: Constants, **context: Any) -> Context:
        query = SumsQuery(self.writer, self.parts, self.binding)
        numbered = {"rule_number": segment_numbers(self.predictor.partition), **constants}
        context = self._context(query, breakdown, numbered) | context
        return {**context, "steps": self.writer.fragment("sql/audit_steps", **context)}


def audit_query(steps: AuditSteps, breakdown: Breakdown | None) -> Expression:
    """Return a query with a row for each rule, or for each group of the breakdown and rule."""
    writer, predictor = steps.writer, steps.predictor
    figure = predictor.audited_attribute
    rules = [rule for part in steps.parts for rule in part.all_rules]
    trained = {
        "training_rows": [number(rule.rows) for rule in rules],
        "training_share": steps.by_rule(
            lambda part: _doubles(writer, part.training_columns.training_share.tolist())
        ),
    }
    if predictor.counts_correct:
        trained["training_correct"] = [number(rule.correct) for rule in rules]
    trained[f"training_{figure}"] = _doubles(writer, [getattr(rule, figure) for rule in rules])
    constants = dict(trained)
    is_about_average = bool(predictor.sums.terms)  # as terms are of the deviations from it
    if is_about_average:
        constants["rule_level"] = steps.levels()
    return writer.fragment(
        "sql/audit",
        **steps.render(breakdown, constants),
        figure=verbatim(figure),
        is_about_average=is_about_average,
        counts_correct=predictor.counts_correct,
        is_weighted=steps.binding.weight is not None,
        trained=[verbatim(name) for name in trained],
    )


def drift_test(steps: AuditSteps, gates: Gates, exemption: Expression) -> Expression:
    """Return a query that gives a row if a gate fails. `exemption` begins its filter."""
    writer, predictor = steps.writer, steps.predictor
    constants = _training_constants(steps)
    limits, others = steps.gates(gates)
    table = segment_table(writer, predictor)
    by_gate = gated_figures(steps.parts[0], watched_rules(steps.parts))
    figures = []
    for gate, limit in limits.items():
        figure, name = by_gate[gate], _FIGURE_NAMES.get(gate, gate)
        term = figure.term(table, InSql(writer)).node
        aggregate = AGGREGATES[figure.combine](this=verbatim(f"{name}_term"))
        figures.append((verbatim(name), term, aggregate, limit_literal(writer, limit)))
    by_class = "drop" in limits and predictor.measure.needs_class_totals
    context = steps.render(None, constants, by_class=by_class)
    return writer.fragment(
        "sql/drift_test",
        **context,
        **others,
        trained=[*map(verbatim, constants), *context.get("part_names", ())],
        figures=figures,
        exemption=exemption,
    )


def limit_literal(writer: Writer, limit: float) -> Expression:
    return writer.double(round(limit + ROUNDING, 12))


def _training_constants(steps: AuditSteps) -> dict[str, list[Expression]]:
    """Return the `TrainingColumns` of every rule."""
    by_part = []
    for part in steps.parts:
        trained = part.training_columns
        if part.sums.terms:  # whose hits are errors
            shifted = trained.expected + part.averages - steps.errors_are_from(part)
            trained = trained._replace(expected=shifted)
        by_part.append(trained)
    constants = {
        name: _doubles(steps.writer, np.concatenate(by_name).tolist())
        for name, *by_name in zip(TrainingColumns._fields, *by_part, strict=True)
    }
    return {**constants, "rule_level": steps.levels()}


def segment_table(writer: Writer, predictor: Predictor) -> SegmentTable:
    """Return the columns of the drift test's step `per_rule`, for the formulas to read."""

    def column(name: str) -> Term:
        return Term(writer, verbatim(name))

    return SegmentTable(
        TrainingColumns(*map(column, TrainingColumns._fields)),
        ObservedColumns(*map(column, ObservedColumns._fields)),
        column("row_share"),
        predictor.overall,
    )


def _doubles(writer: Writer, figures: Sequence[float | None]) -> list[Expression]:
    return [exp.Null() if each is None else writer.double(tidy(float(each))) for each in figures]
