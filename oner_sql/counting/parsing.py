"""Reads a count statement's result into each column's counts in each node."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oner_sql.counting.counts import ColumnCounts, Entries
from oner_sql.engines.base import Engine
from oner_sql.errors import SourceChangedError
from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array, ordinal_array
from oner_sql.sql.counting import Request, Rows


@dataclass(frozen=True)
class Axis:
    """The classes or the folds: each one's position, by its ordinal."""

    kind: Kind
    positions: Mapping[Ordinal, int]

    @classmethod
    def numbered(cls, count: int) -> "Axis":
        return cls(Kind.INTEGER, {position: position for position in range(count)})

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True)
class Result:
    """A statement's result, or some rows of it. The slots of its entries are not yet known."""

    columns: Mapping[str, Array]
    entries: Entries

    def split_by(self, name: str, parts: int) -> list["Result"]:
        """By a column of numbers from 0; rows with a negative one are dropped."""
        if name not in self.columns:
            return [self] * parts
        owners = np.ma.getdata(self.columns[name]).astype(np.int16)
        order = np.argsort(owners, kind="stable")
        bounds = np.searchsorted(owners[order], np.arange(parts + 1))
        return [self._take(order[bounds[i] : bounds[i + 1]]) for i in range(parts)]

    def _take(self, rows: Array) -> "Result":
        return Result({k: v[rows] for k, v in self.columns.items()}, self.entries.take(rows))


def result_of(
    engine: Engine, rows: Rows, columns: dict[str, Array], classes: Axis, folds: Axis
) -> Result:
    def positions(name: str, axis: Axis) -> Array:
        found = _mapped(
            columns.pop(name), lambda raw: axis.positions[engine.ordinal(raw, axis.kind)]
        )
        return found.astype(np.int16)

    def summed(name: str) -> Array:
        return np.asarray(np.ma.filled(columns.pop(name), 0).astype(float))

    label = positions("oner_label", classes)
    fold = positions("oner_fold", folds) if "oner_fold" in columns else np.zeros_like(label)
    terms = {name: summed(name) for name in rows.terms}
    weight = None if rows.weight is None else summed("weight")
    figures = rows.sums_type.arranged(summed("rows"), terms, weight)
    return Result(columns, Entries(label, fold, label, figures, rows.sums_type, len(classes)))


def counts_of(
    engine: Engine,
    request: Request,
    slot: tuple[str, str | None],
    result: Result,
    ordered: bool,
    special: tuple[Ordinal, ...],
) -> ColumnCounts:
    (key, value), columns = slot, result.columns
    keys, present = engine.ordinals(columns[key], Kind.FLOAT if value else request.kind)
    low, cell = _factorise(keys)
    high = low
    if value is not None:
        lows, highs = (
            engine.ordinals(columns[f"{value}_{end}"][present], request.kind)[0]
            for end in ("low", "high")
        )
        low, high, cell = _extents(lows, highs, cell)
    if special:
        matches = [np.asarray((low == each) & (high == each), dtype=bool) for each in special]
        regular = ~np.any(matches, axis=0)
        order = np.cumsum(regular) - 1
        for position, match in enumerate(matches):
            order[match] = regular.sum() + position
        low, high, cell = low[regular], high[regular], order[cell]
    slots = np.full(len(present), len(low) + len(special), dtype=np.int32)
    slots[present] = cell
    return ColumnCounts(
        request.column, ordered, low, high, special, replace(result.entries, slot=slots)
    )


def _mapped(fetched: Array, position: Callable[[Any], int]) -> Array:
    values = np.ma.getdata(fetched)
    try:
        if np.ma.is_masked(fetched):
            raise KeyError(None)
        if values.dtype == object:
            raw: Sequence[Any] = values.tolist()
            known = {each: position(each) for each in set(raw)}
            return np.fromiter(map(known.__getitem__, raw), np.intp, len(raw))
        distinct = np.unique(values)
        places = np.array([position(each) for each in distinct.tolist()], dtype=np.intp)
        return places[np.searchsorted(distinct, values)]
    except KeyError:
        raise SourceChangedError from None


def _factorise(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in ascending order, and each key's place among them."""
    if keys.dtype != object:
        return np.unique(keys, return_inverse=True)
    distinct = sorted(set(keys.tolist()))
    positions = {key: position for position, key in enumerate(distinct)}
    return ordinal_array(distinct, Kind.TEXT), _mapped(keys, positions.__getitem__)


def _extents(lows: Array, highs: Array, cell: Array) -> tuple[Array, Array, Array]:
    """Each cell's lowest and highest value, with the cells renumbered in ascending order."""
    dtype = np.result_type(lows, highs)
    low, high = (np.empty(cell.max(initial=-1) + 1, dtype) for _ in range(2))
    low[cell], high[cell] = lows, highs
    np.minimum.at(low, cell, lows)
    np.maximum.at(high, cell, highs)
    order = np.argsort(low, kind="stable")
    return low[order], high[order], np.argsort(order)[cell]
