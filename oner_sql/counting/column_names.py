"""Matches the names that a user gives to a source's columns, and to their date parts.

A name such as `hour(created_at)` means a part of a date or a timestamp, unless the source has a
column of that very name.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column, DatePart, Kind, find_column
from oner_sql.sources.usage import is_among

_UNITS: Final = ("hour", "weekday", "day", "month")
_DATE_PART = re.compile(
    r"(?P<unit>hour|weekday|day|month)\((?P<column>.+)\)", re.IGNORECASE | re.DOTALL
)


def names_inside_date_parts(names: Iterable[str]) -> list[str]:
    """Return the column's name from each of the names that is written like a date part."""
    matches = map(_DATE_PART.fullmatch, names)
    return [match["column"] for match in matches if match is not None]


def source_name(columns: Sequence[Column], name: str) -> str:
    """Return the source's own name for the column that a name reads, or takes a date part of."""
    part = _DATE_PART.fullmatch(name)
    if part is not None and not is_among(name, (column.name for column in columns)):
        name = part["column"]
    return find_column(columns, name).name


def date_parts(column: Column, time_zone: str) -> list[Column]:
    """Return the parts of a column of dates or timestamps. Any other column has none."""
    if not column.kind.temporal:
        return []
    zone = time_zone if column.kind is Kind.TIMESTAMPTZ else "UTC"
    parts = [DatePart(unit, column, zone) for unit in _UNITS]
    if column.kind is Kind.DATE:
        parts = [part for part in parts if part.unit != "hour"]
    return [part.column for part in parts]


@dataclass(frozen=True)
class UsedColumns:
    """The columns that a fit reads, with their kinds settled."""

    # All the source's columns, which tell a misspelt name from that of a column that is not used.
    source_columns: Sequence[Column]
    # The used ones, in the source's order.
    columns: Sequence[Column]
    time_zone: str

    @cached_property
    def by_name(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}

    def resolve(self, names: Iterable[object]) -> dict[object, Column]:
        """Return the column or date part that each name means, leaving out those not in use."""
        resolved = {}
        for name in names:
            column = self.by_name.get(source_name(self.source_columns, str(name)))
            if column is not None:
                resolved[name] = self._column_or_part(column, str(name))
        return resolved

    def _column_or_part(self, column: Column, name: str) -> Column:
        match = _DATE_PART.fullmatch(name)
        if match is None or name.casefold() == column.name.casefold():
            return column
        unit = match["unit"].lower()
        for feature in date_parts(column, self.time_zone):
            if feature.part is not None and feature.part.unit == unit:
                return feature
        raise InputError(
            f"{quoted(column.name)} is {column.kind}, which has no {unit}; "
            "name a part of a column of dates or timestamps"
        )
