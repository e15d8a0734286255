"""The conditions that find out whether a column's values can be read as another type."""

from sqlglot import exp

from oner_sql.schema.columns import Column
from oner_sql.sql.writer import Expression, Writer, number


def is_not_zero_or_one(writer: Writer, column: Column) -> Expression:
    return exp.Not(this=writer.column(column).isin(number(0), number(1)))


def is_not_blank(writer: Writer, column: Column) -> Expression:
    return exp.NEQ(this=exp.Trim(this=writer.column(column)), expression=writer.string(""))
