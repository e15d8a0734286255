"""The expressions that a row is counted under: its class, its node, its weight, its deviation."""

from collections.abc import Sequence

from sqlglot import exp

from oner_sql.rules import nodes
from oner_sql.rules.partition import Partition
from oner_sql.rules.points import Scores
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.points import prediction_of
from oner_sql.sql.writer import Expression, Writer, between, case, cast, computed, number, verbatim


def one_class() -> Expression:
    """Return the label that puts every row in class 0."""
    return number(0)


def one_if_zero(writer: Writer, column: Column) -> Expression:
    """Return 1 where a number is zero, 0 where it is any other, and NULL where it is missing."""
    is_missing = writer.is_missing(writer.column(column), column.kind)
    is_zero = exp.EQ(this=writer.value(column), expression=number(0))
    return case([(is_missing, exp.Null()), (is_zero, number(1))], number(0))


def small_whole_value(writer: Writer, column: Column, largest: int) -> Expression:
    """Return the value rounded down, or `largest + 1` if it is further than `largest` from zero.

    That makes few groups, in which the usual codes for classes each get one of their own.
    """
    value = writer.value(column)
    whole = cast(value if column.kind.whole else exp.Floor(this=value), "INT")
    is_missing = writer.is_missing(writer.column(column), column.kind)
    is_small = between(value, number(-largest), number(largest))
    return case([(is_missing, exp.Null()), (is_small, whole)], number(largest + 1))


def interval_number(writer: Writer, column: Column, cuts: Sequence[Ordinal]) -> Expression:
    """Return the number of the column's interval, from 0, or NULL for a missing value."""
    numbers = [number(position) for position in range(len(cuts) + 1)]
    values = [column.kind.to_value(cut) for cut in cuts]
    return CaseBuilder(writer).by_interval(column, values, numbers)


def factor(writer: Writer, column: Column | None) -> Expression | None:
    """Return a row's weight or its count as a double, or None if there is no such column."""
    return None if column is None else cast(writer.column(column), "DOUBLE")


def node_number(writer: Writer, root: nodes.Node, numbers: Sequence[int]) -> Expression:
    """Return the number of a row's node, given one for each leaf from left to right."""
    by_leaf = CaseBuilder(writer).by_leaf(root, [number(each) for each in numbers])
    return verbatim(writer.sql(by_leaf))  # written once, for all the statements at one depth


def segment_position(writer: Writer, partition: Partition) -> Expression:
    """Return the position of a row's segment, from 0."""
    return exp.Sub(this=CaseBuilder(writer).segment_number(partition), expression=number(1))


def total_of_lines(writer: Writer, scores: Scores) -> Column:
    """Return the units that a row's lines add up to, as a column to count by."""
    return computed(Column("total of lines", Kind.INTEGER), CaseBuilder(writer).total(scores))


def deviation_from_score(writer: Writer, column: Column, scores: Scores) -> Expression:
    """Return the column's value less a card's prediction of it."""
    total = CaseBuilder(writer).total(scores)
    return _deviation(writer, column, prediction_of(writer, scores.scale, total))


def deviation_from_centre(writer: Writer, column: Column, centre: float) -> Expression:
    """Return the column's value less a constant."""
    return _deviation(writer, column, writer.double(centre))


def deviation_by_segment(
    writer: Writer, column: Column, partition: Partition, centres: Sequence[float]
) -> Expression:
    """Return the column's value less the centre that is given for the row's segment."""
    centre = CaseBuilder(writer).doubles(partition, centres)
    return _deviation(writer, column, centre)


def _deviation(writer: Writer, column: Column, centre: Expression) -> Expression:
    return exp.Sub(this=cast(writer.value(column), "DOUBLE"), expression=exp.Paren(this=centre))
