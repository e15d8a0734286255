"""The statement behind evaluating, auditing and comparing: sums by segment and actual class."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field
from sqlglot import exp

from oner_sql.errors import InputError
from oner_sql.predictions import Predictor
from oner_sql.schema.checks import check_choice
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.case import CaseBuilder, laid_out
from oner_sql.sql.dialects import PERIODS
from oner_sql.sql.formulas import as_factor
from oner_sql.sql.profiling import count_invalid_counts, is_not_zero
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import (
    Expression,
    Writer,
    between,
    case,
    cast,
    count_failing,
    count_rows,
    negated,
    number,
    verbatim,
)

_NAN_SPELLINGS = ("nan", "NaN", "-nan")
_LARGEST_WEIGHT = 1e100


class Binding(Struct, frozen=True):
    """A model's columns as one table has them."""

    # By their names in training. One that is not here is as it was in training.
    columns: Mapping[str, Column] = field(default_factory=dict)
    has_labels: bool = False
    # Set only where there are labels.
    weight: Column | None = None
    # How many rows each row stands for.
    count: Column | None = None
    # Which rows are of one entity. Set only where there are labels.
    key: Column | None = None


class Breakdown(NamedTuple):
    """What an audit's rows are grouped by: as it is shown, as it is told apart, and its kind."""

    value: Expression
    key: Expression
    kind: Kind


def breakdown_by(writer: Writer, by: Column | None, period: str | None) -> Breakdown | None:
    """Return the breakdown by a column or by its periods. A type that is not known is OTHER."""
    if period is not None:
        check_choice("period", period, PERIODS)
        if by is None:
            raise InputError("period needs the date column to split by; name it with --by")
        moment = writer.column(by)
        if by.kind is Kind.TIMESTAMPTZ:  # whose day would otherwise be the session's
            moment = writer.fill(writer.dialect.in_time_zone, x=moment, zone=writer.string("UTC"))
        start = writer.fill(writer.dialect.periods[period], x=moment)
        return Breakdown(start, writer.ordinal(start, Kind.DATE), Kind.DATE)
    if by is None:
        return None
    column = writer.column(by)
    if by.kind is not Kind.OTHER:
        return Breakdown(column, writer.ordinal(column, by.kind), by.kind)
    key = writer.ordinal(column, Kind.TEXT)
    spellings = [writer.operand(each, Kind.TEXT) for each in _NAN_SPELLINGS]
    nan_is_null: list[tuple[Expression, Expression]] = [
        (exp.In(this=key, expressions=spellings), exp.Null())
    ]
    return Breakdown(case(nan_is_null, column), case(nan_is_null, key), Kind.TEXT)


def name_for(stem: str, position: int) -> str:
    """Return the name of a column that each of several predictors has."""
    return f"{stem}_{position + 1}" if position else stem


class SumsQuery:
    """A GROUP BY in the making: what each row is grouped by, and what is summed."""

    def __init__(self, writer: Writer, predictors: Sequence[Predictor], binding: Binding) -> None:
        self._writer = writer
        self._predictors = predictors
        self._binding = binding
        self._cases = CaseBuilder(writer, binding.columns)
        # By their names. A value is worked out for each row, and is then summed.
        self.keys = {
            name_for("rule_number", position): self._cases.segment_key(predictor.partition)
            for position, predictor in enumerate(predictors)
        }
        self._values: dict[str, Expression] = {}
        self._count: Expression | None = None
        if binding.count is not None:
            self._values["row_copies"] = cast(writer.column(binding.count), "DOUBLE")
            self._count = verbatim("row_copies")
        self.sums = {"total_rows": count_rows(self._count)}

    def _sum(self, value: Expression) -> Expression:
        """Return the sum of a value over all the rows that the source's rows stand for."""
        if self._count is not None:
            value = exp.Mul(this=value, expression=self._count)
        return exp.Sum(this=value)

    def add_labels(
        self, spell_class: Callable[[Expression, Kind], Expression], terms: Sequence[str]
    ) -> None:
        """Group by the actual class too, and sum these terms of each error, and the weight."""
        actual, kind = self._cases.actual(self._predictors[0])
        if self._predictors[0].has_classes:
            self.keys["actual_class"] = spell_class(actual, kind)
        else:
            is_present = negated(exp.Is(this=actual, expression=exp.Null()))
            self.keys["actual_class"] = case([(is_present, number(0))])
        if terms:
            for position, predictor in enumerate(self._predictors):
                self._add_errors(position, predictor, actual, terms)
        if self._binding.weight is None:
            self.sums["total_weight"] = count_rows(self._count)
        else:
            self._values["row_weight"] = cast(self._writer.column(self._binding.weight), "DOUBLE")
            self.sums["total_weight"] = self._sum(verbatim("row_weight"))

    def _add_errors(
        self, position: int, predictor: Predictor, actual: Expression, terms: Sequence[str]
    ) -> None:
        writer, error = self._writer, name_for("row_error", position)
        average = self._cases.average(predictor)
        self._values[error] = exp.Sub(
            this=cast(actual, "DOUBLE"), expression=laid_out(writer, average, 2)
        )
        for name in terms:
            term = as_factor(writer, predictor.sums.terms[name], verbatim(error))
            if self._binding.weight is not None:
                term = exp.Mul(this=term, expression=verbatim("row_weight"))
            self.sums[name_for(f"total_{name}", position)] = self._sum(term)

    def add_weight_checks(self) -> None:
        """Count the weights that are not valid, and sum their squares."""
        weight = verbatim("row_weight")
        is_valid = between(weight, number(0), self._writer.double(_LARGEST_WEIGHT))
        self.sums["invalid_weights"] = count_failing(is_valid)
        self.sums["weight_squares"] = self._sum(weight * weight)

    def add_count_checks(self) -> None:
        """Count the counts that are not valid."""
        assert self._count is not None
        self.sums["invalid_counts"] = count_invalid_counts(self._writer, self._count)

    def context(self, scan: Scan) -> dict[str, Any]:
        """Return what the templates take."""
        per_row = self.keys | self._values
        if self._binding.count is not None:
            scan = scan.filtered(is_not_zero(self._writer, self._binding.count))
        return {
            "scan": scan,
            "scored": [(verbatim(k), laid_out(self._writer, v, 2)) for k, v in per_row.items()],
            "groups": [verbatim(name) for name in self.keys],
            "sums": [(verbatim(name), each) for name, each in self.sums.items()],
            "weight": self.sums.get("total_weight"),
        }


def sums_statement(
    writer: Writer,
    predictors: Sequence[Predictor],
    scan: Scan,
    binding: Binding,
    breakdown: Breakdown | None,
    limit: int,
) -> tuple[str, list[str]]:
    """Return the statement whose result is fetched, and the names of its columns."""
    query = SumsQuery(writer, predictors, binding)
    if binding.has_labels:
        query.add_labels(writer.ordinal, predictors[0].sums.terms_for_evaluating())
    if binding.weight is not None:
        query.add_weight_checks()
    if binding.count is not None:
        query.add_count_checks()
    if breakdown is not None:
        query.keys["segment_key"] = breakdown.key
    sql = writer.render("sql/segment_sums", limit=limit, **query.context(scan))
    return writer.within_limits(sql), [*query.keys, *query.sums]
