"""The statement that shows how much the rows of one key have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from sqlglot import exp

from oner_sql.schema.columns import Column
from oner_sql.sql.formulas import Term
from oner_sql.sql.profiling import is_present
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression, Writer, case, cast, negated, number, verbatim


class KeyedRows(Struct, frozen=True):
    """Some rows, with their key and with any weight and count."""

    scan: Scan
    key: Column
    weight: Expression | None
    count: Expression | None


class Quantity(NamedTuple):
    """A number that each row has, with its mean."""

    value: Expression
    mean: float
    # About the size of a row's residual times its weight. Dividing by it keeps squares finite.
    size: float


def one_if_equal(value: Expression, other: Expression) -> Expression:
    """Return 1 where two expressions are equal, and 0 elsewhere."""
    return case([(exp.EQ(this=value, expression=other), number(1))], number(0))


def is_known(value: Expression) -> Expression:
    return negated(exp.Is(this=value, expression=exp.Null()))


def totals_statement(writer: Writer, rows: KeyedRows, quantities: Sequence[Quantity]) -> str:
    """Return the statement that squares each quantity's residuals, by key and by row."""
    residuals = []
    for position, (value, mean, size) in enumerate(quantities):
        residual = (Term(writer, cast(value, "DOUBLE")) - mean) * (1 / size)
        if rows.weight is not None:
            residual = residual * Term(writer, rows.weight)
        names = (verbatim(f"oner_{stem}_{position}") for stem in ("residual", "total", "squares"))
        residuals.append((residual.node, *names))
    return writer.render(
        "sql/key_totals",
        scan=rows.scan,
        key=case([(is_present(writer, rows.key), writer.value(rows.key))]),
        residuals=residuals,
        count=rows.count,
    )
