"""Finds the features' ranges and numbers of levels, and which are not worth counting."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from oner_sql.counting import identifiers, refinement
from oner_sql.counting.roles import Roles, Treatment
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, quoted
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.reasons import too_many_levels
from oner_sql.sql import profiling, row_keys
from oner_sql.sql.counting import Request
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# A column's lowest and highest finite value.
Ends: TypeAlias = tuple[Ordinal, Ordinal]
# What the driver returned for two aggregates of each column.
_Pairs: TypeAlias = dict[Column, tuple[Any, Any]]

# An estimate of distinct values is taken to be no further out than this factor.
_ESTIMATE_SLACK = 2
# A boolean has this many values, and is allowed them whatever `max_levels` is.
_BOOLEAN_VALUES = 2
# A grid saves too little on a column with up to this many values for each of its cells.
_MAX_VALUES_PER_CELL_TO_COUNT_EXACTLY = 5
_DATE_PART_ENDS = {"hour": (0, 23), "weekday": (1, 7), "day": (1, 31), "month": (1, 12)}


class _ProfilePlan(NamedTuple):
    """What to ask the engine about which columns."""

    # Those whose lowest and highest values are needed.
    ranged: list[Column]
    # Those whose distinct values are counted exactly in the same scan, as they may be keys.
    likely_keys: list[Column]
    # Those whose levels are counted roughly, as they may have too many.
    probed: list[Column]


@dataclass
class Profile:
    """A profile holds what is known about the features before their histograms are counted.

    It looks at a column only when asked, and only once.
    """

    engine: Engine
    scan: Scan
    roles: Roles
    treatment: Treatment
    options: Options
    # How many rows are learned from, and how many there were before any were left out.
    rows: int
    source_rows: int
    # None for a column that has no finite value.
    ends: dict[Column, Ends | None] = field(default_factory=dict)
    # For a column of levels: about how many there are, or at least how many.
    level_counts: dict[Column, int] = field(default_factory=dict)
    # The columns that are set aside, each with the reason.
    skipped: dict[Column, str] = field(default_factory=dict)
    # Integers that differ in every row, and so are never missing.
    row_numbers: list[Column] = field(default_factory=list)
    _seen: set[Column] = field(default_factory=set)

    @property
    def pays_per_scan(self) -> bool:
        """Whether a scan costs the engine so much that one statement should ask all it can."""
        return self.engine.dialect.shape == "stacked"

    @property
    def is_exact(self) -> bool:
        """Whether every column must be counted by value, however large the table is."""
        return self.options.exact or METHODS[self.options.method].exact

    @property
    def seeks_identifiers(self) -> bool:
        """Whether numeric columns are tested for being row counters or keys."""
        return self.rows >= identifiers.MIN_ROWS and not self.roles.features_are_named

    def inspect(self, columns: Sequence[Column]) -> None:
        """Profile those of the columns that are new, and set aside any that are of no use."""
        new = [column for column in columns if column not in self._seen]
        self._seen.update(new)
        plan = self._plan(new)

        results = iter(self.engine.aggregates(self.scan, self._aggregates(plan)))
        self._record_ends(_take_pairs(results, plan.ranged))
        distinct_and_present = _take_pairs(results, plan.likely_keys)
        if self._estimates_levels:
            self._record_level_counts(plan.probed, list(results))
        else:
            self._record_level_counts(plan.probed, self._probe_levels(plan.probed))

        if self.seeks_identifiers:
            self._find_identifiers(plan.ranged, distinct_and_present)
        if self.is_exact and self.rows > limits.MAX_EXACT_VALUES:
            self._refuse_too_many_values(new)

    def statements(self, columns: Sequence[Column]) -> list[str]:
        """Return the statements that `inspect` would begin with, without sending them."""
        plan = self._plan(columns)
        aggregates = self._aggregates(plan)
        statements = profiling.aggregate_statements(self.engine.writer, self.scan, aggregates)
        if not self._estimates_levels:
            statements += self._probe_statements(plan.probed)
        return statements

    def skip(self, column: Column, reason: str) -> None:
        """Set a column aside, so that it is not counted again."""
        self.skipped[column] = reason

    def identifier_reason(self, column: Column, ends: Ends | None) -> str | None:
        """Return the reason to set a column aside if its values prove distinct, or None."""
        integers = identifiers.integers_in_range(column, ends)
        if integers is None:
            return None
        has_other_features = len(self.roles.features) != 1
        if has_other_features and identifiers.may_be_row_counter(
            integers, self.rows, self.source_rows
        ):
            return identifiers.ROW_COUNTER_REASON
        if identifiers.may_be_key(column, integers):
            return identifiers.KEY_REASON
        return None

    def first_request(self, column: Column) -> Request:
        """Return how to count a column that has been looked at: by value, or else on a grid."""
        by_value = self.request_by_value(column, self.rows)
        if self.rows <= limits.EXACT_ROWS:
            return by_value
        values = by_value.expected - 1  # without the cell for missing values
        if values <= _MAX_VALUES_PER_CELL_TO_COUNT_EXACTLY * refinement.CELLS:
            return by_value
        ends = self.ends.get(column)
        if ends is None or self.is_exact or not self.treatment.is_ordered(column):
            return by_value
        return refinement.grid_request(column, ends, self.treatment.special.get(column, []))

    def request_by_value(self, column: Column, rows: int) -> Request:
        """Return how to count every value of a column in so many rows."""
        expected = min(self._expected_values(column, rows), rows) + 1  # with one for missing values
        allowed = rows if self.treatment.is_ordered(column) else self._allowed_levels(column)
        return Request(column, expected, allowed)

    def _expected_values(self, column: Column, rows: int) -> int:
        """Return about how many distinct values a column has, from its levels and its range."""
        if column.kind is Kind.BOOLEAN:
            values = _BOOLEAN_VALUES
        else:
            values = self.level_counts.get(column, rows)
        ends = self.ends.get(column) if column.part is None else _DATE_PART_ENDS[column.part.unit]
        if ends is None:
            return values
        low, high = ends
        if column.kind.whole or low == high:
            return min(values, int(high - low) + 1)
        return values

    def _allowed_levels(self, column: Column) -> int:
        if column == self.roles.per:
            return limits.MAX_PER_LEVELS
        return max(self.options.max_levels, _BOOLEAN_VALUES)

    @property
    def _estimates_levels(self) -> bool:
        """Whether levels are estimated along with the ranges, and not probed in the first rows."""
        return self.engine.dialect.approx_distinct is not None

    @property
    def _may_have_too_many_levels(self) -> bool:
        """Whether there are rows enough for some column to have more levels than it is allowed."""
        limit = limits.MAX_LEVELS if self.roles.per is None else limits.MAX_PER_LEVELS
        return self.rows > min(self.options.max_levels, limit)

    def _plan(self, columns: Sequence[Column]) -> _ProfilePlan:
        # The range and the levels of a date part are known without asking.
        columns = [column for column in columns if column.part is None]
        may_need_grids = self.rows > limits.EXACT_ROWS
        seeks_identifiers = self.seeks_identifiers
        ranged = []
        for column in columns:
            if column in self.ends:
                continue
            for_a_grid = may_need_grids and column.kind.ordered
            if for_a_grid or (seeks_identifiers and column.kind.numeric):
                ranged.append(column)

        likely_keys = []
        if self.pays_per_scan:
            likely_keys = [
                column
                for column in ranged
                if column.kind.numeric and identifiers.is_named_like_a_key(column)
            ]

        probed = []
        if self._may_have_too_many_levels:
            probed = [
                column
                for column in columns
                if column.kind is not Kind.BOOLEAN and not self.treatment.is_ordered(column)
            ]
        return _ProfilePlan(ranged, likely_keys, probed)

    def _aggregates(self, plan: _ProfilePlan) -> list[Expression]:
        """Return the aggregates of the first scan, in the order in which `inspect` reads them."""
        writer = self.engine.writer
        # A plain MIN and MAX are quicker, and may be on record, but can call for a second scan.
        range_of = profiling.finite_min_and_max if self.pays_per_scan else profiling.min_and_max
        aggregates = []
        for column in plan.ranged:
            aggregates += range_of(writer, column)
        for column in plan.likely_keys:
            aggregates += self._distinct_and_present(column)
        if self._estimates_levels:
            aggregates += [profiling.estimate_distinct(writer, column) for column in plan.probed]
        return aggregates

    def _record_ends(self, fetched: _Pairs) -> None:
        """Keep each column's range. Where a plain MIN or MAX was not finite, ask again."""
        to_ask_again = []
        for column, (low, high) in fetched.items():
            ends = self._ends_if_finite(column, low, high)
            self.ends[column] = ends
            if ends is None and not self.pays_per_scan and not column.kind.whole:
                to_ask_again.append(column)

        aggregates = []
        for column in to_ask_again:
            aggregates += profiling.finite_min_and_max(self.engine.writer, column)
        results = iter(self.engine.aggregates(self.scan, aggregates))
        for column, (low, high) in _take_pairs(results, to_ask_again).items():
            self.ends[column] = self._ends_if_finite(column, low, high)

    def _ends_if_finite(self, column: Column, low: Any, high: Any) -> Ends | None:
        ends = self.engine.ordinal(low, column.kind), self.engine.ordinal(high, column.kind)
        if all(end is not None and math.isfinite(end) for end in ends):
            return ends
        return None

    def _probe_statements(self, columns: Sequence[Column]) -> list[str]:
        writer = self.engine.writer
        values = [writer.value(column) for column in columns]
        return profiling.probe_statements(writer, self.scan, values)

    def _probe_levels(self, columns: Sequence[Column]) -> list[Any]:
        """Return how many distinct values each column has in the first rows."""
        level_counts: list[Any] = []
        for sql in self._probe_statements(columns):
            level_counts += self.engine.rows(sql)[0]
        return level_counts

    def _record_level_counts(self, columns: Sequence[Column], fetched: Sequence[Any]) -> None:
        """Keep each column's number of levels, and set aside those that surely have too many."""
        slack = _ESTIMATE_SLACK if self._estimates_levels else 1
        for column, level_count in zip(columns, map(int, fetched), strict=True):
            self.level_counts[column] = level_count
            allowed = self._allowed_levels(column)
            if column.kind.numeric:
                allowed += 1  # NaN may be among the distinct values, and is no level
            if level_count > allowed * slack:
                self.skip(column, too_many_levels(self.options))

    def _find_identifiers(self, ranged: Sequence[Column], already_counted: _Pairs) -> None:
        """Count the distinct values of the columns that may be identifiers, to set those aside."""
        suspects = self._suspects(ranged)
        uncounted = [column for column in suspects if column not in already_counted]
        counted = already_counted | self._count_distinct_and_present(uncounted)
        for column, reason in suspects.items():
            distinct, present = map(int, counted[column])
            if identifiers.nearly_all_differ(distinct, present):
                self.skip(column, reason)
            if distinct == present == self.rows and column.kind is Kind.INTEGER:
                self.row_numbers.append(column)

    def _suspects(self, ranged: Sequence[Column]) -> Mapping[Column, str]:
        """Return the features whose ranges suggest an identifier, each with the reason."""
        features = set(self.roles.features)
        suspects = {}
        for column in ranged:
            if self.treatment.is_ordered(column) and column in features:
                reason = self.identifier_reason(column, self.ends[column])
                if reason is not None:
                    suspects[column] = reason
        return suspects

    def _distinct_and_present(self, column: Column) -> list[Expression]:
        writer = self.engine.writer
        count = row_keys.factor(writer, self.roles.count)
        return profiling.distinct_and_present(writer, column, count)

    def _count_distinct_and_present(self, columns: Sequence[Column]) -> _Pairs:
        aggregates = []
        for column in columns:
            aggregates += self._distinct_and_present(column)
        return _take_pairs(iter(self.engine.aggregates(self.scan, aggregates)), columns)

    def _refuse_too_many_values(self, columns: Sequence[Column]) -> None:
        """Raise an error at the first column that has too many values to be counted by value."""
        for column in columns:
            if column in self.skipped or not self.treatment.is_ordered(column):
                continue
            distinct, _ = self._count_distinct_and_present([column])[column]
            if int(distinct) > limits.MAX_EXACT_VALUES:
                raise InputError(
                    f"{quoted(column.name)} has {int(distinct):,} distinct values, and exact "
                    f"learning takes {limits.MAX_EXACT_VALUES:,}; use the default method without "
                    "--exact, or fewer rows with --where"
                )


def _take_pairs(results: Iterator[Any], columns: Sequence[Column]) -> _Pairs:
    """Return the next two results for each column in turn."""
    return {column: (next(results), next(results)) for column in columns}
