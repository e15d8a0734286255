"""This module defines the table of text that every reader but Parquet's hands to `casting`."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Protocol

from msgspec import Struct, field

from oner_sql.schema.columns import Column, Kind
from oner_sql.sql import file_scans, text_casts
from oner_sql.sql.writer import Expression


class TextOrigin(Enum):
    """A text origin is what DuckDB reads a text table from."""

    # This includes workbooks and ARFF files, which are copied to CSV first.
    CSV = auto()
    JSON = auto()
    FRAME = auto()


class StoredTypes(Struct, frozen=True):
    """Stored types are what a format itself says about its columns, by their positions."""

    # The columns whose type is settled, and which are not cast.
    declared: Mapping[int, Column] = field(default_factory=dict)
    # The columns that it stores as numbers, and those that it stores as strings.
    numbers: frozenset[int] = frozenset()
    strings: frozenset[int] = frozenset()


class NonDataRows(Protocol):
    """Non-data rows are those that a table leaves out, such as totals and repeated headers."""

    @property
    def condition(self) -> Expression:
        """Return the condition that is true of these rows."""

    def check(self, matched: int) -> list[str]:
        """Return notes on what the last scan left out, or raise if that may have been data.

        `matched` is the number of rows that met the condition.
        """


class OnlyData:
    """This stands for the non-data rows of a format that has none."""

    @property
    def condition(self) -> Expression:
        return file_scans.no_row()

    def check(self, matched: int) -> list[str]:
        return []


class TextTable(Struct, frozen=True):
    """A text table is a relation whose columns are yet to be given their types."""

    origin: TextOrigin
    # It has a column c0, c1 and so on for each name, which is text unless it is declared.
    relation: Expression
    names: Sequence[str]
    # The names as the file spells them, which may be blank or alike.
    headings: Sequence[str] = ()
    # The columns without a name in the header. They are dropped if they are empty too.
    unnamed: frozenset[int] = frozenset()
    stored: StoredTypes = field(default_factory=StoredTypes)
    non_data: NonDataRows = field(default_factory=OnlyData)
    # Whether the layout suggests decimal commas, as semicolons between fields do.
    comma_is_likely: bool = False

    @property
    def is_frame(self) -> bool:
        return self.origin is TextOrigin.FRAME

    @property
    def last_named(self) -> int:
        """Return the position of the last column that has a name, which is the default target."""
        named = (i for i in range(len(self.names)) if i not in self.unnamed)
        return max(named, default=0)

    @property
    def original_prefix(self) -> str:
        """Return the letter that starts the names of the relation's pass-through columns."""
        if self.origin is TextOrigin.JSON:
            return text_casts.JSON_PREFIX
        return text_casts.TEXT_PREFIX


def nested_column(name: str) -> Column:
    """Return a column of objects, arrays or relations, which no rule can use."""
    return Column(name, Kind.OTHER, "nested")


def distinct_names(header: Sequence[str]) -> list[str]:
    """Return names that DuckDB can tell apart, which it does without regard to case."""
    by_lower_case: dict[str, str] = {}
    for position, heading in enumerate(header):
        name = heading if heading else f"Unnamed: {position}"
        while name.lower() in by_lower_case:
            name += f"_{position + 1}"
        by_lower_case[name.lower()] = name
    return list(by_lower_case.values())
