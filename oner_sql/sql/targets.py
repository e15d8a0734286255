"""The value that is predicted, as a column."""

from collections.abc import Mapping

from oner_sql.metrics.arithmetic import Formula
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.formulas import InSql, Term
from oner_sql.sql.profiling import is_present
from oner_sql.sql.writer import ComputedColumn, Expression, Writer, case, cast


def predicted_column(target: Column, formula: Formula | None) -> Column:
    """Return the target itself or, given a formula, that function of it.

    The function is missing where the target is, and where the formula gives an unknown.
    """
    if formula is None:
        return target

    def expression(writer: Writer, inputs: Mapping[str, Column]) -> Expression:
        column = target.in_table(inputs)
        value = Term(writer, cast(writer.value(column), "DOUBLE"))
        return case([(is_present(writer, column), formula(value, InSql(writer)).node)])

    inputs = {column.name: column for column in target.sources}
    return ComputedColumn(target.name, Kind.FLOAT, inputs=inputs, expression=expression)
