"""One column's counts in one node, as the methods see them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oner_sql.metrics.tally import ROWS
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.ordinals import Array, ordinal_array


@dataclass(frozen=True)
class Histogram:
    """Tallies by cell, in ascending order. A cell is one value, or a run from `low` to `high`."""

    column: Column
    ordered: bool
    low: Array
    high: Array
    special: tuple[Ordinal, ...]
    # By (slot, measure, class): the cells, then each special value, then the missing values.
    tally: Array

    @property
    def cells(self) -> Array:
        return self.tally[: len(self.low)]

    @property
    def apart(self) -> Array:
        return self.tally[len(self.low) :]

    @property
    def rows(self) -> Array:
        return np.asarray(self.cells[:, ROWS].sum(axis=1))

    @property
    def pooled(self) -> Array:
        """The cells that hold several values."""
        return np.asarray(self.low != self.high)


@dataclass(frozen=True)
class Cells:
    """What a binning method sees: ordered cells, none of them empty."""

    kind: Kind
    low: Array
    high: Array
    # What the objective adds up, by cell: for classes, each one's weight in rows.
    statistics: Array
    # The size of each cell, with no regard to class weights.
    size: Array
    # The classes in the whole table, and whether the column has missing values there.
    classes: int
    has_missing: bool


def cells_below(values: Array, cuts: Sequence[Ordinal], kind: Kind, closed: str = "right") -> Array:
    """For each cut, how many of the ascending values fall in the intervals below it."""
    if kind.whole:
        tops = [math.floor(cut) if closed == "right" else math.ceil(cut) - 1 for cut in cuts]
        return np.searchsorted(values, ordinal_array(tops, kind), side="right")
    return np.searchsorted(
        values, ordinal_array(cuts, kind), side="right" if closed == "right" else "left"
    )


def sum_runs(tally: Array, ends: Array) -> Array:
    """Add up the runs of cells that stop at each of `ends`, and the run after the last."""
    starts = np.concatenate([[0], ends]).astype(np.intp)
    filled = np.diff(starts, append=len(tally)) > 0
    sums = np.zeros((len(starts), *tally.shape[1:]))
    if filled.any():
        sums[filled] = np.add.reduceat(tally, starts[filled], axis=0)
    return sums


def even_starts(rows: Array, parts: int) -> Array:
    """Where to begin runs of cells, so that there are about that many with equal rows."""
    running = np.cumsum(rows)
    ends = np.searchsorted(running, running[-1] * np.arange(1, parts) / parts)
    # A heavy cell gets a run of its own.
    starts = np.unique(np.concatenate([ends + 1, ends[rows[ends] * parts > running[-1]]]))
    return np.asarray(starts[(starts > 0) & (starts < len(rows))])
