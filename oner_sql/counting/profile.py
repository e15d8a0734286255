"""The first look at the features: their ranges, and which are not worth counting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from oner_sql.counting import identifiers, zoom
from oner_sql.counting.roles import Roles, Treatment
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, quoted
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.reasons import too_many_levels
from oner_sql.sql import profiling
from oner_sql.sql.counting import Request
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Node

Ends = tuple[Ordinal, Ordinal]

# An estimate of distinct values is taken to be no further out than this factor.
_ESTIMATE_SLACK = 2
_PART_ENDS = {"hour": (0, 23), "weekday": (1, 7), "day": (1, 31), "month": (1, 12)}


@dataclass
class Profile:
    """It looks at a column only when asked, and only once."""

    engine: Engine
    scan: Scan
    roles: Roles
    treatment: Treatment
    options: Options
    # The rows to learn from, and those with the rows that were left out.
    rows: int
    source_rows: int
    ends: dict[Column, Ends | None] = field(default_factory=dict)
    # For levels: about how many there are, or at least how many.
    levels: dict[Column, int] = field(default_factory=dict)
    skipped: dict[Column, str] = field(default_factory=dict)
    # Whole numbers that differ in every row, and so are never missing.
    row_numbers: list[Column] = field(default_factory=list)
    _seen: set[Column] = field(default_factory=set)

    @property
    def pays_per_scan(self) -> bool:
        """Elsewhere a plain MIN and MAX go first: they are quicker, and may be on record."""
        return self.engine.dialect.shape == "stacked"

    @property
    def is_exact(self) -> bool:
        return self.options.exact or METHODS[self.options.method].exact

    @property
    def seeks_identifiers(self) -> bool:
        return self.rows >= identifiers.LEAST_ROWS and not self.roles.features_are_named

    def _plan(self, columns: Sequence[Column]) -> tuple[list[Column], list[Column], list[Column]]:
        """The columns to range, to probe for levels, and to count exactly in the same scan."""
        is_large = self.rows > limits.EXACT_ROWS
        own = [column for column in columns if column.part is None]
        ranged = [
            column
            for column in own
            if column not in self.ends
            and (
                (is_large and column.kind.ordered)
                or (self.seeks_identifiers and column.kind.numeric)
            )
        ]
        probed = [c for c in own if c.kind is not Kind.BOOLEAN and not self.treatment.is_ordered(c)]
        keys = [c for c in ranged if self.pays_per_scan and identifiers.is_named_like_a_key(c)]
        return ranged, probed if self.rows > self._most_levels else [], keys

    @property
    def _most_levels(self) -> int:
        return min(
            self.options.max_levels, limits.MAX_PER_LEVELS if self.roles.per else limits.MAX_LEVELS
        )

    def _aggregates(
        self, ranged: Sequence[Column], probed: Sequence[Column], keys: Sequence[Column]
    ) -> list[Node]:
        writer = self.engine.writer
        estimated = probed if writer.dialect.approx_distinct else ()
        return [
            *(
                end
                for column in ranged
                for end in profiling.ends(writer, column, self.pays_per_scan)
            ),
            *(each for column in keys for each in profiling.distinct_and_present(writer, column)),
            *(profiling.estimate_distinct(writer, column) for column in estimated),
        ]

    def statements(self, columns: Sequence[Column]) -> list[str]:
        """Those that `look` begins with."""
        writer, (ranged, probed, keys) = self.engine.writer, self._plan(columns)
        values = [] if writer.dialect.approx_distinct else [writer.value(c) for c in probed]
        return [
            *profiling.aggregate_statements(
                writer, self.scan, self._aggregates(ranged, probed, keys)
            ),
            *profiling.probe_statements(writer, self.scan, values),
        ]

    def look(self, columns: Sequence[Column]) -> None:
        columns = [column for column in columns if column not in self._seen]
        self._seen.update(columns)
        engine, (ranged, probed, keys) = self.engine, self._plan(columns)
        figures = iter(engine.aggregates(self.scan, self._aggregates(ranged, probed, keys)))
        self._set_ends({column: (next(figures), next(figures)) for column in ranged})
        distinct = {column: (int(next(figures)), int(next(figures))) for column in keys}
        is_estimated = engine.dialect.approx_distinct is not None
        if not is_estimated:
            values = [engine.writer.value(column) for column in probed]
            statements = profiling.probe_statements(engine.writer, self.scan, values)
            figures = iter([found for sql in statements for found in engine.rows(sql)[0]])
        self.levels |= dict(zip(probed, map(int, figures), strict=True))
        for column in probed:
            # NaN may be among the distinct values, and is no level.
            most = self.allowed_levels(column) + column.kind.numeric
            if self.levels[column] > most * (_ESTIMATE_SLACK if is_estimated else 1):
                self.skipped[column] = too_many_levels(self.options)
        if self.seeks_identifiers:
            self._find_identifiers([c for c in ranged if self.treatment.is_ordered(c)], distinct)
        if self.is_exact and self.rows > limits.MAX_EXACT_VALUES:
            self._refuse_too_many_values([c for c in columns if c not in self.skipped])

    def skip(self, column: Column, reason: str) -> None:
        """Set a column aside, so that it is not counted again."""
        self.skipped[column] = reason

    def allowed_levels(self, column: Column) -> int:
        return (
            limits.MAX_PER_LEVELS if column == self.roles.per else max(self.options.max_levels, 2)
        )

    def _set_ends(
        self, fetched: dict[Column, tuple[object, object]], are_finite: bool = False
    ) -> None:
        engine, again = self.engine, []
        for column, (low, high) in fetched.items():
            ends = engine.ordinal(low, column.kind), engine.ordinal(high, column.kind)
            is_finite = all(end is not None and math.isfinite(end) for end in ends)
            self.ends[column] = ends if is_finite else None
            if not (is_finite or are_finite or self.pays_per_scan or column.kind.whole):
                again.append(column)
        if again:
            finite = [
                end for column in again for end in profiling.ends(engine.writer, column, True)
            ]
            figures = iter(engine.aggregates(self.scan, finite))
            self._set_ends({column: (next(figures), next(figures)) for column in again}, True)

    def suspicion(self, column: Column, ends: Ends | None) -> str | None:
        alone = len(self.roles.features) == 1
        return identifiers.suspicion(column, ends, self.rows, self.source_rows, alone)

    def _find_identifiers(
        self, columns: Sequence[Column], known: dict[Column, tuple[int, int]]
    ) -> None:
        features = set(self.roles.features)
        suspects = {
            c: why for c in columns if c in features and (why := self.suspicion(c, self.ends[c]))
        }
        unknown = [column for column in suspects if column not in known]
        writer = self.engine.writer
        aggregates = [each for c in unknown for each in profiling.distinct_and_present(writer, c)]
        figures = iter(self.engine.aggregates(self.scan, aggregates))
        known = known | {column: (int(next(figures)), int(next(figures))) for column in unknown}
        for column, why in suspects.items():
            distinct, present = known[column]
            if present >= identifiers.LEAST_ROWS and distinct >= identifiers.NEARLY_ALL * present:
                self.skipped[column] = why
            if distinct == present == self.rows and column.kind is Kind.INTEGER:
                self.row_numbers.append(column)

    def _refuse_too_many_values(self, columns: Sequence[Column]) -> None:
        for column in filter(self.treatment.is_ordered, columns):
            found, _ = self.engine.aggregates(
                self.scan, profiling.distinct_and_present(self.engine.writer, column)
            )
            if int(found) > limits.MAX_EXACT_VALUES:
                raise InputError(
                    f"{quoted(column.name)} has {int(found):,} distinct values, and exact learning "
                    f"takes {limits.MAX_EXACT_VALUES:,}; use the default method without --exact, "
                    "or fewer rows with --where"
                )

    def by_value(self, column: Column, rows: int) -> Request:
        """How to count every value of a column in so many rows."""
        ends = _PART_ENDS[column.part.unit] if column.part else self.ends.get(column)
        values = 2 if column.kind is Kind.BOOLEAN else self.levels.get(column, rows)
        if ends is not None and (column.kind.whole or ends[0] == ends[1]):
            values = min(values, int(ends[1] - ends[0]) + 1)
        is_ordered = self.treatment.is_ordered(column)
        return Request(
            column, min(values, rows) + 1, rows if is_ordered else self.allowed_levels(column)
        )

    def request(self, column: Column) -> Request:
        """How to count a column that has been looked at."""
        by_value, ends = self.by_value(column, self.rows), self.ends.get(column)
        is_small = self.rows <= limits.EXACT_ROWS or by_value.expected <= 5 * zoom.CELLS + 1
        if is_small or ends is None or self.is_exact or not self.treatment.is_ordered(column):
            return by_value
        return zoom.first_request(column, ends, self.treatment.special.get(column, []))
