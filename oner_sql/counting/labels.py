"""The rows under each value of one expression, such as the class, and their weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, invalid_weights, quoted
from oner_sql.metrics.sums import ClassSums
from oner_sql.rules.stats import tidy
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.splitting.weights import WeightScale
from oner_sql.sql import profiling, row_keys
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Node, Writer


@dataclass(frozen=True)
class Labels:
    # In ascending order.
    ordinals: list[Ordinal]
    # One group, with a class for each label.
    totals: ClassSums
    scale: WeightScale
    unlabelled: int
    # For each label, the least and the greatest value of the column that was ranged.
    ends: list[tuple[Ordinal, Ordinal]]


def statement(
    writer: Writer, scan: Scan, label: Node, most: int, weight: Column | None, ranged: Column | None
) -> str:
    value = None if ranged is None else writer.value(ranged)
    # Room for NULL and NaN, and for one label more to show that there are too many.
    return profiling.classes_statement(
        writer, scan, label, row_keys.weight_of(writer, weight), value, most + 3
    )


def count_labels(
    engine: Engine,
    scan: Scan,
    label: Node,
    kind: Kind,
    most: int,
    weight: Column | None = None,
    ranged: Column | None = None,
) -> Labels | None:
    """None where there are more than `most`."""
    fetched = engine.rows(statement(engine.writer, scan, label, most, weight, ranged))
    keyed = [(engine.ordinal(row[0], kind), row) for row in fetched]
    labelled = sorted((each for each in keyed if each[0] is not None), key=lambda each: each[0])
    ordinals = list(dict.fromkeys(ordinal for ordinal, _ in labelled))
    if len(ordinals) > most:
        return None
    place = {ordinal: position for position, ordinal in enumerate(ordinals)}
    totals = np.zeros((1 if weight is None else 2, len(ordinals)))
    for ordinal, row in labelled:
        totals[:, place[ordinal]] += [float(figure or 0) for figure in row[1 : 1 + len(totals)]]
    rows = [row for _, row in labelled]
    return Labels(
        ordinals,
        ClassSums(totals),
        _scale(rows, weight) if weight and rows else WeightScale(),
        sum(int(row[1]) for ordinal, row in keyed if ordinal is None),
        [(engine.ordinal(r[-2], ranged.kind), engine.ordinal(r[-1], ranged.kind)) for r in rows]
        if ranged
        else [],
    )


def _scale(labels: list[Any], weight: Column) -> WeightScale:
    _, rows, sums, squares, least, fractions, valid, *_ = zip(*labels, strict=True)
    if sum(valid) < sum(rows) or not math.isfinite(sum(squares)):
        raise invalid_weights(weight.name)
    if not sum(squares):
        raise InputError(f"every weight in {quoted(weight.name)} is zero; name another column")
    is_whole, mean = not any(fractions), float(sum(sums) / sum(rows))
    unit = float(min(each for each in least if each)) if is_whole else mean
    return WeightScale(tidy(unit), tidy(mean), tidy(float(sum(squares) / sum(sums))), is_whole)
