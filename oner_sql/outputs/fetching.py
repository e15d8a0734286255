"""Brings another engine's rows into our DuckDB, so that one writer serves every source."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from oner_sql.engines.base import Engine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.engines.postgres import PostgresEngine
from oner_sql.outputs.selection import Selection
from oner_sql.schema.columns import Column, Kind
from oner_sql.sources.text_table import distinct_names
from oner_sql.sql.outputs import fetched_rows, with_text_casts
from oner_sql.sql.relations import Scan, query_scan
from oner_sql.sql.writer import Expression

_BINARY = (bytes, bytearray, memoryview)
_TYPES: dict[type, str] = {
    **{bool: "BOOLEAN", float: "DOUBLE", date: "DATE", time: "TIME", timedelta: "INTERVAL"},
    **dict.fromkeys((dict, list, tuple), "JSON"),
    **dict.fromkeys(_BINARY, "BLOB"),
}
_KEPT_BY_DRIVERS = (Kind.INTEGER, Kind.FLOAT, Kind.DECIMAL, Kind.TEXT, Kind.BOOLEAN)
_DIGITS = 38
_BUFFER = 2**24


def fetched(engine: Engine, selection: Selection, own: EmbeddedEngine, file_format: str) -> Scan:
    """Return the selection's rows as a scan in `own`, which reads them from a scratch file."""
    query = selection.file_query(selection.passed)
    # By position: the DuckDB type of each column that is fetched as text.
    text_types: dict[int, str] = {}
    json_positions = []
    if isinstance(engine, PostgresEngine):
        # Its drivers turn a month into 30 days, round JSON's numbers and refuse infinite times.
        scan = query_scan(query)
        columns = engine.describe(scan)
        text_types = {i: each for i, column in enumerate(columns) if (each := _as_text_of(column))}
        json_positions = [i for i in text_types if columns[i].type_name in ("json", "jsonb")]
        if text_types:
            query = with_text_casts(engine.writer, scan, columns, text_types)
    names = selection.file_query_names
    path = own.scratch / "rows.jsonl"
    seen_types, longest_line = _write_json_lines(engine, query, len(names), path)
    types = [
        _common([text_types[i]] if i in text_types else [*seen], file_format)
        for i, seen in enumerate(seen_types)
    ]
    return fetched_rows(
        own.writer, path, distinct_names(names), types, json_positions, longest_line
    )


def _write_json_lines(
    engine: Engine, query: Expression, width: int, path: Path
) -> tuple[list[set[str | None]], int]:
    """Write a query's rows. Return the types met in each column, and a bound on a line's length."""
    keys = [f"c{position}" for position in range(width)]
    seen_types: list[set[str | None]] = [set() for _ in keys]
    encode = json.JSONEncoder(default=_spelled).encode
    longest_line = _BUFFER
    with path.open("w", encoding="ascii") as file:
        for batch in engine.stream(engine.writer.within_limits(engine.writer.sql(query))):
            for types, values in zip(seen_types, zip(*batch, strict=True), strict=False):
                types.update(map(_type_of, values))
            lines = [encode(dict(zip(keys, row, strict=True))) + "\n" for row in batch]
            longest_line = max([longest_line, *map(len, lines)])
            file.writelines(lines)
    return seen_types, longest_line


def _as_text_of(column: Column) -> str | None:
    """Return a column's DuckDB type if it is better fetched as the server's text, or else None."""
    if column.kind in _KEPT_BY_DRIVERS or column.type_name == "bytea":
        return None
    is_moment = column.kind in (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
    return column.kind.name if is_moment else "VARCHAR"


def _type_of(value: Any) -> str | None:
    if value is None:
        return None
    if type(value) is int:
        return "BIGINT" if abs(value) < 2**63 else "DECIMAL(38, 0)"
    if isinstance(value, Decimal) and value.is_finite():
        scale = max(-int(value.as_tuple().exponent), 0)
        fits = max(value.adjusted() + 1, 0) + scale <= _DIGITS
        return f"DECIMAL(38, {scale})" if fits else "VARCHAR"
    if isinstance(value, datetime):
        return "TIMESTAMPTZ" if value.tzinfo else "TIMESTAMP"
    return _TYPES.get(type(value), "VARCHAR")


def _common(seen: Sequence[str | None], file_format: str) -> str:
    """Return the type that holds every value of a column unchanged."""
    types = {each for each in seen if each is not None}
    if file_format == "delimited":
        return "BLOB" if types == {"BLOB"} else "VARCHAR"
    if len(types) == 1:
        return types.pop()
    if types == {"BIGINT", "DECIMAL(38, 0)"}:
        return "DECIMAL(38, 0)"
    return "JSON" if file_format == "json" else "VARCHAR"


def _spelled(value: Any) -> Any:
    """Return a value that JSON has no type for, as DuckDB spells it."""
    if isinstance(value, _BINARY):
        return "".join(f"\\x{byte:02X}" for byte in bytes(value))
    if isinstance(value, timedelta):
        return _spelled_interval(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _spelled_interval(value: timedelta) -> str:
    sign = "-" if value < timedelta() else ""
    span = abs(value)
    clock = f"{sign}{datetime.min + span % timedelta(days=1):%H:%M:%S.%f}".removesuffix(".000000")
    if span.days:
        return f"{sign}{span.days} days {clock}"
    return clock
