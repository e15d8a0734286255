"""Finds a column's kind from the engine's name for its type."""

import re

from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.dialects import Dialect

_WRAPPER = re.compile(r"(?:nullable|lowcardinality)\((.*)\)")
_ARGUMENTS = r"(\(.*\))?"
_KINDS = [
    (re.compile(pattern, re.DOTALL), kind)
    for pattern, kind in (
        (r"bool(ean)?", Kind.BOOLEAN),
        (r"u?(tiny|small|medium|big|huge)?int(eger)?\d*(\(\d+\))?", Kind.INTEGER),
        (r"(decimal|numeric|number)\(\d+, ?0\)", Kind.INTEGER),
        (r"float\d*|double( precision)?|real", Kind.FLOAT),
        (rf"(decimal|numeric|number|bignumeric){_ARGUMENTS}", Kind.DECIMAL),
        (r"date(32)?", Kind.DATE),
        (r"timestamptz|timestamp(\(\d+\))? with time zone|datetime(64)?\(.*'\)", Kind.TIMESTAMPTZ),
        (rf"datetimeoffset{_ARGUMENTS}", Kind.TIMESTAMPTZ),
        (rf"(timestamp(_(s|ms|ns|ntz))?|datetime(2|64)?){_ARGUMENTS}", Kind.TIMESTAMP),
        (r"time(64)?(\(\d+\))?", Kind.TIME),
        (r"interval( (day|hour|minute|second).*)?", Kind.INTERVAL),
        (rf"(n?(var)?char|text|(fixed)?string|uuid|enum\d*){_ARGUMENTS}( collate \w+)?", Kind.TEXT),
    )
]


def column_of(
    dialect: Dialect,
    name: str,
    type_code: object,
    precision: int | None = None,
    scale: int | None = None,
) -> Column:
    """Return the column that a driver describes. `type_code` is a name, a number or a class."""
    if isinstance(type_code, type):
        type_code = type_code.__name__
    code = type_code if isinstance(type_code, int) else str(type_code).lower()
    type_name = dialect.types.get(code, str(code))
    if type_name in ("decimal", "numeric") and None not in (precision, scale):
        # Decimals of different sizes must not pass for one type: a CASE would round one of them.
        type_name = f"decimal({precision},{scale})"
    while wrapped := _WRAPPER.fullmatch(type_name):
        type_name = wrapped[1]
    kind = next((kind for pattern, kind in _KINDS if pattern.fullmatch(type_name)), Kind.OTHER)
    if kind.clock and kind not in dialect.ordinals:
        kind = Kind.OTHER
    return Column(name, kind, type_name, dialect.folds_to_upper_case and name != name.upper())
