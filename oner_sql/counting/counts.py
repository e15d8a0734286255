"""What the engine counted for one column in one node.

A slot is a position in a histogram. The cells come first, in ascending order, then each special
value, and last the missing values.
"""

import numpy as np
from msgspec import Struct, structs

from oner_sql.errors import InputError
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, even_starts


class Entries(Struct, frozen=True):
    """Entries are a sparse table of sufficient statistics by slot, fold and class.

    There is an entry only for each combination that has rows, as most have none.
    """

    # By entry: the position of its slot, of its fold and of its class.
    slot: Array
    fold: Array
    label: Array
    # By (sum, entry), in the order that `Sums.arranged` gives, which begins with the rows.
    statistics: Array
    sums_type: type[Sums]
    class_count: int

    @property
    def rows(self) -> Array:
        """The rows of each entry."""
        return np.asarray(self.statistics[0])

    def take(self, positions: Array) -> "Entries":
        """Return the entries at these positions."""
        return Entries(
            self.slot[positions],
            self.fold[positions],
            self.label[positions],
            self.statistics.take(positions, axis=1),
            self.sums_type,
            self.class_count,
        )

    def rows_by_class(self) -> Array:
        """Return the total rows of each class."""
        return np.bincount(self.label, self.rows, self.class_count)

    def sums_by(self, groups: Array, size: int) -> Sums:
        """Return the sums of `size` groups, as a dense table. `groups` has each entry's group."""
        classes = self.class_count
        if size * classes * len(self.statistics) > limits.MAX_COUNTS:
            raise InputError(
                f"a column's values times the classes come to more than {limits.MAX_COUNTS:,}; "
                "use the default method without --exact, or fewer rows with --where"
            )
        group_and_class = groups.astype(np.intp) * classes + self.label
        tables = [
            np.bincount(group_and_class, statistic, size * classes).reshape(size, 1, classes)
            for statistic in self.statistics
        ]
        # A single table needs no copy.
        array = tables[0] if len(tables) == 1 else np.concatenate(tables, axis=1)
        return self.sums_type(array.astype(float, copy=False))


class ColumnCounts(Struct, frozen=True):
    """Column counts are one column's histogram in one node, with each fold's rows kept apart."""

    column: Column
    # Whether the column is cut into intervals. Otherwise each cell is a level.
    ordered: bool
    # By cell: its lowest and its highest value.
    low: Array
    high: Array
    special: tuple[Ordinal, ...]
    entries: Entries

    @property
    def pooled(self) -> Array:
        """Whether each cell holds several values."""
        return np.asarray(self.low != self.high)

    @property
    def _other_slots(self) -> int:
        """How many slots follow the cells: one for each special value, and one for missing ones."""
        return len(self.special) + 1

    def cell_rows(self) -> Array:
        """Return the rows in each cell."""
        return np.bincount(self.entries.slot, self.entries.rows)[: len(self.low)]

    def histogram(self, held_out: int | None = None) -> Histogram:
        """Return the histogram of all the rows, or of those outside the fold that is `held_out`."""
        if held_out is None:
            return self._histogram_of(self.entries)
        return self._histogram_of(self.entries.take(np.flatnonzero(self.entries.fold != held_out)))

    def fold_histogram(self, fold: int) -> Histogram:
        """Return the histogram of the rows in one fold."""
        return self._histogram_of(self.entries.take(np.flatnonzero(self.entries.fold == fold)))

    def _histogram_of(self, entries: Entries) -> Histogram:
        sums = entries.sums_by(entries.slot, len(self.low) + self._other_slots)
        return Histogram(self.column, self.ordered, self.low, self.high, self.special, sums)

    def coarsened(self, cells: int) -> "ColumnCounts":
        """Return the counts with neighbours merged into about so many cells.

        Each class has an equal say in where they end, so that a rare one is not lost in a cell.
        Zero keeps its own. Levels have no neighbours, so they are returned as they are.
        """
        size = len(self.low)
        if not self.ordered or size <= cells:
            return self
        # The first merged cell begins at 0, which is not among the starts.
        starts = even_starts(self._shares_of_classes(), cells)
        if self.column.kind.numeric:
            around_zero = [np.searchsorted(self.low, 0), np.searchsorted(self.low, 0, side="right")]
            starts = np.union1d(starts, [each for each in around_zero if 0 < each < size])
            starts = starts.astype(np.intp)
        first_cells = np.append(0, starts)
        last_cells = np.append(starts, size) - 1
        begins_a_slot = np.arange(size + self._other_slots) >= size
        begins_a_slot[starts] = True
        new_slots = np.cumsum(begins_a_slot)
        entries = structs.replace(self.entries, slot=new_slots[self.entries.slot])
        return structs.replace(
            self, low=self.low[first_cells], high=self.high[last_cells], entries=entries
        )

    def _shares_of_classes(self) -> Array:
        """Return, for each cell, the sum of its shares of every class's rows."""
        entries = self.entries
        shares = entries.rows / entries.rows_by_class()[entries.label]
        return np.bincount(entries.slot, shares)[: len(self.low)]

    def entries_in(self, cells: Array) -> Entries:
        """Return the entries of some cells, which are given as a mask."""
        slots = np.append(cells, [False] * self._other_slots)
        return self.entries.take(np.flatnonzero(slots[self.entries.slot]))

    def entries_in_all_cells(self) -> Entries:
        """Return the entries of the cells, without those of special and missing values."""
        return self.entries.take(np.flatnonzero(self.entries.slot < len(self.low)))

    def refined(self, replaced: Array, finer: "ColumnCounts") -> "ColumnCounts":
        """Return the counts with some cells, given as a mask, replaced by those of `finer`."""
        kept = np.flatnonzero(~replaced)
        low = np.concatenate([self.low[kept], finer.low])
        high = np.concatenate([self.high[kept], finer.high])
        order = np.argsort(low, kind="stable")
        ranks = np.argsort(order)

        # These map the slots of each part to those of the result. A replaced cell has none.
        own_slots = np.full(len(replaced) + self._other_slots, -1)
        own_slots[kept] = ranks[: len(kept)]
        own_slots[len(replaced) :] = len(low) + np.arange(self._other_slots)
        finer_slots = ranks[len(kept) :]

        old = self.entries.take(np.flatnonzero(own_slots[self.entries.slot] >= 0))
        new = finer.entries_in_all_cells()
        entries = Entries(
            np.concatenate([own_slots[old.slot], finer_slots[new.slot]]),
            np.concatenate([old.fold, new.fold]),
            np.concatenate([old.label, new.label]),
            np.concatenate([old.statistics, new.statistics], axis=1),
            old.sums_type,
            old.class_count,
        )
        return structs.replace(self, low=low[order], high=high[order], entries=entries)
