"""This module defines an opened source, and what its reader is told beforehand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError
from oner_sql.schema import limits
from oner_sql.schema.access import Reading
from oner_sql.schema.columns import Column, Kind, find_column
from oner_sql.sql.relations import Scan

# The extra column that numbers a frame's rows from 0. See `Source.frame`.
POSITION = Column("oner_sql_position", Kind.INTEGER)


@dataclass(frozen=True)
class Usage:
    """A usage tells the reader of a file or a frame what its columns are wanted for.

    Names match in any letter case.
    """

    # The columns whose values must parse. None stands for all but the `unused`.
    used: tuple[str, ...] | None = None
    unused: tuple[str, ...] = ()
    # Whether the last column is the target, as it is by default.
    last: bool = False
    # Whether unused columns must be read too, for a filter or to pass through.
    whole: bool = True
    # The columns that the user declared categorical.
    levels: tuple[str, ...] = ()
    # The kinds that a model learned its columns as. It is empty while learning.
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    # The target's name, if one was given.
    target: str | None = None
    # The output that columns pass through to: a file format, or "frame". They are then kept
    # unchanged, and their parsed values are added as `Source.converted`.
    passing: str | None = None
    # The user's filter, which sees parsed values.
    where: str | None = None
    # Whether each row gets a prediction, so that even an empty one must stay.
    every_row: bool = False
    # Whether only the columns are wanted, and not the rows.
    schema_only: bool = False
    # How the model's training data was read, as plain JSON data.
    reading: Mapping[str, Any] = field(default_factory=dict)

    @property
    def trained(self) -> Reading:
        """Return how the model's training data was read. It is all defaults while learning."""
        return msgspec.convert(self.reading, Reading)

    @property
    def has_model(self) -> bool:
        """Return whether the source is read for a model that is already learned."""
        return bool(self.kinds)

    def uses(self, name: str, *, is_last: bool) -> bool:
        """Return whether this column's values must parse."""
        if self.is_target(name, is_last=is_last):
            return True
        if self.used is None:
            return not _is_among(name, self.unused)
        return _is_among(name, self.used)

    def is_target(self, name: str, *, is_last: bool) -> bool:
        if is_last and self.last:
            return True
        return self.target is not None and _is_among(name, [self.target])

    def is_categorical(self, name: str) -> bool:
        return _is_among(name, self.levels)

    def kind_of(self, name: str) -> Kind | None:
        """Return the kind that the model learned this column as, or None if it did not."""
        for learned_name, kind in self.kinds.items():
            if learned_name.casefold() == name.casefold():
                return kind
        return None

    def has_model_column(self, names: Iterable[str]) -> bool:
        """Return whether any of these names is one of the model's columns."""
        return any(self.kind_of(name) is not None for name in names)


def _is_among(name: str, names: Iterable[str]) -> bool:
    return any(name.casefold() == each.casefold() for each in names)


@dataclass(frozen=True)
class Source:
    """A source is an open table: an engine, the rows to scan in it, and their columns."""

    engine: Engine
    scan: Scan
    columns: list[Column]
    # What to tell the user about how it was read.
    notes: tuple[str, ...] = ()
    # Under `Usage.passing`: for each column's name, the extra column with its parsed values.
    converted: Mapping[str, Column] = field(default_factory=dict)
    # For each column's name, the source's own spelling of it, which DuckDB may have changed.
    headings: Mapping[str, str] = field(default_factory=dict)
    # How it was read, as plain JSON data. A model keeps this for the files that it scores.
    reading: Mapping[str, Any] = field(default_factory=dict)
    # The columns whose declared type is categorical, whatever their kind.
    levels: frozenset[str] = frozenset()
    # The column with the weights that the file itself gives its rows.
    weight: str | None = None
    # A frame that passes through to a frame. The scan then has the extra column `POSITION`.
    frame: Any = None

    def column(self, name: str) -> Column:
        """Return a column that is to pass through, by the name that the source gives it."""
        for renamed, heading in self.headings.items():
            if heading == name:
                return find_column(self.columns, renamed)
        return find_column(self.columns, name)


def check_width(width: int) -> None:
    """Raise if a source has too many columns."""
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"the source has {width:,} columns, above the limit of {limits.MAX_COLUMNS:,}; "
            "select fewer in a query or a view"
        )
