"""Evaluates predictors on a source's labelled rows."""

from collections.abc import Sequence
from dataclasses import replace

from oner_sql.display.formats import listed
from oner_sql.errors import InputError, quoted
from oner_sql.evaluating import keyed_rows
from oner_sql.evaluating.grouped_rows import GroupedRows, SegmentSums, group_rows
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import Predictor
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Value, spell
from oner_sql.scoring.binding import NewRows, TargetUse, bound

_LABELS_NAMED = 5


def evaluate(predictors: Sequence[Predictor], rows: NewRows) -> list[Evaluation]:
    """Return each predictor's evaluation. They share a target, and see one snapshot of the rows."""
    with bound(predictors, rows, TargetUse.REQUIRED) as (source, binding):
        grouped = [group_rows(source.engine, source.scan, [each], binding) for each in predictors]
        results = [required_evaluation(each, 0) for each in grouped]
        as_one = 1.0
        if predictors[0].has_classes:  # only their figures have an interval
            as_one = keyed_rows.rows_per_observation(source, binding, grouped[0])
    return [
        replace(result, rows_per_observation=as_one, notes=(*source.notes, *result.notes))
        for result in results
    ]


def evaluation_of(
    predictor: Predictor, sums: SegmentSums, labels: Sequence[Value]
) -> Evaluation | None:
    """Return a predictor's evaluation, or None if no labelled row has any weight."""
    labelled = sums.labelled
    if not labelled.weight_by_class.any():
        return None
    notes = (
        *_new_label_notes(predictor.target, labels, labelled),
        *predictor.unanswered_notes(labelled),
    )
    return replace(predictor.evaluate(labelled, labels), unlabelled=sums.unlabelled, notes=notes)


def required_evaluation(grouped: GroupedRows, position: int) -> Evaluation:
    """Return one predictor's evaluation, and refuse a source that has no labelled rows."""
    predictor = grouped.predictors[position]
    sums = SegmentSums(grouped.by_value_and_segment(position).total())
    result = evaluation_of(predictor, sums, grouped.labels(position))
    if result is None:
        target = quoted(predictor.target.column.name)
        raise InputError(
            f"there are no rows with a value of {target} to compare with; check the source, or "
            "use audit, which needs no labels"
        )
    return result


def _new_label_notes(target: Target, labels: Sequence[Value], sums: Sums) -> list[str]:
    """Return a note on the labels that follow the classes of training, if there are any."""
    known = len(target.labels)
    if len(labels) == known:
        return []
    new = listed([quoted(spell(label)) for label in labels[known:]], _LABELS_NAMED)
    trained = ", ".join(quoted(spell(label)) for label in target.classes[:_LABELS_NAMED])
    rows = int(sums.rows_by_class[:, known:].sum())
    return [
        f"{rows:,} rows have labels that training never met, so no rule predicts them: {new}. "
        f"Training had {trained}."
    ]
