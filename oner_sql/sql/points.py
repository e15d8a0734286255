"""A scorecard's scale as SQL: from a total of units to the score, and to the prediction."""

from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from oner_sql.rules.points import Scale
from oner_sql.sql.formulas import Term
from oner_sql.sql.writer import Expression, Writer, cast, number


def added_up(parts: Sequence[Expression]) -> Expression:
    """Return the sum of some expressions, in brackets if there are several."""
    if len(parts) < 2:
        return parts[0] if parts else number(0)
    return exp.Paren(this=reduce(lambda left, right: exp.Add(this=left, expression=right), parts))


def score_of(writer: Writer, scale: Scale, total: Expression) -> Expression:
    """Return the score: a whole number for a rate, and a double for a mean."""
    if scale.odds is not None:
        return exp.Add(this=number(scale.base), expression=total)
    base = writer.double(float(scale.base))
    units = exp.Add(this=base, expression=cast(total, "DOUBLE"))
    if not scale.decimals:
        return units
    power = float(10 ** abs(scale.decimals))
    in_units = Term(writer, units)
    return _over(in_units, power) if scale.decimals > 0 else (in_units * power).node


def prediction_of(writer: Writer, scale: Scale, total: Expression) -> Expression:
    """Return the rate or the mean, in brackets."""
    score = score_of(writer, scale, total)
    if scale.odds is None:
        return exp.Paren(this=score)
    odds, exponent = scale.odds, Term(writer, cast(score, "DOUBLE"))
    if odds.points:
        exponent -= odds.points
    against: Expression = exp.Pow(
        this=writer.double(2.0), expression=_over(exponent, odds.to_double)
    )
    if odds.odds != 1:
        against = exp.Mul(this=writer.double(float(odds.odds)), expression=against)
    divisor = exp.Paren(this=exp.Add(this=number(1), expression=against))
    return exp.Paren(this=exp.Div(this=number(1), expression=divisor, typed=True))


def _over(part: Term, whole: float) -> Expression:
    dividend = exp.Paren(this=part.node) if isinstance(part.node, exp.Binary) else part.node
    return exp.Div(this=dividend, expression=part.writer.double(float(whole)), typed=True)
