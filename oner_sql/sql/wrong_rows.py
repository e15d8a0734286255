"""The filter that keeps the rows whose class is not the one predicted."""

from sqlglot import exp

from oner_sql.errors import InputError
from oner_sql.predictions import Predictor
from oner_sql.rules.partition import Partition
from oner_sql.rules.points import Scores, line_numbers
from oner_sql.schema.checks import check_whole
from oner_sql.sql.case import CaseBuilder, laid_out
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import case, number


def wrong_rows(cases: CaseBuilder, predictor: Predictor, scan: Scan, rule: int | None) -> Scan:
    """Return the labelled rows whose class is not the one predicted, under one rule or all."""
    writer, target, partition = cases.writer, predictor.target, predictor.partition
    positions = predictor.likeliest_classes().tolist()
    actual, kind = cases.actual(predictor)
    # The position -1, of no answer, gives the NULL.
    classes = [*(writer.operand(label, target.kind) for label in target.classes), exp.Null()]
    predicted = laid_out(writer, cases.by_segment(partition, [classes[at] for at in positions]))
    is_right = case([(exp.EQ(this=writer.subject(actual, kind), expression=predicted), number(1))])
    scan = scan.filtered(
        exp.Not(this=exp.Is(this=actual, expression=exp.Null())),
        exp.Is(this=is_right, expression=exp.Null()),
    )
    if rule is None:
        return scan
    rules, position = _rule_numbered(partition, check_whole("rule", rule, 1, 2**31))
    flags = [number(1 if each == position else 0) for each in range(len(rules))]
    is_under_rule = laid_out(writer, cases.by_segment(rules, flags))
    return scan.filtered(exp.EQ(this=is_under_rule, expression=number(1)))


def _rule_numbered(partition: Partition, rule: int) -> tuple[Partition, int]:
    """Return the partition that has a tree's rule or a card's line, and its position there."""
    parts = [partition]
    if isinstance(partition, Scores):
        parts = [column.lines for column in partition.columns]
    for part, numbers in zip(parts, line_numbers(parts), strict=True):
        if rule in numbers:
            return part, numbers.index(rule)
    raise InputError(f"there is no rule {rule}; give 1 to {sum(map(len, parts))}")
