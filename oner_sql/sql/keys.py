"""The statement that shows how much the rows of one key have in common."""

from sqlglot import exp

from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.counting import Rows
from oner_sql.sql.formulas import Term
from oner_sql.sql.profiling import is_present
from oner_sql.sql.writer import Expression, Writer, case, cast, number


def one_if_of_class(writer: Writer, rows: Rows, label: Ordinal, kind: Kind) -> Expression:
    """Return 1 for the rows of one class, and 0 for the others, as a double."""
    is_of_class = exp.EQ(this=rows.label, expression=writer.ordinal_literal(label, kind))
    return cast(case([(is_of_class, number(1))], number(0)), "DOUBLE")


def totals_statement(
    writer: Writer, rows: Rows, key: Column, value: Expression, mean: float, scale: float
) -> str:
    """Return the statement that squares the residuals of a value, by key and by row.

    A residual is the value less its `mean`, times any weight, times `scale`.
    """
    residual = (Term(writer, exp.Paren(this=value)) - mean) * scale
    if rows.weight is not None:
        residual = residual * Term(writer, rows.weight)
    return writer.render(
        "sql/key_totals",
        scan=rows.scan,
        key=case([(is_present(writer, key), writer.value(key))]),
        residual=residual.node,
        count=rows.count,
    )
