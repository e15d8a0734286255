"""Brings another engine's rows into our DuckDB, so that one writer serves every source."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from sqlglot import exp

from oner_sql.engines.base import Engine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.engines.postgres import PostgresEngine
from oner_sql.outputs.selection import Selection
from oner_sql.schema.columns import Column, Kind
from oner_sql.sources.text_table import distinct_names
from oner_sql.sql.relations import Scan
from oner_sql.sql.scoring import select
from oner_sql.sql.writer import cast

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
    query, stated, parsed = selection.file_query(selection.passed), {}, []
    if isinstance(engine, PostgresEngine):
        # Its drivers turn a month into 30 days, round JSON's numbers and refuse infinite times.
        scan = Scan(exp.Paren(this=query))
        columns, writer = engine.describe(scan), engine.writer
        stated = {i: each for i, column in enumerate(columns) if (each := _as_text_of(column))}
        parsed = [i for i in stated if columns[i].type_name in ("json", "jsonb")]
        named = [
            (writer.name(c.name), cast(node, "TEXT") if i in stated else node)
            for i, (c, node) in enumerate(zip(columns, map(writer.column, columns), strict=True))
        ]
        query = select(writer, scan, [], named) if stated else query
    names = selection.file_query_names
    keys = [f"c{position}" for position in range(len(names))]
    seen: list[set[str | None]] = [set() for _ in keys]
    encode, longest = json.JSONEncoder(default=_spelled).encode, _BUFFER
    path = own.scratch / "rows.jsonl"
    with path.open("w", encoding="ascii") as file:
        for batch in engine.stream(engine.writer.within_limits(engine.writer.sql(query))):
            for types, values in zip(seen, zip(*batch, strict=True), strict=False):
                types.update(map(_type_of, values))
            lines = [encode(dict(zip(keys, row, strict=True))) + "\n" for row in batch]
            longest = max([longest, *map(len, lines)])
            file.writelines(lines)
    string = own.writer.string
    found = [
        _common([stated[i]] if i in stated else [*each], file_format) for i, each in enumerate(seen)
    ]
    # DuckDB 1.5 reads a BLOB from JSON as the text's own bytes, so it is read as text and cast.
    binary = [i for i, each in enumerate(found) if each == "BLOB"]
    typed = [
        (own.writer.name(name), string("VARCHAR" if each == "BLOB" else each))
        for name, each in zip(distinct_names(names), found, strict=True)
    ]
    context = {"longest": longest, "columns": typed, "parsed": parsed, "binary": binary}
    return Scan(own.writer.fragment("output/fetched", path=string(str(path)), **context))


def _as_text_of(column: Column) -> str | None:
    """The DuckDB type of a column that is better fetched as the server's own text."""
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
    """The type that holds every value of a column unchanged."""
    types = {each for each in seen if each is not None}
    if file_format == "delimited":
        return "BLOB" if types == {"BLOB"} else "VARCHAR"
    if len(types) == 1:
        return types.pop()
    if types == {"BIGINT", "DECIMAL(38, 0)"}:
        return "DECIMAL(38, 0)"
    return "JSON" if file_format == "json" else "VARCHAR"


def _spelled(value: Any) -> Any:
    """What JSON has no type for, as DuckDB spells it."""
    if isinstance(value, _BINARY):
        return "".join(f"\\x{byte:02X}" for byte in bytes(value))
    if isinstance(value, timedelta):
        sign, span = "-" * (value < timedelta()), abs(value)
        clock = f"{sign}{datetime.min + span % timedelta(days=1):%H:%M:%S.%f}"
        return f"{sign}{span.days} days " * bool(span.days) + clock.removesuffix(".000000")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.tolist() if hasattr(value, "tolist") else str(value)
