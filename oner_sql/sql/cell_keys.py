"""A cell key is the SQL expression that assigns a value of an ordered column to a cell.

Keys use only operations that IEEE arithmetic rounds alike everywhere, so every engine finds the
same cells. A key only tells cells apart: their order comes from their lowest values.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from sqlglot import exp

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.sql.writer import Expression, Writer, between, case, cast, number

# Keys on a whole column's grid stay below this. Those of special values and spans lie above it.
KEY_RANGE = 2**40
# Each span has this many keys to itself, which is more than its grid has cells.
_KEYS_PER_SPAN = 2**20
# Up to this many spans are tested one after another. More are searched as a tree.
_MAX_SPANS_IN_SEQUENCE = 6
# These CASEs pick the request, the node, the special values and, at the bottom, the span.
_CASES_AROUND_A_SEARCH = 4
# A graded grid has no negative key of its own, so this one is free for negative infinity.
_KEY_BELOW_GRADED_GRID = -1.0


class Grid(Struct, frozen=True):
    """A grid divides values into cells by the key `CEIL((x - origin) * scale)`."""

    origin: Ordinal
    scale: float
    # A graded grid takes the fourth root of `x - origin`, so its cells are finest near the origin.
    # Unlike a logarithm, a square root is rounded alike everywhere.
    graded: bool = False


class Span(Struct, frozen=True):
    """A span is the values from `low` to `high` that no earlier span holds.

    They are counted as one cell, or in the cells of the span's own grid.
    """

    low: Ordinal
    high: Ordinal
    grid: Grid | None = None
    # The only node whose rows it holds, where rows are counted by node.
    node_position: int = 0


class _SpanBranch(NamedTuple):
    """The `WHEN test THEN key` for one span, with that span's highest value."""

    test: Expression
    key: Expression
    high: Ordinal


class CellKeyBuilder(Struct, frozen=True):
    """Writes the expressions that assign one column's values to cells."""

    writer: Writer
    value: Expression
    kind: Kind

    def key(
        self, special: Sequence[Ordinal], spans: Sequence[Span], grid: Grid | None
    ) -> Expression:
        """Return the key by special value, or else by span, or else by the grid.

        The spans must ascend. Without a grid, all other values have the key NULL.
        """
        otherwise = None if grid is None else self._grid_key(grid)

        first_branches: list[tuple[Expression, Expression]] = []
        if self.kind is Kind.FLOAT and (special or spans):
            # Some engines order NaN among the numbers, where the search could take it for one.
            first_branches.append((self.writer.is_missing(self.value, self.kind), exp.Null()))
        for position, value in enumerate(special):
            branch = self._branch(Span(value, value), position)
            first_branches.append((branch.test, branch.key))
        if self.kind is Kind.FLOAT and grid is not None and grid.graded:
            # The range that chose this grid left out -inf, whose root would be an error.
            is_negative = exp.LT(this=self.value, expression=number(0))
            first_branches.append((is_negative, self.writer.double(_KEY_BELOW_GRADED_GRID)))

        span_branches = [
            self._branch(span, position) for position, span in enumerate(spans, start=len(special))
        ]
        search = self._search(span_branches, otherwise, self._fan_out(len(spans)))
        return case(first_branches, search)

    def is_between(self, low: Ordinal, high: Ordinal) -> Expression:
        """Return the test that the value is from `low` to `high`."""
        return between(self.value, self._literal(low), self._literal(high))

    def _branch(self, span: Span, position: int) -> _SpanBranch:
        key = self.writer.double(float(2 * KEY_RANGE + position * _KEYS_PER_SPAN))
        if span.grid is not None:
            key = exp.Add(this=key, expression=self._grid_key(span.grid))
        return _SpanBranch(self.is_between(span.low, span.high), key, span.high)

    def _fan_out(self, spans: int) -> int:
        """Return the fewest ways that each CASE must branch, to nest no deeper than is allowed."""
        depth = self.writer.dialect.max_case_depth - _CASES_AROUND_A_SEARCH
        fan_out = 2
        while _MAX_SPANS_IN_SEQUENCE * fan_out**depth < spans:
            fan_out += 1
        return fan_out

    def _search(
        self, branches: Sequence[_SpanBranch], otherwise: Expression | None, fan_out: int
    ) -> Expression:
        """Return nested CASEs that find a value's span in few comparisons."""
        if len(branches) <= _MAX_SPANS_IN_SEQUENCE:
            return case([(branch.test, branch.key) for branch in branches], otherwise)
        bounds = sorted({len(branches) * part // fan_out for part in range(fan_out + 1)})
        *lower_parts, top_part = [branches[start:stop] for start, stop in pairwise(bounds)]
        lower_branches: list[tuple[Expression, Expression]] = []
        for part in lower_parts:
            is_in_part = exp.LTE(this=self.value, expression=self._literal(part[-1].high))
            lower_branches.append((is_in_part, self._search(part, otherwise, fan_out)))
        return case(lower_branches, self._search(top_part, otherwise, fan_out))

    def _grid_key(self, grid: Grid) -> Expression:
        offset = self.value
        if grid.origin != 0:
            offset = exp.Paren(this=exp.Sub(this=offset, expression=self._literal(grid.origin)))
        if self.kind is not Kind.FLOAT:
            offset = cast(offset, "DOUBLE")
        if grid.graded:
            offset = exp.Sqrt(this=exp.Sqrt(this=offset))
        return exp.Ceil(this=exp.Mul(this=offset, expression=self.writer.double(grid.scale)))

    def _literal(self, ordinal: Ordinal) -> Expression:
        return self.writer.ordinal_literal(ordinal, self.kind)
