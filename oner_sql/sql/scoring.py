"""A predictor as a SELECT that scores rows."""

import math
from collections.abc import Sequence

from sqlglot import exp

from oner_sql.errors import printable, quoted
from oner_sql.predictions import Predictor
from oner_sql.rules.partition import Partition
from oner_sql.rules.points import Scores
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql import card_scoring, top
from oner_sql.sql.case import CaseBuilder, laid_out, prediction_literals, segment_numbers
from oner_sql.sql.points import prediction_of
from oner_sql.sql.relations import Scan
from oner_sql.sql.score_options import Outputs
from oner_sql.sql.top import Answers, CallList
from oner_sql.sql.writer import Expression, Writer, number, verbatim

_SHARE_DIGITS = 10
_FEATURES_NAMED = 8


def heading(predictor: Predictor, purpose: str) -> list[Expression]:
    """Return the lines of the comment that says what a statement is and how well its rules did."""
    names = [quoted(feature.name) for feature in predictor.partition.features]
    features = ", ".join(names[:_FEATURES_NAMED]) or "no column"
    if len(names) > _FEATURES_NAMED:
        features += " and more"
    lines = (
        f"{purpose}: {predictor.sql_subject()} from {features}, by oner_sql.",
        f"Training {predictor.sql_result()}",
    )
    return [verbatim(printable(line).replace("${", "$ {")) for line in lines]


def prediction(cases: CaseBuilder, predictor: Predictor, depth: int = 0) -> Expression:
    """Return a row's prediction as one expression: a CASE, or a function of a sum of them."""
    writer, partition = cases.writer, predictor.partition
    if isinstance(partition, Scores):
        return prediction_of(writer, partition.scale, cases.total(partition, depth))
    chosen = cases.by_segment(partition, prediction_literals(writer, predictor))
    return writer.as_double(laid_out(writer, chosen, depth), _predicts_doubles(predictor))


def _predicts_doubles(predictor: Predictor) -> bool:
    return predictor.value_kind(predictor.target) is Kind.FLOAT


def scoring_query(
    cases: CaseBuilder,
    predictor: Predictor,
    scan: Scan,
    outputs: Outputs,
    is_sorted: bool = False,
    is_star_last: bool = False,
) -> Expression:
    """Return the query. `is_sorted` puts the best of a call list first, which a view cannot."""
    writer, partition = cases.writer, predictor.partition
    names = [writer.name(name) for name in outputs.added_names(predictor)]
    call_list = CallList(writer, scan, outputs, is_sorted, is_star_last)
    if len(names) == 1 and not outputs.is_list:
        values = [prediction(cases, predictor, depth=1)]
    elif isinstance(partition, Scores):
        rows = card_scoring.scored_rows(cases, predictor, scan, outputs)
        if outputs.is_list:
            return top.of_card(call_list, rows, names)
        scan, values = rows.scan, list(rows.values)
    else:
        answers = _answers(writer, predictor, outputs)
        if outputs.is_list:
            return top.of_tree(call_list, cases, predictor, answers)
        values = [_by_rule(cases, partition, each, outputs) for each in answers]
    return select(writer, scan, outputs.keep, list(zip(names, values, strict=True)), is_star_last)


def _by_rule(
    cases: CaseBuilder, partition: Partition, answers: Answers, outputs: Outputs
) -> Expression:
    if answers.name == outputs.rule_number:
        chosen = cases.segment_number(partition)
    else:
        chosen = cases.by_segment(partition, answers.by_segment)
    return cases.writer.as_double(laid_out(cases.writer, chosen), answers.is_double)


def _answers(writer: Writer, predictor: Predictor, outputs: Outputs) -> list[Answers]:
    """Return a tree's columns, as `Outputs.added_names` names them."""
    predictions = prediction_literals(writer, predictor)
    found = [Answers(outputs.name, predictions, _predicts_doubles(predictor))]
    if outputs.rule_number is not None:
        found.append(Answers(outputs.rule_number, segment_numbers(predictor.partition)))
    if outputs.reason is not None:
        conditions = [writer.string(each.condition) for each in predictor.partition.segments]
        found.append(Answers(outputs.reason, conditions))
    for position, name in outputs.classes(predictor).items():
        shares = predictor.class_shares()[:, position].tolist()
        found.append(Answers(name, [_share_literal(writer, each) for each in shares], True))
    return found


def label_by_segment(
    cases: CaseBuilder, partition: Partition, labels: Sequence[str | None]
) -> Expression:
    """Return a CASE that gives each rule's label, and NULL for a fallback."""
    padded = [*labels, *[None] * (len(partition) - len(labels))]
    literals = [cases.writer.literal(label, Kind.TEXT) for label in padded]
    return laid_out(cases.writer, cases.by_segment(partition, literals))


def number_by_segment(
    cases: CaseBuilder, partition: Partition, values: Sequence[float]
) -> Expression:
    """Return a CASE that gives each segment's number, as a double."""
    return cases.writer.as_double(laid_out(cases.writer, cases.doubles(partition, values)))


def codes_statement(
    cases: CaseBuilder, partition: Partition, scan: Scan, codes: Sequence[int] | None
) -> str:
    """Return a SELECT of one column: the code of each row's segment or, with None, its key."""
    writer = cases.writer
    if codes is None:
        code = cases.segment_key(partition)
    else:
        code = cases.by_segment(partition, [number(each) for each in codes])
    query = select(writer, scan, [], [(writer.name("oner_answer"), code)])
    return writer.within_limits(writer.sql(query))


def select(
    writer: Writer,
    scan: Scan,
    keep: Sequence[Column] | None,
    named: Sequence[tuple[Expression, Expression]],
    is_star_last: bool = False,
) -> Expression:
    passed = scan.passed(writer, keep)
    return writer.fragment(
        "sql/select", scan=scan, passed=passed, named=named, is_star_last=is_star_last
    )


def _share_literal(writer: Writer, share: float) -> Expression:
    return exp.Null() if math.isnan(share) else writer.double(round(share, _SHARE_DIGITS))


def commented(writer: Writer, comment: Sequence[Expression], statement: Expression) -> str:
    return writer.within_limits(
        writer.render("sql/commented", comment=comment, statement=statement)
    )
