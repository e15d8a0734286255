"""A scorecard's outputs for each row: its prediction, its score and its reasons."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from sqlglot import exp

from oner_sql.predictions import Predictor
from oner_sql.rules.points import Scores
from oner_sql.sql.case import CaseBuilder, laid_out
from oner_sql.sql.formulas import Term
from oner_sql.sql.lookups import Found, Lookup, Lookups, lookups_for
from oner_sql.sql.points import added_up, prediction_of, score_of
from oner_sql.sql.relations import Scan
from oner_sql.sql.score_options import REASONS, Outputs
from oner_sql.sql.writer import Expression, case, number, verbatim

# The rank of a line that is its column's best, and so is no reason.
_NO_REASON = 0


class ScoredRows(NamedTuple):
    """A scan, and short expressions on it for what a card says of each row."""

    scan: Scan
    # The outputs, as `Outputs.added_names` names them. The prediction comes first.
    values: Sequence[Expression]
    # It is least in the rows whose prediction is highest. None if all rows have one prediction.
    standing: Expression | None


def scored_rows(
    cases: CaseBuilder, predictor: Predictor, scan: Scan, outputs: Outputs
) -> ScoredRows:
    """Return the rows with each column's CASE spelled once, however many outputs read it."""
    writer, scores = cases.writer, cast(Scores, predictor.partition)
    lookups = lookups_for(writer, scan)
    reasons: list[Expression] = []
    if outputs.reason is None:
        units = _units(cases, scores, lookups)
    else:
        units, reasons = _units_and_reasons(cases, scores, lookups)
    total = added_up(units)
    prediction = prediction_of(writer, scores.scale, total)
    values = [prediction]
    if outputs.points is not None:
        values.append(score_of(writer, scores.scale, total))
    values += reasons
    values += [_share(Term(writer, prediction), predictor, at) for at in outputs.classes(predictor)]
    standing = exp.Neg(this=total) if scores.scale.direction > 0 else total
    return ScoredRows(lookups.scan, values, standing if units else None)


def _share(rate: Term, predictor: Predictor, position: int) -> Expression:
    """Return one class's probability, given the positive one's. The others share what is left."""
    if position == predictor.target.positive:
        return rate.node
    weights = predictor.stats.weights
    others = sum(weight for at, weight in enumerate(weights) if at != predictor.target.positive)
    rest = 1 - rate
    return rest.node if weights[position] == others else (rest * (weights[position] / others)).node


def _units(cases: CaseBuilder, scores: Scores, lookups: Lookups) -> list[Expression]:
    """Return what each column adds to a row's total."""
    named = {}
    for position, (lines, units) in enumerate(scores.columns, 1):
        points = laid_out(cases.writer, cases.by_segment(lines, [*map(number, units)]))
        named[f"oner__points_{position}"] = Lookup(points, sorted(set(units)), {})
    return [found.key for found in lookups.add(named)]


def _units_and_reasons(
    cases: CaseBuilder, scores: Scores, lookups: Lookups
) -> tuple[list[Expression], list[Expression]]:
    """Return the same, and a row's reasons: the conditions of its lines with the highest ranks."""
    writer = cases.writer
    ranks, conditions = _ranked_reasons(scores)
    named = {}
    for position, (lines, units) in enumerate(scores.columns):
        columns = {
            "oner_units": [*map(number, units)],
            "oner_rank": [*map(number, ranks[position])],
        }
        line = laid_out(writer, cases.segment_number(lines))
        named[f"oner__line_{position + 1}"] = Lookup(line, range(1, len(lines) + 1), columns)
    by_column = lookups.add(named)

    count = min(REASONS, len(by_column))
    texts = {"oner_condition": [*map(writer.string, conditions)]}
    reasons: list[Found] = []
    for place in range(1, count + 1):
        left = [found.columns["oner_rank"] for found in by_column]
        if reasons:
            left = [_if_below(rank, reasons[-1].key) for rank in left]
        listed = verbatim(", ".join(map(writer.sql, [*left, number(_NO_REASON)])))
        highest = writer.fill(writer.dialect.greatest, x=listed)
        lookup = Lookup(highest, range(1, len(conditions) + 1), texts)
        reasons += lookups.add({f"oner__reason_{place}": lookup})
    none = [writer.no_text()] * (REASONS - count)
    return (
        [found.columns["oner_units"] for found in by_column],
        [*(found.columns["oner_condition"] for found in reasons), *none],
    )


def _if_below(rank: Expression, limit: Expression) -> Expression:
    return case([(exp.LT(this=rank, expression=limit), rank)], number(_NO_REASON))


def _ranked_reasons(scores: Scores) -> tuple[list[list[int]], list[str]]:
    """Return the rank of each column's segments as a reason, and the conditions from rank 1 up.

    A line ranks by how far it raises the prediction above that of its column's best line. Of two
    that raise it alike, the one that comes first on the card ranks higher.
    """
    raising = []
    for column, (_, units) in enumerate(scores.columns):
        raised = [each * scores.scale.direction for each in units]
        least = min(raised)
        raising += [(by - least, column, at) for at, by in enumerate(raised) if by > least]
    raising.sort(key=lambda each: (each[0], -each[1], -each[2]))
    ranks = [[_NO_REASON] * len(units) for _, units in scores.columns]
    conditions = []
    for rank, (_, column, position) in enumerate(raising, 1):
        ranks[column][position] = rank
        conditions.append(scores.columns[column].lines.segments[position].condition)
    return ranks, conditions
