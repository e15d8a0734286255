"""The list of the rows whose rules stand highest: one definition for every kind of output.

Rows go by their rule's rate or mean, highest first, then by the key, then by the rule's number,
and then in the source's order where it has one. The list ends after exactly the share asked for,
rounded up. Each row's rule is worked out once, and its answers are looked up in a small table of
the rules.

No SQL does that well everywhere, so there are three templates:

- `by_limit`, where a limit can be a query. The engine then keeps only the list as it reads.
- `by_rule`, elsewhere. It counts each rule's rows, and sorts only the rule at the limit.
- `by_blanking`, where `by_rule` would need to leave its working columns out of a `*`, and cannot.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from sqlglot import exp

from oner_sql.predictions import Predictor
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.case import CaseBuilder, laid_out, segment_numbers
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression, Writer, case, count_rows, number, verbatim

# The engine multiplies counts of rows by numbers up to this, in 64 bits.
_LARGEST_DENOMINATOR = 100_000_000


class Answers(NamedTuple):
    """One output column, with what each segment puts in it."""

    name: str
    by_segment: Sequence[Expression]
    is_double: bool = False


class Top(Struct, frozen=True):
    """The query for a top share of a scan's rows."""

    cases: CaseBuilder
    predictor: Predictor
    scan: Scan
    share: float
    key: Column
    # The columns to pass through, or None for a star.
    keep: Sequence[Column] | None
    # The prediction comes first.
    answers: Sequence[Answers]

    def query(self, is_sorted: bool, is_star_last: bool) -> Expression:
        writer, dialect = self.cases.writer, self.cases.writer.dialect
        if dialect.computes_limits:
            template, context = "top/by_limit", self._by_limit()
        elif self.keep is not None or dialect.leaves_out_columns:
            template, context = "top/by_rule", self._by_rule()
        else:
            template, context = "top/by_blanking", self._by_blanking()
        share = Fraction(float(self.share)).limit_denominator(_LARGEST_DENOMINATOR)
        return writer.fragment(
            template,
            scan=self.scan,
            share=share or Fraction(1, _LARGEST_DENOMINATOR),
            rules=self._rules(),
            rule_number=laid_out(writer, self.cases.segment_number(self.predictor.partition), 2),
            named=self._looked_up(),
            count_rows=count_rows(),
            # Where a scan has an order, a table or a view keeps the one that it was given.
            is_sorted=is_sorted or dialect.numbers_rows,
            is_star_last=is_star_last,
            **context,
        )

    def _standings(self) -> list[Expression]:
        """Return each segment's rank by rate or mean, from 1. Those with no answer come last."""
        keys = np.where(self.predictor.answered, -self.predictor.averages, np.inf)
        _, ranks = np.unique(keys, return_inverse=True)
        return [number(rank + 1) for rank in ranks.tolist()]

    def _rules(self) -> Expression:
        columns = {
            "oner_leaf": segment_numbers(self.predictor.partition),
            "oner_standing": self._standings(),
            **{f"oner_answer_{i}": each.by_segment for i, each in enumerate(self.answers, 1)},
        }
        return self.cases.writer.constants(columns)

    def _looked_up(self) -> list[tuple[Expression, Expression]]:
        """Return each output column's name and value."""
        writer, named = self.cases.writer, []
        for position, each in enumerate(self.answers, 1):
            value = verbatim(f"oner_rules.oner_answer_{position}")
            named.append((writer.name(each.name), writer.as_double(value, each.is_double)))
        return named

    def _by_rule(self) -> dict[str, Any]:
        writer = self.cases.writer
        style = writer.dialect.leaves_out_columns if self.keep is None else None
        carried_key = verbatim("s.oner_key")
        if style == "using":  # which hides only what is joined on, so the key cannot be copied
            carried_key = verbatim(f"s.{writer.sql(writer.column(self.key, qualified=False))}")
        return {
            "style": style,
            "kept": [
                (writer.name(column.name, column.keeps_case), self.scan.as_it_came(writer, column))
                for column in self.keep or ()
            ],
            "key": self.scan.sort_key or writer.column(self.key),
            "key_order": _key_order(writer, carried_key),
        }

    def _by_limit(self) -> dict[str, Any]:
        writer = self.cases.writer
        return {
            "passed": self.scan.passed(writer, self.keep),
            "key_order": _key_order(writer, writer.column(self.key)),
        }

    def _by_blanking(self) -> dict[str, Any]:
        writer, predictor = self.cases.writer, self.predictor
        name, prediction = self._looked_up()[0]
        standing_order: list[Expression]
        if predictor.predicts_numbers:
            listed = writer.column(Column(self.answers[0].name, Kind.FLOAT))
            standing_order = [_is_null(listed), exp.Neg(this=listed)]
        else:  # a class does not tell its rule's rate
            standing = self.cases.by_segment(predictor.partition, self._standings())
            standing_order = [laid_out(writer, standing)]
        return {
            "passes": ["answered"] if predictor.answered.all() else ["answered", "unanswered"],
            "prediction_name": name,
            "prediction": prediction,
            "placeholder": self.answers[0].by_segment[int(predictor.answered.argmax())],
            "key_order": _key_order(writer, writer.column(self.key)),
            "standing_order": standing_order,
        }


def _key_order(writer: Writer, key: Expression) -> list[Expression]:
    """Return the key's order, with NULL last. Emitted SQL cannot know the key's type."""
    if not writer.dialect.byte_order:
        return [_is_null(key), key]
    return [_is_null(key), writer.fill(writer.dialect.byte_order, x=key), key]


def _is_null(value: Expression) -> Expression:
    return case([(exp.Is(this=value, expression=exp.Null()), number(1))], number(0))
