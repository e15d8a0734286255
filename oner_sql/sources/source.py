"""An opened source."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, find_column
from oner_sql.sql.relations import Scan

# The extra column that numbers a frame's rows from 0. See `Source.frame`.
POSITION = Column("oner_sql_position", Kind.INTEGER)


class Source(Struct, frozen=True):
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
    # Those of them whose categories have an order, with the categories from the lowest up.
    level_orders: Mapping[str, Sequence[Any]] = field(default_factory=dict)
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
