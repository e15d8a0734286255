"""Ways to work a value out once for each row, and to look others up by it.

A card's score, prediction and reasons all come from the same CASEs, and a star must not show any
working column. Where a star can leave columns out, each value is a column of a subquery, which
keeps the rows in order. Elsewhere it is the key of a join to a table of constants, which no
optimiser copies into each place that reads it.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from oner_sql.errors import InputError
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import SOURCE_ALIAS, Expression, Writer, number, verbatim

_LONGEST_ON_ONE_LINE = 8


class Lookup(NamedTuple):
    """An expression that gives each row one of some keys, and columns of constants by key."""

    key: Expression
    keys: Sequence[int]
    columns: Mapping[str, Sequence[Expression]]


class Found(NamedTuple):
    """Short expressions for a lookup's key, and for each of its columns."""

    key: Expression
    columns: Mapping[str, Expression]


class Lookups(ABC):
    """A scan that is gaining lookups. Each may read what the earlier calls found."""

    def __init__(self, writer: Writer, scan: Scan) -> None:
        self.writer = writer
        self.scan = scan

    @abstractmethod
    def add(self, named: Mapping[str, Lookup]) -> list[Found]:
        """Add some lookups, each under a name of its own."""


def lookups_for(writer: Writer, scan: Scan) -> Lookups:
    if writer.dialect.leaves_out_columns in ("exclude", "except"):
        return _InSubqueries(writer, scan)
    return _InJoins(writer, scan)


def by_key(
    writer: Writer, key: Expression, keys: Sequence[int], values: Sequence[Expression]
) -> Expression:
    """Return the CASE that gives the value beside a row's key."""
    pairs = list(zip(map(number, keys), values, strict=True))
    is_long = len(pairs) > _LONGEST_ON_ONE_LINE
    return writer.fragment("card/lookup", key=key, pairs=pairs, is_long=is_long)


class _InSubqueries(Lookups):
    def __init__(self, writer: Writer, scan: Scan) -> None:
        super().__init__(writer, scan)
        self._working: list[Expression] = []

    def add(self, named: Mapping[str, Lookup]) -> list[Found]:
        if not named:
            return []
        writer = self.writer
        keys = [(verbatim(name), lookup.key) for name, lookup in named.items()]
        self._working += [name for name, _ in keys]
        star = None
        if self.scan.typed_row is None:  # whose star has only the file's own columns
            star = writer.fragment("card/star", names=self._working)
        step = writer.fragment("card/step", scan=self.scan, named=keys)
        self.scan = replace(self.scan, relation=step, filters=(), own_star=star)
        found = []
        for name, lookup in named.items():
            key = verbatim(f"{SOURCE_ALIAS}.{name}")
            columns = {k: by_key(writer, key, lookup.keys, v) for k, v in lookup.columns.items()}
            found.append(Found(key, columns))
        return found


class _InJoins(Lookups):
    def add(self, named: Mapping[str, Lookup]) -> list[Found]:
        writer, dialect, found = self.writer, self.writer.dialect, []
        for name, lookup in named.items():
            table = writer.constants({"oner_key": [*map(number, lookup.keys)], **lookup.columns})
            join = writer.fragment("card/join", table=table, name=verbatim(name), key=lookup.key)
            self.scan = replace(self.scan, joins=(*self.scan.joins, join))
            columns = {column: verbatim(f"{name}.{column}") for column in lookup.columns}
            found.append(Found(verbatim(f"{name}.oner_key"), columns))
        if len(self.scan.joins) >= dialect.max_joined_tables:
            raise InputError(
                f"these outputs take a join for each of the card's columns, and {dialect.title} "
                f"allows {dialect.max_joined_tables} tables in all; ask for the prediction alone, "
                "or fit with a smaller --max-features"
            )
        return found
