"""Measures how many of a key's rows it takes to tell as much as one independent row."""

from oner_sql.counting.counter import RowCounter
from oner_sql.counting.target_rows import TargetRows
from oner_sql.schema.columns import Column
from oner_sql.sql import keys

# The result is rounded, so that every engine gives the same one.
_DIGITS = 3


def rows_per_observation(counter: RowCounter, target_rows: TargetRows, key: Column) -> float:
    """Return how many times more the target's mean varies because rows come by the key.

    That is the rows of a key if they all share their target, and 1 if they have nothing in common.
    Where the target has classes, it is taken for the share of the heaviest.
    """
    writer, rows = counter.engine.writer, counter.rows
    totals = counter.totals.total(axis=(0, 1))
    position = int(totals.weight_by_class.argmax())
    mean = float(totals.target_totals[position] / totals.weight)
    if rows.target_deviation is None:
        label = list(counter.classes.positions)[position]
        value, reach = keys.one_if_of_class(writer, rows, label, counter.classes.kind), 1.0
    else:
        low, high, _ = target_rows.target_range
        value, reach = rows.target_deviation.expression, high - low
    scale = 1 / reach / target_rows.scale.mean  # so that no square overflows
    statement = keys.totals_statement(writer, rows, key, value, mean, scale)
    ((by_key, by_row),) = counter.engine.rows(statement)
    if by_key <= by_row:
        return 1.0
    return float(f"{by_key / by_row:.{_DIGITS}g}")
