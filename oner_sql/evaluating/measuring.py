"""Evaluating, auditing and comparing, each from one tally."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oner_sql.errors import InputError, quoted
from oner_sql.evaluating.tally import Tally, places, tally
from oner_sql.metrics import drift, paired, scores, stats
from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.results.audit import Audit, Segment
from oner_sql.results.comparison import Comparison
from oner_sql.results.evaluation import Evaluation
from oner_sql.results.fit import Fit
from oner_sql.rules.tree import Tree
from oner_sql.schema.access import Access, shared_reading
from oner_sql.schema.columns import Kind, find_column, spell
from oner_sql.scoring.binding import bound
from oner_sql.sql import auditing

_LABELS_NAMED = 5


def _evaluation(found: Tally, position: int = 0, notes: Sequence[str] = ()) -> Evaluation | None:
    tree, counts, labels = (
        found.trees[position],
        found.counts(position).sum(axis=0),
        found.labels(position),
    )
    if not counts[:, WEIGHT, :-1].any():
        return None
    known = max(len(tree.target.classes), 1)
    if labels[known:]:
        names = ", ".join(quoted(spell(label)) for label in labels[known : known + _LABELS_NAMED])
        more = f" and {len(labels) - known - _LABELS_NAMED:,} more" * (
            len(labels) > known + _LABELS_NAMED
        )
        classes = ", ".join(quoted(spell(label)) for label in labels[: min(known, _LABELS_NAMED)])
        rows = int(counts[:, ROWS, known:-1].sum())
        notes = (
            *notes,
            f"{rows:,} rows have labels that training never met, so no rule predicts them: "
            f"{names}{more}. Training had {classes}.",
        )
    if tree.predicts != "class" and (unanswered := int(counts[~tree.answered, ROWS, :-1].sum())):
        notes = (
            *notes,
            f"{unanswered:,} rows get no answer, and are measured as if they got "
            f"their split's {tree.predicts}.",
        )
    unlabelled = int(counts[:, ROWS, -1].sum())
    return Evaluation.of(
        [(tree, counts[:, :, :-1])], labels, unlabelled=unlabelled, notes=tuple(notes)
    )


def _required(result: Evaluation | None, tree: Tree) -> Evaluation:
    if result is None:
        raise InputError(
            f"there are no rows with a value of {quoted(tree.target.column.name)} to compare "
            "with; check the source, or use audit, which needs no labels"
        )
    return result


def evaluate(fit: Fit, source: Any, access: Access, where: str | None) -> Evaluation:
    with bound([fit.tree], fit.reading, source, access, labels=True, where=where) as (
        found,
        binding,
    ):
        counted = tally(found.engine, found.scan, [fit.tree], binding)
    return _required(_evaluation(counted, notes=found.notes), fit.tree)


def audit(
    fit: Fit, source: Any, access: Access, where: str | None, by: str | None, period: str | None
) -> Audit:
    tree, also = fit.tree, () if by is None else (by,)
    with bound([tree], fit.reading, source, access, labels=None, where=where, also=also) as (
        found,
        binding,
    ):
        engine, column = found.engine, None
        if by is not None:
            (column,) = engine.settle_kinds(found.scan, [find_column(found.columns, by)])
            if column.kind is Kind.OTHER or (period is not None and not column.kind.temporal):
                needed = "dates or times" if period else "a simple type"
                raise InputError(
                    f"{quoted(column.name)} is {column.kind}; split by a column of {needed}"
                )
        split = auditing.segment_of(engine.writer, column, period)
        segment = (split, Kind.DATE if period else column.kind) if split and column else None
        counted = tally(engine, found.scan, [tree], binding, segment)
    counts, evaluation = counted.counts(), _evaluation(counted)
    (overall,) = Segment.each(tree, [None], counts.sum(axis=0, keepdims=True))
    notes = (*found.notes, *(evaluation.notes if evaluation else ()))
    result = Audit(tree, overall, evaluation, engine.dialect.name, notes=notes)
    if column is None or not overall.rows:
        return result
    name = column.name if period is None else f"the {period} of {column.name}"
    return replace(result, by=name, segments=tuple(Segment.each(tree, counted.segments, counts)))


def compare(old: Fit, new: Fit, source: Any, access: Access, where: str | None) -> Comparison:
    trees = (old.tree, new.tree)
    _check_comparable(*trees)
    reading = shared_reading(old.reading, new.reading)
    with bound(trees, reading, source, access, labels=True, where=where) as (found, binding):
        counted = tally(found.engine, found.scan, trees, binding)
    before, after = (_required(_evaluation(counted, i), trees[i]) for i in range(2))
    if after.predicts == "rate" and after.auc is None:
        raise InputError(
            "an AUC needs rows of the positive class and of others; check the source and --where"
        )
    gain = after.measure.reached - before.measure.reached
    reach = stats.Z_95 * math.sqrt(_variance(counted, after))
    answers = (
        np.array([p.leaf.prediction for p in t.places], object)[at]
        for t, at in zip(trees, counted.leaves, strict=True)
    )
    rows = counted.sums["total_rows"]
    changed = int(rows[np.not_equal(*answers)].sum())
    notes = tuple(dict.fromkeys((*found.notes, *before.notes, *after.notes)))
    return Comparison(
        before, after, gain, (gain - reach, gain + reach), changed, int(rows.sum()), notes
    )


def _variance(counted: Tally, after: Evaluation) -> float:
    old, new = counted.trees
    kept = np.flatnonzero([label is not None for label in counted.actual])
    leaves, measures = counted.leaves[:, kept], counted.measures()[kept]
    squares = counted.sums.get("weight_squares", counted.sums["total_rows"])[kept]
    if new.predicts == "mean":
        gaps = new.levels[leaves[1]] - old.levels[leaves[0]]
        return paired.r2_variance(gaps, measures, squares, scores.overall(after.groups).squares)
    labels = counted.labels()
    label = places([counted.actual[i] for i in kept.tolist()], labels)
    known = [{each: i for i, each in enumerate(tree.target.classes)} for tree in (old, new)]
    positions = [np.array([own.get(each, -2) for each in labels]) for own in known]
    return paired.class_variance((old, new), leaves, positions, label, measures[:, WEIGHT], squares)


def _check_comparable(old: Tree, new: Tree) -> None:
    def aspects(tree: Tree) -> dict[str, str]:
        target = tree.target
        return {
            "targets": quoted(target.column.name.casefold()),
            "measures": drift.measure_of(tree).words,
            "kinds of target": "numbers" if target.column.kind.numeric else target.column.kind,
            "cuts of the target": ", ".join(map(spell, target.cuts or ())) or "none",
            "positive classes": quoted(spell(target.classes[target.positive]))
            if tree.predicts == "rate"
            else "",
            "weights": "none" if tree.weight is None else quoted(tree.weight),
        }

    for (what, before), after in zip(aspects(old).items(), aspects(new).values(), strict=True):
        if before != after:
            raise InputError(
                f"the models have different {what}, {before} and {after}; fit the new one for the "
                "same question as the old, or evaluate each by itself"
            )
    kinds = {column.name: column.kind for column in old.sources}
    for column in new.sources:
        kind = kinds.get(column.name, column.kind)
        if kind is not column.kind and not (kind.numeric and column.kind.numeric):
            raise InputError(
                f"one model reads {quoted(column.name)} as {kind} and the other as {column.kind}; "
                "evaluate each by itself"
            )
