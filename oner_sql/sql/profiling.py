"""These statements and aggregates find a table's classes, ranges and numbers of distinct values."""

import sys
from collections.abc import Sequence

from sqlglot import exp

from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import (
    Expression,
    Writer,
    all_of,
    between,
    case,
    cast,
    count_failing,
    count_rows,
    negated,
    number,
    verbatim,
)

# The engine holds the distinct values of all of a probe's columns at once.
_MAX_COLUMNS_PER_PROBE = 100


def classes_statement(
    writer: Writer,
    scan: Scan,
    label: Expression,
    weight: Expression | None,
    count: Expression | None,
    value: Expression | None,
    limit: int,
) -> str:
    """Return the statement that counts rows by label, and summarises any weight and any value."""
    return writer.render(
        "sql/classes",
        scan=scan,
        label=label,
        weight=weight,
        count=count,
        value=value,
        limit=limit,
        count_rows=count_rows(None if count is None else verbatim("oner_count")),
    )


def aggregate_statements(writer: Writer, scan: Scan, aggregates: Sequence[Expression]) -> list[str]:
    """Return as few statements as the engine allows that compute the aggregates, in order."""
    return [
        writer.render("sql/aggregates", scan=scan, aggregates=batch)
        for batch in _batches(aggregates, writer.dialect.max_aggregates)
    ]


def probe_statements(writer: Writer, scan: Scan, values: Sequence[Expression]) -> list[str]:
    """Return statements that count each expression's distinct values in the first rows.

    They read as many rows as a table that is learned from exact values can have.
    """
    size = min(writer.dialect.max_aggregates, _MAX_COLUMNS_PER_PROBE)
    return [
        writer.render("sql/probe", scan=scan, values=batch, limit=limits.EXACT_ROWS)
        for batch in _batches(values, size)
    ]


def _batches(nodes: Sequence[Expression], size: int) -> list[Sequence[Expression]]:
    return [nodes[start : start + size] for start in range(0, len(nodes), size)]


def min_and_max(writer: Writer, column: Column) -> list[Expression]:
    """Return the aggregates for a column's lowest and highest value, be it infinite or NaN."""
    value = writer.value(column)
    return [exp.Min(this=value), exp.Max(this=value)]


def finite_min_and_max(writer: Writer, column: Column) -> list[Expression]:
    """Return the aggregates for a column's lowest and highest finite value."""
    value = writer.value(column)
    if column.kind is Kind.FLOAT:
        largest = sys.float_info.max
        is_finite = between(value, writer.double(-largest), writer.double(largest))
        value = case([(is_finite, value)])
    elif column.kind is Kind.DECIMAL:
        value = case([(is_present(writer, column), value)])
    return [exp.Min(this=value), exp.Max(this=value)]


def is_present(writer: Writer, column: Column) -> Expression:
    """Return the test that a column's value is not missing."""
    return negated(writer.is_missing(writer.column(column), column.kind))


def count_invalid_counts(writer: Writer, count: Expression) -> Expression:
    """Return the aggregate that counts the rows whose count is no whole number from 0 up."""
    is_in_range = between(count, number(0), writer.double(float(limits.MAX_COUNTED_ROWS)))
    is_valid = all_of([is_in_range, exp.EQ(this=count, expression=exp.Floor(this=count))])
    return count_failing(is_valid)


def is_not_zero(writer: Writer, count: Column) -> Expression:
    """Return the test that a count is not 0. A missing one passes, so that a check can find it."""
    known = exp.Coalesce(this=cast(writer.column(count), "DOUBLE"), expressions=[number(1)])
    return exp.NEQ(this=known, expression=number(0))


def count_present(writer: Writer, column: Column, count: Expression | None = None) -> Expression:
    """Return the aggregate that counts the rows where a column is not missing."""
    if count is not None:
        return count_rows(case([(is_present(writer, column), count)], number(0)))
    return exp.Count(this=case([(is_present(writer, column), number(1))]), big_int=True)


def distinct_and_present(
    writer: Writer, column: Column, count: Expression | None
) -> list[Expression]:
    """Return the aggregates that count a column's distinct values, and its rows with a value."""
    value = writer.value(column)
    if column.kind in writer.dialect.missing:
        # COUNT skips only NULL, and this kind has other ways to be missing, such as NaN.
        value = case([(is_present(writer, column), value)])
    return [
        exp.Count(this=exp.Distinct(expressions=[value]), big_int=True),
        count_present(writer, column, count),
    ]


def estimate_distinct(writer: Writer, column: Column) -> Expression:
    """Return the aggregate that estimates a column's distinct values. The dialect must have one."""
    assert writer.dialect.approx_distinct is not None
    return writer.fill(writer.dialect.approx_distinct, x=writer.value(column))
