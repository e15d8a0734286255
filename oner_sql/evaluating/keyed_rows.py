"""Measures how many of the rows that a model is tested on count as one, as they share its key."""

import math

from oner_sql.engines import keys
from oner_sql.evaluating.grouped_rows import GroupedRows, SegmentSums
from oner_sql.sources.source import Source
from oner_sql.sql import row_keys
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.keys import KeyedRows, Quantity, is_known, one_if_equal
from oner_sql.sql.segment_sums import Binding


def rows_per_observation(source: Source, binding: Binding, grouped: GroupedRows) -> float:
    """Return how many labelled rows count as one. With a key, that takes a statement."""
    if binding.key is None:
        return 1.0
    sums = SegmentSums(grouped.by_value_and_segment(0).total()).labelled
    writer, predictor = source.engine.writer, grouped.predictors[0]
    actual, kind = CaseBuilder(writer, binding.columns).actual(predictor)
    totals = sums.total()
    mean_weight = float(totals.weight / totals.rows)
    if predictor.has_classes:
        labels, shares = grouped.labels(0), (totals.weight_by_class / totals.weight).tolist()
        quantities = []
        for position in keys.classes_to_measure(totals.weight_by_class, predictor.target.positive):
            label = writer.operand(labels[position], kind)
            is_of_class = one_if_equal(writer.subject(actual, kind), label)
            quantities.append(Quantity(is_of_class, shares[position], mean_weight))
    else:
        about_zero = sums.recentred(-predictor.averages).total()
        mean = float(about_zero.target_totals[0] / totals.weight)
        spread = math.sqrt(float(about_zero.squared_errors / totals.weight)) or 1.0
        quantities = [Quantity(actual, mean, spread * mean_weight)]
    rows = KeyedRows(
        source.scan.filtered(is_known(actual)),
        binding.key,
        row_keys.factor(writer, binding.weight),
        row_keys.factor(writer, binding.count),
    )
    return max(keys.rows_per_observation(source.engine, rows, quantities))
