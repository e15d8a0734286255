"""What the engine counted for one column in one node."""

from dataclasses import dataclass, replace

import numpy as np

from oner_sql.errors import InputError
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, even_starts


@dataclass(frozen=True)
class Entries:
    """Only the combinations of slot, fold and class that have rows, as most have none."""

    slot: Array
    fold: Array
    label: Array
    # By (sum, entry), in the order that `Sums.arranged` gives, which begins with the rows.
    figures: Array
    sums_type: type[Sums]
    classes: int

    @property
    def rows(self) -> Array:
        return np.asarray(self.figures[0])

    def take(self, entries: Array) -> "Entries":
        slot, fold, label = self.slot[entries], self.fold[entries], self.label[entries]
        return Entries(slot, fold, label, self.figures[:, entries], self.sums_type, self.classes)

    def sums_by(self, by: Array, size: int) -> Sums:
        """Return the sums of `size` groups. `by` has each entry's group."""
        if size * self.classes * len(self.figures) > limits.MAX_COUNTS:
            raise InputError(
                f"a column's values times the classes come to more than {limits.MAX_COUNTS:,}; "
                "use the default method without --exact, or fewer rows with --where"
            )
        flat = by.astype(np.intp) * self.classes + self.label
        sums = [np.bincount(flat, each, size * self.classes) for each in self.figures]
        shaped = [each.reshape(size, 1, self.classes) for each in sums]
        array = shaped[0] if len(shaped) == 1 else np.concatenate(shaped, axis=1)
        return self.sums_type(array.astype(float, copy=False))


@dataclass(frozen=True)
class ColumnCounts:
    """Its slots are those of a `Histogram`."""

    column: Column
    ordered: bool
    low: Array
    high: Array
    special: tuple[Ordinal, ...]
    entries: Entries

    @property
    def pooled(self) -> Array:
        return np.asarray(self.low != self.high)

    def histogram(self, held_out: int | None = None, tested: bool = False) -> Histogram:
        """Of the rows outside the fold that is held out or, if `tested`, of those in it."""
        entries = self.entries
        if held_out is not None:
            entries = entries.take(np.flatnonzero((entries.fold == held_out) == tested))
        sums = entries.sums_by(entries.slot, len(self.low) + len(self.special) + 1)
        return Histogram(self.column, self.ordered, self.low, self.high, self.special, sums)

    def coarsened(self, cells: int) -> "ColumnCounts":
        """With about that many cells at most, if it is ordered."""
        size, entries = len(self.low), self.entries
        if not self.ordered or size <= cells:
            return self
        starts = even_starts(np.bincount(entries.slot, entries.rows)[:size], cells)
        is_new_slot = np.arange(size + len(self.special) + 1) >= size
        is_new_slot[starts] = True
        low, high = self.low[np.append(0, starts)], self.high[np.append(starts, 0) - 1]
        entries = replace(entries, slot=np.cumsum(is_new_slot)[entries.slot])
        return replace(self, low=low, high=high, entries=entries)

    def within(self, cells: Array) -> Entries:
        """The entries of some cells, given as a mask."""
        slots = np.append(cells, [False] * (len(self.special) + 1))
        return self.entries.take(np.flatnonzero(slots[self.entries.slot]))

    def splice(self, opened: Array, finer: "ColumnCounts") -> "ColumnCounts":
        """Put finer cells in place of the opened ones."""
        low = np.concatenate([self.low[~opened], finer.low])
        order = np.argsort(low, kind="stable")
        place, kept = np.argsort(order), int((~opened).sum())
        slots = np.full(len(opened) + len(self.special) + 1, -1)
        slots[np.flatnonzero(~opened)] = place[:kept]
        slots[len(opened) :] = len(low) + np.arange(len(self.special) + 1)
        old = self.entries.take(np.flatnonzero(slots[self.entries.slot] >= 0))
        new = finer.within(np.ones(len(finer.low), dtype=bool))
        entries = Entries(
            np.concatenate([slots[old.slot], place[kept:][new.slot]]),
            np.concatenate([old.fold, new.fold]),
            np.concatenate([old.label, new.label]),
            np.concatenate([old.figures, new.figures], axis=1),
            old.sums_type,
            old.classes,
        )
        high = np.concatenate([self.high[~opened], finer.high])
        return replace(self, low=low[order], high=high[order], entries=entries)
