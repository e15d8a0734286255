"""Reads the arrays that a count statement returns into cells and their entries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, structs

from oner_sql.counting.counts import Entries
from oner_sql.engines.base import Engine
from oner_sql.errors import SourceChangedError
from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array, ordinal_array
from oner_sql.sql.counting import (
    FOLD_COLUMN,
    LABEL_COLUMN,
    NODE_COLUMN,
    REQUEST_COLUMN,
    ROWS_COLUMN,
    WEIGHT_COLUMN,
    CellColumns,
    Rows,
    range_columns,
)


class Axis(Struct, frozen=True):
    """An axis gives each class, or each fold, its position in the arrays of sums."""

    # The kind of the values that the engine returns for them.
    kind: Kind
    positions: Mapping[Ordinal, int]

    @classmethod
    def of(cls, kind: Kind, values: Sequence[Ordinal]) -> "Axis":
        """Return the axis that has these values, in this order."""
        return cls(kind, {value: position for position, value in enumerate(values)})

    @classmethod
    def numbered(cls, count: int) -> "Axis":
        """Return the axis of values that are their own positions: 0, 1, 2 and so on."""
        return cls.of(Kind.INTEGER, range(count))

    def __len__(self) -> int:
        return len(self.positions)


class CountResult(Struct, frozen=True):
    """The rows that a count statement returned, or some of them."""

    # The columns that say which request, node and cell each row is about.
    columns: Mapping[str, Array]
    # One for each row. Their slots mean nothing until `read_cells` fills them in.
    entries: Entries

    def by_request(self, requests: int) -> list["CountResult"]:
        """Return the rows of each request. In a grouped statement, every row is about them all."""
        return self._split(REQUEST_COLUMN, requests)

    def by_node(self, nodes: int) -> list["CountResult"]:
        """Return the rows of each node. Those that are in no node are dropped."""
        return self._split(NODE_COLUMN, nodes)

    def _split(self, name: str, parts: int) -> list["CountResult"]:
        if name not in self.columns:
            return [self] * parts
        part_of_row = np.ma.getdata(self.columns[name]).astype(np.int16)
        order = np.argsort(part_of_row, kind="stable")
        bounds = np.searchsorted(part_of_row[order], np.arange(parts + 1))
        return [self._take(order[bounds[part] : bounds[part + 1]]) for part in range(parts)]

    def _take(self, positions: Array) -> "CountResult":
        columns = {name: column[positions] for name, column in self.columns.items()}
        return CountResult(columns, self.entries.take(positions))


class ParsedCells(NamedTuple):
    """A column's cells in ascending order, and the entries with their slots."""

    low: Array
    high: Array
    entries: Entries


def read_result(
    engine: Engine, rows: Rows, fetched: Mapping[str, Array], classes: Axis, folds: Axis
) -> CountResult:
    """Return a statement's result, with its classes, folds and sums read into entries."""
    unread = dict(fetched)
    label = _axis_positions(engine, unread.pop(LABEL_COLUMN), classes)
    if FOLD_COLUMN in unread:
        fold = _axis_positions(engine, unread.pop(FOLD_COLUMN), folds)
    else:
        fold = np.zeros_like(label)
    terms = {name: _as_floats(unread.pop(name)) for name in rows.terms}
    weight = None if rows.weight is None else _as_floats(unread.pop(WEIGHT_COLUMN))
    statistics = rows.sums_type.arranged(_as_floats(unread.pop(ROWS_COLUMN)), terms, weight)
    unknown_slot = label  # any array of the right length will do
    entries = Entries(unknown_slot, fold, label, statistics, rows.sums_type, len(classes))
    return CountResult(unread, entries)


def read_cells(
    engine: Engine,
    kind: Kind,
    cell_columns: CellColumns,
    result: CountResult,
    special: Sequence[Ordinal],
) -> ParsedCells:
    """Return one request's cells from its result in one node. `kind` is that of its values."""
    keys = result.columns[cell_columns.key]
    if cell_columns.value is None:
        values, is_present = engine.ordinals(keys, kind)
        low, slot_of_row = _factorise(values)
        high = low
    else:
        keys, is_present = engine.ordinals(keys, Kind.FLOAT)
        _, cell_of_row = _factorise(keys)
        low_column, high_column = range_columns(cell_columns.value)
        row_lows, _ = engine.ordinals(result.columns[low_column][is_present], kind)
        row_highs, _ = engine.ordinals(result.columns[high_column][is_present], kind)
        low, high, slot_of_row = _cell_ranges(row_lows, row_highs, cell_of_row)
    if special:
        low, high, slot_of_cell = _move_special_values_last(low, high, special)
        slot_of_row = slot_of_cell[slot_of_row]

    missing_slot = len(low) + len(special)
    slots = np.full(len(is_present), missing_slot, dtype=np.int32)
    slots[is_present] = slot_of_row
    return ParsedCells(low, high, structs.replace(result.entries, slot=slots))


def _as_floats(sums: Array) -> Array:
    """Return a fetched column of sums as floats, with zero for NULL."""
    return np.asarray(np.ma.filled(sums, 0).astype(float))


def _axis_positions(engine: Engine, fetched: Array, axis: Axis) -> Array:
    """Return the position of each fetched class or fold."""

    def position_of(value: Any) -> int:
        return axis.positions[engine.ordinal(value, axis.kind)]

    return _positions(fetched, position_of).astype(np.int16)


def _positions(fetched: Array, position_of: Callable[[Any], int]) -> Array:
    """Return each value's position, looking each distinct value up only once.

    A value that is NULL or unknown was not there when the source was first read.
    """
    if np.ma.is_masked(fetched):
        raise SourceChangedError
    values = np.ma.getdata(fetched)
    try:
        if values.dtype == object:
            # Hashing Python objects is much quicker than sorting them.
            objects: Sequence[Any] = values.tolist()
            known = {value: position_of(value) for value in set(objects)}
            return np.fromiter(map(known.__getitem__, objects), np.intp, len(objects))
        distinct = np.unique(values)
        positions = np.array([position_of(value) for value in distinct.tolist()], dtype=np.intp)
        return positions[np.searchsorted(distinct, values)]
    except KeyError:
        raise SourceChangedError from None


def _factorise(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys in ascending order, and each key's position among them."""
    if keys.dtype != object:
        return np.unique(keys, return_inverse=True)
    distinct = sorted(set(keys.tolist()))
    positions = {key: position for position, key in enumerate(distinct)}
    return ordinal_array(distinct, Kind.TEXT), _positions(keys, positions.__getitem__)


def _cell_ranges(
    row_lows: Array, row_highs: Array, cell_of_row: Array
) -> tuple[Array, Array, Array]:
    """Return the cells' lowest and highest values in ascending order, and each row's cell there."""
    cells = cell_of_row.max(initial=-1) + 1
    dtype = np.result_type(row_lows, row_highs)
    low = np.empty(cells, dtype)
    high = np.empty(cells, dtype)
    # Each cell starts from any one of its rows, as not every type has an infinity to start from.
    low[cell_of_row] = row_lows
    high[cell_of_row] = row_highs
    np.minimum.at(low, cell_of_row, row_lows)
    np.maximum.at(high, cell_of_row, row_highs)
    order = np.argsort(low, kind="stable")
    return low[order], high[order], np.argsort(order)[cell_of_row]


def _move_special_values_last(
    low: Array, high: Array, special: Sequence[Ordinal]
) -> tuple[Array, Array, Array]:
    """Return the ranges of the cells that are no special value, and each given cell's slot."""
    matches = [np.asarray((low == value) & (high == value), dtype=bool) for value in special]
    is_regular = ~np.any(matches, axis=0)
    slot_of_cell = np.cumsum(is_regular) - 1
    for slot, is_match in enumerate(matches, start=int(is_regular.sum())):
        slot_of_cell[is_match] = slot
    return low[is_regular], high[is_regular], slot_of_cell
