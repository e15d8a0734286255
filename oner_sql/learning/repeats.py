"""Signs that many rows are of one entity, where the user has named no key.

A customer's orders share that customer's income, and much of the target. So the rows under one
value of such a column differ from those under the next by more than independent rows would.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oner_sql.counting import identifiers
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind

# A column can show repeats if it has this many values.
_LEAST_VALUES = 30
# With fewer values than the first and more rows for each than the second, a column of whole numbers
# or of levels may as well be a code that decides the target.
_MOST_CODES = 100
_FEW_COPIES = 10
# A smaller dispersion may be chance.
_LEAST_DISPERSION = 1.5
# So many of the largest differences between neighbours are left out, as they may be real steps.
_REAL_STEPS = 4
# A dispersion is rounded, so that every engine gives the same one.
_DIGITS = 3


@dataclass
class Repeats:
    """Repeats says how many rows count as one, from the columns that the root has counted."""

    root: NodeCounts
    # The weight of one observation, if rows were independent. None if a key has settled that.
    row_weight: float | None
    _by_column: dict[Column, float] = field(default_factory=dict)

    @cached_property
    def of_every_row(self) -> float:
        """The rows that count as one under any column, as each entity's rows share a target."""
        copies = [1.0]
        for column, (counts,) in self.root.by_column.items():
            if counts.ordered and self._may_show(column) and self._decides_the_target(column):
                copies.append(self._shown_by(column))
        return max(copies)

    def under(self, column: Column) -> float:
        """Return the rows that count as one in a split of this column."""
        if not self.root.counter.treatment.is_ordered(column):  # levels may well differ
            return self.of_every_row
        return max(self.of_every_row, self._shown_by(column))

    def is_entity(self, column: Column) -> bool:
        """Return whether a column's values are more likely entities, than causes of the target."""
        if self._shown_by(column) == 1:
            return False
        return identifiers.is_named_like_a_key(column) or self._decides_the_target(column)

    def _decides_the_target(self, column: Column) -> bool:
        """Return whether the rows under each of a column's values nearly all share their target."""
        counts = self.root.at((column, 0))
        return not counts.pooled.any() and counts.histogram().cells.groups_are_pure()

    def _shown_by(self, column: Column) -> float:
        if self.row_weight is None or not self._may_show(column):
            return 1.0
        if column not in self._by_column:
            found = _dispersion(self.root.at((column, 0)).histogram().cells, self.row_weight)
            is_clear = found >= _LEAST_DISPERSION
            self._by_column[column] = float(f"{found:.{_DIGITS}g}") if is_clear else 1.0
        return self._by_column[column]

    def _may_show(self, column: Column) -> bool:
        """Return whether a column's values repeat as entities would, and are no mere codes."""
        if column not in self.root.by_column:
            return False
        counts = self.root.at((column, 0))
        values = len(counts.low)
        rows_per_value = self.root.counter.size / max(values, 1)
        if values < _LEAST_VALUES or rows_per_value < _LEAST_DISPERSION:
            return False
        if identifiers.is_named_like_a_key(column) or rows_per_value <= _FEW_COPIES:
            return True
        return counts.ordered and (column.kind is Kind.FLOAT or values >= _MOST_CODES)


def may_be_entities(sample: ColumnCounts) -> bool:
    """Return whether a sample of a column shows that a count in full may find repeated rows."""
    has_a_cell_for_each = _LEAST_VALUES <= len(sample.low) <= limits.EXACT_VALUES
    return sample.ordered and has_a_cell_for_each and sample.histogram().cells.groups_are_pure()


def _dispersion(cells: Sums, row_weight: float) -> float:
    """Return how many times more neighbouring cells differ than those of independent rows would."""
    cells = cells[cells.weight > 0]
    if len(cells) < _LEAST_VALUES:
        return 1.0
    pairs = cells[1:] + cells[:-1]
    within = cells.squared_errors
    between = np.maximum(pairs.squared_errors - within[1:] - within[:-1], 0)
    # A pair's own variance is the fairer measure where it is the larger, as in a heavy tail.
    overall = cells.total()
    own_variance = float(((between + pairs.squared_errors) / pairs.weight).mean())
    variance = max(own_variance, float(overall.squared_errors / overall.weight))
    scatter = float(np.sort(between)[:-_REAL_STEPS].mean())
    return scatter / (variance * row_weight) if variance > 0 else 1.0
