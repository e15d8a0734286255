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
    if column is None:
        return [_overall(each, source) for each in grouped]
    name = column.name if period is None else f"the {period} of {column.name}"
    return [_with_groups(_overall(each, source), each, name) for each in grouped]


def _column_to_group_by(source: Source, by: str, period: str | None) -> Column:
    (column,) = source.engine.settle_kinds(source.scan, [find_column(source.columns, by)])
    if column.kind is Kind.OTHER or (period is not None and not column.kind.temporal):
        needed = "dates or times" if period else "a simple type"
        raise InputError(f"{quoted(column.name)} is {column.kind}; split by a column of {needed}")
    return column


def _audited(value: Value, sums: SegmentSums) -> AuditedRows:
    return AuditedRows(value, sums.labelled, sums.rows)


def _overall(grouped: GroupedRows, source: Source) -> Audit:
    """Return the audit of all the rows together."""
    (predictor,) = grouped.predictors
    (overall,) = group_audits(predictor, [_audited(None, grouped.by_segment(0))])
    evaluation = evaluation_of(grouped, 0)
    notes = source.notes if evaluation is None else (*source.notes, *evaluation.notes)
    return Audit(predictor, overall, evaluation, source.engine.dialect.name, notes=notes)


def _with_groups(overall: Audit, grouped: GroupedRows, name: str) -> Audit:
    """Return an audit with one more for each value of the breakdown."""
    if not overall.total:
        return overall
    sums = grouped.by_value_and_segment(0)
    groups = [
        _audited(value, SegmentSums(sums[position]))
        for position, value in enumerate(grouped.breakdown_values)
    ]
    return replace(overall, by=name, segments=tuple(group_audits(overall.predictor, groups)))
