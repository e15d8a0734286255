"""Columns, their kinds, and the numbers that stand for their values while counting."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeAlias

from oner_sql.errors import InputError, quoted, suggestion

# A value in its column's own type: int, float, Decimal, date, datetime, time, timedelta,
# str or bool.
Value: TypeAlias = Any
# What the engine returns for a value: days or microseconds since 1970 for dates and timestamps,
# microseconds for times of day and intervals, else the value.
Ordinal: TypeAlias = Any

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY = timedelta(days=1)
_INTERVAL = re.compile(r"(-)?(?:(\d+) days? )?(\d+):(\d\d):(\d\d)(?:\.(\d{1,6}))?")


class Kind(StrEnum):
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    DATE = "date"
    TIMESTAMP = "timestamp"
    TIMESTAMPTZ = "timestamptz"
    TIME = "time"
    INTERVAL = "interval"
    TEXT = "text"
    BOOLEAN = "boolean"
    # Named days, which the engine counts as 1 (Monday) to 7.
    WEEKDAY = "weekday"
    # A scored column that holds no values, whatever its type.
    EMPTY = "empty"
    # A type that rules cannot read, or that is not known.
    OTHER = "other"

    @cached_property
    def numeric(self) -> bool:
        return self in (Kind.INTEGER, Kind.FLOAT, Kind.DECIMAL)

    @cached_property
    def temporal(self) -> bool:
        return self in (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)

    @cached_property
    def clock(self) -> bool:
        """Whether the values are times of day or lengths of time, which have no date."""
        return self in (Kind.TIME, Kind.INTERVAL)

    @cached_property
    def ordered(self) -> bool:
        return self.numeric or self.temporal or self.clock

    @cached_property
    def whole(self) -> bool:
        """Whether the ordinals are integers."""
        return self.temporal or self.clock or self in (Kind.INTEGER, Kind.BOOLEAN, Kind.WEEKDAY)

    @cached_property
    def bounds(self) -> tuple[Ordinal, Ordinal]:
        """The ordinals that a literal can spell; engines hold times beyond them."""
        if self is Kind.DATE:
            return self.to_ordinal(date.min), self.to_ordinal(date.max)
        if self.temporal:
            return self.to_ordinal(datetime.min), self.to_ordinal(datetime.max)
        if self is Kind.TIME:
            return 0, self.to_ordinal(time.max)
        if self is Kind.INTERVAL:
            return -(2**63) + 1, 2**63 - 2
        return -math.inf, math.inf

    def to_value(self, ordinal: Ordinal) -> Value:
        if self is Kind.BOOLEAN:
            return bool(ordinal)
        if self is Kind.WEEKDAY:
            return _WEEKDAYS[ordinal - 1]
        if self is Kind.INTERVAL:
            return ordinal * _MICROSECOND
        if self is Kind.TIME:
            if ordinal > self.bounds[1]:
                raise InputError(
                    "the time 24:00:00 cannot be a level or a class; "
                    "cast the column to an interval in a query or a view"
                )
            return (_EPOCH + ordinal * _MICROSECOND).time()
        if not self.temporal:
            return ordinal
        try:
            if self is Kind.DATE:
                return _EPOCH.date() + timedelta(days=ordinal)
            moment = _EPOCH + ordinal * _MICROSECOND
        except OverflowError:
            raise InputError(
                "a time outside the years 1 to 9999 cannot be a level or a class; "
                "leave those rows out with --where"
            ) from None
        return moment.replace(tzinfo=UTC) if self is Kind.TIMESTAMPTZ else moment

    def to_ordinal(self, value: Value) -> Ordinal:
        if self is Kind.WEEKDAY:
            return _WEEKDAYS.index(value) + 1
        if self is Kind.DATE:
            return (value - _EPOCH.date()).days
        if self.temporal:
            return (value.replace(tzinfo=None) - _EPOCH) // _MICROSECOND
        if self is Kind.TIME:
            return (datetime.combine(_EPOCH, value) - _EPOCH) // _MICROSECOND
        if self is Kind.INTERVAL:
            return value // _MICROSECOND
        return int(value) if self is Kind.BOOLEAN else value

    def parse(self, given: object) -> Value:
        """Read a value, or its spelling, as this kind. Raises ValueError or ArithmeticError."""
        text = str(given)
        if self is Kind.TEXT:
            return text
        if self is Kind.WEEKDAY:
            return self.to_value(self.to_ordinal(text.capitalize()))
        if self is Kind.BOOLEAN:
            return ("false", "true").index(text.lower()) == 1
        if self.temporal:
            return self._parse_time(text)
        if self is Kind.TIME:
            return _parse_time_of_day(text)
        if self is Kind.INTERVAL:
            return _parse_interval(spell(given))
        number = Decimal(text)
        if number.is_nan() or abs(number.adjusted()) > 400:
            raise ValueError(text)
        if self is Kind.DECIMAL:
            return number
        is_integer = self is Kind.INTEGER and number.is_finite() and number == int(number)
        return int(number) if is_integer else float(number)

    def _parse_time(self, text: str) -> Value:
        moment = datetime.fromisoformat(text)
        if self is Kind.DATE:
            return moment.date()
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
        return moment.replace(tzinfo=UTC if self is Kind.TIMESTAMPTZ else None)


def _parse_time_of_day(text: str) -> time:
    value = time.fromisoformat(text)
    if value.tzinfo is not None:
        raise ValueError(text)
    return value


def _parse_interval(text: str) -> timedelta:
    match = _INTERVAL.fullmatch(text)
    if match is None:
        raise ValueError(text)
    sign, *whole, fraction = match.groups("0")
    days, hours, minutes, seconds = map(int, whole)
    length = timedelta(days, seconds, int(fraction.ljust(6, "0")), minutes=minutes, hours=hours)
    return -length if sign == "-" else length


def _spell_interval(value: timedelta) -> str:
    """As in `-2 days 03:00:00`, where the sign belongs to the whole."""
    days, rest = divmod(abs(value), _DAY)
    sign = "-" if value < timedelta() else ""
    counted = f"{days} {'day' if days == 1 else 'days'} " if days else ""
    return f"{sign}{counted}{(_EPOCH + rest).time()}"


@dataclass(frozen=True)
class DatePart:
    unit: Literal["hour", "weekday", "day", "month"]
    of: "Column"
    # Where zoned times are read.
    time_zone: str = "UTC"

    @property
    def column(self) -> "Column":
        kind = Kind.WEEKDAY if self.unit == "weekday" else Kind.INTEGER
        return Column(f"{self.unit}({self.of.name})", kind, part=self)


@dataclass(frozen=True)
class Column:
    """A source's column, or a part of one that holds dates."""

    name: str
    kind: Kind
    # The engine's own name for the type.
    type_name: str = field(default="", compare=False)
    # True where the engine folds names to upper case and this one was quoted to keep its case.
    keeps_case: bool = False
    part: DatePart | None = None

    @property
    def source(self) -> "Column":
        return self if self.part is None else self.part.of

    @property
    def sources(self) -> list["Column"]:
        """The source's columns that its values come from."""
        return [self.source]

    def reading(self, source: "Column") -> "Column":
        """Return the same feature, taken from another column."""
        return source if self.part is None else replace(self.part, of=source).column

    def in_table(self, found: Mapping[str, "Column"]) -> "Column":
        """Return the same feature in another table. `found` has its columns by their names here."""
        return self.reading(found.get(self.source.name, self.source))

    def parse(self, given: object, option: str) -> Value:
        try:
            value = self.kind.parse(given)
            if self.kind.numeric and not math.isfinite(value):
                raise ValueError(value)
        except (ValueError, ArithmeticError):
            raise InputError(
                f"{option} has {quoted(given)} for {quoted(self.name)}; "
                f"give a finite {self.kind} value"
            ) from None
        return value


def find_column(columns: Sequence[Column], name: str, role: str = "column") -> Column:
    """The column of that name, or else the only one that differs from it in letter case."""
    matches = [column for column in columns if column.name == name] or [
        column for column in columns if column.name.casefold() == name.casefold()
    ]
    if len(matches) == 1:
        return matches[0]
    advice = suggestion(name, [column.name for column in columns])
    raise InputError(f"the source has no {role} {quoted(name)}; {advice}")


def spell(value: Value) -> str:
    """A value as a person would write it, without losing a digit."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(value, datetime):
        is_midnight = value.time() == time() and value.tzinfo is None
        return value.date().isoformat() if is_midnight else value.isoformat(" ")
    return _spell_interval(value) if isinstance(value, timedelta) else str(value)


def jsonable(value: Value) -> str | int | float | None:
    """A value as JSON holds it; `Kind.parse` reads it back."""
    if value is None or isinstance(value, int | str):
        return value
    return value if isinstance(value, float) and math.isfinite(value) else spell(value)
