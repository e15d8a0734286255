"""The filter and the weights that turn the rows to count into a random sample of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.sql.counting import Rows
from oner_sql.sql.writer import Expression, Writer, case, number, verbatim


def sampled(
    writer: Writer, rows: Rows, kind: Kind, steps: Mapping[Ordinal, float], limit: int
) -> Rows:
    """Return a sample that keeps a row with the chance of its weight over its class's step.

    A step is the weight that one sampled row stands for. A row that is kept counts as the larger of
    its weight and its step. `kind` is that of the classes.
    """
    usual = max(steps.values())
    denser = {label: writer.double(step) for label, step in steps.items() if step < usual}
    step = _by_class(writer, rows, kind, denser, writer.double(usual))
    weight = writer.double(1.0) if rows.weight is None else rows.weight
    assert writer.dialect.random is not None
    threshold = exp.Mul(this=verbatim(writer.dialect.random), expression=step)
    is_kept = exp.LT(this=threshold, expression=weight)
    counts_as = case([(exp.GT(this=weight, expression=step), weight)], step)
    return replace(rows, scan=rows.scan.filtered(is_kept), weight=counts_as, sample_limit=limit)


def with_numbered_classes(
    writer: Writer, rows: Rows, kind: Kind, classes: Sequence[Ordinal]
) -> Rows:
    """Return `rows` with each labelled with its class's position in place of the class."""
    numbers = {label: number(position) for position, label in enumerate(classes)}
    return replace(rows, label=_by_class(writer, rows, kind, numbers, None))


def _by_class(
    writer: Writer,
    rows: Rows,
    kind: Kind,
    answers: Mapping[Ordinal, Expression],
    otherwise: Expression | None,
) -> Expression:
    branches: list[tuple[Expression, Expression]] = [
        (exp.EQ(this=rows.label, expression=writer.ordinal_literal(label, kind)), answer)
        for label, answer in answers.items()
    ]
    return case(branches, otherwise)
