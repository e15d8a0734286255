"""Counts the rows under each label: each value of one expression, such as the class."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from oner_sql.engines.base import Engine, Row
from oner_sql.errors import InputError, invalid_weights, quoted
from oner_sql.metrics.sums import ClassSums
from oner_sql.rules.stats import tidy
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.splitting.weights import WeightScale
from oner_sql.sql import profiling, row_keys
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression, Writer

# The result has room for NULL and NaN, and for one label more to show that there are too many.
_SPARE_LABELS = 3

# Positions in a row of `classes.sql.j2`. The last two need a weight and a ranged column.
_LABEL = 0
_ROWS = 1
_WEIGHT_SUMMARY = slice(2, 8)
_RANGE = slice(-2, None)


class Labels(Struct, frozen=True):
    """The distinct values of one expression, with the rows and the weight under each."""

    # In ascending order.
    ordinals: list[Ordinal]
    # One group, with a class for each label.
    totals: ClassSums
    scale: WeightScale
    # How many rows have a missing label.
    unlabelled: int
    # For each label, the lowest and the highest value of the ranged column. Empty without one.
    ends: list[tuple[Ordinal, Ordinal]]


class _WeightSummary(NamedTuple):
    """The totals and extremes of the weights under one label, in the driver's own number types."""

    total: float | None
    squares: float
    least_positive: float | None
    largest_fraction: float
    positive_rows: float
    # The rows whose weight is missing, negative or vast.
    invalid_rows: int


def statement(
    writer: Writer,
    scan: Scan,
    label: Expression,
    most: int,
    weight: Column | None,
    count: Column | None,
    ranged: Column | None,
) -> str:
    """Return the statement that `count_labels` sends."""
    value = None if ranged is None else writer.value(ranged)
    factors = row_keys.factor(writer, weight), row_keys.factor(writer, count)
    return profiling.classes_statement(writer, scan, label, *factors, value, most + _SPARE_LABELS)


def count_labels(
    engine: Engine,
    scan: Scan,
    label: Expression,
    kind: Kind,
    most: int,
    weight: Column | None = None,
    count: Column | None = None,
    ranged: Column | None = None,
) -> Labels | None:
    """Return the labels of a scan's rows, or None if there are more than `most`.

    `kind` is that of the labels. The range of the column `ranged` is taken under each of them.
    """
    labelled: list[tuple[Ordinal, Row]] = []
    unlabelled = 0
    for row in engine.rows(statement(engine.writer, scan, label, most, weight, count, ranged)):
        ordinal = engine.ordinal(row[_LABEL], kind)
        if ordinal is None:
            unlabelled += int(row[_ROWS])
        else:
            labelled.append((ordinal, row))
    labelled.sort(key=lambda pair: pair[0])

    # The engine may return apart labels that are one to us, such as 0.0 and -0.0.
    ordinals = list(dict.fromkeys(ordinal for ordinal, _ in labelled))
    if len(ordinals) > most:
        return None
    position_of = {ordinal: position for position, ordinal in enumerate(ordinals)}
    positions = [position_of[ordinal] for ordinal, _ in labelled]
    rows = [row for _, row in labelled]

    label_rows = np.zeros(len(ordinals))
    np.add.at(label_rows, positions, [float(row[_ROWS]) for row in rows])
    label_weights = None
    scale = WeightScale()
    if weight is not None:
        summaries = [_WeightSummary(*row[_WEIGHT_SUMMARY]) for row in rows]
        label_weights = np.zeros(len(ordinals))
        np.add.at(label_weights, positions, [_zero_if_null(each.total) for each in summaries])
        if rows:
            scale = _weight_scale(summaries, sum(row[_ROWS] for row in rows), weight)
    totals = ClassSums(ClassSums.arranged(label_rows, {}, label_weights))

    ends = [] if ranged is None else [_ends(engine, row, ranged.kind) for row in rows]
    return Labels(ordinals, totals, scale, unlabelled, ends)


def _zero_if_null(total: float | None) -> float:
    return 0.0 if total is None else float(total)


def _ends(engine: Engine, row: Row, kind: Kind) -> tuple[Ordinal, Ordinal]:
    low, high = row[_RANGE]
    return engine.ordinal(low, kind), engine.ordinal(high, kind)


def _weight_scale(summaries: Sequence[_WeightSummary], rows: int, weight: Column) -> WeightScale:
    """Return the weight of a typical row, after checking that the weights can be used."""
    if any(summary.invalid_rows for summary in summaries):
        raise invalid_weights(weight.name)
    squares = sum(summary.squares for summary in summaries)
    if not math.isfinite(squares):
        raise invalid_weights(weight.name)
    if squares == 0:
        raise InputError(f"every weight in {quoted(weight.name)} is zero; name another column")

    total = sum(summary.total for summary in summaries if summary.total is not None)
    mean = tidy(float(total / rows))
    least_whole = None
    if not any(summary.largest_fraction for summary in summaries):
        least_whole = float(min(each.least_positive for each in summaries if each.least_positive))
    unit = tidy(float(total) / sum(float(summary.positive_rows) for summary in summaries))
    return WeightScale(unit, mean, tidy(float(squares / total)), least_whole)
