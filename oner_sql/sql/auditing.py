"""The queries that users take away to check a model: the audit, its gates, and wrong rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from oner_sql.errors import InputError
from oner_sql.metrics.drift import ROUNDING, Gates
from oner_sql.metrics.measures import (
    ObservedColumns,
    SegmentTable,
    TrainingColumns,
)
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import gated_figures
from oner_sql.rules.stats import tidy
from oner_sql.schema.checks import check_whole
from oner_sql.schema.columns import Kind
from oner_sql.sql.case import CaseBuilder, laid_out, prediction_literals, segment_numbers
from oner_sql.sql.formulas import InSql, Term
from oner_sql.sql.relations import Scan
from oner_sql.sql.segment_sums import Binding, Breakdown, SumsQuery
from oner_sql.sql.writer import Expression, Writer, case, cast, number, verbatim

_AGGREGATES = {"sum": exp.Sum, "max": exp.Max}
# DROP is a keyword.
_FIGURE_NAMES = {"drop": "measure_drop"}


def audit_query(
    writer: Writer, predictor: Predictor, scan: Scan, binding: Binding, breakdown: Breakdown | None
) -> Expression:
    """Return a query with a row for each rule, or for each group of the breakdown and rule."""
    rules, figure = predictor.all_rules, predictor.audited_attribute
    trained = {
        "training_rows": [number(rule.rows) for rule in rules],
        "training_share": _doubles(writer, predictor.training_columns.training_share.tolist()),
    }
    if predictor.counts_correct:
        trained["training_correct"] = [number(rule.correct) for rule in rules]
    trained[f"training_{figure}"] = _doubles(writer, [getattr(rule, figure) for rule in rules])
    constants = dict(trained)
    is_about_average = bool(predictor.sums.terms)  # as terms are of the deviations from it
    if is_about_average:
        constants["rule_level"] = _averages(writer, predictor)
    return writer.fragment(
        "sql/audit",
        **_steps(writer, predictor, scan, binding, breakdown, constants),
        figure=verbatim(figure),
        is_about_average=is_about_average,
        counts_correct=predictor.counts_correct,
        is_weighted=binding.weight is not None,
        trained=[verbatim(name) for name in trained],
    )


def drift_test(
    writer: Writer,
    predictor: Predictor,
    scan: Scan,
    binding: Binding,
    gates: Gates,
    exemption: Expression,
) -> Expression:
    """Return a query that gives a row if a gate fails. `exemption` begins its filter."""
    trained = predictor.training_columns._asdict()
    constants = {name: _doubles(writer, values.tolist()) for name, values in trained.items()}
    constants["rule_level"] = _averages(writer, predictor)
    table = _segment_table(writer, predictor)
    by_gate = gated_figures(predictor)
    figures = []
    for gate, limit in gates.limits.items():
        figure = by_gate[gate]
        name = _FIGURE_NAMES.get(gate, gate)
        term = figure.term(table, InSql(writer)).node
        aggregate = _AGGREGATES[figure.combine](this=verbatim(f"{name}_term"))
        figures.append(
            (verbatim(name), term, aggregate, writer.double(round(limit + ROUNDING, 12)))
        )
    context = _steps(writer, predictor, scan, binding, None, constants)
    context["by_class"] = "drop" in gates.limits and predictor.measure.needs_class_totals
    return writer.fragment(
        "sql/drift_test",
        **context,
        trained=[verbatim(name) for name in constants],
        figures=figures,
        exemption=exemption,
    )


def _segment_table(writer: Writer, predictor: Predictor) -> SegmentTable:
    """Return the columns of the drift test's step `per_rule`, for the formulas to read."""

    def column(name: str) -> Term:
        return Term(writer, verbatim(name))

    return SegmentTable(
        TrainingColumns(*map(column, TrainingColumns._fields)),
        ObservedColumns(*map(column, ObservedColumns._fields)),
        column("row_share"),
        predictor.overall,
    )


def _steps(
    writer: Writer,
    predictor: Predictor,
    scan: Scan,
    binding: Binding,
    breakdown: Breakdown | None,
    constants: Mapping[str, Sequence[Expression]],
) -> dict[str, Any]:
    """Return what `audit_steps.sql.j2` takes. `constants` are more columns for each rule."""
    query = SumsQuery(writer, [predictor], binding)
    if binding.has_labels:
        query.add_labels(writer.subject, predictor.sums.terms_for_splitting())
    if breakdown is not None:
        query.keys["audit_segment"] = breakdown.value
        query.keys["segment_key"] = breakdown.key
    columns = {
        "rule_number": segment_numbers(predictor.partition),
        "rule_condition": [writer.string(rule.condition) for rule in predictor.all_rules],
        "prediction": prediction_literals(writer, predictor),
        **constants,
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
        **query.context(scan),
        "rules": writer.constants(columns),
        "watched": watched,
        "one": cast(number(1), "DOUBLE"),
        "is_split": breakdown is not None,
        "has_labels": binding.has_labels,
        "has_classes": predictor.has_classes,
        "by_class": False,
        "class_key": class_key,
    }


def _averages(writer: Writer, predictor: Predictor) -> list[Expression]:
    return [writer.double(average) for average in predictor.averages.tolist()]


def _doubles(writer: Writer, figures: Sequence[float | None]) -> list[Expression]:
    return [exp.Null() if each is None else writer.double(tidy(float(each))) for each in figures]


def wrong_rows(cases: CaseBuilder, predictor: Predictor, scan: Scan, rule: int | None) -> Scan:
    """Return the labelled rows whose class is not the one predicted, under one rule or all."""
    writer, target, partition = cases.writer, predictor.target, predictor.partition
    positions = predictor.likeliest_classes().tolist()
    actual, kind = cases.actual(predictor)
    # The position -1, of no answer, gives the NULL.
    classes = [*(writer.operand(label, target.kind) for label in target.classes), exp.Null()]
    predicted = laid_out(writer, cases.by_segment(partition, [classes[at] for at in positions]))
    is_right = case([(exp.EQ(this=writer.subject(actual, kind), expression=predicted), number(1))])
    scan = scan.filtered(
        exp.Not(this=exp.Is(this=actual, expression=exp.Null())),
        exp.Is(this=is_right, expression=exp.Null()),
    )
    if rule is None:
        return scan
    if check_whole("rule", rule, 1, 2**31) > len(partition):
        raise InputError(f"there is no rule {rule}; give 1 to {len(partition)}")
    flags = [number(1 if position + 1 == rule else 0) for position in range(len(partition))]
    is_under_rule = laid_out(writer, cases.by_segment(partition, flags))
    return scan.filtered(exp.EQ(this=is_under_rule, expression=number(1)))
