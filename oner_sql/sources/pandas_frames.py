"""This module prepares a pandas frame for DuckDB.

DuckDB refuses periods and the like, and guesses the type of Python objects from a few of them.
Such columns become text here, and objects are later cast to a type that holds them all.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from msgspec import Struct, field

from oner_sql.errors import quoted
from oner_sql.schema.columns import Kind
from oner_sql.sources.column_survey import MAX_EXAMPLES
from oner_sql.sources.parse_problems import ParseProblem, null_flags, parse_error
from oner_sql.sources.record_kinds import is_number
from oner_sql.sources.usage import Usage

_UNSUPPORTED_DTYPES = ("period", "interval", "complex")
# These results of `infer_dtype` are for objects that DuckDB reads rightly.
_SAFE_OBJECTS = ("string", "boolean", "empty")
_MAX_BIGINT_DIGITS = 18
_MAX_DECIMAL_DIGITS = 38
# A column is one of numbers with stray words if it has at least this many values for each string.
_VALUES_PER_STRING = 10


class PreparedFrame(Struct, frozen=True):
    """A prepared frame is one that DuckDB can scan."""

    frame: Any
    # By position, the SQL type to cast to, for each column of objects that became text.
    sql_types: Mapping[int, str] = field(default_factory=dict)


def prepare(frame: Any, nulls: Collection[str], usage: Usage) -> PreparedFrame:
    """Return a copy of a frame that DuckDB can scan. Raise if used numbers have stray words."""
    frame = frame.rename(columns=str)
    last = frame.shape[1] - 1
    sql_types = {}
    checked: dict[str, ParseProblem | None] = {}
    for position, (name, column) in enumerate(list(frame.items())):
        dtype_name = _dtype_name(column)
        if dtype_name.startswith("Sparse"):
            frame.isetitem(position, column.sparse.to_dense())
        elif dtype_name.startswith(_UNSUPPORTED_DTYPES):
            frame.isetitem(position, column.astype("string"))
        elif _has_unsafe_objects(column):
            values = column.dropna().tolist()
            sql_type = _sql_type_for(values)
            if sql_type is None:
                continue
            sql_types[position] = sql_type
            frame.isetitem(position, column.map(_as_text, na_action="ignore").astype("string"))
            is_text = usage.is_categorical(name) or usage.kind_of(name) is Kind.TEXT
            if usage.uses(name, is_last=position == last) and not is_text:
                checked[name] = _stray_words_problem(values, nulls)

    problems = {name: problem for name, problem in checked.items() if problem is not None}
    if problems:
        raise parse_error(problems)
    return PreparedFrame(frame, sql_types)


def _dtype_name(column: Any) -> str:
    """Return the name of a column's dtype, or that of its categories if it is categorical."""
    if column.dtype.name == "category":
        return str(column.dtype.categories.dtype)
    return str(column.dtype)


def _has_unsafe_objects(column: Any) -> bool:
    from pandas.api.types import infer_dtype

    return column.dtype.name == "object" and infer_dtype(column) not in _SAFE_OBJECTS


def _stray_words_problem(values: Sequence[Any], nulls: Collection[str]) -> ParseProblem | None:
    """Return a problem if the values are numbers but for a few words."""
    strings = [value.strip() for value in values if isinstance(value, str)]
    if len(strings) > len(values) / _VALUES_PER_STRING:
        return None
    words = {text for text in strings if text and not is_number(text)}
    strays = sorted(words.difference(nulls))
    if not strays or len(strays) > MAX_EXAMPLES:
        return None
    cause = f"holds numbers, but also {', '.join(map(quoted, strays))}"
    return ParseProblem(cause, null_flags(strays))


def _as_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"  # without an exponent
    return str(value)


def _sql_type_for(values: Sequence[Any]) -> str | None:
    """Return the SQL type that holds all these objects, or None to leave them to DuckDB."""
    classes = set(map(type, values))
    if not classes or not all(issubclass(each, str | Real | Decimal | date) for each in classes):
        return None
    if all(issubclass(each, date) for each in classes):
        mixes_dates_and_datetimes = date in classes and len(classes) > 1
        return "TIMESTAMP" if mixes_dates_and_datetimes else None
    if any(issubclass(each, str | bool | date) for each in classes):
        return "VARCHAR"
    if all(map(_is_exact, values)):
        return _exact_type_for(values)
    return "DOUBLE"


def _is_exact(number: Any) -> bool:
    return isinstance(number, Integral) or (type(number) is Decimal and number.is_finite())


def _exact_type_for(numbers: Sequence[Any]) -> str:
    """Return BIGINT or a DECIMAL that holds these integers and decimals, or else DOUBLE."""
    parts = [_as_text(number).lstrip("-").partition(".") for number in numbers]
    whole_digits = max(len(whole) for whole, _, _ in parts)
    scale = max(len(fraction) for _, _, fraction in parts)
    if scale == 0 and whole_digits <= _MAX_BIGINT_DIGITS:
        return "BIGINT"
    precision = whole_digits + scale
    if precision <= _MAX_DECIMAL_DIGITS:
        return f"DECIMAL({precision}, {scale})"
    return "DOUBLE"
