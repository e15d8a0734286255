"""The sums of products that a scorecard's regression is solved from.

Each column gives each row a code, which is a whole number that stands for its bin's evidence. A
pattern is the rows that share all their codes. Patterns stay in the engine, and only sums over all
of them are fetched: one for each column, and one for each pair.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import add
from typing import NamedTuple

from sqlglot import exp

from oner_sql.rules.partition import Partition
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.counting import FOLD_COLUMN, LABEL_COLUMN, Rows
from oner_sql.sql.formulas import Term
from oner_sql.sql.relations import Scan, query_scan
from oner_sql.sql.writer import SOURCE_ALIAS, Expression, Writer, case, cast, number, verbatim


class ByClass(NamedTuple):
    """A number for the rows of the positive class, and one for the others or for a mean's rows."""

    positive: float
    others: float


class Sample(NamedTuple):
    """A sample takes the rows whose bucket, which is a hash of the row, is below a limit."""

    bucket: Expression
    limits: ByClass


class RegressedRows(NamedTuple):
    """The rows that a regression learns from."""

    rows: Rows
    # The label of the positive class, or None for a mean.
    positive: Expression | None
    # What each row's weight is multiplied by.
    scaling: ByClass
    # The fold that is left out, if any is.
    held_out: Expression | None
    sample: Sample | None


def code(writer: Writer, lines: Partition, codes: Sequence[int]) -> Expression:
    """Return a row's code in one column, written once for all the statements."""
    return verbatim(writer.sql(CaseBuilder(writer).by_segment(lines, [*map(number, codes)])))


def patterns(writer: Writer, regressed: RegressedRows, codes: Mapping[int, Expression]) -> Scan:
    """Return the patterns of some columns, which are given by their numbers."""
    rows, inputs = regressed.rows, list(codes.values())
    filters: list[Expression] = []

    def by_class(positive: Expression, others: Expression) -> Expression:
        if regressed.positive is None:
            return others
        is_positive = exp.EQ(this=verbatim(f"r.{LABEL_COLUMN}"), expression=regressed.positive)
        return case([(is_positive, positive)], others)

    if regressed.held_out is not None:
        filters.append(exp.NEQ(this=verbatim(f"r.{FOLD_COLUMN}"), expression=regressed.held_out))
    if regressed.sample is not None:
        limit = by_class(*(number(int(each)) for each in regressed.sample.limits))
        filters.append(exp.LT(this=verbatim(f"r.oner_x{len(inputs)}"), expression=limit))
        inputs.append(regressed.sample.bucket)

    weight = Term(writer, writer.as_double(by_class(*map(writer.double, regressed.scaling))))
    if rows.weight is not None:
        weight *= Term(writer, verbatim("r.oner_weight"))
    if rows.count is not None:
        is_in_pieces = rows.folding is not None and rows.folding.pieces is not None
        weight *= Term(writer, verbatim("r.oner_piece_count" if is_in_pieces else "r.oner_count"))
    is_mean = regressed.positive is None
    query = writer.fragment(
        "sql/patterns",
        rows=rows,
        scan=rows.scan,
        inputs=inputs,
        names=[verbatim(_name(column)) for column in codes],
        weight=weight.node,
        target=verbatim("r.oner_amount") if is_mean else by_class(number(1), number(0)),
        filters=filters,
    )
    return query_scan(query)


def residuals(
    writer: Writer,
    of_patterns: Scan,
    columns: Sequence[int],
    logit: tuple[float, Sequence[float]] | None,
) -> Scan:
    """Return each pattern's part in the sums. `logit` is an intercept and each code's factor."""
    codes = [cast(verbatim(f"p.{_name(column)}"), "DOUBLE") for column in columns]
    total = None
    if logit is not None:
        intercept, factors = logit
        start = Term(writer, writer.as_double(writer.double(intercept)))
        parts = [Term(writer, each) * by for each, by in zip(codes, factors, strict=True) if by]
        total = reduce(add, parts, start).node
    query = writer.fragment(
        "sql/residuals",
        patterns=of_patterns.relation,
        codes=[(verbatim(_name(at)), each) for at, each in zip(columns, codes, strict=True)],
        logit=total,
        last_clause=verbatim(writer.dialect.computes_once),
    )
    return query_scan(query)


def sums(columns: Sequence[int]) -> list[Expression]:
    """Return the aggregates over `residuals`: the loss, the gradient, and the Hessian's triangle.

    The intercept comes first in both, and the triangle goes row by row.
    """
    factors = [(), *((_name(column),) for column in columns)]
    products = [
        ("loss",),
        *(("residual", *factor) for factor in factors),
        *(("curvature", *a, *b) for a, b in combinations_with_replacement(factors, 2)),
    ]
    return [exp.Sum(this=_product(names)) for names in products]


def _product(names: Sequence[str]) -> Expression:
    columns = (verbatim(f"{SOURCE_ALIAS}.{name}") for name in names)
    return reduce(lambda left, right: exp.Mul(this=left, expression=right), columns)


def _name(column: int) -> str:
    return f"code_{column}"
