"""SQLite."""

from oner_sql.schema.columns import Kind
from oner_sql.sql.dialects.record import DELETE_AND_COPY, Dialect, Savepoint

# SQLite keeps times as text in several spellings. Its functions round to the millisecond,
# so the fraction is read apart.
_SQLITE_SECOND = "substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789')"
_SQLITE_MICROSECONDS = (
    f"(strftime('%s', {_SQLITE_SECOND}) * 1000000"
    " + CASE substr({x}, 20, 1) WHEN '.' THEN CAST(round(substr({x}, 20, 7) * 1e6) AS INTEGER)"
    " ELSE 0 END)"
)
_SQLITE_NUMBER = "CAST({x} AS NUMERIC)"
# SQLite has no MD5, so the engine lends it this function while it counts.
HASH_FUNCTION = "oner_sql_hash"
SQLITE = Dialect(
    "sqlite",
    "SQLite",
    ("sqlite3",),
    url_scheme="sqlite",
    packages="sqlalchemy",
    in_files=True,
    adapter="sqlite",
    exact_text="CAST({x} AS TEXT) COLLATE BINARY",
    literals=dict.fromkeys((Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ, Kind.TIME), "{text}"),
    ordinals={
        Kind.DATE: "CAST(julianday(date({x})) - 2440587.5 AS INTEGER)",
        Kind.TIMESTAMP: _SQLITE_MICROSECONDS,
        Kind.TIMESTAMPTZ: _SQLITE_MICROSECONDS,
        Kind.TIME: _SQLITE_MICROSECONDS.format(x="'1970-01-01 ' || {x}"),
    },
    compared_as_ordinals=frozenset({Kind.TIMESTAMP, Kind.TIMESTAMPTZ, Kind.TIME}),
    subjects={
        Kind.DATE: "date({x})",
        **dict.fromkeys((Kind.INTEGER, Kind.FLOAT, Kind.DECIMAL), _SQLITE_NUMBER),
    },
    # Any column can hold text. Only text that spells a number is equal to its own cast.
    missing={
        **dict.fromkeys(
            (Kind.INTEGER, Kind.FLOAT, Kind.DECIMAL), ("{x} IS NULL", f"{{x}} <> {_SQLITE_NUMBER}")
        ),
        **dict.fromkeys((Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ), ("date({x}) IS NULL",)),
        Kind.TIME: ("time('1970-01-01 ' || {x}) IS NULL",),
    },
    periods={
        "day": "date({x})",
        "week": "date({x}, '-6 days', 'weekday 1')",
        "month": "date({x}, 'start of month')",
    },
    date_parts={
        "hour": f"CAST(strftime('%H', {_SQLITE_SECOND}) AS INTEGER)",
        "weekday": f"((strftime('%w', {_SQLITE_SECOND}) + 6) % 7 + 1)",
        "day": f"CAST(strftime('%d', {_SQLITE_SECOND}) AS INTEGER)",
        "month": f"CAST(strftime('%m', {_SQLITE_SECOND}) AS INTEGER)",
    },
    in_time_zone="{x}",  # its functions turn an offset into UTC
    named_time_zones=False,
    random="((random() >> 11) / 9007199254740992.0 + 0.5)",
    text_hash=f"{HASH_FUNCTION}({{x}})",
    # An unknown name in double quotes would be read as a string.
    quotes_like="mysql",
    shape="grouped",
    pack_groups=20_000,
    cell_key="CAST({x} AS INTEGER)",
    computes_once="LIMIT -1 OFFSET 0",
    greatest="MAX({x})",
    max_joined_tables=64,
    limit_division="/",
    computes_limits=True,
    byte_order="{x} COLLATE BINARY",
    constants="numbered",
    max_branches=100_000,
    max_case_depth=12,  # before 3.46, its parser has a stack of 100
    begin=("BEGIN",),
    begin_writing=("BEGIN",),
    savepoint=Savepoint(),
    definition="SELECT sql FROM (SELECT * FROM sqlite_temp_master UNION ALL"
    " SELECT * FROM {prefix}sqlite_master)"
    " WHERE type IN ('table', 'view') AND name = {table} COLLATE NOCASE",
    attachments="attachments/sqlite",
    refill_table=DELETE_AND_COPY,
    replace_view=None,
    transactional_ddl=True,
)
