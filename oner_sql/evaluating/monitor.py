"""Audits predictors on a source's rows, which may have labels or not."""

from collections.abc import Sequence
from dataclasses import replace

from oner_sql.errors import InputError, quoted
from oner_sql.evaluating.evaluate import evaluation_of
from oner_sql.evaluating.grouped_rows import GroupedRows, SegmentSums, group_rows
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import AuditedRows, group_audits
from oner_sql.results.audit import Audit
from oner_sql.schema.columns import Column, Kind, Value, find_column
from oner_sql.scoring.binding import NewRows, TargetUse, bound
from oner_sql.sources.source import Source
from oner_sql.sql.segment_sums import breakdown_by


def audit(
    predictors: Sequence[Predictor], rows: NewRows, by: str | None, period: str | None
) -> list[Audit]:
    """Return each predictor's audit. They share a target, and see one snapshot of the rows."""
    also = () if by is None else (by,)
    with bound(predictors, rows, TargetUse.IF_PRESENT, also) as (source, binding):
        engine = source.engine
        column = None if by is None else _column_to_group_by(source, by, period)
        breakdown = breakdown_by(engine.writer, column, period)
        grouped = [group_rows(engine, source.scan, [p], binding, breakdown) for p in predictors]
    name = None
    if column is not None:
        name = column.name if period is None else f"the {period} of {column.name}"
    return [_audit_of(each, source, name) for each in grouped]


def _column_to_group_by(source: Source, by: str, period: str | None) -> Column:
    (column,) = source.engine.settle_kinds(source.scan, [find_column(source.columns, by)])
    if column.kind is Kind.OTHER or (period is not None and not column.kind.temporal):
        needed = "dates or times" if period else "a simple type"
        raise InputError(f"{quoted(column.name)} is {column.kind}; split by a column of {needed}")
    return column


def _audited(value: Value, sums: SegmentSums) -> AuditedRows:
    return AuditedRows(value, sums.labelled, sums.rows)


def _audit_of(grouped: GroupedRows, source: Source, by: str | None) -> Audit:
    """Return the audit of all the rows, with one more for each value of a breakdown named `by`."""
    (predictor,) = grouped.predictors
    by_value = grouped.by_value_and_segment(0)
    all_rows = SegmentSums(by_value.total())
    (overall,) = group_audits(predictor, [_audited(None, all_rows)])
    evaluation = evaluation_of(predictor, all_rows, grouped.labels(0))
    notes = source.notes if evaluation is None else (*source.notes, *evaluation.notes)
    result = Audit(predictor, overall, evaluation, source.engine.dialect.name, notes=notes)
    if by is None or not result.total:
        return result
    groups = [
        _audited(value, SegmentSums(by_value[position]))
        for position, value in enumerate(grouped.breakdown_values)
    ]
    return replace(result, by=by, segments=tuple(group_audits(predictor, groups)))
