"""Formulas as SQL: the `Arithmetic` of `metrics.arithmetic`, on expressions."""

from typing import Any

from msgspec import Struct
from sqlglot import exp

from oner_sql.metrics.arithmetic import Formula
from oner_sql.sql.writer import Expression, Writer, case, cast, number


class Term(Struct, frozen=True):
    """An expression with +, - and *. Some versions of sqlglot's own drop needed brackets."""

    writer: Writer
    node: Expression

    def _joined(self, operator: type[Expression], left: Any, right: Any) -> "Term":
        left, right = (_operand(self.writer, each) for each in (left, right))
        return Term(self.writer, operator(this=left, expression=right))

    def __add__(self, other: Any) -> "Term":
        return self._joined(exp.Add, self, other)

    def __radd__(self, other: Any) -> "Term":
        return self._joined(exp.Add, other, self)

    def __sub__(self, other: Any) -> "Term":
        return self._joined(exp.Sub, self, other)

    def __rsub__(self, other: Any) -> "Term":
        return self._joined(exp.Sub, other, self)

    def __mul__(self, other: Any) -> "Term":
        return self._joined(exp.Mul, self, other)

    def __rmul__(self, other: Any) -> "Term":
        return self._joined(exp.Mul, other, self)


def _operand(writer: Writer, value: Term | float | None) -> Expression:
    if value is None:
        return exp.Null()
    if not isinstance(value, Term):
        return writer.double(float(value))
    return exp.Paren(this=value.node) if isinstance(value.node, exp.Binary) else value.node


class InSql:
    """`Arithmetic` on terms. A plain number is a literal, and None is NULL."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer

    def ratio(self, part: Any, whole: Any) -> Term:
        dividend = cast(_operand(self.writer, part), "DOUBLE")
        divisor = exp.Nullif(this=_operand(self.writer, whole), expression=number(0))
        return Term(self.writer, exp.Div(this=dividend, expression=divisor, typed=True))

    def when_above(self, value: Any, limit: Any, then: Any, otherwise: Any) -> Term:
        value, limit, then, otherwise = (
            _operand(self.writer, each) for each in (value, limit, then, otherwise)
        )
        return Term(self.writer, case([(exp.GT(this=value, expression=limit), then)], otherwise))

    def call(self, function: str, value: Term) -> Term:
        functions = {"ln": exp.Ln, "sqrt": exp.Sqrt, "abs": exp.Abs}
        return Term(self.writer, functions[function](this=value.node))

    def total(self, value: Term) -> Term:
        return Term(self.writer, exp.Window(this=exp.Sum(this=value.node), over="OVER"))

    def below(self, value: Term, order: Term) -> Term:
        below = self.writer.fragment("sql/below", value=value.node, order=order.node)
        return Term(self.writer, below)


def as_factor(writer: Writer, formula: Formula, value: Expression) -> Expression:
    """Return a formula of a value, in a form that can be multiplied by a weight."""
    node: Expression = formula(Term(writer, value), InSql(writer)).node
    return exp.Paren(this=node) if isinstance(node, exp.Add | exp.Sub) else node
