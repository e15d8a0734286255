"""A call list, of the rows that stand highest: one definition for every kind of output.

Rows go by their rate or mean (times any value), highest first, then by the key, then by a tree's
rule number, and then in the source's order where it has one. Rows without an answer or a value come
last. The list ends after exactly the rows asked for, or the share, rounded up. Each row's rule is
worked out once, and its answers are looked up in a small table of the rules.

No SQL does that well everywhere, so there are four templates:

- `by_limit`, for a number of rows, and for a share where a limit can be a query.
- `by_rule`, for a tree's share elsewhere. It counts each rule's rows, and sorts only the rule at
  the limit. That takes few standings, so it cannot serve a card or a value.
- `by_place`, which numbers all the rows, where the columns to keep are listed.
- `by_blanking`, where a working column would need to be left out of a `*`.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from sqlglot import exp

from oner_sql.predictions import Predictor
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.card_scoring import ScoredRows
from oner_sql.sql.case import CaseBuilder, laid_out, segment_numbers
from oner_sql.sql.relations import Scan
from oner_sql.sql.score_options import Outputs
from oner_sql.sql.writer import Expression, Writer, case, cast, count_rows, number, verbatim

# The engine multiplies counts of rows by numbers up to this, in 64 bits.
_LARGEST_DENOMINATOR = 100_000_000


class Answers(NamedTuple):
    """One output column, with what each segment puts in it."""

    name: str
    by_segment: Sequence[Expression]
    is_double: bool = False


class _Rules(NamedTuple):
    """A tree's table of rules, and the number of the rule that each row is joined to."""

    table: Expression
    rule_number: Expression


class _RankedRows(NamedTuple):
    """Rows with their outputs, and what puts them in order."""

    scan: Scan
    # Each output's name and value. The prediction comes first.
    named: Sequence[tuple[Expression, Expression]]
    # The order before the key, on the scan and on the finished list, which has only its outputs.
    order: Sequence[Expression]
    listed_order: Sequence[Expression]
    rules: _Rules | None = None
    # Any prediction, if some rows get none.
    placeholder: Expression | None = None


class CallList(Struct, frozen=True):
    """The list that is wanted of a scan's rows."""

    writer: Writer
    scan: Scan
    outputs: Outputs
    # Whether the best come first, which a view cannot promise.
    is_sorted: bool
    is_star_last: bool

    @property
    def key(self) -> Column:
        assert self.outputs.key is not None
        return self.outputs.key

    @property
    def _share(self) -> Fraction:
        share = Fraction(float(self.outputs.top or 1)).limit_denominator(_LARGEST_DENOMINATOR)
        return share or Fraction(1, _LARGEST_DENOMINATOR)

    def order_by(self, level: Expression) -> list[Expression]:
        """Return the order of rows whose rate or mean is this, or NULL."""
        writer, value = self.writer, self.outputs.value
        if value is not None:
            amount = cast(writer.column(value), "DOUBLE")
            worth = exp.Mul(this=level, expression=amount)
            level = case([(writer.is_missing(amount, Kind.FLOAT), exp.Null())], worth)
        return [_is_null(level), exp.Neg(this=level)]

    def listed_prediction(self) -> Expression:
        return self.writer.column(Column(self.outputs.name, Kind.FLOAT))

    def query(self, rows: _RankedRows) -> Expression:
        """Return the list, by sorting all the rows."""
        writer, dialect, outputs = self.writer, self.writer.dialect, self.outputs
        key_order = _key_order(writer, self.scan.sort_key or writer.column(self.key))
        order = [*rows.order, *key_order]
        if rows.rules is not None:
            order.append(verbatim("oner_rules.oner_leaf"))
        passed = rows.scan.passed(writer, outputs.keep)
        if outputs.limit is not None or dialect.limit_division is not None:
            return self.filled("top/by_limit", rows, order=order, passed=passed, size=self._size())
        if outputs.keep is not None:
            return self.filled("top/by_place", rows, order=order, kept=self.kept())
        listed_order = [*rows.listed_order, *key_order]
        return self.filled("top/by_blanking", rows, order=order, listed_order=listed_order)

    def _size(self) -> Expression:
        """Return the rows on the list: their number, or a query of it."""
        if self.outputs.limit is not None:
            return number(self.outputs.limit)
        division = verbatim(self.writer.dialect.limit_division or "")
        return self.writer.fragment(
            "top/size", scan=self.scan, share=self._share, count_rows=count_rows(), divided=division
        )

    def kept(self) -> list[tuple[Expression, Expression]]:
        """Return the name and the value of each column that is listed to pass through."""
        writer = self.writer
        return [
            (writer.name(column.name, column.keeps_case), self.scan.as_it_came(writer, column))
            for column in self.outputs.keep or ()
        ]

    def filled(self, template: str, rows: _RankedRows, **context: Any) -> Expression:
        return self.writer.fragment(
            template,
            scan=rows.scan,
            rules=rows.rules,
            named=rows.named,
            placeholder=rows.placeholder,
            share=self._share,
            count_rows=count_rows(),
            # Where a scan has an order, a table or a view keeps the one that it was given.
            is_sorted=self.is_sorted or self.writer.dialect.numbers_rows,
            is_star_last=self.is_star_last,
            **context,
        )


def of_card(wanted: CallList, scored: ScoredRows, names: Sequence[Expression]) -> Expression:
    """Return a scorecard's list. `names` are those of its outputs."""
    order = [] if scored.standing is None else [scored.standing]
    if wanted.outputs.value is not None:
        order = wanted.order_by(scored.values[0])
    named = list(zip(names, scored.values, strict=True))
    listed_order = wanted.order_by(wanted.listed_prediction())
    return wanted.query(_RankedRows(scored.scan, named, order, listed_order))


def of_tree(
    wanted: CallList, cases: CaseBuilder, predictor: Predictor, answers: Sequence[Answers]
) -> Expression:
    """Return a tree's list. The prediction is the first of the answers."""
    writer, outputs, partition = wanted.writer, wanted.outputs, predictor.partition
    averages = np.where(predictor.answered, predictor.averages, np.nan).tolist()
    levels = [exp.Null() if np.isnan(each) else writer.double(each) for each in averages]
    columns = {"oner_leaf": segment_numbers(partition), "oner_standing": _standings(predictor)}
    order = [verbatim("oner_rules.oner_standing")]
    if outputs.value is not None:
        columns["oner_level"] = levels
        order = wanted.order_by(writer.as_double(verbatim("oner_rules.oner_level")))
    named = []
    for position, each in enumerate(answers, 1):
        columns[f"oner_answer_{position}"] = list(each.by_segment)
        value = verbatim(f"oner_rules.oner_answer_{position}")
        named.append((writer.name(each.name), writer.as_double(value, each.is_double)))

    listed_level = wanted.listed_prediction()
    if not predictor.predicts_numbers:  # a class does not tell its rule's rate
        listed_level = writer.as_double(laid_out(writer, cases.by_segment(partition, levels)))
    placeholder = None
    if not predictor.answered.all():
        placeholder = answers[0].by_segment[int(predictor.answered.argmax())]
    rules = _Rules(writer.constants(columns), laid_out(writer, cases.segment_number(partition), 2))
    rows = _RankedRows(wanted.scan, named, order, wanted.order_by(listed_level), rules, placeholder)

    dialect = writer.dialect
    has_few_standings = outputs.top is not None and outputs.value is None
    can_hide_columns = outputs.keep is not None or dialect.leaves_out_columns is not None
    if has_few_standings and can_hide_columns and not dialect.computes_limits:
        return _by_rule(wanted, rows)
    return wanted.query(rows)


def _standings(predictor: Predictor) -> list[Expression]:
    """Return each segment's rank by rate or mean, from 1. Those with no answer come last."""
    keys = np.where(predictor.answered, -predictor.averages, np.inf)
    _, ranks = np.unique(keys, return_inverse=True)
    return [number(rank + 1) for rank in ranks.tolist()]


def _by_rule(wanted: CallList, rows: _RankedRows) -> Expression:
    writer, key = wanted.writer, wanted.key
    style = writer.dialect.leaves_out_columns if wanted.outputs.keep is None else None
    carried_key = verbatim("s.oner_key")
    if style == "using":  # which hides only what is joined on, so the key cannot be copied
        carried_key = verbatim(f"s.{writer.sql(writer.column(key, qualified=False))}")
    return wanted.filled(
        "top/by_rule",
        rows,
        style=style,
        kept=wanted.kept(),
        key=wanted.scan.sort_key or writer.column(key),
        key_order=_key_order(writer, carried_key),
    )


def _key_order(writer: Writer, key: Expression) -> list[Expression]:
    """Return the key's order, with NULL last. Emitted SQL cannot know the key's type."""
    if not writer.dialect.byte_order:
        return [_is_null(key), key]
    return [_is_null(key), writer.fill(writer.dialect.byte_order, x=key), key]


def _is_null(value: Expression) -> Expression:
    return case([(exp.Is(this=value, expression=exp.Null()), number(1))], number(0))
