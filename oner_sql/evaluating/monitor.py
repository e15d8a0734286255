"""Audits predictors on a source's rows, which may have labels or not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oner_sql.errors import InputError, quoted
from oner_sql.evaluating.evaluate import evaluation_of
from oner_sql.evaluating.grouped_rows import GroupedRows, SegmentSums, group_rows
from oner_sql.predictions import Predictor
from oner_sql.predictions.audit_records import GroupAudit
from oner_sql.predictions.auditing import (
    AuditedRows,
    CardParts,
    group_audits,
    measure_by_score,
    watched_rules,
)
from oner_sql.results.audit import Audit
from oner_sql.results.columns_audit import ColumnsAudit
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.schema.columns import Column, Kind, Value, find_column
from oner_sql.scoring.binding import NewRows, TargetUse, bound
from oner_sql.sources.source import Source
from oner_sql.sql.segment_sums import breakdown_by


class _Counted(NamedTuple):
    """One predictor's rows, and what an audit says of their source."""

    grouped: GroupedRows
    source: Source
    # The name of what the rows were grouped by.
    by: str | None


def audit_model(
    model: Tree | Scorecard, rows: NewRows, by: str | None, period: str | None
) -> Audit:
    if isinstance(model, Tree):
        (result,) = audit([model.predictor], rows, by, period)
        return result
    card = model.parts
    watched = watched_rules([card.bands, *card.columns])
    by_score, *by_column = _count([card.by_score, *card.columns], rows, by, period)
    return ColumnsAudit.of(
        [_audit_of(each, watched) for each in by_column],
        points=[model.in_points(column.points) for column in model.columns],
        scores=_audit_of_scores(card, by_score, watched),
    )


def audit(
    predictors: Sequence[Predictor], rows: NewRows, by: str | None, period: str | None
) -> list[Audit]:
    """Return each predictor's audit. They share a target, and see one snapshot of the rows."""
    watched = watched_rules(predictors)
    return [_audit_of(each, watched) for each in _count(predictors, rows, by, period)]


def _count(
    predictors: Sequence[Predictor], rows: NewRows, by: str | None, period: str | None
) -> list[_Counted]:
    also = () if by is None else (by,)
    with bound(predictors, rows, TargetUse.IF_PRESENT, also) as (source, binding):
        engine = source.engine
        column = None if by is None else _column_to_group_by(source, by, period)
        breakdown = breakdown_by(engine.writer, column, period)
        grouped = [group_rows(engine, source.scan, [p], binding, breakdown) for p in predictors]
    name = None
    if column is not None:
        name = column.name if period is None else f"the {period} of {column.name}"
    return [_Counted(each, source, name) for each in grouped]


def _column_to_group_by(source: Source, by: str, period: str | None) -> Column:
    (column,) = source.engine.settle_kinds(source.scan, [find_column(source.columns, by)])
    if column.kind is Kind.OTHER or (period is not None and not column.kind.temporal):
        needed = "dates or times" if period else "a simple type"
        raise InputError(f"{quoted(column.name)} is {column.kind}; split by a column of {needed}")
    return column


def _audit_of(counted: _Counted, watched: int) -> Audit:
    (predictor,) = counted.grouped.predictors

    def audits(groups: Sequence[tuple[Value, SegmentSums]]) -> list[GroupAudit]:
        rows = [AuditedRows(value, sums.labelled, sums.rows) for value, sums in groups]
        return list(group_audits(predictor, rows, watched))

    return _in_groups(counted, predictor, audits)


def _audit_of_scores(card: CardParts, counted: _Counted, watched: int) -> Audit:
    """Return the audit of a card's bands. Its measure goes by each score, as in an evaluation."""
    band_of = card.scores.bands(card.bands.partition)
    to_band_averages = card.bands.averages[band_of] - card.by_score.averages
    in_training = card.by_score.training_measure.reached

    def audit_of(value: Value, sums: SegmentSums) -> GroupAudit:
        size = len(card.bands.partition)
        labelled = sums.labelled.recentred(to_band_averages).added_by(band_of, size)
        rows = AuditedRows(value, labelled, np.bincount(band_of, sums.rows, size))
        (by_band,) = group_audits(card.bands, [rows], watched)
        reached = measure_by_score(card.by_score, sums.labelled)
        drop = None if reached is None else in_training - reached
        return replace(by_band, reached=reached, drop=drop)

    return _in_groups(counted, card.bands, lambda groups: [audit_of(*each) for each in groups])


def _in_groups(
    counted: _Counted,
    shown: Predictor,
    audits: Callable[[Sequence[tuple[Value, SegmentSums]]], list[GroupAudit]],
) -> Audit:
    """Return the audit of all the rows, with one more for each value of any breakdown."""
    grouped, source, by = counted
    (predictor,) = grouped.predictors
    by_value = grouped.by_value_and_segment(0)
    all_rows = SegmentSums(by_value.total())
    (overall,) = audits([(None, all_rows)])
    evaluation = evaluation_of(predictor, all_rows, grouped.labels(0))
    notes = source.notes if evaluation is None else (*source.notes, *evaluation.notes)
    dialect = source.engine.dialect.name
    result = Audit(shown, predictor.training_measure, overall, evaluation, dialect, notes=notes)
    if by is None or not result.total:
        return result
    values = grouped.breakdown_values
    groups = [(value, SegmentSums(by_value[at])) for at, value in enumerate(values)]
    return replace(result, by=by, segments=tuple(audits(groups)))
