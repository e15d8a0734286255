"""One column's sums in one node, and the ways to merge neighbouring cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from msgspec import Struct

from oner_sql.metrics.sums import Sums
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.ordinals import Array, ordinal_array

_SomeSums = TypeVar("_SomeSums", bound=Sums)


@dataclass(frozen=True)
class Histogram:
    """A histogram has the sums of one column's cells, in ascending order.

    A cell is one value, or all the values from its `low` to its `high`. A slot is a position in
    `sums`: each cell has one, and so have each special value and the missing values.
    """

    column: Column
    # Whether the column is cut into intervals. Otherwise each cell is a level.
    ordered: bool
    low: Array
    high: Array
    special: tuple[Ordinal, ...]
    # By slot: the cells, then each special value, then the missing values.
    sums: Sums

    @cached_property
    def cells(self) -> Sums:
        return self.sums[: len(self.low)]

    @property
    def special_and_missing(self) -> Sums:
        return self.sums[len(self.low) :]

    @property
    def special_sums(self) -> Sums:
        return self.sums[len(self.low) : -1]

    @property
    def missing(self) -> Sums:
        return self.sums[-1]

    @cached_property
    def rows(self) -> Array:
        """The rows in each cell."""
        return self.cells.rows

    @cached_property
    def pooled(self) -> Array:
        """Whether each cell holds several values."""
        return np.asarray(self.low != self.high)

    @cached_property
    def zero_cell(self) -> int | None:
        """The position of the cell that holds just the number zero, if there is one."""
        if not self.column.kind.numeric:
            return None
        position = int(np.searchsorted(self.low, 0))
        is_zero = position < len(self.low) and self.low[position] == self.high[position] == 0
        return position if is_zero else None


class Cells(Struct, frozen=True):
    """A binning method's input: a histogram's cells in order, without the empty ones."""

    kind: Kind
    low: Array
    high: Array
    # The criterion's statistics, by cell. For classes, they are each class's weight in rows.
    statistics: Array
    # Each cell's weight in rows, with no regard to class weights.
    size: Array
    # How many classes the node has, and whether the column has missing values there.
    classes: int
    has_missing: bool


def cells_below(values: Array, cuts: Sequence[Ordinal], kind: Kind, closed: str = "right") -> Array:
    """Return, for each cut, how many of the ascending values fall in the intervals below it."""
    if not kind.whole:
        if closed == "right":
            return np.searchsorted(values, ordinal_array(cuts, kind), side="right")
        return np.searchsorted(values, ordinal_array(cuts, kind), side="left")
    if closed == "right":
        tops = [math.floor(cut) for cut in cuts]
    else:
        tops = [math.ceil(cut) - 1 for cut in cuts]
    return np.searchsorted(values, ordinal_array(tops, kind), side="right")


def sum_runs(by_cell: Array, starts: Array) -> Array:
    """Return the total of each run of cells. One run begins at 0, and one at each of `starts`."""
    starts = np.concatenate([[0], starts]).astype(np.intp)
    is_filled = np.diff(starts, append=len(by_cell)) > 0
    totals = np.zeros((len(starts), *by_cell.shape[1:]))
    if is_filled.any():
        totals[is_filled] = np.add.reduceat(by_cell, starts[is_filled], axis=0)
    return totals


def merge_runs(cells: _SomeSums, starts: Array) -> _SomeSums:
    """Return the sums of each run of cells, as `sum_runs` does for an array."""
    return cells.with_array(sum_runs(cells.array, starts))


def even_starts(rows: Array, parts: int) -> Array:
    """Return where runs of cells begin, so that about that many runs have equal rows."""
    running = np.cumsum(rows)
    last_cells = np.searchsorted(running, running[-1] * np.arange(1, parts) / parts)
    # A heavy cell gets a run of its own.
    heavy_cells = last_cells[rows[last_cells] * parts > running[-1]]
    starts = np.unique(np.concatenate([last_cells + 1, heavy_cells]))
    return np.asarray(starts[(starts > 0) & (starts < len(rows))])


def band_starts(rows: Array, parts: int, least_rows: float) -> Array:
    """Return `even_starts`, less any that would leave a run with too few rows."""
    before, total = np.cumsum(rows) - rows, rows.sum()
    starts, rows_taken = [], 0.0
    for start in even_starts(rows, parts).tolist():
        if min(before[start] - rows_taken, total - before[start]) >= least_rows:
            starts.append(start)
            rows_taken = before[start]
    return np.array(starts, dtype=np.intp)
